"""The routines that fit networks and trees, for any recipe."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
import xgboost
from torch import Tensor, nn

from annotator.support.arrays import Array


def margin(trees: xgboost.Booster, table: Array) -> Array:
    """Gives the trees' logit for each row of a table."""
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
    """Adds trees for what the earlier ones and `offset` leave unexplained."""
    settings = {
        "objective": "binary:logistic",
        "base_score": 0.5,
        "eta": 0.14,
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
    """Trains with AdamW, at a rate that rises for a twentieth of the steps and then falls to 0."""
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
