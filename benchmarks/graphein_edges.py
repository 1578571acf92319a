"""Run by benchmarks.graphs in graphein's own environment: its edges and times, as JSON."""

import json
import sys
import time
from functools import partial
from pathlib import Path

from graphein.protein import ProteinGraphConfig, construct_graph
from graphein.protein.edges import atomic, distance

RULES = [
    distance.add_peptide_bonds,
    partial(distance.add_distance_threshold, long_interaction_threshold=1, threshold=5),
    distance.add_hydrophobic_interactions,
    distance.add_aromatic_interactions,
    distance.add_hydrogen_bond_interactions,
    distance.add_disulfide_interactions,
    distance.add_aromatic_sulphur_interactions,
    distance.add_cation_pi_interactions,
]
SETTINGS = {"residue": ("CA", RULES), "atomic": ("atom", [atomic.add_atomic_edges])}


def measured(path: Path) -> dict:
    seconds, edges = {}, {}
    for name, (granularity, rules) in SETTINGS.items():
        config = ProteinGraphConfig(
            granularity=granularity, edge_construction_functions=rules, node_metadata_functions=[]
        )
        start = time.process_time()
        graph = construct_graph(config, path=path, verbose=False)
        seconds[name] = time.process_time() - start
        number = {node: i for i, node in enumerate(graph)}
        for a, b, kinds in graph.edges(data="kind"):
            for kind in kinds:
                edges.setdefault(kind, []).append(sorted([number[a], number[b]]))
    return {"seconds": seconds, "edges": edges}


if __name__ == "__main__":
    for model in map(Path, sys.argv[1:]):
        model.with_suffix(".json").write_text(json.dumps(measured(model)))
