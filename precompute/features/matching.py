"""Matches structures and alignments to proteins by sequence, never by name or residue number."""

from collections.abc import Sequence
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
from Bio.Align import PairwiseAligner

from annotator.arrays import Array
from annotator.protein import AMINO_ACIDS, Change, encode
from precompute.features.seeds import Seeds
from precompute.sources.records import Alignment, Structure

Source = TypeVar("Source", Structure, Alignment)

IDENTITY = 0.9  # of a stretch that counts as the same protein
SHORTEST_STRETCH = 8
FEWEST_RESIDUES = 30
MOST_CELLS = 200_000_000  # of an alignment's matrix, at about two bytes each
_ALIGNER = PairwiseAligner(
    mode="global",
    match_score=2,
    mismatch_score=-2,
    open_gap_score=-8,
    extend_gap_score=-0.05,
    end_gap_score=-0.01,
)


def residue_map(source: str, target: str) -> Array:
    """For each residue of `source`, its place in `target`, or -1 where the isoforms differ.

    >>> residue_map("MKTAYIAKQRWWWQISFVKSHFS", "MKTAYIAKQRQISFVKSHFS")[8:15].tolist()
    [8, 9, -1, -1, -1, 10, 11]
    """
    places = np.full(len(source), -1)
    if (at := target.find(source)) >= 0:
        return at + np.arange(len(source))
    # Only the part that differs is aligned, with enough of its flanks to anchor it.
    differing = Change(0, source, target).trimmed()
    head, tail = (max(0, n - 10) for n in (differing.start, len(source) - differing.stop))
    ours, theirs = source[head : len(source) - tail], target[head : len(target) - tail]
    blocks = [(0, 0, head), (len(source) - tail, len(target) - tail, tail)]
    if len(ours) * len(theirs) <= MOST_CELLS:
        spans = zip(*_ALIGNER.align(ours, theirs)[0].aligned + head, strict=True)
        blocks += [(a, b, stop - a) for (a, stop), (b, _) in spans]
    for a, b, size in blocks:
        places[a : a + size] = np.arange(b, b + size)
    same = (encode(source) == encode(target)[places]) & (places >= 0)
    shift = np.where(places >= 0, places - np.arange(len(source)), len(target) + 1)
    for stretch in np.split(np.arange(len(source)), np.flatnonzero(np.diff(shift)) + 1):
        if len(stretch) < SHORTEST_STRETCH or same[stretch].mean() < IDENTITY:
            places[stretch] = -1
    return places


class Library(Generic[Source]):
    """Of several with the very sequence, the first is used."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources: Sequence[Source] = sources
        self._exact: dict[str, Source] = {source.sequence: source for source in reversed(sources)}

    @cached_property
    def _seeds(self) -> Seeds:
        return Seeds([source.sequence for source in self._sources], AMINO_ACIDS, range(7))

    def find(self, protein: str) -> tuple[Source, Array] | None:
        """The source that covers most of the protein, and its `residue_map`."""
        if protein in self._exact:
            return self._exact[protein], np.arange(len(protein))
        if not self._sources:
            return None
        positions, places = self._seeds.hits(encode(protein))
        pairs = np.unique(self._seeds.owners[places].astype(np.int64) * len(protein) + positions)
        shared = np.bincount(pairs // len(protein), minlength=1)
        source = self._sources[int(shared.argmax())]
        needed = max(
            min(FEWEST_RESIDUES, len(protein) // 2), min(len(source.sequence), len(protein)) // 4
        )
        if shared.max() < needed // 2:
            return None
        mapped = residue_map(source.sequence, protein)
        return (source, mapped) if (mapped >= 0).sum() >= needed else None
