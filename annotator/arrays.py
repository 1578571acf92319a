"""Array idioms that NumPy lacks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def objects(values: Sequence[object]) -> Array:
    return np.fromiter(values, object, len(values))


def expand(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Every member of every range, after the number of the range that it belongs to.

    >>> [part.tolist() for part in expand(np.array([5, 0, 2]), np.array([7, 0, 3]))]
    [[0, 0, 2], [5, 6, 2]]
    """
    sizes = np.maximum(stops - starts, 0)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (starts + sizes - np.cumsum(sizes))[owners]


def run_starts(values: Array) -> Array:
    """True where a value differs from the one before it."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


class Intervals:
    """Half-open intervals in order of start, which may overlap."""

    def __init__(self, starts: Array, stops: Array) -> None:
        self.starts, self.stops = starts, stops
        self._reach = np.maximum.accumulate(np.r_[np.int64(-1), stops])

    def __or__(self, other: "Intervals") -> "Intervals":
        starts, stops = np.r_[self.starts, other.starts], np.r_[self.stops, other.stops]
        order = np.argsort(starts, kind="stable")
        return Intervals(starts[order], stops[order])

    def touch(self, starts: Array, stops: Array) -> Array:
        return self._reach[self.starts.searchsorted(stops)] > starts

    def overlaps(self, starts: Array, stops: Array) -> tuple[Array, Array]:
        """Each overlapping pair, as the number of the query and of the interval."""
        first = self._reach[1:].searchsorted(starts, "right")
        queries, found = expand(first, self.starts.searchsorted(stops))
        real = self.stops[found] > starts[queries]
        return queries[real], found[real]
