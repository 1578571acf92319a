"""Measures of a classifier, their bootstrap intervals, and the papers' tests of significance."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu, norm, rankdata

from annotator.arrays import Array

# From which score on a variant is called pathogenic. Other columns get no such measures.
THRESHOLDS = {"GAE": 0.5, "GAE_CADD": 0.5, "SHINE": 0.5, "cadd_phred": 20}
GRID = np.linspace(0, 1, 101)
ROUNDS = 1000
PER_CLASS = 5  # a protein needs this many labels of each class for an AUROC of its own


def tally(labels: Array, ranks: Array, weights: Array | None = None) -> Array:
    """[rank of the score, label]: how many variants have them."""
    return np.bincount(2 * ranks + labels, weights, 2 * ranks.max(initial=0) + 2).reshape(-1, 2)


def auroc(labels: Array, scores: Array, weights: Array | None = None) -> float:
    """
    >>> auroc(np.array([0, 0, 1, 1]), np.array([0.1, 0.5, 0.5, 0.9]))
    0.875
    """
    return auroc_of(tally(labels, np.unique(scores, return_inverse=True)[1], weights))


def auroc_of(counts: Array) -> float:
    benign, pathogenic = counts.T
    pairs = benign.sum() * pathogenic.sum()
    return float(pathogenic @ (benign.cumsum() - benign / 2) / pairs) if pairs else np.nan


def resampled(groups: Array) -> list[Array]:
    """Bootstrap weights. Variants of one gene are not independent, so whole genes are drawn."""
    rng, group = np.random.default_rng(0), np.unique(groups, return_inverse=True)[1]
    count = group.max() + 1
    draws = rng.multinomial(count, np.full(count, 1 / count), ROUNDS).astype(np.int16)
    return [draw[group] for draw in draws]


def per_protein_auroc(labels: Array, scores: Array, genes: Array) -> float:
    groups = pd.Series(genes).groupby(genes).indices.values()
    usable = [rows for rows in groups if np.bincount(labels[rows], minlength=2).min() >= PER_CLASS]
    return float(np.mean([auroc(labels[r], scores[r]) for r in usable])) if usable else np.nan


def complete(table: pd.DataFrame, columns: Sequence[str]) -> tuple[Array, Array, dict[str, Array]]:
    """The labels, genes and scores of the rows that all the columns score."""
    scores = table[list(columns)].apply(pd.to_numeric, errors="coerce")
    kept = scores.notna().all(axis=1).to_numpy()
    labels, genes = table["label"].to_numpy(int)[kept], table["placed_gene"].to_numpy(str)[kept]
    return labels, genes, {column: scores[column].to_numpy()[kept] for column in columns}


def _average_precision(counts: Array) -> float:
    false, true = counts[::-1].cumsum(0).T
    return counts[::-1, 1] @ (true / np.maximum(true + false, 1)) / true[-1]


def average_precision(labels: Array, scores: Array) -> float:
    return float(_average_precision(tally(labels, np.unique(scores, return_inverse=True)[1])))


@np.errstate(divide="ignore", invalid="ignore")
def _measures(counts: Array, values: Array, threshold: float | None) -> dict[str, float]:
    found = {"auroc": auroc_of(counts), "average_precision": _average_precision(counts)}
    if threshold is not None:
        (fp, tp), (tn, fn) = counts[values >= threshold].sum(0), counts[values < threshold].sum(0)
        margins = np.prod([tp + fp, tp + fn, tn + fp, tn + fn], dtype=float)
        found |= {
            "mcc": (tp * tn - fp * fn) / np.sqrt(margins) if margins else 0,
            "accuracy": (tp + tn) / counts.sum(),
            "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
            "sensitivity": tp / (tp + fn),
            "specificity": tn / (tn + fp),
            "ppv": tp / (tp + fp),
            "npv": tn / (tn + fn),
        }
    return {name: float(value) for name, value in found.items()}


def measures(labels: Array, scores: Array, threshold: float | None) -> dict[str, float]:
    values, ranks = np.unique(scores, return_inverse=True)
    return _measures(tally(labels, ranks), values, threshold)


def delong(labels: Array, ours: Array, theirs: Array) -> float:
    """The two-sided p-value that two scores of the same variants have equal AUROCs."""

    def placements(scores: Array, own: Array) -> Array:
        """Of each variant of a class: the share of the other class that scores below it."""
        return (rankdata(scores)[own] - rankdata(scores[own])) / (~own).sum()

    classes = labels == 1, labels == 0
    gaps = [placements(ours, own) - placements(theirs, own) for own in classes]
    if min(map(len, gaps)) < 2:
        return np.nan
    spread = np.sqrt(sum(gap.var(ddof=1) / len(gap) for gap in gaps))
    return float(2 * norm.sf(abs(gaps[0].mean()) / spread)) if spread else np.nan


@np.errstate(divide="ignore", invalid="ignore")
def _curves(counts: Array) -> Array:
    """Over GRID: sensitivity by false positive rate, and precision by recall."""
    false, true = counts[counts.any(1)][::-1].cumsum(0).T
    recall = true / true[-1]
    reached = np.minimum(recall.searchsorted(GRID), len(recall) - 1)
    roc = np.interp(GRID, np.r_[0, false / false[-1]], np.r_[0, recall])
    return np.stack([roc, (true / (true + false))[reached]])


def assess(table: pd.DataFrame, columns: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Measures and curves with 95% intervals, on the rows that all the columns score.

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
        drawn = pd.DataFrame(_measures(each, values, THRESHOLDS.get(column)) for each in tallies)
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
