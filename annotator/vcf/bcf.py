"""Edits BCF 2.2 records (VCF specification, section 6) without a round trip through text.

htslib writes floats to text with six digits, so that trip would change fields that are not ours.
"""

import struct
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from annotator.errors import InputError
from annotator.genome.contigs import CONTIG_SHIFT, contig_code
from annotator.scoring.fields import FIELDS, Columns
from annotator.support.arrays import Array, expand
from annotator.vcf import chunks
from annotator.vcf.batch import Batch, Edits, Load
from annotator.vcf.bcf_genotypes import calls_in_bcf, genotypes_in_bcf
from annotator.vcf.chunks import PADDING, Chunk, Piece, size_of, text_of
from annotator.vcf.genotypes import Calls
from annotator.vcf.header import Header

MAGIC = b"BCF\2\2"
_START = struct.Struct("<5sI")
_SIZES = struct.Struct("<II")
_FIXED = 32  # bytes of a record before its ID
_INT8, _INT32, _FLOAT, _CHARACTER = 1, 3, 5, 7
_TYPES = {1: "<i1", 2: "<i2", 3: "<i4", _FLOAT: "<f4"}
_WIDTHS = np.array([0, 1, 2, 4, 0, 4, 0, 1, *[0] * 8])
_MISSING_FLOAT, _MISSING_INT8 = b"\x01\x00\x80\x7f", b"\x80"
_DAMAGED = "the BCF is cut short or damaged"


def split_header(pieces: Iterator[Piece]) -> tuple[bytes, Iterator[Piece]]:
    """Gives the header's text, and the pieces after it."""
    data = bytearray()
    for piece in pieces:
        data += text_of(piece)
        if len(data) >= _START.size:
            stop = _START.size + _START.unpack_from(data)[1]
            chunks.check_header(stop)
            if len(data) >= stop:
                text = bytes(data[_START.size : stop]).rstrip(b"\0")
                return chunks.split_header(iter([text]))[0], chain([bytes(data[stop:])], pieces)
    raise InputError(f"{_DAMAGED} in its header")


def framed(header: bytes) -> bytes:
    """Gives a header's text as the start of a BCF file."""
    return _START.pack(MAGIC, len(header) + 1) + header + b"\0"


def _integer(value: int) -> bytes:
    code = _INT8 if value < 128 else _INT32
    return bytes([0x10 | code]) + value.to_bytes(int(_WIDTHS[code]), "little")


@lru_cache(maxsize=16384)
def _field(key: int, kind: str, text: bytes) -> bytes:
    """Encodes an INFO field of ours, whose integers all fit in a byte."""
    if kind == "String":
        code, count, data = _CHARACTER, len(text), text
    else:
        items = text.split(b",")
        code, form, parse, missing = {
            "Float": (_FLOAT, "<f", float, _MISSING_FLOAT),
            "Integer": (_INT8, "<b", int, _MISSING_INT8),
        }[kind]
        count = len(items)
        data = b"".join([missing if x == b"." else struct.pack(form, parse(x)) for x in items])
    length = _integer(count) if count >= 15 else b""
    return _integer(key) + bytes([min(count, 15) << 4 | code]) + length + data


class _Values(NamedTuple):
    """Typed values: a descriptor at `heads`, then the data from `starts` to `stops`."""

    heads: Array
    starts: Array
    stops: Array


