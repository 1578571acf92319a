"""A trained model, and the folder that holds it as plain data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xgboost

from annotator.arrays import Array
from annotator.errors import InputError
from annotator.tables import Tables
from precompute.features.residues import Evidence, Features
from precompute.models.autoencoder import Autoencoder
from precompute.models.codebooks import quantise
from precompute.models.folder import drafted, read_card, read_weights, recipe_of, restore, state_of
from precompute.models.indels import IndelHead, residue_table
from precompute.models.missense import MissenseHead, Network

PACKAGED_MODEL = Path(__file__).parents[1] / "data" / "model"
TABLES = "tables.h5"
TREES = "site_trees.ubj", "substitute_trees.ubj"


@dataclass
class Model:
    autoencoder: Autoencoder
    missense: MissenseHead
    indels: IndelHead | None
    tables: Tables
    language_model: str
    description: str
    training: dict[str, Any]  # counts and cross-validation, for people to read

    def tracks(self, evidence: Evidence, features: Features) -> dict[str, Array]:
        """A protein's rows in a store."""
        logits = self.missense.logits(features)
        tracks = {"missense": quantise(self.tables.codebooks, logits, evidence.residues)}
        if self.indels:
            table = residue_table(features, logits, evidence.residues)
            tracks["indels"] = self.indels.tracks(table, evidence.packed.vectors())
        return tracks

    def write(self, path: Path) -> None:
        parts = {
            "autoencoder": state_of(self.autoencoder),
            "missense": state_of(self.missense.network),
            "indels": self.indels._asdict() if self.indels else {},
        }
        card = {"description": self.description, "language_model": self.language_model}
        with drafted(path, card, parts, self.training) as draft:
            self.tables.write(draft / TABLES)
            self.missense.site_trees.save_model(draft / TREES[0])
            self.missense.substitute_trees.save_model(draft / TREES[1])

    @classmethod
    def read(cls, path: Path) -> "Model":
        if recipe := recipe_of(path):
            raise InputError(f"{path} is a model of the recipe {recipe}, not of the default one")
        card = read_card(path, ("language_model", "description", "training"), (TABLES, *TREES))
        parts = read_weights(path)
        autoencoder = Autoencoder(len(parts["autoencoder"]["centre"]))
        restore(autoencoder, parts["autoencoder"])
        widths = (len(parts["missense"][f"scale_{each}.centre"]) for each in ("site", "substitute"))
        network = Network(*widths)
        restore(network, parts["missense"])
        trees = (xgboost.Booster(model_file=path / name) for name in TREES)
        indels = IndelHead(**parts["indels"]) if "indels" in parts else None
        missense = MissenseHead(network, *trees)
        return cls(autoencoder, missense, indels, Tables.read(path / TABLES), **card)
