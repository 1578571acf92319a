"""Applies edits to a chunk, and writes the result as text, BGZF or BCF."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from annotator.arrays import Array, expand, objects, run_starts
from annotator.errors import InputError
from annotator.files import published
from annotator.vcf import bcf, bgzf
from annotator.vcf.chunks import PADDING, Chunk
from annotator.vcf.edits import Edits
from annotator.vcf.lines import Lines

Data = bytes | memoryview
_INDEXES = (".tbi", ".csi")


def _spliced(lines: Lines, edits: Edits, start: int, stop: int, rows: slice) -> bytes:
    kept = lines.slices(np.r_[start, edits.stops[rows]], np.r_[edits.starts[rows], stop])
    pieces: Array = np.column_stack([objects(kept[:-1]), edits.pieces[rows]])
    return b"".join([*pieces.ravel().tolist(), kept[-1]])


def as_text(chunk: Chunk, lines: Lines, edits: Edits) -> list[Data]:
    size = len(lines.text) - PADDING
    if len(edits.starts) * 16384 > size:
        return [_spliced(lines, edits, 0, size, slice(None))]
    view, done = lines.text.data, 0
    parts: list[Data] = []
    for start, stop, pieces in zip(edits.starts, edits.stops, edits.pieces, strict=True):
        parts += [view[done:start], b"".join(pieces)]
        done = stop
    return [*parts, view[done:size]]


def as_bgzf(chunk: Chunk, lines: Lines, edits: Edits) -> list[Data]:
    """Compresses only the pieces that changed, or that did not come as blocks."""
    bounds = chunk.bounds()
    changed = np.array([isinstance(piece, bytes) for piece in chunk.pieces])
    first, last = (bounds[:-1].searchsorted(at, "right") - 1 for at in (edits.starts, edits.stops))
    changed[expand(first, last + 1)[1]] = True
    runs = [*np.flatnonzero(run_starts(changed)).tolist(), len(changed)]
    rows, offsets = first.searchsorted(runs).tolist(), bounds[runs].tolist()
    parts: list[Data] = []
    for i, run in enumerate(runs[:-1]):
        if changed[run]:
            text = _spliced(lines, edits, offsets[i], offsets[i + 1], slice(rows[i], rows[i + 1]))
            parts.append(bgzf.compress(text))
        else:
            parts += [b.raw for b in chunk.pieces[run : runs[i + 1]] if isinstance(b, bgzf.Block)]
    return [b"".join(parts)]


def _suffix(path: Path | None) -> str:
    return path.suffix.lower() if path else ""


def is_bgzf(path: Path | None) -> bool:
    return _suffix(path) in (".gz", ".bgz", ".bgzf")


def _write_index(path: Path, index: Path, suffix: str) -> None:
    import pysam.bcftools  # slow to load, and most runs have no use for it

    try:
        pysam.bcftools.index(f"--{suffix[1:]}", "--force", "--output", str(index), str(path))
    except pysam.SamtoolsError:
        raise InputError(
            "the output cannot be indexed: --write-index needs records sorted by position, each "
            "contig's together, and no blank line"
        ) from None


@contextmanager
def opened(path: Path | None, write_index: bool, threads: int) -> Iterator[BinaryIO]:
    """Takes BGZF blocks if `is_bgzf(path)`, and text otherwise. No path is standard output."""
    if write_index and not (is_bgzf(path) or _suffix(path) == ".bcf"):
        raise InputError("--write-index needs an output file that ends in .gz or .bcf")
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    index = Path(f"{path}.csi" if _suffix(path) == ".bcf" else f"{path}.tbi")
    with ExitStack() as files:
        index_draft = files.enter_context(published(index)) if write_index else None
        draft = files.enter_context(published(path))
        with bcf.writer(draft, threads) if _suffix(path) == ".bcf" else draft.open("wb") as file:
            yield file
            if is_bgzf(path):
                file.write(bgzf.END_MARKER)
        if index_draft:
            _write_index(draft, index_draft, index.suffix)
    # An index of the file that was replaced would give wrong records.
    for stale in {Path(f"{path}{suffix}") for suffix in _INDEXES} - {index_draft and index}:
        stale.unlink(missing_ok=True)
