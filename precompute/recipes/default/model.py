"""The default recipe and its model: an autoencoder, its heads, and the tables of a store."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from annotator.errors import InputError
from annotator.genome.sequences import digest
from annotator.genome.transcripts import Transcripts
from annotator.scoring.records import Record
from annotator.scoring.tables import Tables
from annotator.support import hdf5
from precompute.esm.axes import Axes, sample_of
from precompute.esm.embeddings import Embeddings
from precompute.recipes.default.autoencoder import Autoencoder
from precompute.recipes.default.codebooks import quantise
from precompute.recipes.default.feature_names import FORMAT_1, FeatureNames
from precompute.recipes.default.features import features_of, names_for
from precompute.recipes.default.heads import Heads, tree_files
from precompute.recipes.default.indel_head import residue_table
from precompute.recipes.default.profile import Profiler, residue_facts
from precompute.recipes.default.trainer import Trainer, check_labels, variants_of
from precompute.recipes.protocol import Destination, Labels, Workbench
from precompute.sources.inputs import Input, Inputs
from precompute.stores.building import Plan
from precompute.stores.parts import Scored
from precompute.stores.selection import Requests
from precompute.stores.writer import Origin
from precompute.training.coverage import Coverage
from precompute.training.model_folder import (
    Training,
    checked_card,
    drafted,
    opened_card,
    read_training,
    read_weights,
    recipe_of,
    state_of,
)

PACKAGED_MODEL = Path(__file__).parents[2] / "data" / "model"
TABLES, RECORDS = "tables.h5", "records.h5"


@dataclass(frozen=True)
class DefaultRecipe:
    name: str = "default"
    language_model: str | None = None  # without one, an earlier model's autoencoder is kept
    epochs: int = 2  # of a new autoencoder
    also_takes: ClassVar[tuple[str, ...]] = ("model", "population", "scans", "with_test")


@dataclass
class DefaultModel:
    language_model: str
    axes: Axes | None  # a model before format 3 reads every channel
    description: str
    autoencoder: Autoencoder
    heads: Heads
    tables: Tables
    records: dict[str, Record]  # by digest, of the proteins in labelled families
    coverage: Coverage | None  # a model of format 1 does not record it
    training: Training
    by_variant: ClassVar[bool] = False
    takes_cadd = False  # its stores join CADD as they are read

    @property
    def names(self) -> FeatureNames:
        return self.heads.missense[0].names

    @classmethod
    def train(
        cls, recipe: DefaultRecipe, labels: Labels, bench: Workbench
    ) -> tuple[Self, pd.DataFrame]:
        check_labels(labels.labelled)
        proteins = dict.fromkeys([*variants_of(labels)["protein"], *labels.scans["protein"]])
        base = None if recipe.language_model else cls.read(labels.base or PACKAGED_MODEL)
        name = base.language_model if base else str(recipe.language_model)
        embeddings = Embeddings.of(name, bench.machine, base.axes if base else None)
        if not base:
            sample = sample_of(Transcripts.of_stores().proteome(), sum(map(len, proteins)))
            embeddings = embeddings.reduced(sample, bench.machine)
        inputs = bench.inputs(proteins, list(Input))
        trainer = Trainer(labels, inputs, Profiler(embeddings), bench.machine, bench.say)
        autoencoder = base.autoencoder if base else trainer.autoencoder(recipe.epochs)
        excerpts = trainer.excerpts(autoencoder)
        fitted = trainer.fitted(excerpts, trainer.missense_heads(excerpts, names_for(autoencoder)))
        model = cls(
            name,
            embeddings.axes,
            f"{name} with a graph autoencoder, cross-fitted on {len(fitted.scored):,} labels",
            autoencoder,
            fitted.heads,
            fitted.tables,
            fitted.records,
            Coverage.of(fitted.scored, inputs),
            # No protein is scored by heads that saw its labels.
            Training(fitted.figures, proteins=np.empty(0, "S32")),
        )
        return model, fitted.scored

    def write(self, path: Path) -> None:
        parts = {
            "axes": self.axes._asdict() if self.axes else {},
            "autoencoder": state_of(self.autoencoder),
            **self.heads.parts(),
        }
        card = {
            "recipe": {"name": DefaultRecipe.name},
            "description": self.description,
            "language_model": self.language_model,
            "heads": len(self.heads.missense),
            "calibrated_on": self.coverage and vars(self.coverage),
            "features": self.names._asdict(),
        }
        with drafted(path, card, parts, self.training) as draft:
            self.tables.write(draft / TABLES)
            self.heads.write_trees(draft)
            digests, rows = np.array([*self.records], "S32"), np.int32([*self.records.values()])
            hdf5.write(draft / RECORDS, {"digest": digests, "record": rows})

    @classmethod
    def read(cls, path: Path) -> Self:
        if (recipe := recipe_of(path)) != DefaultRecipe.name:
            raise InputError(f"{path} is a model of the recipe {recipe}, not of the default one")
        with opened_card(path) as card:
            count = card.get("heads", 1)
            files = [TABLES, *tree_files(count), *([RECORDS] if card["format"] > 2 else [])]
        with checked_card(path, files) as card:
            names = FeatureNames(**card["features"]) if "features" in card else FORMAT_1
            parts = read_weights(path)
            return cls(
                card["language_model"],
                Axes(**parts["axes"]) if "axes" in parts else None,
                card["description"],
                Autoencoder.restored(parts["autoencoder"]),
                Heads.read(path, count, parts, names),
                Tables.read(path / TABLES),
                _read_records(path / RECORDS) if RECORDS in files else {},
                Coverage(**card["calibrated_on"]) if card.get("calibrated_on") else None,
                read_training(path, card),
            )

    def plan(self, path: Path, requests: Requests, bench: Workbench, store: Destination) -> Plan:
        # The priors and rules behind the points are those of nuclear genes.
        human = store.transcripts.nuclear_digests()

        def calibrated(inputs: Inputs) -> bool:
            covered = self.coverage is None or self.coverage.covers(inputs)
            return covered and digest(inputs.sequence) in human

        reads = [Input.STRUCTURE, Input.ALIGNMENT]
        if self.coverage and self.coverage.databases:  # or else its heads never saw any
            reads.append(Input.HOMOLOGUES)
        profiler = Profiler(Embeddings.of(self.language_model, bench.machine, self.axes))
        isoforms = _isoform_records(self.records, store.transcripts)
        return Plan(
            Origin(self.tables, self.description, self.training.proteins),
            proteins=[*bench.inputs(requests, reads).values()],
            score=_Scorer(path, profiler, isoforms, store.wants_embeddings),
            machine=bench.machine,
            reads=reads,
            calibrated=calibrated,
            gives_embeddings=store.wants_embeddings,
        )


def _isoform_records(records: Mapping[str, Record], index: Transcripts) -> dict[str, Record]:
    """Gives a gene's other proteins its record, so that they share its fold and its reliability."""
    genes, digests = np.char.upper(index.genes).tolist(), index.digests.astype(str).tolist()
    proteins = [*zip(genes, digests, strict=True)]
    of_genes = {gene: records[name] for gene, name in proteins if gene and name in records}
    return {
        name: of_genes[gene] for gene, name in proteins if gene in of_genes and name not in records
    }


