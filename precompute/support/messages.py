"""Tells the user how a long job is going."""

from collections.abc import Callable, Iterable

from tqdm import tqdm

Say = Callable[[str], None]


def counted(number: int, noun: str) -> str:
    """Gives a number with its noun.

    >>> counted(1, "protein"), counted(1200, "protein")
    ('1 protein', '1,200 proteins')
    """
    return f"{number:,} {noun}{'s' * (number != 1)}"


def progress[Item](items: Iterable[Item], count: int, label: str) -> Iterable[Item]:
    """Shows a progress bar, on a terminal only."""
    return tqdm(items, label, count, leave=False, disable=None)
