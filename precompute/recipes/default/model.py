"""The default recipe and its model: an autoencoder, two heads, and the tables of a store."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import xgboost

from annotator.errors import InputError
from annotator.genome.sequences import digest
from annotator.scoring.tables import Tables
from precompute.esm.embeddings import Embeddings
from precompute.recipes.default.autoencoder import EMBEDDING_WIDTH, Autoencoder
from precompute.recipes.default.codebooks import quantise
from precompute.recipes.default.feature_names import FORMAT_1, FeatureNames
from precompute.recipes.default.features import features_of
from precompute.recipes.default.indel_head import IndelHead, residue_table
from precompute.recipes.default.missense_head import MissenseHead, Network
from precompute.recipes.default.profile import Profiler
from precompute.recipes.default.trainer import Trainer, check_labels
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
    read_training,
    read_weights,
    recipe_of,
    restore,
    state_of,
)

PACKAGED_MODEL = Path(__file__).parents[2] / "data" / "model"
TABLES = "tables.h5"
TREES = "site_trees.ubj", "substitute_trees.ubj"


@dataclass(frozen=True)
class DefaultRecipe:
    name: str = "default"
    language_model: str | None = None  # without one, an earlier model's autoencoder is kept
    epochs: int = 2  # of a new autoencoder
    also_takes: ClassVar[tuple[str, ...]] = ("model", "population")


@dataclass
class DefaultModel:
    language_model: str
    description: str
    autoencoder: Autoencoder
    missense: MissenseHead
    indels: IndelHead | None
    tables: Tables
    coverage: Coverage | None  # a model of format 1 does not record it
    training: Training
    by_variant: ClassVar[bool] = False
    takes_cadd = False  # its stores join CADD as they are read

    @classmethod
    def train(
        cls, recipe: DefaultRecipe, labels: Labels, bench: Workbench
    ) -> tuple["DefaultModel", pd.DataFrame]:
        check_labels(labels.labelled)
        proteins = labels.labelled["protein"].unique().tolist()
        base = None if recipe.language_model else cls.read(labels.base or PACKAGED_MODEL)
        name = base.language_model if base else str(recipe.language_model)
        profiler = Profiler(Embeddings.of(name, bench.machine))
        inputs = bench.inputs(proteins, list(Input))
        trainer = Trainer(inputs, profiler, bench.machine, bench.say)
        autoencoder = base.autoencoder if base else trainer.autoencoder(proteins, recipe.epochs)
        heads = trainer.heads(labels.labelled, labels.population, autoencoder)
        model = cls(
            name,
            f"{name} with a graph autoencoder, trained on {len(heads.scored):,} labels",
            autoencoder,
            heads.missense,
            heads.indels,
            heads.tables,
            Coverage.of(heads.scored, inputs),
            Training.on(heads.scored, heads.figures),
        )
        return model, heads.scored

    def write(self, path: Path) -> None:
        parts = {
            "autoencoder": state_of(self.autoencoder),
            "missense": state_of(self.missense.network),
            "indels": self.indels._asdict() if self.indels else {},
        }
        card = {
            "recipe": {"name": DefaultRecipe.name},
            "description": self.description,
            "language_model": self.language_model,
            "calibrated_on": self.coverage and vars(self.coverage),
            "features": self.missense.names._asdict(),
        }
        with drafted(path, card, parts, self.training) as draft:
            self.tables.write(draft / TABLES)
            self.missense.site_trees.save_model(draft / TREES[0])
            self.missense.substitute_trees.save_model(draft / TREES[1])

    @classmethod
    def read(cls, path: Path) -> "DefaultModel":
        if (recipe := recipe_of(path)) != DefaultRecipe.name:
            raise InputError(f"{path} is a model of the recipe {recipe}, not of the default one")
        with checked_card(path, (TABLES, *TREES)) as card:
            names = FeatureNames(**card["features"]) if "features" in card else FORMAT_1
            parts = read_weights(path)
            autoencoder = Autoencoder(len(parts["autoencoder"]["centre"]))
            restore(autoencoder, parts["autoencoder"])
            network = Network(len(names.sites) + EMBEDDING_WIDTH, len(names.substitutes))
            restore(network, parts["missense"])
            trees = (xgboost.Booster(model_file=path / name) for name in TREES)
            return cls(
                card["language_model"],
                card["description"],
                autoencoder,
                MissenseHead(names, network, *trees),
                IndelHead(**parts["indels"]) if "indels" in parts else None,
                Tables.read(path / TABLES),
                Coverage(**card["calibrated_on"]) if card.get("calibrated_on") else None,
                read_training(path, card),
            )

    def plan(self, path: Path, requests: Requests, bench: Workbench, store: Destination) -> Plan:
        human = set(store.transcripts.digests.astype(str))

        def calibrated(inputs: Inputs) -> bool:
            covered = self.coverage is None or self.coverage.covers(inputs)
            return covered and digest(inputs.sequence) in human

        profiler = Profiler(Embeddings.of(self.language_model, bench.machine))
        return Plan(
            Origin(self.tables, self.description, self.training.proteins),
            proteins=[*bench.inputs(requests, list(Input)).values()],
            score=_Scorer(path, profiler, store.wants_embeddings),
            machine=bench.machine,
            reads=list(Input),
            calibrated=calibrated,
            gives_embeddings=store.wants_embeddings,
        )


@dataclass
class _Scorer:
    """Gives a protein its tracks. Each worker reads the model for itself."""

    path: Path
    profiler: Profiler
    with_embedding: bool

    @cached_property
    def _model(self) -> DefaultModel:
        return DefaultModel.read(self.path)

    def __call__(self, inputs: Inputs) -> Scored:
        model, profile = self._model, self.profiler(inputs)
        features = features_of(profile, model.autoencoder, model.missense.names)
        logits = model.missense.logits(features)
        tracks = {"missense": quantise(model.tables.codebooks, logits, profile.residues)}
        if model.indels:
            table = residue_table(features, logits, profile.residues)
            tracks["indels"] = model.indels.tracks(table, profile.packed.vectors())
        if self.with_embedding:
            tracks["embedding"] = features.embedding.astype(np.float16)
        return Scored(digest(inputs.sequence), len(inputs.sequence), inputs.source, tracks)
