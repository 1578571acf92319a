"""The protein changes in a VCF or a table, for the recipes that score variant by variant."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from annotator.alleles import Alleles
from annotator.arrays import Array
from annotator.effects import find_effects
from annotator.protein import Change, Kind
from annotator.scorer import Scorer, Scores
from annotator.vcf.stream import annotate
from precompute.labels import changes_in, read_variants, unplaced
from precompute.proteins import if_indexed, index_of

Wanted = dict[str, dict[Change, float]]  # by protein and change: CADD PHRED, or NaN


def _parts(change: Change) -> Iterator[Change]:
    """Several exchanged residues are served from the entries of each."""
    if change.kind != Kind.MISSENSE:
        yield change
        return
    for at, (ref, alt) in enumerate(zip(change.ref, change.alt, strict=True), change.start):
        if ref != alt:
            yield Change(at, ref, alt)


def _add(wanted: Wanted, protein: str, change: Change, phred: float) -> None:
    """A store knows protein changes, so of alleles that make the same one the highest CADD wins."""
    changes = wanted.setdefault(protein, {})
    for part in _parts(change):
        own = phred if part == change else np.nan
        changes[part] = float(np.fmax(changes.get(part, np.nan), own))


def in_table(store: Path, path: Path, say: Callable[[str], None]) -> Wanted:
    table = read_variants(index_of([store]), path)
    say(f"{path}: {unplaced(table)}")
    phred = table.reindex(columns=["cadd_phred"])["cadd_phred"]
    wanted: Wanted = {}
    for protein, change, value in zip(table["protein"], table["change"], phred, strict=True):
        if change:
            _add(wanted, protein, change, value)
    return wanted


class _Listener(Scorer):
    """Notes what the annotator asks for, so a VCF and its CADD are read just as when annotating."""

    def __init__(self, store: Path) -> None:
        super().__init__(if_indexed(store))
        self.wanted: Wanted = {}
        self._batch: list[tuple[int, str, Change]] = []

    def alleles(self, alleles: Alleles, assembly: str | None) -> Scores:
        effects = find_effects(self.transcripts, self.transcripts.on(assembly), alleles)
        self._batch = [
            (int(effects.allele[row]), self.transcripts.protein(effects.transcript[row]), change)
            for row, change in changes_in(effects).items()
        ]
        for _, protein, change in self._batch:
            _add(self.wanted, protein, change, np.nan)
        scores = super().alleles(alleles, assembly)
        scores.score[scores.changed] = 0  # CADD is looked up only for what has a score
        return scores

    def join_cadd(self, scores: Scores, rows: Array, phred: Array) -> None:
        by_allele = dict(zip(scores.allele[rows].tolist(), phred.tolist(), strict=True))
        for allele, protein, change in self._batch:
            _add(self.wanted, protein, change, by_allele.get(allele, np.nan))


def in_vcf(store: Path, path: Path, assembly: str | None, cadd: Path | None) -> Wanted:
    listener = _Listener(store)
    annotate(
        listener,
        path,
        Path(os.devnull),
        assembly=assembly,
        cadd=cadd,
        cadd_field=None,
        threads=1,  # the listener holds one batch at a time
        write_index=False,
    )
    return listener.wanted
