"""SHINE: an elastic net on principal components of the residues that an indel removes or adds."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.linear_model import ElasticNet

from annotator.errors import InputError
from annotator.genome.changes import Change, Kind
from annotator.scoring.tables import NO_SCORE, to_score
from annotator.support.arrays import Array
from precompute.esm.embeddings import Embeddings
from precompute.recipes.by_variant import ENOUGH, Describe, VariantModel, described, enough, figures
from precompute.recipes.protocol import Labels, Workbench
from precompute.recipes.shine.features import ShineFeatures
from precompute.sources.inputs import Input, Inputs
from precompute.support.machine import Machine
from precompute.training.families import FOLDS
from precompute.training.model_folder import (
    Training,
    checked_card,
    drafted,
    read_training,
    read_weights,
)

COMPONENTS = {Kind.DELETION: 100, Kind.INSERTION: 30}
ALPHA, L1_RATIO = 1, 0.1
STEEPNESS = 2  # of the map to 0-1, which takes the regression's 0 to 0.5 and its 1 to 0.88


@dataclass(frozen=True)
class ShineRecipe:
    name: str
    language_model: str
    msa_transformer: str | None = None  # without it, each column's conservation stands in
    also_takes: ClassVar[tuple[str, ...]] = ()


SHINE_RECIPES = [
    ShineRecipe(
        "shine",
        "facebook/esm1b_t33_650M_UR50S",
        "https://dl.fbaipublicfiles.com/fair-esm/models/esm_msa1b_t12_100M_UR50S.pt",
    ),
    ShineRecipe("shine-esm2", "facebook/esm2_t33_650M_UR50D"),
]


def fit_line(table: Array, labels: Array, components: int) -> Array:
    """Fits PCA and the regression, both linear. Gives their joint weights, then the intercept."""
    pca = PCA(min(components, *table.shape), random_state=0).fit(table.astype(float))
    net = ElasticNet(ALPHA, l1_ratio=L1_RATIO).fit(pca.transform(table), 2 * labels - 1)
    weights = net.coef_ @ pca.components_
    return np.r_[weights, net.intercept_ - pca.mean_ @ weights]


def predicted(
    line: Array, features: Sequence[Array], combine: Callable[[Array], Any] = np.max
) -> Array:
    """Gives each indel's value on the scale of the labels, which are -1 and 1."""
    return np.array([combine(residues @ line[:-1] + line[-1]) for residues in features])


def served(line: Array, features: Sequence[Array]) -> Array:
    return to_score(STEEPNESS * predicted(line, features))


@dataclass
class ShineModel(VariantModel):
    recipe: ShineRecipe
    lines: dict[Kind, Array]  # from `fit_line`
    training: Training
    takes_cadd = False
    reads = (Input.ALIGNMENT,)
    method = "deletions from the wild type, insertions from the mutant"

    def covers(self, change: Change) -> bool:
        return change.kind in self.lines

    def changes(self, protein: str) -> Iterator[Change]:
        return (Change(i, residue, "") for i, residue in enumerate(protein))

    def inputs(self, proteins: Collection[str], bench: Workbench) -> dict[str, Inputs]:
        return bench.inputs(proteins, self.reads)

    def describer(self, machine: Machine) -> tuple[Describe, Machine]:
        embeddings = Embeddings.of(self.recipe.language_model, machine)
        return ShineFeatures(embeddings, self.recipe.msa_transformer), machine

    def scores(self, changes: Sequence[Change], features: Sequence[Array], phred: Array) -> Array:
        pairs = zip(changes, features, strict=True)
        scores = [served(self.lines[change.kind], [residues])[0] for change, residues in pairs]
        return np.column_stack([scores, np.full(len(scores), NO_SCORE)])

    def write(self, path: Path) -> None:
        weights = {"lines": {kind.name.lower(): line for kind, line in self.lines.items()}}
        with drafted(path, {"recipe": vars(self.recipe)}, weights, self.training):
            pass

    @classmethod
    def read(cls, path: Path) -> ShineModel:
        with checked_card(path) as card:
            recipe, training = ShineRecipe(**card["recipe"]), read_training(path, card)
        lines = read_weights(path)["lines"]
        return cls(recipe, {Kind[name.upper()]: line for name, line in lines.items()}, training)

    @classmethod
    def train(
        cls, recipe: ShineRecipe, labels: Labels, bench: Workbench
    ) -> tuple[ShineModel, pd.DataFrame]:
        """Trains on indels of one residue. The longer ones only validate."""
        table = labels.labelled
        kinds = [kind for kind in COMPONENTS if enough(single(table[table["kind"] == kind]))]
        if not kinds:
            raise InputError(f"the indels of one residue are too few: {ENOUGH}")
        for kind in (kind for kind in COMPONENTS if kind not in kinds):
            bench.say(f"the model will score no {kind.name.lower()}s: {ENOUGH}, of one residue")
        table = table[table["kind"].isin(kinds)]
        model = cls(recipe, {}, Training.on(table, {}))
        inputs = model.inputs(table["protein"].unique().tolist(), bench)
        table = described(table, inputs, *model.describer(bench.machine))
        scores = [model._fit_kind(kind, table[table["kind"] == kind]) for kind in kinds]
        return model, table.assign(score=pd.concat(scores))

    def _fit_kind(self, kind: Kind, table: pd.DataFrame) -> pd.Series:
        """Fits one kind's line and records its figures. Gives the rows' out-of-fold scores."""
        scores = pd.Series(NO_SCORE, table.index)
        for held in (table["fold"] == fold for fold in range(FOLDS)):
            scores[held] = served(fit_rows(table[~held], kind), table["features"][held])
        self.lines[kind], short = fit_rows(table, kind), single(table).index
        longer = table.index.difference(short)
        for name, rows in (kind.name.lower(), short), (f"longer {kind.name.lower()}", longer):
            if len(rows):
                self.training.figures[name] = figures(table["label"][rows], scores[rows])
        return scores


def single(table: pd.DataFrame) -> pd.DataFrame:
    """Keeps the indels of one residue, on which alone SHINE is trained."""
    return table.loc[[change.size == 1 for change in table["change"]]]


def fit_rows(table: pd.DataFrame, kind: Kind) -> Array:
    table = single(table)
    line = fit_line(np.vstack(table["features"]), table["label"].to_numpy(int), COMPONENTS[kind])
    if not line[:-1].any():
        raise InputError(
            f"the elastic net finds nothing in {len(table)} {kind.name.lower()}s, "
            "and would give all one score"
        )
    return line
