"""Finds the header and the rows of a table, as people type it or a spreadsheet saves it."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, tee
from typing import NamedTuple, TextIO

from annotator.errors import InputError
from annotator.spreadsheets.containers import BLOCK, rewound

_SEPARATORS = "\t,;|"
_HEADER_WITHIN = 200  # rows

Line = tuple[int, list[str]]  # the number of a row's first line, and its cells
Known = Callable[[list[str]], int]  # how many useful columns a row names; 0 if it is no header


class Sheet(NamedTuple):
    header: list[str]
    text: TextIO
    separator: str
    rows_above: int

    def rows(self) -> Iterator[Line]:
        """Reads the rows below the header that hold anything, and do not repeat it."""
        below = islice(_filled_rows(self.text, self.separator), self.rows_above + 1, None)
        return (row for row in below if row[1] != self.header)


def key(name: str) -> str:
    """Gives a column's name without case or punctuation."""
    return re.sub("[^a-z0-9]", "", name.lower())


def check_width(cells: list[str], width: int) -> None:
    """Refuses a row with too many cells: a separator inside a value has moved those after it."""
    if any(cells[width:]):
        raise InputError(f"it has {len(cells)} cells, and the header has {width}")


def _filled_rows(text: TextIO, separator: str) -> Iterator[Line]:
    lines, again = tee(rewound(text))
    rows, first = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for row in rows:
            if rows.line_num > first + 1:  # a stray quotation mark would swallow these lines
                next(csv.reader(again, rows.dialect, strict=True))
            else:
                next(again)
            if any(cells := [" ".join(cell.split()) for cell in row]):
                yield first + 1, cells
            first = rows.line_num
    except csv.Error as error:
        raise InputError(f"line {first + 1}: a quotation mark is unpaired: {error}") from None


def _sheet(text: TextIO, separators: str, known: Known, fewest: int) -> Sheet | None:
    """Takes for the header the row that names the most columns, with any of the separators.

    Of rows that name equally many, one with a lone cell is taken for a title. A data frame's header
    has an empty cell for its index, which shows its separator even beside a lone name.
    """
    best, found = (fewest - 1, True, True), None
    for separator in separators:
        with suppress(InputError):  # it need not be readable with a wrong separator
            rows = islice(_filled_rows(text, separator), _HEADER_WITHIN)
            for above, (_, cells) in enumerate(rows):
                if (rank := (known(cells), sum(map(bool, cells)) > 1, len(cells) > 1)) > best:
                    best, found = rank, Sheet(cells, text, separator, above)
    return found


def read(text: TextIO, known: Known) -> Sheet | None:
    """Finds a table's header. Gives None if no row is one."""
    if any("\0" in block for block in iter(partial(rewound(text).read, BLOCK), "")):
        raise InputError(
            "it has NUL bytes, like a workbook, an archive or UTF-16: save it as 'CSV UTF-8'"
        )
    # Spaces are a last resort, since titles and names of columns hold them too.
    return _sheet(text, _SEPARATORS, known, 1) or _sheet(text, " ", known, 2)
