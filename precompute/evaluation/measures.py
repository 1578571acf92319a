"""The papers' measures and curves with their intervals, and their tests of significance."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu, norm, rankdata

from annotator.support.arrays import Array
from precompute.training.metrics import THRESHOLDS, measures_of, tally

GRID = np.linspace(0, 1, 101)
ROUNDS = 1000


def resampled(groups: Array) -> list[Array]:
    """Gives bootstrap weights. A gene's variants are not independent, so genes are drawn whole."""
    rng, group = np.random.default_rng(0), np.unique(groups, return_inverse=True)[1]
    count = group.max() + 1
    draws = rng.multinomial(count, np.full(count, 1 / count), ROUNDS).astype(np.int16)
    return [draw[group] for draw in draws]


def complete(table: pd.DataFrame, columns: Sequence[str]) -> tuple[Array, Array, dict[str, Array]]:
    """Gives the labels, genes and scores of the rows that all the columns score."""
    scores = table[list(columns)].apply(pd.to_numeric, errors="coerce")
    kept = scores.notna().all(axis=1).to_numpy()
    labels, genes = table["label"].to_numpy(int)[kept], table["placed_gene"].to_numpy(str)[kept]
    return labels, genes, {column: scores[column].to_numpy()[kept] for column in columns}


def delong(labels: Array, ours: Array, theirs: Array) -> float:
    """Gives the two-sided p-value that two scores of the same variants have equal AUROCs."""

    def placements(scores: Array, own: Array) -> Array:
        """Gives for each variant of a class the share of the other class below it."""
        return (rankdata(scores)[own] - rankdata(scores[own])) / (~own).sum()

    classes = labels == 1, labels == 0
    gaps = [placements(ours, own) - placements(theirs, own) for own in classes]
    if min(map(len, gaps)) < 2:
        return np.nan
    spread = np.sqrt(sum(gap.var(ddof=1) / len(gap) for gap in gaps))
    return float(2 * norm.sf(abs(gaps[0].mean()) / spread)) if spread else np.nan


@np.errstate(divide="ignore", invalid="ignore")
def _curves(counts: Array) -> Array:
    """Gives, over GRID, sensitivity by false positive rate and precision by recall."""
    false, true = counts[counts.any(1)][::-1].cumsum(0).T
    recall = true / true[-1]
    reached = np.minimum(recall.searchsorted(GRID), len(recall) - 1)
    roc = np.interp(GRID, np.r_[0, false / false[-1]], np.r_[0, recall])
    return np.stack([roc, (true / (true + false))[reached]])


def assess(table: pd.DataFrame, columns: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Gives measures and curves with 95% intervals, on the rows that all the columns score.

    DeLong's test sets each column against the one before it.
    """
    labels, genes, scores = complete(table, columns)
    if len(set(labels)) < 2:
        return pd.DataFrame(), pd.DataFrame()
    rounds = [w for w in resampled(genes) if np.bincount(labels, w).all()]
    rows, curves = [], []
    for column, own in scores.items():
        values, ranks = np.unique(own, return_inverse=True)
        tallies = [tally(labels, ranks, weights) for weights in (None, *rounds)]
        drawn = pd.DataFrame(measures_of(each, values, THRESHOLDS.get(column)) for each in tallies)
        found = pd.DataFrame(
            {
                "value": drawn.iloc[0],
                "low": drawn[1:].quantile(0.025),
                "high": drawn[1:].quantile(0.975),
            }
        )
        found.loc["rank_sum_p", "value"] = mannwhitneyu(own[labels == 1], own[labels == 0]).pvalue
        if at := columns.index(column):
            found.loc["delong_p", "value"] = delong(labels, scores[columns[at - 1]], own)
        rows.append(found.reset_index(names="measure").assign(score=column, rows=len(labels)))
        lines = np.array([*map(_curves, tallies)])
        bands = lines[0], *np.quantile(lines[1:], [0.025, 0.975], axis=0)
        for name, y, low, high in zip(("roc", "precision_recall"), *bands, strict=True):
            curve = {"score": column, "curve": name, "x": GRID, "y": y, "low": low, "high": high}
            curves.append(pd.DataFrame(curve))
    return pd.concat(rows)[["score", "rows", "measure", "value", "low", "high"]], pd.concat(curves)
