"""The missense paper's model. CADD enters a second classifier, so `GAE` never depends on it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import click
import numpy as np
import pandas as pd
import xgboost

from annotator.errors import InputError
from annotator.genome.changes import Change, Kind
from annotator.genome.sequences import AMINO_ACIDS
from annotator.scoring.tables import NO_SCORE, to_score
from annotator.support.arrays import Array
from precompute.recipes.by_variant import ENOUGH, Describe, VariantModel, described, enough, figures
from precompute.recipes.danner.autoencoder import Encoder, train_encoder
from precompute.recipes.danner.classifier import shap_values, tune
from precompute.recipes.danner.features import GraphFeatures, Graphs, columns
from precompute.recipes.danner.settings import SHAP_FILE, GraphRecipe
from precompute.recipes.protocol import Labels, Workbench
from precompute.sources.inputs import Input, Inputs, residue_count
from precompute.support.machine import Machine
from precompute.training.fitting import margin
from precompute.training.model_folder import (
    Training,
    checked_card,
    drafted,
    read_training,
    read_weights,
    recipe_of,
    restore,
    state_of,
)

SCORE_COLUMNS = {"GAE": "score", "GAE_CADD": "with_cadd"}


def _table(recipe: GraphRecipe, name: str, features: Array, phred: Array) -> Array:
    """Gives the columns that the classifier of that field reads."""
    table = features[:, np.concatenate(list(columns(recipe).values()))]
    return np.column_stack([table, phred.astype(np.float32)]) if name == "GAE_CADD" else table


def _machine(recipe: GraphRecipe, machine: Machine) -> Machine:
    """Allows ESMFold only one worker, since each would hold 3.5 billion weights."""
    return replace(machine, workers=1) if recipe.esmfold else machine


def _inputs(recipe: GraphRecipe, proteins: Collection[str], bench: Workbench) -> dict[str, Inputs]:
    if bool(bench.structures) == bool(recipe.esmfold):
        raise click.UsageError(
            f"{recipe.name} needs either --structures or training with --esmfold, and not both"
        )
    return bench.inputs(proteins, [Input.STRUCTURE], with_atoms=recipe.graph != "contact")


@dataclass
class GraphModel(VariantModel):
    recipe: GraphRecipe
    encoder: Encoder
    trees: dict[str, xgboost.Booster]  # by field
    training: Training
    shap: list[pd.DataFrame] = field(default_factory=list)  # by family, until it is written

    @property
    def takes_cadd(self) -> bool:
        return "GAE_CADD" in self.trees

    @property
    def reads(self) -> Sequence[Input]:
        return [] if self.recipe.esmfold else [Input.STRUCTURE]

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
        return (Change(i, ref, alt) for i, ref in enumerate(protein) for alt in AMINO_ACIDS)

    def inputs(self, proteins: Collection[str], bench: Workbench) -> dict[str, Inputs]:
        return _inputs(self.recipe, proteins, bench)

    def describer(self, machine: Machine) -> tuple[Describe, Machine]:
        describe = GraphFeatures(Graphs(self.recipe, machine), self.encoder)
        return describe, _machine(self.recipe, machine)

    def scores(self, changes: Sequence[Change], features: Sequence[Array], phred: Array) -> Array:
        stacked, scores = np.stack(features), np.full((len(phred), 2), NO_SCORE)
        for column, name in enumerate(self.trees):
            table = _table(self.recipe, name, stacked, phred)
            scores[:, column] = to_score(margin(self.trees[name], table))
        scores[np.isnan(phred), 1] = NO_SCORE
        return scores

    def write(self, path: Path) -> None:
        card = {"recipe": vars(self.recipe), "node_and_edge_features": self.encoder.features}
        weights = {"autoencoder": state_of(self.encoder)}
        with drafted(path, card, weights, self.training) as draft:
            for name, trees in self.trees.items():
                trees.save_model(draft / f"{name}.ubj")
            if self.shap:
                pd.concat(self.shap).to_csv(draft / SHAP_FILE, sep="\t", index=False)

    @classmethod
    def read(cls, path: Path) -> GraphModel:
        with checked_card(path, ["GAE.ubj"]) as card:
            recipe, (nodes, edges) = GraphRecipe(**card["recipe"]), card["node_and_edge_features"]
            names = [name for name in SCORE_COLUMNS if f"{name}.ubj" in card["checksums"]]
            training = read_training(path, card)
        encoder = Encoder(nodes, edges, recipe.width)
        restore(encoder, read_weights(path)["autoencoder"])
        trees = {name: xgboost.Booster(model_file=path / f"{name}.ubj") for name in names}
        return cls(recipe, encoder, trees, training)

    @classmethod
    def train(
        cls, recipe: GraphRecipe, labels: Labels, bench: Workbench
    ) -> tuple[GraphModel, pd.DataFrame]:
        table = labels.labelled[labels.labelled["kind"] == Kind.MISSENSE]
        inputs = _inputs(recipe, table["protein"].unique().tolist(), bench)
        if not enough(table):
            raise InputError(f"{len(table)} missense labels are too few: {ENOUGH}")
        if labels.base:
            encoder, encoder_figures = kept_encoder(recipe, labels.base)
        else:
            encoder, encoder_figures = new_encoder(recipe, [*inputs.values()], bench)
        describe = GraphFeatures(Graphs(recipe, bench.machine), encoder)
        found = described(table, inputs, describe, _machine(recipe, bench.machine))
        bench.say(f"{len(found):,} of {len(table):,} missense labels lie on a structure")
        model, scored = fit(recipe, encoder, found)
        if not model.takes_cadd:
            bench.say(f"the model will give no GAE_CADD: {ENOUGH} with a `cadd_phred`")
        model.training.figures["autoencoder"] = encoder_figures
        return model, scored


def _by_family(recipe: GraphRecipe, name: str, table: pd.DataFrame, values: Array) -> pd.DataFrame:
    """Sums SHAP values over each embedding, and gives each family's mean and mean size."""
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
    """Fits the classifiers to rows that have `features`, and adds their out-of-fold scores."""
    if not enough(table):
        raise InputError(f"{len(table)} missense labels on a structure are too few: {ENOUGH}")
    model = GraphModel(recipe, encoder, {}, Training.on(table, {}))
    for name, part in ("GAE", table), ("GAE_CADD", table[table["cadd_phred"].notna()]):
        if not enough(part):
            continue
        labels, folds, phred = (part[each].to_numpy() for each in ("label", "fold", "cadd_phred"))
        x = _table(recipe, name, np.stack(part["features"]), phred)
        tuned = tune(x, labels, folds, recipe.trials)
        scores = pd.Series(to_score(tuned.logits), part.index)
        table = table.assign(**{SCORE_COLUMNS[name]: scores})
        model.trees[name] = tuned.trees
        model.training.figures[name] = figures(part["label"], scores) | {"settings": tuned.settings}
        if explain:
            model.shap.append(_by_family(recipe, name, part, shap_values(tuned, x, folds)))
    return model, table


def new_encoder(
    recipe: GraphRecipe, proteins: Sequence[Inputs], bench: Workbench
) -> tuple[Encoder, dict[str, float]]:
    """Trains an autoencoder on the wild types of the proteins."""
    machine = _machine(recipe, bench.machine)
    graphs = machine.map(Graphs(recipe, machine).wild, proteins, residue_count(proteins))
    return train_encoder([each for each in graphs if each], recipe.width, recipe.epochs, bench.say)


def kept_encoder(recipe: GraphRecipe, path: Path) -> tuple[Encoder, dict[str, float]]:
    """Takes the autoencoder of another model, which must be of the same graph and width."""
    if not recipe_of(path).startswith(f"{recipe.graph}-{recipe.width}-"):
        raise InputError(f"{path} has no {recipe.graph}-{recipe.width} autoencoder")
    model = GraphModel.read(path)
    return model.encoder, model.training.figures["autoencoder"]
