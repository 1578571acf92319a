"""`vcf-annotate precompute train`: trains a model by one of the recipes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import pandas as pd

from annotator.commands import options, say
from annotator.errors import InputError
from annotator.genome.transcripts import Transcripts
from annotator.names import hgvs
from annotator.scoring.tables import SCALE
from annotator.support.files import published
from precompute.commands.shared import shared_options, workbench
from precompute.recipes.catalogue import NAMES, RECIPES
from precompute.recipes.protocol import Labels, Recipe
from precompute.sources.labels import read_labelled, read_scans, read_variants, unplaced
from precompute.training import splits, tracking
from precompute.training.families import Families, read_families

SETTINGS = ("language_model", "epochs", "trials", "esmfold", "msa_transformer")


def _out_of_fold(scored: pd.DataFrame) -> pd.DataFrame:
    changes = [hgvs.describe(change, protein) for protein, change in splits.keys(scored)]
    scores = scored.filter(["score", "with_cadd"]) / SCALE
    table = scored.assign(gene=scored["placed_gene"], hgvsp=changes, **scores)
    return table[["gene", "hgvsp", "family", "fold", "label", *scores]]


def _recipe(name: str, settings: dict[str, Any], others: Sequence[str]) -> Recipe:
    """Gives the recipe with its settings. It must have a use for every option given."""
    if name not in RECIPES:
        raise click.UsageError(f"there is no recipe {name}; choose {NAMES}")
    recipe = RECIPES[name].recipe
    known = {*vars(recipe), *recipe.also_takes}
    if useless := [
        option.replace("_", "-") for option in [*settings, *others] if option not in known
    ]:
        raise click.UsageError(f"the recipe {name} has no use for --{useless[0]}")
    if "model" in others and "language_model" in settings:
        raise click.UsageError("give --model or --language-model, not both")
    return replace(recipe, **settings)


@click.command("train")
@click.argument("labels", type=options.FILE, nargs=-1, required=True)
@click.option("-o", "--output", type=options.NEW_FOLDER, required=True, help="A new folder.")
@click.option("--recipe", "name", default="default", metavar="NAME", help=f"{NAMES}.")
@click.option("--hold-out", type=options.FILE, multiple=True, help="Variants never to train on.")
@click.option("--families", type=options.FILE, help="A table of each gene's family.")
@click.option("--population", type=options.FILE, multiple=True, help="Variants, for calibration.")
@click.option("--scans", type=options.FILE, multiple=True, help="Mutational scans to learn from.")
@click.option("--with-test", is_flag=True, help="Train on the test families too, cross-fitted.")
@click.option("--language-model", help="An ESM to train on: a name or folder.")
@click.option("--epochs", type=click.IntRange(1), help="Of a new autoencoder.")
@click.option("--trials", type=click.IntRange(1), help="Of Optuna, in each fold. [default: 100]")
@click.option("--esmfold", help="Fold wild types and variants with this: a name or folder.")
@click.option("--msa-transformer", help="Its checkpoint: a file or URL.")
@click.option("--mlflow", metavar="URI", help="Log the run to this MLflow tracking store.")
@shared_options
def command(
    labels: Sequence[Path],
    output: Path,
    name: str,
    hold_out: Sequence[Path],
    families: Path | None,
    population: Sequence[Path],
    scans: Sequence[Path],
    with_test: bool,
    mlflow: str | None,
    model: Path | None,
    **rest: Any,
) -> None:
    """Train a model on tables of labelled variants, by the default recipe or by a paper's.

    The default keeps the autoencoder of --model, unless --language-model asks for a new one.
    """
    settings = {key: value for key in SETTINGS if (value := rest.pop(key))}
    others = {"model": model, "population": population, "scans": scans, "with_test": with_test}
    recipe = _recipe(name, settings, [key for key, value in others.items() if value])
    output.mkdir(parents=True, exist_ok=True)
    if any(output.iterdir()):
        raise InputError(f"{output} is not empty; a model needs a new folder")
    log, index = tracking.logger(mlflow) if mlflow else None, Transcripts.of_stores()

    def read(reader: Callable[[Transcripts, Path], pd.DataFrame], path: Path) -> pd.DataFrame:
        table = reader(index, path)
        say(f"{path}: {unplaced(table)}")
        return table

    tables = [read(read_labelled, path) for path in labels]
    groups = Families(index, read_families(families) if families else {}, tables)
    split = splits.Splits(tables, groups, with_test)
    data = Labels(
        split.labelled([read(read_variants, path) for path in hold_out]),
        split.population([read(read_variants, path) for path in population]),
        split.scans([read(read_scans, path) for path in scans]),
        groups,
        base=model,
    )
    trained, scored = RECIPES[name].model.train(recipe, data, workbench(**rest))
    trained.write(output)
    with published(output / "out_of_fold.tsv") as draft:
        _out_of_fold(scored).to_csv(draft, sep="\t", index=False)
    for kind, figures in trained.training.figures.items():
        if "labels" in figures:
            say(f"{kind}: cross-validated AUROC {figures['auroc']} on {figures['labels']:,} labels")
        if "sensitivity" in figures:
            rates = (f"{rate} {figures[rate]}" for rate in ("sensitivity", "specificity"))
            say(f"{kind}: at a score of 0.5, {' and '.join(rates)}")
    if log:
        log(name, vars(recipe), trained.training.figures)
