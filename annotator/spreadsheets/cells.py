"""Reads the values in a table's cells, however a spreadsheet or a data frame shows them."""

import re
from contextlib import suppress
from functools import lru_cache

from annotator.errors import InputError
from annotator.genome.contigs import assembly_named_in
from annotator.scoring.phred import PHRED_RULE, is_phred

_EMPTY = {"", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none"}


def is_empty(text: str) -> bool:
    return text.lower() in _EMPTY


def assembly(text: str) -> str | None:
    """Reads the name of an assembly, and gives None for one that is unknown or in doubt.

    >>> [assembly(text) for text in ("hg19", "GRCh38.p14", "37", "GRCh38?")]
    ['GRCh37', 'GRCh38', 'GRCh37', None]
    """
    return None if "?" in text else assembly_named_in(re.sub(r"^3[78]\b", r"GRCh\g<0>", text))


@lru_cache(1024)
def chromosome(text: str) -> str:
    """Mends a chromosome that was saved as a number, such as `17.0`."""
    return re.sub(r"^(\d+)[.,]00?$", r"\1", text)


def position(text: str) -> str:
    """Gives a position's digits. One that a spreadsheet has rounded is an error."""
    if text.isdecimal():
        return text
    if match := re.fullmatch(r"(\d{1,3}(?:[,.'\u2019 ]\d{3})+|\d+)(?:[.,]00?)?", text):
        return re.sub(r"\D", "", match[1])
    match = re.fullmatch(r"(\d)[.,](\d+)[eE]\+?(\d\d?)", text)
    if match and len(match[2].rstrip("0")) == int(match[3]):
        return match[1] + match[2].rstrip("0")
    raise InputError(f"the position {text!r} is not a whole number, written in full")


def score(text: str) -> float:
    """Reads a score. Scores are small, so a comma is a decimal one."""
    try:
        return float(text.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        raise InputError(f"the score {text!r} is not a number") from None


def phred(text: str) -> float:
    with suppress(InputError):
        if is_phred(value := score(text)):
            return value
    raise InputError(f"its CADD_PHRED {text!r} is not {PHRED_RULE}")
