"""Writes the diseases and domains that `annotator.genome.gene_facts` reads."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from annotator.genome.gene_facts import Disease, Domain
from annotator.support import hdf5
from annotator.support.arrays import Array
from precompute.sources.label_tables import read_rows

_ESTABLISHED = ("definitive", "strong", "moderate")  # not limited, disputed or refuted
_INHERITANCE = {
    "biallelic_autosomal": "AR",
    "monoallelic_autosomal": "AD",
    "monoallelic_X_hem": "XL",
    "monoallelic_X_het": "XL",
    "mitochondrial": "MT",
}
_LONGEST_NAME = 80  # characters; the table is as wide as its longest


def _diseases(clingen: Path, g2p: Path) -> Iterator[tuple[str, str, str, str]]:
    """Gives each gene's id and symbol with a disease. G2P adds the modes that ClinGen lacks."""
    seen, names = set(), ("hgnc_id", "gene", "disease")
    for gene, symbol, disease, mode, level in read_rows(
        clingen, *names, "inheritance", "classification"
    ):
        if level.lower() in _ESTABLISHED:
            seen.add((gene, mode))
            yield gene, symbol, disease, mode
    for gene, symbol, disease, alleles, level in read_rows(
        g2p, *names, "allelic_requirement", "confidence"
    ):
        mode = _INHERITANCE.get(alleles, "UD")
        if level in _ESTABLISHED and (gene, mode) not in seen:
            yield gene, symbol, disease.lower().replace(symbol.lower(), symbol), mode


def _domain_name(label: str, kind: str) -> str:
    """Adds the kind of feature to its label, unless the label ends in it.

    >>> _domain_name("RING-type", "zinc finger"), _domain_name("DNA binding", "dna binding")
    ('RING-type zinc finger', 'DNA binding')
    """
    return label if f" {label}".lower().endswith(f" {kind}") else f"{label} {kind}".strip()


def _table(kind: str, names: Sequence[str], rows: set[tuple[Any, ...]]) -> dict[str, Array]:
    def packed(column: tuple[Any, ...]) -> Array:
        if isinstance(column[0], int):
            return np.array(column, np.int32)
        texts = (x if len(x) <= _LONGEST_NAME else x[: _LONGEST_NAME - 1] + "…" for x in column)
        return np.array([text.encode() for text in texts])

    columns = zip(("key", *names), zip(*sorted(rows), strict=True), strict=True)
    return {f"{kind}/{name}": packed(column) for name, column in columns}


def write_gene_facts(
    path: Path, mane_summary: Path, clingen: Path, g2p: Path, domains: Path
) -> None:
    symbols = {row[0]: row[1] for row in read_rows(mane_summary, "hgnc_id", "symbol")}
    diseases = {
        (symbols.get(gene, symbol), *rest) for gene, symbol, *rest in _diseases(clingen, g2p)
    }
    columns = "transcript", "start", "end", "type", "label", "same_sequence"
    placed = {
        (transcript, int(start) - 1, int(end), _domain_name(label, kind))
        for transcript, start, end, kind, label, same_sequence in read_rows(domains, *columns)
        if same_sequence == "1"
    }
    hdf5.write(
        path,
        _table("disease", Disease._fields, diseases) | _table("domain", Domain._fields, placed),
    )
