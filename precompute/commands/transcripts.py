"""`vcf-annotate precompute transcripts`: indexes the transcripts of an annotation."""

from pathlib import Path

import click

from annotator.commands import options
from annotator.genome.transcripts import INDEX_FILE
from precompute.commands import say
from precompute.transcripts.index import SetAside, write_index


@click.command("transcripts")
@click.option("--store", type=options.NEW_FOLDER, required=True, help="Where the index goes.")
@click.option("--gff", type=options.FILE, required=True, help="GFF3 or GTF.")
@click.option("--fasta", type=options.FILE, required=True, help="A genome, mRNAs or CDSs.")
@options.assembly
@click.option("--mane-summary", type=options.FILE, help="For MANE's ids, ranks and missing genes.")
@click.option("--chain", type=options.FILE, help="UCSC's hg19ToHg38, to serve GRCh37 too.")
def command(
    store: Path,
    gff: Path,
    fasta: Path,
    assembly: str,
    mane_summary: Path | None,
    chain: Path | None,
) -> None:
    """Index the coding transcripts of an annotation, and list those that were set aside."""
    count, aside = write_index(store / INDEX_FILE, gff, fasta, assembly, mane_summary, chain)
    for row in [SetAside._fields, *aside]:
        click.echo("\t".join(row))
    say(f"indexed {count:,} transcripts; set aside {len(aside):,}")
