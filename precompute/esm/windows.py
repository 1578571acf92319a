"""Cuts a long protein into stretches that a model can read."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil

LONGEST_PIECE = 1022  # ESM-1b and the MSA Transformer have learnt no more positions
WINDOW = 766  # attention's cost per residue grows with the window
MARGIN = 48  # a residue is read from a window that reaches at least this far past it


def pieces(length: int) -> list[slice]:
    """Gives pieces of equal size that do not overlap.

    >>> pieces(1023)
    [slice(0, 511, None), slice(511, 1023, None)]
    """
    count = ceil(length / LONGEST_PIECE)
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def windows(length: int) -> Iterator[tuple[range, range]]:
    """Gives overlapping windows of equal size, each with the residues that are read from it."""
    count = max(1, ceil((length - 2 * MARGIN) / (WINDOW - 2 * MARGIN)))
    cuts = [MARGIN + (length - 2 * MARGIN) * i // count for i in range(1, count)]
    for start, stop in pairwise([0, *cuts, length]):
        yield range(max(0, start - MARGIN), min(length, stop + MARGIN)), range(start, stop)
