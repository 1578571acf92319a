"""Notes the alleles that may be coding where no scored transcript reads them."""

import numpy as np

from annotator.genome.alleles import Alleles
from annotator.genome.effects import Effects
from annotator.genome.placement import Placement
from annotator.genome.transcripts import NO_TRANSCRIPT, Transcripts
from annotator.notes import Note
from annotator.scoring.scores import Scores


def with_gap_notes(
    scores: Scores, index: Transcripts, placement: Placement, alleles: Alleles, effects: Effects
) -> Scores:
    lengths = alleles.lengths
    near = np.flatnonzero(
        lengths * placement.gap_regions.touch(alleles.loci, alleles.loci + lengths)
    )
    if not len(near):
        return scores
    query, gap = placement.gap_regions.overlaps(
        alleles.loci[near], alleles.loci[near] + lengths[near]
    )
    allele, (_, genes, notes) = near[query], placement.gaps.take(gap)

    # A gene's missing transcript matters less once the allele has a change on another of its own.
    changed_on = np.full(len(alleles), NO_TRANSCRIPT)
    changed_on[scores.allele] = np.where(scores.changed, scores.transcript, NO_TRANSCRIPT)
    same_gene = (changed_on[allele] != NO_TRANSCRIPT) & (index.genes[changed_on[allele]] == genes)
    noted = ~(same_gene & (notes == Note.NO_TRANSCRIPT))
    if index.own_count:  # a transcript of the user's fills the gap that it lies in
        in_exon = effects.base >= 0
        in_exon[[*effects.bases]] = True
        noted &= ~np.isin(allele, effects.allele[in_exon & (effects.transcript < index.own_count)])

    allele, genes, notes = allele[noted], genes[noted], notes[noted]
    scores = scores.including(allele)
    rows = scores.allele.searchsorted(allele)
    np.bitwise_or.at(scores.note, rows, notes)
    # Of several genes, that of a missing transcript is named before that of another isoform.
    named = np.flatnonzero((genes != b"") & (scores.transcript[rows] == NO_TRANSCRIPT))
    named = named[np.argsort(-notes[named], kind="stable")]
    scores.gap_genes = dict(zip(allele[named].tolist(), genes[named].tolist(), strict=True))
    return scores
