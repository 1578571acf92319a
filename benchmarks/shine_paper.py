"""SHINE's tables and comparisons: python -m benchmarks.shine_paper ../shared/data OUT deletion

The features are kept in OUT. With --cache, a run that was stopped repeats no language-model pass.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR
from xgboost import XGBClassifier

from annotator.commands import say
from annotator.genome.changes import Kind
from annotator.genome.transcripts import Transcripts
from annotator.scoring.tables import SCALE
from annotator.support import hdf5
from annotator.support.arrays import Array
from benchmarks.accuracy import show
from benchmarks.packaged import gene_families
from precompute.evaluation.measures import assess
from precompute.recipes.by_variant import described
from precompute.recipes.catalogue import RECIPES
from precompute.recipes.conservation import Sites
from precompute.recipes.default.contact_graph import Graph
from precompute.recipes.protocol import Workbench
from precompute.recipes.shine import model as shine
from precompute.recipes.shine.model import ShineRecipe
from precompute.sources.labels import read_labelled
from precompute.sources.structures import read_structures
from precompute.support.machine import Machine, choose_device
from precompute.training import splits
from precompute.training.families import FOLDS, Families
from precompute.training.metrics import auroc
from precompute.training.model_folder import Training

MSA_WIDTH = 768
LEARNERS = {
    "random forest": partial(RandomForestClassifier, random_state=0),
    "support vectors": SVR,
    "gradient boosting": partial(XGBClassifier, max_depth=3, learning_rate=0.1),
}
Learner = Callable[[Array, Array, Array], Array]  # a table and its labels, and the rows to score


def labelled(data: Path, kind: Kind, every: int = 1) -> pd.DataFrame:
    """The training table, and the two tests without what is in it, by `part`."""
    index, families = Transcripts.of_stores(), dict(gene_families(data).to_numpy())
    tables = [read_labelled(index, data / "indels/shine_train.tsv.gz")]
    train = splits.Splits(tables, Families(index, families, tables)).labelled()
    parts, seen = [train.assign(part="train")], set(splits.keys(train))
    for name in ("ndd_test_sample", "hotspot_test"):
        test = splits.usable(read_labelled(index, data / f"indels/shine_{name}.tsv.gz"))
        test = test[test["in_shine_train"] == "0"]
        parts.append(test.loc[[key not in seen for key in splits.keys(test)]].assign(part=name))
    table = pd.concat(parts, ignore_index=True)
    table = table[table["kind"] == kind]
    table = table.assign(length=[change.size for change in table["change"]])
    longer = table.query("part == 'train' and length > 1").index
    return table.drop(longer.difference(longer[::every]))


def cross_validated(table: pd.DataFrame, learner: Learner, columns: slice = slice(None)) -> float:
    x, labels = np.vstack(table["features"])[:, columns], table["label"].to_numpy(int)
    scores = np.empty(len(x))
    for held in (table["fold"].to_numpy() == fold for fold in range(FOLDS)):
        scores[held] = learner(x[~held], labels[~held], x[held])
    return auroc(labels, scores)


def elastic_net(components: int, x: Array, labels: Array, asked: Array) -> Array:
    return shine.predicted(shine.fit_line(x, labels, components), asked[:, None])


def rival(make: Callable, components: int, x: Array, labels: Array, asked: Array) -> Array:
    steps = make_pipeline(PCA(components, random_state=0), make()).fit(x, labels)
    return steps.predict(asked) if make is SVR else steps.predict_proba(asked)[:, 1]


def choices(single: pd.DataFrame, components: int, aligned: int) -> pd.DataFrame:
    net = partial(elastic_net, components)
    found = {
        "elastic net": cross_validated(single, net),
        "language model alone": cross_validated(single, net, slice(-aligned)),
        "alignment alone": cross_validated(single, net, slice(-aligned, None)),
    }
    for name, make in LEARNERS.items():
        found[name] = cross_validated(single, partial(rival, make, components))
    for count in (10, 30, 50, 100, 200):
        found[f"{count} components"] = cross_validated(single, partial(elastic_net, count))
    return pd.Series(found, name="auroc").reset_index()


def tests(table: pd.DataFrame) -> pd.DataFrame:
    results = []
    for name, test in table[table["part"] != "train"].groupby("part"):
        for longest in (np.inf, 3, 1):
            found = assess(test[test["length"] <= longest], ["SHINE", "length"])[0]
            if len(found):
                ours, length = (
                    p.set_index("measure") for _, p in found.groupby("score", sort=False)
                )
                results.append(
                    {"test": name, "longest": longest, **ours.loc["auroc"].drop("score")}
                    | {"balanced_accuracy": ours["value"]["balanced_accuracy"]}
                    | {"rank_sum_p": f"{ours['value']['rank_sum_p']:.0e}"}
                    | {"length": length["value"]["auroc"], "delong_p": length["value"]["delong_p"]}
                )
    return pd.DataFrame(results)


def against_structure(single: pd.DataFrame, data: Path) -> pd.DataFrame:
    """Spearman's correlation of the first components with what contact graphs show of a residue."""
    contacts = {
        s.sequence: s.contacts for s in read_structures(data / "structures/contacts.h5", print)
    }
    components = PCA(3, random_state=0).fit_transform(np.vstack(single["features"]))
    found = []
    for (protein, change), values in zip(splits.keys(single), components, strict=True):
        if protein in contacts:
            site = change.start - (change.kind == Kind.INSERTION)
            shape = Graph(len(protein), contacts[protein]).shape()
            helix = shape.four_before[site] * shape.four_after[site]
            found.append([*values, shape.contacts[site], shape.distant_contacts[site] == 0, helix])
    table = pd.DataFrame(found, columns=[1, 2, 3, "contacts", "no distant contact", "helix"])
    return (
        table.corr("spearman").iloc[:3, 3:].assign(rows=len(table)).reset_index(names="component")
    )


