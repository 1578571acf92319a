"""Alternate alleles on an assembly: one at a time, and as arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from annotator.genome.sequences import BASES
from annotator.support.arrays import Array

NO_BASE = len(BASES)
_BASES = BASES.encode()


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
        rows: list[tuple[int, int, int]] = []
        others = {}
        for locus, ref, alt in alleles:
            ref, alt = ref.upper(), alt.upper()
            if ref and alt and ref != alt and not alt.strip(_BASES):
                if len(ref) == len(alt) == 1 and ref in _BASES:
                    rows.append((locus, _BASES.index(ref), _BASES.index(alt)))
                    continue
                others[len(rows)] = ref.decode("latin-1"), alt.decode()
            rows.append((locus, NO_BASE, NO_BASE))
        loci, refs, alts = np.array(rows, np.int64).reshape(-1, 3).T
        return cls(loci, refs, alts, others)

    def __len__(self) -> int:
        return len(self.loci)

    @cached_property
    def lengths(self) -> Array:
        """The length of each REF, or 0 for an allele that gets no field."""
        lengths = (self.alt != NO_BASE).astype(np.int64)
        lengths[list(self.others)] = [len(ref) for ref, _ in self.others.values()]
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
