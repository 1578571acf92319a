"""Short texts as fixed-width arrays, which NumPy joins without holding the interpreter's lock."""

from collections.abc import Sequence

import numpy as np

from annotator.support.arrays import Array

WIDEST = 64  # a column with a longer text holds objects, or that one would widen every row
ALL = slice(None)  # the rows
_LONG = b"\1"

# Some rows, and their texts or one text for them all. No text holds NUL, the padding, or _LONG.
Piece = tuple[Array | slice, Array | bytes]


def packed(texts: Sequence[bytes]) -> Array:
    """Gives the texts as an array: of fixed width, unless one of them is long."""
    return np.array(texts, "S" if max(map(len, texts), default=0) <= WIDEST else object)


def digits(count: int, width: int) -> Array:
    """Gives the numbers below `count` as texts, with zeros in front.

    >>> digits(11, 3)[[0, 10]].tolist()
    [b'000', b'010']
    """
    places = np.arange(count, dtype=np.int32)[:, None] // 10 ** np.arange(width, dtype=np.int32)
    return (places[:, ::-1] % 10 + ord("0")).astype(np.uint8, "C").view(f"S{width}").ravel()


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
