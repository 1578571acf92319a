"""The graphs that the missense paper's autoencoders read."""

from typing import NamedTuple

import numpy as np

from annotator.genome.changes import Change
from annotator.genome.sequences import AMINO_ACIDS, OTHER, encode
from annotator.support.arrays import Array
from precompute.recipes.danner.edges import (
    BACKBONE,
    ELEMENTS,
    covalent_bonds,
    distinct,
    elements,
    residue_edges,
)
from precompute.sources.atoms import Atoms

# How many hydrogen bonds a side chain can accept, and donate.
_ACCEPTS = {"D": 4, "E": 4, "H": 2, "N": 2, "Q": 2, "S": 2, "T": 2, "Y": 1}
_DONATES = {"H": 2, "K": 3, "N": 2, "Q": 2, "R": 5, "S": 1, "T": 1, "W": 1, "Y": 1}
RESIDUE_FEATURES = np.column_stack(
    [
        np.eye(OTHER + 1, OTHER),
        *([table.get(letter, 0) for letter in AMINO_ACIDS + "X"] for table in (_ACCEPTS, _DONATES)),
    ]
).astype(np.float32)
SIDE_CHAINS = {
    "A": b"CB",
    "C": b"CB SG",
    "D": b"CB CG OD1 OD2",
    "E": b"CB CG CD OE1 OE2",
    "F": b"CB CG CD1 CD2 CE1 CE2 CZ",
    "G": b"",
    "H": b"CB CG ND1 CD2 CE1 NE2",
    "I": b"CB CG1 CG2 CD1",
    "K": b"CB CG CD CE NZ",
    "L": b"CB CG CD1 CD2",
    "M": b"CB CG SD CE",
    "N": b"CB CG OD1 ND2",
    "P": b"CB CG CD",
    "Q": b"CB CG CD OE1 NE2",
    "R": b"CB CG CD NE CZ NH1 NH2",
    "S": b"CB OG",
    "T": b"CB OG1 CG2",
    "V": b"CB CG1 CG2",
    "W": b"CB CG CD1 CD2 NE1 CE2 CE3 CZ2 CZ3 CH2",
    "Y": b"CB CG CD1 CD2 CE1 CE2 CZ OH",
}


class ProteinGraph(NamedTuple):
    nodes: Array  # [node, feature]
    residue: Array  # each node's place in the protein
    edges: Array  # [edge, 2]: nodes, each pair once
    edge_features: Array  # [edge, feature]: only the atomic graph has one
    atom_names: Array | None = None

    def exchanged(self, change: Change) -> ProteinGraph:
        """Gives a stand-in for the graph of a variant that was not folded.

        Nothing moves, and no atom is made up: in the atomic graph, the residue loses the atoms that
        its substitute lacks.
        """
        here = self.residue == change.start
        if self.atom_names is None:
            nodes = self.nodes.copy()
            nodes[here, -RESIDUE_FEATURES.shape[1] :] = RESIDUE_FEATURES[encode(change.alt)]
            return self._replace(nodes=nodes)
        kept = ~here
        kept[here] = np.isin(self.atom_names[here], [*BACKBONE, *SIDE_CHAINS[change.alt].split()])
        whole = kept[self.edges[:, 0]] & kept[self.edges[:, 1]]
        edges = (kept.cumsum() - 1)[self.edges[whole]]
        nodes, residue, names = self.nodes[kept], self.residue[kept], self.atom_names[kept]
        return ProteinGraph(nodes, residue, edges, self.edge_features[whole], names)


def _of_residues(sequence: str, residue: Array, points: Array, pairs: Array) -> ProteinGraph:
    nodes = np.hstack([points, RESIDUE_FEATURES[encode(sequence)[residue]]], dtype=np.float32)
    edges = residue.searchsorted(distinct(pairs)).astype(np.int32)
    return ProteinGraph(nodes, residue, edges, np.empty((len(edges), 0), np.float32))


def residue_graph(sequence: str, atoms: Atoms) -> ProteinGraph:
    alphas, pairs = atoms.alphas(), np.vstack(list(residue_edges(sequence, atoms).values()))
    return _of_residues(sequence, alphas.residue, alphas.points, pairs)


def contact_graph(sequence: str, residue: Array, contacts: Array) -> ProteinGraph:
    """Gives the residue graph that needs no coordinates: its edges are C-alpha contacts."""
    return _of_residues(sequence, residue, np.empty((len(residue), 0)), contacts)


def atomic_graph(atoms: Atoms) -> ProteinGraph:
    edges, lengths = covalent_bonds(atoms)
    if len(lengths):
        lengths = (lengths - lengths.min()) / (np.ptp(lengths) or 1)
    nodes = np.hstack([atoms.points, np.eye(len(ELEMENTS) + 1)[elements(atoms)]], dtype=np.float32)
    scaled = lengths.astype(np.float32)[:, None]
    return ProteinGraph(nodes, atoms.residue, edges, scaled, atoms.name)
