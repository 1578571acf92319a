"""What the training of both papers' recipes shares: labelled rows, their features and figures."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotator.arrays import Array
from annotator.protein import Change
from annotator.tables import SCALE
from precompute.features.inputs import Inputs, Sources
from precompute.machine import Machine
from precompute.metrics import THRESHOLDS, measures
from precompute.training.splits import FOLDS, keys
from precompute.workers import progress

FEWEST = 3  # labels of each class, in each fold
ENOUGH = f"each of the {FOLDS} folds by family needs {FEWEST} labels of each class"
Describe = Callable[[Inputs], Mapping[Change, Array]]


def enough(table: pd.DataFrame) -> bool:
    cells = (2 * table["fold"] + table["label"]).to_numpy(int)
    return bool(np.bincount(cells, minlength=2 * FOLDS).min() >= FEWEST)


def described(
    table: pd.DataFrame, describe: Describe, sources: Sources, machine: Machine
) -> pd.DataFrame:
    """The rows that can be described, with their `features`."""
    inputs = [
        replace(sources.inputs(protein), variants=dict.fromkeys(changes, np.nan))
        for protein, changes in table.groupby("protein", sort=False)["change"]
    ]
    results = progress(machine.map(describe, inputs), len(inputs), "features")
    found = {each.sequence: rows for each, rows in zip(inputs, results, strict=True)}
    features = [found[protein].get(change) for protein, change in keys(table)]
    table = table.assign(features=pd.Series(features, table.index, object))
    return table[table["features"].notna()]


def figures(labels: pd.Series, scores: pd.Series) -> dict[str, Any]:
    """Of scores as a store holds them."""
    found = measures(labels.to_numpy(int), scores.to_numpy(float) / SCALE, THRESHOLDS["GAE"])
    rounded = {name: None if np.isnan(value) else round(value, 4) for name, value in found.items()}
    return {"labels": len(labels), "pathogenic": int(labels.sum()), **rounded}
