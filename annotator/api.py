"""The public Python API."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from annotator import variants
from annotator.alleles import Alleles
from annotator.annotation import Annotation, annotations
from annotator.arrays import Array
from annotator.contigs import ASSEMBLIES
from annotator.cores import default_threads
from annotator.errors import InputError
from annotator.protein import Change
from annotator.records import RecordAnnotator
from annotator.scorer import NO_TRANSCRIPT, Scorer
from annotator.summary import Summary
from annotator.tables import NO_SCORE, SCALE
from annotator.vcf import stream

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Matrix:
    """A protein's scores, a row per residue, with NaN where there is none."""

    sequence: str
    substitutions: Array  # a column for each of "ACDEFGHIKLMNPQRSTVWY"
    deletions: Array  # of the residue
    insertions: Array  # of an alanine after the residue


class Annotator:
    """Scores with the packaged store, under any `stores` given. Safe to share between threads."""

    def __init__(self, stores: Sequence[StrPath] = (), assembly: str | None = None) -> None:
        if assembly not in (None, *ASSEMBLIES):
            raise InputError(f"the assembly must be GRCh37 or GRCh38, not {assembly}")
        self.scorer = Scorer([Path(store) for store in stores])
        self.assembly = assembly

    def score(self, variant: str, cadd: float | None = None) -> Annotation:
        """Of `17-7675088-C-T` (on GRCh38 unless told) or `TP53:p.R175H`; `cadd` is its PHRED."""
        (result,) = self.score_many([variant], [cadd])
        if isinstance(result, InputError):
            raise result
        return result

    def score_many(
        self, texts: Sequence[str], cadd: Sequence[float | None] | None = None
    ) -> list[Annotation | InputError]:
        """Far quicker than `score` on each. A variant that cannot be read gets its error."""
        results: list[Annotation | InputError] = [Annotation()] * len(texts)
        alleles, changes = {}, {}
        for i, text in enumerate(texts):
            try:
                if allele := variants.genomic_allele(text.strip()):
                    alleles[i] = allele
                    continue
                transcript, protein, change = variants.protein_change(self.scorer, text.strip())
                if change:
                    changes[i] = transcript, protein, change
            except InputError as error:
                results[i] = error
        phred = np.array([None] * len(texts) if cadd is None else cadd, float)
        if len(phred) != len(texts):
            raise InputError(f"there are {len(texts)} variants but {len(phred)} CADD values")
        if (phred < 0).any():
            raise InputError("CADD PHRED is never negative: a raw score cannot stand in for it")
        batches = []
        if alleles:
            found = self.scorer.alleles(Alleles.of(alleles.values()), self.assembly or "GRCh38")
            batches.append((list(alleles), found))
        if changes:
            batches.append((list(changes), self.scorer.changes(list(changes.values()))))
        for places, scores in batches:
            for number, annotation in annotations(
                self.scorer, scores, phred[places].__getitem__
            ).items():
                results[places[number]] = annotation
        return results

    def score_sequence(self, sequence: str, position: int, ref: str, alt: str) -> Annotation:
        """Replaces `ref`, from residue `position` on (the first is 1), by `alt`."""
        change = variants.checked(sequence, Change(position - 1, ref, alt))
        if change is None:
            return Annotation()
        return annotations(self.scorer, self.scorer.changes([(NO_TRANSCRIPT, sequence, change)]))[0]

    def matrix(self, name: str) -> Matrix:
        """Of a gene, a transcript or a stored FASTA id."""
        transcript, protein = variants.proteins_named(self.scorer, name)[0]
        found = (store.matrix(protein) for store in self.scorer.stores)
        table = next((m for m in found if m is not None), np.full((len(protein), 20), NO_SCORE))
        table[0] = NO_SCORE  # a lost start is not missense
        indels = [Change(i, residue, "") for i, residue in enumerate(protein)]
        indels += [Change(i + 1, "", "A") for i in range(len(protein))]
        indels = [change.normalised(protein) for change in indels]
        valid = [i for i, change in enumerate(indels) if change.start]
        tracks = np.full(len(indels), NO_SCORE)
        tracks[valid] = self.scorer.changes([(transcript, protein, indels[i]) for i in valid]).score
        parts = (np.where(x == NO_SCORE, np.nan, x / SCALE) for x in (table, *np.split(tracks, 2)))
        return Matrix(protein, *parts)

    def annotate_file(
        self,
        source: StrPath,
        target: StrPath,
        *,
        cadd: StrPath | None = None,
        cadd_field: str | None = None,
        threads: int | None = None,
        write_index: bool = False,
    ) -> Summary:
        """As the command does."""
        return stream.annotate(
            self.scorer,
            Path(source),
            Path(target),
            assembly=self.assembly,
            cadd=Path(cadd) if cadd else None,
            cadd_field=cadd_field,
            threads=threads or default_threads(),
            write_index=write_index,
        )

    def records(self, vcf: Any) -> RecordAnnotator:
        """Adds our fields to the header of a `cyvcf2.VCF` or a `pysam.VariantFile`."""
        return RecordAnnotator(self.scorer, self.assembly, vcf)
