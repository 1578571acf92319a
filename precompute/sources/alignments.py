"""Reads alignments, each on its query's residues, from wherever users keep them."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import numpy as np

from annotator.arrays import Array
from annotator.errors import InputError
from precompute.sources.archives import Member, Walk, skipping
from precompute.sources.records import Alignment, Complain
from precompute.text import fasta_records

SUFFIXES = (".fa", ".fasta", ".faa", ".fas", ".afa", ".mfa", ".aln", ".a2m", ".a3m", ".json")
MOST_MEMBERS = 300
HUMAN_PROTEIN = re.compile(r"ENSP\d")  # other species have letters before the P
ANNOTATIONS = ("ss_pred", "ss_conf", "ss_dssp", "sa_dssp")  # HH-suite's rows that are no proteins
GAP, STOP, UNKNOWN = b"-*X"

_SPELLINGS = dict(zip(ascii_lowercase + ".~?", ascii_uppercase + "--X", strict=True))
_SPELLINGS |= {letter: letter for letter in ascii_uppercase + "-*"}
_LETTERS = bytes(ord(_SPELLINGS.get(chr(byte), "\0")) for byte in range(256))
_INSERTIONS = (ascii_lowercase + ".\0").encode()  # ColabFold ends its A3M with a NUL

Row = tuple[str, str]  # a name and its letters, as written


def _matrix(rows: list[Row]) -> Array:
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
    columns = np.flatnonzero(matrix[query] != GAP)
    if len(columns) and matrix[query, columns[-1]] == STOP:
        columns = columns[:-1]
    if not len(columns):
        raise InputError(f"the query, {rows[query][0]}, has no residues")
    letters = matrix.take(columns, axis=1)
    letters[letters == STOP] = UNKNOWN
    members = np.delete(np.arange(len(rows)), query)
    if len(members) > MOST_MEMBERS:
        differences = np.count_nonzero(letters != letters[query], axis=1)[members]
        members = np.sort(members[differences.argsort(kind="stable")[:MOST_MEMBERS]])
    names = [rows[member][0] for member in members.tolist()]
    return Alignment(name, letters[query].tobytes().decode(), names, letters[members])


def _of_human_proteins(rows: list[Row]) -> Iterator[Alignment]:
    if queries := [number for number, (name, _) in enumerate(rows) if HUMAN_PROTEIN.match(name)]:
        matrix = _matrix(rows)
        yield from (_alignment(rows, matrix, query, rows[query][0]) for query in queries)


def tree_rows(reply: Any) -> list[Row]:
    """The leaves of a gene tree from Ensembl's REST service."""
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
    except (LookupError, TypeError, AttributeError):
        raise InputError("not an Ensembl gene tree with aligned protein sequences") from None
    return rows


def _fasta_rows(lines: Iterable[str], source: Path) -> list[Row]:
    rows = (((head.split() or [""])[0], letters) for head, letters in fasta_records(lines, source))
    return [row for row in rows if row[0] not in ANNOTATIONS]


def _parse(member: Member, complain: Complain) -> Iterator[Alignment]:
    def of_tree(lines: list[str]) -> Iterator[Alignment]:
        if any(map(str.strip, lines)):
            with skipping(member.path, complain):
                yield from _of_human_proteins(_fasta_rows(lines, member.path))

    with io.TextIOWrapper(member.stream, "utf-8-sig", "replace") as text:
        if member.suffix == ".json":
            yield from _of_human_proteins(tree_rows(json.load(text)))
            return
        lines, compara = list[str](), False
        for line in text:
            if line.startswith("//"):  # Compara's bulk file has this between its trees
                yield from of_tree(lines)
                lines, compara = [], True
            else:
                lines.append(line)
    if compara:
        yield from of_tree(lines)
        return
    rows = _fasta_rows(lines, member.path)
    if len(rows) < 2:
        raise InputError("not an alignment: it has fewer than two sequences")
    yield _alignment(rows, _matrix(rows), 0, member.stem)


def read_alignments(path: Path, complain: Complain) -> Iterator[Alignment]:
    """From aligned FASTA, A3M or Ensembl's gene trees, or a folder or tar of them."""
    return Walk("alignment", SUFFIXES, partial(_parse, complain=complain), complain).records(path)
