"""Measures of a classifier, such as AUROC and MCC."""

import numpy as np
import pandas as pd

from annotator.support.arrays import Array

# From which score on a variant is called pathogenic. Other columns get no such measures.
THRESHOLDS = {"GAE": 0.5, "GAE_CADD": 0.5, "SHINE": 0.5, "cadd_phred": 20}
PER_CLASS = 5  # a protein needs this many labels of each class for an AUROC of its own


def tally(labels: Array, ranks: Array, weights: Array | None = None) -> Array:
    """Counts the variants by the rank of their score and by their label."""
    return np.bincount(2 * ranks + labels, weights, 2 * ranks.max(initial=0) + 2).reshape(-1, 2)


def auroc(labels: Array, scores: Array, weights: Array | None = None) -> float:
    """Gives the area under the ROC curve.

    >>> auroc(np.array([0, 0, 1, 1]), np.array([0.1, 0.5, 0.5, 0.9]))
    0.875
    """
    return auroc_of(tally(labels, np.unique(scores, return_inverse=True)[1], weights))


def auroc_of(counts: Array) -> float:
    """Gives the AUROC of a `tally`."""
    benign, pathogenic = counts.T
    pairs = benign.sum() * pathogenic.sum()
    return float(pathogenic @ (benign.cumsum() - benign / 2) / pairs) if pairs else np.nan


def per_protein_auroc(labels: Array, scores: Array, genes: Array) -> float:
    groups = pd.Series(genes).groupby(genes).indices.values()
    usable = [rows for rows in groups if np.bincount(labels[rows], minlength=2).min() >= PER_CLASS]
    return float(np.mean([auroc(labels[r], scores[r]) for r in usable])) if usable else np.nan


def average_precision_of(counts: Array) -> float:
    false, true = counts[::-1].cumsum(0).T
    return counts[::-1, 1] @ (true / np.maximum(true + false, 1)) / true[-1]


def average_precision(labels: Array, scores: Array) -> float:
    return float(average_precision_of(tally(labels, np.unique(scores, return_inverse=True)[1])))


@np.errstate(divide="ignore", invalid="ignore")
def measures_of(counts: Array, values: Array, threshold: float | None) -> dict[str, float]:
    found = {"auroc": auroc_of(counts), "average_precision": average_precision_of(counts)}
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
    return measures_of(tally(labels, ranks), values, threshold)
