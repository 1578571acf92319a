"""What the readers yield. Each is about its own `sequence`, which may be another isoform."""

from collections.abc import Callable
from typing import NamedTuple

from annotator.support.arrays import Array
from precompute.sources.atoms import Atoms

CONTACT_DISTANCE = 8.0  # angstroms between C-alpha atoms, exclusive

# Told of each file that cannot be read, which is then skipped.
Complain = Callable[[str], None]


class Structure(NamedTuple):
    name: str
    sequence: str  # the residues that have coordinates
    contacts: Array  # [contact, 2]: residues i < j within CONTACT_DISTANCE, in order
    atoms: Atoms | None = None  # if they were asked for, and the file has coordinates


class Alignment(NamedTuple):
    name: str
    sequence: str  # of the query, without gaps
    members: list[str]  # names of the other rows
    rows: Array  # [member, residue of the query]: upper-case ASCII; "-" is a gap, "X" unknown
