"""The missense paper's table: python -m benchmarks.missense_paper ../shared/data OUT models

Each recipe's model and test scores are kept in OUT, and a second run goes on after the last.
"""

from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from pathlib import Path

import click
import numpy as np
import pandas as pd

from annotator.files import published
from annotator.tables import NO_SCORE, SCALE
from benchmarks.accuracy import show
from precompute.features.inputs import Sources
from precompute.labels import held_out_split, read_labelled, read_table
from precompute.machine import Machine
from precompute.metrics import assess
from precompute.models.folder import CARD
from precompute.papers import missense, rows
from precompute.papers.autoencoder import train_encoder
from precompute.papers.graph_features import GraphFeatures, Graphs
from precompute.papers.graphs import residue_graph
from precompute.papers.recipes import RECIPES, SHAP_FILE, GraphRecipe
from precompute.proteins import index_of
from precompute.report import shap_summary
from precompute.sources.structures import read_structures
from precompute.training import splits

FROM_ESMFOLD = "residue-128-wild"
_SIX = [f"{width}-{each}" for width in (128, 256) for each in ("pooled", "node", "both")]
TABLES = {
    "models": [*(f"residue-{each}" for each in _SIX), "atomic-128-pooled", FROM_ESMFOLD],
    "contacts": [f"contact-{each}" for each in (*_SIX[:3], "128-wild", *_SIX[3:])],
}
STRUCTURES = {"models": "structures/models.tar.xz", "contacts": "structures/contacts.h5"}
EXPLAINED = "128-both"
say = partial(print, flush=True)


class Benchmark:
    def __init__(self, data: Path, out: Path, structures: str, every: int, workers: int) -> None:
        self.data, self.out, self.machine = data, out, Machine(workers=workers)
        table = read_labelled(index_of([]), data / "missense/clinvar.tsv.gz")
        test = splits.usable(held_out_split(table))
        test = test.assign(fold=-1)
        table = pd.concat([splits.training_rows([table], [], {}), test], ignore_index=True)
        genes = table["placed_gene"].unique()[::every]
        if structures == "models":
            genes = {*genes} & {*read_table(data / "structures/models.tsv", ["gene"])["gene"]}
        self.table = table[table["placed_gene"].isin(genes)]
        self.sources = Sources([data / STRUCTURES[structures]], [], say, structures == "models")
        self.sources.inputs = cache(self.sources.inputs)

    def _encoder(self, recipe: GraphRecipe, done: list[Path]) -> tuple:
        if done:
            return missense.kept_encoder(recipe, done[0])
        if recipe.name != FROM_ESMFOLD:
            train = self.table[self.table["fold"] >= 0]
            return missense.new_encoder(recipe, train, self.sources, self.machine, say)
        # As in the paper, this row's autoencoder has seen only ESMFold's structures.
        folded = read_structures(self.data / "structures/esmfold_samples.tar.xz", say, True)
        graphs = [residue_graph(each.sequence, each.atoms) for each in folded]
        return train_encoder(graphs, recipe.width, recipe.epochs, say)

    def run(self, recipes: list[GraphRecipe]) -> None:
        """Of recipes that share an autoencoder, and so their features."""
        done = [self.out / each.name for each in recipes if (self.out / each.name / CARD).exists()]
        encoder, figures = self._encoder(recipes[0], done)
        describe = GraphFeatures(Graphs(recipes[0], self.machine), encoder)
        table = rows.described(self.table, describe, self.sources, self.machine)
        train, test = table[table["fold"] >= 0], table[table["fold"] < 0]
        for recipe in (each for each in recipes if self.out / each.name not in done):
            model, _ = missense.fit(recipe, encoder, train, recipe.name.endswith(EXPLAINED))
            model.training["autoencoder"] = figures
            phred = test["cadd_phred"].to_numpy()
            scores = model.scores(test["change"], test["features"].tolist(), phred)
            gae, with_cadd = np.where(scores == NO_SCORE, np.nan, scores / SCALE).T
            scored = test[["placed_gene", "label", "cadd_phred"]].assign(
                GAE=gae, GAE_CADD=with_cadd
            )
            with published(self.out / f"{recipe.name}.tsv") as draft:
                scored.to_csv(draft, sep="\t", index=False)
            model.write(self.out / recipe.name)
            say(f"{recipe.name} is done")


def report(out: Path, names: list[str]) -> None:
    results, encoders = [], []
    for name in names:
        test, model = (
            pd.read_csv(out / f"{name}.tsv", sep="\t"),
            missense.GraphModel.read(out / name),
        )
        encoders.append({"recipe": name, **model.training["autoencoder"]})
        found = pd.concat(assess(test, c)[0] for c in (["GAE"], ["cadd_phred", "GAE_CADD"]))
        for score, part in found.set_index("measure").groupby("score"):
            folds = model.training.get(score, {})
            results.append(
                {"score": score, "recipe": name, "trials": model.recipe.trials}
                | {"trained": folds.get("labels"), "cross_validated": folds.get("auroc")}
                | part.loc["auroc", ["rows", "value", "low", "high"]]
                .rename({"value": "auroc"})
                .to_dict()
                | part["value"].filter(["mcc", "delong_p"]).to_dict()
            )
        if name.endswith(EXPLAINED):
            show(f"SHAP of {name}", shap_summary(pd.read_csv(out / name / SHAP_FILE, sep="\t")))
    show("Autoencoders", pd.DataFrame(encoders).drop_duplicates(["auroc"]))
    show("Test families", pd.DataFrame(results).sort_values("score", kind="stable"))


@click.command()
@click.argument("data", type=Path)
@click.argument("out", type=Path)
@click.argument("structures", type=click.Choice(list(TABLES)))
@click.option("--only", default="", help="Recipes whose names hold this.")
@click.option("--trials", default=100)
@click.option("--every", default=1, help="Use only every so-manyth gene, for a trial run.")
@click.option("--workers", default=1)
def main(
    data: Path, out: Path, structures: str, only: str, trials: int, every: int, workers: int
) -> None:
    out.mkdir(parents=True, exist_ok=True)
    names = [name for name in TABLES[structures] if only in name]
    recipes = [replace(RECIPES[name], trials=trials) for name in names]
    benchmark = cache(lambda: Benchmark(data, out, structures, every, workers))
    for _, group in groupby(recipes, lambda r: (r.graph, r.width, r.name == FROM_ESMFOLD)):
        group = list(group)
        if not all((out / each.name / CARD).exists() for each in group):
            benchmark().run(group)
    report(out, names)


if __name__ == "__main__":
    main()
