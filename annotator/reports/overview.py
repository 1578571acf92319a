"""Draws a whole protein in one strip: mean scores, domains, conservation and labelled variants."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from annotator.genome.changes import Change
from annotator.genome.gene_facts import Domain
from annotator.reports.svg import WIDTH, text
from annotator.scoring.records import UNKNOWN
from annotator.support.arrays import Array

HEIGHT = 268
_TOP, _BOTTOM = 45, 195  # where the scores 1 and 0 lie
_LETTER = 6  # about the width of one, in pixels
_LABEL_ROWS = 3


class Mark(NamedTuple):
    change: Change
    label: str
    score: float | None


def _y(score: float) -> float:
    return round(_BOTTOM - score * (_BOTTOM - _TOP), 1)


def _bars(values: Array) -> list[Array]:
    """Gives a bar to each residue, or to each run of them that shares a few pixels."""
    count = min(len(values), WIDTH // 4)
    return np.split(values, np.arange(1, count) * len(values) // count)


def _means(means: Array) -> str:
    bars = _bars(np.nan_to_num(means))
    edges = np.cumsum([*map(len, bars)]) * WIDTH / len(means)
    steps = "".join(f"V{_y(bar.mean())}H{x:.1f}" for bar, x in zip(bars, edges, strict=True))
    return f'<path class="means" fill="#c8d0da" d="m0 {_BOTTOM}{steps}V{_BOTTOM}z"/>'


def _thresholds(thresholds: Mapping[int, float]) -> Iterator[str]:
    labelled = -np.inf
    for points, score in sorted(thresholds.items(), reverse=True):
        stroke = "#b2182b" if points > 0 else "#2166ac"
        style = f'stroke="{stroke}" stroke-width=".6" stroke-dasharray="4"'
        yield f'<path class="threshold" d="m0 {_y(score)}H{WIDTH}" {style}/>'
        labelled = max(_y(score), labelled + 8)  # the benign ones lie close together
        yield text(WIDTH + 4, labelled + 3, f"{points:+d}")


def _domains(domains: Sequence[Domain], step: float) -> Iterator[str]:
    free = 0.0
    for start, stop, name in sorted(domains, key=lambda each: (each.start, -each.stop)):
        x, width = start * step, (stop - start) * step
        yield (
            f'<rect class="domain" x="{x:.1f}" y="{_BOTTOM + 20}" width="{width:.1f}" height="12" '
            f'fill="#2166ac" fill-opacity=".35" stroke="#fff"><title>{escape(name)}</title></rect>'
        )
        if x >= free:
            shown = name[: int((WIDTH + 55 - x) / (_LETTER - 1))]
            yield text(round(x), _BOTTOM + 43, shown)
            free = x + (_LETTER - 1) * len(shown) + 8


def _conservation(others: Array) -> Iterator[str]:
    """Shades each stretch by how few other amino acids its orthologues have."""
    if (others == UNKNOWN).all():
        return
    yield text(-4, _BOTTOM + 59, "conserved", "end")
    conserved = np.where(others == UNKNOWN, 0, 1 / (1 + others))
    x = 0.0
    for bar in _bars(conserved):
        width = len(bar) * WIDTH / len(others)
        yield (
            f'<rect class="conserved" x="{x:.1f}" y="{_BOTTOM + 50}" width="{width:.1f}" '
            f'height="12" fill-opacity="{bar.mean() ** 2:.2f}" shape-rendering="crispEdges"/>'
        )
        x += width


def _marks(marks: Sequence[Mark], step: float) -> Iterator[str]:
    """Labels take the first row that has room. Any other mark shows its label when pointed at."""
    free = [-np.inf] * _LABEL_ROWS
    for change, label, score in sorted(marks, key=lambda mark: mark.change):
        x, half = round((change.start + 0.5) * step, 1), _LETTER * len(label) / 2
        row = next((row for row in range(_LABEL_ROWS) if free[row] <= x - half), None)
        top = _y(score or 0) if row is None else _TOP - 7 - 12 * row
        yield f'<path d="m{x} {_BOTTOM}V{top}" stroke="#555" stroke-width=".6"/>'
        if row is not None:
            yield text(x, top - 2, label, "middle", 11)
            free[row] = x + half + _LETTER
        if score is not None:
            title = f"<title>{escape(label)}: {score}</title>"
            yield f'<circle cx="{x}" cy="{_y(score)}" r="4">{title}</circle>'


def overview(
    means: Array,
    domains: Sequence[Domain],
    thresholds: Mapping[int, float],
    marks: Sequence[Mark],
    others: Array | None,
) -> Iterator[str]:
    """Takes in `others` the count of `ResidueFacts`, if there is a store to give it."""
    length, step = len(means), WIDTH / len(means)
    yield _means(means)
    yield from (text(-4, _y(score) + 3, score, "end") for score in (0, 0.5, 1))
    yield text(-4, _BOTTOM + 30, "domains", "end")
    spacing = next(
        n * 10**power for power in range(9) for n in (1, 2, 5) if n * 10**power * 12 > length
    )
    for number in range(spacing, length + 1, spacing):
        yield text(round((number - 0.5) * step), _BOTTOM + 12, number, "middle")
    yield from _thresholds(thresholds)
    yield from _domains(domains, step)
    if others is not None:
        yield from _conservation(others)
    yield from _marks(marks, step)