class Records(Batch):
    """The BCF records of a chunk."""

    def __init__(self, chunk: Chunk, text: Array, starts: Array, header: Header) -> None:
        self.chunk, self.text, self.count, self._starts = chunk, text, len(starts), starts
        self._contigs, self._keys = header.dictionaries
        self._ours = [self._keys[field] for field in FIELDS]
        self._words: Array = np.ndarray(len(text) - 3, "<i4", text.data, 0, (1,))
        self._stops = starts + 8 + self._words[starts]  # of the part before the genotypes
        counts = self._words[starts + 24]
        self._info_counts, self._allele_counts = counts & 0xFFFF, counts >> 16 & 0xFFFF
        self._names = {number: name for name, number in self._contigs.items()}
        numbers, kinds = np.unique(self._words[starts + 8], return_inverse=True)
        if not set(numbers.tolist()) <= set(self._names) or not self._allele_counts.all():
            raise InputError(f"{_DAMAGED}: a record has no REF, or a contig the header lacks")
        self.contigs = np.array([contig_code(self._names[n]) for n in numbers.tolist()])[kinds]
        self.loci = (self.contigs << CONTIG_SHIFT) + np.maximum(self._words[starts + 12], -1)
        self._spelt = self._walk(slice(None), starts + _FIXED, 1 + self._allele_counts)
        last = np.cumsum(1 + self._allele_counts) - 1
        self._refs = last + 1 - self._allele_counts
        self.ref_starts, self.ref_stops = (part[self._refs] for part in self._spelt[1:])
        self.alt_starts = self._spelt.starts[np.minimum(self._refs + 1, last)]
        self.alt_stops = self._spelt.stops[last]

    def _integers(self, heads: Array) -> Array:
        """Reads the single integers, never negative, whose descriptors are at `heads`."""
        bits = 8 * _WIDTHS[self.text[heads] & 15]
        return self._words[heads + 1] & (1 << bits) - 1

    def _walk(self, records: Array | slice, at: Array, counts: Array) -> _Values:
        """Finds each record's next `counts` values from `at` on, in all records at once."""
        found = _Values(*np.empty((3, counts.sum()), np.int32))
        ends = np.cumsum(counts)
        slots, limits = ends - counts, self._stops[records]
        while (live := slots < ends).any():
            at, slots, ends, limits = (each[live] for each in (at, slots, ends, limits))
            descriptors = self.text[at]
            lengths, starts = (descriptors >> 4).astype(np.int64), at + 1
            long = np.flatnonzero(lengths == 15)
            lengths[long] = self._integers(starts[long])
            starts[long] += 1 + _WIDTHS[self.text[starts[long]] & 15]
            stops = starts + lengths * _WIDTHS[descriptors & 15]
            if (stops > limits).any():
                raise InputError(f"{_DAMAGED}: a value runs past the end of its record")
            found.heads[slots], found.starts[slots], found.stops[slots] = at, starts, stops
            at, slots = stops, slots + 1
        return found

    def _fields(self, records: Array) -> tuple[Array, Array, Array, _Values]:
        """Gives for each INFO field its row in `records`, its key, its start and its value."""
        counts = self._info_counts[records]
        after_filter = self._walk(records, self.alt_stops[records], np.ones_like(counts)).stops
        found = self._walk(records, after_filter, 2 * counts)
        ends = after_filter
        ends[counts > 0] = found.stops[2 * np.cumsum(counts)[counts > 0] - 1]
        if (ends != self._stops[records]).any():  # fields added after the surplus would be lost
            raise InputError(f"{_DAMAGED}: a record is longer than its INFO fields")
        rows, heads = np.repeat(np.arange(len(records)), counts), found.heads[::2]
        return rows, self._integers(heads), heads, _Values(*(part[1::2] for part in found))

    def names(self, record: int) -> tuple[str, str]:
        _, start, stop = (part[self._refs[record] - 1] for part in self._spelt)
        name = self.text[start:stop].tobytes().decode(errors="replace")
        return self._names[int(self._words[self._starts[record] + 8])], name or "."

    def alt_count(self, record: int) -> int:
        return int(self._allele_counts[record]) - 1

    def spellings(self, records: Array) -> list[tuple[bytes, list[bytes]]]:
        first, counts = self._refs[records], self._allele_counts[records]
        wanted = expand(first, first + counts)[1]
        texts = self.slices(self._spelt.starts[wanted], self._spelt.stops[wanted])
        ends = np.cumsum(counts)
        spans = zip((ends - counts).tolist(), ends.tolist(), strict=True)
        return [(texts[start], texts[start + 1 : stop] or [b"."]) for start, stop in spans]

    def infos(self, records: Array, keys: Collection[str]) -> list[bytes]:
        infos = [b""] * len(records)
        if names := {n: key.encode() for key, n in self._keys.items() if key.upper() in keys}:
            rows, numbers, _, values = self._fields(records)
            for i in np.flatnonzero(np.isin(numbers, list(names))).tolist():
                data = self.text[values.starts[i] : values.stops[i]]
                text = data.tobytes().rstrip(b"\0")
                if form := _TYPES.get(self.text[values.heads[i]] & 15):
                    least = -np.inf if "f" in form else np.iinfo(form).min + 7  # else reserved
                    items = data.view(form).tolist()
                    text = b",".join([b"%g" % x if x > least else b"." for x in items])
                infos[rows[i]] += b";%b=%b" % (names[numbers[i]], text)
        return infos

    def _sample_part(self, record: int) -> tuple[bytes, int]:
        """Gives the bytes after INFO, and the number of samples."""
        start, stop = self._starts[record], self._stops[record]
        size, samples = int(self._words[start + 4]), int(self._words[start + 28]) & 0xFFFFFF
        return self.text[stop : stop + size].tobytes(), samples

    def calls(self, record: int) -> Calls:
        return calls_in_bcf(*self._sample_part(record), self._keys)

    def genotypes(self, record: int, samples: list[int]) -> list[bytes]:
        return genotypes_in_bcf(*self._sample_part(record), self._keys, samples)

    def filters(self, records: Array) -> list[bytes]:
        names = {number: key.encode("latin-1") for key, number in self._keys.items()}
        found, texts = self._walk(records, self.alt_stops[records], np.ones_like(records)), []
        for head, start, stop in np.transpose(found).tolist():
            numbers = self.text[start:stop].view(_TYPES.get(self.text[head] & 15, "u1")).tolist()
            texts.append(b";".join([names.get(number, b"?") for number in numbers]) or b".")
        return texts

    def annotated(self) -> Array:
        rows, keys, _, _ = self._fields(np.arange(len(self)))
        return np.unique(rows[np.isin(keys, self._ours)])

    def edits(self, records: Array, values: Columns) -> Edits:
        starts, stops = self._starts[records], self._stops[records]
        edited = [bytearray(shared) for shared in self.slices(starts, stops)]
        rows, keys, heads, found = self._fields(records)
        old = np.flatnonzero(np.isin(keys, self._ours))[::-1]
        spans = rows[old], heads[old] - starts[rows[old]], found.stops[old] - starts[rows[old]]
        for row, start, stop in np.transpose(spans).tolist():
            del edited[row][start:stop]
        counts = self._info_counts[records] - np.bincount(rows[old], minlength=len(records))
        for field, (rows, texts) in values.items():
            key, kind = self._keys[field], FIELDS[field].type
            counts[rows] += 1
            for row, text in zip(rows.tolist(), texts.tolist(), strict=True):
                edited[row] += _field(key, kind, text)
        if counts.max(initial=0) > 0xFFFF:
            raise InputError("a record has too many INFO fields for BCF to hold ours as well")
        for shared, count in zip(edited, counts.tolist(), strict=True):
            struct.pack_into("<I", shared, 0, len(shared) - 8)
            struct.pack_into("<H", shared, 24, count)
        return Edits(starts, stops, list(map(bytes, edited)))


