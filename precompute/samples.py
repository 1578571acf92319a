"""The features of labelled variants, cut out of their proteins' features."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotator.arrays import Array
from annotator.protein import Change, Kind, digest, encode
from annotator.tables import indel_sites
from precompute.features.describer import Describer, encoded
from precompute.features.inputs import Inputs, Sources
from precompute.features.residues import Features
from precompute.machine import Machine
from precompute.models.autoencoder import Autoencoder
from precompute.workers import progress

MARGIN = 4  # residues on either side of an indel that its head looks at
# Each protein is also seen without one of these, so that the heads learn to do without.
WITHHELD = (("graph",), ("orthologues",), ("paralogues",), ("graph", "orthologues", "paralogues"))


class Sample(NamedTuple):
    """A substitution's residue with its one substitute, or the stretch around an indel."""

    features: Features
    vectors: Array  # the language model's, around an indel
    sites: slice  # the variant's own rows


def withheld_from(protein: str) -> tuple[str, ...]:
    return WITHHELD[int(digest(protein), 16) % len(WITHHELD)]


@dataclass
class _Job:
    describer: Describer
    autoencoder: Autoencoder
    changes: dict[str, list[Change]]

    def __call__(self, inputs: Inputs) -> list[list[Sample]]:
        protein, whole = inputs.sequence, self.describer(inputs)
        samples: list[list[Sample]] = [[] for _ in self.changes[protein]]
        for evidence in (whole, whole.without(*withheld_from(protein))):
            features = encoded(self.autoencoder, evidence)
            for pair, change in zip(samples, self.changes[protein], strict=True):
                sites = indel_sites(change, len(protein))
                if change.kind == Kind.MISSENSE:
                    site = features.take(slice(sites.start, sites.stop))
                    site = site._replace(substitutes=site.substitutes[:, encode(change.alt)])
                    pair.append(Sample(site, np.empty(0), slice(0, 1)))
                else:
                    rows = slice(max(0, sites.start - MARGIN), sites.stop + MARGIN)
                    own = slice(sites.start - rows.start, sites.stop - rows.start)
                    vectors = whole.packed.vectors(rows).astype(np.float16)
                    pair.append(Sample(features.take(rows), vectors, own))
        return samples


def collect(
    variants: Sequence[tuple[str, Change]],
    sources: Sources,
    describer: Describer,
    autoencoder: Autoencoder,
    machine: Machine,
) -> dict[tuple[str, Change], list[Sample]]:
    """For each protein and change: its sample, and the same with something withheld."""
    changes = defaultdict(list)
    for protein, change in dict.fromkeys(variants):
        changes[protein].append(change)
    results = machine.map(_Job(describer, autoencoder, changes), [*map(sources.inputs, changes)])
    return {
        (protein, change): pair
        for protein, pairs in zip(changes, progress(results, len(changes), "features"), strict=True)
        for change, pair in zip(changes[protein], pairs, strict=True)
    }
