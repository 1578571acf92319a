"""One allele's fields as Python values, for the API."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from annotator.scoring.fields import FIELDS, columns
from annotator.scoring.scorer import Scorer
from annotator.scoring.scores import Scores
from annotator.scoring.tables import SCALE
from annotator.support.arrays import Array


@dataclass(frozen=True, slots=True)
class Annotation:
    """One allele's fields. Each is None where the VCF has no value."""

    gae: float | None = None
    gae_cadd: float | None = None
    shine: float | None = None
    acmg: int | None = None
    gene: str | None = None
    transcript: str | None = None
    hgvsp: str | None = None
    note: str | None = None
    cis: str | None = None
    cis_gae: float | None = None
    hgvsc: str | None = None
    # These tell how a name was read. They are no fields of a VCF, and equality ignores them.
    assembly: str | None = field(default=None, compare=False)
    allele: str | None = field(default=None, compare=False)
    message: str | None = field(default=None, compare=False)

    def fields(self) -> dict[str, Any]:
        """Gives the values by their INFO names."""
        return {name: getattr(self, each.attribute) for name, each in FIELDS.items()}


# The fields in the order in which an `Annotation` takes their values.
_IN_ORDER = sorted(FIELDS, key=lambda name: Annotation.__slots__.index(FIELDS[name].attribute))
NO_VALUES: tuple[Any, ...] = (None,) * len(FIELDS)


def _as_python(kind: str, values: Array) -> list[Any]:
    if kind == "String":
        return [*map(bytes.decode, values.tolist())]
    return (values / SCALE if kind == "Float" else values).tolist()


def field_values(
    scorer: Scorer,
    scores: Scores,
    phred: Callable[[int], float] | None = None,
    names: Iterable[str] = _IN_ORDER,
) -> dict[int, tuple[Any, ...]]:
    """Gives the named fields' values, for each allele that gets any. `phred` takes an allele.

    By default they are the first arguments of an `Annotation`.
    """
    if not len(scores):
        return {}
    if phred:
        rows = scores.missense()
        values = [phred(allele) for allele in scores.allele[rows].tolist()]
        scorer.join_cadd(scores, rows, np.array(values))
    table = []
    for name, column in columns(scores, scorer.transcripts, names).items():
        cells = [None] * len(scores)
        if len(column.rows):
            found = _as_python(FIELDS[name].type, column.values)
            for row, value in zip(column.rows.tolist(), found, strict=True):
                cells[row] = value
        table.append(cells)
    return dict(zip(scores.allele.tolist(), zip(*table, strict=True), strict=True))


def annotations(
    scorer: Scorer, scores: Scores, phred: Callable[[int], float] | None = None
) -> dict[int, Annotation]:
    return {at: Annotation(*values) for at, values in field_values(scorer, scores, phred).items()}
