"""Writes a BGZF table and its tabix index (tabix specification).

htslib would have to inflate and parse the whole table again to index it. Here the rows of each
window of the index start a new block, so their places are known as they are written.
"""

import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annotator.support.cores import in_order
from annotator.support.files import published
from annotator.vcf import bgzf
from annotator.vcf.tabix_index import TABIX_SHIFT, Chunk

_FIRST_NARROW_BIN, _COUNTS_BIN = 4681, 37450
_LONGEST_START = 100  # bytes of a row's first two columns
# An index's format, and its columns of the name, the start and the end.
_VCF_LAYOUT, _TABLE_LAYOUT = (2, 1, 2, 0), (0, 1, 2, 2)


class _Window(NamedTuple):
    """Consecutive rows that lie in one window of one sequence."""

    sequence: bytes
    number: int
    rows: int
    blocks: bytes


def _windows(text: bytes) -> list[_Window]:
    """Cuts up and compresses some sorted rows of one sequence."""

    def window_at(place: int) -> int:
        row = text.rfind(b"\n", 0, place) + 1
        return int(text[row : row + _LONGEST_START].split(b"\t", 2)[1]) - 1 >> TABIX_SHIFT

    windows, start = [], 0
    while start < len(text):
        number = window_at(start)
        stop = bisect_right(range(len(text)), number, start, key=window_at)
        rows = text[start:stop]
        count = int(np.count_nonzero(np.frombuffer(rows, np.uint8) == ord("\n")))
        windows.append(_Window(rows[: rows.index(b"\t")], number, count, bgzf.compress(rows)))
        start = stop
    return windows


def _sequence_index(chunks: Mapping[int, Chunk], rows: int) -> bytes:
    """Gives the bins and the linear index of a sequence, from the chunk of each of its windows."""
    bins = [struct.pack("<Ii2Q", _FIRST_NARROW_BIN + n, 1, *chunk) for n, chunk in chunks.items()]
    (start, _), (_, stop) = chunks[min(chunks)], chunks[max(chunks)]
    bins.append(struct.pack("<Ii4Q", _COUNTS_BIN, 2, start, stop, rows, 0))
    starts: list[int] = []
    for number, (start, _) in chunks.items():  # an empty window points to the next rows
        starts += [start] * (number + 1 - len(starts))
    linear = struct.pack(f"<i{len(starts)}Q", len(starts), *starts)
    return b"".join([struct.pack("<i", len(bins)), *bins, linear])


def _index(
    chunks: Mapping[bytes, Mapping[int, Chunk]], rows: Mapping[bytes, int], is_vcf: bool
) -> bytes:
    names, layout = b"".join(x + b"\0" for x in chunks), _VCF_LAYOUT if is_vcf else _TABLE_LAYOUT
    start = struct.pack("<4s8i", b"TBI\1", len(chunks), *layout, ord("#"), 0, len(names))
    sequences = (_sequence_index(chunks[name], rows[name]) for name in chunks)
    return bgzf.compress(b"".join([start, names, *sequences])) + bgzf.END_MARKER


def write[Batch](
    path: Path,
    header: Sequence[str],
    batches: Iterable[Batch],
    rows_of: Callable[[Batch], bytes],
    threads: int,
    is_vcf: bool = False,
) -> int:
    """Writes the rows of each batch, and gives their number.

    A row starts with a sequence's name and one position. The rows must come sorted by those, and
    a batch must hold only one sequence.
    """
    chunks, rows = defaultdict[bytes, dict[int, Chunk]](dict), defaultdict[bytes, int](int)
    with published(Path(f"{path}.tbi")) as index, published(path) as draft:
        with draft.open("wb") as file:
            file.write(bgzf.compress("".join(f"{line}\n" for line in header).encode()))
            for windows in in_order(lambda batch: _windows(rows_of(batch)), batches, threads):
                for sequence, number, count, blocks in windows:
                    start, _ = chunks[sequence].get(number, (file.tell() << 16, 0))
                    file.write(blocks)
                    chunks[sequence][number] = start, file.tell() << 16
                    rows[sequence] += count
            file.write(bgzf.END_MARKER)
        index.write_bytes(_index(chunks, rows, is_vcf))
    return sum(rows.values())
