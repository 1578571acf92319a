"""What many alleles do to the proteins whose exons they touch, as arrays."""

from dataclasses import dataclass

import numpy as np

from annotator.genome.alleles import NO_BASE, Alleles
from annotator.genome.changes import Change
from annotator.genome.exon_effect import Effect, exon_effect
from annotator.genome.placement import SPLICE_REGION, Placement
from annotator.genome.sequences import (
    AMINO_ACIDS,
    OTHER,
    RESIDUE_CODES,
    encode,
    reverse_complement,
)
from annotator.genome.transcripts import CODON_LETTERS, Transcripts
from annotator.genome.translation import OwnBases
from annotator.notes import FORBID_A_SCORE, Note
from annotator.support.arrays import Array, among

LONGEST_ALLELE = 30_000  # the longest coding exon has 21,693 bases
CODON_RESIDUES = encode(CODON_LETTERS)
_NONE: OwnBases = {}
_STANDARD = frozenset(AMINO_ACIDS)


@dataclass
class Effects:
    """A row for each allele and exon that meet, in order of allele.

    A change of one residue is `position`, `ref` and `alt`; any other is in `changes`, by row.
    """

    allele: Array
    transcript: Array
    exon: Array  # its number in the placement
    base: Array  # where in the CDS an SNV lies, or -1; other alleles are in `bases`
    bases: dict[int, Change]
    changed: Array
    position: Array
    ref: Array
    alt: Array
    changes: dict[int, Change]
    note: Array
    truncating: Array
    near_splice: Array

    @classmethod
    def blank(cls, transcript: Array) -> Effects:
        """Gives rows for changes that come without an allele."""
        changed, truncating, near = np.zeros((3, len(transcript)), bool)
        exon, position, ref, alt, note = np.zeros((5, len(transcript)), np.int64)
        placed = np.arange(len(transcript)), transcript, exon, exon - 1
        return cls(*placed, {}, changed, position, ref, alt, {}, note, truncating, near)

    def record(self, row: int, found: Effect) -> None:
        change, self.note[row], self.truncating[row], self.near_splice[row], bases = found
        if bases:
            self.bases[row] = bases
        self.changed[row] = change is not None
        if change and change.ref in _STANDARD and change.alt in _STANDARD:
            self.position[row] = change.start
            self.ref[row], self.alt[row] = (RESIDUE_CODES[ord(x)] for x in (change.ref, change.alt))
        elif change:
            self.changes[row] = change

    def scorable(self) -> dict[int, Change]:
        """Gives, by row, the protein changes that may get a score."""
        changes = {}
        for row in np.flatnonzero(self.changed & (self.note & FORBID_A_SCORE == 0)).tolist():
            if change := self.changes.get(row):
                changes[row] = change
            elif self.ref[row] != OTHER:
                ref, alt = AMINO_ACIDS[self.ref[row]], AMINO_ACIDS[self.alt[row]]
                changes[row] = Change(int(self.position[row]), ref, alt)
        return changes


def _snv_effects(
    index: Transcripts, exon: Array, exons: Array, alleles: Alleles, allele: Array
) -> Effects:
    """Does what `exon_effect` does on whole arrays, since SNVs are nearly all of a VCF."""
    length, offset, transcript = exons["length"], exons["offset"], exons["transcript"]
    depth, position, codon, shift, base = index.bases_at(exons, alleles.loci[allele])
    codon_count, alt_base = index.codon_counts[transcript], alleles.alt[allele]

    near_acceptor = (offset > 0) & (depth < SPLICE_REGION)
    near_donor = (offset + length < 3 * codon_count) & (depth >= length - SPLICE_REGION)
    coding = (depth >= 0) & (depth < length) & (alt_base != NO_BASE)
    mismatch = coding & (base != alleles.ref[allele])
    # The bits in which two bases differ are the same on either strand.
    mutant = codon ^ ((base ^ alt_base) & 3) << shift
    ref, alt = CODON_RESIDUES[codon], CODON_RESIDUES[mutant]
    in_start, in_stop = position == 0, position == codon_count - 1
    differs = coding & ~mismatch & ((ref != alt) | in_start)
    truncating = differs & ((alt == OTHER) | in_start | in_stop)
    return Effects(
        allele,
        transcript,
        exon,
        base=np.where(coding, offset + depth, -1),
        bases={},
        changed=differs & ~truncating,
        position=position,
        ref=ref,
        alt=alt,
        changes={},
        note=mismatch * np.int16(Note.REF_MISMATCH),
        truncating=truncating,
        near_splice=near_acceptor | near_donor,
    )


def one_effect(
    index: Transcripts, exon: tuple[int, ...], locus: int, ref: str, alt: str, own: OwnBases
) -> Effect:
    """Turns an allele to the strand of an EXON, and finds its effect there."""
    start, length, offset, transcript, reverse = exon
    depth = locus - start
    if max(len(ref), len(alt)) > LONGEST_ALLELE:
        return Effect(note=Note.TOO_LONG if -len(ref) <= depth < length else Note.NONE)
    if reverse:
        depth = length - depth - len(ref)
        ref, alt = reverse_complement(ref), reverse_complement(alt)
    allele = Change(offset + depth, ref, alt)
    return exon_effect(index.coding(transcript), range(offset, offset + length), allele, own)


def find_effects(index: Transcripts, placement: Placement, alleles: Alleles) -> Effects:
    (real,) = alleles.lengths.nonzero()
    starts = alleles.loci[real]
    stops = starts + alleles.lengths[real]
    if alleles.others:
        reach = np.minimum(alleles.reach()[real], LONGEST_ALLELE)
        starts, stops = starts - reach, stops + reach
    query, exon = placement.regions.overlaps(starts, stops)
    allele, exons = real[query], placement.exons.take(exon)
    effects = _snv_effects(index, exon, exons, alleles, allele)
    one_by_one = alleles.alt[allele] == NO_BASE
    if len(placement.own_codons):
        codon = index.first_codons[effects.transcript] + effects.position
        one_by_one |= (effects.base >= 0) & among(codon, placement.own_codons)
    (rows,) = one_by_one.nonzero()
    if not len(rows):
        return effects
    numbers = allele[rows]
    columns = rows, numbers, alleles.loci[numbers], exons.take(rows), effects.transcript[rows]
    for row, number, locus, there, transcript in zip(*(x.tolist() for x in columns), strict=True):
        own = placement.own_bases.get(transcript, _NONE)
        effects.record(row, one_effect(index, there, locus, *alleles.spelling(number), own))
    return effects
