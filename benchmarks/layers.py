"""Times our graph layers beside torch-geometric's, on the residue graphs of real models.

python -m benchmarks.layers ../shared/data
"""

import sys
import time
from collections.abc import Callable, Sequence
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from annotator.support.arrays import Array
from benchmarks.accuracy import show
from precompute.recipes.danner import autoencoder as danner
from precompute.recipes.danner.graphs import ProteinGraph, residue_graph
from precompute.recipes.default.autoencoder import WIDTH, adjacency_of
from precompute.recipes.default.contact_graph import LOCAL, Graph
from precompute.sources.structures import read_structures

GRAPHS = 60


def _milliseconds(run: Callable, items: Sequence) -> float:
    start = time.process_time()
    for item in [*items] * 3:
        run(item)
    return (time.process_time() - start) / len(items) / 3 * 1000


def _both_ways(edges: Array) -> Tensor:
    return torch.from_numpy(np.r_[edges, edges[:, ::-1]].T.astype(np.int64))


@torch.no_grad()
def _layer_times(geometric: Any, graphs: list[ProteinGraph]) -> list[tuple[str, float, float]]:
    features = graphs[0].nodes.shape[1]
    ours, mean = danner.Encoder(features, 0, 128), geometric.SimpleConv("mean")
    first, last = geometric.GCNConv(features, 128), geometric.GCNConv(128, 128)
    norm = geometric.LayerNorm(128)

    def embedded(graph: ProteinGraph) -> Tensor:
        edges = _both_ways(graph.edges)
        return last(norm(first(torch.from_numpy(graph.nodes), edges)).relu(), edges).mean(0)

    means = []
    for graph in graphs:
        contacts, x = Graph(len(graph.nodes), graph.edges), torch.randn(len(graph.nodes), WIDTH)
        distant = graph.edges[np.ptp(graph.edges, axis=1) > LOCAL]
        means.append((x, adjacency_of(contacts), [_both_ways(graph.edges), _both_ways(distant)]))
    return [
        (
            "ms to embed a variant",
            _milliseconds(lambda graph: ours.embed(graph, [5]), graphs),
            _milliseconds(embedded, graphs),
        ),
        (
            "ms for a layer's means over contacts",
            _milliseconds(lambda each: torch.sparse.mm(each[1], each[0]), means),
            _milliseconds(lambda each: [mean(each[0], edges) for edges in each[2]], means),
        ),
    ]


def main(data: Path) -> None:
    torch.set_num_threads(1)
    start = time.process_time()
    geometric = import_module("torch_geometric.nn")
    rows = [("seconds to import", 0.0, time.process_time() - start)]
    found = islice(read_structures(data / "structures/models.tar.xz", print, True), GRAPHS)
    graphs = [residue_graph(each.sequence, each.atoms) for each in found]

    rows += _layer_times(geometric, graphs)
    show(
        "Layers, on one thread", pd.DataFrame(rows, columns=["measure", "ours", "torch-geometric"])
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
