"""What the training of the networks and of the trees shares."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
import xgboost
from torch import Tensor, nn

from annotator.arrays import Array

MEMBERS = 4  # of an ensemble of small networks


def margin(trees: xgboost.Booster, table: Array) -> Array:
    return trees.inplace_predict(table, predict_type="margin", validate_features=False)


def grow(
    trees: xgboost.Booster | None,
    table: Array,
    labels: Array,
    weights: Array,
    offset: Array,
    rounds: int,
    depth: int,
    columns: float,
) -> xgboost.Booster:
    """More trees, for what the earlier ones and `offset` leave unexplained."""
    settings = {
        "objective": "binary:logistic",
        "base_score": 0.5,
        "eta": 0.08,
        "max_depth": depth,
        "subsample": 0.7,
        "colsample_bytree": columns,
        "min_child_weight": 10,
        "reg_lambda": 30,
        "max_bin": 32,
        "seed": trees.num_boosted_rounds() if trees else 0,
    }
    data = xgboost.QuantileDMatrix(table, labels, weight=weights, base_margin=offset, max_bin=32)
    return xgboost.train(settings, data, rounds, xgb_model=trees)


def batches(rows: int, epochs: int, size: int) -> list[Array]:
    rng = np.random.default_rng(0)
    order = np.concatenate([rng.permutation(rows) for _ in range(epochs)])
    return np.array_split(order, len(order) // size + 1)


def optimise(
    model: nn.Module,
    batches: Sequence[Array],
    loss: Callable[[Array], Tensor],
    rate: float,
    decay: float,
) -> None:
    """AdamW, at a rate that rises for a twentieth of the steps and then falls to nothing."""
    optimiser = torch.optim.AdamW(
        model.parameters(), rate, (0.9, 0.98), weight_decay=decay, fused=True
    )
    model.train()
    for step, batch in enumerate(batches):
        done = (step + 0.5) / len(batches)
        optimiser.param_groups[0]["lr"] = rate * min(20 * done, 1 - done)
        optimiser.zero_grad()
        loss(batch).backward()
        optimiser.step()
    model.eval().requires_grad_(False)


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
    """One for each member of the ensemble, along the first axis."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(MEMBERS, inputs, outputs) / (3 * inputs) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(MEMBERS, 1, outputs))

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x.expand(MEMBERS, -1, -1), self.weight)
