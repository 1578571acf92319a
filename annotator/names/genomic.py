"""Reads names that give a place on a chromosome: a VCF's allele, SPDI, and HGVS g. and m."""

import re

from annotator.errors import InputError
from annotator.genome.alleles import Allele
from annotator.genome.contigs import FOREIGN, assembly_of_accession, contig_code, locus
from annotator.genome.sequences import BASES
from annotator.genome.transcripts import Transcripts
from annotator.names.edits import FLANK, Edit, Window, read_edit, spelt
from annotator.names.named import Named

_POSITION = r"(\d[\d,]{0,14})"
_SPDI = re.compile(r"(N[CTW]_\d+\.\d+):(\d{1,15}):([ACGTN]*|\d{1,9}):([ACGTN]*)", re.I)
_ALLELE = re.compile(
    rf"([\w.]+)[-:_\s]+(?:g\.)?{_POSITION}[-:_\s]*([ACGTN]+)[-:_>/\s]+([ACGTN]+)", re.I
)
_HGVS = re.compile(
    rf"(?:([\w.-]+)(?:\([\w-]+\))?[:\s]+)?([gm])\.{_POSITION}(?:_{_POSITION})?([a-z]\S*)", re.I
)


def is_genomic(text: str) -> bool:
    return bool(_ALLELE.fullmatch(text) or _SPDI.fullmatch(text) or _HGVS.fullmatch(text))


def begins_genomic(text: str) -> bool:
    """Says the same of a variant that may have a second spelling after it, in brackets."""
    return is_genomic(text.partition(" (")[0].strip())


def _locus(contig: str, position: str) -> int:
    """Takes a position that counts from 1."""
    if contig_code(contig) == FOREIGN:
        raise InputError(f"{contig} is not a human contig such as chr17, 17 or NC_000017.11")
    return locus(contig, int(position.replace(",", "")) - 1)


def _with_bases(edit: Edit, index: Transcripts, assembly: str) -> Named:
    """Completes an edit with the assembly's bases."""
    if edit.ref and len(edit.ref) == len(edit.alt):
        return Named(assembly, (Allele(edit.start, edit.ref.encode(), edit.alt.encode()),))
    placement, start, stop = index.on(assembly), edit.start - FLANK, edit.stop + FLANK
    window = Window.around(edit, index, placement.exons_near(start, stop))
    loci = placement.differences["locus"]
    for at, base in placement.differences[(start <= loci) & (loci < stop)].tolist():
        window = window.holding(at, BASES[base])
    if window.contradicts(edit):
        found = window.between(edit.start, edit.stop)
        raise InputError(f"{assembly} has {found[:40]} there, not {edit.ref[:40]}")
    allele, whole = spelt(edit, window)
    return Named(assembly, (allele,), whole)


def read_genomic(text: str, index: Transcripts, assembly: str) -> Named | None:
    """Gives None for any other kind of name. An accession's own assembly overrules `assembly`."""
    if match := _SPDI.fullmatch(text):
        contig, position, ref, alt = (part.upper() for part in match.groups())
        start = _locus(contig, position) + 1  # SPDI counts from 0
        length, ref = (int(ref), "") if ref.isdecimal() else (len(ref), ref)
        edit = Edit(start, start + length, ref, alt)
    elif match := _ALLELE.fullmatch(text):
        contig, position, ref, alt = match.groups()
        allele = Allele(_locus(contig, position), ref.encode(), alt.encode())
        return Named(assembly_of_accession(contig) or assembly, (allele,))
    elif match := _HGVS.fullmatch(text):
        contig, kind, first, last, rest = match.groups()
        if kind.lower() == "m":
            contig = "MT"  # what stands before it may be a gene
        elif not contig:
            raise InputError("a g. name needs its chromosome, as in chr17:g.7675088C>T")
        edit = read_edit(rest, _locus(contig, first), _locus(contig, last or first))
    else:
        return None
    return _with_bases(edit, index, assembly_of_accession(contig) or assembly)
