"""Fits heads without each fold, and scores every variant with heads that never saw its family."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from annotator.genome.changes import Change
from annotator.genome.sequences import AMINO_ACIDS
from annotator.scoring.tables import indel_terms
from annotator.support.arrays import Array
from precompute.recipes.default.excerpts import Excerpt, Key
from precompute.recipes.default.feature_names import FeatureNames
from precompute.recipes.default.indel_head import IndelHead, fit_term_weights, residue_table
from precompute.recipes.default.missense_head import MissenseHead, site_table
from precompute.recipes.default.network import Examples
from precompute.training.families import FOLDS

POORER_WEIGHT = 0.7  # of a variant's second row, with poorer inputs
UNLABELLED = -1


@dataclass
class Rows:
    """Some variants. One whose protein is also seen with poorer inputs may be here twice."""

    table: pd.DataFrame  # with `protein`, `change`, `fold` and `poorer`
    excerpts: Mapping[Key, Excerpt]

    @classmethod
    def of(cls, table: pd.DataFrame, excerpts: Mapping[Key, Excerpt]) -> Rows:
        again = table.loc[[(protein, True) in excerpts for protein in table["protein"]]]
        both = [table.assign(poorer=False), again.assign(poorer=True)]
        return cls(pd.concat(both, ignore_index=True), excerpts)

    def __getitem__(self, column: str) -> Array:
        return self.table[column].to_numpy()

    def __iter__(self) -> Iterator[tuple[Key, Change, slice]]:
        """Gives each one's excerpt, its change, and its rows in that excerpt."""
        for protein, poorer, change in zip(
            *map(self.__getitem__, ("protein", "poorer", "change")), strict=True
        ):
            key = protein, bool(poorer)
            yield key, change, self.excerpts[key].rows(change, len(protein))

    def weights(self, by: str, plenty: int) -> Array:
        """A few genes hold many of the labels; past `plenty`, each label counts for less."""
        given = np.nan_to_num(self["weight"].astype(float))  # an unlabelled row has none
        counted = self.table.assign(n=(given > 0) & ~self["poorer"])
        counts = counted.groupby(by)["n"].transform("sum").to_numpy()
        weights = given / np.sqrt(np.maximum(counts, plenty))
        weights *= np.where(self["poorer"], POORER_WEIGHT, 1)
        return weights / weights[weights > 0].mean() if len(weights) else weights

    def examples(self, targets: Array, by: str, plenty: int) -> Examples:
        """Takes the rows as substitutions, in groups by a column."""
        like = next(iter(self.excerpts.values())).features
        sites = np.empty((len(targets), site_table(like).shape[1]), np.float32)
        substitutes = np.empty((len(targets), like.substitutes.shape[2]), np.float32)
        for i, (key, change, rows) in enumerate(self):
            features = self.excerpts[key].features
            sites[i] = np.concatenate([features.sites[rows.start], features.embedding[rows.start]])
            substitutes[i] = features.substitutes[rows.start, AMINO_ACIDS.index(change.alt)]
        weights, (groups, _) = self.weights(by, plenty), pd.factorize(self[by])
        return Examples(sites, substitutes, targets.astype("f4"), weights.astype("f4"), groups)


def fit_missense(names: FeatureNames, labels: Rows, scans: Rows) -> list[MissenseHead]:
    """Gives each fold's head."""
    classified = labels.examples(labels["label"], "protein", 20)
    fitness = scans.table.astype({"fitness": float}).groupby(["assay", "poorer"])["fitness"]
    measured = scans.examples(1 - fitness.rank(pct=True).to_numpy(), "assay", 500)
    return [
        MissenseHead.fit(
            names,
            classified.take(labels["fold"] != fold),
            measured.take(scans["fold"] != fold),
        )
        for fold in range(FOLDS)
    ]


def _terms(rows: Rows, tracks: Mapping[Key, Array]) -> Array:
    described = [(change, key[0], tracks[key][at]) for key, change, at in rows]
    return indel_terms(*zip(*described, strict=True))


def fit_indels(rows: Rows, logits: Mapping[Key, Array]) -> tuple[list[IndelHead], Array, Array]:
    """Gives each fold's head and weights of the terms, and each row's logit from its own fold's.

    The `logits` are those of the missense heads, each protein's from its own fold's.
    """
    kinds, labels, folds = rows["kind"], rows["label"], rows["fold"]
    fold_of = {key: fold for (key, _, _), fold in zip(rows, folds.tolist(), strict=True)}
    excerpts = {key: rows.excerpts[key] for key in fold_of}
    tables = {
        key: residue_table(x.features, logits[key], x.residues) for key, x in excerpts.items()
    }
    columns = (
        np.array([tables[key][at].mean(0) for key, _, at in rows]),
        np.array([excerpts[key].vectors[at].mean(0) for key, _, at in rows]),
        _terms(rows, {key: np.zeros((len(table), 2)) for key, table in tables.items()}),
    )
    weights = rows.weights("family", 10)
    trained_on = [(labels != UNLABELLED) & (folds != fold) for fold in range(FOLDS)]
    heads = [
        IndelHead.fit(*(each[used] for each in (*columns, kinds, labels, weights)))
        for used in trained_on
    ]
    tracks = {
        key: heads[fold_of[key]].tracks(tables[key], x.vectors) for key, x in excerpts.items()
    }
    terms = _terms(rows, tracks)
    term_weights = np.array(
        [fit_term_weights(terms[u], kinds[u], labels[u], weights[u]) for u in trained_on]
    )
    return heads, term_weights, (term_weights[folds, kinds] * terms).sum(1)
