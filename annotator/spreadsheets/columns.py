"""Finds the columns of a table that name a variant, and joins a row's cells into that name."""

import re
from collections.abc import Mapping

from annotator.errors import InputError
from annotator.genome.contigs import accession, assembly_of_accession
from annotator.names.genomic import begins_genomic, is_genomic
from annotator.spreadsheets import cells, layout

# What a column may be called, without case or punctuation. Of several, the earliest here is read.
_NAMES = {
    "chrom": "chrom chr chromosome contig",
    "pos": "pos position start startposition",
    "end": "end endposition stop",
    "ref": "ref reference refallele referenceallele givenref",
    "alt": "alt alternate alternative altallele alternateallele alternativeallele tumorseqallele2",
    "first_allele": "tumorseqallele1",
    "location": "location",
    "allele": "allele",
    "uploaded": "uploadedvariation",
    "name": "transcript transcriptid gene genesymbol genename symbol hugosymbol",
    "gene": "symbol hugosymbol genesymbol genename gene",
    "coding": "hgvsc cdnachange codingchange nucleotidechange",
    "change": "hgvsp hgvspshort proteinchange aachange aminoacidchange protein",
    "variant": "variant variants variantid hgvs hgvsg spdi mutation change",
    "cadd": "caddphred",
    "assembly": "assembly genomebuild ncbibuild build",
}
_ENOUGH = (
    {"chrom", "pos", "ref", "alt"},
    {"location", "allele"},
    {"coding"},
    {"change"},
    {"variant"},
)
_NO_BASES = "-"
_BASES = re.compile(r"(?i)[ACGTN]+|-")
_LOCATION = re.compile(r"([\w.]+):(\d+)(?:-(\d+))?")
_PLACE = frozenset({"chrom", "pos", "alt"})

Cells = Mapping[str, str]  # a row's filled cells, by the role of their column


def find(header: list[str]) -> dict[str, int]:
    """Finds the column of each role. Gives none unless they are enough to name a variant."""
    keys = [*map(layout.key, header)]
    found = {
        role: keys.index(name)
        for role, names in _NAMES.items()
        for name in reversed(names.split())
        if name in keys
    }
    return found if any(found.keys() >= roles for roles in _ENOUGH) else {}


def filled(row: list[str], columns: Mapping[str, int]) -> Cells:
    """Leaves out the empty cells. Among alleles, a dash is not one: it stands for no bases."""
    return {
        role: row[i]
        for role, i in columns.items()
        if not cells.is_empty(row[i])
        or (row[i] == _NO_BASES and role in ("ref", "alt", "first_allele", "allele"))
    }


def _from_vep(known: Cells) -> Cells:
    """Gives VEP's `Location` and `Allele` the roles that other tables have columns for."""
    if "allele" not in known or not (place := _LOCATION.fullmatch(known.get("location", ""))):
        return {}
    found = {
        "chrom": place[1],
        "pos": place[2],
        "end": place[3] or place[2],
        "alt": known["allele"],
    }
    uploaded = re.fullmatch(r"\S+_\d+_([ACGTN]+|-)/\S+", known.get("uploaded", ""))
    return found | {"ref": uploaded[1]} if uploaded else found


def _genomic(known: Cells) -> str | None:
    """Names a row's variant by its coordinates, if it has them all."""
    if from_vep := _from_vep(known):
        known = {**from_vep, **known}
    if not known.keys() >= _PLACE or not ("ref" in known or from_vep):
        return None
    ref, alt = known.get("ref"), known["alt"]
    if alt == ref:  # a MAF may have the tumour's own allele in either column
        alt = known.get("first_allele", alt)
    if alt == ref == _NO_BASES:
        return None
    if not _BASES.fullmatch(ref or _NO_BASES):
        raise InputError(f"its REF {ref!r} is neither bases nor a dash")
    chrom, start = cells.chromosome(known["chrom"]), int(cells.position(known["pos"]))
    if ref and _NO_BASES not in (ref, alt):
        is_zero_based = "end" in known and known["end"] == str(start + len(ref)) and not from_vep
        if is_zero_based:
            raise InputError("its end shows that it counts from 0, as BED does: add 1 to its start")
        return f"{chrom}-{start}-{ref}-{alt}"
    if "end" not in known or not _BASES.fullmatch(alt):
        return None  # tools differ in which base they give for an indel, and only the end tells
    end = int(cells.position(known["end"]))
    if ref == _NO_BASES:
        # A MAF gives the bases around it, ANNOVAR the one before, and VEP's input both, swapped.
        before = min(start, end)
        return f"{chrom}:g.{before}_{before + 1}ins{alt}" if abs(end - start) <= 1 else None
    if alt == _NO_BASES:
        return f"{chrom}:g.{start}_{end}del{ref or ''}"
    # VEP gives no REF by default, and an insertion then looks like a change of the two bases.
    return None if end == start + 1 else f"{chrom}:g.{start}_{end}delins{alt}"


def _on_its_name(known: Cells, role: str, name_role: str = "name") -> str | None:
    if role not in known:
        return None
    change = known[role].replace("%3D", "=")
    if role == "coding":
        change = re.sub(r"^c?(?=[-*]?\d)", "c.", change)
    name = known.get(name_role) or known.get("name") or known.get("gene")
    is_bare = name and not re.search(r"[: ]|^rs\d", change) and not is_genomic(change)
    return f"{name}:{change}" if is_bare else change


def _on_its_assembly(variant: str, stated: str, asked: str | None) -> str:
    """Names the chromosome by its accession if the row is not on the assembly of the lookup."""
    assembly = cells.assembly(stated)
    if not assembly or (asked and asked != assembly):
        expected = f"and --assembly is {asked}" if asked else "not GRCh37 or GRCh38"
        raise InputError(f"its assembly is {stated}, {expected}")
    contig = re.split(r"[-:\s]|(?<!NC)_", variant, maxsplit=1)[0]
    if (own := assembly_of_accession(contig)) not in (None, assembly):
        raise InputError(f"its assembly is {stated}, and {contig} is of {own}")
    if assembly == (asked or "GRCh38"):
        return variant
    return accession(contig, assembly) + variant[len(contig) :]


def has_unused_position(known: Cells, name: str) -> bool:
    """Says whether a row was named by its gene although it gives a place on the genome."""
    return ("pos" in known or "location" in known) and not begins_genomic(name)


def variant(known: Cells, assembly: str | None) -> str:
    """Names a row's variant by its most exact spelling, with its protein change in brackets."""
    whole, protein = _on_its_name(known, "variant"), _on_its_name(known, "change", "gene")
    genomic = _genomic(known) or (whole if whole and is_genomic(whole) else None)
    if genomic and "assembly" in known:
        genomic = _on_its_assembly(genomic, known["assembly"], assembly)
    first = genomic or _on_its_name(known, "coding")
    if not first and whole and re.search(r"[:\s]c\.", whole):
        first = whole
    if first and protein:
        protein = re.sub(r":(?!p\.)(?=[^:]*$)", ":p.", protein)
        is_second = re.fullmatch(r"\S+:p\.\S+", protein) and "p." not in first
        return f"{first} ({protein})" if is_second else first
    if only := first or _on_its_name(known, "change") or whole:
        return only
    raise InputError(
        "it has no whole variant: REF and ALT need a base each, or a dash and a column `end`"
    )
