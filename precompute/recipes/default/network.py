"""The missense head's networks, which learn from labels and from mutational scans at once."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import dropout, relu

from annotator.support.arrays import Array
from precompute.training.fitting import batches, optimise
from precompute.training.model_folder import restore

MEMBERS = 4
SITE_WIDTH, WIDTH = 96, 32
EPOCHS = 5
BATCH = 512
DROPOUT = 0.15
RATE, DECAY = 4e-3, 0.1
WITHIN_PROTEIN = 1.0  # the weight of ranking a protein's labels, beside that of predicting them
SCANS = 1.0  # and that of the scans
OFFSET_UNIT = 10  # a group is in few batches, so its offset must move quickly


class Examples(NamedTuple):
    """Substitutions to learn from, a row for each."""

    sites: Array  # [row, feature]
    substitutes: Array  # [row, feature]
    targets: Array  # a label, or the share of its assay that is fitter
    weights: Array
    groups: Array  # the number of its protein, or of its assay

    def take(self, rows: Array) -> Examples:
        return Examples(*(column[rows] for column in self))


class Standardise(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))

    def fit(self, x: Array) -> None:
        self.centre, self.spread = torch.from_numpy(x.mean(0)), torch.from_numpy(x.std(0) + 1e-3)

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.centre) / self.spread


class Linear(nn.Module):
    """A linear layer for each member of an ensemble, along the first axis."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(MEMBERS, inputs, outputs) / (3 * inputs) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(MEMBERS, 1, outputs))

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x.expand(MEMBERS, -1, -1), self.weight)


class Network(nn.Module):
    """An ensemble of small networks. The work on a site is shared by its substitutes."""

    def __init__(self, sites: int, substitutes: int, site_width: int, width: int) -> None:
        super().__init__()
        self.scale_site = Standardise(sites)
        self.scale_substitute = Standardise(substitutes)
        self.site = Linear(sites, site_width)
        self.context = Linear(site_width, width + 1)
        self.substitute = Linear(substitutes, width)
        self.out = Linear(width, 1)

    @classmethod
    def restored(cls, state: dict[str, Array]) -> Self:
        _, sites, site_width = state["site.weight"].shape
        _, substitutes, width = state["substitute.weight"].shape
        network = cls(sites, substitutes, site_width, width)
        restore(network, state)
        return network

    def forward(self, sites: Tensor, substitutes: Tensor) -> Tensor:
        """Gives logits by member, site and substitute."""
        x = dropout(self.scale_site(sites), DROPOUT, self.training)
        context = self.context(dropout(relu(self.site(x)), DROPOUT, self.training))
        hidden = self.substitute(self.scale_substitute(substitutes).flatten(0, 1))
        hidden = hidden.unflatten(1, substitutes.shape[:2]) + context[:, :, None, 1:]
        return self.out(hidden.relu_().flatten(1, 2)).view(hidden.shape[:3]) + context[..., :1]


class Task(nn.Module):
    """Some examples, and the offset that each of their groups adds to the logits."""

    def __init__(self, examples: Examples) -> None:
        super().__init__()
        self.examples = examples
        self.offsets = nn.Parameter(torch.zeros(examples.groups.max(initial=0) + 1))
        self.log_slope = nn.Parameter(torch.zeros(()))

    def losses(self, network: Network, rows: Array) -> tuple[Tensor, Tensor]:
        """Gives the loss of the logits as they are, and that of their order within each group."""
        sites, substitutes, targets, weights, groups = map(
            torch.from_numpy, self.examples.take(rows)
        )
        logits = network(sites, substitutes[:, None])[..., 0]
        adjusted = logits * self.log_slope.exp() + OFFSET_UNIT * self.offsets[groups]
        plain, within = (
            cross_entropy(x, targets.expand_as(x), weights) for x in (logits, adjusted)
        )
        return plain, within


def fit_network(labels: Examples, scans: Examples) -> Network:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    network = Network(labels.sites.shape[1], labels.substitutes.shape[1], SITE_WIDTH, WIDTH)
    network.scale_site.fit(labels.sites)
    network.scale_substitute.fit(labels.substitutes)
    classifying, ranking = Task(labels), Task(scans)

    def loss(rows: Array) -> Tensor:
        plain, within_protein = classifying.losses(network, rows)
        total = plain + WITHIN_PROTEIN * within_protein
        if len(scans.targets):
            _, within_assay = ranking.losses(
                network, rng.integers(len(scans.targets), size=BATCH // 2)
            )
            total = total + SCANS * within_assay
        return total

    # Few labels are gone through more often, in smaller batches.
    size = min(BATCH, len(labels.targets) // 40 + 1)
    steps = batches(len(labels.targets), EPOCHS, size)
    optimise(nn.ModuleList([network, classifying, ranking]), steps, loss, RATE, DECAY)
    return network
