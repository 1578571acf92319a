"""`vcf-annotate lookup`: scores for variants that are typed or listed in a table."""

import sys
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import BinaryIO

import click

from annotator.api import Annotator
from annotator.commands import options
from annotator.errors import InputError, within
from annotator.genome.contigs import ASSEMBLIES
from annotator.names import hgvs
from annotator.names.coding import NOT_ASSESSED
from annotator.names.genomic import is_genomic
from annotator.names.variants import name_and_change
from annotator.reports.heat_map import heat_map
from annotator.scoring.annotation import Annotation
from annotator.scoring.fields import FIELDS, FROM_GENOTYPES
from annotator.spreadsheets import variant_lists
from annotator.spreadsheets.tsv import as_tsv
from annotator.spreadsheets.variant_lists import Row, Table
from annotator.support.files import published

_SHOWN = [name for name in FIELDS if name not in FROM_GENOTYPES]
COLUMNS = ("variant", "assembly", *_SHOWN, "message", "genomic")
_UNSCORED = "neither missense nor in-frame on a transcript of the index"
_NO_HEADER = (
    "no row names a variant. A table needs a header with the columns chrom, pos, ref and alt; "
    "or gene and protein_change; or variant"
)

Result = Annotation | InputError


def _cells(row: Row, result: Result, assembly: str) -> list[str]:
    """Gives the cells of our columns after the first."""
    if isinstance(result, InputError):
        return [assembly, *"." * len(_SHOWN), f"error: {result}", "."]
    values = (f"{v:.4f}" if isinstance(v, float) else v for v in map(result.fields().get, _SHOWN))
    is_unscored = (
        result == Annotation() and not row.caution and NOT_ASSESSED not in (result.message or "")
    )
    message = "; ".join(filter(None, [row.caution, is_unscored and _UNSCORED, result.message]))
    cells = [result.assembly, *values, message or None, result.allele]
    return ["." if value is None else str(value) for value in cells]


def _tsv(table: Table, results: Sequence[Result], assembly: str) -> bytes:
    """Gives our columns, and then the table's own. Those of an earlier lookup are replaced."""
    kept = [
        i
        for i, name in enumerate(table.header)
        if name not in _SHOWN and (name or any(row.cells[i] for row in table.rows))
    ]
    names = [table.header[i] for i in kept]
    lines = [[*COLUMNS, *(f"input_{name}" if name in COLUMNS else name for name in names)]]
    for row, result in zip(table.rows, results, strict=True):
        lines.append(
            [row.variant or ".", *_cells(row, result, assembly), *(row.cells[i] for i in kept)]
        )
    return as_tsv(lines)


def _results(annotator: Annotator, rows: Sequence[Row]) -> list[Result]:
    texts = [row.variant.encode("utf-8", "replace").decode() for row in rows]
    scored = annotator.score_many(texts, [row.cadd for row in rows])
    return [InputError(r.error) if r.error else s for r, s in zip(rows, scored, strict=True)]


def _names_a_transcript(row: Row) -> bool:
    return not is_genomic(row.variant.partition(" (")[0].strip())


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
        if isinstance(result, Annotation) and not result.hgvsp and not _names_a_transcript(row)
    ]
    for row, there in zip(unchanged, _results(other, unchanged), strict=True):
        if isinstance(there, Annotation) and there.hgvsp:
            row.caution = f"check --assembly: on {other.assembly} it is {there.gene} {there.hgvsp}"


def _is_bare_name(annotator: Annotator, query: str) -> bool:
    is_variant = name_and_change(query) or is_genomic(query)
    return not is_variant or annotator.scorer.stored_protein(query) is not None


def _plot(
    annotator: Annotator, names: Sequence[str], rows: Sequence[Row], results: Sequence[Result]
) -> str:
    """Draws the one protein that the names and the variants are on."""
    changes: dict[str, list[str]] = {}
    for row, result in zip(rows, results, strict=True):
        if isinstance(result, Annotation) and result.hgvsp:
            name = result.transcript or (name_and_change(row.variant.strip()) or [""])[0]
            changes.setdefault(name, []).append(result.hgvsp)
    matrices = {name: annotator.matrix(name) for name in [*names, *changes]}
    if len({matrix.sequence for matrix in matrices.values()}) != 1:
        raise InputError(f"--plot draws one protein, and was given {', '.join(matrices) or 'none'}")
    name, matrix = next(iter(matrices.items()))
    index = annotator.scorer.transcripts
    for number in index.named(name):
        if index.protein(number) == matrix.sequence:
            name = f"{index.genes[number].decode()} ({index.names[number].decode()})"
            break
    marks = [hgvs.parse(text, matrix.sequence) for texts in changes.values() for text in texts]
    return heat_map(name, matrix, marks)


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
@options.stores
@options.assembly
def command(
    queries: tuple[str, ...],
    source: BinaryIO | None,
    picture: Path | None,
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
    annotator = Annotator(stores, assembly)
    names = [query for query in queries if picture and _is_bare_name(annotator, query)]
    table = Table([], [Row(0, query) for query in queries if query not in names])
    if source:
        with within(source.name):
            origin = click.get_current_context().get_parameter_source("assembly")
            asked = None if origin is click.core.ParameterSource.DEFAULT else assembly
            table = variant_lists.read(source.read(), asked)
    results = _results(annotator, table.rows)
    errors = [(r, e) for r, e in zip(table.rows, results, strict=True) if isinstance(e, InputError)]
    if source and not table.header and len(errors) == len(results):
        reason = f" (line {errors[0][0].line}: {errors[0][1]})" if errors else ""
        raise InputError(f"{source.name}: {_NO_HEADER}{reason}")
    if table.lines_above:
        click.echo(f"vcf-annotate: rows above the header, not read: {table.lines_above}", err=True)
    for row, fault in errors:
        click.echo(f"vcf-annotate: {f'line {row.line}: ' if row.line else ''}{fault}", err=True)
    _caution_of_assembly(annotator, table.rows, results)
    if doubtful := sum(bool(row.caution) for row in table.rows):
        advice = f"variants that change a protein only on the other assembly, not on {assembly}"
        click.echo(f"vcf-annotate: {advice}: {doubtful:,} of {len(results):,}", err=True)
    if table.rows or source:
        sys.stdout.buffer.write(_tsv(table, results, assembly))
        sys.stdout.buffer.flush()
    if errors:
        raise InputError(f"{len(errors):,} of {len(results):,} variants could not be read")
    if picture:
        with published(picture) as draft:
            draft.write_text(_plot(annotator, names, table.rows, results), "utf-8")
