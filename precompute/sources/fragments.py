"""Joins the overlapping fragments in which AlphaFold DB holds a long protein."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from precompute.sources.atoms import stitched
from precompute.sources.contacts import in_order
from precompute.sources.records import Structure

FRAGMENT_LENGTH, FRAGMENT_STEP = 1400, 200
FRAGMENT_NAME = re.compile(r"(?P<protein>.+)-F(?P<number>[1-9]\d*)(?P<version>-model_v\d+)?", re.I)

Placed = tuple[int, Structure]  # a fragment, after the residue at which it starts


def _contacts(fragments: list[Placed], length: int) -> np.ndarray:
    """Each pair is judged by the one fragment that has it nearest its middle.

    Up to seven fragments fold a residue, each in its own way; their union would bury it.
    """
    middles = np.array([start + len(fragment.sequence) / 2 for start, fragment in fragments])
    borders = (middles[1:] + middles[:-1]) / 2
    kept = []
    for number, (start, fragment) in enumerate(fragments):
        pairs = fragment.contacts.astype(np.int64) + start
        kept.append(pairs[borders.searchsorted(pairs.mean(1)) == number])
    return in_order(np.concatenate(kept), length)


def _runs(fragments: list[Placed]) -> Iterator[tuple[str, list[Placed]]]:
    """Groups the fragments into stretches that overlap and agree, each with its sequence."""
    origin, sequence, run = 0, "", list[Placed]()
    for start, fragment in sorted(fragments, key=lambda placed: placed[0]):
        overlap = sequence[start - origin :]
        if not (overlap and fragment.sequence.startswith(overlap)):
            if run:
                yield sequence, run
            origin, sequence, run = start, "", []
        sequence = sequence[: start - origin] + fragment.sequence
        run.append((start - origin, fragment))
    yield sequence, run


def joined(structures: Iterable[Structure]) -> Iterator[Structure]:
    """Fragments come in any order, so they wait until the end; the rest pass at once."""
    waiting = defaultdict[str, list[Placed]](list)
    for structure in structures:
        name = FRAGMENT_NAME.fullmatch(structure.name)
        if name and (name["number"] != "1" or len(structure.sequence) == FRAGMENT_LENGTH):
            start = (int(name["number"]) - 1) * FRAGMENT_STEP
            waiting[name["protein"] + (name["version"] or "")].append((start, structure))
        else:
            yield structure
    for protein, fragments in waiting.items():
        for sequence, run in _runs(fragments):
            if len(run) == 1:
                yield run[0][1]
            else:
                pieces = [(start, each.atoms) for start, each in run if each.atoms]
                atoms = stitched(pieces) if len(pieces) == len(run) else None
                yield Structure(protein, sequence, _contacts(run, len(sequence)), atoms)
