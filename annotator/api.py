"""The public Python API."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from annotator.errors import InputError
from annotator.genome.changes import Change, ProteinChange
from annotator.genome.contigs import ASSEMBLIES
from annotator.genome.transcripts import NO_TRANSCRIPT
from annotator.names.variants import Names, checked
from annotator.scoring.annotation import Annotation, annotations
from annotator.scoring.answers import answers, beside_other
from annotator.scoring.matrix import Matrix, matrix_of
from annotator.scoring.phred import PHRED_RULE, is_phred
from annotator.scoring.scorer import Scorer
from annotator.scoring.summary import Summary
from annotator.support.arrays import Array
from annotator.support.cores import default_threads
from annotator.vcf import stream
from annotator.vcf.records import RecordAnnotator

StrPath = str | os.PathLike[str]


def _checked_phred(cadd: Sequence[float | None] | None, count: int) -> Array:
    """Gives CADD's values with NaN for those that are unknown."""
    if cadd is None:
        return np.full(count, np.nan)
    phred = np.array(cadd, float)
    if len(phred) != count:
        raise InputError(f"there are {count} variants but {len(phred)} CADD values")
    if wrong := [value for value in phred[~np.isnan(phred)].tolist() if not is_phred(value)]:
        raise InputError(f"CADD PHRED is {PHRED_RULE}, not {wrong[0]}; a raw score will not do")
    return phred


class Annotator:
    """Scores with the packaged store, under any `stores` given. Safe to share between threads."""

    def __init__(
        self, stores: StrPath | Iterable[StrPath] = (), assembly: str | None = None
    ) -> None:
        if assembly not in (None, *ASSEMBLIES):
            raise InputError(f"the assembly must be GRCh37 or GRCh38, not {assembly}")
        paths = [stores] if isinstance(stores, str | os.PathLike) else stores
        self.scorer = Scorer([Path(path) for path in paths])
        self.names = Names(self.scorer.transcripts, self.scorer.stored_protein)
        self.assembly = assembly

    def score(self, variant: str, cadd: float | None = None) -> Annotation:
        """Scores a variant that is written as for `lookup`. `cadd` is PHRED."""
        (result,) = self.score_many([variant], [cadd])
        if isinstance(result, InputError):
            raise result
        return result

    def score_many(
        self, variants: Sequence[str], cadd: Sequence[float | None] | None = None
    ) -> list[Annotation | InputError]:
        """Scores a list far quicker than `score`. A variant that cannot be read gets its error."""
        spellings = [*map(self.names.spellings, variants)]
        results = self._scored(
            [first for first, *_ in spellings], _checked_phred(cadd, len(variants))
        )
        seconds = {place: each[1] for place, each in enumerate(spellings) if len(each) > 1}
        others = self._scored([*seconds.values()], np.full(len(seconds), np.nan))
        for (place, spelling), other in zip(seconds.items(), others, strict=True):
            if isinstance(result := results[place], Annotation):
                results[place] = beside_other(result, spelling, other)
        return results

    def _scored(self, texts: Sequence[str], phred: Array) -> list[Annotation | InputError]:
        results: list[Annotation | InputError] = [Annotation()] * len(texts)
        names = {}
        for place, text in enumerate(texts):
            try:
                names[place] = self.names.read(text, self.assembly or "GRCh38")
            except InputError as error:
                results[place] = error
        found = answers(self.scorer, [*names.values()], phred[[*names]])
        for place, answer in zip(names, found, strict=True):
            results[place] = answer
        return results

    def score_sequence(self, sequence: str, position: int, ref: str, alt: str) -> Annotation:
        """Scores replacing `ref`, from residue `position` on (the first is 1), by `alt`."""
        change = checked(sequence, Change(position - 1, ref, alt))
        if change is None:
            return Annotation()
        scores = self.scorer.changes([ProteinChange(NO_TRANSCRIPT, sequence, change)])
        return annotations(self.scorer, scores)[0]

    def matrix(self, name: str) -> Matrix:
        """Gives all the scores of a gene, a transcript or a stored FASTA id."""
        _, protein = self.names.protein(name)
        return matrix_of(self.scorer, protein)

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
        """Annotates a VCF or BCF, as the command does."""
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
