"""A graph convolutional autoencoder on contact graphs, fed with language-model vectors.

From its embedding it learns to recover the graph's edges, and the residues that the protein's
kin have at each place, which it is never shown. No label is involved, so it can learn from
millions of residues what the labelled variants are too few to teach.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import gelu, one_hot, pad

from annotator.genome.sequences import OTHER
from annotator.support.arrays import Array
from precompute.esm.embeddings import Packed
from precompute.recipes.default.contact_graph import Graph, Shape
from precompute.recipes.default.profile import KIN, Profile
from precompute.training.fitting import optimise
from precompute.training.model_folder import restore

WIDTH, DEPTH = 128, 2
EMBEDDING_WIDTH = 128
EDGE_WIDTH = 32
CROP = 1400  # residues of one protein in a step
BATCH_RESIDUES = 1500
WITHOUT_STRUCTURE = 0.25  # the share of steps in which the graph is withheld
BURIAL = ("contacts", "distant_contacts", "far_contacts")  # of `Shape`


class Example(NamedTuple):
    """A protein as the autoencoder is trained on it."""

    residues: Array
    packed: Packed
    graph: Graph
    seen: Array  # [residue, target, amino acid]: whether any aligned protein has it
    depth: Array  # [residue, target]: log(1 + aligned proteins)

    @classmethod
    def of(cls, profile: Profile) -> Example:
        relatives = profile.kin().values()
        seen = np.stack([each.substitutes.seen > 0 for each in relatives], 1)
        depth = np.stack([each.sites.depth for each in relatives], 1)
        return cls(profile.residues, profile.packed, profile.graph, seen, depth)


class Layer(nn.Module):
    """Mixes each residue with the means of its contacts, its distant ones and the chain's.

    The means are one sparse product. torch-geometric's `SimpleConv` gives the same, but is slower,
    as `benchmarks.layers` shows, and its import would add seconds to every build.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.mix, self.out = nn.Linear(4 * width, 2 * width), nn.Linear(2 * width, width)

    def forward(self, x: Tensor, adjacency: Tensor) -> Tensor:
        h = self.norm(x)
        around = torch.sparse.mm(adjacency, h).unflatten(0, (2, -1))
        chain = pad(h[1:], (0, 0, 0, 1)) + pad(h[:-1], (0, 0, 1, 0))
        return x + self.out(gelu(self.mix(torch.cat([h, *around, chain / 2], 1))))


def adjacency_of(graph: Graph) -> Tensor:
    """Gives the matrix of means over all contacts, stacked on that over distant ones."""
    parts = [matrix.tocoo() for matrix in (graph.neighbours, graph.distant_neighbours)]
    rows = np.r_[parts[0].row, parts[1].row + graph.length]
    places = torch.from_numpy(np.stack([rows, np.r_[parts[0].col, parts[1].col]]).astype(np.int64))
    values = torch.from_numpy(np.r_[parts[0].data, parts[1].data])
    size = 2 * graph.length, graph.length
    return torch.sparse_coo_tensor(places, values, size, check_invariants=False, is_coalesced=True)


class Layout(NamedTuple):
    """An autoencoder's sizes. The defaults are those of a new one."""

    channels: int
    width: int = WIDTH
    depth: int = DEPTH
    targets: int = len(KIN)  # it predicts for that many kinds, from the first
    with_burial: bool = True

    @classmethod
    def of(cls, state: dict[str, Array]) -> Self:
        depth = sum(name.endswith(".mix.bias") for name in state)
        channels, width, targets = (len(state[x]) for x in ("centre", "narrow.bias", "odds_weight"))
        return cls(channels, width, depth, targets, "burial.bias" in state)


