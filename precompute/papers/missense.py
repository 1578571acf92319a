"""The missense paper's model. CADD enters a second classifier, so `GAE` never depends on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xgboost

from annotator.arrays import Array
from annotator.errors import InputError
from annotator.protein import AMINO_ACIDS, Change, Kind
from annotator.tables import NO_SCORE, to_score
from precompute.features.inputs import Sources
from precompute.machine import Machine
from precompute.models import folder
from precompute.models.fitting import margin
from precompute.papers import rows
from precompute.papers.autoencoder import Encoder, train_encoder
from precompute.papers.classifier import shap_values, tune
from precompute.papers.graph_features import GraphFeatures, Graphs, columns
from precompute.papers.recipes import RECIPES, SHAP_FILE, GraphRecipe

SCORE_COLUMNS = {"GAE": "score", "GAE_CADD": "with_cadd"}


def _table(recipe: GraphRecipe, name: str, features: Array, phred: Array) -> Array:
    """What the classifier of that field reads."""
    table = features[:, np.concatenate(list(columns(recipe).values()))]
    return np.column_stack([table, phred.astype(np.float32)]) if name == "GAE_CADD" else table


def _machine(recipe: GraphRecipe, machine: Machine) -> Machine:
    """Each worker would hold its own ESMFold, of 3.5 billion weights."""
    return replace(machine, workers=1) if recipe.esmfold else machine


@dataclass
class GraphModel:
    recipe: GraphRecipe
    encoder: Encoder
    trees: dict[str, xgboost.Booster]  # by field
    training: dict[str, Any]
    shap: list[pd.DataFrame] = field(default_factory=list)  # by family, until it is written

    @property
    def takes_cadd(self) -> bool:
        return "GAE_CADD" in self.trees

    @property
    def reads(self) -> list[str]:
        return [] if self.recipe.esmfold else ["a structure"]

    @property
    def method(self) -> str:
        if self.recipe.features == "wild":
            return "from the wild type's graph alone"
        if self.recipe.esmfold:
            return "wild type and variants folded by ESMFold"
        return "variants not folded: the wild type's graph with the residue exchanged"

    def covers(self, change: Change) -> bool:
        return change.kind == Kind.MISSENSE

    def changes(self, protein: str) -> Iterator[Change]:
        """What is scored of a protein that is asked for as a whole."""
        return (Change(i, ref, alt) for i, ref in enumerate(protein) for alt in AMINO_ACIDS)

    def describer(self, machine: Machine, residues: int) -> tuple[rows.Describe, Machine]:
        describe = GraphFeatures(Graphs(self.recipe, machine), self.encoder)
        return describe, _machine(self.recipe, machine)

    def scores(self, changes: Sequence[Change], features: Sequence[Array], phred: Array) -> Array:
        """[variant, (without CADD, with it)]"""
        stacked, scores = np.stack(features), np.full((len(phred), 2), NO_SCORE)
        for column, name in enumerate(self.trees):
            table = _table(self.recipe, name, stacked, phred)
            scores[:, column] = to_score(margin(self.trees[name], table))
        scores[np.isnan(phred), 1] = NO_SCORE
        return scores

    def write(self, path: Path) -> None:
        card = {"recipe": vars(self.recipe), "node_and_edge_features": self.encoder.features}
        weights = {"autoencoder": folder.state_of(self.encoder)}
        with folder.drafted(path, card, weights, self.training) as draft:
            for name, trees in self.trees.items():
                trees.save_model(draft / f"{name}.ubj")
            if self.shap:
                pd.concat(self.shap).to_csv(draft / SHAP_FILE, sep="\t", index=False)

    @classmethod
    def read(cls, path: Path) -> "GraphModel":
        card = folder.read_card(path, ("training", "checksums"), ["GAE.ubj"])
        with folder.opened_card(path) as whole:
            recipe, (nodes, edges) = GraphRecipe(**whole["recipe"]), whole["node_and_edge_features"]
        encoder = Encoder(nodes, edges, recipe.width)
        folder.restore(encoder, folder.read_weights(path)["autoencoder"])
        names = [name for name in SCORE_COLUMNS if f"{name}.ubj" in card["checksums"]]
        trees = {name: xgboost.Booster(model_file=path / f"{name}.ubj") for name in names}
        return cls(recipe, encoder, trees, card["training"])


def _by_family(recipe: GraphRecipe, name: str, table: pd.DataFrame, values: Array) -> pd.DataFrame:
    """SHAP values summed over each embedding: a family's mean, and its mean of their sizes."""
    sizes = {group: len(places) for group, places in columns(recipe).items()}
    sizes |= {"cadd": 1} if name == "GAE_CADD" else {}
    sums = np.add.reduceat(values, np.cumsum([0, *sizes.values()]), axis=1)[:, :-1]
    wide = pd.DataFrame(sums, table["family"], list(sizes)).rename_axis(columns="feature")
    statistics = {"variants": "count", "mean": "mean", "mean_absolute": lambda v: v.abs().mean()}
    long = wide.stack().groupby(["feature", "family"]).agg(**statistics)
    return pd.concat({name: long}, names=["field"]).reset_index()


