"""Reads single variants as people write them: `17-7675088-C-T` or `TP53:p.R175H`."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from annotator.errors import InputError
from annotator.genome.alleles import Allele
from annotator.genome.changes import Change, ProteinChange
from annotator.genome.contigs import FOREIGN, contig_code, locus
from annotator.genome.transcripts import NO_TRANSCRIPT, Transcripts
from annotator.names import hgvs

_GENOMIC = re.compile(
    r"([\w.]+)[-:_\s]+(?:g\.)?(\d[\d,]{0,14})[-:_\s]*([ACGTN]+)[-:_>/\s]+([ACGTN]+)", re.I
)
# A name, and a change after the last colon or space. A FASTA id may hold colons itself.
_PROTEIN = re.compile(r"(\S+?)(?:\s*:\s*|\s+)([^:\s]+)")
_GENE_IN_BRACKETS = re.compile(r"\([^:\s]+\)$")


def genomic_allele(text: str) -> Allele | None:
    """Reads a text that is written as a VCF allele, and gives None for any other."""
    match = _GENOMIC.fullmatch(text)
    if not match:
        return None
    contig, position, ref, alt = match.groups()
    if contig_code(contig) == FOREIGN:
        raise InputError(f"{contig} is not a human contig such as chr17, 17 or NC_000017.11")
    return Allele(locus(contig, int(position.replace(",", "")) - 1), ref.encode(), alt.encode())


def protein_name(text: str) -> tuple[str, str] | None:
    """Splits a protein change into the protein's name and the change.

    >>> protein_name("ENA:AB12 p.L5P")
    ('ENA:AB12', 'p.L5P')
    """
    match = _PROTEIN.fullmatch(text)
    return (match[1], match[2]) if match else None


def checked(protein: str, change: Change) -> Change | None:
    """Normalises a change that a user gave. Gives None if it is neither missense nor in-frame."""
    if not set(protein + change.alt) <= set(hgvs.NAMES):
        raise InputError("residues must be upper-case one-letter codes")
    if change.start < 0 or not (protein + "*").startswith(change.ref, change.start):
        raise InputError(f"the protein has no {change.ref or 'gap'} at residue {change.start + 1}")
    if change.stop > len(protein):
        return None
    change = change.normalised(protein)
    return None if change.ref == change.alt or "*" in change.alt or not change.start else change


@dataclass(frozen=True)
class Names:
    """Knows proteins by their genes, their transcripts and the FASTA ids in stores."""

    transcripts: Transcripts
    stored: Callable[[str], str | None]  # gives the sequence of a FASTA id

    def proteins(self, name: str) -> list[tuple[int, str]]:
        """Gives transcripts and their proteins, the preferred first."""
        if protein := self.stored(name):
            return [(NO_TRANSCRIPT, protein)]
        if found := self.transcripts.named(_GENE_IN_BRACKETS.sub("", name)):
            return [(number, self.transcripts.protein(number)) for number in found]
        raise InputError(f"no gene, transcript or stored protein is named {name}")

    def protein_change(self, text: str) -> ProteinChange | None:
        """Reads a change on the first protein of its name that has its residues."""
        if not (parts := protein_name(text)):
            raise InputError(f"{text!r} is written neither as 17-7675088-C-T nor as TP53:p.R175H")
        (name, written), errors = parts, []
        for transcript, protein in self.proteins(name):
            try:
                change = checked(protein, hgvs.parse(written, protein).trimmed())
                return ProteinChange(transcript, protein, change) if change else None
            except InputError as error:
                errors.append(error)
        raise InputError(f"{name}: {errors[0]}")
