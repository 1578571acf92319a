"""What the recipes that score variant by variant share. Their stores give no evidence points."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from annotator.genome.changes import Change, Kind
from annotator.genome.sequences import OTHER, digest
from annotator.scoring.store import Entry
from annotator.scoring.tables import INDEL_TERMS, NO_POINTS, SCALE, Tables
from annotator.support.arrays import Array
from precompute.recipes.protocol import Destination, Workbench
from precompute.sources.inputs import Input, Inputs, residue_count
from precompute.stores.building import ASKED, Plan
from precompute.stores.parts import Scored
from precompute.stores.selection import Request, Requests
from precompute.stores.writer import Origin
from precompute.support.checksums import checksum
from precompute.support.machine import Machine
from precompute.support.messages import counted, progress
from precompute.training.families import FOLDS
from precompute.training.metrics import THRESHOLDS, measures
from precompute.training.model_folder import CARD, Training
from precompute.training.splits import keys

FEWEST = 3  # labels of each class, in each fold
ENOUGH = f"each of the {FOLDS} folds by family needs {FEWEST} labels of each class"
EMPTY_TABLES = Tables(
    codebooks=np.empty((0, OTHER, 0, OTHER), np.int16),
    indel_weights=np.zeros((len(Kind), INDEL_TERMS)),
    cadd_join=np.empty((0, 2)),
    points=np.full((len(Kind), SCALE + 1), NO_POINTS, np.int8),
)
Describe = Callable[[Inputs], Mapping[Change, Array]]  # gives the features of a protein's variants


class VariantModel(ABC):
    """Gives a model its `plan`, from the way in which it describes and scores single variants."""

    by_variant: ClassVar[bool] = True
    recipe: Any
    training: Training

    @property
    @abstractmethod
    def method(self) -> str:
        """Says how variants are scored, for the store's description."""

    @property
    @abstractmethod
    def reads(self) -> Sequence[Input]: ...

    @abstractmethod
    def covers(self, change: Change) -> bool: ...

    @abstractmethod
    def changes(self, protein: str) -> Iterator[Change]:
        """Gives what is scored of a protein that is asked for as a whole."""

    @abstractmethod
    def inputs(self, proteins: Collection[str], bench: Workbench) -> dict[str, Inputs]: ...

    @abstractmethod
    def describer(self, machine: Machine) -> tuple[Describe, Machine]:
        """Gives the function that describes variants, and as much of the machine as it may use."""

    @abstractmethod
    def scores(self, changes: Sequence[Change], features: Sequence[Array], phred: Array) -> Array:
        """Gives a row for each variant: its score without CADD, and with it."""

    def _within_reach(self, protein: str, request: Request) -> dict[Change, float]:
        asked = request.changes
        if asked is None:
            whole = (change.normalised(protein) for change in self.changes(protein))
            asked = {each: np.nan for each in whole if each.start and each.ref != each.alt}
        return {
            each: asked[each] for each in sorted(asked) if self.covers(each) and each.is_standard
        }

    def plan(self, path: Path, requests: Requests, bench: Workbench, store: Destination) -> Plan:
        wanted = {protein: self._within_reach(protein, each) for protein, each in requests.items()}
        unscored = (set(each.changes or ()) - set(wanted[p]) for p, each in requests.items())
        if others := sum(map(len, unscored)):
            bench.say(f"this model does not score the kind of {counted(others, 'protein change')}")
        proteins = []
        for protein, found in self.inputs([p for p in wanted if wanted[p]], bench).items():
            changes = wanted[protein]
            request = f"{len(changes)} variants, checksum {digest(repr(changes))[:8]}"
            source = f"{found.source}; {self.method}{ASKED}{request}"
            proteins.append(replace(found, source=source, variants=changes))
        describe, machine = self.describer(bench.machine)
        description = (
            f"recipe {self.recipe.name}, model {checksum(path / CARD)[:12]}, {self.method}"
        )
        origin = Origin(EMPTY_TABLES, description, self.training.proteins)
        return Plan(origin, proteins, partial(_score, self, describe), machine, self.reads)


def _score(model: VariantModel, describe: Describe, inputs: Inputs) -> Scored:
    scored = Scored(digest(inputs.sequence), len(inputs.sequence), inputs.source, {})
    if features := describe(inputs):
        phred = np.array([inputs.variants[change] for change in features])
        scores = model.scores([*features], [*features.values()], phred).tolist()
        scored.variants = {c: Entry(*pair) for c, pair in zip(features, scores, strict=True)}
    return scored


def enough(table: pd.DataFrame) -> bool:
    cells = (2 * table["fold"] + table["label"]).to_numpy(int)
    return bool(np.bincount(cells, minlength=2 * FOLDS).min() >= FEWEST)


def described(
    table: pd.DataFrame, inputs: Mapping[str, Inputs], describe: Describe, machine: Machine
) -> pd.DataFrame:
    """Gives the rows that can be described, with their `features`."""
    asked = [
        replace(inputs[protein], variants=dict.fromkeys(changes, np.nan))
        for protein, changes in table.groupby("protein", sort=False)["change"]
    ]
    results = progress(machine.map(describe, asked, residue_count(asked)), len(asked), "features")
    found = {each.sequence: rows for each, rows in zip(asked, results, strict=True)}
    features = [found[protein].get(change) for protein, change in keys(table)]
    table = table.assign(features=pd.Series(features, table.index, object))
    return table[table["features"].notna()]


def figures(labels: pd.Series, scores: pd.Series) -> dict[str, Any]:
    """Gives the measures for a model's card, from scores in ten-thousandths."""
    found = measures(labels.to_numpy(int), scores.to_numpy(float) / SCALE, THRESHOLDS["GAE"])
    rounded = {name: None if np.isnan(value) else round(value, 4) for name, value in found.items()}
    return {"labels": len(labels), "pathogenic": int(labels.sum()), **rounded}
