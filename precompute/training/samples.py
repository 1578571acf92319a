"""The features of single variants, cut out of their proteins' features."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotator.arrays import Array
from annotator.protein import Change, Kind, digest
from annotator.tables import indel_sites
from precompute.features.describer import Describer, encoded
from precompute.features.inputs import Inputs, Sources
from precompute.features.residues import Evidence, Features
from precompute.machine import Machine
from precompute.models.autoencoder import Autoencoder
from precompute.models.indels import FLANKS
from precompute.workers import progress

# Each protein is also seen without one of these, so that the heads learn to do without.
WITHHELD = (("graph",), ("orthologues",), ("paralogues",), ("graph", "orthologues", "paralogues"))


class Sample(NamedTuple):
    """A substitution's residue, or the stretch that the indel head looks at."""

    protein: str
    change: Change
    features: Features
    residues: Array
    vectors: Array  # the language model's, for an indel
    sites: slice  # the variant's own rows

    @classmethod
    def of(cls, protein: str, change: Change, evidence: Evidence, features: Features) -> "Sample":
        sites, is_indel = indel_sites(change, len(protein)), change.kind != Kind.MISSENSE
        margin = max(FLANKS) * is_indel
        rows = slice(max(0, sites.start - margin), sites.stop + margin)
        own = slice(sites.start - rows.start, sites.stop - rows.start)
        vectors = evidence.packed.vectors(rows if is_indel else slice(0)).astype(np.float16)
        return cls(protein, change, features.take(rows), evidence.residues[rows], vectors, own)


def withheld_from(protein: str) -> tuple[str, ...]:
    return WITHHELD[int(digest(protein), 16) % len(WITHHELD)]


@dataclass
class _Job:
    describer: Describer
    autoencoder: Autoencoder
    changes: dict[str, list[Change]]

    def __call__(self, inputs: Inputs) -> list[tuple[Sample, Sample]]:
        protein, whole = inputs.sequence, self.describer(inputs)

        def samples(evidence: Evidence) -> list[Sample]:
            features = encoded(self.autoencoder, evidence)
            return [Sample.of(protein, each, evidence, features) for each in self.changes[protein]]

        poorer = whole.without(*withheld_from(protein))
        return list(zip(samples(whole), samples(poorer), strict=True))


def collect(
    variants: Sequence[tuple[str, Change]],
    sources: Sources,
    describer: Describer,
    autoencoder: Autoencoder,
    machine: Machine,
) -> dict[tuple[str, Change], tuple[Sample, Sample]]:
    """For each protein and change: its sample, and the same with something withheld."""
    changes = defaultdict(list)
    for protein, change in dict.fromkeys(variants):
        changes[protein].append(change)
    results = machine.map(_Job(describer, autoencoder, changes), [*map(sources.inputs, changes)])
    pairs = (pair for pairs in progress(results, len(changes), "features") for pair in pairs)
    return {(pair[0].protein, pair[0].change): pair for pair in pairs}
