"""Reduces a language model's vectors to their leading principal components."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from annotator.genome.sequences import OTHER, digest
from annotator.support.arrays import Array

COMPONENTS = 128
STEPS = 3  # a component is rounded to this many steps for each standard deviation
SAMPLE_RESIDUES = 300_000
LONGEST_SAMPLED = 1500  # so that no giant protein fills the sample


class Axes(NamedTuple):
    """Vectors are centred on their own amino acid's mean, so no component repeats the sequence."""

    centres: Array  # [amino acid, channel]
    directions: Array  # [channel, component]

    @classmethod
    def fit(cls, vectors: Array, residues: Array) -> Axes:
        letters = np.eye(OTHER + 1, dtype=np.float32)[residues]
        centres = letters.T @ vectors / np.maximum(letters.sum(0), 1)[:, None]
        centred = vectors - centres[residues]
        spread = centred.std(0) + 1e-6  # a few channels are far larger than the rest
        centred /= spread
        variances, directions = eigh(centred.T @ centred / len(centred))
        leading = slice(None, -COMPONENTS - 1, -1)
        deviations = np.sqrt(np.maximum(variances[leading], 1e-6))
        return cls(centres, directions[:, leading] / spread[:, None] * (STEPS / deviations))

    def codes(self, vectors: Array, residues: Array) -> Array:
        components = (vectors - self.centres[residues]) @ self.directions
        return np.rint(components).clip(-127, 127).astype(np.int8)

    def name(self) -> str:
        return digest(self.directions[:, 0].tobytes().hex())


def sample_of(proteome: Sequence[str], residues: int) -> list[str]:
    """Chooses the proteins that axes are fitted on, for a job of that many residues."""
    shuffled = sorted((each for each in proteome if len(each) <= LONGEST_SAMPLED), key=digest)
    enough = np.cumsum([*map(len, shuffled)]).searchsorted(min(residues, SAMPLE_RESIDUES))
    return shuffled[: enough + 1]
