"""`vcf-annotate precompute build`"""

import re
from collections.abc import Sequence
from pathlib import Path

import click

from annotator import options
from precompute import proteins
from precompute.build import build
from precompute.commands import feature_options, say
from precompute.features.inputs import Sources
from precompute.machine import Machine, choose_device
from precompute.models.model import PACKAGED_MODEL


def _shard(context: click.Context, option: click.Parameter, text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("write it as 3/16: a number from 1, and how many there are")
    return int(match[1]) - 1, int(match[2])


@click.command("build")
@click.option("--store", type=options.NEW_FOLDER, required=True, help="To make, or to add to.")
@click.option("--genes", type=options.FILE, help="Score these genes or transcripts.")
@click.option("--fasta", type=options.FILE, help="Score these proteins.")
@click.option("--vcf", type=options.FILE, help="Score the proteins that this file lacks.")
@click.option("--assembly", type=options.ASSEMBLY, help="Of --vcf. [default: recognised]")
@feature_options
@click.option("--shard", default="1/1", callback=_shard, metavar="I/N", help="Do only a share.")
@click.option("--scores-only", is_flag=True, help="Leave out the structure embeddings.")
def command(
    store: Path,
    genes: Path | None,
    fasta: Path | None,
    vcf: Path | None,
    assembly: str | None,
    structures: Sequence[Path],
    alignments: Sequence[Path],
    model: Path | None,
    cache: Path | None,
    device: str,
    workers: int,
    shard: tuple[int, int],
    scores_only: bool,
) -> None:
    """Score proteins into a store: those chosen, or else all of its own index or of MANE.

    Run the same command again to go on after a stop.
    """
    if sum(map(bool, (genes, fasta, vcf))) > 1:
        raise click.UsageError("give only one of --genes, --fasta and --vcf")
    if genes:
        chosen = proteins.of_genes(store, genes)
    elif fasta:
        chosen = proteins.of_fasta(fasta)
    else:
        chosen = proteins.of_vcf(store, vcf, assembly) if vcf else proteins.of_index(store)
    machine = Machine(choose_device(device), workers, cache)
    sources = Sources(structures, alignments, say)
    say(build(store, chosen, sources, model or PACKAGED_MODEL, machine, shard, not scores_only))
