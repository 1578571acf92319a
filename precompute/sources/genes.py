"""Reads a list of genes or transcripts, typed by hand or saved from a spreadsheet."""

import csv
import re
from pathlib import Path

from annotator.errors import InputError
from precompute.text import open_text

# The titles of a table's column of names, the most telling first; letters only.
TITLES = (
    *("genesymbol", "genesymbols", "hgncsymbol", "approvedsymbol", "hugosymbol", "symbol"),
    *("gene", "genes", "genename", "genenames", "transcript", "transcripts", "transcriptid"),
)
NAME = re.compile(r"[A-Z][A-Z0-9_.@-]*")
DELIMITERS = "\t;,"

Cell = tuple[int, str]  # a line's number, and text from it


def _titled_column(lines: list[str]) -> list[Cell] | None:
    for number, line in enumerate(lines, 1):
        delimiter = max(DELIMITERS, key=line.count)
        header = next(csv.reader([line], delimiter=delimiter), [])
        titles = [re.sub("[^a-z]", "", cell.lower()) for cell in header]
        if found := [titles.index(title) for title in TITLES if title in titles]:
            # A comment is a header only if it has columns, as in MANE's summary.
            if line.startswith("#") and len(header) == 1:
                continue
            rows = csv.reader(lines[number:], delimiter=delimiter, skipinitialspace=True)
            return [
                (number + rows.line_num, row[found[0]])
                for row in rows
                if len(row) > found[0] and not row[0].startswith("#")
            ]
    return None


def read_gene_list(path: Path) -> list[str]:
    """Each name once, in upper case and in the file's order."""
    try:
        with open_text(path) as text:
            lines = list(text)
        if any("\0" in line for line in lines):
            raise InputError(f"{path} is not UTF-8 text; save it as CSV or plain text in UTF-8")
        cells = _titled_column(lines)
    except (csv.Error, EOFError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    names = []
    for number, cell in enumerate(lines, 1) if cells is None else cells:
        for word in re.split(f"[{DELIMITERS}]", cell.partition("#")[0]):
            if name := word.strip().strip("\"'").strip():
                if not NAME.fullmatch(name.upper()):
                    raise InputError(
                        f"{path}: line {number}: {name[:40]!r} is not a gene or transcript; "
                        "give one a line, or a table with a column titled 'gene'"
                    )
                names.append(name.upper())
    if not names:
        raise InputError(f"{path} names no gene")
    return list(dict.fromkeys(names))
