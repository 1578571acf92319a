"""Reads a list of genes or transcripts, typed by hand or saved from a spreadsheet."""

import re
from itertools import chain
from pathlib import Path
from typing import TextIO

from annotator.errors import InputError, within
from annotator.spreadsheets import containers, layout

# The titles of a table's column of names, the most telling first.
TITLES = (
    *("genesymbol", "genesymbols", "hgncsymbol", "approvedsymbol", "hugosymbol", "symbol"),
    *("gene", "genes", "genename", "genenames", "transcript", "transcripts", "transcriptid"),
)
NAME = re.compile(r"[A-Z][A-Z0-9_.@-]*")


def _column(row: list[str]) -> int | None:
    keys = [*map(layout.key, row)]
    return next((keys.index(title) for title in TITLES if title in keys), None)


def _is_header(row: list[str]) -> bool:
    """Says whether a row has a titled column. A comment must be a whole row, as in MANE."""
    if (column := _column(row)) is None or "#" in "".join(row[:column]).lstrip("#"):
        return False
    return len(row) > 1 or not row[0].startswith("#")


def _cells(text: TextIO) -> list[tuple[int, str]]:
    """Gives the titled column's cells, or else whole lines, each after its line's number."""
    if not (sheet := layout.read(text, _is_header)):
        return list(enumerate(containers.rewound(text), 1))
    column = _column(sheet.header) or 0
    rows = (each for each in sheet.rows() if not each[1][0].startswith("#"))
    return [(line, row[column]) for line, row in rows if len(row) > column]


def read_gene_list(path: Path) -> list[str]:
    """Gives each name once, in upper case and in the file's order."""
    names = []
    with within(path), path.open("rb") as file, containers.sheets(file) as sheets:
        if len(sheets) > 1:
            raise InputError(f"it has several sheets ({', '.join(sheets)}): keep only one")
        for line, cell in chain.from_iterable(map(_cells, sheets.values())):
            for word in re.split("[\t;,]", cell.partition("#")[0]):
                if name := word.strip().strip("\"'").strip():
                    if not NAME.fullmatch(name.upper()):
                        raise InputError(
                            f"line {line}: {name[:40]!r} is not a gene or transcript; "
                            "give one a line, or a table with a column titled 'gene'"
                        )
                    names.append(name.upper())
    if not names:
        raise InputError(f"{path} names no gene")
    return list(dict.fromkeys(names))
