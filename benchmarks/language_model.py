"""Times our language-model pass beside plain transformers: python -m benchmarks.language_model

Both run on one core, on whole MANE proteins drawn at random, in pieces of the 1,022 residues that
ESM-2 was trained on. Errors are against transformers in float32, on proteins that fit one window.
"""

import copy
import random
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from annotator.arrays import Array
from benchmarks.packaged import LANGUAGE_MODEL
from precompute.features.describer import proteome
from precompute.features.language_model import WINDOW, LanguageModel
from precompute.workers import in_workers

PROTEINS = 24
PIECE = 1022


@torch.no_grad()
def plain(ours: LanguageModel, model: Any, sequence: str) -> Array:
    pieces = [sequence[i : i + PIECE] for i in range(0, len(sequence), PIECE)]
    logits = [
        model(**ours.tokenizer(piece, return_tensors="pt")).logits[0, 1:-1] for piece in pieces
    ]
    return torch.cat(logits)[:, ours.amino_acids].float().log_softmax(-1).numpy()


def compare(proteins: list[str]) -> str:
    ours = LanguageModel(LANGUAGE_MODEL, compiled=True)
    ways: dict[str, Callable[[str], Array]] = {
        "transformers, bfloat16": partial(plain, ours, copy.deepcopy(ours.model).bfloat16()),
        "ours, int8": lambda sequence: ours.embed(sequence).log_probabilities,
    }
    seconds, results = dict.fromkeys(ways, 0.0), {name: {} for name in ways}
    for turn, protein in enumerate([*proteins[:2], *proteins]):
        for name, way in ways.items():
            start = time.process_time()
            results[name][protein] = way(protein)
            seconds[name] += (time.process_time() - start) * (turn >= 2)  # the first two compile
    short = [protein for protein in proteins if len(protein) <= WINDOW][:8]
    exact = np.vstack([plain(ours, ours.model, protein) for protein in short])
    lines = ["way\tresidues/s\tRMS error of log-probabilities\tcorrelation"]
    for name, found in results.items():
        values = np.vstack([found[protein] for protein in short])
        error = np.sqrt(np.mean((values - exact) ** 2))
        correlation = np.corrcoef(values.ravel(), exact.ravel())[0, 1]
        speed = sum(map(len, proteins)) / seconds[name]
        lines.append(f"{name}\t{speed:.0f}\t{error:.3f}\t{correlation:.4f}")
    return "\n".join(lines)


if __name__ == "__main__":
    # In a worker, so that both get the memory settings that a build has.
    print(*in_workers(compare, [random.Random(0).sample(proteome(), PROTEINS)], 2))
