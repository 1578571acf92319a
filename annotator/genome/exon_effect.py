"""What one allele does to one coding exon, and through it to the protein.

An allele is given as a `Change` on the CDS's strand and in its coordinates, which are continued
past the exon's ends. plugins/vep/VcfAnnotate.pm has the same rules in Perl.
"""

from typing import NamedTuple

from annotator.genome.changes import Change
from annotator.genome.sequences import translate
from annotator.genome.transcripts import SPLICE_REGION
from annotator.notes import Note


class Effect(NamedTuple):
    change: Change | None = None  # of the protein: missense or in-frame, and normalised
    note: Note = Note.NONE  # forbids a score
    truncating: bool = False  # a frameshift, a new stop, or a lost start, stop or junction
    near_splice: bool = False


def protein_change(cds: str, protein: str, change: Change) -> Change | None:
    """Translates an in-frame change. Gives None if it loses the start or stop, or gains a stop."""
    if change.start == len(cds):
        return None
    # The codons that it touches, and the one after them.
    start, stop = change.start // 3 * 3, min(len(cds), change.stop // 3 * 3 + 3)
    if start == 0:  # what follows a deletion may restore the start codon
        stop = min(len(cds), stop + 3)
    mutant = cds[start : change.start] + change.alt + cds[change.stop : stop]
    ref, alt = translate(cds[start:stop]), translate(mutant)
    if start == 0:
        if mutant[:3] != cds[:3]:
            return None
        ref, alt = "M" + ref[1:], "M" + alt[1:]
    if stop == len(cds):
        if not alt.endswith("*"):
            return None
        ref, alt = ref[:-1], alt[:-1]
    # A selenocysteine that stays is trimmed away here, as the stop that it translates to.
    found = Change(start // 3, ref, alt).trimmed()
    if "*" in found.alt:
        return None
    return Change(found.start, protein[found.start : found.stop], found.alt).normalised(protein)


def _moved_to_junction(allele: Change, exon: range, cds_length: int) -> Change:
    """Moves an insertion that duplicates the intron's end to the junction, and leaves any other.

    The index has no introns, but such an insertion spells the bases up to the junction itself:
    they must end in an acceptor (AG) or begin with a donor (GT or GC), and agree with REF.
    """
    change = allele.trimmed()
    if change.ref:
        return allele
    padding = change.start - allele.start
    ref_before, ref_after = allele.ref[:padding], allele.ref[padding:]
    if exon.start and allele.stop < exon.start <= change.start + len(change.alt):
        intron = change.alt[: exon.start - change.start]
        if "AG".endswith(intron[-2:]) and intron.startswith(ref_after):
            return change.slid(len(intron))
    if exon.stop < min(cds_length, allele.start) and change.start - len(change.alt) <= exon.stop:
        intron = change.alt[exon.stop - change.start :]
        if intron[:2] in ("G", "GT", "GC") and intron.endswith(ref_before):
            return change.slid(-len(intron))
    return allele


def _placed(cds: str, exon: range, allele: Change) -> tuple[Change, int, int]:
    """Trims an allele, and slides it into the exon as far as it goes.

    Also gives the start and stop of the stretch that all its equivalent places cover.
    """
    change = allele.trimmed()
    if not change.can_slide or allele.stop < exon.start or exon.stop < allele.start:
        return change, change.start, change.stop
    # The index has no introns: outside the exon, the only known bases are those of REF.
    before = allele.ref[: max(0, exon.start - allele.start)]
    after = allele.ref[exon.stop - allele.start :]
    known, origin = before + cds[exon.start : exon.stop] + after, exon.start - len(before)
    left, right = Change(change.start - origin, change.ref, change.alt).slack(known)
    to_get_inside = max(exon.start - change.start, 0) or min(exon.stop - change.stop, 0)
    distance = max(-left, min(right, to_get_inside))
    return change.slid(distance), change.start - left, change.stop + right


def exon_effect(cds: str, protein: str, exon: range, allele: Change) -> Effect:
    if allele.stop < exon.start or exon.stop < allele.start:
        allele = _moved_to_junction(allele, exon, len(cds))
    start, stop = max(allele.start, exon.start), min(allele.stop, exon.stop)
    if start < stop and cds[start:stop] != allele.ref[start - allele.start : stop - allele.start]:
        return Effect(note=Note.REF_MISMATCH)

    change, first, last = _placed(cds, exon, allele)
    junctions = [edge for edge in (exon.start, exon.stop) if 0 < edge < len(cds)]
    near = any(first - SPLICE_REGION < edge < last + SPLICE_REGION for edge in junctions)
    inside = exon.start <= change.start and change.stop <= exon.stop
    outside = not inside and (change.stop <= exon.start or exon.stop <= change.start)
    if outside:
        return Effect(near_splice=near)
    if (len(change.alt) - len(change.ref)) % 3:
        return Effect(truncating=True)
    if not inside:
        crosses = any(change.start < edge < change.stop for edge in junctions)
        return Effect(note=Note.SPLICE_BOUNDARY if crosses else Note.NONE, truncating=True)

    found = protein_change(cds, protein, change)
    if found is None:
        return Effect(truncating=True)
    if found.ref == found.alt:
        return Effect(near_splice=near)
    may_reach_intron = change.can_slide and any(first <= edge <= last for edge in junctions)
    return Effect(found, Note.SPLICE_BOUNDARY if may_reach_intron else Note.NONE, near_splice=near)
