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

from annotator.genome.transcripts import Transcripts
from annotator.scoring.tables import NO_SCORE, SCALE
from annotator.support.files import published
from benchmarks.accuracy import show
from precompute.evaluation.measures import assess
from precompute.evaluation.report import shap_summary
from precompute.recipes.by_variant import described
from precompute.recipes.catalogue import RECIPES
from precompute.recipes.danner import model as missense
from precompute.recipes.danner.autoencoder import train_encoder
from precompute.recipes.danner.features import GraphFeatures, Graphs
from precompute.recipes.danner.graphs import residue_graph
from precompute.recipes.danner.settings import SHAP_FILE, GraphRecipe
from precompute.recipes.protocol import Workbench
from precompute.sources.inputs import Input
from precompute.sources.label_tables import read_table
from precompute.sources.labels import held_out_split, read_labelled
from precompute.sources.structures import read_structures
from precompute.support.machine import Machine
from precompute.training import splits
from precompute.training.families import Families
from precompute.training.model_folder import CARD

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
        self.bench = Workbench([data / STRUCTURES[structures]], [], self.machine, say)
        index = Transcripts.of_stores()
        table = read_labelled(index, data / "missense/clinvar.tsv.gz")
        test = splits.usable(held_out_split(table))
        test = test.assign(fold=-1)
        train = splits.Splits([table], Families(index, {}, [table])).labelled()
        table = pd.concat([train, test], ignore_index=True)
        genes = table["placed_gene"].unique()[::every]
        if structures == "models":
            genes = {*genes} & {*read_table(data / "structures/models.tsv", ["gene"])["gene"]}
        self.table = table[table["placed_gene"].isin(genes)]
        proteins = self.table["protein"].unique().tolist()
        self.inputs = self.bench.inputs(proteins, [Input.STRUCTURE], structures == "models")

    def _encoder(self, recipe: GraphRecipe, done: list[Path]) -> tuple:
        if done:
            return missense.kept_encoder(recipe, done[0])
        if recipe.name != FROM_ESMFOLD:
            train = self.table[self.table["fold"] >= 0]
            return missense.new_encoder(
                recipe, [self.inputs[p] for p in train["protein"].unique()], self.bench
            )
        # As in the paper, this row's autoencoder has seen only ESMFold's structures.
        folded = read_structures(self.data / "structures/esmfold_samples.tar.xz", say, True)
        graphs = [residue_graph(each.sequence, each.atoms) for each in folded]
        return train_encoder(graphs, recipe.width, recipe.epochs, say)

    def run(self, recipes: list[GraphRecipe]) -> None:
        """Of recipes that share an autoencoder, and so their features."""
        done = [self.out / each.name for each in recipes if (self.out / each.name / CARD).exists()]
        encoder, figures = self._encoder(recipes[0], done)
        describe = GraphFeatures(Graphs(recipes[0], self.machine), encoder)
        table = described(self.table, self.inputs, describe, self.machine)
        train, test = table[table["fold"] >= 0], table[table["fold"] < 0]
        for recipe in (each for each in recipes if self.out / each.name not in done):
            model, _ = missense.fit(recipe, encoder, train, recipe.name.endswith(EXPLAINED))
            model.training.figures["autoencoder"] = figures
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
        encoders.append({"recipe": name, **model.training.figures["autoencoder"]})
        found = pd.concat(assess(test, c)[0] for c in (["GAE"], ["cadd_phred", "GAE_CADD"]))
        for score, part in found.set_index("measure").groupby("score"):
            folds = model.training.figures.get(score, {})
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
    recipes = [replace(RECIPES[name].recipe, trials=trials) for name in names]
    benchmark = cache(lambda: Benchmark(data, out, structures, every, workers))
    for _, group in groupby(recipes, lambda r: (r.graph, r.width, r.name == FROM_ESMFOLD)):
        group = list(group)
        if not all((out / each.name / CARD).exists() for each in group):
            benchmark().run(group)
    report(out, names)


if __name__ == "__main__":
    main()
