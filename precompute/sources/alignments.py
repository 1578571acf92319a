"""Reads alignments, each on its query's residues, from wherever users keep them."""

import io
import json
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase
from typing import Any, TextIO

import numpy as np

from annotator.errors import InputError
from annotator.support.arrays import Array
from precompute.sources.archives import Member, Walk, skipping
from precompute.sources.records import Alignment, Complain
from precompute.support.text import fasta_records

SUFFIXES = (".fa", ".fasta", ".faa", ".fas", ".afa", ".mfa", ".aln", ".a2m", ".a3m", ".json")
MOST_MEMBERS = 300
HUMAN_PROTEIN = re.compile(r"ENSP\d")  # other species have letters before the P
_HUMAN_RECORD = re.compile(r"^\s*>\s*ENSP\d.*\n([^>]*)", re.M)
_BETWEEN_TREES = re.compile(r"\n//.*")  # in Compara's bulk file
_READ = 1 << 20
ANNOTATIONS = ("ss_pred", "ss_conf", "ss_dssp", "sa_dssp")  # HH-suite's rows that are no proteins
DASH, STOP, ANY_RESIDUE = b"-*X"

_SPELLINGS = dict(zip(ascii_lowercase + ".~?", ascii_uppercase + "--X", strict=True))
_SPELLINGS |= {letter: letter for letter in ascii_uppercase + "-*"}
_LETTERS = bytes(ord(_SPELLINGS.get(chr(byte), "\0")) for byte in range(256))
_INSERTIONS = (ascii_lowercase + ".\0").encode()  # ColabFold ends its A3M with a NUL

Row = tuple[str, str]  # a name and its letters, as written
Wanted = Callable[[str], bool]  # says of a query's sequence whether its alignment is of any use


def _matrix(rows: list[Row]) -> Array:
    """Gives the rows as upper-case bytes, without A3M's insertions."""
    texts = [letters.encode() for _, letters in rows]
    if len(set(map(len, texts))) > 1:  # A3M, whose lower case lies between the columns
        texts = [text.translate(None, _INSERTIONS) for text in texts]
    for (name, letters), text in zip(rows, texts, strict=True):
        if len(text) != len(texts[0]) or not text:
            raise InputError(
                f"not an alignment: {name} has {len(letters)} columns "
                f"and {rows[0][0]} has {len(rows[0][1])}"
            )
    matrix = np.frombuffer(b"".join(texts).translate(_LETTERS), np.uint8).reshape(len(rows), -1)
    if not matrix.all():
        row, column = np.argwhere(matrix == 0)[0]
        raise InputError(f"column {column + 1} of {rows[row][0]} is neither a residue nor a gap")
    return matrix


def _alignment(rows: list[Row], matrix: Array, query: int, name: str) -> Alignment:
    """Keeps the query's columns, and the rows that are most like it."""
    columns = np.flatnonzero(matrix[query] != DASH)
    if len(columns) and matrix[query, columns[-1]] == STOP:
        columns = columns[:-1]
    if not len(columns):
        raise InputError(f"the query, {rows[query][0]}, has no residues")
    letters = matrix.take(columns, axis=1)
    letters[letters == STOP] = ANY_RESIDUE
    members = np.delete(np.arange(len(rows)), query)
    if len(members) > MOST_MEMBERS:
        differences = np.count_nonzero(letters != letters[query], axis=1)[members]
        members = np.sort(members[differences.argsort(kind="stable")[:MOST_MEMBERS]])
    names = [rows[member][0] for member in members.tolist()]
    return Alignment(name, letters[query].tobytes().decode(), names, letters[members])


def _ungapped(letters: str) -> str:
    return re.sub("[^A-Z]+", "", letters.upper())


def _of_human_proteins(rows: list[Row], wanted: Wanted) -> Iterator[Alignment | None]:
    matrix = cache(lambda: _matrix(rows))
    for query, (name, letters) in enumerate(rows):
        if HUMAN_PROTEIN.match(name):
            yield _alignment(rows, matrix(), query, name) if wanted(_ungapped(letters)) else None


def tree_rows(reply: Any) -> list[Row]:
    """Gives the leaves of a gene tree from Ensembl's REST service."""
    try:
        rows, nodes = [], [reply["tree"]]
        while nodes:
            node = nodes.pop()
            if "children" in node:
                nodes += reversed(node["children"])
            else:
                protein = node["sequence"]
                name, letters = protein["id"][0]["accession"], protein["mol_seq"]["seq"]
                rows.append((name.strip(), letters.strip()))
    except LookupError, TypeError, AttributeError:
        raise InputError("not an Ensembl gene tree with aligned protein sequences") from None
    return rows


def _fasta_rows(text: str, source: Path) -> Iterator[Row]:
    records = fasta_records((line[0] for line in re.finditer(".*\n?", text)), source)
    rows = (((head.split() or [""])[0], letters) for head, letters in records)
    return (row for row in rows if row[0] not in ANNOTATIONS)


def _sections(text: TextIO) -> Iterator[str]:
    """Gives the stretches between `//` lines, and holds only one at a time."""
    waiting = list[str]()
    while block := text.read(_READ):
        # The line end goes in front, where the next section's `//` may follow it.
        first, *later = _BETWEEN_TREES.split("\n" + (block + text.readline()).removesuffix("\n"))
        waiting.append(first)
        for section in later:
            yield "".join(waiting)[1:]
            waiting = [section]
    yield "".join(waiting)[1:]


def _of_compara_tree(text: str, source: Path, wanted: Wanted) -> Iterator[Alignment | None]:
    queries = [_ungapped(letters) for letters in _HUMAN_RECORD.findall(text)]
    if any(map(wanted, queries)):
        yield from _of_human_proteins([*_fasta_rows(text, source)], wanted)
    elif queries:
        yield None


def _of_first_row(text: str, member: Member, wanted: Wanted) -> Iterator[Alignment | None]:
    later = _fasta_rows(text, member.path)
    rows = list(islice(later, 2))
    if rows and not wanted(_ungapped(rows[0][1])):
        yield from (None for _ in rows[1:])  # a lone sequence is not even an unwanted alignment
    elif len(rows) < 2:
        raise InputError("not an alignment: it has fewer than two sequences")
    else:
        rows += later
        yield _alignment(rows, _matrix(rows), 0, member.stem)


def _parse(member: Member, complain: Complain, wanted: Wanted) -> Iterator[Alignment | None]:
    """Gives None for an alignment that is not wanted, of which only the query has been read."""
    with io.TextIOWrapper(member.stream, "utf-8-sig", "replace") as text:
        if member.suffix == ".json":
            yield from _of_human_proteins(tree_rows(json.load(text)), wanted)
            return
        sections = _sections(text)
        first = list(islice(sections, 2))
        if len(first) == 1:
            yield from _of_first_row(first[0], member, wanted)
            return
        for tree in chain(first, sections):
            with skipping(member.path, complain):
                yield from _of_compara_tree(tree, member.path, wanted)


def read_alignments(
    path: Path, complain: Complain, wanted: Wanted = lambda sequence: True
) -> Iterator[Alignment]:
    """Reads aligned FASTA, A3M or Ensembl's gene trees, or a folder or tar of them."""
    parse = partial(_parse, complain=complain, wanted=wanted)
    return filter(None, Walk("alignment", SUFFIXES, parse, complain).records(path))
