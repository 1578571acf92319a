"""Draws a protein's scores on one SVG page: an overview, and heat maps below it."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape

import numpy as np

from annotator.genome.changes import Change, Kind
from annotator.genome.gene_facts import Domain
from annotator.genome.sequences import AMINO_ACIDS, OTHER, encode
from annotator.reports.overview import HEIGHT, Mark, overview
from annotator.reports.svg import LEFT, colour, text
from annotator.scoring.matrix import Matrix
from annotator.support.arrays import Array

_ORDER = "GAVLIMFYWCPSTNQDEHKR"  # residues of like chemistry lie together
_LABELS = [*_ORDER, "", "del", "ins"]
_DELETIONS, _INSERTIONS = _LABELS.index("del"), _LABELS.index("ins")
_CELL, _WIDTH = 10, 100  # pixels, and residues to a band
_TOP, _BAND = 120 + HEIGHT, (len(_LABELS) + 5) * _CELL
_MOST_BANDS = 4  # which fill an upright page
_SHADES = 20
_NO_SCORE = "#999"


_COLOURS = [*(colour((shade + 0.5) / _SHADES) for shade in range(_SHADES)), _NO_SCORE]


def _scores(matrix: Matrix) -> Array:
    """Gives the scores by residue and by row of the map."""
    return np.column_stack(
        [matrix.substitutions[:, encode(_ORDER)], matrix.deletions, matrix.insertions]
    )


def _mean(scores: Array, axis: int) -> Array:
    return np.asarray(np.ma.masked_invalid(scores).mean(axis).filled(np.nan))


def _shades(scores: Array) -> Array:
    """Gives each cell's place in _COLOURS, or -1 in the gap above `del`."""
    shades = np.where(np.isnan(scores), _SHADES, np.minimum(scores * _SHADES, _SHADES - 1))
    return np.insert(shades.astype(int), OTHER, -1, axis=1)


def _cells(scores: Array) -> Iterator[str]:
    # One path for each colour keeps the file small.
    yield f'<g transform="scale({_CELL})" shape-rendering="crispEdges">'
    shades = _shades(scores)
    for shade, stroke in enumerate(_COLOURS):
        if cells := "".join(f"M{x} {y}.5h1" for x, y in np.argwhere(shades == shade).tolist()):
            yield f'<path stroke="{stroke}" d="{cells}"/>'
    yield "</g>"
    for row, label in enumerate(_LABELS):
        yield text(-4, (row + 0.85) * _CELL, label, "end")


def _band(first: int, sequence: str, scores: Array, marked: list[tuple[int, int]]) -> Iterator[str]:
    yield from _cells(scores[first : first + _WIDTH])
    for column, residue in enumerate(sequence[first : first + _WIDTH]):
        middle, number = (column + 0.5) * _CELL, first + column + 1
        yield text(middle, -3, residue, "middle")
        if number % 10 == 0:
            yield text(middle, -15, number, "middle")
    for at, row in marked:
        if first <= at < first + _WIDTH:
            yield (
                f'<rect class="mark" x="{(at - first) * _CELL - 1}" y="{row * _CELL - 1}" '
                f'width="{_CELL + 2}" height="{_CELL + 2}" '
                'fill="none" stroke="#000" stroke-width="3"/>'
            )


def _squeezed(scores: Array) -> Iterator[str]:
    """Draws a long protein as one band, in line with the overview."""
    edges = np.arange(1, _WIDTH) * len(scores) // _WIDTH
    yield from _cells(np.stack([_mean(run, 0) for run in np.split(scores, edges)]))
    yield text(
        0,
        -5,
        f"The whole protein; a column is the mean of about {len(scores) / _WIDTH:.0f} residues",
        size=11,
    )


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
        yield f'<rect x="{LEFT + x * _CELL}" y="54" width="{_CELL}" height="12" fill="{fill}"/>'
    for x, label in ((0, "0 benign"), (27, "1 damaging"), (44, "wild type, or no score")):
        yield text(LEFT + x * _CELL, 64, label, size=11)


def heat_map(
    title: str,
    matrix: Matrix,
    marks: Sequence[Mark] = (),
    domains: Sequence[Domain] = (),
    thresholds: Mapping[int, float] | None = None,
    others: Array | None = None,
) -> str:
    """Draws bands of 100 residues. A long protein gets one for the whole, and some with marks."""
    sequence, scores = matrix.sequence, _scores(matrix)
    marked = sorted({cell for mark in marks for cell in _marked(mark.change.trimmed())})
    firsts, bands = [*range(0, len(sequence), _WIDTH)], []
    if len(firsts) > _MOST_BANDS:
        firsts = sorted({at - at % _WIDTH for at, _ in marked})[: _MOST_BANDS - 1]
        bands.append(_squeezed(scores))
    bands += [_band(first, sequence, scores, marked) for first in firsts]
    width, height = 2 * LEFT + _WIDTH * _CELL, _TOP + len(bands) * _BAND
    caption = (
        "Above: mean GAE by residue, its thresholds for points, and the variants' scores. Below: "
        "GAE of each substitution, and SHINE of deleting a residue or inserting Ala after it."
    )
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif">',
        f"<title>{escape(title)}</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(LEFT, 24, f"{title}, {len(sequence):,} residues", size=16),
        text(LEFT, 43, caption, size=11),
        *_legend(),
        f'<g transform="translate({LEFT} 80)">',
        *overview(_mean(matrix.substitutions, 1), domains, thresholds or {}, marks, others),
        "</g>",
    ]
    for place, band in enumerate(bands):
        parts += [f'<g transform="translate({LEFT} {_TOP + place * _BAND})">', *band, "</g>"]
    return "\n".join([*parts, "</svg>\n"])
