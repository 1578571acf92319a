"""Measures stored scores against labelled tables, through the public API."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from annotator import Annotation, Annotator
from annotator.arrays import Array
from annotator.protein import Kind
from precompute.training.calibration import VERY_STRONG, required_ratio

ROUNDS = 1000
PER_CLASS = 5  # a protein needs this many labels of each class for an AUROC of its own


def tally(labels: Array, ranks: Array, weights: Array | None = None) -> Array:
    """[rank of the score, label]: how many variants have them."""
    return np.bincount(2 * ranks + labels, weights, 2 * ranks.max(initial=0) + 2).reshape(-1, 2)


def auroc(labels: Array, scores: Array, weights: Array | None = None) -> float:
    """
    >>> auroc(np.array([0, 0, 1, 1]), np.array([0.1, 0.5, 0.5, 0.9]))
    0.875
    """
    return auroc_of(tally(labels, np.unique(scores, return_inverse=True)[1], weights))


def auroc_of(counts: Array) -> float:
    benign, pathogenic = counts.T
    pairs = benign.sum() * pathogenic.sum()
    return float(pathogenic @ (benign.cumsum() - benign / 2) / pairs) if pairs else np.nan


def resampled(groups: Array) -> list[Array]:
    """Bootstrap weights. Variants of one gene are not independent, so whole genes are drawn."""
    rng, group = np.random.default_rng(0), np.unique(groups, return_inverse=True)[1]
    count = group.max() + 1
    draws = rng.multinomial(count, np.full(count, 1 / count), ROUNDS).astype(np.int16)
    return [draw[group] for draw in draws]


def per_protein_auroc(labels: Array, scores: Array, genes: Array) -> float:
    groups = pd.Series(genes).groupby(genes).indices.values()
    usable = [rows for rows in groups if np.bincount(labels[rows], minlength=2).min() >= PER_CLASS]
    return float(np.mean([auroc(labels[r], scores[r]) for r in usable])) if usable else np.nan


def _annotator(stores: Sequence[Path], assembly: str | None = None) -> Annotator:
    """Without the packaged scores beneath given ones, which would pass for theirs."""
    annotator = Annotator(stores, assembly)
    annotator.scorer.stores = annotator.scorer.stores[:-1] or annotator.scorer.stores
    return annotator


def with_scores(stores: Sequence[Path], table: pd.DataFrame) -> pd.DataFrame:
    """Adds our fields to a table from `read_labelled`: by allele, or else by protein change."""
    annotator = _annotator(stores)
    found = [Annotation()] * len(table)
    for assembly in set(table["placed_on"]) - {""}:
        rows = np.flatnonzero(table["placed_on"] == assembly)
        part = table.iloc[rows]
        texts = part["chrom"].str.cat([part["pos"], part["ref"], part["alt"]], "-").tolist()
        cadd = part["cadd_phred"].tolist() if "cadd_phred" in part else None
        for row, result in zip(
            rows, _annotator(stores, assembly).score_many(texts, cadd), strict=True
        ):
            found[row] = result if isinstance(result, Annotation) else Annotation()
    for row in np.flatnonzero((table["placed_on"] == "") & table["change"].notna()):
        protein, change = table["protein"].iloc[row], table["change"].iloc[row]
        found[row] = annotator.score_sequence(protein, change.start + 1, change.ref, change.alt)
    fields = pd.DataFrame([each.fields() for each in found], table.index)
    numbers = fields[["GAE", "GAE_CADD", "SHINE", "VA_ACMG"]].astype(float)
    lengths = [c.size if c else np.nan for c in table["change"]]
    return table.assign(**numbers, length=lengths)


def complete(table: pd.DataFrame, columns: Sequence[str]) -> tuple[Array, Array, dict[str, Array]]:
    """The labels, genes and scores of the rows that all the columns score."""
    scores = table[list(columns)].apply(pd.to_numeric, errors="coerce")
    kept = scores.notna().all(axis=1).to_numpy()
    labels, genes = table["label"].to_numpy(int)[kept], table["placed_gene"].to_numpy(str)[kept]
    return labels, genes, {column: scores[column].to_numpy()[kept] for column in columns}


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
        counts = np.array(
            [
                np.bincount(2 * level + labels, weights, 2 * len(levels)).reshape(-1, 2)
                for weights in [np.ones(len(part)), *resampled(part["placed_gene"].to_numpy(str))]
            ]
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = counts / counts.sum(1, keepdims=True)
            ratios = shares[..., 1] / shares[..., 0]
        bounds = np.nanquantile(ratios[1:], [0.025, 0.975], axis=0, method="nearest")
        for i, each in enumerate(levels):
            seen = *counts[0, i].astype(int), ratios[0, i], *bounds[:, i]
            rows.append((Kind(kind).name.lower(), each, required_ratio(kind, each), *seen))
    names = ["kind", "points", "required", "benign", "pathogenic", "ratio", "low", "high"]
    return pd.DataFrame(rows, columns=names)
