"""`vcf-annotate lookup`: scores for variants that are typed or listed in a table."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from copy import copy
from itertools import batched, chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

import click

from annotator.api import Annotator
from annotator.commands import options, say
from annotator.errors import InputError, within
from annotator.genome.contigs import ASSEMBLIES
from annotator.names.genomic import begins_genomic, is_genomic
from annotator.names.variants import name_and_change
from annotator.reports import protein_files
from annotator.reports.answer_table import AnswerTable, Result, protein_name
from annotator.scoring.annotation import Annotation
from annotator.scoring.explanation import Explainer
from annotator.spreadsheets import containers, variant_lists
from annotator.spreadsheets.variant_lists import Row, Table
from annotator.support.files import published

BATCH = 5000  # rows
_NO_HEADER = (
    "no row names a variant. A table needs a header with the columns chrom, pos, ref and alt; "
    "or gene and protein_change; or variant"
)

Marked = list[tuple[str, Annotation]]  # protein changes, each after its protein's name


class _Outcome(NamedTuple):
    rows: int
    errors: int
    marked: Marked


def _results(annotator: Annotator, rows: Sequence[Row]) -> list[Result]:
    texts = [row.variant.encode("utf-8", "replace").decode() for row in rows]
    scored = annotator.score_many(texts, [row.cadd for row in rows])
    return [InputError(r.error) if r.error else s for r, s in zip(rows, scored, strict=True)]


def _caution_of_assembly(
    annotator: Annotator, rows: Sequence[Row], results: Sequence[Result]
) -> None:
    """Marks the rows that change a protein only on the other assembly.

    A position on the wrong assembly usually looks non-coding, and so harmless.
    """
    other = copy(annotator)
    (other.assembly,) = set(ASSEMBLIES) - {annotator.assembly}
    unchanged = [
        row
        for row, result in zip(rows, results, strict=True)
        if isinstance(result, Annotation) and not result.hgvsp and begins_genomic(row.variant)
    ]
    for row, there in zip(unchanged, _results(other, unchanged), strict=True):
        if isinstance(there, Annotation) and there.hgvsp:
            row.caution = f"check --assembly: on {other.assembly} it is {there.gene} {there.hgvsp}"


def _is_bare_name(annotator: Annotator, query: str) -> bool:
    is_variant = name_and_change(query) or is_genomic(query)
    return not is_variant or annotator.scorer.stored_protein(query) is not None


def _answered(annotator: Annotator, table: Table) -> Iterator[tuple[Sequence[Row], list[Result]]]:
    for rows in batched(table.rows, BATCH, strict=False):
        results = _results(annotator, rows)
        _caution_of_assembly(annotator, rows, results)
        yield rows, results


def _check_list(rows: Sequence[Row], results: Sequence[Result]) -> None:
    """Refuses a file without a header, if none of its first rows names a variant."""
    if all(isinstance(result, InputError) for result in results):
        reason = f" (line {rows[0].line}: {results[0]})" if rows else ""
        raise InputError(_NO_HEADER + reason)


def _print_answers(
    annotator: Annotator, table: Table, output: AnswerTable, is_file: bool, marks: bool
) -> _Outcome:
    """Holds one batch of rows at a time. With `marks`, it also keeps the protein changes."""
    batches = _answered(annotator, table)
    first = next(batches, ((), []))
    if is_file and not table.header:
        _check_list(*first)
    if table.lines_above:
        say(f"rows above the header, not read: {table.lines_above}")
    if is_file or first[0]:
        sys.stdout.buffer.write(output.header)
    total, errors, doubtful, marked = 0, 0, 0, Marked()
    for rows, results in chain([first], batches):
        for row, result in zip(rows, results, strict=True):
            if isinstance(result, InputError):
                errors += 1
                say(f"line {row.line}: {result}" if row.line else str(result))
            elif marks and result.hgvsp:
                marked.append((protein_name(row, result), result))
        total += len(rows)
        doubtful += sum(bool(row.caution) for row in rows)
        sys.stdout.buffer.write(output.rows(rows, results))
    sys.stdout.buffer.flush()
    if doubtful:
        advice = "variants that change a protein only on the other assembly"
        say(f"{advice}, not on {annotator.assembly}: {doubtful:,} of {total:,}")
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
def command(
    queries: tuple[str, ...],
    source: BinaryIO | None,
    picture: Path | None,
    matrix: Path | None,
    explain: bool,
    stores: tuple[Path, ...],
    assembly: str,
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
    table = Table([], [Row(0, query) for query in queries if query not in names])
    explainer = Explainer(annotator.scorer) if explain else None
    with ExitStack() as reading:
        if source:
            reading.enter_context(within(source.name))
            origin = click.get_current_context().get_parameter_source("assembly")
            asked = None if origin is click.core.ParameterSource.DEFAULT else assembly
            table = variant_lists.read(reading.enter_context(containers.sheets(source)), asked)
        output = AnswerTable(table, assembly, explainer)
        outcome = _print_answers(annotator, table, output, bool(source), bool(picture or matrix))
    if outcome.errors:
        raise InputError(f"{outcome.errors:,} of {outcome.rows:,} variants could not be read")
    if picture or matrix:
        _write_protein_files(annotator, names, outcome.marked, picture, matrix)
