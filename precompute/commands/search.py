"""`vcf-annotate precompute search`: finds homologues for `--homologues`."""

from pathlib import Path

import click

from annotator.commands import options, say
from annotator.genome.sequences import digest
from annotator.genome.transcripts import Transcripts
from annotator.support.cores import usable_cores
from precompute.sources.proteins import proteins_of_fasta, proteins_of_genes
from precompute.sources.search import search


@click.command("search")
@click.argument("database", type=options.FILE)
@click.option("-o", "--output", type=options.NEW_FOLDER, required=True, help="For the A3M files.")
@click.option("--genes", type=options.FILE, help="Search for these genes or transcripts.")
@click.option("--fasta", type=options.FILE, help="Search for these proteins.")
@click.option("--workers", type=click.IntRange(1), default=usable_cores, help="[default: cores]")
def command(
    database: Path, output: Path, genes: Path | None, fasta: Path | None, workers: int
) -> None:
    """Find homologues in DATABASE, a protein FASTA such as Swiss-Prot's, with DIAMOND.

    Without --genes or --fasta, it searches for all of MANE.
    """
    if genes and fasta:
        raise click.UsageError("give only one of --genes and --fasta")
    if fasta:
        proteins = list(proteins_of_fasta(fasta))
    else:
        index = Transcripts.of_stores()
        proteins = proteins_of_genes(index, genes) if genes else index.proteome()
    queries = {digest(protein): protein for protein in proteins}
    found = search(queries, database, output, workers)
    say(f"found homologues of {found:,} of {len(queries):,} proteins")
