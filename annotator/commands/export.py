"""`vcf-annotate export`: the scores as indexed files that other tools read."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from annotator.commands import options, say
from annotator.errors import InputError
from annotator.export import sites, vep
from annotator.genome.contigs import CONTIG_SHIFT, MITOCHONDRION, contig_code
from annotator.scoring.scorer import Scorer
from annotator.support.arrays import Array
from annotator.vcf.header import provenance


def _chosen_exons(
    scorer: Scorer, assembly: str, genes: Sequence[str], chromosomes: Sequence[str]
) -> Array:
    """Gives the exons of any of the genes or chromosomes."""
    index = scorer.transcripts
    exons = index.on(assembly).exons
    wanted = {name: np.isin(exons["transcript"], index.copies(index.named(name))) for name in genes}
    for name in chromosomes:
        if contig_code(name) > MITOCHONDRION:
            raise InputError(f"{name} is not one of the chromosomes 1 to 22, X, Y and M")
        wanted[name] = exons["start"] >> CONTIG_SHIFT == contig_code(name)
    for name, found in wanted.items():
        if not found.any():
            raise InputError(f"the index has no transcript of {name} on {assembly}")
    return exons[np.any(list(wanted.values()), axis=0)]


@click.command(no_args_is_help=True)
@click.option(
    "--format",
    "layout",
    type=click.Choice(["vep", "sites"]),
    required=True,
    help="vep: every protein, for the VEP plugin. sites: every missense SNV, for bcftools and "
    "vcfanno; it holds no indels.",
)
@click.option(
    "-o",
    "--output",
    type=options.NEW_FILE,
    required=True,
    help="A .tsv.gz, or for sites a .vcf.gz. Its index is written beside it.",
)
@click.option(
    "--contigs",
    type=click.Choice(["chr", "plain"]),
    default="chr",
    show_default=True,
    help="Whether sites are on chr1 or on 1. It must match your VCFs.",
)
@click.option("--gene", "genes", multiple=True, help="Only this gene. May be repeated.")
@click.option(
    "--chromosome", "chromosomes", multiple=True, help="Only this chromosome. May be repeated."
)
@options.stores
@options.assembly
@options.threads
def command(
    layout: str,
    output: Path,
    contigs: str,
    genes: tuple[str, ...],
    chromosomes: tuple[str, ...],
    stores: tuple[Path, ...],
    assembly: str,
    threads: int,
) -> None:
    """Write the scores for VEP, bcftools or vcfanno."""
    if output.suffix != ".gz":
        raise click.UsageError("the output is compressed and indexed: its name must end in .gz")
    scorer = Scorer(stores)
    header = provenance(scorer.stores, assembly)
    exons = None
    if genes or chromosomes:
        exons = _chosen_exons(scorer, assembly, genes, chromosomes)
        header.append(f"##vcfAnnotateLimitedTo={','.join([*genes, *chromosomes])}")
    if layout == "vep":
        written = f"{vep.write(output, header, scorer, assembly, exons, threads):,} proteins"
    else:
        prefix = "chr" if contigs == "chr" else ""
        count = sites.write(output, header, scorer, assembly, exons, prefix, threads)
        written = f"{count:,} missense SNVs"
    say(f"exported {written} ({assembly})")
