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
ROUNDS_AT_ONCE = 50
_GRID = np.unique(to_score(np.linspace(-9, 9, 361))).astype(np.int32)


def required_ratio(kind: Kind, points: Array | int) -> Array:
    """Gives the likelihood ratio that the points stand for, which is below 1 if benign."""
    return np.power(VERY_STRONG[kind], np.divide(points, 8))


def _resampled_totals(scores: Array, rng: np.random.Generator) -> Array:
    """Draws as many scores again, and gives by round and score how many of them lie below it."""
    totals = np.zeros((ROUNDS_AT_ONCE, SCALE + 2), np.int32)
    if len(scores):
        values, counts = np.unique(scores, return_counts=True)
        totals[:, values + 1] = rng.multinomial(len(scores), counts / len(scores), ROUNDS_AT_ONCE)
    return totals.cumsum(1, out=totals)


def _window(reach: Array) -> tuple[Array, Array]:
    """Gives the first score within `reach` of each grid score, and the first one past that."""
    return np.maximum(_GRID - reach, 0), np.minimum(_GRID + reach, SCALE) + 1


def _within(totals: Array, start: Array, stop: Array) -> Array:
    first = np.arange(len(totals))[:, None] * totals.shape[1]
    return totals.take(first + stop) - totals.take(first + start)


def _reach(labelled: Array, population: Array) -> Array:
    """Finds by bisection, around each grid score, the least distance that holds enough of both.

    A window that passes an end of the range needs only the share of them that it has in range.
    """
    too_short = np.full((len(labelled), len(_GRID)), -1)
    for step in 2 ** np.arange(SCALE.bit_length())[::-1]:
        reach = too_short + step
        start, stop = _window(reach)
        share = (stop - start) / (2 * reach + 1)
        few_labels = _within(labelled, start, stop) < WINDOW_LABELS * share
        few_others = (
            _within(population, start, stop) < WINDOW_POPULATION * population[0, -1] * share
        )
        too_short += step * (few_labels | few_others)
    return too_short + 1


def _leading_run(met: Array) -> Array:
    """Counts along the last axis the true values before the first false one."""
    return np.logical_and.accumulate(met, -1).sum(-1)


def _depths(kind: Kind, benign: Array, pathogenic: Array, population: Array) -> Array:
    """Gives by side, level and round how many grid scores, from that extreme on, meet the level."""
    needed = required_ratio(kind, LEVELS)[:, None, None]
    window = _window(_reach(benign + pathogenic, population))
    of_benign, of_pathogenic = (_within(x, *window) / x[0, -1] for x in (benign, pathogenic))
    low = _leading_run(of_benign >= needed * of_pathogenic)
    high = _leading_run((of_pathogenic >= needed * of_benign)[..., ::-1])
    return np.stack([low, high])


def points_table(
    kind: Kind, scores: Array, labels: Array, population: Array, rounds: int = 10_000
) -> Array:
    """Gives the points of every score, from scores of variants that were not trained on.

    Weighting the benign examples to the prior and asking for a posterior comes to the same as
    asking for a local likelihood ratio, which is what is done here.
    """
    rng = np.random.default_rng(0)
    groups = scores[labels == 0], scores[labels == 1], population
    depths = [
        _depths(kind, *(_resampled_totals(each, rng) for each in groups))
        for _ in range(0, rounds, ROUNDS_AT_ONCE)
    ]
    assured = np.quantile(np.concatenate(depths, -1), 1 - CONFIDENCE, axis=-1, method="lower")
    table = np.zeros(SCALE + 1, np.int8)
    for level, (low, high) in zip(LEVELS, assured.T.tolist(), strict=True):
        if low:
            table[: _GRID[low - 1] + 1] = -level
        if high:
            table[_GRID[-high] :] = level
    return table
