"""Counts the cores that a run may use, and spreads work over them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor


def usable_cores() -> int:
    """A scheduler or a container may allow fewer than the machine has."""
    return os.process_cpu_count() or 1


def default_threads() -> int:
    return min(4, usable_cores())


def in_order[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Maps on several threads, and reads ahead no further than keeps them busy."""
    if threads == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            try:
                pending.append(pool.submit(work, item))
            except RuntimeError as error:  # under a limit on memory or on processes
                raise OSError(f"{error}: try --threads 1") from None
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
