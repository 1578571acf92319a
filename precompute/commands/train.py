"""`vcf-annotate precompute train`"""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import click
import pandas as pd

from annotator import hgvs, options
from annotator.errors import InputError
from annotator.files import published
from annotator.tables import SCALE
from annotator.transcripts import Transcripts
from precompute import tracking
from precompute.commands import say
from precompute.commands.shared import Shared, shared_options
from precompute.features.describer import Describer
from precompute.labels import read_labelled, read_variants, unplaced
from precompute.models.model import PACKAGED_MODEL, Model
from precompute.papers import missense, shine
from precompute.papers.recipes import NAMES, RECIPES, GraphRecipe, Recipe
from precompute.proteins import index_of
from precompute.training import splits
from precompute.training.train import Trainer, check_labels

SETTINGS = ("language_model", "epochs", "trials", "esmfold", "msa_transformer")


def _out_of_fold(scored: pd.DataFrame) -> pd.DataFrame:
    changes = [hgvs.describe(change, protein) for protein, change in splits.keys(scored)]
    scores = scored.filter(["score", "with_cadd"]) / SCALE
    table = scored.assign(gene=scored["placed_gene"], hgvsp=changes, **scores)
    return table[["gene", "hgvsp", "family", "fold", "label", *scores]]


def _recipe(name: str, settings: dict[str, Any], given: Sequence[str]) -> Recipe | None:
    """None for the default. `given` are the other options that not every recipe has."""
    if name != "default" and name not in RECIPES:
        raise click.UsageError(f"there is no recipe {name}; choose default, {NAMES}")
    recipe = RECIPES.get(name)
    known = (
        [f.name for f in fields(recipe)] if recipe else ["language_model", "epochs", "population"]
    )
    if not recipe or isinstance(recipe, GraphRecipe):
        known.append("model")
    for option in (option for option in [*settings, *given] if option not in known):
        raise click.UsageError(f"the recipe {name} has no use for --{option.replace('_', '-')}")
    if "model" in given and "language_model" in settings:
        raise click.UsageError("give --model or --language-model, not both")
    return replace(recipe, **settings) if recipe else None


def _default(
    labelled: pd.DataFrame,
    unlabelled: Sequence[pd.DataFrame],
    shared: Shared,
    language_model: str | None = None,
    epochs: int = 2,
) -> tuple[Model, pd.DataFrame]:
    check_labels(labelled)
    proteins = labelled["protein"].unique().tolist()
    base = None if language_model else Model.read(shared.model or PACKAGED_MODEL)
    name = base.language_model if base else str(language_model)
    describer = Describer(shared.machine.embeddings(name, sum(map(len, proteins))))
    trainer = Trainer(shared.sources(), describer, shared.machine, say)
    autoencoder = base.autoencoder if base else trainer.autoencoder(proteins, epochs)
    return trainer.model(labelled, unlabelled, autoencoder)


@click.command("train")
@click.argument("labels", type=options.FILE, nargs=-1, required=True)
@click.option("-o", "--output", type=options.NEW_FOLDER, required=True, help="A new folder.")
@click.option("--recipe", "name", default="default", metavar="NAME", help=f"default, {NAMES}.")
@click.option("--hold-out", type=options.FILE, multiple=True, help="Variants never to train on.")
@click.option("--families", type=options.FILE, help="A table of each gene's family.")
@click.option("--population", type=options.FILE, multiple=True, help="Variants, for calibration.")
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
    mlflow: str | None,
    **rest: Any,
) -> None:
    """Train a model on tables of labelled variants, by the default recipe or by a paper's.

    The default keeps the autoencoder of --model, unless --language-model asks for a new one.
    """
    settings = {key: value for key in SETTINGS if (value := rest.pop(key))}
    shared = Shared(**rest)
    given = [key for key, value in (("model", shared.model), ("population", population)) if value]
    recipe = _recipe(name, settings, given)
    output.mkdir(parents=True, exist_ok=True)
    if any(output.iterdir()):
        raise InputError(f"{output} is not empty; a model needs a new folder")
    log, index = tracking.logger(mlflow) if mlflow else None, index_of([])

    def read(reader: Callable[[Transcripts, Path], pd.DataFrame], path: Path) -> pd.DataFrame:
        table = reader(index, path)
        say(f"{path}: {unplaced(table)}")
        return table

    labelled = splits.training_rows(
        [read(read_labelled, path) for path in labels],
        [read(read_variants, path) for path in hold_out],
        splits.read_families(families) if families else {},
    )
    trained: Model | missense.GraphModel | shine.ShineModel
    if recipe is None:
        unlabelled = [read(read_variants, path) for path in population]
        trained, scored = _default(labelled, unlabelled, shared, **settings)
    elif isinstance(recipe, GraphRecipe):
        sources = shared.sources(recipe)
        trained, scored = missense.train(
            recipe, labelled, sources, shared.machine, shared.model, say
        )
    else:
        trained, scored = shine.train(recipe, labelled, shared.sources(recipe), shared.machine, say)
    trained.write(output)
    with published(output / "out_of_fold.tsv") as draft:
        _out_of_fold(scored).to_csv(draft, sep="\t", index=False)
    for kind, figures in trained.training.items():
        if "labels" in figures:
            say(f"{kind}: cross-validated AUROC {figures['auroc']} on {figures['labels']:,} labels")
        if "sensitivity" in figures:
            rates = (f"{rate} {figures[rate]}" for rate in ("sensitivity", "specificity"))
            say(f"{kind}: at a score of 0.5, {' and '.join(rates)}")
    if log:
        log(name, vars(recipe) if recipe else settings, trained.training)
