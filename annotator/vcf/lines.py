"""Finds the columns of every line in a chunk with array operations, parsing no genotype."""

from functools import cached_property

import numpy as np

from annotator.alleles import NO_BASE, Alleles
from annotator.arrays import Array, expand, run_starts
from annotator.contigs import CONTIG_SHIFT, LAST_POSITION, contig_code
from annotator.errors import LineError
from annotator.protein import BASE_CODES
from annotator.vcf.chunks import PADDING

_ONE = np.uint64(1)
_BYTES = np.uint64(0x0101010101010101)
_MOST_DIGITS = 16
_REFERENCE_BLOCKS = (b".", b"<*>", b"<NON_REF>")
_SLICE = 1 << 19  # compared at a time, to stay in the processor's cache


def _lowest_bit(words: Array) -> Array:
    return np.bitwise_count(~words & (words - _ONE))


def _bitmaps(text: Array, characters: bytes) -> Array:
    """For each character, a bit per byte of the text."""
    bits = np.zeros((len(characters), len(text) // 64 + 1), "<u8")
    targets = np.frombuffer(characters, np.uint8)[:, None]
    for start in range(0, len(text), _SLICE):
        packed = np.packbits(text[start : start + _SLICE] == targets, 1, "little")
        bits.view(np.uint8)[:, start // 8 : start // 8 + packed.shape[1]] = packed
    return bits


def _set_bits(bitmap: Array) -> Array:
    places = np.flatnonzero(bitmap != 0)
    words, found = bitmap[places], [places[:0]]
    while len(words):
        found.append(places * 64 + _lowest_bit(words))
        words &= words - _ONE
        places, words = places[words != 0], words[words != 0]
    return np.sort(np.concatenate(found), kind="stable")


class _Tabs:
    """Counts and finds tabs at a cost per line, however many samples the line has."""

    def __init__(self, bitmap: Array) -> None:
        self._bitmap = bitmap
        self._totals = np.cumsum(np.bitwise_count(bitmap), dtype=np.int32)

    def _from(self, places: Array) -> tuple[Array, Array]:
        words = places >> 6
        return words, self._bitmap[words] >> (places & 63).astype(np.uint64)

    def before(self, places: Array) -> Array:
        words, bits = self._from(places)
        return self._totals[words] - np.bitwise_count(bits)

    def next(self, places: Array) -> Array:
        """The first tab at or after each place. There must be one."""
        words, bits = self._from(places)
        found = places + _lowest_bit(bits)
        far = np.flatnonzero(bits == 0)
        words = words[far] + 1
        empty = self._bitmap[words] == 0
        words[empty] = self._totals.searchsorted(self._totals[words[empty]], "right")
        found[far] = words * 64 + _lowest_bit(self._bitmap[words])
        return found


class Lines:
    """The records of a chunk. Blank lines are passed over; any other line must be a record."""

    def __init__(self, text: Array, columns: int) -> None:
        self.text, size = text, len(text) - PADDING
        self._words: Array = np.ndarray(len(text) - 7, "<u8", text.data, 0, (1,))
        tabs, newlines = _bitmaps(text, b"\t\n")
        self._tabs = _Tabs(tabs)
        stops = _set_bits(newlines)
        if text[size - 1] != ord("\n"):
            stops = np.r_[stops, size]
        self.count = len(stops)
        starts = np.r_[0, stops[:-1] + 1]
        found = np.diff(self._tabs.before(stops), prepend=0) + 1
        records = (found >= columns) & (text[starts] != ord("\t"))
        for line in np.flatnonzero(~records).tolist():
            if text[starts[line] : stops[line]].tobytes().strip():
                fault = f"expected {columns} tab-separated columns, found {found[line]}"
                raise LineError(line, fault if found[line] < columns else "CHROM is empty")
        self.numbers = np.flatnonzero(records)
        self.starts, self.stops = starts[records], stops[records]
        self._info_is_last = found[records] == 8
        self._chrom_stops = self._tabs.next(self.starts)
        position_stops = self._tabs.next(self._chrom_stops + 1)
        self.ref_starts = self._tabs.next(position_stops + 1) + 1
        self.ref_stops = self._tabs.next(self.ref_starts)
        self.contigs = self._contigs()
        self.loci = (self.contigs << CONTIG_SHIFT) + self._positions(position_stops)

    def __len__(self) -> int:
        return len(self.starts)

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

    def _word(self, starts: Array, lengths: Array) -> Array:
        """Up to eight bytes, in the high end of a word."""
        return self._words[starts] << (64 - 8 * np.minimum(lengths, 8)).astype(np.uint64)

    def chrom(self, record: int) -> str:
        return (
            self.text[self.starts[record] : self._chrom_stops[record]].tobytes().decode("latin-1")
        )

    def _contigs(self) -> Array:
        lengths = self._chrom_stops - self.starts
        keys = self._word(self.starts, lengths)
        if (long := np.flatnonzero(lengths > 8)).size:  # told apart by their two ends
            keys[long] += self._words[self._chrom_stops[long] - 8] * np.uint64(0x9E3779B97F4A7C15)
        runs = np.flatnonzero(run_starts(keys))
        _, examples, kinds = np.unique(keys[runs], return_index=True, return_inverse=True)
        codes = np.array([contig_code(self.chrom(record)) for record in runs[examples]], np.int64)
        return np.repeat(codes[kinds], np.diff(runs, append=len(keys)))

    def _digits(self, starts: Array, lengths: Array) -> Array:
        """Up to eight digits as a number, or a negative one if a byte is no digit."""
        shift = (64 - 8 * lengths).astype(np.uint64)
        digits = (self._words[starts] ^ _BYTES * ord("0")) << shift
        wrong = ((digits + _BYTES * 0x76) | digits) & (_BYTES * 0x80) != 0
        for bits, mask in ((8, 0x00FF00FF00FF00FF), (16, 0x0000FFFF0000FFFF), (32, 0xFFFFFFFF)):
            digits = (digits * 10 ** (bits // 8) + (digits >> bits)) & mask
        return np.where(wrong, -(10**9), digits.view(np.int64))

    def _positions(self, stops: Array) -> Array:
        starts = self._chrom_stops + 1
        lengths = stops - starts
        low_length = np.minimum(lengths, 8)
        low = self._digits(stops - low_length, low_length)
        high = self._digits(starts, np.minimum(lengths - low_length, 8))
        wrong = (low < 0) | (high < 0) | (lengths == 0) | (lengths > _MOST_DIGITS)
        for record in np.flatnonzero(wrong)[:1]:
            found = self.text[starts[record] : stops[record]][:30].tobytes().decode("latin-1")
            raise LineError(int(self.numbers[record]), f"POS must be a whole number, not {found!r}")
        return np.minimum(high * 10**8 + low, LAST_POSITION) - 1

    def alts(self, records: Array) -> tuple[Array, Array]:
        starts = self.ref_stops[records] + 1
        return starts, self._tabs.next(starts)

    def alleles(self, records: Array) -> tuple[Alleles, Array]:
        """Every ALT of the records, in order, and how many each record has."""
        alt_starts, alt_stops = self.alts(records)
        ref_starts, loci = self.ref_starts[records], self.loci[records]
        ref, alt = BASE_CODES[self.text[ref_starts]], BASE_CODES[self.text[alt_starts]]
        snv = (alt_stops - ref_starts == 3) & (ref != NO_BASE) & (alt != NO_BASE) & (ref != alt)
        rest = np.flatnonzero(~snv)
        spelt = [text.split(b"\t") for text in self.slices(ref_starts[rest], alt_stops[rest])]
        others = Alleles.of(
            (locus, bases, each)
            for locus, (bases, alts) in zip(loci[rest].tolist(), spelt, strict=True)
            for each in alts.split(b",")
        )
        counts = np.ones(len(records), np.int64)
        counts[rest] = [alts.count(b",") + 1 for _, alts in spelt]
        ends = np.cumsum(counts)
        slots = expand((ends - counts)[rest], ends[rest])[1]
        ref, alt = np.repeat(ref, counts), np.repeat(alt, counts)
        ref[slots], alt[slots] = others.ref, others.alt
        spellings = dict(
            zip(slots[list(others.others)].tolist(), others.others.values(), strict=True)
        )
        return Alleles(np.repeat(loci, counts), ref, alt, spellings), counts

    def with_bases(self, records: Array) -> Array:
        """Without a gVCF's reference blocks, which are most of its records."""
        starts, stops = self.alts(records)
        symbols = [int.from_bytes(s.rjust(8, b"\0")[:8], "little") for s in _REFERENCE_BLOCKS]
        block = np.isin(self._word(starts, stops - starts), symbols) & (stops - starts <= 9)
        return records[~block]

    def infos(self, records: Array) -> tuple[Array, Array]:
        starts = self._tabs.next(self._tabs.next(self.alts(records)[1] + 1) + 1) + 1
        stops = self.stops[records]
        stops -= self.text[stops - 1] == ord("\r")
        inner = ~self._info_is_last[records]
        stops[inner] = self._tabs.next(starts[inner])
        return starts, stops

    def with_keys(self, keys: list[bytes]) -> Array:
        """The records that may have one of these INFO keys, each of three or more characters."""
        signs = _set_bits(_bitmaps(self.text, b"=")[0])
        endings = self._words[np.maximum(signs - 3, 0)] & 0xFFFFFF
        wanted = np.isin(endings, [int.from_bytes(key[-3:], "little") for key in keys])
        return np.unique(self.stops.searchsorted(signs[wanted]))
