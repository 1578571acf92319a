"""`vcf-annotate lookup`: scores for variants that are typed or listed in a table."""

import sys
from collections.abc import Sequence
from copy import copy
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO

import click

from annotator.api import Annotator
from annotator.commands import options
from annotator.errors import InputError, within
from annotator.genome.contigs import ASSEMBLIES
from annotator.names.coding import NOT_ASSESSED
from annotator.names.genomic import begins_genomic, is_genomic
from annotator.names.variants import name_and_change
from annotator.reports import protein_files
from annotator.scoring.annotation import Annotation
from annotator.scoring.explanation import Explainer, Explanation
from annotator.scoring.fields import FIELDS, FROM_GENOTYPES
from annotator.spreadsheets import variant_lists
from annotator.spreadsheets.tsv import as_tsv
from annotator.spreadsheets.variant_lists import Row, Table
from annotator.support.files import published

_SHOWN = [name for name in FIELDS if name not in FROM_GENOTYPES]
_SHOWN_VALUES = attrgetter(*(FIELDS[name].attribute for name in _SHOWN))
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
    values = _SHOWN_VALUES(result)
    messages = [*filter(None, [row.caution, row.remark, result.message])]
    if not (result.hgvsp or result.note or row.caution or NOT_ASSESSED in (result.message or "")):
        messages.insert(0, _UNSCORED)
    cells = result.assembly, *values, "; ".join(messages) or None, result.allele
    return ["." if x is None else f"{x:.4f}" if isinstance(x, float) else str(x) for x in cells]


def _tsv(
    table: Table, results: Sequence[Result], assembly: str, explainer: Explainer | None
) -> bytes:
    """Gives our columns, and then the table's own. The scores of an earlier lookup are dropped."""
    kept = [
        i
        for i, name in enumerate(table.header)
        if name not in _SHOWN and (name or any(row.cells[i] for row in table.rows))
    ]
    ours = [*COLUMNS, *(Explanation._fields if explainer else ())]
    names = [table.header[i] for i in kept]
    lines = [[*ours, *(f"input_{name}" if name in ours else name for name in names)]]
    for row, result in zip(table.rows, results, strict=True):
        why = _explanation(explainer, row, result) if explainer else []
        cells = [row.variant or ".", *_cells(row, result, assembly), *why]
        lines.append([*cells, *(row.cells[i] for i in kept)])
    return as_tsv(lines)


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


def _protein_name(row: Row, result: Annotation) -> str:
    """Gives the transcript that a variant was scored on, or else the FASTA id in its name."""
    return result.transcript or (name_and_change(row.variant.strip()) or [""])[0]


def _explanation(explainer: Explainer, row: Row, result: Result) -> list[str]:
    found = Explanation()
    if isinstance(result, Annotation):
        name = _protein_name(row, result)
        found = explainer.explain(name, result.gene or "", result.hgvsp or "", result.gae)
    return [text or "." for text in found]


def _write_protein_files(
    annotator: Annotator,
    names: Sequence[str],
    rows: Sequence[Row],
    results: Sequence[Result],
    picture: Path | None,
    matrix: Path | None,
) -> None:
    """Writes the files of the one protein that the names and the variants are on."""
    pairs = zip(rows, results, strict=True)
    variants = [
        (_protein_name(row, x), x) for row, x in pairs if isinstance(x, Annotation) and x.hgvsp
    ]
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
        explainer = Explainer(annotator.scorer) if explain else None
        sys.stdout.buffer.write(_tsv(table, results, assembly, explainer))
        sys.stdout.buffer.flush()
    if errors:
        raise InputError(f"{len(errors):,} of {len(results):,} variants could not be read")
    if picture or matrix:
        _write_protein_files(annotator, names, table.rows, results, picture, matrix)
