"""Finds the genes whose pathogenic variants score too low for benign points to be trusted."""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.stats import betabinom

from annotator.support.arrays import Array

TOLERATED = 0.1  # the share of a gene's pathogenic variants that may be expected to look benign


class Misses(NamedTuple):
    """A beta distribution of how often genes' pathogenic variants get benign points.

    It pools the genes, so that one miss among two labels weighs less than ten among twenty.
    """

    missed: float
    caught: float

    @classmethod
    def fit(cls, missed: Array, pathogenic: Array) -> Self:
        """Takes for each gene how many pathogenic labels were missed, and how many it has."""

        def loss(logs: Array) -> float:
            # The small penalty keeps the fit finite where no label at all was missed.
            return logs @ logs / 100 - betabinom.logpmf(missed, pathogenic, *np.exp(logs)).sum()

        return cls(*np.exp(minimize(loss, [0.0, 2.0], method="Nelder-Mead").x).tolist())

    def unreliable(self, missed: Array, pathogenic: Array) -> Array:
        expected = (missed + self.missed) / (pathogenic + self.missed + self.caught)
        return (missed > 0) & (expected > TOLERATED)
