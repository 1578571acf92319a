"""A model's heads: one of each kind for every fold, or a single pair that saw all labels."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import xgboost

from annotator.scoring.tables import NO_FOLD
from precompute.recipes.default.feature_names import FeatureNames
from precompute.recipes.default.indel_head import IndelHead
from precompute.recipes.default.missense_head import MissenseHead
from precompute.recipes.default.network import Network
from precompute.training.model_folder import Weights, state_of

TREES = "site_trees", "substitute_trees"


def _suffixes(count: int) -> list[str]:
    """Tells the folds' parts and files apart. Those of a single head have no suffix."""
    return [f"_{fold}" for fold in range(count)] if count > 1 else [""]


def tree_files(count: int) -> list[str]:
    return [f"{name}{suffix}.ubj" for suffix in _suffixes(count) for name in TREES]


class Heads(NamedTuple):
    missense: list[MissenseHead]
    indels: list[IndelHead]  # empty if the model scores none

    def of_fold(self, fold: int) -> tuple[list[MissenseHead], IndelHead | None]:
        """Gives the heads to average for a protein: its fold's, or all if it is in none."""
        chosen = slice(None) if fold == NO_FOLD else slice(fold, fold + 1)
        if not self.indels:
            return self.missense[chosen], None
        # The indel heads are linear, so the mean of their weights gives that of their tracks.
        weights = (np.mean(each, 0) for each in zip(*self.indels[chosen], strict=True))
        return self.missense[chosen], IndelHead(*weights)

    def parts(self) -> Weights:
        suffixes = _suffixes(len(self.missense))
        networks = zip(suffixes, self.missense, strict=True)
        return {f"missense{suffix}": state_of(head.network) for suffix, head in networks} | {
            f"indels{suffix}": head._asdict()
            for suffix, head in zip(suffixes, self.indels, strict=False)
        }

    def write_trees(self, folder: Path) -> None:
        trees = (getattr(head, name) for head in self.missense for name in TREES)
        for each, file in zip(trees, tree_files(len(self.missense)), strict=True):
            each.save_model(folder / file)

    @classmethod
    def read(cls, folder: Path, count: int, parts: Weights, names: FeatureNames) -> Self:
        heads = cls([], [])
        for suffix in _suffixes(count):
            trees = (xgboost.Booster(model_file=folder / f"{name}{suffix}.ubj") for name in TREES)
            network = Network.restored(parts[f"missense{suffix}"])
            heads.missense.append(MissenseHead(names, network, *trees))
            if weights := parts.get(f"indels{suffix}"):
                heads.indels.append(IndelHead(**weights))
        return heads
