"""The records of one chunk, whether they are text or BCF."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np

from annotator.alleles import NO_BASE, Alleles
from annotator.arrays import Array, Intervals, expand
from annotator.fields import Columns
from annotator.protein import BASE_CODES
from annotator.vcf.chunks import Chunk


class Edits(NamedTuple):
    """In order, each span of a chunk's bytes is replaced by a text."""

    starts: list[int]
    stops: list[int]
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

    def __len__(self) -> int:
        return len(self.loci)

    @cached_property
    def _bytes(self) -> bytes:
        return self.text.tobytes()

    def slices(self, starts: Array, stops: Array) -> list[bytes]:
        spans = zip(starts.tolist(), stops.tolist(), strict=True)
        if len(starts) * 1024 > len(self.text):  # enough of them to repay a copy of the chunk
            text = self._bytes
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

    def alleles(self, records: Array) -> tuple[Alleles, Array]:
        """Every ALT of the records, in order, and how many each record has."""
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
