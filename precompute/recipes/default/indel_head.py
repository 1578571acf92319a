"""The indel head: a linear model of each residue, and then one of the variant's residues.

Indel labels are few, so most of what it knows comes through the missense head's logits.
"""

from typing import NamedTuple

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

from annotator.genome.changes import Kind
from annotator.genome.sequences import OTHER, encode
from annotator.scoring.tables import TRACK_UNIT
from annotator.support.arrays import Array
from precompute.recipes.default.features import Features, window

FLANKS = (1, 2, 4)
COMPONENTS = 32  # of the language model's vectors
MISSENSE_COLUMNS = 6 + 2 * len(FLANKS)
# A column's scale sets how little its weight is penalised.
MISSENSE_SCALE, TERM_SCALE, INSERTION_SCALE, KIND_SCALE = 3, 8, 0.4, 0.5
RESIDUE_PENALTY, VARIANT_PENALTY = 200, 3


def residue_table(features: Features, logits: Array, residues: Array) -> Array:
    """Gives a row for each residue, which starts with summaries of its substitutions."""
    others = np.arange(OTHER) != residues[:, None]
    mean = (logits * others).sum(1) / others.sum(1)
    logits = np.where(others, logits, mean[:, None])
    own = np.column_stack([mean, logits[:, encode("PAD")], logits.max(1), logits.min(1)])
    around = [window(own[:, :2], flank) for flank in FLANKS]
    return np.hstack([own, *around, features.sites, features.embedding], dtype=np.float32)


def _by_kind(terms: Array, kinds: Array) -> Array:
    """Adds a copy of the terms for each kind, so that one with few labels keeps shared weights."""
    return np.hstack([terms, *(terms * (kinds == kind)[:, None] * KIND_SCALE for kind in Kind)])


def _logistic(table: Array, labels: Array, weights: Array, penalty: float) -> Array:
    model = LogisticRegression(alpha=penalty, fit_intercept=False, max_iter=1000)
    return model.fit(table, labels, weights).coef_[0]


class IndelHead(NamedTuple):
    """Linear weights, with a column for deleting a residue and one for inserting next to it."""

    table_weights: Array
    vector_weights: Array
    bias: Array

    def tracks(self, table: Array, vectors: Array) -> Array:
        """Gives a protein's `indels` track, as `indel_terms` reads it."""
        values = table @ self.table_weights + vectors @ self.vector_weights + self.bias
        values[:-1, 1] = (values[:-1, 1] + values[1:, 1]) / 2
        return np.rint(values * TRACK_UNIT).clip(-127, 127).astype(np.int8)

    @classmethod
    def fit(
        cls, table: Array, vectors: Array, terms: Array, kinds: Array, labels: Array, weights: Array
    ) -> IndelHead:
        """Fits the head to the means of `table` and `vectors` over each variant's sites.

        The `terms` are computed without tracks, and only keep length and repeats out of these
        weights.
        """
        axes = PCA(min(COMPONENTS, len(labels) // 2), random_state=0).fit(vectors).components_.T
        x = np.hstack([table, vectors @ axes])
        centre, scale = x.mean(0), 1 / (x.std(0) + 1e-3)
        scale[:MISSENSE_COLUMNS] *= MISSENSE_SCALE
        x = (x - centre) * scale
        inserted = x * (kinds == Kind.INSERTION)[:, None] * INSERTION_SCALE
        design = np.hstack([x, inserted, _by_kind(terms, kinds) * TERM_SCALE], dtype=np.float32)
        shared, extra, _ = np.split(
            _logistic(design, labels, weights, RESIDUE_PENALTY), [len(scale), 2 * len(scale)]
        )
        both = np.column_stack([shared, shared + extra * INSERTION_SCALE]) * scale[:, None]
        parts = both[: table.shape[1]], axes @ both[table.shape[1] :], -centre @ both
        return cls(*(part.astype(np.float32) for part in parts))


def fit_term_weights(terms: Array, kinds: Array, labels: Array, weights: Array) -> Array:
    """Fits weights by kind and term, to terms from heads that never saw these variants."""
    fitted = _logistic(_by_kind(terms, kinds), labels, weights, VARIANT_PENALTY)
    shared, *own = fitted.reshape(1 + len(Kind), -1)
    return shared + np.array(own, float) * KIND_SCALE
