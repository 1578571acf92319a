"""Reads the protein chains of a PDB or mmCIF file."""

from codecs import BOM_UTF8
from typing import NamedTuple

import gemmi
import numpy as np

from annotator.errors import InputError
from annotator.support.arrays import Array

# Protonation states, as Amber, CHARMM and Tinker name them in refined models.
FORCE_FIELD_NAMES = {
    **dict.fromkeys(["HID", "HIE", "HIP", "HSD", "HSE", "HSP"], "HIS"),
    **dict.fromkeys(["CYX", "CYM", "CYD"], "CYS"),
    **dict.fromkeys(["LYN", "LYD"], "LYS"),
    "ASH": "ASP",
    "GLH": "GLU",
}
CARBON = gemmi.Element("C")


class Chain(NamedTuple):
    name: str
    sequence: str
    residues: list[gemmi.Residue]  # those of the sequence, each with a C-alpha
    points: Array  # [residue, 3]: the C-alpha atoms


def _letter(name: str) -> str:
    """Gives a residue's letter. gemmi gives a modified one its parent's, in lower case."""
    known = gemmi.find_tabulated_residue(name)
    return (known.one_letter_code.strip().upper() if known.is_amino_acid() else "") or "X"


def protein_chains(content: bytes) -> list[Chain]:
    """Reads the first model in its first conformer, without ligands or nucleic acids."""
    # gemmi would skip a line that begins with a byte order mark, and ends lines only at LF.
    content = content.removeprefix(BOM_UTF8).replace(b"\r", b"\n")
    if not content.strip():
        raise InputError("the file is empty")
    structure = gemmi.read_structure_string(content, format=gemmi.CoorFormat.Detect)
    structure.remove_alternative_conformations()
    structure.setup_entities()
    parents = FORCE_FIELD_NAMES | {m.res_id.name: m.parent_comp_id for m in structure.mod_residues}
    chains = []
    for chain in structure[0] if len(structure) else ():
        residues, points = [], []
        for residue in chain.get_polymer():
            if atom := residue.find_atom("CA", "*", CARBON):
                residues.append(residue)
                points.append(atom.pos.tolist())
        sequence = "".join(_letter(parents.get(r.name, r.name)) for r in residues)
        if sequence.strip("X"):
            chains.append(Chain(chain.name, sequence, residues, np.array(points)))
    if not chains:
        raise InputError("no protein chain with C-alpha atoms; expected PDB or mmCIF")
    return chains
