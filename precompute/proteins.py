"""Chooses the proteins of a build: each sequence, with the FASTA ids that it goes by."""

import re
from collections.abc import Sequence
from pathlib import Path

from annotator.errors import InputError
from annotator.notes import Note
from annotator.scorer import Scorer
from annotator.transcripts import PACKAGED_INDEX, Transcripts, own_indexes
from annotator.vcf.stream import scores_in
from precompute.sources.genes import read_gene_list
from precompute.text import read_fasta

LONGEST_PROTEIN = 100_000  # titin has 35,991 residues
Proteins = dict[str, list[str]]


def index_of(stores: Sequence[Path]) -> Transcripts:
    """The stores' own transcripts, over the packaged ones."""
    return Transcripts([*own_indexes(stores), PACKAGED_INDEX])


def of_index(store: Path) -> Proteins:
    """Of the store's own transcript index, or else of the packaged one."""
    index = Transcripts(own_indexes([store]) or [PACKAGED_INDEX])
    return {index.protein(transcript): [] for transcript in range(len(index))}


def of_genes(store: Path, path: Path) -> Proteins:
    index = index_of([store])
    names = read_gene_list(path)
    if unknown := [name for name in names if not index.named(name)]:
        raise InputError(f"{path}: the transcript index has no {', '.join(unknown[:20])}")
    return {index.protein(number): [] for name in names for number in index.named(name)}


def of_fasta(path: Path) -> Proteins:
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
    proteins: Proteins = {}
    for name, sequence in sorted(sequences.items()):
        proteins.setdefault(sequence, []).append(name)
    return proteins


def if_indexed(store: Path) -> list[Path]:
    """What to lay over the package to place variants: the store, if it has its own transcripts."""
    return [store] if own_indexes([store]) else []


def of_vcf(store: Path, path: Path, given: str | None) -> Proteins:
    """Those for want of which an allele gets `not_in_store`."""
    scorer = Scorer(if_indexed(store))
    missing: set[int] = set()
    for scores in scores_in(scorer, path, given):
        missing.update(scores.transcript[scores.note & Note.NOT_IN_STORE != 0].tolist())
    return {scorer.transcripts.protein(transcript): [] for transcript in missing}
