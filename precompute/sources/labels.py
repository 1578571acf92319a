"""Reads tables of variants and their labels, for training and evaluating."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from annotator.errors import InputError
from annotator.genome.transcripts import Transcripts
from annotator.spreadsheets import cells, layout
from precompute.sources.label_tables import parsed, read_table
from precompute.sources.placing import ALLELE, NAMED_CHANGE, PROTEIN_CHANGE, place
from precompute.sources.proteingym import read_proteingym

_LABELS = {"0": 0, "benign": 0, "1": 1, "pathogenic": 1}


def _sequence(text: str) -> str:
    letters = text.replace(" ", "").removesuffix("*").upper()
    if wrong := re.search("[^A-Z*]", letters):
        raise InputError(f"its wt_seq has {wrong[0]!r} at residue {wrong.start() + 1}")
    return letters


def _label(text: str) -> int:
    if (label := _LABELS.get(re.sub("[.,]00?$", "", text.lower()))) is None:
        raise InputError(f"its label is {text!r}, not 1, 0, pathogenic or benign")
    return label


def _weight(text: str) -> float:
    if not 0 < (weight := cells.score(text)) <= 1:
        raise InputError(f"its weight is {text!r}; it must be above 0, and at most 1")
    return weight


def read_variants(index: Transcripts, path: Path) -> pd.DataFrame:
    """Reads a table, or ProteinGym's clinical zip, and gives its rows as `place` does."""
    if path.suffix.lower() == ".zip":
        return place(index, read_proteingym(index, path))
    table = read_table(path, ALLELE, PROTEIN_CHANGE, NAMED_CHANGE)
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
    """Reads the rows that have a label, with `label` as 0 or 1."""
    table = read_variants(index, path)
    if "label" not in table:
        raise InputError(f"{path} has no `label` column")
    table = table.assign(label=parsed(path, table["label"], _label, -1))
    if "weight" in table:
        table["weight"] = parsed(path, table["weight"], _weight, 1.0)
    if not (table["label"] >= 0).any():
        raise InputError(f"{path} has no row with a label")
    return table[table["label"] >= 0]


def read_scans(index: Transcripts, path: Path) -> pd.DataFrame:
    """Reads the measured rows of mutational scans, with `fitness` as a number."""
    table = read_variants(index, path)
    if missing := [name for name in ("assay", "fitness") if name not in table]:
        raise InputError(f"{path} has no `{missing[0]}` column")
    table = table.assign(fitness=parsed(path, table["fitness"], cells.score, np.nan))
    return table[np.isfinite(table["fitness"])]


def is_test(table: pd.DataFrame) -> pd.Series:
    split = table.reindex(columns=["split"], fill_value="")["split"].astype(str)
    return split.str.normalize("NFKC").map(layout.key) == "test"


def held_out_split(table: pd.DataFrame) -> pd.DataFrame:
    """Gives the `test` rows, or all rows of a table that has none."""
    return table[is_test(table)] if is_test(table).any() else table


def unplaced(table: pd.DataFrame) -> str:
    count = table["change"].isna().sum()
    return f"{len(table):,} rows, of which {count:,} are not missense or in-frame on a transcript"
