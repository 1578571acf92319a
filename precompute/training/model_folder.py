"""Writes and reads the folder that holds a model of any recipe, as plain data."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
import torch
from torch import nn

from annotator.errors import InputError
from annotator.genome.sequences import digest
from annotator.support import hdf5
from annotator.support.arrays import Array
from precompute.support.checksums import checksum

MODEL_FORMAT = 3  # each format only adds to the one before; docs/formats.md says what
CARD, WEIGHTS, TRAINED_ON = "model.json", "weights.safetensors", "trained_on.h5"
Weights = dict[str, dict[str, Array]]  # by part and name


def state_of(module: nn.Module) -> dict[str, Array]:
    return {name: value.contiguous().numpy() for name, value in module.state_dict().items()}


def restore(module: nn.Module, state: dict[str, Array]) -> None:
    module.load_state_dict({name: torch.from_numpy(value) for name, value in state.items()})
    module.eval().requires_grad_(False)


@dataclass
class Training:
    """What a model keeps of its training."""

    figures: dict[str, Any]  # counts and cross-validation, for people to read
    proteins: Array | None = None  # the digests of those whose labels it saw

    @classmethod
    def on(cls, labelled: pd.DataFrame, figures: dict[str, Any]) -> Training:
        return cls(figures, np.array(sorted(map(digest, labelled["protein"].unique())), "S32"))


@contextmanager
def drafted(
    path: Path, card: Mapping[str, Any], parts: Weights, training: Training
) -> Iterator[Path]:
    """Gives a folder for the model's other files. They move to `path`, and the card comes last.

    The draft is inside `path`, which may be a mount point, or hold a cache by now.
    """
    path.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=path, prefix=".") as temporary:
        draft = Path(temporary)
        weights = {f"{p}/{n}": v.copy() for p, part in parts.items() for n, v in part.items()}
        (draft / WEIGHTS).write_bytes(safetensors.numpy.save(weights))
        if training.proteins is not None:
            hdf5.write(draft / TRAINED_ON, {"digest": training.proteins})
        yield draft
        checksums = {file.name: checksum(file) for file in sorted(draft.iterdir())}
        card = {"format": MODEL_FORMAT, **card, "checksums": checksums}
        (draft / CARD).write_text(
            json.dumps(card | {"training": training.figures}, indent=2) + "\n"
        )
        for name in (*checksums, CARD):
            (draft / name).replace(path / name)


@contextmanager
def opened_card(path: Path) -> Iterator[dict[str, Any]]:
    """Gives a model's card. What the block does not find in it is reported as damage."""
    try:
        card = json.loads((path / CARD).read_bytes())
        hdf5.check_format(path, card["format"], MODEL_FORMAT)
        yield card
    except FileNotFoundError as error:
        raise InputError(f"{path} is not a model: it has no {Path(error.filename).name}") from None
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{path / CARD} is damaged: {error!r}") from None


def recipe_of(path: Path) -> str:
    with opened_card(path) as card:
        return card["recipe"]["name"] if "recipe" in card else "default"  # as format 1 leaves it


@contextmanager
def checked_card(path: Path, files: Sequence[str] = ()) -> Iterator[dict[str, Any]]:
    """Opens the card of a model whose files are whole, and which has at least those named."""
    with opened_card(path) as card:
        for name in (WEIGHTS, *sorted({*files, *card["checksums"]} - {WEIGHTS})):
            if checksum(path / name) != card["checksums"][name]:
                raise InputError(f"{path / name} is damaged: {CARD} has another checksum for it")
        yield card


def read_training(path: Path, card: Mapping[str, Any]) -> Training:
    recorded = TRAINED_ON in card["checksums"]
    return Training(card["training"], hdf5.File(path / TRAINED_ON)["digest"] if recorded else None)


def read_weights(path: Path) -> Weights:
    parts: Weights = {}
    for key, value in safetensors.numpy.load_file(path / WEIGHTS).items():
        part, name = key.split("/")
        parts.setdefault(part, {})[name] = value
    return parts
