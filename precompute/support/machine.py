"""How a job uses the machine: its accelerator, its cores and its cache."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from annotator.errors import InputError
from precompute.support.workers import in_workers

RESIDUES_PER_WORKER = 2000  # fewer do not repay its start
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


@dataclass(frozen=True)
class Machine:
    device: str = "cpu"
    workers: int = 1
    cache: Path | None = None

    def map[Item, Result](
        self, job: Callable[[Item], Result], items: Sequence[Item], residues: int
    ) -> Iterator[Result]:
        """Runs a job on each item in order, in as many workers as the residues of all repay."""
        count = min(self.workers, len(items), residues // RESIDUES_PER_WORKER)
        if self.device != "cpu":  # each holds a copy of the language model there
            count = min(count, WORKERS_PER_ACCELERATOR)
        return in_workers(job, items, count)
