"""The missense head: XGBoost and a few small networks, whose logits are averaged."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
import xgboost

from annotator.support.arrays import Array
from precompute.recipes.default.feature_names import FeatureNames
from precompute.recipes.default.features import Features
from precompute.recipes.default.network import Examples, Network, fit_network
from precompute.training.fitting import grow, margin

TREE_SHARE = 0.35
ROUNDS = (10, 20, 25, 25)
RESIDUES_AT_ONCE = 256


def site_table(features: Features) -> Array:
    return np.hstack([features.sites, features.embedding])


def _substitute_table(sites: Array, substitutes: Array, names: FeatureNames) -> Array:
    """Gives a row for each site and substitute, with the site's own features beside it."""
    length, count, width = substitutes.shape
    own = [names.sites.index(name) for name in names.own]
    table = np.empty((length, count, width + len(own)), np.float32)
    table[..., :width] = substitutes
    table[..., width:] = sites[:, None, own]
    return table.reshape(length * count, -1)


def _fit_trees(names: FeatureNames, examples: Examples) -> tuple[xgboost.Booster, xgboost.Booster]:
    """Grows the two sums in turns, each on what the other leaves unexplained."""
    sites, substitutes, labels, weights, _ = examples
    table = _substitute_table(sites, substitutes[:, None], names)
    site_trees = substitute_trees = None
    offset = np.zeros(len(labels))
    for rounds in ROUNDS:
        substitute_trees = grow(
            substitute_trees, table, labels, weights, offset, rounds, depth=5, columns=0.3
        )
        offset = margin(substitute_trees, table)
        site_trees = grow(site_trees, sites, labels, weights, offset, 35, depth=3, columns=0.15)
        offset = margin(site_trees, sites)
    assert site_trees and substitute_trees
    return site_trees, substitute_trees


@dataclass
class MissenseHead:
    """The trees are two sums, so that those on the wide site table run once a residue."""

    names: FeatureNames
    network: Network
    site_trees: xgboost.Booster
    substitute_trees: xgboost.Booster

    @torch.no_grad()
    def _logits(self, features: Features) -> Array:
        sites, substitutes = site_table(features), features.substitutes
        network = self.network(torch.from_numpy(sites), torch.from_numpy(substitutes))
        trees = margin(self.substitute_trees, _substitute_table(sites, substitutes, self.names))
        trees = trees.reshape(len(sites), -1) + margin(self.site_trees, sites)[:, None]
        return TREE_SHARE * trees + (1 - TREE_SHARE) * network.mean(0).numpy()

    def logits(self, features: Features) -> Array:
        """Gives logits by site and substitute."""
        count = RESIDUES_AT_ONCE * 20 // features.substitutes.shape[1]
        starts = range(0, len(features.sites), count)
        return np.vstack([self._logits(features.take(slice(i, i + count))) for i in starts])

    @classmethod
    def fit(cls, names: FeatureNames, labels: Examples, scans: Examples) -> Self:
        return cls(names, fit_network(labels, scans), *_fit_trees(names, labels))
