"""BCF to and from text, by htslib in a process of its own."""

import subprocess
import sys
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO, cast

from annotator.errors import InputError
from annotator.vcf.chunks import Piece, read_pieces, text_of

MAGIC = b"BCF\2"
# pysam holds on to bcftools' messages until the command has ended.
_VIEW = """
import sys, pysam.bcftools
try:
    pysam.bcftools.view("--no-version", *sys.argv[1:], "-", catch_stdout=False)
except pysam.SamtoolsError as error:
    sys.exit(error.value.partition("stderr=")[2] or error.value)
"""


@contextmanager
def _view(options: list[str], failure: str, **streams: Any) -> Iterator[subprocess.Popen[bytes]]:
    with TemporaryFile() as messages:
        command = [sys.executable, "-P", "-c", _VIEW, *options]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=messages, **streams)
        try:
            with suppress(BrokenPipeError):  # its messages say why it stopped reading
                yield process
                cast(IO[bytes], process.stdin).close()
            if process.wait():
                messages.seek(0)
                lines = messages.read().decode(errors="replace").strip().splitlines()
                raise InputError(f"{failure}: {' '.join(lines[-3:])}")
        finally:
            process.kill()
            process.wait()


def as_text(pieces: Iterator[Piece]) -> Generator[Piece, None, None]:
    def feed(pipe: IO[bytes]) -> None:
        with suppress(BrokenPipeError), pipe:
            for piece in pieces:
                pipe.write(text_of(piece))

    with (
        ThreadPoolExecutor(1) as feeder,
        _view(["-Ov"], "the BCF is cut short or damaged", stdout=subprocess.PIPE) as process,
    ):
        fed = feeder.submit(feed, cast(IO[bytes], process.stdin))
        with cast(BinaryIO, process.stdout) as text:
            yield from read_pieces(text)
        fed.result()


@contextmanager
def writer(path: Path, threads: int) -> Iterator[BinaryIO]:
    options = ["-Ob1", "--threads", str(threads - 1)]
    failure = "BCF needs every contig and field declared in the header, and htslib reports"
    with path.open("wb") as file, _view(options, failure, stdout=file) as process:
        yield cast(BinaryIO, process.stdin)
