"""Counts of what was scored and what was not, and the highest-scoring alleles."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from annotator.arrays import Array
from annotator.fields import Columns
from annotator.notes import Note
from annotator.scorer import Scores
from annotator.tables import NO_SCORE, SCALE

BINS = 20
SCORE_FIELDS = ("GAE", "GAE_CADD", "SHINE")


def _counted(values: Array) -> list[tuple[int, int]]:
    lowest = int(values.min(initial=0))
    counts = np.bincount(values.astype(int) - lowest)
    return [(value + lowest, int(counts[value])) for value in counts.nonzero()[0].tolist()]


@dataclass
class Summary:
    """Everything but `records` counts alleles."""

    assembly: str | None = None
    records: int = 0
    histograms: Array = field(default_factory=lambda: np.zeros((len(SCORE_FIELDS), BINS), int))
    points: Counter[int] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    unscored: int = 0
    top: list[dict[str, str]] = field(default_factory=list)  # VCF columns and our fields

    @classmethod
    def of(cls, records: int, scores: Scores, values: Columns) -> "Summary":
        summary = cls(records=records, unscored=int((scores.score == NO_SCORE).sum()))
        for histogram, name in zip(summary.histograms, SCORE_FIELDS, strict=True):
            found = (scores.with_cadd if name == "GAE_CADD" else scores.score)[values[name][0]]
            histogram += np.bincount(np.minimum(found // (SCALE // BINS), BINS - 1), None, BINS)
        summary.points.update(dict(_counted(scores.points[values["VA_ACMG"][0]])))
        for notes, count in _counted(scores.note[values["VA_NOTE"][0]]):
            summary.notes.update(dict.fromkeys(Note(notes).names, count))
        return summary

    def keep_top(
        self, count: int, scores: Scores, values: Columns, variant: Callable[[int], dict[str, str]]
    ) -> None:
        rows = np.argsort(-scores.score, kind="stable")[:count]
        for row in rows[scores.score[rows] != NO_SCORE].tolist():
            self.top.append(variant(row))
            for name, (present, texts) in values.items():
                if (i := present.searchsorted(row)) < len(present) and present[i] == row:
                    self.top[-1][name] = texts[i].decode()

    def add(self, other: "Summary", top: int) -> None:
        self.records += other.records
        self.unscored += other.unscored
        self.histograms += other.histograms
        self.points += other.points
        self.notes += other.notes
        self.top = sorted(self.top + other.top, key=lambda v: -float(v.get("GAE") or v["SHINE"]))
        del self.top[top:]

    @property
    def scored(self) -> dict[str, int]:
        return dict(zip(SCORE_FIELDS, self.histograms.sum(1).tolist(), strict=True))

    def __str__(self) -> str:
        scored = ", ".join(f"{name} {count:,}" for name, count in self.scored.items())
        notes = ", ".join(f"{name} {count:,}" for name, count in self.notes.most_common())
        return (
            f"{self.records:,} records on {self.assembly or 'an unknown assembly'}\n"
            f"alleles scored: {scored}; not scored: {self.unscored:,}\n"
            f"notes: {notes or 'none'}"
        )
