"""Stores a residue's 19 logits in a few bytes, as a sum of entries of residual codebooks."""

import numpy as np
from sklearn.cluster import KMeans

from annotator.genome.sequences import CODONS, GENETIC_CODE, OTHER, encode
from annotator.scoring.tables import CODEBOOK_UNIT
from annotator.support.arrays import Array

STAGES = 4
ENTRIES = 256
LOGIT_LIMIT = 9  # past it, a score of four decimals is all but 0 or 1


def _importance() -> Array:
    """Weighs errors by wild type and substitute: most variants are one base away."""
    scale = np.full((OTHER + 1, OTHER + 1), 0.5, np.float32)
    bases = np.array([list(codon) for codon in CODONS])
    a, b = np.nonzero((bases[:, None] != bases).sum(2) == 1)
    scale[encode(GENETIC_CODE)[a], encode(GENETIC_CODE)[b]] = 1
    np.fill_diagonal(scale, 0)
    return scale[:OTHER, :OTHER]


IMPORTANCE = _importance()


def _nearest(points: Array, entries: Array) -> Array:
    return ((entries**2).sum(1) / 2 - points @ entries.T).argmin(1)


def fit_codebooks(logits: Array, residues: Array) -> Array:
    """Fits each wild type's stages by k-means, each to what the stages before it leave."""
    books = np.zeros((STAGES, OTHER, ENTRIES, OTHER), np.int16)
    for wild, scale in enumerate(IMPORTANCE):
        left = logits[residues == wild].clip(-LOGIT_LIMIT, LOGIT_LIMIT) * scale
        for book in books[:, wild]:
            count = min(ENTRIES, len(left) // 4 + 1)
            means = KMeans(count, init="random", n_init=1, max_iter=20, random_state=0).fit(left)
            book[:count] = np.rint(means.cluster_centers_ / np.maximum(scale, 0.1) * CODEBOOK_UNIT)
            left = left - means.cluster_centers_[means.labels_]
    return books


def quantise(books: Array, logits: Array, residues: Array) -> Array:
    """Gives codes by residue and stage. Those of a residue outside the twenty are never read."""
    codes = np.zeros((len(residues), len(books)), np.uint8)
    for wild, scale in enumerate(IMPORTANCE):
        rows = np.flatnonzero(residues == wild)
        left = logits[rows].clip(-LOGIT_LIMIT, LOGIT_LIMIT) * scale
        for stage, entries in enumerate(books[:, wild] * (scale / CODEBOOK_UNIT)):
            codes[rows, stage] = nearest = _nearest(left, entries)
            left -= entries[nearest]
    return codes
