"""Turns scores into ACMG evidence points, by the local posterior of Pejaver et al. 2022."""

import numpy as np

from annotator.genome.changes import Kind
from annotator.scoring.tables import SCALE, to_score
from annotator.support.arrays import Array

# The odds of pathogenicity worth eight points, which follow from each kind's prior.
VERY_STRONG = {Kind.MISSENSE: 1124, Kind.DELETION: 1051, Kind.INSERTION: 12397}
LEVELS = np.arange(1, 5)  # computational evidence is capped at strong
WINDOW_LABELS = 100
WINDOW_POPULATION = 0.03
CONFIDENCE = 0.95
_GRID = np.unique(to_score(np.linspace(-9, 9, 361))).astype(np.int32)


def required_ratio(kind: Kind, points: Array | int) -> Array:
    """Gives the likelihood ratio that the points stand for, which is below 1 if benign."""
    return np.power(VERY_STRONG[kind], np.divide(points, 8))


def _totals(scores: Array) -> Array:
    """Gives for each score how many of the scores lie below it."""
    return np.r_[0, np.cumsum(np.bincount(scores, minlength=SCALE + 1))]


def _within(totals: Array, reach: Array) -> Array:
    """Counts the scores within `reach` of each grid score."""
    return totals[np.minimum(_GRID + reach, SCALE) + 1] - totals[np.maximum(_GRID - reach, 0)]


def _reach(totals: Array, count: float) -> Array:
    """Finds by bisection, around each grid score, the least distance that holds `count` scores."""
    too_short = np.full(len(_GRID), -1)
    for step in 2 ** np.arange(SCALE.bit_length())[::-1]:
        too_short += step * (_within(totals, too_short + step) < count)
    return too_short + 1


def _leading_run(met: Array) -> Array:
    """Counts in each row the true values before the first false one."""
    return np.logical_and.accumulate(met, 1).sum(1)


def points_table(
    kind: Kind, scores: Array, labels: Array, population: Array, rounds: int = 10_000
) -> Array:
    """Gives the points of every score, from scores of variants that were not trained on.

    Weighting the benign examples to the prior and asking for a posterior comes to the same as
    asking for a local likelihood ratio, which is what is done here.
    """
    rng = np.random.default_rng(0)
    least = _reach(_totals(population), WINDOW_POPULATION * len(population))
    classes = [np.unique(scores[labels == label], return_counts=True) for label in (0, 1)]
    needed = required_ratio(kind, LEVELS)[:, None]
    # Per round, side and level: how many grid scores, from that extreme on, meet the level.
    depths = np.empty((rounds, 2, len(LEVELS)), np.int32)
    for depth in depths:
        totals = np.zeros((2, SCALE + 2), np.int32)
        for row, (values, counts) in zip(totals, classes, strict=True):
            row[values + 1] = rng.multinomial(counts.sum(), counts / counts.sum())
        benign, pathogenic = totals.cumsum(1, out=totals)
        reach = np.maximum(least, _reach(benign + pathogenic, WINDOW_LABELS))
        of_benign, of_pathogenic = (_within(x, reach) / x[-1] for x in (benign, pathogenic))
        depth[0] = _leading_run(of_benign >= needed * of_pathogenic)
        depth[1] = _leading_run((of_pathogenic >= needed * of_benign)[:, ::-1])
    assured = np.quantile(depths, 1 - CONFIDENCE, axis=0, method="lower")
    table = np.zeros(SCALE + 1, np.int8)
    for level, (low, high) in zip(LEVELS, assured.T, strict=True):
        if low:
            table[: _GRID[low - 1] + 1] = -level
        if high:
            table[_GRID[-high] :] = level
    return table
