"""Places the rows of a table of variants on the proteins of the transcript index."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from annotator.errors import InputError
from annotator.genome.alleles import Alleles
from annotator.genome.changes import Change, ProteinChange
from annotator.genome.contigs import ASSEMBLIES, locus
from annotator.genome.effects import find_effects
from annotator.genome.sequences import AMINO_ACIDS, digest
from annotator.genome.transcripts import Transcripts
from annotator.names.variants import checked, residues_changed
from annotator.support.arrays import Array
from precompute.sources.matching import residue_map

ALLELE = ["chrom", "pos", "ref", "alt"]
PROTEIN_CHANGE = ["wt_seq", "aa_start", "aa_ref", "aa_alt"]
NAMED_CHANGE = ["transcript", "protein_change"]
FLANK = 2  # residues that two isoforms must share around a change
_residue_map = lru_cache(64)(residue_map)


def alleles_of(table: pd.DataFrame) -> Alleles:
    sites = table[ALLELE].to_numpy().tolist()
    return Alleles.of((locus(c, int(p) - 1), r.encode(), a.encode()) for c, p, r, a in sites)


def _by_allele(index: Transcripts, table: pd.DataFrame, assembly: str) -> dict[int, ProteinChange]:
    """Places rows on the first transcript that their allele changes, of their gene if it can be."""
    builds = table.get("build", "GRCh38")
    rows = np.flatnonzero((builds == assembly) & table["pos"].str.isdecimal())
    effects = find_effects(index, index.on(assembly), alleles_of(table.iloc[rows]))
    changes = effects.scorable()
    changed = np.array(list(changes), int)
    transcripts, table_rows = effects.transcript[changed], rows[effects.allele[changed]]
    genes = table["gene"].to_numpy(str) if "gene" in table else np.full(len(table), "")
    of_another_gene = index.genes[transcripts].astype(str) != genes[table_rows]
    placed: dict[int, ProteinChange] = {}
    for i in np.lexsort((transcripts, of_another_gene)).tolist():
        transcript = int(transcripts[i])
        found = ProteinChange(transcript, index.protein(transcript), changes[changed[i]])
        placed.setdefault(int(table_rows[i]), found)
    return placed


def _by_sequence(
    index: Transcripts, transcripts: Sequence[int], sequence: str, change: Change
) -> ProteinChange | None:
    """Moves a change of any isoform to the first transcript that shares its surroundings."""
    if not 0 <= change.start <= len(sequence) or not sequence.startswith(change.ref, change.start):
        return None
    start, stop = max(0, change.start - FLANK), min(len(sequence), change.stop + FLANK)
    for transcript in transcripts:
        protein = index.protein(transcript)
        there = int(_residue_map(sequence, protein)[start])
        if there >= 0 and protein.startswith(sequence[start:stop], there):
            moved = checked(protein, change._replace(start=change.start + there - start))
            return ProteinChange(transcript, protein, moved) if moved else None
    return None


def _on_transcript(index: Transcripts, numbers: Sequence[int], name: str) -> ProteinChange | None:
    """Places a change such as R175H on the first transcript that has its residues there."""
    for number in numbers:
        protein = index.protein(number)
        with suppress(InputError):
            if change := residues_changed(protein, name):
                return ProteinChange(number, protein, change)
    return None


def place(index: Transcripts, table: pd.DataFrame) -> pd.DataFrame:
    """Adds each row's `protein`, `change` and `kind`; `change` is None if it cannot be placed.

    A row is placed by its VCF allele, on the assembly `placed_on`, or else by its protein change.
    """

    @cache
    def encoding(sequence: str) -> list[int]:
        return np.flatnonzero(index.digests == digest(sequence).encode()).tolist()

    placed: dict[int, ProteinChange | None] = {}
    assemblies = np.full(len(table), "", object)
    for assembly in ASSEMBLIES if set(ALLELE) <= set(table) else ():
        found = _by_allele(index, table, assembly)
        placed |= found
        assemblies[list(found)] = assembly
    if set(PROTEIN_CHANGE) <= set(table):
        for i, row in enumerate(table.to_dict("records")):
            sequence, start = row["wt_seq"], row["aa_start"]
            ref, alt = (row[name].upper().strip("-.") for name in ("aa_ref", "aa_alt"))
            if i not in placed and start.isdecimal() and sequence and set(alt) <= set(AMINO_ACIDS):
                transcripts = encoding(sequence) or index.named(row.get("gene", ""))
                change = Change(int(start) - 1, ref, alt)
                placed[i] = _by_sequence(index, transcripts, sequence, change)
    if set(NAMED_CHANGE) <= set(table):
        transcripts_named = cache(index.named)
        for i, (name, text) in enumerate(table[NAMED_CHANGE].to_numpy().tolist()):
            if not placed.get(i):
                placed[i] = _on_transcript(index, transcripts_named(name), text)
    rows = [placed.get(i) for i in range(len(table))]

    def named(column: Array) -> list[str]:
        return [column[row.transcript].decode() if row else "" for row in rows]

    return table.assign(
        placed_on=assemblies,
        placed_gene=named(index.genes),
        placed_transcript=named(index.names),
        protein=pd.Series([row and row.protein for row in rows], table.index, object),
        change=pd.Series([row and row.change for row in rows], table.index, object),
        kind=[row.change.kind if row else -1 for row in rows],
    )
