"""What the plots share: their measures, colours and text."""

from html import escape

import numpy as np

LEFT, WIDTH = 60, 1000  # pixels
_BLUE_TO_RED = np.array([(33, 102, 172), (247, 247, 247), (178, 24, 43)])


def colour(score: float) -> str:
    """Gives a score's colour, from blue through white to red.

    >>> colour(0.5)
    '#f7f7f7'
    """
    return "#" + bytes(round(np.interp(score, (0, 0.5, 1), c)) for c in _BLUE_TO_RED.T).hex()


def text(x: float, y: float, words: object, anchor: str = "start", size: int = 9) -> str:
    style = f'text-anchor="{anchor}" font-size="{size}"'
    return f'<text x="{x:g}" y="{y:g}" {style}>{escape(str(words))}</text>'
