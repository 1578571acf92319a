"""Fits the join of a missense score with CADD."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from annotator.scoring.tables import to_logit
from annotator.support.arrays import Array

KNOTS = np.array([0, 10, 20, 23, 26, 30, 35, 60])  # PHRED


def _ramps(phred: Array) -> Array:
    """Gives how far each value has come between each pair of knots, from 0 to 1."""
    return ((phred[:, None] - KNOTS[:-1]) / np.diff(KNOTS)).clip(0, 1)


def fit_join(scores: Array, phred: Array, labels: Array, pathogenic_share: float) -> Array:
    """Fits a join that never falls as either score rises, as `Tables.cadd_join` holds it.

    The classes are weighted to `pathogenic_share`, which puts it on the scale of the score alone.
    """
    shares = np.array([1 - pathogenic_share, pathogenic_share])
    weights = (shares * len(labels) / np.bincount(labels))[labels]
    x = np.column_stack([np.ones(len(labels)), to_logit(scores), _ramps(phred)])

    def loss(theta: Array) -> tuple[float, Array]:
        z = x @ theta
        gradient = x.T @ (weights * (expit(z) - labels)) + theta
        return weights @ (np.logaddexp(0, z) - labels * z) + theta @ theta / 2, gradient

    bounds = [(None, None)] + [(0, None)] * (x.shape[1] - 1)
    theta = minimize(loss, np.zeros(x.shape[1]), jac=True, bounds=bounds).x
    intercepts = theta[0] + _ramps(np.arange(KNOTS[-1] + 1)) @ theta[2:]
    return np.column_stack([intercepts, np.full(len(intercepts), theta[1])])
