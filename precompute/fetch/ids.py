"""Finds, from a user's gene names, the ids by which the services know their proteins."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from annotator.errors import InputError
from precompute.sources.records import Complain
from precompute.support.text import open_text, read_fasta


class Protein(NamedTuple):
    symbol: str
    gene: str  # Ensembl's, without its version
    ids: tuple[str, str, str]  # Ensembl's and RefSeq's of the protein, and HGNC's of the gene
    sequence: str


def _unversioned(name: str) -> str:
    return name.partition(".")[0]


def mane_proteins(
    names: Sequence[str], summary: Path, fasta: Path, complain: Complain
) -> list[Protein]:
    """Looks up upper-case names. A gene stands for its Select and Plus Clinical proteins."""
    sequences = {_unversioned(name): sequence for name, sequence in read_fasta(fasta)}
    named = defaultdict(list)
    with open_text(summary) as text:
        try:
            for row in csv.DictReader(text, delimiter="\t", restval=""):
                ensembl, refseq = (_unversioned(row[c]) for c in ("Ensembl_prot", "RefSeq_prot"))
                if ensembl in sequences:
                    ids, gene = (ensembl, refseq, row["HGNC_ID"]), _unversioned(row["Ensembl_Gene"])
                    protein = Protein(row["symbol"], gene, ids, sequences[ensembl])
                    transcripts = row["RefSeq_nuc"], row["Ensembl_nuc"]
                    for name in {row["symbol"], *transcripts, *map(_unversioned, transcripts)}:
                        named[name.upper()].append(protein)
        except KeyError as error:
            raise InputError(f"{summary} lacks the column {error}") from None
    if unknown := [name for name in names if name not in named]:
        message = f"no MANE protein for {', '.join(unknown)}"
        if len(unknown) == len(names):
            raise InputError(message)
        complain(message)
    return list(dict.fromkeys(protein for name in names for protein in named[name]))


def uniprot_accessions(proteins: Sequence[Protein], mapping: Path) -> dict[Protein, list[str]]:
    """Gives the first entry that UniProt lists for each of a protein's ids."""
    wanted, found = {name for protein in proteins for name in protein.ids}, dict[str, str]()
    with open_text(mapping) as text:
        for line in text:  # accession, database, id
            if (name := _unversioned(line.rstrip().rpartition("\t")[2])) in wanted:
                found.setdefault(name, line.partition("\t")[0].partition("-")[0])
    return {p: list(dict.fromkeys(found[n] for n in p.ids if n and n in found)) for p in proteins}
