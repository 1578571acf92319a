"""Tables of labelled variants, placed on the proteins of the transcript index."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from annotator import cells, sheets, variants
from annotator.alleles import Alleles
from annotator.contigs import ASSEMBLIES, locus
from annotator.effects import Effects, find_effects
from annotator.errors import InputError, within
from annotator.protein import AMINO_ACIDS, OTHER, Change, digest
from annotator.transcripts import Transcripts
from precompute.features.matching import residue_map
from precompute.text import read_text

Placed = tuple[int, Change]  # a transcript, and a normalised change of its protein
ALLELE = ["chrom", "pos", "ref", "alt"]
PROTEIN_CHANGE = ["wt_seq", "aa_start", "aa_ref", "aa_alt"]
FLANK = 2  # residues that two isoforms must share around a change
_LABELS = {"0": 0, "benign": 0, "1": 1, "pathogenic": 1}
_residue_map = lru_cache(64)(residue_map)


def column_name(cell: str) -> str:
    """
    >>> column_name("#CADD.PHRED")
    'cadd_phred'
    """
    return re.sub("[ .-]", "_", cell.strip("# ").lower())


def read_table(path: Path, *layouts: Sequence[str]) -> pd.DataFrame:
    """Below a header with all the columns of a layout, by line number and `column_name`.

    Everything is text, because `NA` is a peptide.
    """

    def known(row: list[str]) -> int:
        names = {*map(column_name, row)}
        return max((len(layout) for layout in layouts if names.issuperset(layout)), default=0)

    text = read_text(path)
    with within(path):
        if not (sheet := sheets.read(text, known)):
            wanted = " or ".join(", ".join(layout) for layout in layouts)
            raise InputError(f"it needs a header with the columns {wanted}")
        names, rows = [*map(column_name, sheet.header)], {}
        for name in (name for name in names if name and names.count(name) > 1):
            raise InputError(f"two columns are named {name}")
        for line, row in sheet.rows:
            with within(f"line {line}"):
                sheets.check_width(row, len(names))
            rows[line] = (row + [""] * len(names))[: len(names)]
    table = pd.DataFrame([*rows.values()], [*rows], names, dtype=str)
    return table.drop(columns="", errors="ignore")


def parsed(
    path: Path, column: pd.Series, read: Callable[[str], object], empty: object
) -> pd.Series:
    """A column of `read_table` as values of the type of `empty`."""
    values = {}
    for line, text in column.drop_duplicates().items():
        with within(f"{path}: line {line}"):
            values[text] = empty if cells.is_empty(text) else read(text)
    return column.map(values).astype(type(empty))


def alleles_of(table: pd.DataFrame) -> Alleles:
    sites = table[ALLELE].to_numpy().tolist()
    return Alleles.of((locus(c, int(p) - 1), r.encode(), a.encode()) for c, p, r, a in sites)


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
    builds = table.get("build", "GRCh38")
    rows = np.flatnonzero((builds == assembly) & table["pos"].str.isdecimal())
    effects = find_effects(index, index.on(assembly), alleles_of(table.iloc[rows]))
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
            ref, alt = (row[name].upper().strip("-.") for name in ("aa_ref", "aa_alt"))
            known = set(alt) <= set(AMINO_ACIDS)
            if i not in placed and start.isdecimal() and row["wt_seq"] and known:
                change = Change(int(start) - 1, ref, alt)
                placed[i] = _by_sequence(index, row.get("gene", ""), row["wt_seq"], change)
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


def _sequence(text: str) -> str:
    letters = text.replace(" ", "").removesuffix("*").upper()
    if wrong := re.search("[^A-Z*]", letters):
        raise InputError(f"its wt_seq has {wrong[0]!r} at residue {wrong.start() + 1}")
    return letters


def _label(text: str) -> int:
    if (label := _LABELS.get(re.sub("[.,]00?$", "", text.lower()))) is None:
        raise InputError(f"its label is {text!r}, not 1, 0, pathogenic or benign")
    return label


def read_variants(index: Transcripts, path: Path) -> pd.DataFrame:
    """As `place` gives them, with `cadd_phred` as numbers if the table has it."""
    table = read_table(path, ALLELE, PROTEIN_CHANGE)
    if "build" not in table:
        table = table.rename(columns={"assembly": "build"})

    def build(text: str) -> str:
        """Where it is in doubt, a row's protein change is used in place of its allele."""
        if not (found := cells.assembly(text)) and not set(PROTEIN_CHANGE) <= set(table):
            raise InputError(f"its build is {text!r}, not GRCh37 or GRCh38")
        return found or ""

    for name, read, empty in (
        ("build", build, "GRCh38"),
        ("chrom", cells.chromosome, ""),
        ("pos", cells.position, ""),
        ("wt_seq", _sequence, ""),
        ("aa_start", cells.position, ""),
        ("family", str, ""),
        ("cadd_phred", cells.phred, np.nan),
    ):
        if name in table:
            table[name] = parsed(path, table[name], read, empty)
    return place(index, table)


def read_labelled(index: Transcripts, path: Path) -> pd.DataFrame:
    """The rows that have a label, with `label` as 0 or 1."""
    table = read_variants(index, path)
    if "label" not in table:
        raise InputError(f"{path} has no `label` column")
    table = table.assign(label=parsed(path, table["label"], _label, -1))
    if not (table["label"] >= 0).any():
        raise InputError(f"{path} has no row with a label")
    return table[table["label"] >= 0]


def is_test(table: pd.DataFrame) -> pd.Series:
    return table.reindex(columns=["split"], fill_value="")["split"].map(sheets.key) == "test"


def held_out_split(table: pd.DataFrame) -> pd.DataFrame:
    """The `test` rows, or all rows of a table that has none."""
    return table[is_test(table)] if is_test(table).any() else table


def unplaced(table: pd.DataFrame) -> str:
    count = table["change"].isna().sum()
    return f"{len(table):,} rows, of which {count:,} are not missense or in-frame on a transcript"
