"""What an alignment says of each residue and each substitute. It needs no tree or species names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from annotator.genome.sequences import OTHER
from annotator.support.arrays import Array
from precompute.recipes.chemistry import BLOSUM
from precompute.sources.inputs import GAP, UNKNOWN

SYMBOLS = UNKNOWN + 1
FLANK = 7
PSEUDOCOUNTS = 2  # as many independent proteins as BLOSUM62 counts for
_EXCHANGES = np.exp2(BLOSUM[:GAP, :GAP] / 2)  # BLOSUM62 is in half bits
_EXCHANGES /= _EXCHANGES.sum(1, keepdims=True)


class Sites(NamedTuple):
    """What an alignment says of each residue. "Other" is any amino acid but the wild type."""

    depth: Array  # log(1 + rows with a residue here)
    variability: Array  # the root of the others' weighted frequency
    entropy: Array
    other_kinds: Array  # log(1 + how many others are seen)
    nearest_other: Array  # the nearness of the nearest row that has one
    likest_other: Array  # the highest identity of the flanks in such a row
    wild_divergence: Array  # how much the flanks have changed in rows that keep the wild type
    flank_divergence: Array
    other_similarity: Array  # BLOSUM62 of the others, weighted by frequency
    gaps: Array
    nearest_gap: Array
    likest_gap: Array
    pace: Array  # the root of the rows' mean distance from the protein


class Substitutes(NamedTuple):
    """What an alignment says of each residue and amino acid."""

    seen: Array  # log(1 + rows that have it)
    frequency: Array  # its root
    nearest: Array
    likest: Array
    similar_seen: Array  # how like it the others are that were seen


class Conservation(NamedTuple):
    """Every feature is zero where nothing is aligned."""

    sites: Sites
    substitutes: Substitutes


def conservation(rows: Array | None, residues: Array) -> Conservation:
    """Describes a protein's residues, given the other rows of its alignment in ROW_CODES."""
    length = len(residues)
    if rows is None or not len(rows := rows[(rows < GAP).sum(1) >= min(10, length)]):
        return Conservation(
            Sites(*np.zeros((len(Sites._fields), length), np.float32)),
            Substitutes(*np.zeros((len(Substitutes._fields), length, OTHER), np.float32)),
        )
    present, same = rows < GAP, rows == residues
    # `total` and `highest` gather a value of each row's letter into [residue, symbol].
    cells = (rows + SYMBOLS * np.arange(length)).ravel()

    def total(values: Array | None) -> Array:
        weights = None if values is None else np.broadcast_to(values, rows.shape).ravel()
        return np.bincount(cells, weights, SYMBOLS * length).reshape(length, -1).astype(np.float32)

    def highest(values: Array) -> Array:
        table = np.zeros(SYMBOLS * length, np.float32)
        np.maximum.at(table, cells, np.broadcast_to(values, rows.shape).astype(np.float32).ravel())
        return table.reshape(length, -1)

    counts = total(None)
    kinds = (counts[:, :GAP] > 0).sum(1)
    # Henikoff's weights: a row among near copies counts for less.
    sharing: Array = counts * kinds[:, None]
    shares: Array = 1 / sharing.clip(min=1).ravel()[cells].reshape(rows.shape)
    weights = (shares * present).sum(1) / present.sum(1)
    distance = 1 - (same & present).sum(1) / present.sum(1)
    # Nearness is relative to the protein's own pace, so that a primate is near in any gene.
    nearness = np.exp(-distance / (distance.mean() + 0.01))
    # Identity of the flanks exposes a misaligned exon, and says how alike the context is.
    width = 2 * FLANK + 1
    flanks = uniform_filter1d(same.astype(np.float32), width, mode="nearest") * width - same
    flanks /= width - 1

    mass = total(weights[:, None] / weights.sum())
    frequency = mass[:, :GAP] / (mass[:, :GAP].sum(1, keepdims=True) + 1e-6)
    nearest, likest, divergence = highest(nearness[:, None]), highest(flanks), total(1 - flanks)
    wild = np.arange(length), np.minimum(residues, GAP - 1)
    others = np.arange(GAP) != residues[:, None]
    depth = counts[:, :GAP].sum(1)
    aligned = depth > 0
    seen = counts[:, :GAP] > 0
    of_others: Array = frequency * others
    log_frequency: Array = np.log(frequency + 1e-6)
    wild_divergence: Array = divergence[wild].clip(min=0)
    sites = Sites(
        depth=np.log1p(depth),
        variability=np.sqrt(of_others.sum(1)),
        entropy=-(frequency * log_frequency).sum(1),
        other_kinds=np.log1p((seen & others).sum(1)),
        nearest_other=(nearest[:, :GAP] * others).max(1),
        likest_other=(likest[:, :GAP] * others).max(1),
        wild_divergence=np.log1p(wild_divergence),
        flank_divergence=divergence[:, :GAP].sum(1) / depth.clip(min=1),
        other_similarity=(of_others * BLOSUM[residues, :GAP]).sum(1),
        gaps=np.sqrt(mass[:, GAP]),
        nearest_gap=nearest[:, GAP],
        likest_gap=likest[:, GAP],
        pace=np.sqrt(distance.mean()) * aligned,
    )
    substitutes = Substitutes(
        seen=np.log1p(counts[:, :GAP]),
        frequency=np.sqrt(frequency),
        nearest=nearest[:, :GAP],
        likest=likest[:, :GAP],
        similar_seen=np.log1p(
            np.sqrt(frequency) * others @ np.exp2(BLOSUM[:GAP, :GAP].clip(max=3))
        ),
    )
    return Conservation(
        Sites(*np.array(sites, np.float32)), Substitutes(*np.array(substitutes, np.float32))
    )


def log_odds(alignments: Sequence[Conservation], residues: Array) -> Array:
    """Gives by residue each amino acid's log frequency over the wild type's, in all alignments.

    An alignment counts for more the deeper and the more diverged it is.
    """
    wild = np.arange(len(residues)), np.minimum(residues, GAP - 1)
    counts = np.zeros((len(residues), GAP), np.float32)
    counts[wild] = 1
    for sites, substitutes in alignments:
        independent = np.exp(sites.depth / 2) * sites.pace
        counts += independent[:, None] * substitutes.frequency**2
    counts += PSEUDOCOUNTS * (counts / counts.sum(1, keepdims=True)) @ _EXCHANGES
    return np.log(counts / counts[wild][:, None])
