"""Single variants as people write them: `17-7675088-C-T` or `TP53:p.R175H`."""

import re

from annotator import hgvs
from annotator.contigs import FOREIGN, contig_code, locus
from annotator.errors import InputError
from annotator.protein import Change
from annotator.scorer import NO_TRANSCRIPT, Scorer

_GENOMIC = re.compile(
    r"([\w.]+)[-:_\s]+(?:g\.)?(\d[\d,]{0,14})[-:_\s]*([ACGTN]+)[-:_>/\s]+([ACGTN]+)", re.I
)
_PROTEIN = re.compile(r"([^:\s(]+)(?:\([^:\s]+\))?\s*[:\s]\s*(\S+)")


def genomic_allele(text: str) -> tuple[int, bytes, bytes] | None:
    """The locus, REF and ALT, if the text is written as a VCF allele."""
    match = _GENOMIC.fullmatch(text)
    if not match:
        return None
    contig, position, ref, alt = match.groups()
    if contig_code(contig) == FOREIGN:
        raise InputError(f"{contig} is not a human contig such as chr17, 17 or NC_000017.11")
    return locus(contig, int(position.replace(",", "")) - 1), ref.encode(), alt.encode()


def proteins_named(scorer: Scorer, name: str) -> list[tuple[int, str]]:
    """Transcripts and their proteins, the preferred first. A store's FASTA id has no transcript."""
    for store in scorer.stores:
        if protein := store.named(name):
            return [(NO_TRANSCRIPT, protein)]
    if transcripts := scorer.transcripts.named(name):
        return [(number, scorer.transcripts.protein(number)) for number in transcripts]
    raise InputError(f"no gene, transcript or stored protein is named {name}")


def checked(protein: str, change: Change) -> Change | None:
    """Normalised; None if it is neither missense nor in-frame."""
    if not set(protein + change.alt) <= set(hgvs.NAMES):
        raise InputError("residues must be upper-case one-letter codes")
    if change.start < 0 or not (protein + "*").startswith(change.ref, change.start):
        raise InputError(f"the protein has no {change.ref or 'gap'} at residue {change.start + 1}")
    if change.stop > len(protein):
        return None
    change = change.normalised(protein)
    return None if change.ref == change.alt or "*" in change.alt or not change.start else change


def protein_change(scorer: Scorer, text: str) -> tuple[int, str, Change | None]:
    """On the first protein of that name that has the residues."""
    match = _PROTEIN.fullmatch(text)
    if not match:
        raise InputError(f"{text!r} is written neither as 17-7675088-C-T nor as TP53:p.R175H")
    errors = []
    for transcript, protein in proteins_named(scorer, match[1]):
        try:
            return transcript, protein, checked(protein, hgvs.parse(match[2], protein).trimmed())
        except InputError as error:
            errors.append(error)
    raise InputError(f"{match[1]}: {errors[0]}")
