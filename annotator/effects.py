"""What an allele does to the proteins whose exons it touches."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotator.alleles import NO_BASE, Alleles
from annotator.arrays import Array
from annotator.notes import Note
from annotator.protein import (
    AMINO_ACIDS,
    GENETIC_CODE,
    OTHER,
    RESIDUE_CODES,
    Change,
    encode,
    reverse_complement,
    translate,
)
from annotator.transcripts import SPLICE_REGION, Placement, Transcripts

LONGEST_ALLELE = 30_000  # the longest coding exon has 21,693 bases
CODON_RESIDUES = encode(GENETIC_CODE)
_STANDARD = frozenset(AMINO_ACIDS)


class Effect(NamedTuple):
    change: Change | None = None  # missense or in-frame, and normalised
    note: Note = Note.NONE  # forbids a score
    truncating: bool = False
    near_splice: bool = False


def protein_change(cds: str, protein: str, change: Change) -> Change | None:
    """Of an in-frame change to the CDS; None if it loses the start or stop, or gains a stop."""
    start, stop = change.start // 3 * 3, min(len(cds), change.stop // 3 * 3 + 3)
    if change.start == len(cds):
        return None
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


def _at_junction(allele: Change, exon: range, cds_length: int) -> Change:
    """An insertion in the intron that duplicates its end, moved to the junction. Else the allele.

    The index has no introns, but such an insertion spells the bases up to the junction itself.
    """
    change = allele.trimmed()
    unit, known = change.alt, change.start - allele.start
    if change.ref:
        return allele
    if exon.start and allele.stop < exon.start <= change.start + len(unit):
        bases = unit[: exon.start - change.start]
        if "AG".endswith(bases[-2:]) and bases.startswith(allele.ref[known:]):
            return change.slid(len(bases))
    if exon.stop < min(cds_length, allele.start) and change.start - len(unit) <= exon.stop:
        bases = unit[exon.stop - change.start :]
        if bases[:2] in ("G", "GT", "GC") and bases.endswith(allele.ref[:known]):
            return change.slid(-len(bases))
    return allele


def effect(cds: str, protein: str, exon: range, allele: Change) -> Effect:
    """The allele is on the CDS's strand and in its coordinates, continued past the exon's ends."""
    if allele.stop < exon.start or exon.stop < allele.start:
        allele = _at_junction(allele, exon, len(cds))
    start, stop = max(allele.start, exon.start), min(allele.stop, exon.stop)
    if start < stop and cds[start:stop] != allele.ref[start - allele.start : stop - allele.start]:
        return Effect(note=Note.REF_MISMATCH)
    change = allele.trimmed()
    first, last = change.start, change.stop  # what its equivalent placements cover between them
    if start <= stop and not (change.ref and change.alt):
        # The index has no introns: outside the exon, the only known bases are those of REF.
        before, after = allele.ref[: start - allele.start], allele.ref[stop - allele.start :]
        known = before + cds[exon.start : exon.stop] + after
        origin = exon.start - len(before)
        left, right = Change(first - origin, change.ref, change.alt).slack(known)
        inward = max(exon.start - first, 0) or min(exon.stop - last, 0)
        change = change.slid(max(-left, min(right, inward)))
        first, last = first - left, last + right
    junctions = [edge for edge in (exon.start, exon.stop) if 0 < edge < len(cds)]
    near = any(first - SPLICE_REGION < edge < last + SPLICE_REGION for edge in junctions)
    inside = exon.start <= change.start and change.stop <= exon.stop
    if not inside and (change.stop <= exon.start or exon.stop <= change.start):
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
    if not (change.ref and change.alt) and any(first <= edge <= last for edge in junctions):
        return Effect(found, Note.SPLICE_BOUNDARY, near_splice=near)
    return Effect(found, near_splice=near)


@dataclass
class Effects:
    """A row for each allele and exon that meet, in order of allele.

    A change of one residue is `position`, `ref` and `alt`; any other is in `changes`, by row.
    """

    allele: Array
    transcript: Array
    changed: Array
    position: Array
    ref: Array
    alt: Array
    changes: dict[int, Change]
    note: Array
    truncating: Array
    near_splice: Array

    @classmethod
    def blank(cls, transcript: Array) -> "Effects":
        changed, truncating, near = np.zeros((3, len(transcript)), bool)
        position, ref, alt, note = np.zeros((4, len(transcript)), np.int64)
        allele = np.arange(len(transcript))
        return cls(allele, transcript, changed, position, ref, alt, {}, note, truncating, near)

    def record(self, row: int, found: Effect) -> None:
        change, self.note[row], self.truncating[row], self.near_splice[row] = found
        self.changed[row] = change is not None
        if change and change.ref in _STANDARD and change.alt in _STANDARD:
            self.position[row] = change.start
            self.ref[row], self.alt[row] = (RESIDUE_CODES[ord(x)] for x in (change.ref, change.alt))
        elif change:
            self.changes[row] = change


def _snv_effects(index: Transcripts, exons: Array, alleles: Alleles, allele: Array) -> Effects:
    """`effect` on whole arrays, for the alleles that make up nearly all of a VCF."""
    length, offset, transcript, reverse = (
        exons[name] for name in ("length", "offset", "transcript", "reverse")
    )
    depth = alleles.loci[allele] - exons["start"]
    depth = np.where(reverse, length - 1 - depth, depth)
    codon_count = index.codon_counts[transcript]
    near = (offset > 0) & (depth < SPLICE_REGION)
    near |= (offset + length < 3 * codon_count) & (depth >= length - SPLICE_REGION)
    coding = (depth >= 0) & (depth < length) & (alleles.alt[allele] != NO_BASE)
    position, phase = np.divmod((offset + depth) * coding, 3)
    codon = index.codons[index.first_codons[transcript] + position]
    shift, flip = 4 - 2 * phase, 3 * reverse
    base = codon >> shift & 3
    mismatch = coding & (base != alleles.ref[allele] ^ flip)
    coding &= ~mismatch
    ref = CODON_RESIDUES[codon]
    alt = CODON_RESIDUES[codon ^ ((base ^ alleles.alt[allele] ^ flip) & 3) << shift]
    differs = coding & ((ref != alt) | (position == 0))
    truncating = differs & ((alt == OTHER) | (position == 0) | (position == codon_count - 1))
    note = mismatch * np.int16(Note.REF_MISMATCH)
    changed = differs & ~truncating
    return Effects(allele, transcript, changed, position, ref, alt, {}, note, truncating, near)


def find_effects(index: Transcripts, placement: Placement, alleles: Alleles) -> Effects:
    lengths = alleles.lengths
    real = np.flatnonzero(lengths)
    loci, reach = alleles.loci[real], np.minimum(alleles.reach()[real], LONGEST_ALLELE)
    query, exon = placement.regions.overlaps(loci - reach, loci + lengths[real] + reach)
    allele, exons = real[query], placement.exons.take(exon)
    effects = _snv_effects(index, exons, alleles, allele)
    rows = np.flatnonzero(alleles.alt[allele] == NO_BASE)
    others = rows, allele[rows], alleles.loci[allele[rows]], exons.take(rows)
    for row, number, locus, (start, length, offset, transcript, reverse) in zip(
        *(column.tolist() for column in others), strict=True
    ):
        ref, alt = alleles.others[number]
        depth = locus - start
        if max(len(ref), len(alt)) > LONGEST_ALLELE:
            if -len(ref) <= depth < length:
                effects.record(row, Effect(note=Note.TOO_LONG))
            continue
        if reverse:
            depth = length - depth - len(ref)
            ref, alt = reverse_complement(ref), reverse_complement(alt)
        cds, protein = index.cds(transcript), index.protein(transcript)
        span = range(offset, offset + length)
        effects.record(row, effect(cds, protein, span, Change(offset + depth, ref, alt)))
    return effects
