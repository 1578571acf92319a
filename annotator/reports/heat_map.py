"""Draws a protein's scores as an SVG heat map."""

from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from annotator.genome.changes import Change, Kind
from annotator.genome.sequences import AMINO_ACIDS, OTHER, encode
from annotator.scoring.matrix import Matrix
from annotator.support.arrays import Array

_ORDER = "GAVLIMFYWCPSTNQDEHKR"  # residues of like chemistry lie together
_LABELS = [*_ORDER, "", "del", "ins"]
_DELETIONS, _INSERTIONS = _LABELS.index("del"), _LABELS.index("ins")
_CELL, _WIDTH = 10, 100  # pixels, and residues to a band
_LEFT, _TOP, _BAND = 40, 105, (len(_LABELS) + 5) * _CELL
_SHADES = 20
_BLUE_TO_RED = np.array([(33, 102, 172), (247, 247, 247), (178, 24, 43)])
_NO_SCORE = "#999"


def colour(score: float) -> str:
    """Gives a score's colour, from blue through white to red.

    >>> colour(0.5)
    '#f7f7f7'
    """
    return "#" + bytes(round(np.interp(score, (0, 0.5, 1), c)) for c in _BLUE_TO_RED.T).hex()


_COLOURS = [*(colour((shade + 0.5) / _SHADES) for shade in range(_SHADES)), _NO_SCORE]


def _text(x: float, y: float, text: object, anchor: str = "start", size: int = 9) -> str:
    style = f'text-anchor="{anchor}" font-size="{size}"'
    return f'<text x="{x}" y="{y}" {style}>{escape(str(text))}</text>'


def _shades(matrix: Matrix) -> Array:
    """Gives each cell's place in _COLOURS by residue and row, or -1 in the gap above `del`."""
    tracks = matrix.substitutions[:, encode(_ORDER)], matrix.deletions, matrix.insertions
    scores = np.column_stack(tracks)
    shades = np.where(np.isnan(scores), _SHADES, np.minimum(scores * _SHADES, _SHADES - 1))
    return np.insert(shades.astype(int), OTHER, -1, axis=1)


def _band(first: int, residues: str, shades: Array) -> Iterator[str]:
    # One path for each colour keeps the longest proteins quick to open.
    yield f'<g transform="scale({_CELL})" shape-rendering="crispEdges">'
    for shade, stroke in enumerate(_COLOURS):
        if cells := "".join(f"M{x} {y}.5h1" for x, y in np.argwhere(shades == shade).tolist()):
            yield f'<path stroke="{stroke}" d="{cells}"/>'
    yield "</g>"
    for row, label in enumerate(_LABELS):
        yield _text(-4, (row + 0.85) * _CELL, label, "end")
    for column, residue in enumerate(residues):
        middle, number = (column + 0.5) * _CELL, first + column + 1
        yield _text(middle, -3, residue, "middle")
        if number % 10 == 0:
            yield _text(middle, -15, number, "middle")


def _marked(change: Change) -> list[tuple[int, int]]:
    """Gives the residue and the row of each cell that a change marks."""
    if change.kind == Kind.INSERTION:
        return [(change.start - 1, _INSERTIONS)]
    if change.kind != Kind.MISSENSE:
        return [(residue, _DELETIONS) for residue in range(change.start, change.stop)]
    exchanged = enumerate(change.alt, change.start)
    return [(residue, _ORDER.index(alt)) for residue, alt in exchanged if alt in AMINO_ACIDS]


def _legend() -> Iterator[str]:
    for x, fill in [*enumerate(_COLOURS[:-1], 6), (42, _NO_SCORE)]:
        yield f'<rect x="{_LEFT + x * _CELL}" y="54" width="{_CELL}" height="12" fill="{fill}"/>'
    for x, label in ((0, "0 benign"), (27, "1 damaging"), (44, "wild type, or no score")):
        yield _text(_LEFT + x * _CELL, 64, label, size=11)


def heat_map(title: str, matrix: Matrix, marks: Sequence[Change] = ()) -> str:
    """Draws bands of 100 residues, with a frame around the cells of each of `marks`."""
    length, shades = len(matrix.sequence), _shades(matrix)
    width, height = 2 * _LEFT + _WIDTH * _CELL, _TOP + -(-length // _WIDTH) * _BAND
    caption = (
        "GAE of each substitution. SHINE of deleting each residue (del), and of inserting an "
        "alanine after it (ins)."
    )
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif">',
        f"<title>{escape(title)}</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        _text(_LEFT, 24, f"{title}, {length:,} residues", size=16),
        _text(_LEFT, 43, caption, size=11),
        *_legend(),
    ]
    cells = sorted({cell for change in marks for cell in _marked(change.trimmed())})
    for band, first in enumerate(range(0, length, _WIDTH)):
        span = slice(first, first + _WIDTH)
        parts += [f'<g transform="translate({_LEFT} {_TOP + band * _BAND})">']
        parts += _band(first, matrix.sequence[span], shades[span])
        parts += [
            f'<rect class="mark" x="{residue % _WIDTH * _CELL - 1}" y="{row * _CELL - 1}" '
            f'width="{_CELL + 2}" height="{_CELL + 2}" fill="none" stroke="#000" stroke-width="3"/>'
            for residue, row in cells
            if residue // _WIDTH == band
        ]
        parts += ["</g>"]
    return "\n".join([*parts, "</svg>\n"])
