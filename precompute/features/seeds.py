"""Finds short words that a protein shares with the proteins of a collection."""

from collections.abc import Sequence

import numpy as np

from annotator.arrays import Array, expand
from annotator.protein import AMINO_ACIDS, OTHER, encode

COMMONEST = 400  # a word with more occurrences than this says nothing of kinship


class Seeds:
    """A word is the letter groups at `offsets` from a place. Places count through all proteins."""

    def __init__(self, sequences: Sequence[str], groups: Sequence[str], offsets: Sequence[int]):
        self.residues = encode("X".join(sequences) + "X")
        self.starts = np.cumsum([0, *(len(sequence) + 1 for sequence in sequences)])
        self.owners = np.repeat(np.arange(len(sequences), dtype=np.int32), np.diff(self.starts))
        group_of = {letter: i for i, group in enumerate(groups) for letter in group}
        self._groups = np.array([group_of[letter] for letter in AMINO_ACIDS] + [0], np.int64)
        self._offsets, self._base = offsets, len(groups)
        places, words = self._words(self.residues)
        ordered = np.sort(words << 32 | places)
        self._places, self._sorted = ordered.astype(np.int32), (ordered >> 32).astype(np.int32)

    def _words(self, residues: Array) -> tuple[Array, Array]:
        count = max(0, len(residues) - self._offsets[-1])
        words, known = np.zeros(count, np.int64), np.ones(count, bool)
        groups = self._groups[residues]
        for offset in self._offsets:
            words = words * self._base + groups[offset : offset + count]
            known &= residues[offset : offset + count] != OTHER
        return np.flatnonzero(known), words[known]

    def hits(self, residues: Array) -> tuple[Array, Array]:
        """Each shared word's position in the query, and its place in the collection."""
        positions, words = self._words(residues)
        first, last = (
            self._sorted.searchsorted(words.astype(np.int32), s) for s in ("left", "right")
        )
        word, found = expand(first, np.where(last - first > COMMONEST, first, last))
        return positions[word], self._places[found]
