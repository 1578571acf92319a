"""Tables of labelled variants, placed on the proteins of the transcript index."""

import io
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from annotator import variant_table, variants
from annotator.alleles import Alleles
from annotator.contigs import ASSEMBLIES, locus
from annotator.effects import Effects, find_effects
from annotator.errors import InputError
from annotator.protein import AMINO_ACIDS, OTHER, Change, digest
from annotator.transcripts import Transcripts
from precompute.features.matching import residue_map
from precompute.text import open_text

Placed = tuple[int, Change]  # a transcript, and a normalised change of its protein
ALLELE = ["chrom", "pos", "ref", "alt"]
PROTEIN_CHANGE = ["wt_seq", "aa_start", "aa_ref", "aa_alt"]
HEADER_WITHIN = 200  # lines
FLANK = 2  # residues that two isoforms must share around a change
_LABELS = {"0": "0", "benign": "0", "1": "1", "pathogenic": "1", "": ""}
_BUILDS = {"HG38": "GRCH38", "HG19": "GRCH37"}
_residue_map = lru_cache(64)(residue_map)


def _name(cell: str) -> str:
    return cell.strip('#" \n').lower().replace(" ", "_")


def read_table(path: Path, *layouts: Sequence[str]) -> pd.DataFrame:
    """From the first line that has all the columns of a layout. Column names are in lower case.

    Everything is text, because `NA` is a peptide.
    """
    with open_text(path) as text:
        for line, separator in ((line, s) for line in islice(text, HEADER_WITHIN) for s in "\t,;"):
            names = [*map(_name, line.split(separator))]
            if any(set(layout) <= set(names) for layout in layouts):
                break
        else:
            wanted = " or ".join(", ".join(layout) for layout in layouts)
            raise InputError(f"{path} needs a header, in UTF-8, with the columns {wanted}")
        body = io.StringIO(line + text.read())
    try:
        cells = pd.read_csv(body, sep=separator, header=None, dtype=str, keep_default_na=False)
    except ValueError as error:
        raise InputError(f"{path} cannot be read as a table: {str(error).strip()}") from None
    table = cells.iloc[1:].set_axis([*map(_name, cells.iloc[0])], axis=1).fillna("")
    for name in set(table.columns[table.columns.duplicated()]) - {""}:
        raise InputError(f"{path} has two columns named {name}")
    table = table.drop(columns="", errors="ignore").apply(lambda column: column.str.strip())
    return table[(table != "").any(axis=1)]


def changes_in(effects: Effects) -> dict[int, Change]:
    """By row: the changes that may be scored."""
    changes = {}
    for row in np.flatnonzero(effects.changed & (effects.note == 0)).tolist():
        if change := effects.changes.get(row):
            changes[row] = change
        elif effects.ref[row] != OTHER:
            ref, alt = AMINO_ACIDS[effects.ref[row]], AMINO_ACIDS[effects.alt[row]]
            changes[row] = Change(int(effects.position[row]), ref, alt)
    return changes


def _by_allele(index: Transcripts, table: pd.DataFrame, assembly: str) -> dict[int, Placed]:
    """By row: the first transcript that the allele changes, of the row's gene if it can be."""
    builds = table["build"].str.upper().replace(_BUILDS) if "build" in table else "GRCH38"
    rows = np.flatnonzero((builds == assembly.upper()) & table["pos"].str.isdecimal())
    sites = table.iloc[rows][ALLELE].to_numpy().tolist()
    alleles = Alleles.of((locus(c, int(p) - 1), r.encode(), a.encode()) for c, p, r, a in sites)
    effects = find_effects(index, index.on(assembly), alleles)
    changes = changes_in(effects)
    changed = np.array(list(changes), int)
    transcripts = effects.transcript[changed]
    genes = table["gene"].to_numpy(str) if "gene" in table else np.full(len(table), "")
    own = index.genes[transcripts].astype(str) == genes[rows[effects.allele[changed]]]
    placed = {}
    for row in changed[np.lexsort((-transcripts, own))].tolist():  # the best comes last
        placed[int(rows[effects.allele[row]])] = int(effects.transcript[row]), changes[row]
    return placed


