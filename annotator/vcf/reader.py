"""Opens a VCF of any supported format."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

from annotator.errors import within
from annotator.vcf import bcf, htslib, lines
from annotator.vcf.batch import Load
from annotator.vcf.chunks import Piece, read_pieces, split_header, text_of
from annotator.vcf.header import Header


class Source(NamedTuple):
    """An open VCF: its header, the pieces after it, and the way to make batches of pieces."""

    header: Header
    body: Iterator[Piece]
    batches: Callable[[Iterable[Piece]], Iterator[Load]]
    binary: bool


@contextmanager
def opened(path: Path | None, keep_binary: bool, tidy: bool, threads: int = 1) -> Iterator[Source]:
    """Opens a path, or standard input for None. BCF is read as text unless `keep_binary`.

    With `tidy`, a byte-order mark and blank lines are left out: htslib cannot read them.
    """
    crowded = threads > 2
    with within(path or "standard input"), ExitStack() as stack:
        stream: BinaryIO = stack.enter_context(path.open("rb")) if path else sys.stdin.buffer
        pieces = read_pieces(stream)
        first = text_of(next(pieces, b""))
        pieces = chain([first] if first else [], pieces)
        if keep_binary and first.startswith(bcf.MAGIC):
            text, body = bcf.split_header(pieces)
            header = Header(text)
            yield Source(header, body, partial(bcf.batches, header, crowded), binary=True)
            return
        if first.startswith(b"BCF"):
            pieces = stack.enter_context(closing(htslib.as_text(pieces)))
        text, body = split_header(pieces)
        header = Header(text, tidy)
        batches = partial(lines.batches, header.columns, tidy, crowded)
        yield Source(header, body, batches, binary=False)
