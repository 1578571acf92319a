"""The table that `lookup` prints: our columns, and then those that the user's table had."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter

from annotator.errors import InputError
from annotator.names.coding import NOT_ASSESSED
from annotator.names.variants import name_and_change
from annotator.scoring.annotation import Annotation
from annotator.scoring.explanation import Explainer, Explanation
from annotator.scoring.fields import FIELDS, FROM_GENOTYPES
from annotator.spreadsheets.tsv import as_tsv
from annotator.spreadsheets.variant_lists import Row, Table

_SHOWN = [name for name in FIELDS if name not in FROM_GENOTYPES]
_ATTRIBUTES = ["assembly", *(FIELDS[name].attribute for name in _SHOWN)]
_SCORES = {field.attribute for field in FIELDS.values() if field.type == "Float"}
COLUMNS = ("variant", "assembly", *_SHOWN, "message", "genomic")
_UNSCORED = "neither missense nor in-frame on a transcript of the index"

Result = Annotation | InputError


def protein_name(row: Row, result: Annotation) -> str:
    """Gives the transcript that a variant was scored on, or else the FASTA id in its name."""
    return result.transcript or (name_and_change(row.variant.strip()) or [""])[0]


def _cells(answers: Sequence[Annotation], attribute: str) -> list[str]:
    values = map(attrgetter(attribute), answers)
    if attribute in _SCORES:
        return ["." if value is None else f"{value:.4f}" for value in values]
    return ["." if value is None else str(value) for value in values]


def _message(row: Row, result: Result) -> str:
    if isinstance(result, InputError):
        return f"error: {result}"
    says_why = result.note or row.caution or NOT_ASSESSED in (result.message or "")
    parts = row.caution, row.remark, result.message
    unscored = None if result.hgvsp or says_why else _UNSCORED
    return "; ".join(filter(None, (unscored, *parts))) or "."


def _explanation(explainer: Explainer, row: Row, result: Result) -> list[str]:
    found = Explanation()
    if isinstance(result, Annotation):
        name, gene = protein_name(row, result), result.gene or ""
        found = explainer.explain(name, gene, result.hgvsp or "", result.gae)
    return [text or "." for text in found]


class AnswerTable:
    """Writes the rows a batch at a time. The scores of an earlier lookup are dropped."""

    def __init__(self, table: Table, assembly: str, explainer: Explainer | None) -> None:
        self._unread, self._explainer = Annotation(assembly=assembly), explainer
        self._kept = [i for i in table.used_columns if table.header[i] not in _SHOWN]
        ours = [*COLUMNS, *(Explanation._fields if explainer else ())]
        names = [table.header[i] for i in self._kept]
        self.header = as_tsv([[*ours, *(f"input_{x}" if x in ours else x for x in names)]])

    def rows(self, rows: Sequence[Row], results: Sequence[Result]) -> bytes:
        """Fills the table a column at a time, which is quicker than by rows."""
        answers = [x if isinstance(x, Annotation) else self._unread for x in results]
        columns = [
            [row.variant or "." for row in rows],
            *(_cells(answers, attribute) for attribute in _ATTRIBUTES),
            [*map(_message, rows, results, strict=True)],
            _cells(answers, "allele"),
        ]
        if self._explainer:
            explained = map(partial(_explanation, self._explainer), rows, results, strict=True)
            columns += map(list, zip(*explained, strict=True))
        columns += ([row.cells[i] for row in rows] for i in self._kept)
        return as_tsv(zip(*columns, strict=True))
