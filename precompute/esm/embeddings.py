"""Gives a protein's language-model vectors, and caches them so that no pass is run twice."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import h5py
import numpy as np

from annotator.errors import InputError
from annotator.support.arrays import Array
from annotator.support.files import published
from precompute.esm.checkpoints import Checkpoint
from precompute.support.machine import Machine

if TYPE_CHECKING:
    from precompute.esm.language_model import Embedding, LanguageModel

_LAYERS = ("middle", "last")


class Packed(NamedTuple):
    """An embedding at a byte a value. Every score is computed from this, cached or not."""

    log_probabilities: Array
    codes: Array  # the two layers side by side
    scale: Array  # each channel's lowest value and its step

    def vectors(self, rows: slice | Array = slice(None)) -> Array:
        vectors = self.codes[rows] * self.scale[1]
        vectors += self.scale[0]
        return vectors


def _pack(embedding: "Embedding") -> dict[str, Array]:
    """Spreads each channel's range over the values of a byte."""
    arrays = {"log_probabilities": embedding.log_probabilities.astype(np.float16)}
    for name in _LAYERS:
        values = getattr(embedding, name)
        low = values.min(0)
        step = np.maximum(values.max(0) - low, 1e-6) / 255
        arrays[name] = np.rint((values - low) / step).astype(np.uint8)
        arrays[f"{name}_scale"] = np.stack([low, step])
    return arrays


@dataclass
class Embeddings:
    """Gives a protein's `Packed` embedding: from the cache, or else from the language model."""

    checkpoint: Checkpoint
    cache: Path | None = None
    device: str = "cpu"

    @classmethod
    def of(cls, language_model: str, machine: Machine) -> "Embeddings":
        return cls(Checkpoint.named(language_model), machine.cache, machine.device)

    @cached_property
    def _model(self) -> "LanguageModel":
        from precompute.esm.language_model import LanguageModel  # slow, and often needless

        return LanguageModel(self.checkpoint, self.device)

    def _arrays(self, sequence: str) -> dict[str, Array]:
        path = self.checkpoint.cached(self.cache, sequence)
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
