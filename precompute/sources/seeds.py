"""Finds short words that a protein shares with the proteins of a collection."""

from collections.abc import Sequence

import numpy as np

from annotator.genome.sequences import AMINO_ACIDS, OTHER, encode
from annotator.support.arrays import Array, expand

COMMONEST = 400  # a word with more occurrences than this says nothing of kinship


class Seeds:
    """An index of words. A word is the letter groups at `offsets` from a place.

    Places count through all the proteins, one after another.
    """

    def __init__(self, sequences: Sequence[str], groups: Sequence[str], offsets: Sequence[int]):
        self.residues = encode("X".join(sequences) + "X")
        self.starts = np.cumsum([0, *(len(sequence) + 1 for sequence in sequences)])
        self.owners = np.repeat(np.arange(len(sequences), dtype=np.int32), np.diff(self.starts))
        group_of = {letter: i for i, group in enumerate(groups) for letter in group}
        self._groups = np.array([group_of[letter] for letter in AMINO_ACIDS] + [0], np.int64)
        self._offsets, self._base = offsets, len(groups)
        places, words = self._words(self.residues)
        ordered = np.sort(words << 32 | places)  # one key sorts much quicker than `argsort`
        self._places, self._sorted = ordered.astype(np.int32), (ordered >> 32).astype(np.int32)

    def _words(self, residues: Array) -> tuple[Array, Array]:
        """Gives the places at which a word of known residues starts, and those words as numbers."""
        count = max(0, len(residues) - self._offsets[-1])
        words, known = np.zeros(count, np.int64), np.ones(count, bool)
        groups = self._groups[residues]
        for offset in self._offsets:
            words = words * self._base + groups[offset : offset + count]
            known &= residues[offset : offset + count] != OTHER
        return np.flatnonzero(known), words[known]

    def _found(self, words: Array) -> tuple[Array, Array]:
        """Gives where each word's run in the sorted index starts and stops."""
        words = words.astype(np.int32)
        return self._sorted.searchsorted(words, "left"), self._sorted.searchsorted(words, "right")

    def hits(self, residues: Array) -> tuple[Array, Array]:
        """Gives each shared word's position in the query, and its place in the collection."""
        positions, words = self._words(residues)
        first, last = self._found(words)
        word, found = expand(first, np.where(last - first > COMMONEST, first, last))
        return positions[word], self._places[found]

    def shared_of_query(self, residues: Array) -> Array:
        """Counts, for each protein, the query's places whose word that protein has."""
        words, counts = np.unique(self._words(residues)[1], return_counts=True)
        word, found = expand(*self._found(words))
        pairs = np.unique(self.owners[self._places[found]].astype(np.int64) << 32 | word)
        return np.bincount(pairs >> 32, counts[pairs & 0xFFFFFFFF], len(self.starts) - 1)

    def shared_of_each(self, residues: Array) -> Array:
        """Counts, for each protein, its own places whose word the query has."""
        _, found = expand(*self._found(np.unique(self._words(residues)[1])))
        return np.bincount(self.owners[self._places[found]], minlength=len(self.starts) - 1)
