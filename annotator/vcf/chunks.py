"""Cuts a VCF into its header and chunks of whole lines, inflating as little as it can."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any, BinaryIO

import numpy as np
from isal import igzip

from annotator.errors import InputError
from annotator.support.arrays import Array
from annotator.vcf import bgzf
from annotator.vcf.bgzf import Block

LONGEST_LINE = 128 << 20  # a line of 500,000 samples has about 25 MB
LONGEST_HEADER = 64 << 20
MOST_HEADER_LINES = 1_000_000
# A chunk is large enough to repay the fixed cost of array operations, and has few enough lines
# that its objects stay small even if every record is scored. Larger ones take a run over 300 MB.
CHUNK_BYTES = 7 << 20
CHUNK_LINES = 24_000
PADDING = 64  # zero bytes after a chunk's text, so that whole words can be read at its end
_READ = 1 << 18

Piece = Block | bytes


def size_of(piece: Piece) -> int:
    return piece.size if isinstance(piece, Block) else len(piece)


def text_of(piece: Piece) -> bytes:
    return bgzf.inflate([piece]) if isinstance(piece, Block) else piece


@dataclass(frozen=True)
class Chunk:
    """Whole records, as a run of pieces. Blocks that stay unchanged are written as they came."""

    pieces: list[Piece]

    def bounds(self) -> Array:
        """Gives where each piece starts in the text, and where the last one ends."""
        return np.cumsum([0, *map(size_of, self.pieces)])

    def text(self) -> Array:
        """Inflates the pieces into one text, which is followed by PADDING."""
        bounds = self.bounds().tolist()
        text = np.empty(bounds[-1] + PADDING, np.uint8)
        text[bounds[-1] :] = 0
        view, first = text.data, 0
        for kind, group in groupby(self.pieces, type):
            run: list[Any] = list(group)
            if kind is Block:
                bgzf.inflate_into(run, view[bounds[first] : bounds[first + len(run)]])
            else:
                for i, piece in enumerate(run, first):
                    view[bounds[i] : bounds[i + 1]] = piece
            first += len(run)
        return text


class _Rewound(io.RawIOBase):
    """A stream that may be a pipe, with its first bytes put back."""

    def __init__(self, start: bytes, stream: Any) -> None:
        self._start, self._stream = start, stream

    def read(self, size: int = -1) -> bytes:
        start, self._start = self._start[:size], self._start[size:]
        # `read` would wait for the full size, deaf to a signal that came meanwhile.
        return start or self._stream.read1(size)

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def read_pieces(stream: BinaryIO) -> Iterator[Piece]:
    """Reads a text, gzip or BGZF stream. BGZF's blocks stay compressed."""
    start = stream.read(16)
    source: Any = _Rewound(start, stream)
    if bgzf.is_bgzf(start):
        yield from bgzf.blocks(source)
    elif start.startswith(b"\x1f\x8b"):
        file, done = igzip.GzipFile(fileobj=source), 0
        try:
            while text := file.read(_READ):
                done += len(text)
                yield text
        except bgzf.DAMAGE as error:
            place = f"after {done} bytes of text"
            raise InputError(f"the gzip file is cut short or damaged {place}: {error}") from None
    else:
        yield from iter(lambda: source.read(_READ), b"")


def check_header(size: int) -> None:
    if size > LONGEST_HEADER:
        raise InputError(f"the header is longer than the limit of {LONGEST_HEADER >> 20} MiB")


def split_header(pieces: Iterator[Piece]) -> tuple[bytes, Iterator[Piece]]:
    """Gives the text up to the end of the #CHROM line, and the pieces after it."""
    text, line, searched, number = bytearray(), 0, 0, 1
    for piece in chain(pieces, [b""]):
        text += text_of(piece)
        while stop := text.find(b"\n", searched) + 1 or (0 if piece else len(text)):
            start = text[line : min(stop, line + 64)].removeprefix(b"\xef\xbb\xbf")
            if b"\r#" in text[line:stop]:
                raise InputError("its lines end in carriage returns alone; VCF needs LF or CRLF")
            if start.upper().startswith(b"#CHROM"):
                return bytes(text[:stop]), chain([bytes(text[stop:])], pieces)
            if start.strip() and not start.startswith(b"#"):
                raise InputError(
                    f"line {number} begins {bytes(start[:20])!r} where a VCF has its header: "
                    "lines of UTF-8 text that begin with #, up to a #CHROM line"
                )
            if line == stop:
                break
            if number == MOST_HEADER_LINES:
                raise InputError(f"the header is longer than the limit of {number:,} lines")
            line, searched, number = stop, stop, number + 1
        searched = len(text)
        check_header(len(text))
    raise InputError("the header has no #CHROM line: it is cut short" if text else "it is empty")


def first_target() -> int:
    """Gives the size of the first chunk, which is small and shows how long the records are."""
    return min(CHUNK_BYTES, _READ)


def next_target(size: int, records: int, crowded: bool) -> int:
    """Gives the size of the next chunk, from that of some records.

    Chunks are half the size where many threads, or text held twice, crowd the memory.
    """
    return min(CHUNK_BYTES >> crowded, CHUNK_LINES * size // records)


def chunks(pieces: Iterable[Piece], crowded: bool) -> Iterator[Chunk]:
    """Cuts the pieces into chunks of whole lines. Only a block that is cut is inflated."""
    pending: list[Piece] = []
    size = searched = 0  # the first `searched` pending pieces hold no line end
    target = first_target()
    for piece in pieces:
        pending.append(piece)
        size += size_of(piece)
        if size < target:
            continue
        for last in range(len(pending) - 1, searched - 1, -1):
            text = text_of(pending[last])
            if cut := text.rfind(b"\n") + 1:
                yield Chunk([*pending[:last], text[:cut]])
                pending = [text[cut:], *pending[last + 1 :]]
                size = sum(map(size_of, pending))
                sample = text[-16384:]
                lines = sample.count(b"\n") + 1
                target = next_target(len(sample), lines, crowded or isinstance(piece, bytes))
                break
        searched = len(pending)
        if size > LONGEST_LINE:
            raise InputError(f"a line is longer than the limit of {LONGEST_LINE >> 20} MiB")
    if size:
        yield Chunk(pending)
