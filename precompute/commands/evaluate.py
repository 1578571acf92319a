"""`vcf-annotate precompute evaluate`"""

from collections.abc import Sequence
from pathlib import Path

import click

from annotator import options
from annotator.errors import InputError
from precompute import evaluation
from precompute.commands import say
from precompute.labels import held_out_split, read_labelled, unplaced
from precompute.proteins import index_of


@click.command("evaluate")
@click.argument("labels", type=options.FILE)
@options.stores
@click.option("--compare", multiple=True, metavar="COLUMN", help="A column with a peer's scores.")
def command(labels: Path, stores: Sequence[Path], compare: Sequence[str]) -> None:
    """Print AUROCs and evidence levels on a labelled table: on its `test` split, if it has one."""
    table = held_out_split(read_labelled(index_of(stores), labels))
    say(f"{labels}: {unplaced(table)}")
    peers = [name.lower() for name in compare]
    if absent := [name for name in peers if name not in table]:
        raise InputError(f"{labels} has no column {absent[0]}")
    table = evaluation.with_scores(stores, table)
    aurocs = evaluation.summary(table, peers)
    if aurocs.empty:
        raise InputError(f"{labels} has no scored variants of both classes")
    for result in (aurocs, evaluation.evidence(table)):
        click.echo(result.to_csv(sep="\t", index=False, float_format="%.4g"))
