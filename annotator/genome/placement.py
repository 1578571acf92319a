"""Where the transcripts lie on one assembly, and where coding sequence lies that they lack."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from annotator.support.arrays import Array, Intervals

SPLICE_REGION = 3  # bases on either side of a junction
LONGEST_INTRON = 3_000_000

# The coding part of an exon, or a piece of one that the assembly has without an insertion or a
# deletion. `offset` is where its 5' base lies in the CDS. A transcript has one place on an
# assembly, so a second copy of a gene is a second transcript.
EXON = np.dtype(
    [
        ("start", "<i8"),
        ("length", "<i4"),
        ("offset", "<i4"),
        ("transcript", "<i4"),
        ("reverse", "?"),
    ]
)
# A locus at which the assembly's base, on the forward strand, is not a transcript's.
DIFFERENCE = np.dtype([("locus", "<i8"), ("base", "u1")])


class Exon(NamedTuple):
    """One item of an array of EXON."""

    start: int
    length: int
    offset: int
    transcript: int
    reverse: bool

    def locus(self, at: int) -> int:
        """Gives the locus of a place in the CDS, which is continued past the exon's ends."""
        depth = at - self.offset
        return self.start + (self.length - 1 - depth if self.reverse else depth)

    def holds(self, start: int, stop: int) -> bool:
        """Says whether a stretch of the CDS lies within it."""
        return self.offset <= start and stop <= self.offset + self.length


class Gaps(NamedTuple):
    """Stretches that may be coding and cannot be scored, each with its gene and its note."""

    spans: Array  # [gap, (start, stop)]
    genes: Array  # empty where it is not known
    notes: Array

    def take(self, rows: Array) -> Gaps:
        return Gaps(*(column[rows] for column in self))

    @classmethod
    def joined(cls, parts: Sequence[Gaps]) -> Gaps:
        """Gives all of them in order of start."""
        gaps = cls(*map(np.concatenate, zip(*parts, strict=True)))
        return gaps.take(np.argsort(gaps.spans[:, 0], kind="stable"))


class Placement:
    def __init__(self, exons: Array, gaps: Gaps, differences: Array) -> None:
        self.exons, self.gaps, self.differences = exons, gaps, differences
        starts, stops = exons["start"], exons["start"] + exons["length"]
        self.regions = Intervals(starts - SPLICE_REGION, stops + SPLICE_REGION)
        self.gap_regions = Intervals(*np.ascontiguousarray(gaps.spans.T))
        # These are filled by `Transcripts.on`, which has the transcripts' bases to compare.
        self.own_bases: dict[int, dict[int, str]] = {}  # by transcript and place in the CDS
        self.own_codons = np.empty(0, np.int64)  # sorted places in `Transcripts.codons`

    @cached_property
    def noted(self) -> Intervals:
        """The stretches in which an allele may get any field."""
        return self.regions | self.gap_regions

    @cached_property
    def _by_transcript(self) -> tuple[Array, Array]:
        order = np.argsort(self.exons["transcript"], kind="stable")
        return order, self.exons["transcript"][order].astype(np.int64)

    def exons_of(self, transcript: int) -> list[Exon]:
        order, transcripts = self._by_transcript
        first, stop = transcripts.searchsorted([transcript, transcript + 1])
        return [*map(Exon._make, self.exons.take(order[first:stop]).tolist())]

    def exons_near(self, start: int, stop: int) -> list[Exon]:
        _, found = self.regions.overlaps(np.array([start]), np.array([stop]))
        return [*map(Exon._make, self.exons.take(found).tolist())]

    def next_exon_start(self, exon: int) -> int | None:
        """Gives the locus at which the same transcript goes on, further along the chromosome."""
        stop = self.regions.starts.searchsorted(self.regions.starts[exon] + LONGEST_INTRON)
        later = self.exons[exon + 1 : stop]
        starts = later["start"][later["transcript"] == self.exons["transcript"][exon]]
        return int(starts[0]) if len(starts) else None
