"""The records of one chunk, whether they are text or BCF."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from functools import cached_property
from math import isqrt
from typing import NamedTuple

import numpy as np

from annotator.errors import InputError
from annotator.genome.alleles import NO_BASE, Alleles
from annotator.genome.sequences import BASE_CODES
from annotator.scoring.fields import Columns
from annotator.support.arrays import Array, Intervals, expand
from annotator.vcf.chunks import Chunk
from annotator.vcf.genotypes import Calls

# Each ALT is mapped by itself, with a copy of REF, so one line could otherwise fill the memory.
MOST_ALTS = 65_534  # as in BCF
MOST_BASES = 64 << 20


class Edits(NamedTuple):
    """Changes to a chunk, in order: each span of its bytes is replaced by a text."""

    starts: Array
    stops: Array
    texts: list[bytes]


class Batch(ABC):
    """A chunk's records. Each array but `text` has an item for each record.

    Starts and stops are places in `text`.
    """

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
        """Gives a record's CHROM and ID."""

    @abstractmethod
    def alt_count(self, record: int) -> int: ...

    @abstractmethod
    def spellings(self, records: Array) -> list[tuple[bytes, list[bytes]]]:
        """Gives each record's REF and its ALTs."""

    @abstractmethod
    def infos(self, records: Array, keys: Collection[str]) -> list[bytes]:
        """Gives each INFO as text, with at least the fields whose upper-case names are given."""

    @abstractmethod
    def calls(self, record: int) -> Calls:
        """Reads a record's genotypes, which costs time for each sample."""

    @abstractmethod
    def genotypes(self, record: int, samples: list[int]) -> list[bytes]:
        """Gives some samples' GT as a VCF writes it, or an empty text if the record has none."""

    @abstractmethod
    def filters(self, records: Array) -> list[bytes]:
        """Gives each FILTER as a VCF writes it."""

    @abstractmethod
    def annotated(self) -> Array:
        """Gives the records that may hold fields of ours."""

    @abstractmethod
    def edits(self, records: Array, values: Columns) -> Edits:
        """Puts the values, whose rows index `records`, in place of any fields of ours."""

    def may_hold(self, records: Array, keys: Collection[str]) -> bool:
        """Gives False only if none of the records has a field of these upper-case names."""
        return any(self.infos(records, keys))

    def __len__(self) -> int:
        return len(self.loci)

    def position(self, record: int) -> int:
        return int(self.loci[record] + 1) & 0xFFFFFFFF

    @cached_property
    def as_bytes(self) -> bytes:
        return self.text.tobytes()

    def is_dense(self, count: int) -> bool:
        """Says whether so many slices repay a copy of the chunk as bytes, which slice quicker."""
        return count * 1024 > len(self.text)

    def slices(self, starts: Array, stops: Array) -> list[bytes]:
        spans = zip(starts.tolist(), stops.tolist(), strict=True)
        if self.is_dense(len(starts)):
            text = self.as_bytes
            return [text[start:stop] for start, stop in spans]
        view = self.text.data
        return [view[start:stop].tobytes() for start, stop in spans]

    def first_bases(self) -> tuple[Array, Array]:
        """Gives the codes of the first base of REF, and of ALT."""
        return BASE_CODES[self.text[self.ref_starts]], BASE_CODES[self.text[self.alt_starts]]

    def near(self, regions: Intervals) -> Array:
        """Gives the records with an allele that may reach a region, as `Alleles.reach` has it."""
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
        """Gives every ALT of the records, in order, and how many each record has."""
        self._check_sizes(records)
        # A record with one SNV is read from the arrays. Only the rest are cut out as text.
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

        # Each record gets as many places as it has ALTs, and the rest are put in theirs.
        counts = np.ones(len(records), np.int64)
        counts[rest] = [len(alts) for _, alts in spelt]
        ends = np.cumsum(counts)
        _, places = expand((ends - counts)[rest], ends[rest])
        ref, alt = np.repeat(ref, counts), np.repeat(alt, counts)
        ref[places], alt[places] = others.ref, others.alt
        spellings = zip(places[list(others.others)].tolist(), others.others.values(), strict=True)
        return Alleles(np.repeat(loci, counts), ref, alt, dict(spellings)), counts


# Reading hands out batches unparsed, so that any thread may do that work.
Load = Callable[[], Batch]
