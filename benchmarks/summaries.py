"""The figures of the model card that `precompute evaluate` does not give."""

import numpy as np
import pandas as pd

from precompute.evaluation.measures import complete, resampled
from precompute.training.metrics import PER_CLASS, auroc, auroc_of, tally
from precompute.training.reliability import Misses

INTERVAL = [0.025, 0.975]


def mean_with_interval(table: pd.DataFrame) -> pd.DataFrame:
    """Gives each column's mean, with an interval from drawing the rows again."""
    means = [np.average(table, 0, weights) for weights in resampled(np.arange(len(table)))]
    low, high = np.quantile(means, INTERVAL, axis=0)
    found = pd.DataFrame({"rows": len(table), "mean": table.mean(), "low": low, "high": high})
    return found.reset_index(names="score")


def lead(table: pd.DataFrame, ours: str, theirs: str) -> pd.DataFrame:
    """Gives the difference of two AUROCs on the same draws of genes: pooled, and per protein."""
    labels, genes, scores = complete(table, [ours, theirs])
    ranks = [np.unique(each, return_inverse=True)[1] for each in scores.values()]
    pooled = [
        np.subtract(*(auroc_of(tally(labels, each, weights)) for each in ranks))
        for weights in (None, *resampled(genes))
    ]
    by_gene = [
        np.subtract(*(auroc(labels[rows], each[rows]) for each in ranks))
        for rows in pd.Series(genes).groupby(genes).indices.values()
        if np.bincount(labels[rows], minlength=2).min() >= PER_CLASS
    ]
    found = mean_with_interval(pd.DataFrame({"per protein": by_gene}))
    found.loc[1] = "pooled", len(labels), pooled[0], *np.quantile(pooled[1:], INTERVAL)
    return found


def withheld_unread(table: pd.DataFrame) -> pd.Series:
    """Marks the benign points that `unreliable_gene` withholds, were it not to read that label."""
    benign_points = table["VA_ACMG"] < 0
    own = pd.DataFrame({"missed": table["label"] * benign_points, "cleared": benign_points * 1})
    genes = own.groupby(table["placed_gene"])
    rule = Misses.fit(*genes.sum().to_numpy().T)
    return benign_points & rule.unreliable(*(genes.transform("sum") - own).to_numpy().T)


def shares(table: pd.DataFrame) -> dict[str, float]:
    pathogenic, benign = (table["VA_ACMG"][table["label"] == label] for label in (1, 0))
    return {
        "labels": len(table),
        "pathogenic, +3 or +4": (pathogenic >= 3).mean(),
        "pathogenic, benign points": (pathogenic < 0).mean(),
        "benign, benign points": (benign < 0).mean(),
        "benign, pathogenic points": (benign > 0).mean(),
    }
