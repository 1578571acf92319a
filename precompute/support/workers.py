"""Runs one job a protein on several cores."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from threading import Thread
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from annotator.errors import InputError

_work: Callable[[Any], Any]


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, and silently
    Thread(target=_end_with_parent, daemon=True).start()


def _alone[Item, Result](work: Callable[[Item], Result], item: Item) -> Result:
    """Works on one thread, so that sums are added in one order whatever the number of cores."""
    torch.set_num_threads(1)
    try:
        return work(item)
    except torch.OutOfMemoryError:
        raise InputError("the accelerator is out of memory: try fewer --workers") from None


def _run(item: Any) -> Any:
    return _alone(_work, item)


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
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start, (work,))
    try:
        yield from pool.map(_run, items)
    except BrokenExecutor:
        raise InputError(
            "a worker was killed, perhaps for want of memory: try fewer --workers"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
