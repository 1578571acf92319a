"""Finds the genes in which too many of the variants with benign points are pathogenic."""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.stats import betabinom

from annotator.support.arrays import Array

# The pathogenic share that a gene's labels with benign points may have. It is a little above
# Pejaver et al.'s prior of 4.41%, because labels are far richer in pathogenic variants than exomes.
TOLERATED = 0.06


class Misses(NamedTuple):
    """A beta distribution, over genes, of the pathogenic share of labels with benign points.

    It pools the genes, so that one miss among two labels weighs less than ten among twenty.
    """

    wrong: float
    right: float

    @classmethod
    def fit(cls, missed: Array, cleared: Array) -> Self:
        """Takes each gene's count of labels with benign points, and the pathogenic among them."""

        def loss(logs: Array) -> float:
            # The small penalty keeps the fit finite where no label at all was missed.
            return logs @ logs / 100 - betabinom.logpmf(missed, cleared, *np.exp(logs)).sum()

        return cls(*np.exp(minimize(loss, [0.0, 2.0], method="Nelder-Mead").x).tolist())

    def unreliable(self, missed: Array, cleared: Array) -> Array:
        expected = (missed + self.wrong) / (cleared + self.wrong + self.right)
        return (missed > 0) & (expected > TOLERATED)
