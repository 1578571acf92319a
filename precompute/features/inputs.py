"""Gathers what is known of a protein: its structure and its alignment, on its own residues."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from annotator.arrays import Array
from annotator.protein import Change
from precompute.features.conservation import ROW_CODES, UNKNOWN
from precompute.features.matching import Library
from precompute.sources.alignments import read_alignments
from precompute.sources.atoms import Atoms
from precompute.sources.records import Complain
from precompute.sources.structures import read_structures


@dataclass(frozen=True)
class Inputs:
    sequence: str
    contacts: Array | None
    orthologues: Array  # [member, residue], coded as in ROW_CODES
    source: str  # what was found, in words; it changes whenever the content does
    atoms: Atoms | None = None
    # For the recipes that score variant by variant: each with its CADD PHRED, or NaN.
    variants: Mapping[Change, float] = field(default_factory=dict)


def _described(kind: str, name: str, places: Array, protein: str) -> str:
    return f"{kind} {name} ({(places >= 0).sum()} of {len(protein)} residues)"


class Sources:
    def __init__(
        self,
        structures: Sequence[Path],
        alignments: Sequence[Path],
        complain: Complain,
        with_atoms: bool = False,
    ) -> None:
        found = [s for p in structures for s in read_structures(p, complain, with_atoms)]
        self._structures = Library([s for s in found if s.atoms or not with_atoms])
        self._alignments = Library([a for p in alignments for a in read_alignments(p, complain)])

    def inputs(self, protein: str) -> Inputs:
        contacts, atoms, rows = None, None, np.empty((0, len(protein)), np.uint8)
        words = ["no structure", "no alignment"]
        if modelled := self._structures.find(protein):
            structure, places = modelled
            contacts = places[structure.contacts].astype(np.int32)
            contacts = contacts[(contacts >= 0).all(1)]
            atoms = structure.atoms.placed(places) if structure.atoms else None
            words[0] = _described("structure", structure.name, places, protein)
        if aligned := self._alignments.find(protein):
            alignment, places = aligned
            rows = np.full((len(alignment.rows), len(protein)), UNKNOWN, np.uint8)
            rows[:, places[places >= 0]] = ROW_CODES[alignment.rows[:, places >= 0]]
            words[1] = _described("alignment", alignment.name, places, protein)
        content = hashlib.sha256(rows.tobytes() + (b"" if contacts is None else contacts.tobytes()))
        for column in atoms or ():
            content.update(column.tobytes())
        words.append(f"checksum {content.hexdigest()[:8]}")
        return Inputs(protein, contacts, rows, "; ".join(words), atoms)
