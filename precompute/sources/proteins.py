"""Reads the proteins that a user lists, by gene or as FASTA."""

import re
from pathlib import Path

from annotator.errors import InputError
from annotator.genome.transcripts import Transcripts
from annotator.spreadsheets.gene_lists import read_gene_list
from precompute.support.text import read_fasta

LONGEST_PROTEIN = 100_000  # titin has 35,991 residues


def proteins_of_genes(index: Transcripts, path: Path) -> list[str]:
    names = read_gene_list(path)
    if unknown := [name for name in names if not index.named(name)]:
        raise InputError(f"{path}: the transcript index has no {', '.join(unknown[:20])}")
    return [index.protein(number) for name in names for number in index.named(name)]


def proteins_of_fasta(path: Path) -> dict[str, list[str]]:
    """Gives each distinct sequence with the ids that it goes by."""
    sequences: dict[str, str] = {}
    for name, sequence in read_fasta(path):
        sequence = sequence.removesuffix("*")
        if not name:
            raise InputError(f"{path}: a '>' line has no id")
        if wrong := re.search("[^ACDEFGHIKLMNPQRSTVWYUX]", sequence):
            raise InputError(f"{path}: {name} has {wrong[0]!r} at residue {wrong.start() + 1}")
        if not 2 <= len(sequence) <= LONGEST_PROTEIN:
            raise InputError(
                f"{path}: {name} has {len(sequence):,} residues, not 2 to {LONGEST_PROTEIN:,}"
            )
        if re.fullmatch("[ACGTUN]{30,}", sequence):
            raise InputError(f"{path}: {name} is DNA or RNA; give the protein's sequence")
        if sequences.setdefault(name, sequence) != sequence:
            raise InputError(f"{path}: two different sequences are named {name}")
    proteins: dict[str, list[str]] = {}
    for name, sequence in sorted(sequences.items()):
        proteins.setdefault(sequence, []).append(name)
    return proteins
