"""Alternate alleles on an assembly: one at a time, and as arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np

from annotator.genome.sequences import BASES
from annotator.support.arrays import Array

NO_BASE = len(BASES)
_BASES = BASES.encode()
_SNV_CODES = {
    (BASES[ref].encode(), BASES[alt].encode()): (ref, alt)
    for ref, alt in permutations(range(NO_BASE), 2)
}


class Allele(NamedTuple):
    """One ALT of a record, as a VCF spells it."""

    locus: int
    ref: bytes
    alt: bytes


@dataclass(frozen=True)
class Alleles:
    """An SNV is its two base codes. Any other allele has NO_BASE there, and is spelt in `others`.

    An allele that is in neither is symbolic, missing or equal to REF, and gets no field.
    """

    loci: Array
    ref: Array
    alt: Array
    others: dict[int, tuple[str, str]]

    @classmethod
    def of(cls, alleles: Iterable[tuple[int, bytes, bytes]]) -> Alleles:
        """Takes `Allele`s, or the plain tuples that are quicker to make."""
        numbers: list[int] = []  # three for each allele
        others = {}
        for place, (locus, ref, alt) in enumerate(alleles):
            ref, alt = spelling = ref.upper(), alt.upper()
            ref_code, alt_code = _SNV_CODES.get(spelling, (NO_BASE, NO_BASE))
            numbers += locus, ref_code, alt_code
            if ref_code == NO_BASE and ref and alt and ref != alt and not alt.strip(_BASES):
                others[place] = ref.decode("latin-1"), alt.decode()
        table = np.array(numbers, np.int64)
        return cls(table[::3], table[1::3], table[2::3], others)

    def __len__(self) -> int:
        return len(self.loci)

    @cached_property
    def lengths(self) -> Array:
        """The length of each REF, or 0 for an allele that gets no field."""
        lengths = (self.alt != NO_BASE).astype(np.int64)
        for allele, (ref, _) in self.others.items():
            lengths[allele] = len(ref)
        return lengths

    def reach(self) -> Array:
        """Says how far to either side of REF each in-frame insertion may duplicate a junction."""
        reach = np.zeros(len(self), np.int64)
        for allele, (ref, alt) in self.others.items():
            if (added := len(alt) - len(ref)) > 0 and added % 3 == 0:
                reach[allele] = added
        return reach

    def spelling(self, allele: int) -> tuple[str, str]:
        """Gives an allele's REF and ALT."""
        return self.others.get(allele) or (BASES[self.ref[allele]], BASES[self.alt[allele]])
