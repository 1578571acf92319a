"""Trains the default recipe's parts, from the autoencoder to the tables that a store serves."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from annotator.errors import InputError
from annotator.genome.changes import Change, Kind
from annotator.genome.sequences import AMINO_ACIDS, digest, encode
from annotator.scoring.tables import (
    INDEL_TERMS,
    LONGEST_CALIBRATED,
    NO_POINTS,
    SCALE,
    Tables,
    to_score,
)
from annotator.support.arrays import Array
from precompute.recipes.default.autoencoder import Autoencoder, Example, train_autoencoder
from precompute.recipes.default.cadd_join import fit_join
from precompute.recipes.default.codebooks import fit_codebooks, quantise
from precompute.recipes.default.cross_validation import (
    UNLABELLED,
    Rows,
    fit_indels,
    fit_missense,
    out_of_fold_logits,
)
from precompute.recipes.default.features import features_of
from precompute.recipes.default.indel_head import IndelHead
from precompute.recipes.default.missense_head import MissenseHead
from precompute.recipes.default.profile import Profiler
from precompute.recipes.default.samples import Sample, collect, withheld_from
from precompute.sources.inputs import Inputs, residue_count
from precompute.support.machine import Machine
from precompute.support.messages import progress
from precompute.training.calibration import VERY_STRONG, points_table
from precompute.training.coverage import FEWEST_CALIBRATED
from precompute.training.metrics import auroc, per_protein_auroc
from precompute.training.splits import FOLDS, keys, usable

CODEBOOK_RESIDUES = 400_000
FEWEST_RESIDUES = 20  # of each amino acid
FEWEST_LABELS = 10  # of each class, without any one fold


class Heads(NamedTuple):
    missense: MissenseHead
    indels: IndelHead | None
    tables: Tables
    scored: pd.DataFrame  # the labelled rows, with their out-of-fold `score`
    figures: dict[str, Any]


def _example(profiler: Profiler, inputs: Inputs) -> Example:
    return Example.of(profiler(inputs))


def _logits(
    profiler: Profiler, autoencoder: Autoencoder, head: MissenseHead, inputs: Inputs
) -> Array:
    return head.logits(features_of(profiler(inputs), autoencoder, head.names))


def _fewest(labels: Array) -> int:
    return int(np.bincount(labels, minlength=2).min())


def check_labels(labelled: pd.DataFrame) -> None:
    """Refuses labels that are too few. A model without any for indels just scores none."""
    is_missense = labelled["kind"] == Kind.MISSENSE
    for name, table in ("missense", labelled[is_missense]), ("indel", labelled[~is_missense]):
        labels, folds = table["label"].to_numpy(int), table["fold"].to_numpy(int)
        fewest = min(_fewest(labels[folds != fold]) for fold in range(FOLDS))
        if fewest < FEWEST_LABELS and (len(table) or name == "missense"):
            raise InputError(
                f"{len(table)} {name} labels in {table['family'].nunique()} families are too few: "
                f"cross-validation needs {FEWEST_LABELS} of each class outside any one fold"
            )
    residues = "".join(labelled["protein"].unique())
    if rare := [each for each in AMINO_ACIDS if residues.count(each) < FEWEST_RESIDUES]:
        raise InputError(f"the labelled proteins have too few {rare[0]} to fit its codebook")


def _rows(table: pd.DataFrame, samples: Mapping[tuple[str, Change], Sequence[Sample]]) -> Rows:
    both = [table.assign(poorer=False), table[table["label"] >= 0].assign(poorer=True)]
    table = pd.concat(both, ignore_index=True)
    pairs = zip(keys(table), table["poorer"], strict=True)
    return Rows([samples[key][poorer] for key, poorer in pairs], table)


def _points(scored: pd.DataFrame) -> Array:
    points = np.full((len(Kind), SCALE + 1), NO_POINTS, np.int8)
    short = np.array([c.size <= LONGEST_CALIBRATED for c in scored["change"]])
    for kind in VERY_STRONG:
        part = scored[(scored["kind"] == kind) & short]
        scores, labels = part["score"].to_numpy(int), part["label"].to_numpy(int)
        known = labels >= 0
        if _fewest(labels[known]) >= FEWEST_CALIBRATED:
            points[kind] = points_table(kind, scores[known], labels[known], scores[~known])
    return points


def _join(labelled: pd.DataFrame) -> Array:
    missense = labelled[labelled["kind"] == Kind.MISSENSE]
    rows = missense[missense["cadd_phred"].notna()]
    scores, phred, labels = (rows[name].to_numpy() for name in ("score", "cadd_phred", "label"))
    if _fewest(labels) < FEWEST_CALIBRATED:
        return np.empty((0, 2))
    return fit_join(scores, phred, labels, missense["label"].mean())


def _figures(scored: pd.DataFrame) -> dict[str, Any]:
    """Gives cross-validated AUROCs. Each withheld input has its own share of the proteins."""

    def of(rows: pd.DataFrame, measure: Callable[..., float] = auroc, *more: str) -> float | None:
        value = measure(*(rows[name].to_numpy() for name in ("label", "score", *more)))
        return None if np.isnan(value) else round(value, 4)

    figures = {}
    for kind, rows in scored[scored["label"] >= 0].groupby("kind"):
        whole = rows[~rows["poorer"]]
        figures[Kind(kind).name.lower()] = {
            "labels": len(whole),
            "pathogenic": int(whole["label"].sum()),
            "auroc": of(whole),
            "per_protein": of(whole, per_protein_auroc, "placed_gene"),
            "with_and_without": {
                " ".join(inputs): [of(part[~part["poorer"]]), of(part[part["poorer"]])]
                for inputs, part in rows.groupby(rows["protein"].map(withheld_from))
            },
        }
    return figures


@dataclass
class Trainer:
    inputs: Mapping[str, Inputs]  # of the labelled proteins
    profiler: Profiler
    machine: Machine
    say: Callable[[str], None]

    def _map(self, job: Callable[[Inputs], Any], proteins: Sequence[str], label: str) -> list[Any]:
        asked = [self.inputs[protein] for protein in proteins]
        results = self.machine.map(job, asked, residue_count(asked))
        return list(progress(results, len(proteins), label))

    def autoencoder(self, proteins: Sequence[str], epochs: int) -> Autoencoder:
        self.say(f"training the autoencoder on {len(proteins):,} proteins")
        examples = self._map(partial(_example, self.profiler), proteins, "language model")
        return train_autoencoder(examples, epochs)

    def _codebooks(
        self, proteins: Sequence[str], autoencoder: Autoencoder, head: MissenseHead
    ) -> Array:
        proteins = sorted(proteins, key=digest)
        count = np.cumsum([*map(len, proteins)]).searchsorted(CODEBOOK_RESIDUES) + 1
        job = partial(_logits, self.profiler, autoencoder, head)
        logits = np.vstack(self._map(job, proteins[:count], "codebooks"))
        return fit_codebooks(logits, encode("".join(proteins[:count])))

    def heads(
        self, labelled: pd.DataFrame, population: Sequence[pd.DataFrame], autoencoder: Autoencoder
    ) -> Heads:
        """Fits the heads and the tables.

        Of the population, only variants in labelled proteins are used: their features are at hand.
        """
        proteins = labelled.drop_duplicates("protein")[["protein", "family", "fold"]]
        others = [
            usable(each)[["protein", "change", "kind"]].merge(proteins) for each in population
        ]
        table = pd.concat([labelled, *(each.assign(label=UNLABELLED) for each in others)])
        self.say(f"computing features of {len(table):,} variants in {len(proteins):,} proteins")
        samples = collect(keys(table), self.inputs, self.profiler, autoencoder, self.machine)
        missense = _rows(table[table["kind"] == Kind.MISSENSE], samples)
        indels = _rows(table[table["kind"] != Kind.MISSENSE], samples)

        self.say(f"fitting the heads, in {FOLDS} folds by family and on all labels")
        by_fold = [fit_missense(missense, fold) for fold in range(FOLDS)]
        head = fit_missense(missense, None)
        tables = Tables(
            self._codebooks(proteins["protein"].tolist(), autoencoder, head),
            indel_weights=np.zeros((len(Kind), INDEL_TERMS)),
            cadd_join=np.empty(0),
            points=np.empty(0),
        )
        ref = encode("".join(sample.change.ref for sample in missense.samples))
        alt = encode("".join(sample.change.alt for sample in missense.samples))
        logits = np.vstack(out_of_fold_logits(by_fold, missense))
        codes = quantise(tables.codebooks, logits, ref)
        scored = missense.table.assign(score=tables.substitutions(codes, ref, alt))
        indel_head = None
        if (indels["label"] >= 0).any():
            indel_head, weights, logits = fit_indels(indels, out_of_fold_logits(by_fold, indels))
            tables = replace(tables, indel_weights=weights)
            scored = pd.concat([scored, indels.table.assign(score=to_score(logits))])

        self.say("calibrating")
        whole = scored[~scored["poorer"]]
        known = whole[whole["label"] >= 0]
        tables = replace(tables, cadd_join=_join(known), points=_points(whole))
        return Heads(head, indel_head, tables, known, _figures(scored))
