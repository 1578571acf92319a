"""Finds the rows of one position in a table that tabix indexed by its first two columns.

Tabix inflates a 16 kb window from its start, which in CADD's file is dozens of blocks. Here the
window's blocks are bisected by their first rows, and only those with the position are inflated.
"""

import os
import re
import sys
from bisect import bisect_left, bisect_right
from functools import lru_cache
from typing import BinaryIO

from isal import isal_zlib

from annotator.vcf import bgzf
from annotator.vcf.tabix_index import Chunk, TabixIndex

_POSITION = re.compile(rb"\n[^\t\n]*\t(\d+)\t")
_GLIMPSE = 2048  # bytes at a block's start, which nearly always hold the start of a row
_WITHIN = 0xFFFF


class TabixRows:
    """Keeps what it read last, so positions are best asked in order, and by one thread."""

    def __init__(self, file: BinaryIO, index: TabixIndex) -> None:
        self._file, self._index = file, index
        self._text, self._blocks = lru_cache(4)(self._inflated), lru_cache(4)(self._walked)
        self._chunks, self._first = lru_cache(4)(index.chunks), lru_cache(256)(self._glimpsed)
        self._start = lru_cache(256)(self._first_position)

    def _read(self, offset: int, size: int) -> bytes:
        return os.pread(self._file.fileno(), size, offset)

    def _block_size(self, offset: int) -> int:
        header = self._read(offset, bgzf.HEADER_SIZE)
        if not bgzf.is_bgzf(header):
            raise ValueError(f"there is no BGZF block at byte {offset}")
        return int.from_bytes(header[-2:], "little") + 1

    def _inflated(self, offset: int) -> bytes:
        return isal_zlib.decompress(self._read(offset, self._block_size(offset)), 31)

    def _walked(self, chunk: Chunk) -> list[int]:
        """Gives the place of each block that the chunk has text in."""
        offsets = [chunk[0] >> 16]
        while (after := offsets[-1] + self._block_size(offsets[-1])) << 16 < chunk[1]:
            offsets.append(after)
        return offsets

    def _part(self, chunk: Chunk, offset: int) -> bytes:
        """Gives the chunk's share of a block, with a line end before its first row."""
        start, stop = chunk
        text = self._text(offset)
        text = text[: stop & _WITHIN] if offset == stop >> 16 else text
        return b"\n" + text[start & _WITHIN :] if offset == start >> 16 else text

    def _first_position(self, chunk: Chunk) -> int:
        text = b"".join(self._part(chunk, offset) for offset in self._blocks(chunk)[:2])
        return int(text.split(b"\t", 2)[1])

    def _glimpsed(self, offset: int) -> int:
        """Gives the position of the first row that starts in a block, without its checksum."""
        text = isal_zlib.decompressobj(31).decompress(self._read(offset, _GLIMPSE), _GLIMPSE)
        match = _POSITION.search(text) or _POSITION.search(self._text(offset))
        return int(match[1]) if match else sys.maxsize

    def at(self, contig: str, position: int) -> list[bytes]:
        """Takes a position that counts from 1."""
        number = self._index.bin_of(contig, position - 1)
        if number is None:
            return []
        chunks = self._chunks(contig, number)
        chunk = chunks[bisect_right(chunks, position, 1, key=self._start) - 1]
        blocks = self._blocks(chunk)
        # The last block may go on with another contig, so it is reached only by reading on.
        first = bisect_left(blocks, position, 1, max(1, len(blocks) - 1), key=self._first) - 1
        text = b""
        for offset in blocks[first:]:
            text += self._part(chunk, offset)
            end = text.rfind(b"\n")
            last = _POSITION.match(text, max(0, text.rfind(b"\n", 0, max(0, end))))
            if last and int(last[1]) > position:
                break
        start, rows = b"\n%b\t%d\t" % (contig.encode("latin-1"), position), []
        at = text.find(start)
        while at >= 0 and text.startswith(start, at):
            end = text.find(b"\n", at + 1)
            rows.append(text[at + 1 : end if end > 0 else None])
            at = end
        return rows
