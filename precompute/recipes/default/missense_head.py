"""The missense head: XGBoost and a few small networks, whose logits are averaged."""

from dataclasses import dataclass

import numpy as np
import torch
import xgboost
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import dropout, relu

from annotator.support.arrays import Array
from precompute.recipes.default.feature_names import FeatureNames
from precompute.recipes.default.features import Features
from precompute.training.fitting import batches, grow, margin, optimise

SITE_WIDTH, WIDTH = 96, 32
EPOCHS = 7
BATCH = 256
DROPOUT = 0.25
TREE_SHARE = 0.35
ROUNDS = (15, 35, 50, 50)
RESIDUES_AT_ONCE = 256


class Network(nn.Module):
    """An ensemble of small networks. The work on a site is shared by its substitutes."""

    def __init__(self, site_features: int, substitute_features: int) -> None:
        super().__init__()
        self.scale_site = Standardise(site_features)
        self.scale_substitute = Standardise(substitute_features)
        self.site = Linear(site_features, SITE_WIDTH)
        self.context = Linear(SITE_WIDTH, WIDTH + 1)
        self.substitute = Linear(substitute_features, WIDTH)
        self.out = Linear(WIDTH, 1)

    def forward(self, sites: Tensor, substitutes: Tensor) -> Tensor:
        """Gives logits by member, site and substitute."""
        x = dropout(self.scale_site(sites).expand(MEMBERS, -1, -1), DROPOUT, self.training)
        context = self.context(dropout(relu(self.site(x)), DROPOUT, self.training))
        hidden = self.substitute(self.scale_substitute(substitutes).flatten(0, 1))
        hidden = hidden.unflatten(1, substitutes.shape[:2]) + context[:, :, None, 1:]
        return self.out(hidden.relu_().flatten(1, 2)).view(hidden.shape[:3]) + context[..., :1]


def _site_table(features: Features) -> Array:
    return np.hstack([features.sites, features.embedding])


def _substitute_table(features: Features, names: FeatureNames) -> Array:
    """Gives a row for each site and substitute, with the site's own features beside it."""
    sites, count, width = features.substitutes.shape
    own = [names.sites.index(name) for name in names.own]
    table = np.empty((sites, count, width + len(own)), np.float32)
    table[..., :width] = features.substitutes
    table[..., width:] = features.sites[:, None, own]
    return table.reshape(sites * count, -1)


@dataclass
class MissenseHead:
    """The trees are two sums, so that those on the wide site table run once a residue."""

    names: FeatureNames
    network: Network
    site_trees: xgboost.Booster
    substitute_trees: xgboost.Booster

    @torch.no_grad()
    def _logits(self, features: Features) -> Array:
        sites = _site_table(features)
        network = self.network(torch.from_numpy(sites), torch.from_numpy(features.substitutes))
        trees = margin(self.substitute_trees, _substitute_table(features, self.names))
        trees = trees.reshape(len(sites), -1) + margin(self.site_trees, sites)[:, None]
        return TREE_SHARE * trees + (1 - TREE_SHARE) * network.mean(0).numpy()

    def logits(self, features: Features) -> Array:
        """Gives logits by site and substitute."""
        count = RESIDUES_AT_ONCE * 20 // features.substitutes.shape[1]
        starts = range(0, len(features.sites), count)
        return np.vstack([self._logits(features.take(slice(i, i + count))) for i in starts])

    @classmethod
    def fit(
        cls, names: FeatureNames, features: Features, labels: Array, weights: Array
    ) -> "MissenseHead":
        """Fits to rows of `features` that each have one substitute: the labelled one."""
        sites, substitutes = _site_table(features), _substitute_table(features, names)
        site_trees = substitute_trees = None
        site_margin = np.zeros(len(labels))
        for rounds in ROUNDS:
            substitute_trees = grow(
                substitute_trees,
                substitutes,
                labels,
                weights,
                site_margin,
                rounds,
                depth=5,
                columns=0.3,
            )
            offset = margin(substitute_trees, substitutes)
            site_trees = grow(site_trees, sites, labels, weights, offset, 60, depth=3, columns=0.15)
            site_margin = margin(site_trees, sites)
        assert site_trees and substitute_trees

        torch.manual_seed(0)
        x, z = torch.from_numpy(sites), torch.from_numpy(features.substitutes)
        y, w = (torch.from_numpy(each).float() for each in (labels, weights))
        network = Network(x.shape[1], z.shape[2])
        network.scale_site.fit(x)
        network.scale_substitute.fit(z[:, 0])

        def loss(rows: Array) -> Tensor:
            logits = network(x[rows], z[rows])[..., 0]
            return cross_entropy(logits, y[rows].expand_as(logits), w[rows])

        optimise(network, batches(len(labels), EPOCHS, BATCH), loss, rate=4e-3, decay=0.1)
        return cls(names, network, site_trees, substitute_trees)


MEMBERS = 4  # of an ensemble of small networks


class Standardise(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))

    def fit(self, x: Tensor) -> None:
        self.centre, self.spread = x.mean(0), x.std(0) + 1e-3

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