def _read_records(path: Path) -> dict[str, Record]:
    file = hdf5.File(path)
    rows = zip(file["digest"].astype(str).tolist(), file["record"].tolist(), strict=True)
    return {protein: Record(*row) for protein, row in rows}


@dataclass
class _Scorer:
    """Gives a protein its tracks. Each worker reads the model for itself."""

    path: Path
    profiler: Profiler
    isoforms: dict[str, Record]  # by digest, of proteins that the model has no record of
    with_embedding: bool

    @cached_property
    def _model(self) -> DefaultModel:
        return DefaultModel.read(self.path)

    def __call__(self, inputs: Inputs) -> Scored:
        model, profile, name = self._model, self.profiler(inputs), digest(inputs.sequence)
        record = model.records.get(name) or self.isoforms.get(name, Record())
        missense, indels = model.heads.of_fold(record.fold)
        features = features_of(profile, model.autoencoder, model.names)
        logits = np.mean([head.logits(features) for head in missense], 0)
        tracks = {
            "missense": quantise(model.tables.codebooks, logits, profile.residues),
            "facts": residue_facts(profile.orthologues, profile.graph).packed(),
        }
        if indels:
            table = residue_table(features, logits, profile.residues)
            tracks["indels"] = indels.tracks(table, profile.packed.vectors())
        if self.with_embedding:
            tracks["embedding"] = features.embedding.astype(np.float16)
        return Scored(name, len(inputs.sequence), inputs.source, tracks, record=record)
