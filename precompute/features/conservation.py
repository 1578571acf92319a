"""What an alignment says of each residue and each substitute. It needs no tree or species names."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from annotator.arrays import Array
from annotator.protein import AMINO_ACIDS, OTHER, code_table
from precompute.features.chemistry import BLOSUM

GAP, UNKNOWN = OTHER, OTHER + 1
ROW_CODES = code_table(AMINO_ACIDS + "-")
SYMBOLS = UNKNOWN + 1
FLANK = 7


class Conservation(NamedTuple):
    """All zero where nothing is aligned."""

    sites: Array  # [residue, SITE_FEATURES]: column 0 is the depth, and 1 how variable it is
    substitutes: Array  # [feature, residue, amino acid]: feature 0 is log(1 + count)


SITE_FEATURES, SUBSTITUTE_FEATURES = 13, 5


def conservation(rows: Array, residues: Array) -> Conservation:
    """Of rows coded as in ROW_CODES."""
    length = len(residues)
    rows = rows[(rows < GAP).sum(1) >= min(10, length)]
    if not len(rows):
        shapes = (length, SITE_FEATURES), (SUBSTITUTE_FEATURES, length, OTHER)
        return Conservation(*(np.zeros(shape, np.float32) for shape in shapes))
    present, same = rows < GAP, rows == residues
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
    shares = (1 / np.maximum(counts * kinds[:, None], 1)).ravel()[cells].reshape(rows.shape)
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
    sites = [
        np.log1p(depth),
        np.sqrt((frequency * others).sum(1)),
        -(frequency * np.log(frequency + 1e-6)).sum(1),
        np.log1p((seen & others).sum(1)),
        (nearest[:, :GAP] * others).max(1),
        (likest[:, :GAP] * others).max(1),
        np.log1p(np.maximum(divergence[wild], 0)),
        divergence[:, :GAP].sum(1) / np.maximum(depth, 1),
        (frequency * BLOSUM[residues, :GAP] * others).sum(1),
        np.sqrt(mass[:, GAP]),
        nearest[:, GAP],
        likest[:, GAP],
        np.sqrt(distance.mean()) * aligned,
    ]
    substitutes = [
        np.log1p(counts[:, :GAP]),
        np.sqrt(frequency),
        nearest[:, :GAP],
        likest[:, :GAP],
        np.log1p(np.sqrt(frequency) * others @ np.exp2(BLOSUM[:GAP, :GAP].clip(max=3))),
    ]
    return Conservation(
        np.stack(sites, 1, dtype=np.float32), np.stack(substitutes, dtype=np.float32)
    )
