"""Fits what follows from out-of-fold scores: points, the join with CADD, and genes' records."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from annotator.genome.changes import Kind
from annotator.scoring.records import Record
from annotator.scoring.tables import LONGEST_CALIBRATED, NO_POINTS, NO_SCORE, SCALE
from annotator.support.arrays import Array
from precompute.recipes.default.cadd_join import fit_join
from precompute.recipes.default.excerpts import poorer_inputs_of
from precompute.training.calibration import VERY_STRONG, points_table
from precompute.training.coverage import FEWEST_CALIBRATED
from precompute.training.families import FOLDS, Families, fold_of
from precompute.training.metrics import PER_CLASS, auroc, per_protein_auroc
from precompute.training.reliability import Misses
from precompute.training.splits import rare


def fewest(labels: Array) -> int:
    """Counts the labels of the rarer class."""
    return int(np.bincount(labels, minlength=2).min())


def _points(kind: Kind, labelled: pd.DataFrame, population: pd.DataFrame) -> Array | None:
    scores, labels = labelled["score"].to_numpy(int), labelled["label"].to_numpy(int)
    if fewest(labels) < FEWEST_CALIBRATED:
        return None
    return points_table(kind, scores, labels, population["score"].to_numpy(int))


def fit_points(scored: pd.DataFrame) -> Array:
    """Takes labelled and unlabelled rows. The test families are left to check the result.

    Common benign variants are easy, and flatter a score. So where the population says which those
    are, a score earns no more than it does among the rare variants alone.
    """
    points = np.full((len(Kind), SCALE + 1), NO_POINTS, np.int8)
    short = np.array([change.size <= LONGEST_CALIBRATED for change in scored["change"]])
    for kind in VERY_STRONG:
        part = scored[(scored["kind"] == kind) & short & ~scored["test"]]
        labelled, population = part[part["label"] >= 0], part[part["label"] < 0]
        if (of_all := _points(kind, labelled, population)) is None:
            continue
        points[kind] = of_all
        if len(population) and population["common"].any():
            of_rare = _points(kind, rare(labelled, population), population)
            if of_rare is not None:
                points[kind] = of_all.clip(np.minimum(of_rare, 0), np.maximum(of_rare, 0))
    return points


def with_mean(by_fold: Array) -> Array:
    """Adds the table for proteins outside every fold."""
    return np.concatenate([by_fold, by_fold.mean(0, keepdims=True)])


def fit_joins(missense: pd.DataFrame) -> Array:
    """Gives each fold's join with CADD, or none if too few labels have CADD."""
    joins = []
    for others in (missense[missense["fold"] != fold] for fold in range(FOLDS)):
        rows = others[others["cadd_phred"].notna()]
        scores, phred, labels = (rows[name].to_numpy() for name in ("score", "cadd_phred", "label"))
        if fewest(labels) < FEWEST_CALIBRATED:
            return np.empty((0, 2))
        joins.append(fit_join(scores, phred, labels, others["label"].mean()))
    return with_mean(np.array(joins))


def gene_records(missense: pd.DataFrame, points: Array) -> dict[str, Record]:
    """Says for each gene how its labels were scored, given the points of each missense score.

    Genes with one protein, such as SMN1 and SMN2, are pooled under the first of their names.
    """
    earned = points[missense["score"].to_numpy(int)]
    cleared = (earned < 0) & (earned != NO_POINTS)
    missense = missense.assign(cleared=cleared, missed=cleared & (missense["label"] == 1))
    names = missense["placed_gene"].str.upper()
    genes = missense.groupby(names.groupby(missense["protein"]).transform("min"))
    counts = genes["missed"].sum().to_numpy(), genes["cleared"].sum().to_numpy()
    records = {}
    for (gene, rows), unreliable in zip(
        genes, Misses.fit(*counts).unreliable(*counts), strict=True
    ):
        labels, scores = rows["label"].to_numpy(), rows["score"].to_numpy()
        records[gene] = Record(
            pathogenic=int(labels.sum()),
            benign=int((labels == 0).sum()),
            auroc=round(auroc(labels, scores) * SCALE) if fewest(labels) >= PER_CLASS else NO_SCORE,
            unreliable=int(unreliable),
        )
    return records


def protein_records(
    families: Families, trained_on: set[str], of_genes: Mapping[str, Record]
) -> dict[str, Record]:
    """Gives by digest the record of every protein in a family that was trained on."""
    records: dict[str, Record] = {}
    for gene, protein in families.proteins:
        # Of several genes with one protein, only one has a record.
        if (family := families.of_gene(gene)) in trained_on and (
            gene in of_genes or protein not in records
        ):
            records[protein] = of_genes.get(gene, Record())._replace(fold=fold_of(family))
    return records


def figures(labelled: pd.DataFrame) -> dict[str, Any]:
    """Gives cross-validated AUROCs. Each kind of poorer input has its own share of the proteins."""

    def of(rows: pd.DataFrame, measure: Callable[..., float] = auroc, *more: str) -> float | None:
        value = measure(*(rows[name].to_numpy() for name in ("label", "score", *more)))
        return None if np.isnan(value) else round(value, 4)

    found = {}
    for kind, rows in labelled.groupby("kind"):
        whole = rows[~rows["poorer"]]
        found[Kind(kind).name.lower()] = {
            "labels": len(whole),
            "pathogenic": int(whole["label"].sum()),
            "auroc": of(whole),
            "per_protein": of(whole, per_protein_auroc, "placed_gene"),
            "whole_and_poorer": {
                inputs: [of(part[~part["poorer"]]), of(part[part["poorer"]])]
                for inputs, part in rows.groupby(rows["protein"].map(poorer_inputs_of))
            },
        }
    return found
