"""Runs one job a protein on several cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import torch
from threadpoolctl import threadpool_limits

from annotator.errors import InputError
from annotator.support.processes import in_processes


def _alone[Item, Result](work: Callable[[Item], Result], item: Item) -> Result:
    """Works on one thread, so that sums are added in one order whatever the number of cores."""
    torch.set_num_threads(1)
    try:
        return work(item)
    except torch.OutOfMemoryError:
        raise InputError("the accelerator is out of memory: try fewer --workers") from None


def in_workers[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], count: int
) -> Iterator[Result]:
    """Maps in `count` processes. Each gets a copy of `work`, which should load lazily."""
    if count <= 1:
        with threadpool_limits(1):
            yield from (_alone(work, item) for item in items)
        return
    # glibc otherwise hands each layer's activations back to the kernel, and faults them in again.
    for setting in ("MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"):
        os.environ.setdefault(setting, str(2 << 30))
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    yield from in_processes(partial(_alone, work), items, count, "spawn", "--workers")
