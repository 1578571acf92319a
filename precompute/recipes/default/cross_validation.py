"""Fits the heads, and scores every variant with heads that never saw its family."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from annotator.genome.sequences import encode
from annotator.scoring.tables import indel_terms
from annotator.support.arrays import Array
from precompute.recipes.default.feature_names import NEW_MODELS
from precompute.recipes.default.features import Features
from precompute.recipes.default.indel_head import IndelHead, fit_term_weights, residue_table
from precompute.recipes.default.missense_head import MissenseHead
from precompute.recipes.default.samples import Sample
from precompute.training.splits import FOLDS

POORER_SHARE = 0.25  # of the training, given to samples with an input withheld
UNLABELLED = -1


@dataclass
class Rows:
    """The variants of one head. A labelled one is here twice: whole, and with an input withheld."""

    samples: Sequence[Sample]
    table: pd.DataFrame  # with `label`, `fold`, `family`, `kind` and `poorer`

    def __getitem__(self, column: str) -> Array:
        return self.table[column].to_numpy()

    def weights(self, by: str, plenty: int) -> Array:
        """A few genes hold many of the labels; past `plenty`, each label counts for less."""
        counts = self.table.assign(n=self["label"] >= 0).groupby(by)["n"].transform("sum") / 2
        weights = np.where(self["label"] >= 0, 1 / np.sqrt(np.maximum(counts, plenty)), 0)
        return weights / weights[weights > 0].mean()


def fit_missense(rows: Rows, without_fold: int | None) -> MissenseHead:
    drawn = np.random.default_rng(0).random(len(rows.samples)) < POORER_SHARE
    used = (rows["label"] >= 0) & (rows["fold"] != without_fold) & (~rows["poorer"] | drawn)
    features = Features.stack(
        [
            s.features._replace(substitutes=s.features.substitutes[:, encode(s.change.alt)])
            for s in (rows.samples[i] for i in np.flatnonzero(used).tolist())
        ]
    )
    return MissenseHead.fit(
        NEW_MODELS, features, rows["label"][used], rows.weights("protein", 20)[used]
    )


def out_of_fold_logits(heads: Sequence[MissenseHead], rows: Rows) -> list[Array]:
    """Gives each sample's logits by residue and substitute, from its own fold's head."""
    logits: dict[int, Array] = {}
    for fold, indices in rows.table.groupby("fold").indices.items():
        parts = [rows.samples[i].features for i in indices]
        ends = np.cumsum([len(part.sites) for part in parts])[:-1]
        stacked = heads[fold].logits(Features.stack(parts))
        logits.update(zip(indices, np.split(stacked, ends), strict=True))
    return [logits[i] for i in range(len(logits))]


def _terms(samples: Sequence[Sample], tracks: Iterable[Array]) -> Array:
    pairs = zip(samples, tracks, strict=True)
    return np.array([indel_terms(s.change, s.protein, each[s.sites]) for s, each in pairs])


def fit_indels(rows: Rows, missense_logits: Sequence[Array]) -> tuple[IndelHead, Array, Array]:
    """Gives the indel head, the weights of the terms, and each row's out-of-fold logit."""
    samples, kinds, labels, folds = rows.samples, rows["kind"], rows["label"], rows["fold"]
    tables = [
        residue_table(s.features, logits, s.residues)
        for s, logits in zip(samples, missense_logits, strict=True)
    ]
    columns = (
        np.array([table[s.sites].mean(0) for s, table in zip(samples, tables, strict=True)]),
        np.array([s.vectors[s.sites].mean(0, np.float32) for s in samples]),
        _terms(samples, (np.zeros((len(table), 2)) for table in tables)),
    )
    weights = rows.weights("family", 10) * np.where(rows["poorer"], POORER_SHARE, 1)
    trained_on = [(labels >= 0) & (folds != fold) for fold in range(FOLDS + 1)]  # the last has all
    heads = [
        IndelHead.fit(*(each[used] for each in (*columns, kinds, labels, weights)))
        for used in trained_on
    ]
    parts = zip(folds, tables, samples, strict=True)
    terms = _terms(samples, (heads[fold].tracks(table, s.vectors) for fold, table, s in parts))
    term_weights = np.array(
        [fit_term_weights(terms[u], kinds[u], labels[u], weights[u]) for u in trained_on]
    )
    return heads[FOLDS], term_weights[FOLDS], (term_weights[folds, kinds] * terms).sum(1)
