"""Compares stored scores with the labels of a table, and with other predictors' scores."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from annotator.errors import InputError
from annotator.genome.changes import Kind, ProteinChange
from annotator.genome.sequences import digest
from annotator.genome.transcripts import NO_TRANSCRIPT
from annotator.scoring.annotation import Annotation, annotations
from annotator.scoring.fields import FIELDS
from annotator.scoring.scorer import Scorer
from annotator.scoring.scores import Scores
from annotator.support.arrays import Array
from precompute.evaluation.measures import complete, resampled
from precompute.sources.labels import is_test
from precompute.sources.placing import alleles_of
from precompute.stores.writer import trained_proteins
from precompute.training.calibration import VERY_STRONG, required_ratio
from precompute.training.metrics import auroc, auroc_of, per_protein_auroc, tally
from precompute.training.splits import keys


def _scored(scorer: Scorer, table: pd.DataFrame) -> Iterator[tuple[Array, Scores]]:
    """Gives groups of rows and their scores: by allele, or else by protein change."""
    for assembly, rows in table.groupby("placed_on").indices.items():
        if assembly:
            yield rows, scorer.alleles(alleles_of(table.iloc[rows]), assembly)
    rows = np.flatnonzero((table["placed_on"] == "") & table["change"].notna())
    if len(rows):
        yield (
            rows,
            scorer.changes([ProteinChange(NO_TRANSCRIPT, *key) for key in keys(table.iloc[rows])]),
        )


def measured_scorer(stores: Sequence[Path]) -> Scorer:
    """Uses the packaged store only if no other is given, or its scores would pass for theirs."""
    return Scorer(stores, packaged=not stores)


def untrained_rows(scorer: Scorer, table: pd.DataFrame) -> pd.DataFrame:
    """Leaves out the rows in proteins whose labels a store's model was trained on."""
    trained = set[str]()
    for store in scorer.stores:
        if (proteins := trained_proteins(store)) is not None:
            trained.update(proteins.astype(str))
        elif not is_test(table).any():
            raise InputError(
                f"{store.path} does not record what its model was trained on: mark the rows that "
                "it never saw as `test` in a `split` column, or give --include-trained"
            )
    return table.loc[[not (each and digest(each) in trained) for each in table["protein"]]]


def with_scores(scorer: Scorer, table: pd.DataFrame) -> pd.DataFrame:
    """Adds our fields to a table from `read_labelled`."""
    phred = table.reindex(columns=["cadd_phred"])["cadd_phred"].to_numpy(float)
    found = [Annotation()] * len(table)
    for rows, scores in _scored(scorer, table):
        for number, annotation in annotations(scorer, scores, phred[rows].__getitem__).items():
            found[rows[number]] = annotation
    fields = pd.DataFrame([each.fields() for each in found], table.index, [*FIELDS])
    numbers = fields[["GAE", "GAE_CADD", "SHINE", "VA_ACMG"]].astype(float)
    lengths = [c.size if c else np.nan for c in table["change"]]
    return table.assign(**numbers, length=lengths)


def compare(table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """Gives each column's AUROC with its 95% interval, on the rows that all the columns score."""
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


def pairings(
    table: pd.DataFrame, peers: Sequence[str]
) -> Iterator[tuple[str, pd.DataFrame, list[str]]]:
    """Gives each kind's rows with the columns to compare: ours alone, then with each rival."""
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
        for name, part, columns in pairings(table, peers)
    ]
    return pd.concat(results).set_index("variants").reset_index()


def evidence(table: pd.DataFrame) -> pd.DataFrame:
    """Gives the likelihood ratio seen at each level, with its interval and the one required."""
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
