"""Scores as Python values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotator.fields import FIELDS, columns
from annotator.scorer import Scorer, Scores

_TYPES: dict[str, Callable[[str], Any]] = {"Float": float, "Integer": int, "String": str}


@dataclass(frozen=True, slots=True)
class Annotation:
    """One allele's fields, in the order of the VCF's. Each is None where the VCF has no value."""

    gae: float | None = None
    gae_cadd: float | None = None
    shine: float | None = None
    acmg: int | None = None
    gene: str | None = None
    transcript: str | None = None
    hgvsp: str | None = None
    note: str | None = None

    def fields(self) -> dict[str, Any]:
        """By INFO name."""
        return {f: getattr(self, name) for f, name in zip(FIELDS, self.__slots__, strict=True)}


def annotations(
    scorer: Scorer, scores: Scores, phred: Callable[[int], float] | None = None
) -> dict[int, Annotation]:
    """By allele, for those that get any field."""
    if not len(scores):
        return {}
    if phred:
        rows = scores.missense()
        values = [phred(allele) for allele in scores.allele[rows].tolist()]
        scorer.join_cadd(scores, rows, np.array(values))
    table = np.empty((len(scores), len(FIELDS)), object)
    for i, (field, (rows, texts)) in enumerate(columns(scores, scorer.transcripts).items()):
        parse = _TYPES[FIELDS[field][0]]
        table[rows, i] = [parse(text.decode()) for text in texts.tolist()]
    annotations = (Annotation(*row) for row in table.tolist())
    return dict(zip(scores.allele.tolist(), annotations, strict=True))
