"""Reads ProteinGym's clinical substitutions: a zip that holds a CSV for each protein."""

import zipfile
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple

import pandas as pd

from annotator.errors import InputError
from annotator.genome.transcripts import Transcripts
from precompute.sources.archives import FAULTS
from precompute.sources.matching import Library

COLUMNS = ["protein_sequence", "mutant", "DMS_bin_score"]
LABELS = {"benign", "pathogenic"}


class _Gene(NamedTuple):
    sequence: str
    name: str


def _read_csv(stream: IO[bytes]) -> pd.DataFrame:
    table = pd.read_csv(stream, usecols=COLUMNS, dtype=str, keep_default_na=False)
    if wrong := set(table["DMS_bin_score"].str.lower()) - LABELS:
        raise ValueError(
            f"its DMS_bin_score is {min(wrong)!r}, not Benign or Pathogenic. In ProteinGym's "
            "mutational scans 1 means fit, so only its clinical files can serve as labels"
        )
    return table


def _read_zip(path: Path) -> pd.DataFrame:
    tables, place = [], path
    try:
        with zipfile.ZipFile(path) as archive:
            for name in sorted(archive.namelist()):
                # macOS leaves a hidden "._" twin beside each file that it archives.
                if name.lower().endswith(".csv") and not Path(name).name.startswith("."):
                    place = path / name
                    with archive.open(name) as stream:
                        tables.append(_read_csv(stream))
    except (zipfile.BadZipFile, *FAULTS) as error:
        raise InputError(f"{place} is not of ProteinGym's clinical variants: {error}") from None
    if not tables:
        raise InputError(f"{path} holds no CSV file")
    return pd.concat(tables, ignore_index=True)


def read_proteingym(index: Transcripts, path: Path) -> pd.DataFrame:
    """Gives the columns of a table of labels. The files name no gene, so sequences find theirs."""
    table = _read_zip(path)
    genes = Library([_Gene(index.protein(i), name.decode()) for i, name in enumerate(index.genes)])

    @cache
    def gene_of(sequence: str) -> str:
        found = genes.find(sequence)
        return found[0].name if found else ""

    change = table["mutant"].str.extract(r"^(?P<aa_ref>\D)(?P<aa_start>\d+)(?P<aa_alt>\D)$")
    sequences = table["protein_sequence"]
    return change.fillna("").assign(
        wt_seq=sequences, gene=sequences.map(gene_of), label=table["DMS_bin_score"]
    )
