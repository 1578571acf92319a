"""Cuts the features of single variants out of their proteins' features."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from annotator.genome.changes import Change, Kind
from annotator.genome.sequences import digest
from annotator.scoring.tables import indel_sites
from annotator.support.arrays import Array
from precompute.recipes.default.autoencoder import Autoencoder
from precompute.recipes.default.feature_names import NEW_MODELS
from precompute.recipes.default.features import Features, features_of
from precompute.recipes.default.indel_head import FLANKS
from precompute.recipes.default.profile import Profile, Profiler
from precompute.sources.inputs import Inputs, residue_count
from precompute.support.machine import Machine
from precompute.support.messages import progress

# Each protein is also seen without one of these, so that the heads learn to do without.
WITHHELD = (("graph",), ("orthologues",), ("paralogues",), ("graph", "orthologues", "paralogues"))


class Sample(NamedTuple):
    """One variant's features: a substitution's residue, or the stretch that an indel needs."""

    protein: str
    change: Change
    features: Features
    residues: Array
    vectors: Array  # the language model's, for an indel
    sites: slice  # the variant's own rows

    @classmethod
    def of(cls, protein: str, change: Change, profile: Profile, features: Features) -> "Sample":
        sites, is_indel = indel_sites(change, len(protein)), change.kind != Kind.MISSENSE
        margin = max(FLANKS) * is_indel
        rows = slice(max(0, sites.start - margin), sites.stop + margin)
        own = slice(sites.start - rows.start, sites.stop - rows.start)
        vectors = profile.packed.vectors(rows if is_indel else slice(0)).astype(np.float16)
        return cls(protein, change, features.take(rows), profile.residues[rows], vectors, own)


def withheld_from(protein: str) -> tuple[str, ...]:
    return WITHHELD[int(digest(protein), 16) % len(WITHHELD)]


def _samples(
    profiler: Profiler, autoencoder: Autoencoder, inputs: Inputs
) -> list[tuple[Sample, Sample]]:
    protein, whole = inputs.sequence, profiler(inputs)

    def samples(profile: Profile) -> list[Sample]:
        features = features_of(profile, autoencoder, NEW_MODELS)
        return [Sample.of(protein, change, profile, features) for change in inputs.variants]

    poorer = whole.without(*withheld_from(protein))
    return list(zip(samples(whole), samples(poorer), strict=True))


def collect(
    variants: Sequence[tuple[str, Change]],
    inputs: Mapping[str, Inputs],
    profiler: Profiler,
    autoencoder: Autoencoder,
    machine: Machine,
) -> dict[tuple[str, Change], tuple[Sample, Sample]]:
    """Gives for each protein and change its sample, and the same with an input withheld."""
    changes = defaultdict[str, dict[Change, float]](dict)
    for protein, change in variants:
        changes[protein][change] = np.nan
    asked = [replace(inputs[protein], variants=own) for protein, own in changes.items()]
    results = machine.map(partial(_samples, profiler, autoencoder), asked, residue_count(asked))
    pairs = (pair for pairs in progress(results, len(asked), "features") for pair in pairs)
    return {(pair[0].protein, pair[0].change): pair for pair in pairs}
