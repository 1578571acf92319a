"""The heavy atoms of a chain, and the joining of pieces that were folded apart."""

from collections.abc import Sequence
from typing import NamedTuple

import gemmi
import numpy as np
from scipy.spatial.transform import Rotation

from annotator.support.arrays import Array

HINGE = 20  # residues on either side of a joint, on which two pieces are superposed


class Atoms(NamedTuple):
    residue: Array  # each atom's place in the sequence, in order
    name: Array  # as in the PDB, in bytes
    points: Array  # [atom, 3]

    @classmethod
    def of(cls, residues: Sequence[gemmi.Residue]) -> Atoms:
        heavy = [[atom for atom in residue if not atom.is_hydrogen()] for residue in residues]
        return cls(
            np.arange(len(heavy), dtype=np.int32).repeat([*map(len, heavy)]),
            np.array([atom.name for atoms in heavy for atom in atoms], "S4"),
            np.array([atom.pos.tolist() for atoms in heavy for atom in atoms]),
        )

    def take(self, kept: Array) -> Atoms:
        return Atoms(*(column[kept] for column in self))

    def between(self, start: int, stop: float) -> Atoms:
        return self.take((self.residue >= start) & (self.residue < stop))

    def alphas(self) -> Atoms:
        return self.take(self.name == b"CA")

    def placed(self, places: Array) -> Atoms:
        """Moves the atoms to another sequence, given each residue's place there or -1."""
        residue = places[self.residue].astype(np.int32)
        return self._replace(residue=residue).take(residue >= 0)


def stitched(pieces: Sequence[tuple[int, Atoms]]) -> Atoms:
    """Joins overlapping pieces, each given in order after the residue at which it starts.

    Each takes over in the middle of its overlap with what came before. It is superposed there
    alone, because two predictions may place whole domains differently.
    """
    whole, *rest = (atoms._replace(residue=atoms.residue + start) for start, atoms in pieces)
    for piece in rest:
        joint = (int(piece.residue[0]) + int(whole.residue[-1]) + 1) // 2
        ours, theirs = (a.alphas().between(joint - HINGE, joint + HINGE) for a in (whole, piece))
        _, i, j = np.intersect1d(ours.residue, theirs.residue, return_indices=True)
        fixed, moving = ours.points[i], theirs.points[j]
        turn = Rotation.align_vectors(fixed - fixed.mean(0), moving - moving.mean(0))[0]
        piece = piece._replace(points=turn.apply(piece.points - moving.mean(0)) + fixed.mean(0))
        halves = zip(whole.between(0, joint), piece.between(joint, np.inf), strict=True)
        whole = Atoms(*map(np.concatenate, halves))
    return whole
