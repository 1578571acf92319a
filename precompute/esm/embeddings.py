"""Gives a protein's language-model vectors, and caches them so that no pass is run twice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import h5py
import numpy as np

from annotator.errors import InputError
from annotator.genome.sequences import encode
from annotator.support.arrays import Array
from annotator.support.files import published
from precompute.esm.axes import STEPS, Axes
from precompute.esm.checkpoints import Checkpoint
from precompute.support.machine import Machine

if TYPE_CHECKING:
    from precompute.esm.language_model import LanguageModel

_LAYERS = ("middle", "last")
LOG_PROBABILITY_STEP = 1 / 8  # beside components, which are as coarse
Arrays = dict[str, Array]


class Packed(NamedTuple):
    """An embedding at a byte a value. Every score is computed from this, cached or not."""

    log_probabilities: Array
    codes: Array  # the two layers side by side, or their principal components
    scale: Array  # each channel's value at code 0, and its step

    def vectors(self, rows: slice | Array = slice(None)) -> Array:
        vectors = self.codes[rows] * self.scale[1]
        vectors += self.scale[0]
        return vectors


def _cached(path: Path | None, compute: Callable[[], Arrays]) -> Arrays:
    if path and path.exists():
        try:
            with h5py.File(path, "r", locking=False) as file:
                return {name: file[name][...] for name in file}
        except OSError as error:
            raise InputError(f"{path} is damaged; delete it and run again: {error}") from None
    arrays = compute()
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        with published(path) as draft, h5py.File(draft, "w", locking=False) as file:
            for name, array in arrays.items():
                file.create_dataset(name, data=array, chunks=array.shape, fletcher32=True)
    return arrays


@dataclass
class Embeddings:
    """Gives a protein's `Packed` embedding: from the cache, or else from the language model."""

    checkpoint: Checkpoint
    cache: Path | None = None
    device: str = "cpu"
    axes: Axes | None = None  # without them, every channel is kept

    @classmethod
    def of(cls, language_model: str, machine: Machine, axes: Axes | None = None) -> Embeddings:
        return cls(Checkpoint.named(language_model), machine.cache, machine.device, axes)

    def reduced(self, sample: Sequence[str], machine: Machine) -> Embeddings:
        """Gives the same embeddings, along axes that are fitted on a sample of proteins."""

        def fit() -> Arrays:
            joined = "".join(sample)
            whole = machine.map(replace(self, cache=None), sample, len(joined))
            return Axes.fit(np.vstack([each.vectors() for each in whole]), encode(joined))._asdict()

        path = self.checkpoint.cached(self.cache, " ".join(["axes", *sample]))
        return replace(self, axes=Axes(**_cached(path, fit)))

    @cached_property
    def _model(self) -> LanguageModel:
        from precompute.esm.language_model import LanguageModel  # slow, and often needless

        return LanguageModel(self.checkpoint, self.device)

    def _channels(self, sequence: str) -> Arrays:
        """Spreads each channel's range over the values of a byte."""
        embedding = self._model.embed(sequence)
        arrays = {"log_probabilities": embedding.log_probabilities.astype(np.float16)}
        for name in _LAYERS:
            values = getattr(embedding, name)
            low = values.min(0)
            step = np.maximum(values.max(0) - low, 1e-6) / 255
            arrays[name] = np.rint((values - low) / step).astype(np.uint8)
            arrays[f"{name}_scale"] = np.stack([low, step])
        return arrays

    def _components(self, axes: Axes, sequence: str) -> Arrays:
        log_probabilities, *layers = self._model.embed(sequence)
        steps = np.rint(log_probabilities / LOG_PROBABILITY_STEP) * LOG_PROBABILITY_STEP
        # The likeliest amino acid keeps its precision, because certainty shows in the last digits.
        likeliest = log_probabilities == log_probabilities.max(1, keepdims=True)
        return {
            "log_probabilities": np.where(likeliest, log_probabilities, steps).astype(np.float16),
            "components": axes.codes(np.hstack(layers), encode(sequence)),
        }

    def __call__(self, sequence: str) -> Packed:
        if self.axes:
            path = self.checkpoint.cached(self.cache, f"{self.axes.name()} {sequence}")
            arrays = _cached(path, partial(self._components, self.axes, sequence))
            codes = arrays["components"]
            scale = np.repeat(np.array([[0], [1 / STEPS]], np.float32), codes.shape[1], axis=1)
        else:
            path = self.checkpoint.cached(self.cache, sequence)
            arrays = _cached(path, partial(self._channels, sequence))
            codes = np.hstack([arrays[name] for name in _LAYERS])
            scale = np.hstack([arrays[f"{name}_scale"] for name in _LAYERS])
        return Packed(arrays["log_probabilities"].astype(np.float32), codes, scale)
