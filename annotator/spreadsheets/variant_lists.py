"""Reads a list of variants as a spreadsheet saves it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TextIO

from annotator.errors import InputError
from annotator.spreadsheets import cells, columns, containers, layout

_BY_NAME = "its position and alleles are not whole, so its name was read on MANE"


@dataclass(slots=True)
class Row:
    line: int
    variant: str
    cells: list[str] = field(default_factory=list)
    cadd: float | None = None
    error: str | None = None
    remark: str | None = None  # on how its cells were read
    caution: str | None = None  # that it may be on the other assembly


@dataclass
class Table:
    header: list[str]
    lines: Iterable[layout.Line]  # those of a file are read as they are asked for, and only once
    row: Callable[[int, list[str]], Row]  # finds the variant of a line
    used_columns: Sequence[int] = ()
    lines_above: int = 0  # with any text, above the header


def _row(
    width: int, found: dict[str, int], assembly: str | None, line: int, texts: list[str]
) -> Row:
    row = Row(line, "", (texts + [""] * width)[:width])
    known = columns.filled(row.cells, found)
    try:
        layout.check_width(texts, width)
        row.variant = columns.variant(known, assembly)
        if "alt" in found or "allele" in found:
            row.remark = _BY_NAME if columns.has_unused_position(known, row.variant) else None
        row.cadd = cells.phred(known["cadd"]) if "cadd" in known else None
    except InputError as error:
        row.error = str(error)
    return row


def _words(line: str) -> list[str]:
    """Splits a line that has no header. The FASTA id before a `:p.` may hold any character."""
    if ":p." in line:
        return line.strip(' \t\n,;"').split()
    return re.findall(r'[^\s,;"]+', line)


def of_variants(variants: Iterable[tuple[int, str]]) -> Table:
    """Gives a table without columns. Each variant comes after its line's number, or 0."""
    lines = ((line, [variant]) for line, variant in variants)
    return Table([], lines, lambda line, texts: Row(line, texts[0]))


def _listed(lines: Iterable[str]) -> Table:
    listed = ((line, " ".join(_words(words))) for line, words in enumerate(lines, 1))
    return of_variants((line, variant) for line, variant in listed if variant)


def _used_columns(sheet: layout.Sheet) -> list[int]:
    """Leaves out the columns that have neither a name nor any cell."""
    empty = {column for column, name in enumerate(sheet.header) if not name}
    rows = sheet.rows()
    while empty and (row := next(rows, None)):
        empty -= {column for column, cell in enumerate(row[1]) if cell}
    return [column for column in range(len(sheet.header)) if column not in empty]


def _tabled(sheet: layout.Sheet, assembly: str | None) -> Table:
    header = sheet.header
    found, keys = columns.find(header), [*map(layout.key, header)]
    for column in found.values():
        if keys.count(keys[column]) > 1:
            raise InputError(f"two columns are named {header[column]}")
    used, row = _used_columns(sheet), partial(_row, len(header), found, assembly)
    return Table(header, sheet.rows(), row, used, sheet.rows_above)


def read(texts: Mapping[str, TextIO], assembly: str | None) -> Table:
    """Takes a file's `containers.sheets`. Without a header, each line is a variant.

    `assembly` is the one that the user asked for, if any. A row must not name another.
    """
    sheets = {
        name: layout.read(text, lambda row: len(columns.find(row))) for name, text in texts.items()
    }
    tables = {name: sheet for name, sheet in sheets.items() if sheet}
    if len(names := tables or texts) > 1:
        raise InputError(f"several sheets may hold variants ({', '.join(names)}): keep only one")
    if tables:
        return _tabled(next(iter(tables.values())), assembly)
    return _listed(line for text in texts.values() for line in containers.rewound(text))
