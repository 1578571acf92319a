"""Leaves to htslib the converting between BCF and text, and the writing of indexes."""

import fcntl
import subprocess
import sys
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import batched
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, cast

from annotator.errors import InputError
from annotator.vcf import bgzf
from annotator.vcf.chunks import PADDING, Chunk, Piece, read_pieces, text_of

# pysam holds on to bcftools' messages until the command has ended.
_VIEW = """
import sys, pysam.bcftools
try:
    pysam.bcftools.view("--no-version", sys.argv[1], "-", catch_stdout=False)
except pysam.SamtoolsError as error:
    sys.exit(error.value.partition("stderr=")[2] or error.value)
"""

_RUN = 16  # blocks, which inflate quicker together

Pump = Callable[[BinaryIO, BinaryIO], None]


def _widen(pipe: BinaryIO) -> None:
    """Lets a pipe hold a megabyte, so that its two ends seldom wait for each other.

    Only Linux can, and only while the user's pipes are within its limit.
    """
    with suppress(AttributeError, OSError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)


@contextmanager
def _view(option: str, failure: str, pump: Pump) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """Runs `bcftools view`, and gives its input and output. `pump` serves one on a thread."""
    with TemporaryFile() as messages, ThreadPoolExecutor(1) as thread:
        command, pipe = [sys.executable, "-P", "-c", _VIEW, option], subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=messages)
        ends = cast(BinaryIO, process.stdin), cast(BinaryIO, process.stdout)
        try:
            for end in ends:
                _widen(end)
            pumped = thread.submit(pump, *ends)
            with suppress(BrokenPipeError):  # the pump or the messages say why it stopped reading
                yield ends
            pumped.result()
            if process.wait():
                messages.seek(0)
                lines = messages.read().decode(errors="replace").strip().splitlines()
                raise InputError(f"{failure}: {' '.join(lines[-4:])}")
        finally:
            process.kill()
            process.wait()


def as_text(pieces: Iterator[Piece]) -> Generator[Piece]:
    """Converts the pieces of a BCF to those of a VCF."""

    def feed(bcf: BinaryIO, text: BinaryIO) -> None:
        with suppress(BrokenPipeError), bcf:
            runs = batched(pieces, _RUN, strict=False)
            bcf.writelines(Chunk([*run]).text()[:-PADDING].data for run in runs)

    with _view("-Ov", "the BCF is cut short or damaged", feed) as (_, text), text:
        yield from read_pieces(text)


@contextmanager
def as_bcf(file: BinaryIO) -> Iterator[BinaryIO]:
    """Gives a stream that takes VCF text, and writes it to the file as BCF."""

    def drain(text: BinaryIO, bcf: BinaryIO) -> None:
        # Compressed here, because ISA-L is several times quicker than htslib's zlib.
        with bcf, suppress(InputError):  # if it stops short, its messages say why
            file.writelines(bgzf.compress(text_of(piece)) for piece in read_pieces(bcf))
        file.write(bgzf.END_MARKER)

    failure = "BCF needs every contig and field declared in the header, and htslib reports"
    with _view("-Ou", failure, drain) as (text, _), text:
        yield text


def write_index(path: Path, index: Path, suffix: str, threads: int) -> None:
    import pysam.bcftools  # slow to load, and most runs have no use for it

    options = [f"--{suffix[1:]}", "--force", "--threads", str(threads - 1), "--output", str(index)]
    try:
        pysam.bcftools.index(*options, str(path))
    except pysam.utils.SamtoolsError as error:
        raise InputError(
            "the output cannot be indexed: --write-index needs records sorted by position, each "
            "contig's together, and room on the disk. htslib reports: "
            f"{error.value.partition('stderr=')[2].strip()}"
        ) from None
