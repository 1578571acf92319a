"""Finds the header and the rows of a table, as people type it or a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from annotator.errors import InputError

_SEPARATORS = "\t,;|"
_HEADER_WITHIN = 200  # rows

Line = tuple[int, list[str]]  # the number of a row's first line, and its cells
Known = Callable[[list[str]], int]  # how many useful columns a row names; 0 if it is no header


class Sheet(NamedTuple):
    header: list[str]
    rows: list[Line]  # those below it that hold anything, and do not repeat it
    rows_above: int


def key(name: str) -> str:
    """Gives a column's name without case or punctuation."""
    return re.sub("[^a-z0-9]", "", name.lower())


def check_width(cells: list[str], width: int) -> None:
    """Refuses a row with too many cells: a separator inside a value has moved those after it."""
    if any(cells[width:]):
        raise InputError(f"it has {len(cells)} cells, and the header has {width}")


def _filled_rows(lines: list[str], separator: str) -> Iterator[Line]:
    rows, first = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for row in rows:
            if rows.line_num > first + 1:  # a stray quotation mark would swallow these lines
                next(csv.reader(lines[first : rows.line_num], rows.dialect, strict=True))
            if any(cells := [" ".join(cell.split()) for cell in row]):
                yield first + 1, cells
            first = rows.line_num
    except csv.Error as error:
        raise InputError(f"line {first + 1}: a quotation mark is unpaired: {error}") from None


def _header(lines: list[str], separators: str, known: Known, fewest: int) -> tuple[str, int] | None:
    """Finds the row that names the most columns. Gives its separator, and the rows above it.

    Of rows that name equally many, one with a lone cell is taken for a title. A data frame's header
    has an empty cell for its index, which shows its separator even beside a lone name.
    """
    best, found = (fewest - 1, True, True), None
    for separator in separators:
        with suppress(InputError):  # it need not be readable with a wrong separator
            rows = islice(_filled_rows(lines, separator), _HEADER_WITHIN)
            for above, (_, cells) in enumerate(rows):
                if (rank := (known(cells), sum(map(bool, cells)) > 1, len(cells) > 1)) > best:
                    best, found = rank, (separator, above)
    return found


def read(text: str, known: Known) -> Sheet | None:
    """Reads a table from its header on. Gives None if no row is a header."""
    if "\0" in text:
        raise InputError(
            "it has NUL bytes, like a workbook, an archive or UTF-16: save it as 'CSV UTF-8'"
        )
    lines = io.StringIO(text, newline=None).readlines()
    # Spaces are a last resort, since titles and names of columns hold them too.
    found = _header(lines, _SEPARATORS, known, 1) or _header(lines, " ", known, 2)
    if not found:
        return None
    separator, above = found
    (_, header), *rows = islice(_filled_rows(lines, separator), above, None)
    return Sheet(header, [row for row in rows if row[1] != header], above)
