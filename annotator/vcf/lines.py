"""Finds the columns of every line in a chunk with array operations, parsing no genotype."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, partial

import numpy as np

from annotator.errors import LineError
from annotator.genome.contigs import CONTIG_SHIFT, LAST_POSITION, contig_code
from annotator.scoring.fields import FIELDS, Columns
from annotator.support.arrays import Array, Intervals, run_starts
from annotator.vcf import info
from annotator.vcf.batch import Batch, Edits, Load
from annotator.vcf.bits import Tabs, bitmaps, read_digits, set_bits, unaligned_words
from annotator.vcf.chunks import PADDING, Chunk, Piece, chunks
from annotator.vcf.genotypes import Calls, calls_in_text, genotypes_in_text
from annotator.vcf.info_keys import ENDING, key_endings, may_be_of

_MOST_DIGITS = 16
_NO_CHROM = "CHROM is empty, or starts with a control character"
_REFERENCE_BLOCKS = np.array(  # their ALTs, as `_word` reads them
    [[alt.rjust(8, b"\0")] for alt in (b".", b"<*>", b"<NON_REF>")], "S8"
).view("<u8")
# Symbolic alleles and breakends, which have brackets, may hold almost any character.
_ALLELES = re.compile(rb'[\w*.]+\t(?:[\w*.,]+|(?!")[^<\[\]]*+.+)')


class Lines(Batch):
    """The records of a chunk. Blank lines are passed over; any other line must be a record."""

    def __init__(self, chunk: Chunk, columns: int) -> None:
        self.chunk, self.text = chunk, chunk.text()
        text, size = self.text, len(self.text) - PADDING
        self._words = unaligned_words(text)
        tabs, newlines = bitmaps(text, b"\t\n")
        self._tabs = Tabs(tabs)
        stops = set_bits(newlines)
        if text[size - 1] != ord("\n"):
            stops = np.r_[stops, size]
        self.count = len(stops)
        starts = np.r_[0, stops[:-1] + 1]
        found = np.diff(self._tabs.before(stops), prepend=0) + 1
        # `_word` could not tell a name that starts with NUL from the name without it.
        records = (found >= columns) & (text[starts] > ord("\t"))
        for line in np.flatnonzero(~records).tolist():
            if text[starts[line] : stops[line]].tobytes().strip():
                fault = f"expected {columns} tab-separated columns, found {found[line]}"
                raise LineError(line, fault if found[line] < columns else _NO_CHROM)
        self.numbers = np.flatnonzero(records)
        self.starts, self.stops = starts[records], stops[records]
        self._info_is_last = found[records] == 8
        self._chrom_stops, position_stops, id_stops, self.ref_stops, self.alt_stops = (
            self._tabs.following(self.starts, 5)
        )
        self.ref_starts, self.alt_starts = id_stops + 1, self.ref_stops + 1
        self.contigs = self._contigs()
        self.loci = (self.contigs << CONTIG_SHIFT) + self._positions(position_stops)

    def _fault(self, record: int, message: str, start: int, stop: int) -> LineError:
        found = self.text[start:stop][:40].tobytes().decode(errors="replace")
        return LineError(int(self.numbers[record]), f"{message}, not {found!r}")

    def _word(self, starts: Array, lengths: Array) -> Array:
        """Gives up to eight bytes from each start, in the high end of a word."""
        return self._words[starts] << (64 - 8 * np.minimum(lengths, 8)).astype(np.uint64)

    def names(self, record: int) -> tuple[str, str]:
        start = self.text[self.starts[record] : self.ref_starts[record]].tobytes()
        chrom, _, name, _ = start.decode(errors="replace").split("\t")
        return chrom, name

    def _contig(self, record: int) -> int:
        name, _ = self.names(record)
        if re.search(r'[\0\s"\ufeff]', name):
            span = self.starts[record], self._chrom_stops[record]
            raise self._fault(record, "CHROM must be a name without spaces or quotes", *span)
        return contig_code(name)

    def _contigs(self) -> Array:
        """Gives each record's contig code. Each distinct name is read as text only once."""
        lengths = self._chrom_stops - self.starts
        keys = self._word(self.starts, lengths)
        if (long := np.flatnonzero(lengths > 8)).size:  # hashed from their two ends
            keys[long] += self._words[self._chrom_stops[long] - 8] * np.uint64(0x9E3779B97F4A7C15)
        runs = np.flatnonzero(run_starts(keys))
        _, examples, kinds = np.unique(keys[runs], return_index=True, return_inverse=True)
        codes = np.array([self._contig(record) for record in runs[examples].tolist()], np.int64)
        return np.repeat(codes[kinds], np.diff(runs, append=len(keys)))

    def _positions(self, stops: Array) -> Array:
        starts = self._chrom_stops + 1
        lengths = stops - starts
        low_length = np.minimum(lengths, 8)
        low = read_digits(self._words[stops - low_length], low_length)
        high = read_digits(self._words[starts], np.minimum(lengths - low_length, 8))
        wrong = (low < 0) | (high < 0) | (lengths == 0) | (lengths > _MOST_DIGITS)
        if wrong.any():
            record = int(wrong.argmax())
            raise self._fault(record, "POS must be a whole number", starts[record], stops[record])
        return np.minimum(high * 10**8 + low, LAST_POSITION) - 1

    def near(self, regions: Intervals) -> Array:
        """Leaves out a gVCF's reference blocks too, which are most of its records."""
        records = super().near(regions)
        starts, stops = self.alt_starts[records], self.alt_stops[records]
        block = (self._word(starts, stops - starts) == _REFERENCE_BLOCKS).any(0)
        return records[~block | (stops - starts > 9)]

    def alt_count(self, record: int) -> int:
        alts = self.text[self.alt_starts[record] : self.alt_stops[record]]
        return 1 + int(np.count_nonzero(alts == ord(",")))

    def spellings(self, records: Array) -> list[tuple[bytes, list[bytes]]]:
        starts, stops = self.ref_starts[records], self.alt_stops[records]
        spelt = []
        for i, text in enumerate(self.slices(starts, stops)):
            if not _ALLELES.fullmatch(text):
                rule = "REF and ALT must be VCF alleles, without spaces, quotes or dashes"
                raise self._fault(records[i], rule, starts[i], stops[i])
            ref, _, alts = text.partition(b"\t")
            spelt.append((ref, alts.split(b",")))
        return spelt

    def _info_spans(self, records: Array) -> tuple[Array, Array]:
        _, filter_stops = self._tabs.following(self.alt_stops[records] + 1, 2)
        starts, stops = filter_stops + 1, self.stops[records]
        stops -= self.text[stops - 1] == ord("\r")
        inner = ~self._info_is_last[records]
        stops[inner] = self._tabs.next(starts[inner])
        return starts, stops

    def infos(self, records: Array, keys: Collection[str]) -> list[bytes]:
        return self.slices(*self._info_spans(records))

    @cached_property
    def _key_endings(self) -> tuple[Array, Array]:
        return key_endings(self.text)

    def may_hold(self, records: Array, keys: Collection[str]) -> bool:
        if self.is_dense(len(records)):  # then all the text is quicker to search than their parts
            _, endings = self._key_endings
        else:
            text = b"\n".join([bytes(ENDING), *self.infos(records, keys)])
            _, endings = key_endings(np.frombuffer(text, np.uint8))
        return bool(may_be_of(endings, keys).any())

    def calls(self, record: int) -> Calls:
        return calls_in_text(self.text[self.starts[record] : self.stops[record]].tobytes())

    def genotypes(self, record: int, samples: list[int]) -> list[bytes]:
        line = self.text[self.starts[record] : self.stops[record]].tobytes()
        return genotypes_in_text(line, samples)

    def filters(self, records: Array) -> list[bytes]:
        quality_stops, stops = self._tabs.following(self.alt_stops[records] + 1, 2)
        return self.slices(quality_stops + 1, stops)

    def annotated(self) -> Array:
        signs, endings = self._key_endings
        return np.unique(self.stops.searchsorted(signs[may_be_of(endings, FIELDS)]))

    def edits(self, records: Array, values: Columns) -> Edits:
        starts, stops = self._info_spans(records)
        if self.may_hold(records, FIELDS):
            texts = info.replaced(self.slices(starts, stops), values)
        else:
            dropped, texts = info.endings(stops - starts, self.text[stops - 1], values)
            starts = stops - dropped
        return Edits(starts, stops, texts)


def _without_blanks(chunk: Chunk, columns: int) -> Lines:
    """Parses a chunk without its blank lines, which htslib cannot read."""
    lines = Lines(chunk, columns)
    if lines.count == len(lines):
        return lines
    stops = np.minimum(lines.stops + 1, len(lines.text) - PADDING)
    tidy = Lines(Chunk([b"".join(lines.slices(lines.starts, stops))]), columns)
    tidy.count, tidy.numbers = lines.count, lines.numbers
    return tidy


def batches(columns: int, tidy: bool, crowded: bool, pieces: Iterable[Piece]) -> Iterator[Load]:
    parse = _without_blanks if tidy else Lines
    return (partial(parse, chunk, columns) for chunk in chunks(pieces, crowded))
