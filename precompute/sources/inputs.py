"""Gathers what is known of a protein: its structure and alignments, on its own residues."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import numpy as np

from annotator.genome.changes import Change
from annotator.genome.sequences import AMINO_ACIDS, OTHER, code_table, encode
from annotator.support.arrays import Array
from precompute.sources.alignments import read_alignments
from precompute.sources.atoms import Atoms
from precompute.sources.matching import Library, Sieve
from precompute.sources.records import Alignment, Complain
from precompute.sources.structures import read_structures

# An alignment's rows hold residue codes, and these two.
GAP, UNKNOWN = OTHER, OTHER + 1
ROW_CODES = code_table(AMINO_ACIDS + "-")
SAME_PROTEIN = 0.98  # a search's hit that is more alike is the query, or says no more than it


class Input(StrEnum):
    """What a protein may be scored from, besides its sequence."""

    STRUCTURE = "structure"
    ALIGNMENT = "alignment"  # of orthologues
    HOMOLOGUES = "homologues"  # from a search of any species' proteins


@dataclass(frozen=True)
class Inputs:
    """What was found for one protein, on its own residues."""

    sequence: str
    contacts: Array | None
    orthologues: Array  # [member, residue], coded as in ROW_CODES
    source: str  # what was found, in words; it changes whenever the content does
    atoms: Atoms | None = None
    members: Sequence[str] = ()  # the names of the alignment's rows
    # For the recipes that score variant by variant: each with its CADD PHRED, or NaN.
    variants: Mapping[Change, float] = field(default_factory=dict)
    homologues: Array | None = None  # as `orthologues`
    homologue_names: Sequence[str] = ()

    @property
    def present(self) -> set[Input]:
        return inputs_named_in(self.source)

    @property
    def share_modelled(self) -> float:
        """The share of the residues that the structure has."""
        return 0 if self.contacts is None else len(np.unique(self.contacts)) / len(self.sequence)


def inputs_named_in(source: str) -> set[Input]:
    """Reads from a protein's `source`, as a store keeps it too, what it was scored from."""
    first_words = {part.partition(" ")[0] for part in source.split("; ")}
    return {each for each in Input if each in first_words}


def _described(kind: str, name: str, places: Array, protein: str) -> str:
    return f"{kind} {name} ({(places >= 0).sum()} of {len(protein)} residues)"


def _rows_on(protein: str, alignment: Alignment, places: Array) -> Array:
    rows = np.full((len(alignment.members), len(protein)), UNKNOWN, np.uint8)
    rows[:, places[places >= 0]] = ROW_CODES[alignment.rows[:, places >= 0]]
    return rows


def _as_hits(rows: Array, protein: str) -> Array:
    """Takes rows as a search's local hits, which say nothing beyond their own ends."""
    present = rows < GAP
    begun = np.logical_or.accumulate(present, 1)
    unfinished = np.logical_or.accumulate(present[:, ::-1], 1)[:, ::-1]
    differs = (rows == encode(protein)).sum(1) < SAME_PROTEIN * present.sum(1)
    return np.where(begun & unfinished, rows, UNKNOWN)[differs]


class Sources:
    """Reads the user's files once, and gives the `Inputs` of any of the proteins it was told of."""

    def __init__(
        self,
        proteins: Collection[str],
        structures: Sequence[Path],
        alignments: Sequence[Path],
        complain: Complain,
        with_atoms: bool = False,
        homologues: Sequence[Path] = (),
    ) -> None:
        found = [s for path in structures for s in read_structures(path, complain, with_atoms)]
        self._structures = Library([each for each in found if each.atoms or not with_atoms])
        wanted = Sieve(proteins)
        self._alignments, self._homologues = (
            Library([each for path in paths for each in read_alignments(path, complain, wanted)])
            for paths in (alignments, homologues)
        )

    def inputs(self, protein: str) -> Inputs:
        contacts, atoms, rows, members = None, None, np.empty((0, len(protein)), np.uint8), []
        hits, hit_names = None, []
        # Homologues are named only where there are any, so a model without them reads alike.
        words = [f"no {Input.STRUCTURE}", f"no {Input.ALIGNMENT}"]
        if modelled := self._structures.find(protein):
            structure, places = modelled
            contacts = places[structure.contacts].astype(np.int32)
            contacts = contacts[(contacts >= 0).all(1)]
            atoms = structure.atoms.placed(places) if structure.atoms else None
            words[0] = _described(Input.STRUCTURE, structure.name, places, protein)
        if aligned := self._alignments.find(protein):
            alignment, places = aligned
            members, rows = alignment.members, _rows_on(protein, alignment, places)
            words[1] = _described(Input.ALIGNMENT, alignment.name, places, protein)
        content = hashlib.sha256(rows.tobytes() + (b"" if contacts is None else contacts.tobytes()))
        if searched := self._homologues.find(protein):
            hits, hit_names = _as_hits(_rows_on(protein, *searched), protein), searched[0].members
            words.append(f"{Input.HOMOLOGUES} ({len(hits)} proteins)")
            content.update(hits.tobytes())
        for column in atoms or ():
            content.update(column.tobytes())
        words.append(f"checksum {content.hexdigest()[:8]}")
        source = "; ".join(words)
        return Inputs(protein, contacts, rows, source, atoms, members, {}, hits, hit_names)


def residue_count(proteins: Iterable[Inputs]) -> int:
    return sum(len(each.sequence) for each in proteins)
