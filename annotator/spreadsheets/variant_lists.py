"""Reads a list of variants as a spreadsheet saves it."""

import io
import re
from dataclasses import dataclass, field

from annotator.errors import InputError
from annotator.spreadsheets import cells, columns, containers, layout

_BY_NAME = "its position and alleles are not whole, so its name was read on MANE"


@dataclass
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
    rows: list[Row]
    lines_above: int = 0  # with any text, above the header


def _row(
    line: int, texts: list[str], width: int, found: dict[str, int], assembly: str | None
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


def _listed(text: str) -> Table:
    lines = enumerate(io.StringIO(text, newline=None), 1)
    listed = ((line, " ".join(_words(words))) for line, words in lines)
    return Table([], [Row(line, variant) for line, variant in listed if variant])


def _tabled(sheet: layout.Sheet, assembly: str | None) -> Table:
    header, rows, above = sheet
    found, keys = columns.find(header), [*map(layout.key, header)]
    for column in found.values():
        if keys.count(keys[column]) > 1:
            raise InputError(f"two columns are named {header[column]}")
    return Table(header, [_row(*row, len(header), found, assembly) for row in rows], above)


def read(data: bytes, assembly: str | None) -> Table:
    """Reads every filled row below the header. Without a header, each line is a variant.

    `assembly` is the one that the user asked for, if any. A row must not name another.
    """
    texts = {name: text for name, text in containers.texts(data).items() if text.strip()}
    sheets = {
        name: layout.read(text, lambda row: len(columns.find(row))) for name, text in texts.items()
    }
    tables = {name: sheet for name, sheet in sheets.items() if sheet}
    if len(names := tables or texts) > 1:
        raise InputError(f"several sheets may hold variants ({', '.join(names)}): keep only one")
    if tables:
        return _tabled(next(iter(tables.values())), assembly)
    return _listed("".join(texts.values()))
