"""Matches structures and alignments to proteins by sequence, never by name or residue number."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from Bio.Align import PairwiseAligner

from annotator.genome.changes import Change
from annotator.genome.sequences import AMINO_ACIDS, encode
from annotator.support.arrays import Array
from precompute.sources.seeds import Seeds


class HasSequence(Protocol):
    @property
    def sequence(self) -> str: ...


WORD = range(7)  # residues; candidates are found by the words that they share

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
    """Gives each residue of `source` its place in `target`, or -1 where the isoforms differ.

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
    # An aligner pairs unrelated exons too, so short or unlike stretches are dropped again.
    same = (encode(source) == encode(target)[places]) & (places >= 0)
    shift = np.where(places >= 0, places - np.arange(len(source)), len(target) + 1)
    for stretch in np.split(np.arange(len(source)), np.flatnonzero(np.diff(shift)) + 1):
        if len(stretch) < SHORTEST_STRETCH or same[stretch].mean() < IDENTITY:
            places[stretch] = -1
    return places


def _residues_needed(source_length: int, protein_length: Any) -> Any:
    """Says how many residues a source must cover to count as being of the protein."""
    at_least = np.minimum(FEWEST_RESIDUES, protein_length // 2)
    return np.maximum(at_least, np.minimum(source_length, protein_length) // 4)


class Library[Source: HasSequence]:
    """Finds a protein's source. Of several with its very sequence, the first is used."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources: Sequence[Source] = sources
        self._exact: dict[str, Source] = {source.sequence: source for source in reversed(sources)}

    @cached_property
    def _seeds(self) -> Seeds:
        return Seeds([source.sequence for source in self._sources], AMINO_ACIDS, WORD)

    def find(self, protein: str) -> tuple[Source, Array] | None:
        """Gives the source that covers most of the protein, and its `residue_map`."""
        if protein in self._exact:
            return self._exact[protein], np.arange(len(protein))
        if not self._sources:
            return None
        shared = self._seeds.shared_of_query(encode(protein))
        source = self._sources[int(shared.argmax())]
        needed = _residues_needed(len(source.sequence), len(protein))
        if shared.max() < needed // 2:
            return None
        mapped = residue_map(source.sequence, protein)
        return (source, mapped) if (mapped >= 0).sum() >= needed else None


class Sieve:
    """Says which sequences `Library.find` could choose for any of some proteins.

    Its test is never stricter than that one, so a protein gets the same source whichever others
    are built with it.
    """

    def __init__(self, proteins: Collection[str]) -> None:
        self._proteins = dict.fromkeys(proteins)
        self._fewest_shared = _residues_needed(0, np.array([*map(len, self._proteins)], int)) // 2

    @cached_property
    def _seeds(self) -> Seeds:
        return Seeds([*self._proteins], AMINO_ACIDS, WORD)

    def __call__(self, sequence: str) -> bool:
        if sequence in self._proteins or not self._proteins:
            return bool(self._proteins)
        return bool((self._seeds.shared_of_each(encode(sequence)) >= self._fewest_shared).any())
