"""The missense head: XGBoost and a few small networks, whose logits are averaged."""

from dataclasses import dataclass

import numpy as np
import torch
import xgboost
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import dropout, relu

from annotator.arrays import Array
from precompute.features.residues import OWN_FEATURES, Features
from precompute.models.fitting import MEMBERS, Linear, Standardise, batches, grow, margin, optimise

SITE_WIDTH, WIDTH = 96, 32
EPOCHS = 7
BATCH = 256
DROPOUT = 0.25
TREE_SHARE = 0.35
ROUNDS = (15, 35, 50, 50)
RESIDUES_AT_ONCE = 256


class Network(nn.Module):
    """The work on a site is done once, and shared by its substitutes."""

    def __init__(self, site_features: int, substitute_features: int) -> None:
        super().__init__()
        self.scale_site = Standardise(site_features)
        self.scale_substitute = Standardise(substitute_features)
        self.site = Linear(site_features, SITE_WIDTH)
        self.context = Linear(SITE_WIDTH, WIDTH + 1)
        self.substitute = Linear(substitute_features, WIDTH)
        self.out = Linear(WIDTH, 1)

    def forward(self, sites: Tensor, substitutes: Tensor) -> Tensor:
        """[member, site, substitute]"""
        x = dropout(self.scale_site(sites).expand(MEMBERS, -1, -1), DROPOUT, self.training)
        context = self.context(dropout(relu(self.site(x)), DROPOUT, self.training))
        hidden = self.substitute(self.scale_substitute(substitutes).flatten(0, 1))
        hidden = hidden.unflatten(1, substitutes.shape[:2]) + context[:, :, None, 1:]
        return self.out(hidden.relu_().flatten(1, 2)).view(hidden.shape[:3]) + context[..., :1]


def _site_table(features: Features) -> Array:
    return np.hstack([features.sites, features.embedding])


def _substitute_table(features: Features) -> Array:
    sites, count, width = features.substitutes.shape
    table = np.empty((sites, count, width + len(OWN_FEATURES)), np.float32)
    table[..., :width] = features.substitutes
    table[..., width:] = features.sites[:, None, OWN_FEATURES]
    return table.reshape(sites * count, -1)


@dataclass
class MissenseHead:
    """The trees are two sums, so that those on the wide site table run once a residue."""

    network: Network
    site_trees: xgboost.Booster
    substitute_trees: xgboost.Booster

    @torch.no_grad()
    def _logits(self, features: Features) -> Array:
        sites = _site_table(features)
        network = self.network(torch.from_numpy(sites), torch.from_numpy(features.substitutes))
        trees = margin(self.substitute_trees, _substitute_table(features)).reshape(len(sites), -1)
        trees = trees + margin(self.site_trees, sites)[:, None]
        return TREE_SHARE * trees + (1 - TREE_SHARE) * network.mean(0).numpy()

    def logits(self, features: Features) -> Array:
        """[site, substitute]"""
        count = RESIDUES_AT_ONCE * 20 // features.substitutes.shape[1]
        starts = range(0, len(features.sites), count)
        return np.vstack([self._logits(features.take(slice(i, i + count))) for i in starts])

    @classmethod
    def fit(cls, features: Features, labels: Array, weights: Array) -> "MissenseHead":
        """Each row of `features` has one substitute: the labelled one."""
        sites, substitutes = _site_table(features), _substitute_table(features)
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
        return cls(network, site_trees, substitute_trees)
