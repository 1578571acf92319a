"""Reads and writes BGZF blocks (SAM specification, section 4.1)."""

import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from isal import igzip_lib, isal_zlib

from annotator.errors import InputError

_HEADER = bytes.fromhex("1f8b08040000000000ff060042430200")
END_MARKER = _HEADER + bytes.fromhex("1b0003000000000000000000")
_START = struct.Struct("<4s6x6sH")
HEADER_SIZE = _START.size
_SIZE = struct.Struct("<I")
_MAGIC, _EXTRA = _HEADER[:4], _HEADER[10:]
_BLOCK_TEXT = 0xFF00
_READ = 1 << 20
DAMAGE: tuple[type[Exception], ...] = (OSError, EOFError, cast(Any, isal_zlib.error))


class Block(NamedTuple):
    raw: memoryview
    size: int  # of its text
    offset: int  # in the file


def is_bgzf(start: bytes) -> bool:
    return start[:4] == _MAGIC and start[10:16] == _EXTRA


def is_whole(path: Path) -> bool:
    """Says whether a file ends in BGZF's end marker."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(END_MARKER)))
        return file.read() == END_MARKER


def blocks(stream: BinaryIO) -> Iterator[Block]:
    """Gives the blocks that hold any text, still compressed."""
    data, offset, size = b"", 0, -1
    while more := stream.read(_READ):
        data += more
        view, at = memoryview(data), 0
        while at + _START.size <= len(data):
            magic, extra, length = _START.unpack_from(data, at)
            stop = at + length + 1
            if magic != _MAGIC or extra != _EXTRA or length < len(END_MARKER) - 1:
                raise InputError(f"there is no BGZF block at byte {offset + at}: it is damaged")
            if stop > len(data):
                break
            (size,) = _SIZE.unpack_from(data, stop - 4)
            block = Block(view[at:stop], size, offset + at)
            if size > 1 << 16:
                raise _damaged(block)
            if size:
                yield block
            elif block.raw != END_MARKER:
                inflate([block])
            at = stop
        data, offset = data[at:], offset + at
    if data:
        raise InputError(f"the file is cut short in the BGZF block at byte {offset}")
    if size:
        raise InputError(
            f"the file ends at byte {offset} without BGZF's end marker: it is cut short"
        )


def _damaged(block: Block) -> InputError:
    return InputError(f"the BGZF block at byte {block.offset} is damaged: it fails its checksum")


def inflate_into(blocks: Sequence[Block], text: memoryview) -> None:
    # One call for many blocks, so that threads seldom wait for the interpreter's lock.
    # `igzip.GzipFile` wraps this reader, and would copy the text while holding that lock.
    raw: Any = b"".join([block.raw for block in blocks])  # the reader's stub admits only files
    reader = isal_zlib._GzipReader(raw)
    try:
        if reader.readinto(text) == len(text) and not reader.read(1):
            return
    except DAMAGE:
        if len(blocks) > 1:
            for block in blocks:
                inflate([block])
    raise _damaged(blocks[0])


def inflate(blocks: Sequence[Block]) -> bytes:
    text = bytearray(sum(block.size for block in blocks))
    inflate_into(blocks, memoryview(text))
    return bytes(text)


def compress(text: bytes) -> bytes:
    """Compresses a text into blocks of equal size, without the end marker."""
    view, count = memoryview(text), -(-len(text) // _BLOCK_TEXT)
    pieces = []
    for i in range(count):
        part = view[len(text) * i // count : len(text) * (i + 1) // count]
        body = igzip_lib.compress(part, 2, igzip_lib.COMP_GZIP_NO_HDR)  # ends in CRC and size
        pieces += [_HEADER, struct.pack("<H", len(body) + len(_HEADER) + 1), body]
    return b"".join(pieces)
