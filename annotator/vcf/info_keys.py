"""Searches much INFO text at once for a few keys, so that most records need not be parsed.

A key is known by its ending: the eight bytes up to its `=`, as one word without letter case. A
longer key that ends alike is found too, so a find means only that the key may be there.
"""

from collections.abc import Iterable

import numpy as np

from annotator.support.arrays import Array
from annotator.vcf.bits import unaligned_words

ENDING = 8  # bytes
_WITHOUT_CASE = 0xDFDFDFDFDFDFDFDF  # the bit 0x20 is all that tells `a` from `A`


def key_endings(text: Array) -> tuple[Array, Array]:
    """Gives the place of each `=`, and its ending. The text's first seven bytes are no sign."""
    signs = np.flatnonzero(text[ENDING - 1 :] == ord("="))
    return signs + (ENDING - 1), unaligned_words(text)[signs] & np.uint64(_WITHOUT_CASE)


def may_be_of(endings: Array, keys: Iterable[str]) -> Array:
    """Marks the endings that fit any of the keys."""
    fitting = np.zeros(len(endings), bool)
    for key in keys:
        ending = f"{key}=".encode()[-ENDING:]
        before_key = 8 * (ENDING - len(ending))  # bits
        fitting |= endings >> before_key == int.from_bytes(ending, "little") & _WITHOUT_CASE
    return fitting
