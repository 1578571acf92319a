"""A trained model, and the folder that holds it as plain data."""

import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import safetensors.numpy
import torch
import xgboost
from torch import nn

from annotator import hdf5
from annotator.arrays import Array
from annotator.errors import InputError
from annotator.tables import Tables
from precompute.features.residues import Evidence, Features
from precompute.models.autoencoder import Autoencoder
from precompute.models.codebooks import quantise
from precompute.models.indels import IndelHead, residue_table
from precompute.models.missense import MissenseHead, Network
from precompute.stores import checksum

PACKAGED_MODEL = Path(__file__).parents[1] / "data" / "model"
CARD, WEIGHTS, TABLES = "model.json", "weights.safetensors", "tables.h5"
TREES = "site_trees.ubj", "substitute_trees.ubj"


def _state(module: nn.Module) -> dict[str, Array]:
    return {name: value.contiguous().numpy() for name, value in module.state_dict().items()}


def _restore(module: nn.Module, state: dict[str, Array]) -> None:
    module.load_state_dict({name: torch.from_numpy(value) for name, value in state.items()})
    module.eval().requires_grad_(False)


def _card(path: Path) -> dict[str, Any]:
    """Of a model whose files are whole."""
    try:
        card = json.loads((path / CARD).read_bytes())
        hdf5.check_format(path, card["format"])
        for name in (WEIGHTS, TABLES, *TREES):
            if checksum(path / name) != card["checksums"][name]:
                raise InputError(f"{path / name} is damaged: {CARD} has another checksum for it")
        return {key: card[key] for key in ("language_model", "description", "training")}
    except FileNotFoundError as error:
        raise InputError(f"{path} is not a model: it has no {Path(error.filename).name}") from None
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{path / CARD} is damaged: {error!r}") from None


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
        """`path` must be new or empty."""
        parts = {
            "autoencoder": _state(self.autoencoder),
            "missense": _state(self.missense.network),
            "indels": self.indels._asdict() if self.indels else {},
        }
        with TemporaryDirectory(dir=path.parent, prefix=".") as temporary:
            draft = Path(temporary, "model")
            draft.mkdir()
            weights = {f"{p}/{n}": v.copy() for p, part in parts.items() for n, v in part.items()}
            (draft / WEIGHTS).write_bytes(safetensors.numpy.save(weights))
            self.tables.write(draft / TABLES)
            self.missense.site_trees.save_model(draft / TREES[0])
            self.missense.substitute_trees.save_model(draft / TREES[1])
            card = {
                "format": hdf5.FORMAT,
                "description": self.description,
                "language_model": self.language_model,
                "checksums": {file.name: checksum(file) for file in sorted(draft.iterdir())},
                "training": self.training,
            }
            (draft / CARD).write_text(json.dumps(card, indent=2) + "\n")
            draft.replace(path)

    @classmethod
    def read(cls, path: Path) -> "Model":
        card = _card(path)
        parts: dict[str, dict[str, Array]] = {}
        for key, value in safetensors.numpy.load_file(path / WEIGHTS).items():
            part, name = key.split("/")
            parts.setdefault(part, {})[name] = value
        autoencoder = Autoencoder(len(parts["autoencoder"]["centre"]))
        _restore(autoencoder, parts["autoencoder"])
        widths = (len(parts["missense"][f"scale_{each}.centre"]) for each in ("site", "substitute"))
        network = Network(*widths)
        _restore(network, parts["missense"])
        trees = (xgboost.Booster(model_file=path / name) for name in TREES)
        indels = IndelHead(**parts["indels"]) if "indels" in parts else None
        missense = MissenseHead(network, *trees)
        return cls(autoencoder, missense, indels, Tables.read(path / TABLES), **card)
