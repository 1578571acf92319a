"""Gathers what is known of a protein: its structure and its alignment, on its own residues."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from annotator.arrays import Array
from precompute.features.conservation import ROW_CODES, UNKNOWN
from precompute.features.matching import Library
from precompute.sources.alignments import read_alignments
from precompute.sources.records import Complain
from precompute.sources.structures import read_structures


@dataclass(frozen=True)
class Inputs:
    sequence: str
    contacts: Array | None
    orthologues: Array  # [member, residue], coded as in ROW_CODES
    source: str  # what was found, in words; it changes whenever the content does


def _described(kind: str, name: str, places: Array, protein: str) -> str:
    return f"{kind} {name} ({(places >= 0).sum()} of {len(protein)} residues)"


class Sources:
    def __init__(
        self, structures: Sequence[Path], alignments: Sequence[Path], complain: Complain
    ) -> None:
        self._structures = Library([s for p in structures for s in read_structures(p, complain)])
        self._alignments = Library([a for p in alignments for a in read_alignments(p, complain)])

    def inputs(self, protein: str) -> Inputs:
        contacts, rows = None, np.empty((0, len(protein)), np.uint8)
        words = ["no structure", "no alignment"]
        if modelled := self._structures.find(protein):
            structure, places = modelled
            contacts = places[structure.contacts].astype(np.int32)
            contacts = contacts[(contacts >= 0).all(1)]
            words[0] = _described("structure", structure.name, places, protein)
        if aligned := self._alignments.find(protein):
            alignment, places = aligned
            rows = np.full((len(alignment.rows), len(protein)), UNKNOWN, np.uint8)
            rows[:, places[places >= 0]] = ROW_CODES[alignment.rows[:, places >= 0]]
            words[1] = _described("alignment", alignment.name, places, protein)
        content = hashlib.sha256(rows.tobytes() + (b"" if contacts is None else contacts.tobytes()))
        words.append(f"checksum {content.hexdigest()[:8]}")
        return Inputs(protein, contacts, rows, "; ".join(words))
