"""Reads text and FASTA files, which may be gzipped."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from annotator.errors import InputError


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    opener = gzip.open if path.suffix.lower() in (".gz", ".bgz") else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as text:
            yield text
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is cut short or damaged: {error}") from None


def read_text(path: Path) -> str:
    with open_text(path) as text:
        return text.read()


def fasta_records(text: Iterable[str], source: object) -> Iterator[tuple[str, str]]:
    """Gives each record's header, and its letters as written but without white space."""
    header, lines = None, list[str]()
    for number, line in enumerate(text, 1):
        line = line.strip()
        if line.startswith(">"):
            if header is not None:
                yield header, "".join(lines)
            header, lines = line[1:].strip(), []
        elif line and not line.startswith((";", "#")):
            if header is None:
                raise InputError(
                    f"{source}: line {number} comes before any FASTA '>' line; "
                    "the file must be FASTA, in plain UTF-8"
                )
            lines.append("".join(line.split()))
    if header is None:
        raise InputError(f"{source} has no FASTA record")
    yield header, "".join(lines)


def read_fasta(path: Path) -> Iterator[tuple[str, str]]:
    """Gives each record's id and its upper-case sequence."""
    with open_text(path) as text:
        for header, sequence in fasta_records(text, path):
            yield (header.split() or [""])[0], sequence.upper()
