"""`vcf-annotate precompute build`"""

import re
from pathlib import Path
from typing import Any

import click

from annotator import options
from precompute import proteins
from precompute.build import build, default_plan
from precompute.commands import say
from precompute.commands.shared import Shared, shared_options
from precompute.models.folder import recipe_of
from precompute.models.model import PACKAGED_MODEL
from precompute.papers import entries, wanted
from precompute.stores import stored_residues


def _shard(context: click.Context, option: click.Parameter, text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("write it as 3/16: a number from 1, and how many there are")
    return int(match[1]) - 1, int(match[2])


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
    **rest: Any,
) -> None:
    """Score proteins into a store: those chosen, or else all of its own index or of MANE.

    Run the same command again to go on after a stop.
    """
    shared, choices = Shared(**rest), sum(map(bool, (genes, fasta, vcf, variants)))
    path = shared.model or PACKAGED_MODEL
    paper = entries.read_model(path) if shared.model and recipe_of(path) else None
    if choices > 1:
        raise click.UsageError("give only one of --genes, --fasta, --vcf and --variants")
    if paper and not choices:
        raise click.UsageError("a paper's recipe needs --genes, --fasta, --vcf or --variants")
    if assembly and variants:
        raise click.UsageError("--assembly is of --vcf; a table names its own in a `build` column")
    if cadd and not (vcf and paper and paper.takes_cadd):
        raise click.UsageError("--cadd needs --vcf, and a paper's model that was trained with CADD")
    asked = None
    if variants:
        asked = wanted.in_table(store, variants, say)
    elif vcf and paper:
        asked = wanted.in_vcf(store, vcf, assembly, cadd)
    if asked is not None:
        chosen: proteins.Proteins = {protein: [] for protein in asked}
    elif genes:
        chosen = proteins.of_genes(store, genes)
    elif fasta:
        chosen = proteins.of_fasta(fasta)
    else:
        chosen = proteins.of_vcf(store, vcf, assembly) if vcf else proteins.of_index(store)
    if paper:
        asked = entries.within_reach(paper, chosen, asked, say)
        chosen = {protein: chosen[protein] for protein in asked}
        plan = entries.plan(paper, path, asked, shared.sources(paper.recipe), shared.machine)
    else:
        # A VCF no longer asks for what a stopped run has stored.
        residues = sum(map(len, chosen)) + (stored_residues(store) if vcf else 0)
        plan = default_plan(path, residues, shared.sources(), shared.machine, not scores_only)
    say(build(store, chosen, plan, shard))
