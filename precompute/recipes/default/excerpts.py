"""Keeps of each protein's features only the residues that training reads."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from annotator.genome.changes import Change, Kind
from annotator.genome.sequences import digest
from annotator.scoring.tables import indel_sites
from annotator.support.arrays import Array
from precompute.recipes.conservation import conservation
from precompute.recipes.default.autoencoder import Autoencoder
from precompute.recipes.default.features import Features, features_of, names_for
from precompute.recipes.default.indel_head import FLANKS
from precompute.recipes.default.profile import KIN, Profile, Profiler
from precompute.sources.inputs import Inputs, residue_count
from precompute.support.machine import Machine
from precompute.support.messages import progress

# Some proteins are also seen with poorer inputs, so that the heads learn to do with what users
# have. TREE merges near and distant kin into one alignment, as an Ensembl gene tree does.
TREE = "one mixed alignment"
POORER = {
    "no structure": ("graph",),
    "no alignment": ("orthologues",),
    "no homologues": ("homologues",),
    "sequence alone": ("graph", *KIN),
    TREE: ("homologues",),
}
PROTEINS_PER_POORER = 3
Key = tuple[str, bool]  # a protein, and whether its inputs are the poorer ones


class Excerpt(NamedTuple):
    """Some residues of a protein. Each indel's are all there, with the flanks that it needs."""

    positions: Array  # in order
    residues: Array
    features: Features
    vectors: Array  # the language model's

    def rows(self, change: Change, length: int) -> slice:
        sites = indel_sites(change, length)
        first = int(self.positions.searchsorted(sites.start))
        return slice(first, first + len(sites))


def poorer_inputs_of(protein: str) -> str | None:
    """Names what a protein is also seen with, if it is one of those that are."""
    draw = int(digest(protein), 16) % (len(POORER) * PROTEINS_PER_POORER)
    return list(POORER)[draw] if draw < len(POORER) else None


def _poorer(whole: Profile, inputs: Inputs, name: str) -> Profile:
    profile = whole.without(*POORER[name])
    if name == TREE and inputs.homologues is not None:
        mixed = np.vstack([inputs.orthologues[::2], inputs.homologues])
        return replace(profile, orthologues=conservation(mixed, whole.residues))
    return profile


def _positions(changes: Iterable[Change], length: int) -> Array:
    needed = np.zeros(length, bool)
    for change in changes:
        sites, margin = indel_sites(change, length), max(FLANKS) * (change.kind != Kind.MISSENSE)
        needed[max(0, sites.start - margin) : sites.stop + margin] = True
    return np.flatnonzero(needed)


def _excerpts(
    profiler: Profiler, autoencoder: Autoencoder, asked: tuple[Inputs, Array]
) -> list[Excerpt]:
    inputs, rows = asked
    profiles = [profiler(inputs)]
    if name := poorer_inputs_of(inputs.sequence):
        profiles.append(_poorer(profiles[0], inputs, name))
    residues, vectors = profiles[0].residues[rows], profiles[0].packed.vectors(rows)
    names = names_for(autoencoder)
    return [
        Excerpt(rows, residues, features_of(each, autoencoder, names).take(rows), vectors)
        for each in profiles
    ]


def collect(
    variants: Iterable[tuple[str, Change]],
    whole: Collection[str],
    inputs: Mapping[str, Inputs],
    profiler: Profiler,
    autoencoder: Autoencoder,
    machine: Machine,
) -> dict[Key, Excerpt]:
    """Gives excerpts that hold the variants, and all the residues of the `whole` proteins."""
    changes: dict[str, list[Change]] = {}
    for protein, change in variants:
        changes.setdefault(protein, []).append(change)
    asked = [
        (inputs[p], np.arange(len(p)) if p in whole else _positions(own, len(p)))
        for p, own in changes.items()
    ]
    job, residues = partial(_excerpts, profiler, autoencoder), residue_count(x for x, _ in asked)
    results = progress(machine.map(job, asked, residues), len(asked), "features")
    return {
        (protein, bool(is_poorer)): excerpt
        for protein, excerpts in zip(changes, results, strict=True)
        for is_poorer, excerpt in enumerate(excerpts)
    }
