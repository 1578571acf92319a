"""The folder that holds a model of any recipe, as plain data."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import safetensors.numpy
import torch
from torch import nn

from annotator import hdf5
from annotator.arrays import Array
from annotator.errors import InputError
from precompute.stores import checksum

CARD, WEIGHTS = "model.json", "weights.safetensors"
Weights = dict[str, dict[str, Array]]  # by part and name


def state_of(module: nn.Module) -> dict[str, Array]:
    return {name: value.contiguous().numpy() for name, value in module.state_dict().items()}


def restore(module: nn.Module, state: dict[str, Array]) -> None:
    module.load_state_dict({name: torch.from_numpy(value) for name, value in state.items()})
    module.eval().requires_grad_(False)


@contextmanager
def drafted(
    path: Path, card: Mapping[str, Any], parts: Weights, training: Mapping[str, Any]
) -> Iterator[Path]:
    """A folder for the model's other files. They move to `path`, and the card comes last.

    The draft is inside `path`, which may be a mount point, or hold a cache by now.
    """
    path.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=path, prefix=".") as temporary:
        draft = Path(temporary)
        weights = {f"{p}/{n}": v.copy() for p, part in parts.items() for n, v in part.items()}
        (draft / WEIGHTS).write_bytes(safetensors.numpy.save(weights))
        yield draft
        checksums = {file.name: checksum(file) for file in sorted(draft.iterdir())}
        card = {"format": hdf5.FORMAT, **card, "checksums": checksums, "training": training}
        (draft / CARD).write_text(json.dumps(card, indent=2) + "\n")
        for name in (*checksums, CARD):
            (draft / name).replace(path / name)


@contextmanager
def opened_card(path: Path) -> Iterator[dict[str, Any]]:
    """What the block does not find in the card is reported as damage."""
    try:
        card = json.loads((path / CARD).read_bytes())
        hdf5.check_format(path, card["format"])
        yield card
    except FileNotFoundError as error:
        raise InputError(f"{path} is not a model: it has no {Path(error.filename).name}") from None
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{path / CARD} is damaged: {error!r}") from None


def recipe_of(path: Path) -> str | None:
    """None for the default recipe."""
    with opened_card(path) as card:
        return card["recipe"]["name"] if "recipe" in card else None


def read_card(path: Path, keys: Sequence[str], files: Sequence[str] = ()) -> dict[str, Any]:
    """Of a model whose files are whole, and which has at least those named."""
    with opened_card(path) as card:
        for name in (WEIGHTS, *sorted({*files, *card["checksums"]} - {WEIGHTS})):
            if checksum(path / name) != card["checksums"][name]:
                raise InputError(f"{path / name} is damaged: {CARD} has another checksum for it")
        return {key: card[key] for key in keys}


def read_weights(path: Path) -> Weights:
    parts: Weights = {}
    for key, value in safetensors.numpy.load_file(path / WEIGHTS).items():
        part, name = key.split("/")
        parts.setdefault(part, {})[name] = value
    return parts
