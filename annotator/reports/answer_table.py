"""The table that `lookup` prints: our columns, and then those that the user's table had."""

from collections.abc import Sequence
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
_SHOWN_VALUES = attrgetter(*(FIELDS[name].attribute for name in _SHOWN))
COLUMNS = ("variant", "assembly", *_SHOWN, "message", "genomic")
_UNSCORED = "neither missense nor in-frame on a transcript of the index"

Result = Annotation | InputError


def protein_name(row: Row, result: Annotation) -> str:
    """Gives the transcript that a variant was scored on, or else the FASTA id in its name."""
    return result.transcript or (name_and_change(row.variant.strip()) or [""])[0]


class AnswerTable:
    """Writes the rows a batch at a time. The scores of an earlier lookup are dropped."""

    def __init__(self, table: Table, assembly: str, explainer: Explainer | None) -> None:
        self._assembly, self._explainer = assembly, explainer
        self._kept = [i for i in table.used_columns if table.header[i] not in _SHOWN]
        ours = [*COLUMNS, *(Explanation._fields if explainer else ())]
        names = [table.header[i] for i in self._kept]
        self.header = as_tsv([[*ours, *(f"input_{x}" if x in ours else x for x in names)]])

    def rows(self, rows: Sequence[Row], results: Sequence[Result]) -> bytes:
        return as_tsv(
            [
                row.variant or ".",
                *self._answer(row, result),
                *self._explanation(row, result),
                *[row.cells[i] for i in self._kept],
            ]
            for row, result in zip(rows, results, strict=True)
        )

    def _answer(self, row: Row, result: Result) -> list[str]:
        if isinstance(result, InputError):
            return [self._assembly, *"." * len(_SHOWN), f"error: {result}", "."]
        messages = [*filter(None, [row.caution, row.remark, result.message])]
        is_explained = result.note or row.caution or NOT_ASSESSED in (result.message or "")
        if not (result.hgvsp or is_explained):
            messages.insert(0, _UNSCORED)
        cells = result.assembly, *_SHOWN_VALUES(result), "; ".join(messages) or None, result.allele
        return ["." if x is None else f"{x:.4f}" if type(x) is float else str(x) for x in cells]

    def _explanation(self, row: Row, result: Result) -> list[str]:
        if not self._explainer:
            return []
        found = Explanation()
        if isinstance(result, Annotation):
            name, gene = protein_name(row, result), result.gene or ""
            found = self._explainer.explain(name, gene, result.hgvsp or "", result.gae)
        return [text or "." for text in found]
