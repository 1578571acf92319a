"""`vcf-annotate precompute transcripts`: indexes the transcripts of an annotation."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from annotator.commands import options, say
from annotator.genome.transcripts import INDEX_FILE
from precompute.support.messages import counted
from precompute.transcripts.index import Annotations, SetAside, write_index


def _by_assembly(name: str, help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    kinds = options.ASSEMBLY, options.FILE
    return click.option(name, type=kinds, multiple=True, metavar="ASSEMBLY FILE", help=help)


@click.command("transcripts")
@click.option("--store", type=options.NEW_FOLDER, required=True, help="Where the index goes.")
@click.option("--gff", "gffs", type=options.FILE, required=True, multiple=True, help="GFF3 or GTF.")
@click.option(
    "--fasta",
    "fastas",
    type=options.FILE,
    required=True,
    multiple=True,
    help="A genome, mRNAs or CDSs.",
)
@options.assembly
@click.option("--mane-summary", type=options.FILE, help="For MANE's ids, ranks and missing genes.")
@click.option("--chain", type=options.FILE, help="UCSC's hg19ToHg38, to serve GRCh37 too.")
@_by_assembly("--placements", "Where transcripts lie that are on a patch, or do not lift.")
@_by_assembly("--isoforms", "The coding exons of other transcripts, for `other_isoform`.")
@click.option("--grch37-genome", type=options.FILE, help="To find GRCh37's own coding bases.")
@click.option("--grch37-differences", type=options.FILE, help="A table of those bases instead.")
def command(
    store: Path,
    placements: Sequence[tuple[str, Path]],
    isoforms: Sequence[tuple[str, Path]],
    **files: Any,
) -> None:
    """Index the coding transcripts of an annotation, and list those that are not in it whole."""
    if files["grch37_genome"] and files["grch37_differences"]:
        raise click.UsageError("give --grch37-genome or --grch37-differences, not both")
    given = Annotations(placements=dict(placements), isoforms=dict(isoforms), **files)
    count, aside = write_index(store / INDEX_FILE, given)
    for row in [SetAside._fields, *aside]:
        click.echo("\t".join(row))
    say(f"indexed {counted(count, 'transcript')}; {len(aside):,} are set aside or placed in part")
