"""Applies edits to a chunk, and writes the result as text, BGZF or BCF."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np

from annotator.errors import InputError
from annotator.support.arrays import run_starts
from annotator.support.files import published
from annotator.vcf import bgzf, htslib
from annotator.vcf.batch import Batch, Edits
from annotator.vcf.chunks import PADDING

Data = bytes | memoryview
_INDEXES = (".tbi", ".csi")


def _spliced(batch: Batch, edits: Edits, start: int, stop: int) -> list[Data]:
    """Gives a stretch of a chunk's text in parts: what is kept, and between them what is new."""
    at_end = stop == len(batch.text) - PADDING  # where a last line without its end is added to
    first, last = edits.starts.searchsorted([start, stop + at_end]).tolist()
    starts, stops = edits.starts[first:last].tolist(), edits.stops[first:last].tolist()
    kept = zip([start, *stops], [*starts, stop], strict=True)
    view = batch.as_bytes if batch.is_dense(len(edits.starts)) else batch.text.data
    parts: list[Data] = [b""] * (2 * (last - first) + 1)
    parts[::2], parts[1::2] = [view[a:b] for a, b in kept], edits.texts[first:last]
    return parts


def as_text(batch: Batch, edits: Edits) -> list[Data]:
    size = len(batch.text) - PADDING
    parts = _spliced(batch, edits, 0, size)
    return parts if len(parts) * 16384 < size else [b"".join(parts)]  # long parts need no copy


def as_bgzf(batch: Batch, edits: Edits) -> list[Data]:
    """Compresses only the pieces that changed, or that did not come as blocks."""
    pieces, bounds = batch.chunk.pieces, batch.chunk.bounds()
    changed = np.array([isinstance(piece, bytes) for piece in pieces])
    ended_before = edits.stops.searchsorted(bounds[:-1])
    changed |= edits.starts.searchsorted(bounds[1:], "right") > ended_before
    parts: list[Data] = []
    for start, stop in pairwise([*np.flatnonzero(run_starts(changed)).tolist(), len(pieces)]):
        if changed[start]:
            text = b"".join(_spliced(batch, edits, int(bounds[start]), int(bounds[stop])))
            parts.append(bgzf.compress(text))
        else:
            parts += [block.raw for block in pieces[start:stop] if isinstance(block, bgzf.Block)]
    return [b"".join(parts)]


def is_bcf(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".bcf"


def is_bgzf(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in (".gz", ".bgz", ".bgzf")


@contextmanager
def _drafted(path: Path, write_index: bool, threads: int) -> Iterator[Path]:
    index = Path(f"{path}.csi" if is_bcf(path) else f"{path}.tbi")
    with ExitStack() as files:
        index_draft = files.enter_context(published(index)) if write_index else None
        draft = files.enter_context(published(path))
        yield draft
        if index_draft:
            htslib.write_index(draft, index_draft, index.suffix, threads)
        # An index of the file that is about to be replaced would give wrong records.
        for suffix in _INDEXES:
            Path(f"{path}{suffix}").unlink(missing_ok=True)


def check_indexable(path: Path | None) -> None:
    if not path or not (is_bgzf(path) or is_bcf(path)) or (path.exists() and not path.is_file()):
        raise InputError("--write-index needs an output file that ends in .gz or .bcf")


@contextmanager
def opened(path: Path | None, blocks: bool, write_index: bool, threads: int) -> Iterator[BinaryIO]:
    """Opens the output for BGZF `blocks` or for text. No path means standard output."""
    with ExitStack() as files:
        if path is None:
            # Under PYTHONUNBUFFERED, `sys.stdout.buffer` would lose the rest of a partial write.
            yield files.enter_context(open(sys.stdout.fileno(), "wb", closefd=False))
            return
        draft = files.enter_context(_drafted(path, write_index, threads))
        file: BinaryIO = files.enter_context(draft.open("wb"))
        if is_bcf(path) and not blocks:
            file = files.enter_context(htslib.as_bcf(file))
        yield file
        if blocks:
            file.write(bgzf.END_MARKER)
