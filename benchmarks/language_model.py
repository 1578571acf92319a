"""Times our language-model pass beside plain transformers.

python -m benchmarks.language_model ../shared/data

The proteins are whole, and drawn from those with many training labels. transformers gets them in
pieces of the 1,022 residues that ESM-2 was trained on. The AUROC is that of the bare log-odds.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

from annotator.arrays import Array
from annotator.cores import usable_cores
from annotator.protein import encode
from benchmarks.packaged import LANGUAGE_MODEL
from precompute.features.language_model import LanguageModel
from precompute.labels import is_test, read_labelled
from precompute.metrics import auroc
from precompute.proteins import index_of
from precompute.workers import in_workers

PROTEINS = 20
PIECE = 1022


@torch.no_grad()
def _plain(model: LanguageModel, sequence: str) -> Array:
    pieces = (sequence[i : i + PIECE] for i in range(0, len(sequence), PIECE))
    logits = [
        model.model(**model.tokenizer(p, return_tensors="pt")).logits[0, 1:-1] for p in pieces
    ]
    return torch.cat(logits)[:, model.amino_acids].float().log_softmax(-1).numpy()


def _timed(way: str, proteins: list[str]) -> tuple[float, list[Array]]:
    """Residues a second, and their log-probabilities."""
    model = LanguageModel(LANGUAGE_MODEL, compiled=True)
    run: Callable[[str], Array] = partial(_plain, model)
    if way == "ours":
        run = lambda protein: model.embed(protein).log_probabilities  # noqa: E731
    else:
        model.model.bfloat16()
    for protein in proteins[:2]:  # loads, and compiles
        run(protein)
    start = time.perf_counter()
    results = [run(protein) for protein in proteins]
    return sum(map(len, proteins)) / (time.perf_counter() - start), results


def main(data: Path) -> None:
    table = read_labelled(index_of([]), data / "missense/clinvar.tsv.gz")
    table = table[~is_test(table) & table["change"].notna()]
    counts = table["protein"].value_counts()
    proteins = counts[counts >= 30].sort_index().sample(PROTEINS, random_state=0).index.tolist()
    table = table[table["protein"].isin(proteins)]
    cores = usable_cores()
    torch.set_num_threads(cores)
    ways = {"transformers in bfloat16": [_timed("plain", proteins)]}
    for name, way in ("the same, a process a core", "plain"), ("ours, a process a core", "ours"):
        ways[name] = list(in_workers(partial(_timed, way), [proteins] * cores, cores))
    print(f"{sum(map(len, proteins)):,} residues, {len(table):,} labels\nway\tresidues/s\tAUROC")
    for name, runs in ways.items():
        found = dict(zip(proteins, runs[0][1], strict=True))
        odds = [
            np.subtract(*found[protein][change.start, encode(change.ref + change.alt)])
            for protein, change in zip(table["protein"], table["change"], strict=True)
        ]
        area = auroc(table["label"].to_numpy(), np.array(odds))
        print(f"{name}\t{sum(speed for speed, _ in runs):.0f}\t{area:.4f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