def fit(
    recipe: GraphRecipe, encoder: Encoder, table: pd.DataFrame, explain: bool = True
) -> tuple[GraphModel, pd.DataFrame]:
    """The model, and the rows, which have `features`, with their out-of-fold scores."""
    if not rows.enough(table):
        raise InputError(f"{len(table)} missense labels on a structure are too few: {rows.ENOUGH}")
    model = GraphModel(recipe, encoder, {}, {})
    for name, part in ("GAE", table), ("GAE_CADD", table[table["cadd_phred"].notna()]):
        if not rows.enough(part):
            continue
        labels, folds, phred = (part[each].to_numpy() for each in ("label", "fold", "cadd_phred"))
        x = _table(recipe, name, np.stack(part["features"]), phred)
        tuned = tune(x, labels, folds, recipe.trials)
        scores = pd.Series(to_score(tuned.logits), part.index)
        table = table.assign(**{SCORE_COLUMNS[name]: scores})
        model.trees[name] = tuned.trees
        model.training[name] = rows.figures(part["label"], scores) | {"settings": tuned.settings}
        if explain:
            model.shap.append(_by_family(recipe, name, part, shap_values(tuned, x, folds)))
    return model, table


def new_encoder(
    recipe: GraphRecipe,
    table: pd.DataFrame,
    sources: Sources,
    machine: Machine,
    say: Callable[[str], None],
) -> tuple[Encoder, dict[str, float]]:
    """Trained on the wild types of the table's proteins."""
    inputs = [*map(sources.inputs, table["protein"].unique())]
    graphs = _machine(recipe, machine).map(Graphs(recipe, machine).wild, inputs)
    return train_encoder([graph for graph in graphs if graph], recipe.width, recipe.epochs, say)


def kept_encoder(recipe: GraphRecipe, path: Path) -> tuple[Encoder, dict[str, float]]:
    theirs = RECIPES.get(folder.recipe_of(path) or "")
    shape = (theirs.graph, theirs.width) if isinstance(theirs, GraphRecipe) else None
    if shape != (recipe.graph, recipe.width):
        raise InputError(f"{path} has no {recipe.graph}-{recipe.width} autoencoder")
    model = GraphModel.read(path)
    return model.encoder, model.training["autoencoder"]


def train(
    recipe: GraphRecipe,
    labelled: pd.DataFrame,
    sources: Sources,
    machine: Machine,
    base: Path | None,
    say: Callable[[str], None],
) -> tuple[GraphModel, pd.DataFrame]:
    """With the autoencoder of the model `base`, or else with a new one."""
    table = labelled[labelled["kind"] == Kind.MISSENSE]
    if not rows.enough(table):
        raise InputError(f"{len(table)} missense labels are too few: {rows.ENOUGH}")
    if base:
        encoder, figures = kept_encoder(recipe, base)
    else:
        encoder, figures = new_encoder(recipe, table, sources, machine, say)
    describe = GraphFeatures(Graphs(recipe, machine), encoder)
    found = rows.described(table, describe, sources, _machine(recipe, machine))
    say(f"{len(found):,} of {len(table):,} missense labels lie on a structure")
    model, scored = fit(recipe, encoder, found)
    if not model.takes_cadd:
        say(f"the model will give no GAE_CADD: {rows.ENOUGH} with a `cadd_phred`")
    model.training["autoencoder"] = figures
    return model, scored
