"""`vcf-annotate precompute evaluate`: measures scores against labels."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
import pandas as pd

from annotator.commands import options, say
from annotator.errors import InputError
from annotator.spreadsheets import cells
from precompute.evaluation import comparisons, report
from precompute.evaluation.comparisons import measured_scorer, untrained_rows
from precompute.recipes.danner.settings import SHAP_FILE
from precompute.sources.label_tables import column_name, parsed
from precompute.sources.labels import held_out_split, read_labelled, unplaced
from precompute.support.messages import counted


@click.command("evaluate")
@click.argument("labels", type=options.FILE)
@click.option(
    "--store",
    "stores",
    type=options.FOLDER,
    multiple=True,
    help="Measure these alone, and not the packaged store.",
)
@click.option("--compare", multiple=True, metavar="COLUMN", help="A column with a peer's scores.")
@click.option("-o", "--output", type=options.NEW_FOLDER, help="Write more tables, and plots, here.")
@click.option("--shap", type=options.FOLDER, metavar="MODEL", help="Add this model's SHAP values.")
@click.option(
    "--include-trained", is_flag=True, help="Keep the rows in proteins that the model trained on."
)
def command(
    labels: Path,
    stores: Sequence[Path],
    compare: Sequence[str],
    output: Path | None,
    shap: Path | None,
    include_trained: bool,
) -> None:
    """Print AUROCs and evidence levels on a labelled table: on its `test` split, if it has one."""
    if shap and not output:
        raise click.UsageError("--shap needs --output")
    if shap and not (shap / SHAP_FILE).exists():
        raise InputError(f"{shap} has no {SHAP_FILE}: only the missense paper's recipes write one")
    scorer = measured_scorer(stores)
    table = held_out_split(read_labelled(scorer.transcripts, labels))
    say(f"{labels}: {unplaced(table)}")
    if not include_trained:
        untrained = untrained_rows(scorer, table)
        if left_out := len(table) - len(untrained):
            reason = "in proteins that the model was trained on; --include-trained keeps them"
            say(f"left out {counted(left_out, 'row')} {reason}")
        table = untrained
    peers = [*dict.fromkeys(map(column_name, compare))]
    for name in peers:
        if name not in table:
            raise InputError(f"{labels} has no column {name}")
        table[name] = parsed(labels, table[name].map(str), cells.score, np.nan)
    table = comparisons.with_scores(scorer, table)
    aurocs = comparisons.summary(table, peers)
    if aurocs.empty:
        raise InputError(f"{labels} has no scored variants of both classes")
    results = {"auroc.tsv": aurocs, "evidence.tsv": comparisons.evidence(table)}
    for result in results.values():
        click.echo(report.as_text(result))
    if output:
        output.mkdir(parents=True, exist_ok=True)
        for name, result in results.items():
            report.save_table(result, output / name)
        report.write_measures(table, peers, output)
        if shap:
            report.write_shap(pd.read_csv(shap / SHAP_FILE, sep="\t"), output)
