"""Short texts as fixed-width arrays, which NumPy joins without holding the interpreter's lock."""

from collections.abc import Sequence

import numpy as np

from annotator.support.arrays import Array, divided

WIDEST = 64  # a column with a longer text holds objects, or that one would widen every row
ALL = slice(None)  # the rows
_LONG = b"\1"
_PAIRS = np.array([b"%02d" % number for number in range(100)])
FOUR_DIGITS = np.add.outer(_PAIRS, _PAIRS).ravel()  # b"0000" to b"9999"
_LEADING = np.strings.lstrip(FOUR_DIGITS, b"0")  # the same at the start of a number

# Some rows, and their texts or one text for them all. No text holds NUL, the padding, or _LONG.
Piece = tuple[Array | slice, Array | bytes]


def packed(texts: Sequence[bytes]) -> Array:
    """Gives the texts as an array: of fixed width, unless one of them is long."""
    return np.array(texts, "S" if max(map(len, texts), default=0) <= WIDEST else object)


def numerals(numbers: Array) -> Array:
    """Gives positive numbers as texts, which are looked up four digits at a time.

    >>> numerals(np.array([7, 10_000, 120_003_400])).tolist()
    [b'7', b'10000', b'120003400']
    """
    if numbers.max(initial=0) < len(FOUR_DIGITS):
        return _LEADING.take(numbers)
    high, low = divided(numbers, len(FOUR_DIGITS))
    return numerals(high) + np.where(high, FOUR_DIGITS.take(low), _LEADING.take(low))


def joined(count: int, pieces: Sequence[Piece]) -> bytes:
    """Gives one text that holds, for each of `count` rows in turn, the pieces that it has.

    The pieces are laid out as columns of a table, whose padding is then dropped. A text too long
    for a column leaves a mark there, and is put in its place at the end.

    >>> joined(2, [(ALL, packed([b"a", b"bc"])), (np.array([0]), b"+")])
    b'a+bc'
    """
    narrow, long = [], list[tuple[int, bytes]]()
    for column, (rows, given) in enumerate(pieces):
        texts = np.asarray(given)
        if texts.dtype == object:
            wide = np.fromiter(map(len, texts), int, len(texts)) > WIDEST
            places = np.arange(count)[rows][wide] * len(pieces) + column
            long += zip(places.tolist(), texts[wide], strict=True)
            texts = np.where(wide, _LONG, texts).astype("S")
        narrow.append((str(column), rows, texts))
    table = np.zeros(count, [(name, texts.dtype) for name, _, texts in narrow])
    for name, rows, texts in narrow:
        table[name][rows] = texts
    padded = table.view(np.uint8)
    text = padded[padded != 0].tobytes()
    if not long:
        return text
    parts = [b""] * (2 * len(long) + 1)
    parts[::2], parts[1::2] = text.split(_LONG), [each for _, each in sorted(long)]
    return b"".join(parts)
