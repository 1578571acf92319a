"""Times our language-model pass and a whole build, beside plain transformers.

python -m benchmarks.language_model ../shared/data

The proteins are whole, and drawn from those with many training labels. transformers gets them in
pieces of the 1,022 residues that ESM-2 was trained on. The AUROC is that of the bare log-odds.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from transformers import AutoTokenizer, EsmForMaskedLM

from annotator.genome.sequences import AMINO_ACIDS, encode
from annotator.genome.transcripts import Transcripts
from annotator.support.arrays import Array
from annotator.support.cores import usable_cores
from benchmarks.packaged import LANGUAGE_MODEL
from benchmarks.peers import shell
from benchmarks.speed import timed
from precompute.esm.checkpoints import Checkpoint
from precompute.esm.language_model import LanguageModel
from precompute.esm.windows import pieces
from precompute.sources.labels import is_test, read_labelled
from precompute.support.workers import in_workers
from precompute.training.metrics import auroc
from precompute.training.splits import keys

RESIDUES = 12_000
HOPELESS = 3  # bfloat16 is not timed in full where a trial is this many times slower than float32


def _plain(dtype: torch.dtype) -> Callable[[str], Array]:
    model = EsmForMaskedLM.from_pretrained(LANGUAGE_MODEL, dtype=dtype).requires_grad_(False)
    tokenizer = AutoTokenizer.from_pretrained(LANGUAGE_MODEL)
    amino_acids = tokenizer.convert_tokens_to_ids(list(AMINO_ACIDS))

    def run(protein: str) -> Array:
        parts = (tokenizer(protein[piece], return_tensors="pt") for piece in pieces(len(protein)))
        logits = torch.cat([model(**part).logits[0, 1:-1] for part in parts])
        return logits[:, amino_acids].float().log_softmax(-1).numpy()

    return run


def _ours() -> Callable[[str], Array]:
    model = LanguageModel(Checkpoint.named(LANGUAGE_MODEL))
    return lambda protein: model.embed(protein).log_probabilities


def _timed(load: Callable, proteins: list[str]) -> tuple[float, dict[str, Array]]:
    """Gives residues a second, and each protein's log-probabilities."""
    run = load()
    run(proteins[0][:20])
    start = time.perf_counter()
    results = {protein: run(protein) for protein in proteins}
    return sum(map(len, proteins)) / (time.perf_counter() - start), results


def _labels(data: Path) -> pd.DataFrame:
    table = read_labelled(Transcripts.of_stores(), data / "missense/clinvar.tsv.gz")
    table = table[~is_test(table) & table["change"].notna()]
    counts = table["protein"].value_counts()
    proteins, residues = [], 0
    for protein in counts[counts >= 30].sort_index().sample(frac=1, random_state=0).index:
        if residues + len(protein) <= RESIDUES:
            proteins.append(protein)
            residues += len(protein)
    return table[table["protein"].isin(proteins)]


def _build_seconds(proteins: list[str]) -> float:
    """Times the whole command, on proteins that it takes for new ones."""
    with TemporaryDirectory() as folder:
        fasta = Path(folder, "new.fa")
        fasta.write_text("".join(f">P{i}\n{each}\n" for i, each in enumerate(proteins)))
        options = f"--store={folder}/store", f"--fasta={fasta}", "--replace-packaged"
        command = sys.executable, "-m", "annotator", "precompute", "build", "--device=cpu"
        return timed(shell(*command, *options)).seconds


def main(data: Path) -> None:
    table, cores = _labels(data), usable_cores()
    proteins = table["protein"].unique().tolist()
    residues, shares = sum(map(len, proteins)), [proteins[i::cores] for i in range(cores)]
    torch.set_num_threads(cores)
    loads = {str(dtype): partial(_plain, dtype) for dtype in (torch.float32, torch.bfloat16)}
    full, half = (_timed(load, [proteins[0][:200]])[0] for load in loads.values())
    if half * HOPELESS < full:
        print(f"bfloat16 is {full / half:.0f} times as slow as float32 here")
        loads.popitem()
    ways = {f"transformers in {name}": [_timed(load, proteins)] for name, load in loads.items()}
    for name, load in (loads | {"ours": _ours}).items():
        ways[f"{name}, a process a core"] = [*in_workers(partial(_timed, load), shares, cores)]

    print(f"{residues:,} residues, {len(table):,} labels\nway\tresidues/s\tseconds\tAUROC")
    for name, runs in ways.items():
        speed = sum(speed for speed, _ in runs)
        found = {protein: rows for _, results in runs for protein, rows in results.items()}
        odds = [
            np.subtract(*found[protein][change.start, encode(change.ref + change.alt)])
            for protein, change in keys(table)
        ]
        area = auroc(table["label"].to_numpy(), np.array(odds))
        print(f"{name}\t{speed:.0f}\t{residues / speed:.1f}\t{area:.4f}")
    seconds = _build_seconds(proteins)
    print(f"a whole build\t{residues / seconds:.0f}\t{seconds:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
