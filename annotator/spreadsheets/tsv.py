"""Writes TSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_NUMBER = re.compile(r"[-+]?[\d.,]*([eE][-+]?\d+)?")
# A cell that starts with a space, or like a formula without being a dash or a negative integer.
_ODD_START = re.compile(r"\t(?:[ =+@]|-(?!\d*\t))")


def _inert(text: str) -> str:
    """Puts an apostrophe before a cell that starts like a formula, which a sheet would run."""
    text = " ".join(text.split())
    is_formula = text.startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def _is_plain(line: str) -> bool:
    """Says whether some cells, joined by tabs, surely need neither quoting nor `_inert`."""
    if '"' in line or "  " in line or " \t" in (bounded := f"\t{line}\t"):
        return False
    return line.replace("\t", " ").isprintable() and not _ODD_START.search(bounded)


def as_tsv(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, "excel-tab", lineterminator="\n")
    for row in rows:
        line = "\t".join(row)
        if line and line.count("\t") == len(row) - 1 and _is_plain(line):
            text.write(line + "\n")  # as most are, and far quicker
        else:
            writer.writerow(map(_inert, row))
    return text.getvalue().encode("utf-8", "surrogateescape")
