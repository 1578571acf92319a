"""Protein sequences and changes to them.

Throughout the project, positions count from 0 and ranges are half-open. VCF, GFF and HGVS count
from 1, and are converted where they are read or written.
"""

import hashlib
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from annotator.arrays import Array

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
OTHER = len(AMINO_ACIDS)  # the code of a stop, selenocysteine or an unknown residue

BASES = "ACGT"  # in this order, `code ^ 3` is the complement
GENETIC_CODE = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"
CODONS = [a + b + c for a in BASES for b in BASES for c in BASES]
_RESIDUES = dict(zip(CODONS, GENETIC_CODE, strict=True))
_COMPLEMENT = str.maketrans(BASES, BASES[::-1])


def code_table(alphabet: str) -> Array:
    """Maps a letter's byte to its place in the alphabet, and any other to the alphabet's length."""
    table = np.full(256, len(alphabet), np.uint8)
    for letters in (alphabet, alphabet.lower()):
        table[list(letters.encode())] = range(len(alphabet))
    return table


BASE_CODES = code_table(BASES)
RESIDUE_CODES = code_table(AMINO_ACIDS)


def encode(protein: str) -> Array:
    return RESIDUE_CODES[np.frombuffer(protein.encode(), np.uint8)]


def translate(bases: str) -> str:
    return "".join([_RESIDUES[bases[i : i + 3]] for i in range(0, len(bases), 3)])


def reverse_complement(bases: str) -> str:
    return bases.translate(_COMPLEMENT)[::-1]


def digest(sequence: str) -> str:
    """A protein's key in every store and export."""
    return hashlib.md5(sequence.encode(), usedforsecurity=False).hexdigest()


class Kind(IntEnum):
    MISSENSE = 0
    DELETION = 1
    INSERTION = 2
    DELINS = 3


class Change(NamedTuple):
    """`ref`, at `start` of a sequence of residues or bases, is replaced by `alt`."""

    start: int
    ref: str
    alt: str

    @property
    def stop(self) -> int:
        return self.start + len(self.ref)

    @property
    def size(self) -> int:
        return max(len(self.ref), len(self.alt))

    @property
    def kind(self) -> Kind:
        if len(self.ref) == len(self.alt):
            return Kind.MISSENSE
        return Kind.INSERTION if not self.ref else Kind.DELINS if self.alt else Kind.DELETION

    def trimmed(self) -> "Change":
        """Without what `ref` and `alt` share, first at their start and then at their end."""
        start, ref, alt = self
        head, tail, most = 0, 0, min(len(ref), len(alt))
        while head < most and ref[head] == alt[head]:
            head += 1
        while head + tail < most and ref[~tail] == alt[~tail]:
            tail += 1
        if not head + tail:
            return self
        return Change(start + head, ref[head : len(ref) - tail], alt[head : len(alt) - tail])

    def slack(self, sequence: str) -> tuple[int, int]:
        """How far a trimmed change can slide left and right with the same result."""
        if bool(self.ref) == bool(self.alt):
            return 0, 0
        unit, start, stop = self.ref or self.alt, self.start, self.stop
        left = right = 0
        while left < start and sequence[start - left - 1] == unit[~left % len(unit)]:
            left += 1
        while stop + right < len(sequence) and sequence[stop + right] == unit[right % len(unit)]:
            right += 1
        return left, right

    def slid(self, distance: int) -> "Change":
        """The same insertion or deletion, moved within its slack."""
        if not distance:
            return self
        cut = distance % len(self.ref or self.alt)
        ref, alt = (part[cut:] + part[:cut] for part in (self.ref, self.alt))
        return Change(self.start + distance, ref, alt)

    def normalised(self, sequence: str) -> "Change":
        """The one spelling that HGVS prescribes: trimmed, and as far right as it slides.

        >>> Change(1, "KA", "K").normalised("MKAAAG")
        Change(start=4, ref='A', alt='')
        """
        change = self.trimmed()
        return change.slid(change.slack(sequence)[1])

    def apply(self, sequence: str) -> str:
        return sequence[: self.start] + self.alt + sequence[self.stop :]
