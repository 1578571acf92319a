"""Writes the files that a run leaves beside its VCF: the statistics, the report and the table."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from annotator.reports import multiqc, page
from annotator.reports.panel import Panel
from annotator.reports.review import Review
from annotator.scoring.scorer import Scorer
from annotator.scoring.summary import Summary
from annotator.spreadsheets.gene_lists import read_gene_list
from annotator.support.files import published

_MOST_NAMED = 20


class SideFiles:
    """The files appear when `stack` closes without an error. `name` is the input's."""

    def __init__(
        self,
        stack: ExitStack,
        scorer: Scorer,
        name: str,
        stats: Path | None,
        report: Path | None,
        tsv: Path | None,
        samples: Sequence[str],
        genes: Path | None,
    ) -> None:
        self._name, self._panel = name, Panel(scorer, read_gene_list(genes)) if genes else None
        self._stats, self._report, table = (
            path and stack.enter_context(published(path)) for path in (stats, report, tsv)
        )
        self._table = stack.enter_context(table.open("wb")) if table else None
        self.review = None
        if report or tsv:
            self.review = Review(scorer, samples, self._panel, self._table, bool(report))

    def finish(self, summary: Summary) -> None:
        if self._panel and (shortfalls := self._panel.shortfalls(summary.assembly)):
            genes = [*dict(shortfalls)]
            more = f" and {len(genes) - _MOST_NAMED:,} more" * (len(genes) > _MOST_NAMED)
            names = ", ".join(genes[:_MOST_NAMED]) + more
            summary.cautions.append(f"the panel's genes that could not be assessed whole: {names}")
        if self._table:
            self._table.flush()
        if self._stats:
            self._stats.write_text(multiqc.stats(summary, self._name), "utf-8")
        if self._report and self.review:
            self._report.write_text(page.page(summary, self.review, self._name), "utf-8")
