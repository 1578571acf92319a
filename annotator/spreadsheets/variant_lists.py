"""Reads a list of variants as a spreadsheet saves it."""

import io
import re
from dataclasses import dataclass, field

from annotator.errors import InputError
from annotator.names.variants import genomic_allele
from annotator.spreadsheets import cells, layout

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


def _columns(header: list[str]) -> dict[str, int]:
    """Finds the column of each role. Gives none unless they are enough to name a variant."""
    keys = [*map(layout.key, header)]
    found = {
        role: keys.index(name)
        for role, names in _NAMES.items()
        for name in reversed(names.split())
        if name in keys
    }
    enough = found.keys() & {"change", "variant"} or found.keys() >= set(_GENOMIC)
    return found if enough else {}


def _variant(known: dict[str, str], assembly: str) -> str:
    """Names a row's variant, by its genomic allele if it has one: only that shows a junction."""
    variant = known.get("variant", "")
    if all(role in known for role in _GENOMIC):
        chrom, pos, ref, alt = (known[role] for role in _GENOMIC)
        variant = f"{cells.chromosome(chrom)}-{cells.position(pos)}-{ref}-{alt}"
    if genomic_allele(variant):
        if "assembly" in known and cells.assembly(known["assembly"]) != assembly:
            raise InputError(f"its assembly is {known['assembly']}, and --assembly is {assembly}")
        return variant
    if not (variant := known.get("change", variant)):
        raise InputError("it has no whole variant: REF and ALT need a base each, as in a VCF")
    is_bare = "name" in known and not re.search("[: ]", variant)
    return f"{known['name']}:{variant}" if is_bare else variant


def _row(line: int, texts: list[str], width: int, columns: dict[str, int], assembly: str) -> Row:
    row = Row(line, "", (texts + [""] * width)[:width])
    known = {role: row.cells[i] for role, i in columns.items() if not cells.is_empty(row.cells[i])}
    try:
        layout.check_width(texts, width)
        row.variant = _variant(known, assembly)
        row.cadd = cells.phred(known["cadd"]) if "cadd" in known else None
    except InputError as error:
        row.error = str(error)
    return row


def _words(line: str) -> list[str]:
    """Splits a line that has no header. The FASTA id before a `:p.` may hold any character."""
    if ":p." in line:
        return line.strip(' \t\n,;"').split()
    return re.findall(r'[^\s,;"]+', line)


def read(data: bytes, assembly: str) -> Table:
    """Reads every filled row below the header. Without a header, each line is a variant."""
    text = data.decode("utf-8-sig", "surrogateescape")
    sheet = layout.read(text, lambda row: len(_columns(row)))
    if not sheet:
        lines = enumerate(io.StringIO(text, newline=None), 1)
        listed = ((line, " ".join(_words(words))) for line, words in lines)
        return Table([], [Row(line, variant) for line, variant in listed if variant])
    header, rows, above = sheet
    columns, keys = _columns(header), [*map(layout.key, header)]
    for column in columns.values():
        if keys.count(keys[column]) > 1:
            raise InputError(f"two columns are named {header[column]}")
    return Table(header, [_row(*row, len(header), columns, assembly) for row in rows], above)
