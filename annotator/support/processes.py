"""Spreads work over processes, where threads would only wait for the interpreter's lock."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from threading import Thread
from typing import Any, Literal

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


def _run(item: Any) -> Any:
    return _work(item)


def in_processes[Item, Result](
    work: Callable[[Item], Result],
    items: Iterable[Item],
    count: int,
    start: Literal["fork", "spawn"],
    option: str,
    ahead: int | None = None,
) -> Iterator[Result]:
    """Maps in order, in `count` processes that each get a copy of `work`.

    A fork shares what is loaded already, and is safe only while this process has one thread.
    `option` is the one with which the user sets the count. `ahead` limits the items that are
    taken before their turn.
    """
    pool = ProcessPoolExecutor(count, multiprocessing.get_context(start), _start, (work,))
    try:
        yield from pool.map(_run, items, buffersize=ahead)
    except BrokenExecutor:
        raise InputError(
            f"a worker was killed, perhaps for want of memory: try fewer {option}"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
