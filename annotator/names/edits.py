"""Turns a change to DNA, as HGVS or SPDI writes it, into an allele as a VCF writes it.

Those leave out bases that a VCF states. The index knows only coding bases, and the others are N.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from annotator.errors import InputError
from annotator.genome.alleles import Allele
from annotator.genome.changes import Change
from annotator.genome.placement import Exon
from annotator.genome.sequences import reverse_complement
from annotator.genome.transcripts import Transcripts

FLANK = 300  # bases to either side, within which an indel is moved left
LONGEST = 3_000_000  # bases, which is more than any gene has
_FILLER = "A"  # stands for an unknown base of ALT, where no score can depend on it
_FORMS = re.compile(
    r"(?P<replaced>[ACGTN]+)>(?P<by>[ACGTN]+)"
    r"|(?P<verb>DEL|DUP|INV)(?:(?P<ref>[ACGT]+)|(?P<count>\d{1,9}))?(?:INS(?P<alt>[ACGTN]+))?"
    r"|INS(?P<inserted>[ACGTN]+)"
)


class Edit(NamedTuple):
    """The loci from `start` to `stop` are replaced by `alt`, or else duplicated or inverted."""

    start: int
    stop: int
    ref: str  # empty if it is not stated
    alt: str
    verb: str = ""

    def flipped(self) -> Edit:
        """Gives the same edit with the other strand's bases."""
        return self._replace(ref=reverse_complement(self.ref), alt=reverse_complement(self.alt))


def read_edit(text: str, first: int, last: int) -> Edit:
    """Reads what follows the positions of an HGVS name, given their lower and higher locus.

    >>> read_edit("insGA", 4, 5)
    Edit(start=5, stop=5, ref='', alt='GA', verb='')
    """
    match = _FORMS.fullmatch(text.upper())
    if not match or (match["alt"] and match["verb"] != "DEL"):
        raise InputError(f"{text!r} is not a substitution, del, dup, inv, or an ins of given bases")
    if last < first:
        raise InputError("its positions are in the wrong order")
    if match["inserted"]:
        if last != first + 1:
            raise InputError("an insertion needs the two neighbouring positions around it")
        return Edit(last, last, "", match["inserted"])
    ref, alt = match["replaced"] or match["ref"] or "", match["by"] or match["alt"] or ""
    span = last + 1 - first
    stated = len(ref) or int(match["count"] or span)
    if stated != span and (span > 1 or not ref):  # stated bases need only their first position
        raise InputError(f"its positions span {span} bases, and it names {stated}")
    return Edit(first, first + stated, ref, alt, match["verb"] or "")


class Window(NamedTuple):
    """The forward strand's bases from the locus `origin` on."""

    origin: int
    bases: str

    @classmethod
    def around(cls, edit: Edit, index: Transcripts, exons: Sequence[Exon]) -> Window:
        if edit.stop - edit.start > LONGEST:
            raise InputError(f"it is longer than {LONGEST:,} bases")
        origin, end = edit.start - FLANK, edit.stop + FLANK
        window = cls(origin, "N" * (end - origin))
        for start, length, offset, transcript, reverse in exons:
            low, high = max(origin, start), min(end, start + length)
            if low < high:
                at = offset + (start + length - high if reverse else low - start)
                bases = index.cds(transcript)[at : at + high - low]
                window = window.holding(low, reverse_complement(bases) if reverse else bases)
        return window

    def between(self, start: int, stop: int) -> str:
        return self.bases[start - self.origin : stop - self.origin]

    def holding(self, start: int, bases: str) -> Window:
        at = start - self.origin
        return Window(self.origin, self.bases[:at] + bases + self.bases[at + len(bases) :])

    def contradicts(self, edit: Edit) -> bool:
        known = self.between(edit.start, edit.stop)
        return any(a != b and "N" not in (a, b) for a, b in zip(edit.ref, known, strict=False))


def _new_bases(edit: Edit, window: Window) -> str:
    ref = window.between(edit.start, edit.stop)
    if edit.verb == "INV":
        return reverse_complement(ref).replace("N", _FILLER)
    if edit.verb != "DUP":
        return edit.alt
    meets_an_exon = window.between(edit.start - 1, edit.stop + 1).strip("N")
    if "N" in ref and len(ref) % 3 == 0 and meets_an_exon:
        raise InputError(
            "it duplicates bases that are not coding, which the index lacks: write them after "
            "`dup`, or give the VCF's allele"
        )
    return (ref * 2).replace("N", _FILLER)


def spelt(edit: Edit, window: Window) -> tuple[Allele, bool]:
    """Gives the allele, and whether all its bases are known, so that it may be shown."""
    known = window.bases
    window = window.holding(edit.start, edit.ref)
    ref = window.between(edit.start, edit.stop)
    change, whole = (
        Change(edit.start - window.origin, ref, _new_bases(edit, window)),
        "N" not in ref,
    )
    if whole and change.trimmed().can_slide:
        change = change.trimmed()
        change = change.slid(-min(change.slack_left(window.bases), change.start - 1))
    start, ref, alt = change
    if change.can_slide:
        before, after = window.bases[start - 1], window.bases[change.stop]
        if before == after == "N":
            # The made-up base goes on the side away from the exon, where nothing reads it.
            exon_is_before = len(known[:start].rstrip("N")) > len(known[change.stop :].lstrip("N"))
            before, after, whole = "N" if exon_is_before else _FILLER, _FILLER, False
        if before != "N":
            start, ref, alt = start - 1, before + ref, before + alt
        else:
            ref, alt = ref + after, alt + after
    return Allele(window.origin + start, ref.encode(), alt.encode()), whole
