"""The missense paper's autoencoders, which learn to recover a graph's edges.

A layer is a graph convolution. Where edges have features, a linear map of these joins each
message, which makes it the paper's message-passing layer.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import embedding_bag, layer_norm

from annotator.arrays import Array
from annotator.errors import InputError
from precompute.metrics import auroc, average_precision
from precompute.papers.graphs import ProteinGraph
from precompute.papers.recipes import LAYERS
from precompute.workers import progress

RATE, BATCH, PATIENCE = 0.005, 32, 3
FEWEST_GRAPHS = 10
FEWEST_STEPS = 100  # accuracy dips in the first ones, which with few structures are many epochs


def _propagation(graph: ProteinGraph) -> tuple[csr_array, Array]:
    """The normalised adjacency with self-loops, and each node's edge features summed likewise."""
    size, (i, j) = len(graph.nodes), graph.edges.T
    scale = (np.bincount(graph.edges.ravel(), minlength=size) + 1).astype(np.float32) ** -0.5
    rows, columns = np.r_[i, j, :size], np.r_[j, i, :size]
    weights = scale[rows] * scale[columns]
    sums = np.empty((size, graph.edge_features.shape[1]), np.float32)
    for column, values in zip(sums.T, graph.edge_features.T, strict=True):
        column[:] = np.bincount(rows, weights * np.r_[values, values, np.zeros(size)])
    return csr_array((weights, (rows, columns)), (size, size)), sums


def _product(matrix: csr_array, x: Tensor) -> Tensor:
    """`matrix @ x`. A weighted bag of rows is just that, and is quicker than torch.sparse."""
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
        """Each node's embedding, or with `means` the averages of them that its rows ask for.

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
        """The mean over the graph, and then over the nodes of each of these residues."""
        size = len(graph.nodes)
        groups = [np.arange(size), *(np.flatnonzero(graph.residue == each) for each in residues)]
        counts = np.array([*map(len, groups)])
        weights = (1 / counts).astype(np.float32).repeat(counts)
        layout = weights, np.concatenate(groups), np.r_[0, counts.cumsum()]
        return self(graph, csr_array(layout, (len(groups), size))).numpy()


def _decoded(
    encoder: Encoder, graph: ProteinGraph, rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """The inner products and the truth, of the edges and of about as many sampled non-edges."""
    size, edges = len(graph.nodes), graph.edges.astype(np.int64)
    drawn = np.sort(rng.integers(size, size=edges.shape), axis=1)
    drawn = drawn[(drawn[:, 0] < drawn[:, 1]) & ~np.isin(drawn @ [size, 1], edges @ [size, 1])]
    z, (i, j) = encoder(graph), torch.from_numpy(np.vstack([edges, drawn])).T
    logits = (z.index_select(0, i) * z.index_select(0, j)).sum(1)
    return logits, (torch.arange(len(logits)) < len(edges)).float()


@torch.no_grad()
def _figures(encoder: Encoder, graphs: Sequence[ProteinGraph]) -> dict[str, float]:
    rng = np.random.default_rng(0)
    parts = zip(*(_decoded(encoder, graph, rng) for graph in graphs), strict=True)
    logits, truth = (torch.cat(part).numpy() for part in parts)
    return {
        "accuracy": float(((logits > 0) == truth).mean()),
        "auroc": auroc(truth.astype(int), logits),
        "average_precision": average_precision(truth.astype(int), logits),
    }


def train_encoder(
    graphs: Sequence[ProteinGraph], width: int, epochs: int, say: Callable[[str], None]
) -> tuple[Encoder, dict[str, float]]:
    """At its best epoch, with how well it recovers the edges of the test graphs."""
    graphs = [graph for graph in graphs if len(graph.edges)]
    if len(graphs) < FEWEST_GRAPHS:
        raise InputError(
            f"an autoencoder needs {FEWEST_GRAPHS} labelled proteins with a structure, not "
            f"{len(graphs)}; residue and atomic graphs need PDB or mmCIF files"
        )
    say(f"training the autoencoder on {len(graphs):,} structures")
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    cuts = [len(graphs) * 7 // 10, len(graphs) * 9 // 10]
    train, validation, test = np.split(rng.permutation(len(graphs)), cuts)
    encoder = Encoder(graphs[0].nodes.shape[1], graphs[0].edge_features.shape[1], width)
    optimiser = torch.optim.Adam(encoder.parameters(), RATE)
    best, best_accuracy, best_epoch = encoder, -1.0, 0
    for epoch in progress(range(1, epochs + 1), epochs, "epochs"):
        for batch in np.split(rng.permutation(train), range(BATCH, len(train), BATCH)):
            optimiser.zero_grad()
            pairs = 2 * sum(len(graphs[i].edges) for i in batch)
            for i in batch:  # one at a time, which bounds the memory
                loss = cross_entropy(*_decoded(encoder, graphs[i], rng), reduction="sum")
                (loss / pairs).backward()
            optimiser.step()
        accuracy = _figures(encoder, [graphs[i] for i in validation])["accuracy"]
        if accuracy > best_accuracy:
            best, best_accuracy, best_epoch = deepcopy(encoder), accuracy, epoch
        elif epoch - best_epoch >= PATIENCE and epoch * len(train) >= FEWEST_STEPS * BATCH:
            break
    figures = {"structures": len(graphs), "epochs": epoch, "best_epoch": best_epoch}
    return best.requires_grad_(False), figures | _figures(best, [graphs[i] for i in test])