def _record_starts(data: memoryview) -> tuple[list[int], int]:
    """Gives the starts of the whole records, and where the last of them ends."""
    starts, at, size, sizes_at = [], 0, len(data), _SIZES.unpack_from
    while at + 8 <= size:
        shared, genotypes = sizes_at(data, at)
        if not _FIXED - 8 < shared <= chunks.LONGEST_LINE - genotypes:
            limit = f"or it is over the limit of {chunks.LONGEST_LINE >> 20} MiB"
            raise InputError(f"{_DAMAGED}: a record's length is impossible, {limit}")
        if (stop := at + 8 + shared + genotypes) > size:
            break
        starts.append(at)
        at = stop
    return starts, at


def batches(header: Header, crowded: bool, pieces: Iterable[Piece]) -> Iterator[Load]:
    """Cuts the pieces into chunks of whole records."""
    pending: list[Piece] = []
    size, target, done = 0, chunks.first_target(), 0
    for piece in chain(pieces, [None]):
        if piece is not None:
            pending.append(piece)
            size += size_of(piece)
            if size < target:
                continue
        whole = Chunk(pending)
        text = whole.text()
        starts, cut = _record_starts(text.data[:size])
        if not starts:
            target = 2 * size
            continue
        bounds = whole.bounds()
        last = int(bounds.searchsorted(cut, "right")) - 1
        chunk = Chunk([*pending[:last], text[bounds[last] : cut].tobytes()])
        yield partial(Records, chunk, text[: cut + PADDING], np.array(starts), header)
        pending, size, done = [text[cut:size].tobytes()], size - cut, done + len(starts)
        target = chunks.next_target(cut, len(starts), crowded)
    if size:
        raise InputError(f"{_DAMAGED} in record {done + 1}")
