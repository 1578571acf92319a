"""The records of one chunk, whether they are text or BCF."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from functools import cached_property
from math import isqrt
from typing import NamedTuple

import numpy as np

from annotator.alleles import NO_BASE, Alleles
from annotator.arrays import Array, Intervals, expand
from annotator.errors import InputError
from annotator.fields import Columns
from annotator.protein import BASE_CODES
from annotator.vcf.chunks import Chunk

# Each ALT is mapped by itself, with a copy of REF, so one line could otherwise fill the memory.
MOST_ALTS = 65_534  # as in BCF
MOST_BASES = 64 << 20


class Edits(NamedTuple):
    """In order, each span of a chunk's bytes is replaced by a text."""

    starts: Array
    stops: Array
    texts: list[bytes]


class Batch(ABC):
    """Each array but `text` has an item for each record. Starts and stops are places in `text`."""

    chunk: Chunk
    text: Array  # the chunk's bytes, and PADDING
    count: int  # of lines, blank ones included
    contigs: Array
    loci: Array
    ref_starts: Array
    ref_stops: Array
    alt_starts: Array  # of the first ALT
    alt_stops: Array  # of the last

    @abstractmethod
    def names(self, record: int) -> tuple[str, str]:
        """CHROM and ID."""

    @abstractmethod
    def alt_count(self, record: int) -> int: ...

    @abstractmethod
    def spellings(self, records: Array) -> list[tuple[bytes, list[bytes]]]:
        """REF and the ALTs."""

    @abstractmethod
    def infos(self, records: Array, keys: Collection[str]) -> list[bytes]:
        """INFO as text, with at least the fields whose upper-case names are given."""

    @abstractmethod
    def annotated(self) -> Array:
        """The records that may hold fields of ours."""

    @abstractmethod
    def edits(self, records: Array, values: Columns) -> Edits:
        """Puts the values, whose rows index `records`, in place of any fields of ours."""

    def info_text(self, records: Array, keys: Collection[str]) -> bytes:
        """All their `infos` at once, to be searched."""
        return b"\n".join(self.infos(records, keys))

    def __len__(self) -> int:
        return len(self.loci)

    def position(self, record: int) -> int:
        return int(self.loci[record] + 1) & 0xFFFFFFFF

    @cached_property
    def as_bytes(self) -> bytes:
        return self.text.tobytes()

    def is_dense(self, count: int) -> bool:
        """Whether that many slices repay a copy of the chunk, as bytes are quicker to slice."""
        return count * 1024 > len(self.text)

    def slices(self, starts: Array, stops: Array) -> list[bytes]:
        spans = zip(starts.tolist(), stops.tolist(), strict=True)
        if self.is_dense(len(starts)):
            text = self.as_bytes
            return [text[start:stop] for start, stop in spans]
        view = self.text.data
        return [view[start:stop].tobytes() for start, stop in spans]

    def first_bases(self) -> tuple[Array, Array]:
        """The codes of REF's and ALT's."""
        return BASE_CODES[self.text[self.ref_starts]], BASE_CODES[self.text[self.alt_starts]]

    def near(self, regions: Intervals) -> Array:
        """The records with an allele that may reach a region, as `Alleles.reach` has it."""
        margin = self.alt_stops - self.alt_starts - 1
        stops = self.loci + (self.ref_stops - self.ref_starts)
        return np.flatnonzero(regions.touch(self.loci - margin, stops + margin))

    def _check_sizes(self, records: Array) -> None:
        sizes = self.alt_stops[records] - self.ref_starts[records]
        # A record of fewer bytes has too few of either.
        for record in records[sizes > min(MOST_ALTS, isqrt(MOST_BASES))].tolist():
            count, ref = self.alt_count(record), self.ref_stops[record] - self.ref_starts[record]
            bases = count * ref + self.alt_stops[record] - self.alt_starts[record]
            if count > MOST_ALTS or bases > MOST_BASES:
                raise InputError(
                    f"the record at {self.names(record)[0]}:{self.position(record)} is over the "
                    f"limit of {MOST_ALTS:,} ALTs, or of {MOST_BASES >> 20} MiB of alleles"
                )

    def alleles(self, records: Array) -> tuple[Alleles, Array]:
        """Every ALT of the records, in order, and how many each record has."""
        self._check_sizes(records)
        ref_starts, loci = self.ref_starts[records], self.loci[records]
        ref, alt = (BASE_CODES[self.text[at]] for at in (ref_starts, self.alt_starts[records]))
        short = self.alt_stops[records] - ref_starts == 3  # two bases, and a byte between them
        rest = np.flatnonzero(~(short & (ref != NO_BASE) & (alt != NO_BASE) & (ref != alt)))
        spelt = self.spellings(records[rest])
        others = Alleles.of(
            (locus, bases, each)
            for locus, (bases, alts) in zip(loci[rest].tolist(), spelt, strict=True)
            for each in alts
        )
        counts = np.ones(len(records), np.int64)
        counts[rest] = [len(alts) for _, alts in spelt]
        ends = np.cumsum(counts)
        slots = expand((ends - counts)[rest], ends[rest])[1]
        ref, alt = np.repeat(ref, counts), np.repeat(alt, counts)
        ref[slots], alt[slots] = others.ref, others.alt
        spellings = zip(slots[list(others.others)].tolist(), others.others.values(), strict=True)
        return Alleles(np.repeat(loci, counts), ref, alt, dict(spellings)), counts


# Reading hands out batches unparsed, so that any thread may do that work.
Load = Callable[[], Batch]
