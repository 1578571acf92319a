"""Counts of what was scored and what was not."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from annotator.notes import ABOUT_THE_CODON, Note
from annotator.scoring.fields import Columns
from annotator.scoring.scores import Scores
from annotator.scoring.tables import NO_SCORE, SCALE
from annotator.support.arrays import Array

BINS = 20
SCORE_FIELDS = ("GAE", "GAE_CADD", "SHINE")


def _counted(values: Array) -> list[tuple[int, int]]:
    """Gives each distinct value of some small integers, and how often it occurs."""
    lowest = int(values.min(initial=0))
    counts = np.bincount(values.astype(int) - lowest)
    return [(value + lowest, int(counts[value])) for value in counts.nonzero()[0].tolist()]


@dataclass
class Summary:
    """What a run found. Everything but `records` counts alleles."""

    assembly: str | None = None
    records: int = 0
    histograms: Array = field(default_factory=lambda: np.zeros((len(SCORE_FIELDS), BINS), int))
    points: Counter[int] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    unscored: int = 0
    cautions: list[str] = field(default_factory=list)  # what the run could not do, in words
    fingerprint: str = ""  # of the input's header
    alleles: int = 0  # that have any field
    # For one batch of a run with a report or a table: what those cover of it.
    covered: Covered | None = None

    @classmethod
    def of(cls, records: int, scores: Scores, fields: Columns) -> Summary:
        # An allele that is listed only for the sake of its codon needs no score of its own.
        unscored = (scores.score == NO_SCORE) & (scores.note & ~ABOUT_THE_CODON != 0)
        summary = cls(records=records, alleles=len(scores), unscored=int(unscored.sum()))
        for histogram, name in zip(summary.histograms, SCORE_FIELDS, strict=True):
            bins = np.minimum(fields[name].values // (SCALE // BINS), BINS - 1)
            histogram += np.bincount(bins, minlength=BINS)
        summary.points.update(dict(_counted(fields["VA_ACMG"].values)))
        for notes, count in _counted(scores.note[fields["VA_NOTE"].rows]):
            summary.notes.update(dict.fromkeys(Note(notes).names, count))
        return summary

    def add(self, other: Summary) -> None:
        self.alleles += other.alleles
        self.records += other.records
        self.unscored += other.unscored
        self.histograms += other.histograms
        self.points += other.points
        self.notes += other.notes

    @property
    def scored(self) -> dict[str, int]:
        return dict(zip(SCORE_FIELDS, self.histograms.sum(1).tolist(), strict=True))

    @property
    def outcomes(self) -> dict[str, int]:
        """The count of every outcome and note, also where it is 0, so that samples line up."""
        notes = {name: self.notes[name] for note in Note for name in note.names}
        return self.scored | {"unscored": self.unscored} | notes

    def __str__(self) -> str:
        scored = ", ".join(f"{name} {count:,}" for name, count in self.scored.items())
        notes = ", ".join(f"{name} {count:,}" for name, count in self.notes.most_common())
        return (
            f"{self.records:,} records on {self.assembly or 'an unknown assembly'}\n"
            f"alleles scored: {scored}; not scored: {self.unscored:,}\n"
            f"notes: {notes or 'none'}"
        ) + "".join(f"\n{caution}" for caution in self.cautions)


class Listed(NamedTuple):
    """An allele as a report or a table shows it."""

    values: dict[str, str]  # the VCF's columns and our fields
    genotypes: list[str]  # such as `het 0/1`, for the chosen samples


class Covered(NamedTuple):
    summary: Summary
    alleles: list[Listed]
