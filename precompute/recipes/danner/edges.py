"""Finds the edges of the missense paper's graphs. Distances are in angstroms."""

import numpy as np
from scipy.spatial import KDTree

from annotator.genome.sequences import code_table
from annotator.support.arrays import Array
from precompute.sources.atoms import Atoms

BACKBONE = (b"N", b"CA", b"C", b"O", b"OXT")
HYDROPHOBIC = b"AFILMPVWY"
CHARGED = (b"NZ", b"NE", b"NH1", b"NH2")  # of lysine and arginine
# A ring is the side chain without these atoms; of tryptophan, the six-membered one.
OUTSIDE_RING = (b"CB", b"OH")
OUTSIDE_BENZENE = (b"CG", b"CD1", b"NE1")
ELEMENTS = b"CNOS"
RADII = np.array([0.77, 0.70, 0.67, 1.04, 1.1])  # in a single bond; the last is for other elements
CARBONYL_RADII = {b"C": 0.67, b"O": 0.60}
BOND_TOLERANCE, SHORTEST_BOND = 0.56, 0.4


def elements(atoms: Atoms) -> Array:
    """Gives each atom's place in ELEMENTS, by its name's first letter: selenium is sulphur."""
    return code_table(ELEMENTS.decode())[atoms.name.astype("S1").view(np.uint8)]


def distinct(pairs: Array) -> Array:
    """Gives each pair of two different nodes once, as i < j, in order."""
    low, high = np.sort(pairs.astype(np.int64), axis=1).T
    keys = np.unique((low << 32 | high)[low != high])
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])


def _near(ours: Atoms, theirs: Atoms, most: float, least: float = 0) -> Array:
    """Gives the pairs of residues that have one atom of each set within these distances."""
    trees = KDTree(ours.points), KDTree(theirs.points)
    found = trees[0].sparse_distance_matrix(trees[1], most, output_type="ndarray")
    found = found[found["v"] >= least]
    return np.column_stack([ours.residue[found["i"]], theirs.residue[found["j"]]])


def _centres(atoms: Atoms) -> Atoms:
    """Gives one point for each residue: the mean of its atoms."""
    residues, first, counts = np.unique(atoms.residue, return_index=True, return_counts=True)
    sums = np.add.reduceat(atoms.points, first)
    return Atoms(residues, atoms.name[first], sums / counts[:, None])


def residue_edges(sequence: str, atoms: Atoms) -> dict[str, Array]:
    """Gives the pairs of residues that each of the eight rules joins, with repeats."""
    letters = np.frombuffer(sequence.encode(), np.uint8)

    def among(some: Atoms, wanted: bytes) -> Array:
        return np.isin(letters, list(wanted))[some.residue]

    alphas, side = atoms.alphas(), atoms.take(~np.isin(atoms.name, BACKBONE))
    bonded = alphas.residue[:-1][np.diff(alphas.residue) == 1]
    oily = side.take(among(side, HYDROPHOBIC))
    element = elements(side)
    polar = side.take(element != ELEMENTS.index(b"C"))
    sulphur = side.take(element == ELEMENTS.index(b"S"))
    thiols = sulphur.take(among(sulphur, b"C"))
    cations = side.take(among(side, b"KR") & np.isin(side.name, CHARGED))
    outside = np.isin(side.name, OUTSIDE_RING)
    outside |= among(side, b"W") & np.isin(side.name, OUTSIDE_BENZENE)
    rings = _centres(side.take(among(side, b"FHWY") & ~outside))
    benzenes = rings.take(among(rings, b"FWY"))
    return {
        "peptide": np.column_stack([bonded, bonded + 1]),
        "distance": _near(alphas, alphas, 5),
        "hydrophobic": _near(oily, oily, 5),
        "aromatic": _near(rings, rings, 7, least=4.5),
        "hydrogen": np.vstack([_near(polar, polar, 3.5), _near(sulphur, polar, 4)]),
        "disulfide": _near(thiols, thiols, 2.2),
        "aromatic_sulphur": _near(sulphur, benzenes, 5.3),
        "cation_pi": _near(cations, benzenes, 6),
    }


def covalent_bonds(atoms: Atoms) -> tuple[Array, Array]:
    """Gives the pairs of bonded atoms, and the bonds' lengths."""
    radii = RADII[elements(atoms)]
    for name, radius in CARBONYL_RADII.items():
        radii[atoms.name == name] = radius
    reach = 2 * radii.max(initial=0) + BOND_TOLERANCE
    pairs = KDTree(atoms.points).query_pairs(reach, output_type="ndarray")
    i, j = pairs.T
    lengths = np.linalg.norm(atoms.points[i] - atoms.points[j], axis=1)
    bonded = (lengths > SHORTEST_BOND) & (lengths < radii[i] + radii[j] + BOND_TOLERANCE)
    return pairs[bonded], lengths[bonded]
