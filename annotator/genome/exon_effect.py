"""What one allele does to one coding exon, and through it to the protein.

An allele is given as a `Change` on the CDS's strand and in its coordinates, which are continued
past the exon's ends. plugins/vep/VcfAnnotate.pm has the same rules in Perl.
"""

from collections.abc import Iterable
from typing import NamedTuple

from annotator.genome.changes import Change
from annotator.genome.placement import SPLICE_REGION
from annotator.genome.transcripts import Coding
from annotator.genome.translation import OwnBases, protein_change, with_bases, within_codons
from annotator.notes import Note

CONFIRMING_BASES = 4


class Effect(NamedTuple):
    change: Change | None = None  # of the protein: missense or in-frame, and normalised
    note: int = 0
    truncating: bool = False  # a frameshift, a new stop, or a lost start, stop or junction
    near_splice: bool = False
    # The change to the CDS, if it lies inside the exon. For a mismatch, from the CDS to REF.
    bases: Change | None = None


def _moved_to_junction(cds: str, exon: range, allele: Change) -> tuple[Change, bool]:
    """Moves an insertion that duplicates the intron's end to the junction, and leaves any other.

    The index has no introns, but such an insertion spells the bases up to the junction itself:
    they must end in an acceptor (AG) or begin with a donor (GT or GC), and agree with REF. That
    may be chance, so it also says whether the move is sure: it crosses only those two bases, or
    the rest of the insertion repeats the exon.
    """
    change = allele.trimmed()
    if change.ref:
        return allele, True
    padding = change.start - allele.start
    ref_before, ref_after = allele.ref[:padding], allele.ref[padding:]
    if exon.start and allele.stop < exon.start <= change.start + len(change.alt):
        intron, rest = (
            change.alt[: exon.start - change.start],
            change.alt[exon.start - change.start :],
        )
        if "AG".endswith(intron[-2:]) and intron.startswith(ref_after):
            repeats = len(rest) >= CONFIRMING_BASES and cds.startswith(rest, exon.start)
            return change.slid(len(intron)), repeats or len(intron) <= 2
    if exon.stop < min(len(cds), allele.start) and change.start - len(change.alt) <= exon.stop:
        rest, intron = (
            change.alt[: exon.stop - change.start],
            change.alt[exon.stop - change.start :],
        )
        if intron[:2] in ("G", "GT", "GC") and intron.endswith(ref_before):
            repeats = len(rest) >= CONFIRMING_BASES and cds.endswith(rest, 0, exon.stop)
            return change.slid(-len(intron)), repeats or len(intron) <= 2
    return allele, True


def _coding_start(alt: str, cds: str, cuts: Iterable[int]) -> int | None:
    """Finds the cut after which ALT is longest like the CDS, for a whole codon at least."""
    shared = {cut: Change(0, cds, alt[cut:]).trimmed().start for cut in cuts if cut >= 0}
    return max((cut for cut in shared if shared[cut] >= 3), key=shared.__getitem__, default=None)


def _without_untranslated(cds: str, exon: range, change: Change) -> Change:
    """Cuts off what a trimmed change does beyond a start or stop codon that it leaves intact.

    ALT must have that codon where REF has it, counted from one end of the allele or the other.
    """
    start, ref, alt = change
    if exon.start == 0 and start < 0 and change.stop >= 3:
        cut = _coding_start(alt, cds, [len(alt) - change.stop, -start])
        if cut is not None:
            start, ref, alt = 0, ref[-start:], alt[cut:]
    if exon.stop == len(cds) and start <= len(cds) - 3 and (beyond := change.stop - len(cds)) > 0:
        cut = _coding_start(alt[::-1], cds[::-1], [len(alt) - len(cds) + start, beyond])
        if cut is not None:
            ref, alt = ref[:-beyond], alt[: len(alt) - cut]
    return Change(start, ref, alt).trimmed()


def _placed(cds: str, exon: range, allele: Change) -> tuple[Change, int, int]:
    """Trims an allele, and slides it into the exon as far as it goes.

    Also gives the start and stop of the stretch that all its equivalent places cover.
    """
    change = allele.trimmed()
    if change.ref and change.alt and (change.start < 0 or change.stop > len(cds)):
        change = _without_untranslated(cds, exon, change)
    if not change.can_slide or allele.stop < exon.start or exon.stop < allele.start:
        return change, change.start, change.stop
    # The index has no introns: outside the exon, the only known bases are those of REF.
    before = allele.ref[: max(0, exon.start - allele.start)]
    after = allele.ref[exon.stop - allele.start :]
    known, origin = before + cds[exon.start : exon.stop] + after, exon.start - len(before)
    on_known = Change(change.start - origin, change.ref, change.alt)
    left, right = on_known.slack_left(known), on_known.slack_right(known)
    to_get_inside = max(exon.start - change.start, 0) or min(exon.stop - change.stop, 0)
    distance = max(-left, min(right, to_get_inside))
    return change.slid(distance), change.start - left, change.stop + right


def exon_effect(coding: Coding, exon: range, allele: Change, own: OwnBases) -> Effect:
    """Finds an allele's effect. At the assembly's `own` bases, REF may be those or the CDS's."""
    cds, sure = coding.cds, True
    if own:
        in_ref = range(allele.start, allele.stop)
        own = {
            at: x for at, x in own.items() if at not in in_ref or allele.ref[at - allele.start] == x
        }
        cds = with_bases(cds, own)
    if allele.stop < exon.start or exon.stop < allele.start:
        allele, sure = _moved_to_junction(cds, exon, allele)
    start, stop = max(allele.start, exon.start), min(allele.stop, exon.stop)
    if start < stop and not allele.ref.startswith(cds[start:stop], start - allele.start):
        asserted = Change(
            start, cds[start:stop], allele.ref[start - allele.start : stop - allele.start]
        )
        return Effect(note=Note.REF_MISMATCH, bases=asserted.trimmed())

    change, first, last = _placed(cds, exon, allele)
    if change.ref == change.alt:  # only the untranslated part changes
        return Effect()
    junctions = [edge for edge in (exon.start, exon.stop) if 0 < edge < len(cds)]
    near = any(first - SPLICE_REGION < edge < last + SPLICE_REGION for edge in junctions)
    inside = exon.start <= change.start and change.stop <= exon.stop
    outside = not inside and (change.stop <= exon.start or exon.stop <= change.start)
    if outside:
        return Effect(near_splice=near)
    if (len(change.alt) - len(change.ref)) % 3:
        return Effect(truncating=True, bases=change if inside and sure else None)
    if not inside:
        crosses = any(change.start < edge < change.stop for edge in junctions)
        return Effect(note=Note.SPLICE_BOUNDARY if crosses else 0, truncating=True)

    # Some placement lies inside the exon, so the intron and its splice site stay whole.
    own = own and within_codons(own, change)
    note = (Note.REFERENCE_DIFFERS if own else 0) if sure else Note.SPLICE_BOUNDARY
    found = protein_change(coding, change, own)
    if found is None:
        return Effect(None, note if sure else 0, truncating=True, bases=change)
    return Effect(None if found.ref == found.alt else found, note, False, near, change)
