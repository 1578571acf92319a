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
        if not (ref and alt):
            return self
        head, tail, most = 0, 0, min(len(ref), len(alt))
        while head < most and ref[head] == alt[head]:
            head += 1
        while head + tail < most and ref[~tail] == alt[~tail]:
            tail += 1
        if not head + tail:
            return self
        return Change(start + head, ref[head : len(ref) - tail], alt[head : len(alt) - tail])

    def slack_left(self, sequence: str) -> int:
        """Says how far a trimmed change can slide to the left with the same result."""
        if not self.can_slide:
            return 0
        start, ref, alt = self
        unit, at, part = ref or alt, start, 0
        while sequence.endswith(unit, 0, at):
            at -= len(unit)
        while part < at and sequence[at - part - 1] == unit[~part]:
            part += 1
        return start - at + part

    def slack_right(self, sequence: str) -> int:
        """Says the same of sliding to the right."""
        if not self.can_slide:
            return 0
        start, ref, alt = self
        unit, stop = ref or alt, start + len(ref)
        at, part = stop, 0
        while sequence.startswith(unit, at):
            at += len(unit)
        while sequence.startswith(unit[part], at + part):
            part += 1
        return at - stop + part

    def slid(self, distance: int) -> Change:
        """Gives the same insertion or deletion, moved within its slack."""
        if not distance:
            return self
        start, ref, alt = self
        cut = distance % len(ref or alt)
        return Change(start + distance, ref[cut:] + ref[:cut], alt[cut:] + alt[:cut])

    def normalised(self, sequence: str) -> Change:
        """Gives the one spelling that HGVS prescribes: trimmed, and as far right as it slides.

        >>> Change(1, "KA", "K").normalised("MKAAAG")
        Change(start=4, ref='A', alt='')
        """
        change = self.trimmed()
        return change.slid(change.slack_right(sequence))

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
