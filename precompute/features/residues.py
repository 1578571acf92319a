"""Puts a protein's evidence together as the features that the heads read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from annotator.arrays import Array, run_starts
from annotator.protein import OTHER, encode
from precompute.features.chemistry import BLOSUM, PROPERTIES
from precompute.features.conservation import Conservation, conservation
from precompute.features.embeddings import Packed
from precompute.features.graph import Graph
from precompute.features.inputs import Inputs
from precompute.features.paralogues import Paralogues

_CHANGES = (PROPERTIES[None, :OTHER] - PROPERTIES[:, None])[..., :4]
# [wild type, substitute, feature]. Labels cover only exchanges that one base can make, so an
# exchange is described by chemistry, which carries over to the rest, and never by its identity.
EXCHANGES = np.dstack(
    [BLOSUM[:, :OTHER], _CHANGES, np.broadcast_to(PROPERTIES[:OTHER], (OTHER + 1, OTHER, 8))]
)

# The site features that describe the residue itself, and not its surroundings.
OWN_FEATURES = np.r_[:11, 83:127]


@dataclass(frozen=True)
class Evidence:
    residues: Array
    packed: Packed
    graph: Graph
    orthologues: Conservation
    paralogues: Conservation

    @classmethod
    def of(cls, inputs: Inputs, packed: Packed, paralogues: Paralogues) -> "Evidence":
        residues = encode(inputs.sequence)
        return cls(
            residues,
            packed,
            Graph(len(residues), inputs.contacts),
            conservation(inputs.orthologues, residues),
            conservation(paralogues.rows(residues), residues),
        )

    def without(self, *inputs: str) -> "Evidence":
        """As if the protein had no "graph", "orthologues" or "paralogues"."""
        nothing = conservation(np.empty((0, len(self.residues)), np.uint8), self.residues)
        empty = {"graph": Graph(len(self.residues)), "orthologues": nothing, "paralogues": nothing}
        return replace(self, **{name: empty[name] for name in inputs})  # type: ignore[arg-type]


class Features(NamedTuple):
    sites: Array  # [residue, feature]
    embedding: Array  # [residue, dimension], from the autoencoder
    substitutes: Array  # [residue, amino acid, feature]

    def take(self, rows: Array | slice) -> "Features":
        return Features(*(part[rows].copy() for part in self))

    @classmethod
    def stack(cls, parts: Sequence["Features"]) -> "Features":
        return cls(*(np.concatenate(each) for each in zip(*parts, strict=True)))


def window(values: Array, flank: int) -> Array:
    return uniform_filter1d(values, 2 * flank + 1, axis=0, mode="mirror")


def _repeats(residues: Array) -> list[Array]:
    """The run of one residue, the strongest short period, and how few letters are about."""
    runs = np.cumsum(run_starts(residues))
    padded = np.pad(residues, 10, constant_values=OTHER + 1)
    shifted = np.lib.stride_tricks.sliding_window_view(padded, 21)
    same = (shifted == residues[:, None]).astype(np.float32)
    periodic = window(same[:, :10] + same[:, :10:-1], 5)
    return [np.log(np.bincount(runs)[runs]), same.mean(1), periodic.max(1), periodic.mean(1)]


def features(evidence: Evidence, embedding: Array, tolerance: Array) -> Features:
    """`embedding` and `tolerance` are the autoencoder's."""
    residues, graph = evidence.residues, evidence.graph
    length, position = len(residues), np.arange(len(residues))
    log_p = evidence.packed.log_probabilities
    p, wild = np.exp(log_p), np.minimum(residues, OTHER - 1)
    others = np.arange(OTHER, dtype=np.uint8) != residues[:, None]
    wild_log_p = log_p[position, wild]
    liked = p * others / ((p * others).sum(1, keepdims=True) + 1e-9) @ PROPERTIES[:OTHER, :4]
    orthologues, paralogues, shape = (
        evidence.orthologues.sites,
        evidence.paralogues.sites,
        graph.shape(),
    )

    # These are also pooled over neighbours in sequence and in space, and over the protein.
    core = np.column_stack(
        [
            (log_p * others).sum(1) / 19,
            -(p * log_p).sum(1),
            (tolerance * others[:, None]).sum(2) / 19,
            orthologues[:, [3, 4, 9]],
            paralogues[:, [0, 1]],
            shape[:, 2],
            PROPERTIES[residues, 0],
        ]
    ).astype(np.float32)
    sites = np.column_stack(
        [
            core,
            window(core, 1),
            window(core, 4),
            window(core, 15),
            window(core[:, :6], 60),
            graph.neighbours @ core,
            graph.distant_neighbours @ core,
            np.broadcast_to(core.mean(0), core.shape),
            np.log(1e-4 - wild_log_p),
            liked,
            np.delete(orthologues, [3, 4, 9], 1),
            paralogues[:, 2:9],
            np.delete(shape, 2, 1),
            PROPERTIES[residues, 1:],
            *_repeats(residues),
            np.log1p(position),
            np.log(length - position),
            np.full(length, np.log(length)),
        ]
    ).astype(np.float32)

    specific = [
        log_p,
        log_p - wild_log_p[:, None],
        log_p - core[:, :1],
        *tolerance.transpose(1, 0, 2),
        *evidence.orthologues.substitutes,
        *evidence.paralogues.substitutes,
    ]
    return Features(sites, embedding, np.dstack([np.stack(specific, 2), EXCHANGES[residues]]))
