"""What counts as a CADD PHRED value, wherever it comes from."""

from math import nan

from annotator.errors import InputError

PHRED_RULE = "a number from 0 to 99"


def is_phred(value: float) -> bool:
    """CADD caps PHRED at 99. A negative value is a raw score, and a larger one is no CADD."""
    return 0 <= value < 100


def read_phred(text: str | bytes, name: str) -> float:
    """Reads the value of the field `name`. Gives NaN for anything that PHRED cannot be."""
    try:
        value = float(text)
    except ValueError:
        return nan
    if value < 0 and "PHRED" not in name:
        raise InputError(f"{name} holds {value}, so it is a raw CADD score; GAE_CADD needs PHRED")
    return value if is_phred(value) else nan
