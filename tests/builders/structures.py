"""Made-up proteins, structures and alignments, and the files and archives that hold them."""

import gzip
import io
import json
import tarfile

import gemmi
import numpy as np

from annotator.genome.sequences import AMINO_ACIDS
from precompute.recipes.danner.graphs import SIDE_CHAINS
from precompute.sources.atoms import Atoms


def helix(length):
    turns = np.radians(100) * np.arange(length)
    return np.c_[2.3 * np.cos(turns), 2.3 * np.sin(turns), 1.5 * np.arange(length)].round(3)


def atom(residue, number, point, chain="A", name=" CA ", element="C", conformer=" ", kind="ATOM"):
    x, y, z = point
    return (
        f"{kind:6}{number:5} {name}{conformer}{residue:>3} {chain}{number:4}    "
        f"{x:8.3f}{y:8.3f}{z:8.3f}  1.00 90.00          {element:>2}\n"
    )


def pdb(sequence, points=None, chain="A", first=1):
    names = gemmi.expand_one_letter_sequence(sequence, gemmi.ResidueKind.AA)
    points = helix(len(sequence)) if points is None else points
    return "".join(
        atom(name, number, point, chain)
        for number, (name, point) in enumerate(zip(names, points, strict=True), first)
    )


def cif(text):
    structure = gemmi.read_pdb_string(text)
    structure.setup_entities()
    return structure.make_mmcif_document().as_string()


def file_bytes(name, text):
    return gzip.compress(text.encode()) if name.lower().endswith(".gz") else text.encode()


def tar(files, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, text in files.items():
            entry, content = tarfile.TarInfo(name), file_bytes(name, text)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(file_bytes(name, text))
    return folder


def random_protein(length, seed=0):
    return "".join(np.random.default_rng(seed).choice(list(AMINO_ACIDS), length))


def gene_tree(proteins):
    leaves = [
        {"sequence": {"id": [{"accession": name}], "mol_seq": {"seq": letters}}}
        for name, letters in proteins.items()
    ]
    return json.dumps({"tree": {"children": [leaves[0], {"children": leaves[1:]}]}})


def scattered(sequence, centres=None, seed=0):
    """Each residue's atoms, strewn around its C-alpha."""
    rng, rows = np.random.default_rng(seed), []
    for i, centre in enumerate(helix(len(sequence)) if centres is None else centres):
        for name in [b"N", b"CA", b"C", b"O", *SIDE_CHAINS[sequence[i]].split()]:
            rows.append((i, name, (centre + rng.normal(0, 1.2 * (name != b"CA"), 3)).round(3)))
    return Atoms(*map(np.array, zip(*rows, strict=True)))


def full_pdb(sequence, atoms):
    names = gemmi.expand_one_letter_sequence(sequence, gemmi.ResidueKind.AA)
    return "".join(
        atom(names[i], i + 1, point, name=f" {name.decode():3}", element=name.decode()[0])
        for i, name, point in zip(*atoms, strict=True)
    )
