"""The missense paper's autoencoders, which learn to recover a graph's edges.

A layer is a graph convolution. Where edges have features, a linear map of these joins each message,
which makes it the paper's message-passing layer.

The loss is torch-geometric's. The layers compute what its `GCNConv` and `LayerNorm` do, but are our
own: every variant needs a pass, and `benchmarks.layers` shows them to be nearly three times as
fast.
"""

import random
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, layer_norm

from annotator.errors import InputError
from annotator.support.arrays import Array
from precompute.recipes.danner.graphs import ProteinGraph
from precompute.recipes.danner.settings import LAYERS
from precompute.support.messages import progress
from precompute.training.metrics import auroc, average_precision

RATE, BATCH, PATIENCE = 0.005, 32, 3
FEWEST_GRAPHS = 10
FEWEST_STEPS = 100  # accuracy dips in the first ones, which with few structures are many epochs


def _propagation(graph: ProteinGraph) -> tuple[csr_array, Array]:
    """Gives the normalised adjacency with self-loops, and the edge features summed by it."""
    size, (i, j) = len(graph.nodes), graph.edges.T
    scale = (np.bincount(graph.edges.ravel(), minlength=size) + 1).astype(np.float32) ** -0.5
    rows, columns = np.r_[i, j, :size], np.r_[j, i, :size]
    weights = scale[rows] * scale[columns]
    sums = np.empty((size, graph.edge_features.shape[1]), np.float32)
    for column, values in zip(sums.T, graph.edge_features.T, strict=True):
        column[:] = np.bincount(rows, weights * np.r_[values, values, np.zeros(size)])
    return csr_array((weights, (rows, columns)), (size, size)), sums


def _product(matrix: csr_array, x: Tensor) -> Tensor:
    """Gives `matrix @ x`. A weighted bag of rows is just that, and is quicker than torch.sparse."""
    columns, starts, weights = map(torch.from_numpy, (matrix.indices, matrix.indptr, matrix.data))
    return embedding_bag(columns, x, starts[:-1], mode="sum", per_sample_weights=weights)


class Encoder(nn.Module):
    def __init__(self, node_features: int, edge_features: int, width: int) -> None:
        super().__init__()
        self.features = node_features, edge_features
        sizes = [node_features] + [width] * (LAYERS[width] - 1)
        self.layers = nn.ModuleList(nn.Linear(size + edge_features, width) for size in sizes)
        self.gain = nn.Parameter(torch.ones(len(sizes) - 1, width))
        self.shift = nn.Parameter(torch.zeros(len(sizes) - 1, width))

    def forward(self, graph: ProteinGraph, means: csr_array | None = None) -> Tensor:
        """Gives each node's embedding, or with `means` the averages that its rows ask for.

        The last layer is linear, so averages are taken before it, which saves most of the work.
        """
        adjacency, sums = _propagation(graph)
        x, last = torch.from_numpy(graph.nodes), len(self.layers) - 1
        for depth, layer in enumerate(self.layers):
            if depth == last and means is not None:
                adjacency, sums = means @ adjacency, means @ sums
            x = layer(torch.cat([_product(adjacency, x), torch.from_numpy(sums)], 1))
            if depth < last:  # normalised over the whole graph
                x = torch.addcmul(self.shift[depth], layer_norm(x, x.shape), self.gain[depth])
                x = x.relu_()
        return x

    @torch.no_grad()
    def embed(self, graph: ProteinGraph, residues: Sequence[int]) -> Array:
        """Gives the mean embedding of the graph, and then that of each of these residues."""
        size = len(graph.nodes)
        groups = [np.arange(size), *(np.flatnonzero(graph.residue == each) for each in residues)]
        counts = np.array([*map(len, groups)])
        weights = (1 / counts).astype(np.float32).repeat(counts)
        layout = weights, np.concatenate(groups), np.r_[0, counts.cumsum()]
        return self(graph, csr_array(layout, (len(groups), size))).numpy()


def _decoder() -> Any:
    """Gives torch-geometric's autoencoder around embeddings that are computed already."""
    from torch_geometric.nn import GAE  # takes seconds to load, and only training needs it

    return GAE(nn.Identity())


def _edges_and_others(graph: ProteinGraph) -> tuple[Tensor, Tensor]:
    """Gives the edges, and as many pairs drawn at random that are no edges."""
    from torch_geometric.utils import negative_sampling, to_undirected

    edges = torch.from_numpy(graph.edges.T.astype(np.int64))
    return edges, negative_sampling(to_undirected(edges), len(graph.nodes), len(graph.edges))


@torch.no_grad()
def _figures(encoder: Encoder, graphs: Sequence[ProteinGraph]) -> dict[str, float]:
    """Measures how well the encoder tells edges from other pairs, the same ones at each call."""
    decoder, state = _decoder(), random.getstate()
    random.seed(0)  # torch-geometric samples with Python's generator
    parts, truths = [], []
    for graph in graphs:
        edges, others = _edges_and_others(graph)
        parts.append(decoder.decode(encoder(graph), torch.cat([edges, others], 1), sigmoid=False))
        truths.append(np.repeat([1, 0], [edges.shape[1], others.shape[1]]))
    random.setstate(state)
    logits, truth = torch.cat(parts).numpy(), np.concatenate(truths)
    return {
        "accuracy": float(((logits > 0) == truth).mean()),
        "auroc": auroc(truth, logits),
        "average_precision": average_precision(truth, logits),
    }


def train_encoder(
    graphs: Sequence[ProteinGraph], width: int, epochs: int, say: Callable[[str], None]
) -> tuple[Encoder, dict[str, float]]:
    """Gives an encoder at its best epoch, and how well it recovers the test graphs' edges."""
    graphs = [graph for graph in graphs if len(graph.edges)]
    if len(graphs) < FEWEST_GRAPHS:
        raise InputError(
            f"an autoencoder needs {FEWEST_GRAPHS} labelled proteins with a structure, not "
            f"{len(graphs)}; residue and atomic graphs need PDB or mmCIF files"
        )
    say(f"training the autoencoder on {len(graphs):,} structures")
    torch.manual_seed(0)
    random.seed(0)
    rng, decoder = np.random.default_rng(0), _decoder()
    cuts = [len(graphs) * 7 // 10, len(graphs) * 9 // 10]
    train, validation, test = np.split(rng.permutation(len(graphs)), cuts)
    encoder = Encoder(graphs[0].nodes.shape[1], graphs[0].edge_features.shape[1], width)
    optimiser = torch.optim.Adam(encoder.parameters(), RATE)
    best, best_accuracy, best_epoch = encoder, -1.0, 0
    for epoch in progress(range(1, epochs + 1), epochs, "epochs"):
        for batch in np.split(rng.permutation(train), range(BATCH, len(train), BATCH)):
            optimiser.zero_grad()
            edge_count = sum(len(graphs[i].edges) for i in batch)
            for graph in (graphs[i] for i in batch):  # one at a time, which bounds the memory
                loss = decoder.recon_loss(encoder(graph), *_edges_and_others(graph))
                (loss * len(graph.edges) / edge_count).backward()
            optimiser.step()
        accuracy = _figures(encoder, [graphs[i] for i in validation])["accuracy"]
        if accuracy > best_accuracy:
            best, best_accuracy, best_epoch = deepcopy(encoder), accuracy, epoch
        elif epoch - best_epoch >= PATIENCE and epoch * len(train) >= FEWEST_STEPS * BATCH:
            break
    figures = {"structures": len(graphs), "epochs": epoch, "best_epoch": best_epoch}
    return best.requires_grad_(False), figures | _figures(best, [graphs[i] for i in test])
