"""Gathers a run's alleles for the report, and writes them to a table as they come."""

from collections.abc import Sequence
from typing import BinaryIO

from annotator.reports.panel import Panel
from annotator.scoring.fields import FIELDS
from annotator.scoring.scorer import Scorer
from annotator.scoring.summary import Covered, Listed, Summary
from annotator.spreadsheets.tsv import as_tsv
from annotator.vcf.case import Case
from annotator.vcf.header import Header

COLUMNS = (
    "CHROM",
    "POS",
    "ID",
    "REF",
    "ALT",
    "FILTER",
    *FIELDS,
    "REF_HGVSP",
    "REF_GAE",
    "frequency",
)
MOST_ROWS, MOST_GENOTYPES = 30_000, 2_000_000  # in a page; an exome has about 12,000 rows
_UNSCORED = 0.5  # where an allele without a score ranks, since it may be anything


def interest(allele: Listed) -> float:
    values = allele.values
    return float(values.get("GAE") or values.get("SHINE") or values.get("REF_GAE") or _UNSCORED)


class Review:
    def __init__(
        self,
        scorer: Scorer,
        samples: Sequence[str],
        panel: Panel | None,
        table: BinaryIO | None,
        for_a_page: bool,
    ) -> None:
        self.scorer, self.panel, self.summary = scorer, panel, Summary()
        self.samples, self.frequency_fields = [*samples], ""
        self._table, self._room, self._kept = table, MOST_ROWS * for_a_page, list[Listed]()

    def begin(self, header: Header, assembly: str | None) -> Case:
        genes = self.panel.genes if self.panel else None
        case = Case(self.scorer, header, assembly, self.samples, genes)
        self.samples, self.frequency_fields = case.sample_names, case.frequencies.description
        self._room = min(self._room, MOST_GENOTYPES // max(len(self.samples), 1))
        if self._table:
            self._table.write(as_tsv([[*COLUMNS, *self.samples]]))
        return case

    def take(self, covered: Covered) -> None:
        self.summary.add(covered.summary)
        if self._table:
            rows = (
                [*(values.get(name) or "." for name in COLUMNS), *genotypes]
                for values, genotypes in covered.alleles
            )
            self._table.write(as_tsv(rows))
        self._kept += covered.alleles
        if len(self._kept) > 2 * self._room:
            self._kept = self.alleles

    @property
    def alleles(self) -> list[Listed]:
        """Those that the page has room for, the highest-scoring first."""
        return sorted(self._kept, key=interest, reverse=True)[: self._room]
