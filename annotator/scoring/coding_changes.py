"""Records which bases of its transcript each protein-changing allele changes, for `VA_HGVSC`."""

import numpy as np

from annotator.genome.alleles import Alleles
from annotator.genome.effects import Effects
from annotator.genome.placement import Placement
from annotator.genome.transcripts import Transcripts
from annotator.names.coding_names import describe_bases
from annotator.scoring.scores import Scores
from annotator.support.arrays import Array, among


def add_coding_changes(
    scores: Scores,
    index: Transcripts,
    placement: Placement,
    alleles: Alleles,
    effects: Effects,
    chosen: Array,
) -> None:
    """`chosen` has, for each row of the scores, its row among the effects."""
    flip = placement.exons["reverse"][effects.exon[chosen]] * np.uint8(15)  # both complements
    scores.base = effects.base[chosen]
    scores.exchange = (4 * alleles.ref[scores.allele] + alleles.alt[scores.allele]) & 15 ^ flip
    if not effects.bases:
        return
    rows = np.flatnonzero(scores.changed & among(chosen, np.sort([*effects.bases])))
    exons = placement.exons.take(effects.exon[chosen[rows]]).tolist()
    names = [
        describe_bases(effects.bases[row], index.cds(transcript), range(offset, offset + length))
        for row, (_, length, offset, transcript, _) in zip(
            chosen[rows].tolist(), exons, strict=True
        )
    ]
    scores.described_bases[rows] = scores.keep_names(names)
