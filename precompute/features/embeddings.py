"""Language-model vectors, cached a file a protein so that no pass is ever run twice."""

import re
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import h5py
import numpy as np

from annotator.arrays import Array
from annotator.errors import InputError
from annotator.files import published
from annotator.protein import digest

if TYPE_CHECKING:
    from precompute.features.language_model import LanguageModel

LONGEST_PIECE = 1022
_LAYERS = ("middle", "last")


def pieces(length: int) -> list[slice]:
    """Of equal size, and few enough residues for a model that has learnt its positions.

    >>> pieces(1023)
    [slice(0, 511, None), slice(511, 1023, None)]
    """
    count = ceil(length / LONGEST_PIECE)
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


class Embedding(NamedTuple):
    log_probabilities: Array
    middle: Array  # two thirds up, where structure is most explicit
    last: Array


class Packed(NamedTuple):
    """An embedding at a byte a value. Every score is computed from this, cached or not."""

    log_probabilities: Array
    codes: Array  # the two layers side by side
    scale: Array  # each channel's lowest value and its step

    def vectors(self, rows: slice | Array = slice(None)) -> Array:
        vectors = self.codes[rows] * self.scale[1]
        vectors += self.scale[0]
        return vectors


def _pack(embedding: Embedding) -> dict[str, Array]:
    arrays = {"log_probabilities": embedding.log_probabilities.astype(np.float16)}
    for name in _LAYERS:
        values = getattr(embedding, name)
        low = values.min(0)
        step = np.maximum(values.max(0) - low, 1e-6) / 255
        arrays[name] = np.rint((values - low) / step).astype(np.uint8)
        arrays[f"{name}_scale"] = np.stack([low, step])
    return arrays


def cache_path(cache: Path | None, model: str, sequence: str) -> Path | None:
    key, folder = digest(sequence), re.sub(r"[^\w-]", "--", model)
    return cache / folder / key[:2] / f"{key}.h5" if cache else None


@dataclass
class Embeddings:
    name: str
    cache: Path | None = None
    device: str = "cpu"
    compiled: bool = False

    @cached_property
    def _model(self) -> "LanguageModel":
        from precompute.features.language_model import LanguageModel  # slow, and often needless

        return LanguageModel(self.name, self.device, self.compiled)

    def path(self, sequence: str) -> Path | None:
        return cache_path(self.cache, self.name, sequence)

    def _arrays(self, sequence: str) -> dict[str, Array]:
        path = self.path(sequence)
        if path and path.exists():
            try:
                with h5py.File(path, "r", locking=False) as file:
                    return {name: file[name][...] for name in file}
            except OSError as error:
                raise InputError(f"{path} is damaged; delete it and run again: {error}") from None
        arrays = _pack(self._model.embed(sequence))
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            with published(path) as draft, h5py.File(draft, "w", locking=False) as file:
                for name, array in arrays.items():
                    file.create_dataset(name, data=array, chunks=array.shape, fletcher32=True)
        return arrays

    def __call__(self, sequence: str) -> Packed:
        arrays = self._arrays(sequence)
        return Packed(
            arrays["log_probabilities"].astype(np.float32),
            np.hstack([arrays[name] for name in _LAYERS]),
            np.hstack([arrays[f"{name}_scale"] for name in _LAYERS]),
        )
