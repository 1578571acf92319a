"""Writes TSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable

_NUMBER = re.compile(r"[-+]?[\d.,]*([eE][-+]?\d+)?")


def _inert(text: str) -> str:
    """Puts an apostrophe before a cell that starts like a formula, which a sheet would run."""
    text = " ".join(text.split())
    is_formula = text.startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def as_tsv(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, "excel-tab", lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return text.getvalue().encode("utf-8", "surrogateescape")
