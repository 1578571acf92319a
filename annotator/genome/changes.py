"""A change to a sequence of bases or residues, and the spellings that mean the same.

Throughout the project, positions count from 0 and ranges are half-open. VCF, GFF and HGVS count
from 1, and are converted where they are read or written.
"""

from enum import IntEnum
from typing import NamedTuple

from annotator.genome.sequences import AMINO_ACIDS


class Kind(IntEnum):
    MISSENSE = 0
    DELETION = 1
    INSERTION = 2
    DELINS = 3


class Change(NamedTuple):
    """`ref`, at `start` of a sequence of residues or bases, is replaced by `alt`."""

    start: int
    ref: str
    alt: str

    @property
    def stop(self) -> int:
        return self.start + len(self.ref)

    @property
    def size(self) -> int:
        return max(len(self.ref), len(self.alt))

    @property
    def kind(self) -> Kind:
        if len(self.ref) == len(self.alt):
            return Kind.MISSENSE
        return Kind.INSERTION if not self.ref else Kind.DELINS if self.alt else Kind.DELETION

    @property
    def can_slide(self) -> bool:
        """Only a pure insertion or deletion may have several equivalent places."""
        return bool(self.ref) != bool(self.alt)

    @property
    def is_standard(self) -> bool:
        """Says whether all its residues are among the twenty."""
        return not (self.ref + self.alt).strip(AMINO_ACIDS)

    def trimmed(self) -> Change:
        """Drops what `ref` and `alt` share, first at their start and then at their end."""
        start, ref, alt = self
        head, tail, most = 0, 0, min(len(ref), len(alt))
        while head < most and ref[head] == alt[head]:
            head += 1
        while head + tail < most and ref[~tail] == alt[~tail]:
            tail += 1
        if not head + tail:
            return self
        return Change(start + head, ref[head : len(ref) - tail], alt[head : len(alt) - tail])

    def slack(self, sequence: str) -> tuple[int, int]:
        """Says how far a trimmed change can slide left and right with the same result."""
        if not self.can_slide:
            return 0, 0
        unit, start, stop = self.ref or self.alt, self.start, self.stop
        left = right = 0
        while left < start and sequence[start - left - 1] == unit[~left % len(unit)]:
            left += 1
        while stop + right < len(sequence) and sequence[stop + right] == unit[right % len(unit)]:
            right += 1
        return left, right

    def slid(self, distance: int) -> Change:
        """Gives the same insertion or deletion, moved within its slack."""
        if not distance:
            return self
        cut = distance % len(self.ref or self.alt)
        ref, alt = (part[cut:] + part[:cut] for part in (self.ref, self.alt))
        return Change(self.start + distance, ref, alt)

    def normalised(self, sequence: str) -> Change:
        """Gives the one spelling that HGVS prescribes: trimmed, and as far right as it slides.

        >>> Change(1, "KA", "K").normalised("MKAAAG")
        Change(start=4, ref='A', alt='')
        """
        change = self.trimmed()
        return change.slid(change.slack(sequence)[1])

    def overlaps(self, other: Change) -> bool:
        """Says whether two trimmed changes cannot both be made to one sequence."""
        if not (self.ref or other.ref):
            return self.start == other.start
        return self.start < other.stop and other.start < self.stop

    def apply(self, sequence: str) -> str:
        return sequence[: self.start] + self.alt + sequence[self.stop :]


class ProteinChange(NamedTuple):
    """A normalised change, with the protein that it is on."""

    transcript: int  # NO_TRANSCRIPT for a protein that was given by its sequence
    protein: str
    change: Change
