"""Answers the lines of a table a batch at a time, and those of a long one on several cores."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import NamedTuple

from annotator.api import Annotator
from annotator.errors import InputError
from annotator.genome.alleles import Allele, Alleles
from annotator.genome.contigs import ASSEMBLIES
from annotator.names.genomic import read_genomic
from annotator.reports.answer_table import AnswerTable, Result, protein_name
from annotator.scoring.annotation import Annotation, annotations
from annotator.spreadsheets.layout import Line
from annotator.spreadsheets.variant_lists import Row, Table
from annotator.support.processes import in_processes

BATCH = 4000  # rows

Marked = list[tuple[str, Annotation]]  # protein changes, each after its protein's name


class Answered(NamedTuple):
    """What is left of a batch once it is answered."""

    text: bytes  # its rows of the output
    rows: int
    errors: list[str]  # one for each row that could not be read
    doubtful: int  # the rows that may be on the other assembly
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
    (other,) = set(ASSEMBLIES) - {annotator.assembly}
    owners, alleles = [], list[Allele]()
    for row, result in zip(rows, results, strict=True):
        if isinstance(result, Annotation) and not result.hgvsp:
            spelling, *_ = annotator.names.spellings(row.variant)
            try:
                named = read_genomic(spelling, annotator.scorer.transcripts, other)
            except InputError:
                continue
            if named and named.assembly == other:
                owners.append(row)
                alleles += named.alleles  # of which a place on the genome has one
    if not alleles:
        return
    scores = annotator.scorer.alleles(Alleles.of(alleles), other)
    for number, there in annotations(annotator.scorer, scores).items():
        if there.hgvsp:
            row = owners[number]
            row.caution = f"check --assembly: on {other} it is {there.gene} {there.hgvsp}"


@dataclass
class Answerer:
    annotator: Annotator
    table: Table
    output: AnswerTable
    marks: bool  # whether to keep the protein changes, for a plot

    def _answered(self, lines: Sequence[Line]) -> Answered:
        rows = [self.table.row(*line) for line in lines]
        results = _results(self.annotator, rows)
        _caution_of_assembly(self.annotator, rows, results)
        errors, marked = [], Marked()
        for row, result in zip(rows, results, strict=True):
            if isinstance(result, InputError):
                errors.append(f"line {row.line}: {result}" if row.line else str(result))
            elif self.marks and result.hgvsp:
                marked.append((protein_name(row, result), result))
        doubtful = sum(bool(row.caution) for row in rows)
        return Answered(self.output.rows(rows, results), len(rows), errors, doubtful, marked)

    def batches(self, cores: int) -> Generator[Answered]:
        """Gives at least one batch, which is empty if the table is."""
        batches = batched(self.table.lines, BATCH, strict=False)
        yield (first := self._answered(next(batches, ())))
        if cores == 1 or first.rows < BATCH:
            yield from map(self._answered, batches)
        else:
            # The forks share what is read before them. Each would otherwise hold a copy.
            for store in self.annotator.scorer.stores:
                store.read_ahead()
            yield from in_processes(self._answered, batches, cores, "fork", "--threads", cores)
