"""The scores, points and notes of many alleles, as columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from annotator.genome.changes import Kind
from annotator.genome.transcripts import NO_TRANSCRIPT
from annotator.notes import Note
from annotator.scoring.tables import NO_POINTS, NO_SCORE
from annotator.support.arrays import Array


class Cis(NamedTuple):
    """The most damaging change that an allele makes together with its neighbours in a codon."""

    name: bytes
    score: int  # NO_SCORE unless it is missense


@dataclass
class Scores:
    """A row for each allele that gets any field, in order of allele."""

    allele: Array  # its number among those that were asked for
    transcript: Array
    changed: Array  # whether there is a protein change: in `described`, or else in the next three
    position: Array
    ref: Array
    alt: Array
    described: Array  # for a change that is not of one residue, its place in `names`; or else -1
    base: Array  # where in the CDS an SNV lies, or -1
    exchange: Array  # its two base codes on the transcript's strand, as 4 * ref + alt
    described_bases: Array  # for any other allele, its place in `names`; or else -1
    kind: Array
    key: Array  # the protein's, in a store
    store: Array  # the number of the store that gave the score
    score: Array  # in ten-thousandths, or NO_SCORE
    with_cadd: Array
    points: Array  # or NO_POINTS
    note: Array
    names: list[bytes] = field(default_factory=list)  # in HGVS notation
    # Few batches have any of these, so they are kept by allele and not as columns.
    gap_genes: dict[int, bytes] = field(default_factory=dict)  # where there is no transcript
    cis: dict[int, Cis] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.allele)

    def missense(self) -> Array:
        """Gives the rows that have a `GAE`."""
        return np.flatnonzero((self.score != NO_SCORE) & (self.kind == Kind.MISSENSE))

    def _columns(self) -> dict[str, Array]:
        return {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}

    def take(self, rows: Array) -> Scores:
        taken: dict[str, Any] = {name: each.take(rows) for name, each in self._columns().items()}
        return Scores(**taken, names=self.names, gap_genes=self.gap_genes, cis=self.cis)

    def only(self, rows: Array) -> Scores:
        """Takes some rows, and forgets what is kept by allele for the others."""
        taken = self.take(rows)
        alleles = set(taken.allele.tolist())
        taken.gap_genes = {at: gene for at, gene in self.gap_genes.items() if at in alleles}
        taken.cis = {at: cis for at, cis in self.cis.items() if at in alleles}
        return taken

    def by_row[Value](self, by_allele: Mapping[int, Value]) -> tuple[Array, list[Value]]:
        """Gives the rows of some alleles, which must have one, in order, and their values."""
        alleles = sorted(by_allele)
        return self.allele.searchsorted(alleles), [by_allele[allele] for allele in alleles]

    def including(self, alleles: Array) -> Scores:
        """Adds an empty row for each of these alleles that has none."""
        had_row = np.zeros(max(alleles.max(initial=0), self.allele.max(initial=0)) + 1, bool)
        had_row[self.allele] = True
        has_row = had_row.copy()
        has_row[alleles] = True
        merged, old_rows = Scores.blank(np.flatnonzero(has_row)), had_row[has_row]
        for name, column in self._columns().items():
            getattr(merged, name)[old_rows] = column
        merged.names, merged.gap_genes, merged.cis = self.names, self.gap_genes, self.cis
        return merged

    def keep_names(self, names: Iterable[str]) -> range:
        """Adds to `names`, and gives the new ones' places."""
        first = len(self.names)
        self.names += map(str.encode, names)
        return range(first, len(self.names))

    def add_note(self, flagged: Array, note: Note) -> None:
        self.note[flagged] |= note.value  # NumPy is slow to take a flag for an integer

    def withhold_points(self, flagged: Array, note: Note) -> None:
        """Takes all points from the flagged rows, and notes that on every one."""
        self.points[flagged] = NO_POINTS
        self.add_note(flagged, note)

    def withhold_benign_points(self, flagged: Array, note: Note) -> None:
        """Takes benign points from the flagged rows, and notes that on those that had any."""
        withheld = flagged & (self.points < 0) & (self.points != NO_POINTS)
        self.points[withheld] = NO_POINTS
        self.add_note(withheld, note)

    @classmethod
    def blank(cls, allele: Array) -> Scores:
        def column(value: object, dtype: type) -> Array:
            values: Array = np.empty(len(allele), dtype)
            values.fill(value)  # for a few rows, `np.full` takes three times as long
            return values

        return cls(
            allele,
            transcript=column(NO_TRANSCRIPT, np.int32),
            changed=column(False, bool),
            position=column(0, np.int64),
            ref=column(0, np.uint8),
            alt=column(0, np.uint8),
            described=column(-1, np.int32),
            base=column(-1, np.int32),
            exchange=column(0, np.uint8),
            described_bases=column(-1, np.int32),
            kind=column(Kind.MISSENSE, np.uint8),
            key=column(0, np.uint64),
            store=column(0, np.int16),
            score=column(NO_SCORE, np.int16),
            with_cadd=column(NO_SCORE, np.int16),
            points=column(NO_POINTS, np.int8),
            note=column(Note.NONE, np.int16),
        )
