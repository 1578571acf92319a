"""Writes TSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_NUMBER = re.compile(r"[-+]?[\d.,]*([eE][-+]?\d+)?")


# Cells that need no change: negative integers, and single-spaced words that begin no formula.
_PLAIN_ROW = re.compile(r'(?:(?:-\d++|[^\s"=+@-][^\s"]*+(?: [^\s"]++)*+)\t)++')


def _inert(text: str) -> str:
    """Puts an apostrophe before a cell that starts like a formula, which a sheet would run."""
    text = " ".join(text.split())
    is_formula = text.startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def as_tsv(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, "excel-tab", lineterminator="\n")
    for row in rows:
        line = "\t".join(row)
        if line.count("\t") == len(row) - 1 and _PLAIN_ROW.fullmatch(line + "\t"):
            text.write(line + "\n")  # as most are, and far quicker
        else:
            writer.writerow(map(_inert, row))
    return text.getvalue().encode("utf-8", "surrogateescape")
