"""Reads a table with named columns into a data frame, as `lookup` reads its own."""

import io
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from annotator.errors import InputError, within
from annotator.spreadsheets import cells, layout
from precompute.support.text import read_text


def column_name(cell: str) -> str:
    """Gives the name by which a header's cell is known.

    >>> column_name("#CADD.PHRED")
    'cadd_phred'
    """
    return re.sub("[ .-]", "_", cell.strip("# ").lower())


def read_table(path: Path, *layouts: Sequence[str]) -> pd.DataFrame:
    """Reads the rows below a header that has all the columns of one of the layouts.

    Rows are indexed by their line's number. Everything is text, because `NA` is a peptide.
    """

    def known(row: list[str]) -> int:
        names = {*map(column_name, row)}
        return max((len(layout) for layout in layouts if names.issuperset(layout)), default=0)

    text = io.StringIO(read_text(path), newline=None)
    with within(path):
        if not (sheet := layout.read(text, known)):
            wanted = " or ".join(", ".join(layout) for layout in layouts)
            raise InputError(f"it needs a header with the columns {wanted}")
        names, rows = [*map(column_name, sheet.header)], {}
        if repeated := [name for name in names if name and names.count(name) > 1]:
            raise InputError(f"two columns are named {repeated[0]}")
        for line, row in sheet.rows():
            with within(f"line {line}"):
                layout.check_width(row, len(names))
            rows[line] = (row + [""] * len(names))[: len(names)]
    table = pd.DataFrame([*rows.values()], [*rows], names, dtype=str)
    return table.drop(columns="", errors="ignore")


def read_rows(path: Path, *columns: str) -> list[tuple[str, ...]]:
    """Reads some columns of a table, a row at a time."""
    return [*read_table(path, columns)[[*columns]].itertuples(index=False, name=None)]


def parsed(
    path: Path, column: pd.Series, read: Callable[[str], object], empty: object
) -> pd.Series:
    """Reads a column of `read_table` as values of the type of `empty`."""
    values = {}
    for line, text in column.drop_duplicates().items():
        with within(f"{path}: line {line}"):
            values[text] = empty if cells.is_empty(text) else read(text)
    return column.map(values).astype(type(empty))
