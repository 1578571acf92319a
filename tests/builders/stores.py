"""Stores of random scores, for tests that must not depend on the packaged models."""

import numpy as np

from annotator.genome.sequences import digest
from annotator.scoring.tables import INDEL_TERMS, NO_POINTS, SCALE, Tables
from precompute.stores.parts import Scored
from precompute.stores.writer import Origin, writing


def tables(points=None):
    """Random scores. Points run from -4 to 4, or are all `points`; delins are uncalibrated."""
    rng = np.random.default_rng(1)
    by_score = np.arange(SCALE + 1) * 9 // (SCALE + 1) - 4 if points is None else points
    evidence = np.full((4, SCALE + 1), by_score, np.int8)
    evidence[3] = NO_POINTS
    return Tables(
        rng.normal(0, 300, (2, 20, 16, 20)).astype(np.int16),
        rng.normal(0, 0.3, (4, INDEL_TERMS)),
        np.c_[np.arange(61) / 20 - 1, np.ones(61)],
        evidence,
    )


def scored(protein, seed=0, **more):
    rng, length = np.random.default_rng([seed, len(protein)]), len(protein)
    tracks = {
        "missense": rng.integers(0, 16, (length, 2), np.uint8),
        "indels": rng.integers(-20, 20, (length, 2), np.int8),
        "sequence": np.frombuffer(protein.encode(), np.uint8),
    }
    return Scored(digest(protein), length, "random", tracks, **more)


def write_store(path, proteins, points=None):
    with writing(path, Origin(tables(points), "random numbers")) as writer:
        writer.add(scored(each) if isinstance(each, str) else each for each in proteins)
        writer.finish()
    return path