class Autoencoder(nn.Module):
    centre: Tensor
    spread: Tensor
    usual: Tensor

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        channels, width, depth, targets, with_burial = layout
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("spread", torch.ones(channels))
        # How often each exchange is seen anywhere. It reflects the genetic code as much as
        # tolerance, so the network predicts only what a place adds to it.
        self.register_buffer("usual", torch.zeros(OTHER + 1, targets, OTHER))
        self.read = nn.Linear(channels, 2 * width)
        self.read_rest = nn.Linear(2 * OTHER + 1 + len(Shape._fields), 2 * width)
        self.narrow = nn.Linear(2 * width, width)
        self.layers = nn.ModuleList(Layer(width) for _ in range(depth))
        self.embed = nn.Sequential(nn.Linear(width, EMBEDDING_WIDTH), nn.LayerNorm(EMBEDDING_WIDTH))
        self.edges = nn.Linear(EMBEDDING_WIDTH, EDGE_WIDTH)
        self.tolerance = nn.Linear(EMBEDDING_WIDTH, targets * OTHER)
        self.burial = nn.Linear(EMBEDDING_WIDTH, len(BURIAL)) if with_burial else None
        self.odds_weight = nn.Parameter(torch.full((targets, 1), 0.2))
        self.depth_weight = nn.Parameter(torch.full((targets, 1), 0.7))

    @classmethod
    def restored(cls, state: dict[str, Array]) -> Self:
        model = cls(Layout.of(state))
        restore(model, state)
        return model

    def forward(self, residues: Array, packed: Packed, graph: Graph) -> tuple[Tensor, Tensor]:
        """Gives the embedding, and each amino acid's logit of being seen in each kind of kin."""
        low, step = torch.from_numpy(packed.scale)
        codes = torch.from_numpy(packed.codes).float()
        vectors = torch.addcmul((low - self.centre) / self.spread, codes, step / self.spread)
        odds = torch.from_numpy(packed.log_probabilities).clamp_min(-14) + 5
        letters = one_hot(torch.from_numpy(residues).long(), OTHER + 1)
        rest = torch.cat([odds / 3, letters, torch.from_numpy(np.column_stack(graph.shape()))], 1)
        adjacency = adjacency_of(graph)
        x = self.narrow(gelu(self.read(vectors) + self.read_rest(rest)))
        for layer in self.layers:
            x = layer(x, adjacency)
        embedding = self.embed(x)
        tolerance = self.tolerance(embedding).unflatten(1, (-1, OTHER))
        return embedding, tolerance + self.odds_weight * odds[:, None]

    def edge_logits(self, embedding: Tensor, contacts: Array, rng: np.random.Generator) -> Tensor:
        """Gives two rows: the logits of the contacts, and of as many random pairs."""
        from torch_geometric.nn import InnerProductDecoder  # slow to load, and only for training

        shuffled = np.column_stack([contacts[:, 0], rng.permutation(contacts[:, 1])])
        pairs = torch.from_numpy(np.vstack([contacts, shuffled]).T).long()
        products = InnerProductDecoder()(self.edges(embedding), pairs, sigmoid=False)
        return products.view(2, -1) / EDGE_WIDTH**0.5 - 1

    def loss(self, example: Example, rng: np.random.Generator) -> Tensor:
        """Gives the loss of one protein, summed over its residues."""
        residues, packed, graph, seen, depth = example
        if rng.random() < WITHOUT_STRUCTURE:
            graph = Graph(len(residues))
        embedding, tolerance = self(residues, packed, graph)
        wild, depths = torch.from_numpy(residues).long(), torch.from_numpy(depth)[..., None].float()
        logits = tolerance + self.usual[wild] + self.depth_weight * (depths - 3)
        asked = (depths > 0) & (torch.arange(OTHER) != wild[:, None, None])
        loss = cross_entropy(logits, torch.from_numpy(seen).float(), asked.float(), reduction="sum")
        if len(contacts := example.graph.contacts):
            sample = contacts[rng.integers(len(contacts), size=len(residues))]
            edges = self.edge_logits(embedding, sample, rng)
            truth = torch.tensor([[1.0], [0.0]]).expand_as(edges)
            loss = loss + 0.2 * cross_entropy(edges, truth, reduction="sum")
            # Where the graph was withheld, this teaches it to read burial from the vectors, which
            # stands in for the contacts of residues that no structure has.
            assert self.burial
            shape = example.graph.shape()
            actual = torch.from_numpy(np.column_stack([getattr(shape, name) for name in BURIAL]))
            errors = (self.burial(embedding) - actual).square().sum(1)
            loss = loss + errors @ torch.from_numpy(shape.modelled)
        return loss


def _cropped(example: Example, rng: np.random.Generator) -> Example:
    residues, packed, graph, seen, depth = example
    start = int(rng.integers(max(1, len(residues) - CROP + 1)))
    rows = slice(start, start + CROP)
    contacts = graph.contacts - start
    graph = Graph(len(residues[rows]), contacts[((contacts >= 0) & (contacts < CROP)).all(1)])
    packed = Packed(packed.log_probabilities[rows], packed.codes[rows], packed.scale)
    return Example(residues[rows], packed, graph, seen[rows], depth[rows])


def train_autoencoder(examples: Sequence[Example], epochs: int) -> Autoencoder:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    sample = np.vstack([e.packed.vectors(slice(None, None, 50)) for e in examples[:1000]])
    model = Autoencoder(Layout(sample.shape[1]))
    model.centre, model.spread = torch.from_numpy(sample.mean(0)), torch.from_numpy(sample.std(0))
    seen, asked = np.full(model.usual.shape, 0.05), np.ones(model.usual.shape)
    for example in examples[:1000]:
        letters = np.eye(OTHER + 1, dtype=np.float32)[example.residues]
        seen += np.tensordot(letters, example.seen, (0, 0))
        asked += (letters.T @ (example.depth > 0))[..., None]
    model.usual = torch.from_numpy(seen / asked).float().logit(1e-4)

    order = np.concatenate([rng.permutation(len(examples)) for _ in range(epochs)])
    sizes = np.cumsum([min(len(examples[i].residues), CROP) for i in order.tolist()])
    batches = np.split(order, np.flatnonzero(np.diff(sizes // BATCH_RESIDUES)) + 1)

    def loss(batch: Array) -> Tensor:
        losses = [model.loss(_cropped(examples[i], rng), rng) for i in batch.tolist()]
        return torch.stack(losses).sum() / BATCH_RESIDUES

    optimise(model, batches, loss, rate=1.5e-3, decay=0.05)
    return model
