"""How a job uses the machine: its accelerator, its cores and its cache."""

import shutil
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from annotator.errors import InputError
from precompute.features.embeddings import Embeddings
from precompute.features.inputs import Inputs
from precompute.workers import Result, in_workers

COMPILED_FROM = 100_000  # residues
RESIDUES_PER_WORKER = 10_000  # fewer do not repay its start
WORKERS_PER_ACCELERATOR = 8


def choose_device(name: str) -> str:
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if name == "auto":
        return next(device for device, available in present.items() if available)
    if not present[name]:
        raise InputError(f"torch finds no {name} device on this machine")
    return name


def _can_compile() -> bool:
    """torch needs Python's headers too, which many systems package apart."""
    return bool(shutil.which("g++")) and Path(sysconfig.get_path("include"), "Python.h").exists()


@dataclass(frozen=True)
class Machine:
    device: str = "cpu"
    workers: int = 1
    cache: Path | None = None

    def embeddings(self, language_model: str, residues: int) -> Embeddings:
        compiled = residues >= COMPILED_FROM and _can_compile()
        return Embeddings(language_model, self.cache, self.device, compiled)

    def map(self, job: Callable[[Inputs], Result], proteins: Sequence[Inputs]) -> Iterator[Result]:
        count = min(self.workers, sum(len(p.sequence) for p in proteins) // RESIDUES_PER_WORKER)
        if self.device != "cpu":  # each holds a copy of the language model there
            count = min(count, WORKERS_PER_ACCELERATOR)
        return in_workers(job, proteins, count)
