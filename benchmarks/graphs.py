"""Our graphs against graphein's: python -m benchmarks.graphs ../shared/data OUT GRAPHEIN_PYTHON

graphein's results are kept in OUT, and are not computed again.
"""

import json
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import gemmi
import pandas as pd

from benchmarks.accuracy import show
from precompute.recipes.danner.edges import covalent_bonds, distinct, residue_edges
from precompute.recipes.danner.graphs import atomic_graph, residue_graph
from precompute.sources.archives import Member, Walk
from precompute.sources.atoms import Atoms
from precompute.sources.chains import FORCE_FIELD_NAMES, protein_chains

MODELS, LENGTHS = 50, range(100, 401)
THEIR_NAMES = {"peptide": "peptide_bond", "distance": "distance_threshold", "hydrogen": "hbond"}
BUILDERS = {"residue": residue_graph, "atomic": lambda _, atoms: atomic_graph(atoms)}


def plain_copy(member: Member, out: Path) -> Iterator[Path]:
    """Without hydrogens and OXT, which graphein takes for side chain, and with standard names."""
    structure = gemmi.read_pdb_string(member.stream.read())
    structure.remove_hydrogens()
    gemmi.Selection("//*/*/OXT").remove_selected(structure)
    for residue in structure[0][0]:
        residue.name = FORCE_FIELD_NAMES.get(residue.name, residue.name)
    if len(structure[0][0]) in LENGTHS:
        structure.write_minimal_pdb(str(out / member.path.name))
        yield out / member.path.name


def read(path: Path) -> tuple[str, Atoms]:
    [chain] = protein_chains(path.read_bytes())
    return chain.sequence, Atoms.of(chain.residues)


def main(data: Path, out: Path, python: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    walk = Walk("model", [".pdb"], lambda member: plain_copy(member, out), print)
    models = list(islice(walk.records(data / "structures/models.tar.xz"), MODELS))
    if new := [path for path in models if not path.with_suffix(".json").exists()]:
        subprocess.run([python, Path(__file__).with_name("graphein_edges.py"), *new], check=True)
    counts, seconds = defaultdict(Counter), defaultdict(Counter)
    for path in models:
        reference = json.loads(path.with_suffix(".json").read_text())
        sequence, atoms = read(path)
        rules = residue_edges(sequence, atoms) | {"covalent": covalent_bonds(atoms)[0]}
        for rule, pairs in rules.items():
            ours = {*map(tuple, distinct(pairs).tolist())}
            theirs = {*map(tuple, reference["edges"].get(THEIR_NAMES.get(rule, rule), []))}
            counts[rule].update(
                both=len(ours & theirs),
                only_ours=len(ours - theirs),
                only_theirs=len(theirs - ours),
            )
        for name in BUILDERS:
            seconds[name].update(graphein=reference["seconds"][name])
    for name, build in BUILDERS.items():
        start = time.process_time()
        for path in models:
            build(*read(path))
        seconds[name].update(ours=time.process_time() - start)
    show(f"Edges of {len(models)} models", pd.DataFrame(counts).T.reset_index(names="rule"))
    times = pd.DataFrame(seconds).T.reset_index(names="graph")
    show("CPU seconds, from file to graph", times.assign(ratio=times["graphein"] / times["ours"]))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:] if len(sys.argv) == 4 else sys.exit(__doc__)))