@click.command()
@click.argument("data", type=Path)
@click.argument("out", type=Path)
@click.argument("kind", type=click.Choice(Kind, case_sensitive=False))
@click.option("--language-model", default=RECIPES["shine-esm2"].recipe.language_model)
@click.option("--msa-transformer", help="In place of the alignment's conservation.")
@click.option("--cache", type=Path)
@click.option("--every", default=1, help="Validate on only every so-manyth longer indel.")
@click.option("--workers", default=1)
def main(
    data: Path, out: Path, kind: Kind, cache: Path | None, every: int, workers: int, **weights: str
) -> None:
    table, recipe = labelled(data, kind, every), ShineRecipe("shine", **weights)
    name = "-".join(
        Path(each).name
        for each in (kind.name.lower(), recipe.language_model, recipe.msa_transformer)
        if each
    )
    if not (path := out / f"{name}-{every}.h5").exists():
        out.mkdir(parents=True, exist_ok=True)
        machine = Machine(choose_device("auto"), workers, cache)
        bench = Workbench([], [data / "alignments/mammals.tar.xz"], machine, say)
        model = shine.ShineModel(recipe, {}, Training({}))
        inputs = model.inputs(table["protein"].unique().tolist(), bench)
        found = described(table, inputs, *model.describer(machine))
        hdf5.write(path, {"features": np.vstack(found["features"])})
    features = np.split(hdf5.File(path)["features"], table["length"].cumsum().to_numpy()[:-1])
    table = table.assign(features=pd.Series(features, table.index, object))

    train, components = table[table["part"] == "train"], shine.COMPONENTS[kind]
    single, longer = train[train["length"] == 1], train[train["length"] > 1]
    aligned = MSA_WIDTH if recipe.msa_transformer else len(Sites._fields)
    show(f"{len(single)} of one residue, by family", choices(single, components, aligned))
    line = shine.fit_rows(single, kind)
    combined = {
        each.__name__: auroc(
            longer["label"].to_numpy(int), shine.predicted(line, longer["features"], each)
        )
        for each in (np.max, np.mean, np.sum)
    }
    show(f"{len(longer)} longer ones", pd.DataFrame([combined]))
    scores = shine.served(line, table["features"]) / SCALE
    show("Tests", tests(table.assign(SHINE=scores)))
    show("Components against structure", against_structure(single, data))


if __name__ == "__main__":
    main()
