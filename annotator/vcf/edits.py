"""Scores a batch of records, and works out the edits to their INFO."""

from dataclasses import dataclass

import numpy as np

from annotator.alleles import Alleles
from annotator.arrays import Array, run_starts
from annotator.fields import by_record, columns
from annotator.protein import Change
from annotator.scorer import Scorer, Scores
from annotator.summary import Summary
from annotator.vcf.batch import Batch, Edits
from annotator.vcf.cadd import CaddFields, CaddFile, Site


@dataclass(frozen=True)
class _Scored:
    """A batch's scores, with the record and the ALT slot of each row."""

    batch: Batch
    alleles: Alleles
    scores: Scores
    record: Array
    slot: Array

    def phred(self, cadd: CaddFile | CaddFields, rows: Array) -> list[float] | None:
        if isinstance(cadd, CaddFile):
            numbers = self.scores.allele[rows]
            wanted = zip(self.alleles.loci[numbers].tolist(), numbers.tolist(), strict=True)
            return cadd.values([Change(locus, *self.alleles.spelling(i)) for locus, i in wanted])
        if not cadd.may_be_in(self.batch.info_text(self.record[rows], cadd.keys)):
            return None
        infos = self.batch.infos(self.record[rows], cadd.keys)
        spelt = self.batch.spellings(self.record[rows])
        sites = zip(infos, spelt, self.slot[rows].tolist(), strict=True)
        return [cadd.value(Site(info, ref, alts, slot)) for info, (ref, alts), slot in sites]

    def variant(self, row: int) -> dict[str, str]:
        chrom, name = self.batch.names(self.record[row])
        position = str(self.batch.position(self.record[row]))
        ref, alt = self.alleles.spelling(self.scores.allele[row])
        return {"CHROM": chrom, "POS": position, "ID": name, "REF": ref, "ALT": alt}


@dataclass(frozen=True)
class Editor:
    scorer: Scorer
    assembly: str | None
    cadd: CaddFile | CaddFields
    annotated: bool  # whether any record may hold fields from an earlier run
    top: int  # how many of the highest-scoring alleles the summary lists

    def __call__(self, batch: Batch) -> tuple[Edits, Summary]:
        candidates = batch.near(self.scorer.transcripts.on(self.assembly).noted)
        alleles, alt_counts = batch.alleles(candidates)
        scores = self.scorer.alleles(alleles, self.assembly)
        candidate = np.repeat(np.arange(len(candidates)), alt_counts)[scores.allele]
        slot = scores.allele - (np.cumsum(alt_counts) - alt_counts)[candidate]
        record = candidates[candidate]
        scored = _Scored(batch, alleles, scores, record, slot)
        missense = scores.missense()
        if phred := scored.phred(self.cadd, missense):
            self.scorer.join_cadd(scores, missense, np.array(phred))

        values = columns(scores, self.scorer.transcripts)
        summary = Summary.of(len(batch), scores, values)
        if self.top:
            summary.keep_top(self.top, scores, values, scored.variant)
        edited = record[run_starts(record)]
        if self.annotated:
            edited = np.union1d(edited, batch.annotated())
        row = edited.searchsorted(record)
        counts = np.ones(len(edited), np.int64)
        counts[row] = alt_counts[candidate]
        return batch.edits(edited, by_record(values, row, slot, counts)), summary
