"""Reads a list of variants as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from annotator.errors import InputError
from annotator.variants import genomic_allele
from annotator.vcf.assembly import named_in

# What a column may be called, without case or punctuation. Of several, the earliest here is read.
_NAMES = {
    "chrom": "chrom chr chromosome contig",
    "pos": "pos position start startposition",
    "ref": "ref reference refallele referenceallele",
    "alt": "alt alternate alternative altallele alternateallele alternativeallele",
    "name": "transcript transcriptid gene genesymbol genename symbol hugosymbol",
    "change": "hgvsp hgvspshort proteinchange aachange aminoacidchange protein",
    "variant": "variant variants variantid hgvs mutation change",
    "cadd": "caddphred",
    "assembly": "assembly genomebuild ncbibuild build",
}
_GENOMIC = ("chrom", "pos", "ref", "alt")
_SEPARATORS = "\t,;| "
EMPTY = ("", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none")
_HEADER_WITHIN = 200  # rows


@dataclass
class Row:
    line: int
    variant: str
    cells: list[str] = field(default_factory=list)
    cadd: float | None = None
    error: str | None = None
    caution: str | None = None


@dataclass
class Table:
    header: list[str]
    rows: list[Row]
    lines_above: int = 0  # with any text, above the header


def _key(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())


def _columns(header: list[str]) -> dict[str, int]:
    """By role; none unless they are enough to name a variant."""
    keys = [_key(name) for name in header]
    found = {
        role: keys.index(name)
        for role, names in _NAMES.items()
        for name in reversed(names.split())
        if name in keys
    }
    enough = found.keys() & {"change", "variant"} or found.keys() >= set(_GENOMIC)
    return found if enough else {}


def _filled_rows(text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Each after the number of its last line."""
    lines = io.StringIO(text, newline=None)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for row in rows:
            if any(cells := [" ".join(cell.split()) for cell in row]):
                yield rows.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {rows.line_num}: a quotation mark is unpaired: {error}") from None


def _header(text: str) -> tuple[str, int] | None:
    """The separator and the first line with the most known columns: a title may hold one too."""
    most, found = 0, None
    for separator in _SEPARATORS:
        if separator == " ":  # a last resort, since titles and names of columns hold spaces too
            most = len(_NAMES) if found else 1
        with suppress(InputError):  # it need not be readable with a wrong separator
            for line, cells in islice(_filled_rows(text, separator, strict=False), _HEADER_WITHIN):
                if (known := len(_columns(cells))) > most:
                    most, found = known, (separator, line)
    return found


def position(text: str) -> str:
    """A whole number, however a spreadsheet shows it, unless it has lost digits."""
    if match := re.fullmatch(r"(\d{1,3}(?:[,.'\u2019 ]\d{3})+|\d+)(?:[.,]00?)?", text):
        return re.sub(r"\D", "", match[1])
    match = re.fullmatch(r"(\d)[.,](\d+)[eE]\+?(\d\d?)", text)
    if match and len(match[2].rstrip("0")) == int(match[3]):
        return match[1] + match[2].rstrip("0")
    raise InputError(f"the position {text!r} is not a whole number, written in full")


def _variant(cells: dict[str, str], assembly: str) -> str:
    """The genomic spelling, where there is one: only that shows a nearby splice junction."""
    variant = cells.get("variant", "")
    if all(role in cells for role in _GENOMIC):
        chrom, pos, ref, alt = (cells[role] for role in _GENOMIC)
        variant = f"{chrom.removesuffix('.0')}-{position(pos)}-{ref}-{alt}"
    if genomic_allele(variant):
        if "assembly" in cells and named_in(cells["assembly"]) != assembly:
            raise InputError(f"its assembly is {cells['assembly']}, and --assembly is {assembly}")
        return variant
    if not (variant := cells.get("change", variant)):
        raise InputError("it has no whole variant: REF and ALT need a base each, as in a VCF")
    is_bare = "name" in cells and not re.search("[: ]", variant)
    return f"{cells['name']}:{variant}" if is_bare else variant


def phred(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (value := float(text.replace(",", "."))) < 100:
            return value
    raise InputError(f"its CADD_PHRED {text!r} is not a number from 0 to 99")


def _row(line: int, cells: list[str], width: int, columns: dict[str, int], assembly: str) -> Row:
    row = Row(line, "", (cells + [""] * width)[:width])
    known = {role: row.cells[i] for role, i in columns.items() if row.cells[i].lower() not in EMPTY}
    try:
        if any(cells[width:]):
            raise InputError(f"it has {len(cells)} cells, and the header has {width}")
        row.variant = _variant(known, assembly)
        row.cadd = phred(known["cadd"]) if "cadd" in known else None
    except InputError as error:
        row.error = str(error)
    return row


def read(data: bytes, assembly: str) -> Table:
    """Every row below the header that holds anything. Without a header, a line is a variant."""
    text = data.decode("utf-8-sig", "surrogateescape")
    if "\0" in text:
        raise InputError("it is a workbook, compressed or UTF-16: save it as 'CSV UTF-8'")
    found = _header(text)
    if not found:
        lines = enumerate(io.StringIO(text, newline=None), 1)
        listed = ((line, " ".join(re.split(r'[\s,;"]+', cells)).strip()) for line, cells in lines)
        return Table([], [Row(line, variant) for line, variant in listed if variant])
    rows = list(_filled_rows(text, found[0], strict=True))
    above = sum(line < found[1] for line, _ in rows)
    (_, header), *body = rows[above:]
    columns, keys = _columns(header), [_key(name) for name in header]
    for column in columns.values():
        if keys.count(keys[column]) > 1:
            raise InputError(f"line {found[1]}: two columns are named {header[column]}")
    body = [(line, cells) for line, cells in body if cells != header]
    return Table(header, [_row(*row, len(header), columns, assembly) for row in body], above)
