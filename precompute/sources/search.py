"""Searches a protein database with DIAMOND, and writes each query's hits as an A3M file."""

import shutil
import subprocess
from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from annotator.errors import InputError
from annotator.support.files import published
from precompute.sources.alignments import DASH, MOST_MEMBERS

SETTINGS = ("--mid-sensitive", "-k", str(MOST_MEMBERS), "-e", "1e-5", "--masking", "0")
COLUMNS = ("qseqid", "sseqid", "qstart", "qseq_gapped", "sseq_gapped")


def hit_row(length: int, start: int, query: str, hit: str) -> str:
    """Gives a local alignment's hit on all of the query's residues. `start` counts from 1.

    >>> hit_row(8, 3, "AC-DE", "A-WDQ")
    '--A-DQ--'
    """
    ours, theirs = (np.frombuffer(each.encode(), np.uint8) for each in (query, hit))
    return ("-" * (start - 1) + theirs[ours != DASH].tobytes().decode()).ljust(length, "-")


def write_hits(queries: Mapping[str, str], hits: Iterable[str], folder: Path) -> int:
    """Writes a file for each query that has lines of COLUMNS, and gives how many did."""
    count = 0
    for name, own in groupby(map(str.split, hits), key=lambda fields: fields[0]):
        protein = queries[name]
        rows = (
            f">{member}\n{hit_row(len(protein), int(start), query, hit)}\n"
            for _, member, start, query, hit in own
        )
        with published(folder / f"{name}.a3m") as draft:
            draft.write_text(f">{name}\n{protein}\n{''.join(rows)}")
        count += 1
    return count


def _diamond(*arguments: object) -> None:
    done = subprocess.run(["diamond", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
        raise InputError(f"DIAMOND failed: {reason}")


def search(queries: Mapping[str, str], database: Path, folder: Path, threads: int) -> int:
    """Searches a FASTA file for the proteins, by name. Gives how many have any homologue."""
    if not shutil.which("diamond"):
        raise InputError("searching needs DIAMOND 2 on the PATH, as `diamond`")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".") as temporary:
        asked, indexed, hits = (Path(temporary, name) for name in ("q.fa", "db.dmnd", "hits.tsv"))
        asked.write_text("".join(f">{name}\n{protein}\n" for name, protein in queries.items()))
        _diamond("makedb", "--in", database.resolve(), "-d", indexed.resolve(), "-p", threads)
        files = "-q", asked.resolve(), "-d", indexed.resolve(), "-o", hits.resolve()
        _diamond("blastp", *files, *SETTINGS, "-p", threads, "--outfmt", 6, *COLUMNS)
        with hits.open() as lines:
            return write_hits(queries, lines, folder)