def _by_sequence(index: Transcripts, gene: str, sequence: str, change: Change) -> Placed | None:
    """Moves a change of any isoform to a transcript of the gene that shares its surroundings."""
    if not 0 <= change.start <= len(sequence) or not sequence.startswith(change.ref, change.start):
        return None
    start, stop = max(0, change.start - FLANK), min(len(sequence), change.stop + FLANK)
    same = np.flatnonzero(index.digests == digest(sequence).encode()).tolist()
    for transcript in same or index.named(gene):
        protein = index.protein(transcript)
        there = int(_residue_map(sequence, protein)[start])
        if there >= 0 and protein.startswith(sequence[start:stop], there):
            moved = variants.checked(protein, change._replace(start=change.start + there - start))
            return (transcript, moved) if moved else None
    return None


def place(index: Transcripts, table: pd.DataFrame) -> pd.DataFrame:
    """Adds each row's `protein`, `change` and `kind`; `change` is None if it cannot be placed.

    A row is placed by its VCF allele, on the assembly `placed_on`, or else by its protein change.
    """
    placed: dict[int, Placed | None] = {}
    assemblies = np.full(len(table), "", object)
    for assembly in ASSEMBLIES if set(ALLELE) <= set(table) else ():
        found = _by_allele(index, table, assembly)
        placed |= found
        assemblies[list(found)] = assembly
    if set(PROTEIN_CHANGE) <= set(table):
        for i, row in enumerate(table.to_dict("records")):
            start = row["aa_start"]
            ref, alt = (row[name].upper().strip("-") for name in ("aa_ref", "aa_alt"))
            known = set(alt) <= set(AMINO_ACIDS)
            if i not in placed and start.isdecimal() and row["wt_seq"] and known:
                change = Change(int(start) - 1, ref, alt)
                placed[i] = _by_sequence(index, row.get("gene", ""), row["wt_seq"].upper(), change)
    rows = [placed.get(i) for i in range(len(table))]

    def named(column: np.ndarray) -> list[str]:
        return [column[row[0]].decode() if row else "" for row in rows]

    return table.assign(
        placed_on=assemblies,
        placed_gene=named(index.genes),
        placed_transcript=named(index.names),
        protein=pd.Series([row and index.protein(row[0]) for row in rows], table.index, object),
        change=pd.Series([row and row[1] for row in rows], table.index, object),
        kind=[row[1].kind if row else -1 for row in rows],
    )


def read_variants(index: Transcripts, path: Path) -> pd.DataFrame:
    """As `place` gives them, with `cadd_phred` as numbers if the table has it."""
    table = read_table(path, ALLELE, PROTEIN_CHANGE)
    for name, read, empty in (
        ("pos", variant_table.position, ""),
        ("aa_start", variant_table.position, ""),
        ("cadd_phred", variant_table.phred, np.nan),
    ):
        if name in table:
            values = []
            for row, text in table[name].items():
                try:
                    values.append(empty if text.lower() in variant_table.EMPTY else read(text))
                except InputError as error:
                    raise InputError(f"{path}: row {row}: {error}") from None
            table[name] = pd.Series(values, table.index, type(empty))
    return place(index, table)


def read_labelled(index: Transcripts, path: Path) -> pd.DataFrame:
    """The rows that have a label, with `label` as 0 or 1."""
    table = read_variants(index, path)
    if "label" not in table:
        raise InputError(f"{path} has no `label` column")
    labels = table["label"].str.lower().str.removesuffix(".0").map(_LABELS)
    for row in labels.index[labels.isna()][:1]:
        raise InputError(
            f"{path}: row {row} has the label {table['label'][row]!r}, "
            "not 1, 0, pathogenic or benign"
        )
    return table[labels != ""].assign(label=labels[labels != ""].astype(int))


def is_test(table: pd.DataFrame) -> pd.Series:
    return table.reindex(columns=["split"], fill_value="")["split"].str.lower() == "test"


def held_out_split(table: pd.DataFrame) -> pd.DataFrame:
    """The `test` rows, or all rows of a table that has none."""
    return table[is_test(table)] if is_test(table).any() else table


def unplaced(table: pd.DataFrame) -> str:
    count = table["change"].isna().sum()
    return f"{len(table):,} rows, of which {count:,} are not missense or in-frame on a transcript"
