"""Measures stored scores against labelled tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from annotator.annotation import Annotation, annotations
from annotator.arrays import Array
from annotator.protein import Kind
from annotator.scorer import NO_TRANSCRIPT, Scorer, Scores
from precompute.labels import alleles_of
from precompute.metrics import auroc, auroc_of, complete, per_protein_auroc, resampled, tally
from precompute.training.calibration import VERY_STRONG, required_ratio
from precompute.training.splits import keys


def _scored(scorer: Scorer, table: pd.DataFrame) -> Iterator[tuple[Array, Scores]]:
    """Some rows and their scores: by allele, or else by protein change."""
    for assembly, rows in table.groupby("placed_on").indices.items():
        if assembly:
            yield rows, scorer.alleles(alleles_of(table.iloc[rows]), assembly)
    rows = np.flatnonzero((table["placed_on"] == "") & table["change"].notna())
    if len(rows):
        yield rows, scorer.changes([(NO_TRANSCRIPT, *key) for key in keys(table.iloc[rows])])


def with_scores(stores: Sequence[Path], table: pd.DataFrame) -> pd.DataFrame:
    """Adds our fields to a table from `read_labelled`."""
    scorer = Scorer(stores, packaged=not stores)  # or the packaged scores would pass for theirs
    phred = table.reindex(columns=["cadd_phred"])["cadd_phred"].to_numpy(float)
    found = [Annotation()] * len(table)
    for rows, scores in _scored(scorer, table):
        for number, annotation in annotations(scorer, scores, phred[rows].__getitem__).items():
            found[rows[number]] = annotation
    fields = pd.DataFrame([each.fields() for each in found], table.index)
    numbers = fields[["GAE", "GAE_CADD", "SHINE", "VA_ACMG"]].astype(float)
    lengths = [c.size if c else np.nan for c in table["change"]]
    return table.assign(**numbers, length=lengths)


def compare(table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """Each column's AUROC with its 95% interval, on the rows that all the columns score."""
    labels, genes, scores = complete(table, columns)
    if len(set(labels)) < 2:
        return pd.DataFrame()
    rounds, rows = resampled(genes), []
    for column, values in scores.items():
        ranks = np.unique(values, return_inverse=True)[1]
        low, high = np.nanquantile(
            [auroc_of(tally(labels, ranks, w)) for w in rounds], [0.025, 0.975]
        )
        per_protein = per_protein_auroc(labels, values, genes)
        rows.append(
            (column, len(labels), len(table), auroc(labels, values), low, high, per_protein)
        )
    names = ["score", "rows", "of", "auroc", "low", "high", "per_protein"]
    return pd.DataFrame(rows, columns=names)


def comparisons(
    table: pd.DataFrame, peers: Sequence[str]
) -> Iterator[tuple[str, pd.DataFrame, list[str]]]:
    """Each kind alone, and then beside each rival on the rows that both score."""
    missense = table["kind"] == Kind.MISSENSE
    parts = {"missense": table[missense], "indels": table[~missense & table["change"].notna()]}
    parts |= {
        f"{k.name.lower()}s": table[table["kind"] == k] for k in (Kind.DELETION, Kind.INSERTION)
    }
    for name, part in parts.items():
        ours = ["GAE"] if name == "missense" else ["SHINE"]
        rivals = [[], *([peer] for peer in peers)]
        if name != "missense":
            rivals[0] = ["length"]
        elif "cadd_phred" in table:
            rivals.append(["GAE_CADD", "cadd_phred"])
        yield from ((name, part, ours + each) for each in rivals)


def summary(table: pd.DataFrame, peers: Sequence[str]) -> pd.DataFrame:
    results = [
        compare(part, columns).assign(variants=name)
        for name, part, columns in comparisons(table, peers)
    ]
    return pd.concat(results).set_index("variants").reset_index()


def evidence(table: pd.DataFrame) -> pd.DataFrame:
    """The likelihood ratio seen at each level, with its 95% interval, beside the one required."""
    rows = []
    for kind in VERY_STRONG:
        part = table[(table["kind"] == kind) & table["VA_ACMG"].notna()]
        labels, points = part["label"].to_numpy(int), part["VA_ACMG"].to_numpy(int)
        if len(set(labels)) < 2:
            continue
        levels, level = np.unique(points, return_inverse=True)
        rounds = resampled(part["placed_gene"].to_numpy(str))
        counts = np.array([tally(labels, level, weights) for weights in (None, *rounds)])
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = counts / counts.sum(1, keepdims=True)
            ratios = shares[..., 1] / shares[..., 0]
        bounds = np.nanquantile(ratios[1:], [0.025, 0.975], axis=0, method="nearest")
        for i, each in enumerate(levels):
            seen = *counts[0, i].astype(int), ratios[0, i], *bounds[:, i]
            rows.append((Kind(kind).name.lower(), each, required_ratio(kind, each), *seen))
    names = ["kind", "points", "required", "benign", "pathogenic", "ratio", "low", "high"]
    return pd.DataFrame(rows, columns=names)
