"""`vcf-annotate precompute build`: scores proteins into a store."""

import re
from pathlib import Path
from typing import Any

import click

from annotator.commands import options, say
from annotator.genome.transcripts import Transcripts
from precompute.commands.shared import shared_options, workbench
from precompute.recipes.catalogue import read_model
from precompute.recipes.default.model import PACKAGED_MODEL
from precompute.recipes.protocol import Destination
from precompute.stores.building import build
from precompute.stores.selection import Selection


def _shard(context: click.Context, option: click.Parameter, text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("write it as 3/16: a number from 1, and how many there are")
    return int(match[1]), int(match[2])


@click.command("build")
@click.option("--store", type=options.NEW_FOLDER, required=True, help="To make, or to add to.")
@click.option("--genes", type=options.FILE, help="Score these genes or transcripts.")
@click.option("--fasta", type=options.FILE, help="Score these proteins.")
@click.option("--vcf", type=options.FILE, help="Score what this file needs.")
@click.option("--variants", type=options.FILE, help="Score what this table of variants needs.")
@click.option("--assembly", type=options.ASSEMBLY, help="Of --vcf. [default: recognised]")
@click.option("--cadd", type=options.FILE, help="CADD for --vcf, with a paper's missense recipe.")
@shared_options
@click.option("--shard", default="1/1", callback=_shard, metavar="I/N", help="Do only a share.")
@click.option("--scores-only", is_flag=True, help="Leave out the structure embeddings.")
@click.option(
    "--replace-packaged",
    is_flag=True,
    help="Score a packaged protein even without the structure or alignment that the package had.",
)
def command(
    store: Path,
    genes: Path | None,
    fasta: Path | None,
    vcf: Path | None,
    variants: Path | None,
    assembly: str | None,
    cadd: Path | None,
    shard: tuple[int, int],
    scores_only: bool,
    replace_packaged: bool,
    model: Path | None,
    **rest: Any,
) -> None:
    """Score proteins into a store: those chosen, or else all of its own index or of MANE.

    Run the same command again to go on after a stop.
    """
    selection, path = (
        Selection(genes, fasta, vcf, variants, assembly, cadd),
        model or PACKAGED_MODEL,
    )
    if len(selection.files) > 1:
        raise click.UsageError("give only one of --genes, --fasta, --vcf and --variants")
    if assembly and variants:
        raise click.UsageError("--assembly is of --vcf; a table names its own in a `build` column")
    trained = read_model(path)
    if trained.by_variant and not selection.files:
        raise click.UsageError("a paper's recipe needs --genes, --fasta, --vcf or --variants")
    if cadd and not (vcf and trained.takes_cadd):
        raise click.UsageError("--cadd needs --vcf, and a paper's model that was trained with CADD")
    own_shard = selection.shard(*shard)
    requests = own_shard.share(selection.requests(store, trained.by_variant, say))
    destination = Destination(Transcripts.of_stores([store]), wants_embeddings=not scores_only)
    plan = trained.plan(path, requests, workbench(**rest), destination)
    build(store, requests, plan, own_shard, replace_packaged, say)
