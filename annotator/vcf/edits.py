"""Scores a batch of records, and works out the edits to their INFO."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotator.genome.shared_codons import Members, SharedCodons
from annotator.scoring.fields import Columns, columns, spelt
from annotator.scoring.scorer import Scorer
from annotator.scoring.summary import Summary
from annotator.support.arrays import Array, run_starts
from annotator.vcf.batch import Batch, Edits
from annotator.vcf.cadd_fields import CaddFields
from annotator.vcf.cadd_file import CaddFile
from annotator.vcf.candidates import Candidates
from annotator.vcf.case import Case
from annotator.vcf.header import Header
from annotator.vcf.info import by_record


class Edited(NamedTuple):
    edits: Edits
    summary: Summary
    codons: SharedCodons


@dataclass(frozen=True)
class Editor:
    scorer: Scorer
    header: Header
    assembly: str | None
    cadd: CaddFile | CaddFields
    case: Case | None

    def __post_init__(self) -> None:
        """Reads the transcripts now, or each thread would read a copy for its first batch."""
        _ = self.scorer.transcripts.on(self.assembly).noted, self.scorer.transcripts.codons

    def __call__(self, batch: Batch, foreign: Members) -> Edited:
        """Scores a batch. `foreign` are the alleles of other batches that share its codons."""
        regions = self.scorer.transcripts.on(self.assembly).noted
        candidates = Candidates(batch, regions, self.header, self.assembly)
        carriers = candidates.carriers if self.header.has_samples else None
        codons = self.scorer.codons(candidates.alleles, self.assembly, carriers)
        scores = self.scorer.in_context(codons, foreign)
        missense = scores.missense()
        phred = candidates.phred(self.cadd, scores.allele[missense])
        if not np.isnan(phred).all():
            self.scorer.join_cadd(scores, missense, phred)

        values = columns(scores, self.scorer.transcripts)
        summary, texts = Summary.of(len(batch), scores, values), spelt(values)
        if self.case:
            summary.covered = self.case(candidates, scores, codons.effects)
        return Edited(self._edits(candidates, scores.allele, texts), summary, codons)

    def _edits(self, candidates: Candidates, alleles: Array, texts: Columns) -> Edits:
        """Edits the records of the alleles that get fields, and any that must lose old ones."""
        batch, records = candidates.batch, candidates.record[alleles]
        edited = records[run_starts(records)]
        if self.header.annotated:
            edited = np.union1d(edited, batch.annotated())
        places = edited.searchsorted(records)
        alt_counts = np.ones(len(edited), np.int64)
        alt_counts[places] = candidates.alt_count[alleles]
        return batch.edits(edited, by_record(texts, places, candidates.slot[alleles], alt_counts))
