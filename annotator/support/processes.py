"""Spreads work over processes, where threads would only wait for the interpreter's lock.

Each worker has a pipe of its own, which ends when it does. The workers of a `ProcessPoolExecutor`
share one, and it waits for ever if one of them is stopped halfway through sending a result.
"""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from math import inf
from multiprocessing.connection import Connection, wait
from threading import Thread
from traceback import format_exc
from typing import Any, Literal, cast

from annotator.errors import InputError

Start = Literal["fork", "spawn"]
Outcome = tuple[Any, Exception | None]  # an item's result, or else its error


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _outcome(work: Callable[[Any], Any], item: Any) -> Outcome:
    try:
        return work(item), None
    except Exception as error:
        error.add_note(f"In a worker: {format_exc()}")
        return None, error


def _serve(work: Callable[[Any], Any], parent: Connection) -> None:
    """Takes each item in a list of its own, until it gets None."""
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, and silently
    Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        for (item,) in iter(parent.recv, None):
            parent.send(_outcome(work, item))


@contextmanager
def _worker(work: Callable[[Any], Any], start: Start, option: str) -> Iterator[Connection]:
    context: Any = multiprocessing.get_context(start)
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(work, theirs), daemon=True)
    with ours:
        try:
            with theirs:
                process.start()
        except OSError as error:  # under a limit on memory or on processes
            raise InputError(f"a worker cannot start ({error}): try {option} 1") from None
        try:
            yield ours
            process.join()
        finally:
            process.kill()
            process.join()


@contextmanager
def _alive(option: str) -> Iterator[None]:
    """Explains a worker's pipe that has ended, between two messages or within one."""
    try:
        yield
    except EOFError, OSError:
        advice = f"try fewer {option}"
        raise InputError(f"a worker was killed, perhaps for want of memory: {advice}") from None


def _outcomes(
    workers: list[Connection], items: Iterable[Any], option: str, ahead: float
) -> Iterator[Outcome]:
    """Hands each item to whichever worker is idle, and gives the outcomes in order."""
    jobs, idle, turn = enumerate(items), [*workers], 0
    busy: dict[Connection, int] = {}  # each worker's job
    done: dict[int, Outcome] = {}
    while True:
        while idle and len(done) < ahead and (job := next(jobs, None)):
            worker = idle.pop()
            busy[worker], item = job
            with _alive(option):
                worker.send([item])
        if turn in done:
            yield done.pop(turn)
            turn += 1
        elif busy:
            for worker in cast(list[Connection], wait(busy)):
                with _alive(option):
                    done[busy.pop(worker)] = worker.recv()
                idle.append(worker)
        else:
            return


def in_processes[Item, Result](
    work: Callable[[Item], Result],
    items: Iterable[Item],
    count: int,
    start: Start,
    option: str,
    ahead: float = inf,
) -> Iterator[Result]:
    """Maps in order, in `count` processes that each get a copy of `work`.

    A fork shares what is loaded already, and is safe only while this process has one thread.
    `option` is the one with which the user sets the count. Once `ahead` results wait for their
    turn, no further item is taken.
    """
    with ExitStack() as stack:
        workers = [stack.enter_context(_worker(work, start, option)) for _ in range(count)]
        for result, error in _outcomes(workers, items, option, ahead):
            if error:
                raise error
            yield result
        for worker in workers:
            with suppress(ConnectionError):
                worker.send(None)
