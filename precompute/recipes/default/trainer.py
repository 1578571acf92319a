"""Trains the default recipe's parts, from the autoencoder to the tables that a store serves."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from annotator.errors import InputError
from annotator.genome.changes import Kind
from annotator.genome.sequences import AMINO_ACIDS, digest, encode
from annotator.scoring.records import Record
from annotator.scoring.tables import INDEL_TERMS, Tables, to_score
from annotator.support.arrays import Array
from precompute.recipes.default import evidence
from precompute.recipes.default.autoencoder import Autoencoder, Example, train_autoencoder
from precompute.recipes.default.codebooks import fit_codebooks, quantise
from precompute.recipes.default.cross_validation import UNLABELLED, Rows, fit_indels, fit_missense
from precompute.recipes.default.excerpts import Excerpt, Key, collect
from precompute.recipes.default.feature_names import FeatureNames
from precompute.recipes.default.heads import Heads
from precompute.recipes.default.indel_head import IndelHead
from precompute.recipes.default.missense_head import MissenseHead
from precompute.recipes.default.profile import Profiler
from precompute.recipes.protocol import Labels
from precompute.sources.inputs import Inputs, residue_count
from precompute.support.machine import Machine
from precompute.support.messages import progress
from precompute.training.families import FOLDS
from precompute.training.splits import keys

AUTOENCODER_RESIDUES = 3_000_000
CODEBOOK_RESIDUES = 300_000
FEWEST_RESIDUES = 20  # of each amino acid
FEWEST_LABELS = 10  # of each class, without any one fold


class Fitted(NamedTuple):
    heads: Heads
    tables: Tables
    records: dict[str, Record]  # by the protein's digest
    scored: pd.DataFrame  # the labelled rows, with their out-of-fold `score`
    figures: dict[str, Any]


def _example(profiler: Profiler, inputs: Inputs) -> Example:
    return Example.of(profiler(inputs))


def _first(proteins: Sequence[str], residues: int) -> Sequence[str]:
    """Gives as many of the proteins as it takes to have that many residues."""
    return proteins[: bisect_left([*accumulate(map(len, proteins))], residues) + 1]


def check_labels(labelled: pd.DataFrame) -> None:
    """Refuses labels that are too few. A model without any for indels just scores none."""
    is_missense = labelled["kind"] == Kind.MISSENSE
    for name, table in ("missense", labelled[is_missense]), ("indel", labelled[~is_missense]):
        labels, folds = table["label"].to_numpy(int), table["fold"].to_numpy(int)
        fewest = min(evidence.fewest(labels[folds != fold]) for fold in range(FOLDS))
        if fewest < FEWEST_LABELS and (len(table) or name == "missense"):
            raise InputError(
                f"{len(table)} {name} labels in {table['family'].nunique()} families are too few: "
                f"cross-validation needs {FEWEST_LABELS} of each class outside any one fold"
            )
    residues = "".join(labelled["protein"].unique())
    if rare := [each for each in AMINO_ACIDS if residues.count(each) < FEWEST_RESIDUES]:
        raise InputError(f"the labelled proteins have too few {rare[0]} to fit its codebook")


def variants_of(labels: Labels) -> pd.DataFrame:
    """Gives the labelled rows, and those of the population that calibration can use."""
    others = labels.population[labels.population["family"].isin(labels.labelled["family"])]
    others = others[~others["test"]].assign(label=UNLABELLED)
    return pd.concat([labels.labelled, others] if len(others) else [labels.labelled])


def _substitution_scores(rows: Rows, logits: Mapping[Key, Array], tables: Tables) -> Array:
    """Gives the scores as a store serves them, through its codebooks."""
    ref, alt = (
        encode("".join(getattr(x, side) for x in rows["change"])) for side in ("ref", "alt")
    )
    at_sites = np.array([logits[key][at.start] for key, _, at in rows])
    return tables.substitutions(quantise(tables.codebooks, at_sites, ref), ref, alt)


@dataclass
class Trainer:
    labels: Labels
    inputs: Mapping[str, Inputs]  # of every protein that they name
    profiler: Profiler
    machine: Machine
    say: Callable[[str], None]

    def autoencoder(self, epochs: int) -> Autoencoder:
        """Trains on the most densely labelled proteins, though on none of their labels."""
        counts = self.labels.labelled["protein"].value_counts().to_dict()
        densest = sorted(counts, key=lambda protein: (-counts[protein] / len(protein), protein))
        asked = [self.inputs[protein] for protein in _first(densest, AUTOENCODER_RESIDUES)]
        self.say(f"training the autoencoder on {len(asked):,} proteins")
        examples = self.machine.map(partial(_example, self.profiler), asked, residue_count(asked))
        return train_autoencoder([*progress(examples, len(asked), "language model")], epochs)

    def _for_codebooks(self) -> Sequence[str]:
        proteins = sorted(self.labels.labelled["protein"].unique(), key=digest)
        return _first(proteins, CODEBOOK_RESIDUES)

    def excerpts(self, autoencoder: Autoencoder) -> dict[Key, Excerpt]:
        variants = keys(variants_of(self.labels)) + keys(self.labels.scans)
        self.say(f"computing features of {len(variants):,} variants")
        whole = set(self._for_codebooks())
        return collect(variants, whole, self.inputs, self.profiler, autoencoder, self.machine)

    def missense_heads(
        self, excerpts: Mapping[Key, Excerpt], names: FeatureNames
    ) -> list[MissenseHead]:
        self.say(f"fitting the heads, in {FOLDS} folds by family")
        missense = self.labels.labelled[self.labels.labelled["kind"] == Kind.MISSENSE]
        return fit_missense(
            names, Rows.of(missense, excerpts), Rows.of(self.labels.scans, excerpts)
        )

    def fitted(self, excerpts: Mapping[Key, Excerpt], heads: list[MissenseHead]) -> Fitted:
        """Fits everything that rests on the missense heads' scores of their own folds."""
        variants = variants_of(self.labels)
        folds = dict(zip(variants["protein"], variants["fold"], strict=True))
        logits = {
            key: heads[folds[key[0]]].logits(excerpt.features)
            for key, excerpt in excerpts.items()
            if key[0] in folds
        }
        whole = self._for_codebooks()
        books = fit_codebooks(np.vstack([logits[p, False] for p in whole]), encode("".join(whole)))
        weights = np.zeros((FOLDS + 1, len(Kind), INDEL_TERMS))
        tables = Tables(books, weights, cadd_join=np.empty(0), points=np.empty(0))

        is_missense = variants["kind"] == Kind.MISSENSE
        missense, indels = (Rows.of(variants[x], excerpts) for x in (is_missense, ~is_missense))
        scored = missense.table.assign(score=_substitution_scores(missense, logits, tables))
        indel_heads: list[IndelHead] = []
        if (indels["label"] != UNLABELLED).any():
            indel_heads, weights, indel_logits = fit_indels(indels, logits)
            tables = replace(tables, indel_weights=evidence.with_mean(weights))
            scored = pd.concat([scored, indels.table.assign(score=to_score(indel_logits))])

        self.say("calibrating")
        points = evidence.fit_points(scored[~scored["poorer"]])
        labelled = scored[scored["label"] != UNLABELLED]
        served = labelled[~labelled["poorer"]]
        substitutions = served[served["kind"] == Kind.MISSENSE]
        tables = replace(tables, cadd_join=evidence.fit_joins(substitutions), points=points)
        records = evidence.protein_records(
            self.labels.families,
            {*served["family"], *self.labels.scans["family"]},
            evidence.gene_records(substitutions, points[Kind.MISSENSE]),
        )
        return Fitted(
            Heads(heads, indel_heads), tables, records, served, evidence.figures(labelled)
        )
