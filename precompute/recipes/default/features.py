"""Computes the named features that the heads read, from a protein's profile."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d

from annotator.errors import InputError
from annotator.genome.sequences import OTHER
from annotator.support.arrays import Array, run_starts
from precompute.recipes.chemistry import BLOSUM, PROPERTIES, PROPERTY_NAMES
from precompute.recipes.conservation import log_odds
from precompute.recipes.default.autoencoder import BURIAL, Autoencoder
from precompute.recipes.default.contact_graph import Graph
from precompute.recipes.default.feature_names import (
    NEW_MODELS,
    POOLED,
    POOLED_SINCE_FORMAT_3,
    FeatureNames,
)
from precompute.recipes.default.profile import KIN, Profile

Named = dict[str, Array]


class Features(NamedTuple):
    """The features that one model reads, in the order of its `FeatureNames`."""

    sites: Array  # [residue, feature]
    embedding: Array  # [residue, dimension], from the autoencoder
    substitutes: Array  # [residue, amino acid, feature]

    def take(self, rows: Array | slice) -> Features:
        return Features(*(part[rows].copy() for part in self))

    @classmethod
    def stack(cls, parts: Sequence[Features]) -> Features:
        return cls(*(np.concatenate(each) for each in zip(*parts, strict=True)))


def window(values: Array, flank: int) -> Array:
    """Averages each residue's values with those of `flank` residues on either side."""
    return uniform_filter1d(values, 2 * flank + 1, axis=0, mode="mirror")


def _prefixed(prefix: str, named: Mapping[str, Array]) -> Named:
    return {f"{prefix}.{name}": values for name, values in named.items()}


def _chemistry(prefix: str, properties: Array) -> Named:
    """Names the properties that lie along the last axis."""
    return _prefixed(prefix, dict(zip(PROPERTY_NAMES, np.moveaxis(properties, -1, 0), strict=True)))


def _repeats(residues: Array) -> Named:
    """Describes runs of one residue, and short periods such as collagen's."""
    runs = np.cumsum(run_starts(residues))
    padded = np.pad(residues, 10, constant_values=OTHER + 1)
    around = np.lib.stride_tricks.sliding_window_view(padded, 21)
    same = (around == residues[:, None]).astype(np.float32)
    by_period = window(same[:, :10] + same[:, :10:-1], 5)
    return {
        "repeat.run": np.log(np.bincount(runs)[runs]),
        "repeat.share": same.mean(1),
        "repeat.strongest_period": by_period.max(1),
        "repeat.mean_period": by_period.mean(1),
    }


def _pooled(sites: Named, graph: Graph) -> Named:
    names = [name for name in (*POOLED, *POOLED_SINCE_FORMAT_3) if name in sites]
    values = np.column_stack([sites[name] for name in names]).astype(np.float32)
    pools = {f"within_{flank}": window(values, flank) for flank in (1, 4, 15, 60)} | {
        "contacts": graph.neighbours @ values,
        "distant_contacts": graph.distant_neighbours @ values,
        "protein": np.broadcast_to(values.mean(0), values.shape),
    }
    return {
        f"{pool}.{name}": column
        for pool, table in pools.items()
        for name, column in zip(names, table.T, strict=True)
    }


def _wild_log_probability(profile: Profile) -> Array:
    residues = np.minimum(profile.residues, OTHER - 1)
    return profile.packed.log_probabilities[np.arange(len(residues)), residues]


def _of_kin(profile: Profile, part: str) -> Named:
    """Names the `sites` or the `substitutes` of each kind of kin."""
    return {
        f"{kind}.{name}": values
        for kind, conserved in profile.kin().items()
        for name, values in getattr(conserved, part)._asdict().items()
    }


def site_features(profile: Profile, tolerated: Named, burial: Named) -> Named:
    """Gives a value for each residue. `tolerated` has values for each amino acid there."""
    residues, log_p = profile.residues, profile.packed.log_probabilities
    length, position = len(residues), np.arange(len(residues))
    p, others = np.exp(log_p), np.arange(OTHER, dtype=np.uint8) != residues[:, None]
    among_others = p * others / ((p * others).sum(1, keepdims=True) + 1e-9)
    sites = {
        "esm.mean_other": (log_p * others).sum(1) / 19,
        "esm.entropy": -(p * log_p).sum(1),
        "esm.surprise": np.log(1e-4 - _wild_log_probability(profile)),
        **{name: (values * others).sum(1) / 19 for name, values in tolerated.items()},
        **burial,
        "place.from_start": np.log1p(position),
        "place.from_end": np.log(length - position),
        "place.length": np.full(length, np.log(length)),
        **_chemistry("wild", PROPERTIES[residues]),
        **_chemistry("liked", among_others @ PROPERTIES[:OTHER]),
        **_of_kin(profile, "sites"),
        **_prefixed("shape", profile.graph.shape()._asdict()),
        **_repeats(residues),
    }
    return sites | _pooled(sites, profile.graph)


def substitute_features(profile: Profile, tolerated: Named, sites: Named) -> Named:
    """Gives a value for each residue and amino acid.

    Labels cover only exchanges that one base can make. So an exchange is described by chemistry,
    which carries over to the rest, and never by its identity.
    """
    log_p, wild = profile.packed.log_probabilities, PROPERTIES[profile.residues]
    new = np.broadcast_to(PROPERTIES[:OTHER], (*log_p.shape, len(PROPERTY_NAMES)))
    return {
        "esm.log_probability": log_p,
        "esm.over_wild": log_p - _wild_log_probability(profile)[:, None],
        "esm.over_mean": log_p - sites["esm.mean_other"][:, None],
        **tolerated,
        "blosum": BLOSUM[profile.residues, :OTHER],
        **_chemistry("new", new),
        **_chemistry("change", new - wild[:, None]),
        **_of_kin(profile, "substitutes"),
    }


def names_for(autoencoder: Autoencoder) -> FeatureNames:
    """Gives the features of new heads. An autoencoder of an earlier format cannot supply all."""
    is_current = autoencoder.burial is not None
    return NEW_MODELS if is_current else NEW_MODELS.without("burial.", "tolerance.homologues")


def _stacked(named: Named, names: Sequence[str]) -> Array:
    if unknown := [name for name in names if name not in named]:
        raise InputError(f"the model reads the feature {unknown[0]}: upgrade vcf-annotate")
    return np.stack([named[name] for name in names], -1, dtype=np.float32)


@torch.no_grad()
def features_of(profile: Profile, autoencoder: Autoencoder, names: FeatureNames) -> Features:
    embedding, tolerance = autoencoder(profile.residues, profile.packed, profile.graph)
    tolerated = _prefixed(
        "tolerance", dict(zip(KIN, tolerance.numpy().swapaxes(0, 1), strict=False))
    )
    tolerated["odds.homologues"] = log_odds([profile.homologues], profile.residues)
    tolerated["odds.kin"] = log_odds([*profile.kin().values()], profile.residues)
    burial = {}
    if autoencoder.burial:
        expected = autoencoder.burial(embedding).numpy().T
        burial = _prefixed("burial", dict(zip(BURIAL, expected, strict=True)))
    sites = site_features(profile, tolerated, burial)
    substitutes = substitute_features(profile, tolerated, sites)
    return Features(
        _stacked(sites, names.sites), embedding.numpy(), _stacked(substitutes, names.substitutes)
    )
