"""One allele's fields as Python values, for the API."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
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

    def read_as(self, assembly: str, allele: str | None, message: str | None) -> Annotation:
        """Adds how the name was read. `dataclasses.replace` takes several times as long."""
        arguments: tuple[Any, ...] = (*_VCF_VALUES(self), assembly, allele, message)
        return Annotation(*arguments)

    def fields(self) -> dict[str, Any]:
        """Gives the values by their INFO names."""
        return {name: getattr(self, each.attribute) for name, each in FIELDS.items()}


_VCF_VALUES = attrgetter(*Annotation.__slots__[: len(FIELDS)])


def _as_python(kind: str, values: Array) -> list[Any]:
    if kind == "String":
        return [text.decode() for text in values.tolist()]
    return (values / SCALE if kind == "Float" else values).tolist()


def annotations(
    scorer: Scorer, scores: Scores, phred: Callable[[int], float] | None = None
) -> dict[int, Annotation]:
    """Gives the annotations by allele, for those that get any field. `phred` takes an allele."""
    if not len(scores):
        return {}
    if phred:
        rows = scores.missense()
        values = [phred(allele) for allele in scores.allele[rows].tolist()]
        scorer.join_cadd(scores, rows, np.array(values))
    table = np.empty((len(scores), len(FIELDS)), object)
    for name, column in columns(scores, scorer.transcripts).items():
        place = Annotation.__slots__.index(FIELDS[name].attribute)
        table[column.rows, place] = _as_python(FIELDS[name].type, column.values)
    annotations = (Annotation(*row) for row in table.tolist())
    return dict(zip(scores.allele.tolist(), annotations, strict=True))
