"""Array idioms that NumPy lacks."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_MANY = 200  # values; fewer do not repay a step that spares some of their searches


def expand(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Lists every member of every range. Gives each one's range, and the members themselves.

    >>> [part.tolist() for part in expand(np.array([5, 0, 2]), np.array([7, 0, 3]))]
    [[0, 0, 2], [5, 6, 2]]
    """
    sizes = np.maximum(stops - starts, 0)
    owners = np.arange(len(sizes)).repeat(sizes)
    return owners, np.arange(len(owners)) + (starts + sizes - sizes.cumsum())[owners]


def places_in(ordered: Array, values: Array, side: Literal["left", "right"] = "left") -> Array:
    """Does what `searchsorted` does, and is quicker where many values lie close together.

    >>> places_in(np.arange(0, 100, 10), np.array([20, 25] * 100))[:2].tolist()
    [2, 3]
    """
    if len(values) < _MANY:
        return ordered.searchsorted(values, side)
    first, last = (ordered.searchsorted(end, side) for end in (values.min(), values.max()))
    between = ordered[first:last]
    if 8 * len(between) > len(values) or (values[1:] < values[:-1]).any():
        return first + between.searchsorted(values, side)
    # The few are searched for among the many, whose places rise by one at each of them.
    rises = values.searchsorted(between, "right" if side == "left" else "left")
    return np.arange(first, last + 1).repeat(np.diff(rises, prepend=0, append=len(values)))


def places_of_runs(ordered: Array, values: Array) -> Array:
    """Does what `searchsorted` does, and is quicker where each value is repeated many times."""
    if len(values) < _MANY:
        return ordered.searchsorted(values)
    starts = np.flatnonzero(run_starts(values))
    return np.repeat(ordered.searchsorted(values[starts]), np.diff(starts, append=len(values)))


def among(values: Array, ordered: Array) -> Array:
    """Marks the values that a sorted array holds. `np.isin` is slower, and slow to load."""
    if not len(ordered):
        return np.zeros(len(values), bool)
    return ordered.take(places_of_runs(ordered, values), mode="clip") == values


def divided(values: Array, divisor: int) -> tuple[Array, Array]:
    """Does what `np.divmod` does, and is quicker, since `//` has vector instructions."""
    quotients = values // divisor
    return quotients, values - quotients * divisor


def run_starts(values: Array) -> Array:
    """Marks each value that differs from the one before it."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


class Intervals:
    """Half-open intervals in order of start, which may overlap."""

    def __init__(self, starts: Array, stops: Array) -> None:
        self.starts, self.stops = starts, stops
        # Item i is the furthest stop of the first i intervals.
        self._reach = np.maximum.accumulate(np.r_[np.int64(-1), stops])

    def __or__(self, other: Intervals) -> Intervals:
        starts, stops = np.r_[self.starts, other.starts], np.r_[self.stops, other.stops]
        order = np.argsort(starts, kind="stable")
        return Intervals(starts[order], stops[order])

    def touch(self, starts: Array, stops: Array) -> Array:
        """Says for each query whether it overlaps any interval."""
        return self._reach[places_in(self.starts, stops)] > starts

    def overlaps(self, starts: Array, stops: Array) -> tuple[Array, Array]:
        """Gives every overlapping pair, as the numbers of the queries and of the intervals."""
        first = places_in(self._reach[1:], starts, "right")
        queries, found = expand(first, places_in(self.starts, stops))
        real = self.stops[found] > starts[queries]
        return queries[real], found[real]
