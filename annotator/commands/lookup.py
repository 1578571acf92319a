"""`vcf-annotate lookup`: scores for variants that are typed or listed in a table."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

import click

from annotator.api import Annotator
from annotator.commands import options, say
from annotator.commands.answer_batches import Answered, Answerer, Marked
from annotator.errors import InputError, within
from annotator.names.genomic import is_genomic
from annotator.names.variants import name_and_change
from annotator.reports import protein_files
from annotator.reports.answer_table import AnswerTable
from annotator.scoring.explanation import Explainer
from annotator.spreadsheets import containers, variant_lists
from annotator.support.files import published

_NO_HEADER = (
    "no row names a variant. A table needs a header with the columns chrom, pos, ref and alt; "
    "or gene and protein_change; or variant"
)


class _Outcome(NamedTuple):
    rows: int
    errors: int
    marked: Marked


def _is_bare_name(annotator: Annotator, query: str) -> bool:
    is_variant = name_and_change(query) or is_genomic(query)
    return not is_variant or annotator.scorer.stored_protein(query) is not None


def _print_answers(answerer: Answerer, batches: Iterator[Answered], is_file: bool) -> _Outcome:
    """Holds only a few batches of rows at a time."""
    first, table = next(batches), answerer.table
    if is_file and not table.header and len(first.errors) == first.rows:
        raise InputError(f"{_NO_HEADER} ({first.errors[0]})" if first.errors else _NO_HEADER)
    if table.lines_above:
        say(f"rows above the header, not read: {table.lines_above}")
    if is_file or first.rows:
        sys.stdout.buffer.write(answerer.output.header)
    total, errors, doubtful, marked = 0, 0, 0, Marked()
    for batch in chain([first], batches):
        for error in batch.errors:
            say(error)
        sys.stdout.buffer.write(batch.text)
        total += batch.rows
        errors += len(batch.errors)
        doubtful += batch.doubtful
        marked += batch.marked
    sys.stdout.buffer.flush()
    if doubtful:
        advice = "variants that change a protein only on the other assembly"
        say(f"{advice}, not on {answerer.annotator.assembly}: {doubtful:,} of {total:,}")
    return _Outcome(total, errors, marked)


def _write_protein_files(
    annotator: Annotator,
    names: Sequence[str],
    variants: Marked,
    picture: Path | None,
    matrix: Path | None,
) -> None:
    """Writes the files of the one protein that the names and the variants are on."""
    proteins = {name: annotator.names.protein(name) for name in [*names, *dict(variants)]}
    if len({sequence for _, sequence in proteins.values()}) != 1:
        given = ", ".join(proteins) or "none"
        raise InputError(f"--plot and --matrix are for one protein, and were given {given}")
    name, (transcript, protein) = next(iter(proteins.items()))
    if matrix:
        with published(matrix) as draft:
            draft.write_bytes(protein_files.matrix_table(annotator.scorer, protein))
    if picture:
        marked = [answer for _, answer in variants]
        with published(picture) as draft:
            draft.write_text(
                protein_files.plot(annotator.scorer, name, transcript, protein, marked), "utf-8"
            )


@click.command(no_args_is_help=True)
@click.argument("queries", metavar="[VARIANT]...", nargs=-1)
@click.option(
    "--table",
    "source",
    type=click.File("rb"),
    help="A CSV, TSV, MAF or .xlsx of variants, or a list of one to a line; - is standard input.",
)
@click.option(
    "--plot",
    "picture",
    type=options.NEW_FILE,
    metavar="FILE.svg",
    help="Draw the protein's scores, and mark the variants. A bare gene name will do.",
)
@click.option("--matrix", type=options.NEW_FILE, help="Write all the protein's scores as TSV.")
@click.option("--explain", is_flag=True, help="Add columns that put each score in its setting.")
@options.stores
@options.assembly
@options.threads
def command(
    queries: tuple[str, ...],
    source: BinaryIO | None,
    picture: Path | None,
    matrix: Path | None,
    explain: bool,
    stores: tuple[Path, ...],
    assembly: str,
    threads: int,
) -> None:
    """Print the scores of variants as TSV.

    A VARIANT is written as TP53:p.R175H, NM_000546.6:c.524G>A or 17-7675088-C-T. One that cannot be
    read keeps its row, with a message, and the exit code is then 1.
    """
    if bool(queries) == bool(source):
        raise click.UsageError("give either variants or --table")
    if picture and picture.suffix.lower() != ".svg":
        raise click.UsageError("--plot writes SVG: its file must end in .svg")
    files = [Path(x).resolve() for x in (picture, matrix, source and source.name) if x]
    if len(set(files)) < len(files):
        raise click.UsageError("--table, --plot and --matrix each need a file of their own")
    annotator = Annotator(stores, assembly)
    names = [query for query in queries if (picture or matrix) and _is_bare_name(annotator, query)]
    table = variant_lists.of_variants((0, query) for query in queries if query not in names)
    explainer = Explainer(annotator.scorer) if explain else None
    with ExitStack() as reading:
        if source:
            reading.enter_context(within(source.name))
            origin = click.get_current_context().get_parameter_source("assembly")
            asked = None if origin is click.core.ParameterSource.DEFAULT else assembly
            table = variant_lists.read(reading.enter_context(containers.sheets(source)), asked)
        output = AnswerTable(table, assembly, explainer)
        answerer = Answerer(annotator, table, output, marks=bool(picture or matrix))
        batches = reading.enter_context(closing(answerer.batches(threads)))
        outcome = _print_answers(answerer, batches, is_file=bool(source))
    if outcome.errors:
        raise InputError(f"{outcome.errors:,} of {outcome.rows:,} variants could not be read")
    if picture or matrix:
        _write_protein_files(annotator, names, outcome.marked, picture, matrix)
