"""Reads structures, as sequences with contacts, from wherever users keep them."""

from collections.abc import Iterator
from pathlib import Path

from precompute.sources.archives import Member, Walk
from precompute.sources.atoms import Atoms
from precompute.sources.chains import protein_chains
from precompute.sources.contacts import contacts_of, read_graphs
from precompute.sources.fragments import FRAGMENT_NAME, joined
from precompute.sources.records import Complain, Structure

COORDINATES = (".pdb", ".ent", ".pdb1", ".cif", ".mmcif")
GRAPHS = (".h5", ".hdf5")


def read_structures(
    path: Path, complain: Complain, with_atoms: bool = False
) -> Iterator[Structure]:
    """Reads a PDB, mmCIF or contact graph file, or a folder or tar of them."""
    models = set[Path]()  # AlphaFold DB has each in both formats

    def parse(member: Member) -> Iterator[Structure]:
        model = member.path.parent / member.stem
        if member.suffix in GRAPHS:
            yield from read_graphs(member.stream)
        elif model not in models:
            chains = protein_chains(member.stream.read())
            for chain in chains:
                name = member.stem if len(chains) == 1 else f"{member.stem}:{chain.name}"
                atoms = Atoms.of(chain.residues) if with_atoms else None
                yield Structure(name, chain.sequence, contacts_of(chain.points), atoms)
            if FRAGMENT_NAME.fullmatch(member.stem):
                models.add(model)

    return joined(Walk("structure", COORDINATES + GRAPHS, parse, complain).records(path))
