"""`vcf-annotate IN`: annotates a VCF or BCF."""

import sys
from contextlib import ExitStack
from pathlib import Path

import click

from annotator.commands import options, say
from annotator.scoring.scorer import Scorer
from annotator.scoring.summary import Summary
from annotator.vcf import stream
from annotator.version import VERSION

STREAM = click.Path(dir_okay=False, allow_dash=True)


def _path(name: str) -> Path | None:
    return None if name == "-" else Path(name)


def _show_progress(summary: Summary) -> None:
    if sys.stderr.isatty():
        click.echo(f"{summary.records:,} records\r", nl=False, err=True)


@click.command(no_args_is_help=True)
@click.argument("source", metavar="IN", type=STREAM)
@click.option(
    "-o", "--output", type=STREAM, default="-", help="A .vcf, .vcf.gz or .bcf. [default: stdout]"
)
@options.stores
@click.option("--cadd", type=options.FILE, help="CADD's tabix file, for GAE_CADD.")
@click.option("--cadd-field", metavar="NAME", help="The INFO or CSQ field with CADD PHRED.")
@click.option(
    "--assembly", type=options.ASSEMBLY, metavar="GRCh37|GRCh38", help="[default: recognised]"
)
@options.threads
@click.option("--write-index", is_flag=True, help="Index the output: .tbi, or .csi for BCF.")
@click.option("--stats", type=options.NEW_FILE, help="Write the summary's counts as JSON.")
@click.option("--report", type=options.NEW_FILE, help="Write a self-contained HTML report.")
@click.option("--tsv", type=options.NEW_FILE, help="Write a row for each allele with any field.")
@click.option(
    "--samples", metavar="NAME,NAME|all", help="Limit --report and --tsv to what they carry."
)
@click.option("--genes", type=options.FILE, help="Limit --report and --tsv to a panel of genes.")
@click.version_option(VERSION, message="%(version)s")
def command(
    source: str,
    output: str,
    stores: tuple[Path, ...],
    cadd: Path | None,
    cadd_field: str | None,
    assembly: str | None,
    threads: int,
    write_index: bool,
    stats: Path | None,
    report: Path | None,
    tsv: Path | None,
    samples: str | None,
    genes: Path | None,
) -> None:
    """Add missense (GAE, GAE_CADD) and in-frame indel (SHINE) scores to a VCF.

    IN is VCF, gzip, BGZF or BCF: a path, or - for standard input.

    \b
    Other commands, each with its own --help:
      vcf-annotate lookup      score single variants or a table of them
      vcf-annotate export      write the scores for VEP, bcftools or vcfanno
      vcf-annotate precompute  build transcript indexes, models and stores
    """
    if source == "-" and not sys.stdin:
        raise click.UsageError("standard input is closed")
    if cadd and cadd_field:
        raise click.UsageError("give --cadd or --cadd-field, not both")
    # OUT may be IN, which is replaced only once the run has succeeded.
    vcfs = {path.resolve() for path in (_path(source), _path(output)) if path}
    files = [*vcfs, *(path.resolve() for path in (cadd, genes, stats, report, tsv) if path)]
    if len(set(files)) < len(files):
        raise click.UsageError(
            "--cadd, --genes, --stats, --report and --tsv each need a file of their own"
        )
    if (samples is not None or genes) and not (report or tsv):
        raise click.UsageError(
            "--samples and --genes need --report or --tsv: they never filter the VCF"
        )
    scorer, beside = Scorer(stores), None
    with ExitStack() as stack:
        if stats or report or tsv:
            from annotator.reports.side_files import SideFiles  # which most runs do not need

            name = "standard input" if source == "-" else Path(source).name
            names = [] if samples is None else [each.strip() for each in samples.split(",")]
            beside = SideFiles(stack, scorer, name, stats, report, tsv, names, genes)
        summary = stream.annotate(
            scorer,
            _path(source),
            _path(output),
            assembly=assembly,
            cadd=cadd,
            cadd_field=cadd_field,
            threads=threads,
            write_index=write_index,
            reviewer=beside.review if beside else None,
            progress=_show_progress,
            finish=beside.finish if beside else None,
        )
    say(str(summary))
