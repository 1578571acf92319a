"""What many alleles do to the proteins whose exons they touch, as arrays."""

from dataclasses import dataclass

import numpy as np

from annotator.genome.alleles import NO_BASE, Alleles
from annotator.genome.changes import Change
from annotator.genome.exon_effect import Effect, exon_effect
from annotator.genome.sequences import (
    AMINO_ACIDS,
    GENETIC_CODE,
    OTHER,
    RESIDUE_CODES,
    encode,
    reverse_complement,
)
from annotator.genome.transcripts import SPLICE_REGION, Placement, Transcripts
from annotator.notes import Note
from annotator.support.arrays import Array

LONGEST_ALLELE = 30_000  # the longest coding exon has 21,693 bases
CODON_RESIDUES = encode(GENETIC_CODE)
_STANDARD = frozenset(AMINO_ACIDS)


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

    def scorable(self) -> dict[int, Change]:
        """Gives, by row, the protein changes that may get a score."""
        changes = {}
        for row in np.flatnonzero(self.changed & (self.note == 0)).tolist():
            if change := self.changes.get(row):
                changes[row] = change
            elif self.ref[row] != OTHER:
                ref, alt = AMINO_ACIDS[self.ref[row]], AMINO_ACIDS[self.alt[row]]
                changes[row] = Change(int(self.position[row]), ref, alt)
        return changes


def _snv_effects(index: Transcripts, exons: Array, alleles: Alleles, allele: Array) -> Effects:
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
        changed=differs & ~truncating,
        position=position,
        ref=ref,
        alt=alt,
        changes={},
        note=mismatch * np.int16(Note.REF_MISMATCH),
        truncating=truncating,
        near_splice=near_acceptor | near_donor,
    )


def _longer_effect(
    index: Transcripts, exon: tuple[int, ...], locus: int, ref: str, alt: str
) -> Effect:
    """Turns an allele that is no SNV to the exon's strand, and finds its effect."""
    start, length, offset, transcript, reverse = exon
    depth = locus - start
    if max(len(ref), len(alt)) > LONGEST_ALLELE:
        return Effect(note=Note.TOO_LONG if -len(ref) <= depth < length else Note.NONE)
    if reverse:
        depth = length - depth - len(ref)
        ref, alt = reverse_complement(ref), reverse_complement(alt)
    cds, protein = index.cds(transcript), index.protein(transcript)
    return exon_effect(
        cds, protein, range(offset, offset + length), Change(offset + depth, ref, alt)
    )


def find_effects(index: Transcripts, placement: Placement, alleles: Alleles) -> Effects:
    real = np.flatnonzero(alleles.lengths)
    loci, reach = alleles.loci[real], np.minimum(alleles.reach()[real], LONGEST_ALLELE)
    query, exon = placement.regions.overlaps(loci - reach, loci + alleles.lengths[real] + reach)
    allele, exons = real[query], placement.exons.take(exon)
    effects = _snv_effects(index, exons, alleles, allele)
    rows = np.flatnonzero(alleles.alt[allele] == NO_BASE)
    longer = rows, allele[rows], alleles.loci[allele[rows]], exons.take(rows)
    for row, number, locus, own in zip(*(column.tolist() for column in longer), strict=True):
        effects.record(row, _longer_effect(index, own, locus, *alleles.others[number]))
    return effects
