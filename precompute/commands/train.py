"""`vcf-annotate precompute train`"""

from collections.abc import Callable, Sequence
from pathlib import Path

import click
import pandas as pd

from annotator import hgvs, options
from annotator.errors import InputError
from annotator.files import published
from annotator.tables import SCALE
from annotator.transcripts import Transcripts
from precompute.commands import feature_options, say
from precompute.features.describer import Describer
from precompute.features.inputs import Sources
from precompute.labels import read_labelled, read_variants, unplaced
from precompute.machine import Machine, choose_device
from precompute.models.model import PACKAGED_MODEL, Model
from precompute.proteins import index_of
from precompute.training import splits
from precompute.training.train import Trainer, check_labels


def _out_of_fold(scored: pd.DataFrame) -> pd.DataFrame:
    changes = [hgvs.describe(change, protein) for protein, change in splits.keys(scored)]
    table = scored.assign(gene=scored["placed_gene"], hgvsp=changes, score=scored["score"] / SCALE)
    return table[["gene", "hgvsp", "family", "fold", "label", "score"]]


@click.command("train")
@click.argument("labels", type=options.FILE, nargs=-1, required=True)
@click.option("-o", "--output", type=options.NEW_FOLDER, required=True, help="A new folder.")
@click.option("--hold-out", type=options.FILE, multiple=True, help="Variants never to train on.")
@click.option("--families", type=options.FILE, help="A table of each gene's family.")
@click.option("--population", type=options.FILE, multiple=True, help="Variants, for calibration.")
@click.option("--language-model", help="Train a new autoencoder on this ESM-2, a name or folder.")
@click.option("--epochs", type=click.IntRange(1), default=2, help="Of a new autoencoder.")
@feature_options
def command(
    labels: Sequence[Path],
    output: Path,
    hold_out: Sequence[Path],
    families: Path | None,
    population: Sequence[Path],
    language_model: str | None,
    epochs: int,
    structures: Sequence[Path],
    alignments: Sequence[Path],
    model: Path | None,
    cache: Path | None,
    device: str,
    workers: int,
) -> None:
    """Train and calibrate a model on tables of labelled variants.

    It keeps the autoencoder of --model, unless --language-model asks for a new one.
    """
    if model and language_model:
        raise click.UsageError("give --model or --language-model, not both")
    output.mkdir(parents=True, exist_ok=True)
    if any(output.iterdir()):
        raise InputError(f"{output} is not empty; a model needs a new folder")
    machine, index = Machine(choose_device(device), workers, cache), index_of([])

    def read(reader: Callable[[Transcripts, Path], pd.DataFrame], path: Path) -> pd.DataFrame:
        table = reader(index, path)
        say(f"{path}: {unplaced(table)}")
        return table

    labelled = splits.training_rows(
        [read(read_labelled, path) for path in labels],
        [read(read_variants, path) for path in hold_out],
        splits.read_families(families) if families else {},
    )
    check_labels(labelled)
    unlabelled = [read(read_variants, path) for path in population]
    proteins = labelled["protein"].unique().tolist()
    base = None if language_model else Model.read(model or PACKAGED_MODEL)
    name = base.language_model if base else str(language_model)
    describer = Describer(machine.embeddings(name, sum(map(len, proteins))))
    trainer = Trainer(Sources(structures, alignments, say), describer, machine, say)
    autoencoder = base.autoencoder if base else trainer.autoencoder(proteins, epochs)
    trained, scored = trainer.model(labelled, unlabelled, autoencoder)
    trained.write(output.resolve())
    with published(output / "out_of_fold.tsv") as draft:
        _out_of_fold(scored).to_csv(draft, sep="\t", index=False)
    for kind, figures in trained.training.items():
        say(f"{kind}: cross-validated AUROC {figures['auroc']} on {figures['labels']:,} labels")
