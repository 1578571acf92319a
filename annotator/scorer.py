"""Chooses each allele's transcript, and gives it a score, evidence points and notes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from annotator import hgvs
from annotator.alleles import Alleles
from annotator.arrays import Array, objects, run_starts
from annotator.effects import Effect, Effects, find_effects
from annotator.notes import Note
from annotator.protein import AMINO_ACIDS, OTHER, Change, Kind
from annotator.store import MANIFEST, PACKAGED_STORE, Store, key_of, keys_of
from annotator.tables import NO_POINTS, NO_SCORE
from annotator.transcripts import INDEX_FILE, PACKAGED_INDEX, Placement, Transcripts, own_indexes

NO_TRANSCRIPT = -1


@dataclass
class Scores:
    """A row for each allele that gets any field, in order of allele."""

    allele: Array
    transcript: Array
    changed: Array  # whether there is a protein change: in `described`, or else in the next three
    position: Array
    ref: Array
    alt: Array
    described: Array
    kind: Array
    store: Array
    score: Array
    with_cadd: Array
    points: Array
    note: Array

    def __len__(self) -> int:
        return len(self.allele)

    def missense(self) -> Array:
        """The rows with a `GAE`."""
        return np.flatnonzero((self.score != NO_SCORE) & (self.kind == Kind.MISSENSE))

    def take(self, rows: Array) -> "Scores":
        return Scores(*(column[rows] for column in vars(self).values()))

    @classmethod
    def blank(cls, allele: Array) -> "Scores":
        def column(value: object, dtype: type) -> Array:
            return np.full(len(allele), value, dtype)

        return cls(
            allele,
            transcript=column(NO_TRANSCRIPT, np.int32),
            changed=column(False, bool),
            position=column(0, np.int64),
            ref=column(0, np.uint8),
            alt=column(0, np.uint8),
            described=column(None, object),
            kind=column(Kind.MISSENSE, np.uint8),
            store=column(0, np.int16),
            score=column(NO_SCORE, np.int16),
            with_cadd=column(NO_SCORE, np.int16),
            points=column(NO_POINTS, np.int8),
            note=column(Note.NONE, np.int16),
        )


class Scorer:
    def __init__(self, stores: Sequence[Path] = (), packaged: bool = True) -> None:
        """Without `packaged`, only the given stores score. The packaged transcripts stay."""
        indexes = own_indexes(stores)
        self.transcripts = Transcripts([*indexes, PACKAGED_INDEX])
        self.stores = [
            Store(path)
            for path in ([*stores, PACKAGED_STORE] if packaged else stores)
            if (path / MANIFEST).exists() or path / INDEX_FILE not in indexes
        ]
        self._keys = keys_of(self.transcripts.digests)

    def alleles(self, alleles: Alleles, assembly: str | None) -> Scores:
        placement = self.transcripts.on(assembly)
        effects = find_effects(self.transcripts, placement, alleles)
        if not (effects.changed.any() or effects.note.any()):  # as for most single records
            return self._with_gaps(Scores.blank(effects.allele[:0]), alleles, placement)
        scores = self._score(effects, self._keys[effects.transcript], self._protein_of(effects))
        scores = scores.take(self._chosen(scores))
        for flags, note in (
            (effects.near_splice, Note.NEAR_SPLICE),
            (effects.truncating, Note.TRUNCATES_OTHER),
        ):
            if not flags.any():
                continue
            flagged = np.zeros(len(alleles), bool)
            flagged[effects.allele[flags]] = True
            withheld = flagged[scores.allele] & (scores.points < 0) & (scores.points != NO_POINTS)
            scores.points[withheld] = NO_POINTS
            scores.note[withheld] |= note
        return self._with_gaps(scores, alleles, placement)

    def changes(self, changes: Sequence[tuple[int, str, Change]]) -> Scores:
        """Of normalised changes, each after its transcript (or NO_TRANSCRIPT) and its protein."""
        effects = Effects.blank(np.array([change[0] for change in changes], np.int32))
        for row, (_, _, change) in enumerate(changes):
            effects.record(row, Effect(change))
        keys = np.array([key_of(protein) for _, protein, _ in changes], np.uint64)
        return self._score(effects, keys, lambda row: changes[row][1])

    def join_cadd(self, scores: Scores, rows: Array, phred: Array) -> None:
        """Fills `with_cadd` in scored missense rows, where PHRED is not NaN."""
        wanted = ~np.isnan(phred) & (scores.with_cadd[rows] == NO_SCORE)
        for number, store in enumerate(self.stores):
            here = wanted & (scores.store[rows] == number)
            joined = store.tables.with_cadd(scores.score[rows[here]], phred[here])
            scores.with_cadd[rows[here]] = joined

    def _with_gaps(self, scores: Scores, alleles: Alleles, placement: Placement) -> Scores:
        """Notes the alleles in a missing transcript, unless its gene was scored on another."""
        lengths = alleles.lengths
        if not lengths[placement.gaps.touch(alleles.loci, alleles.loci + lengths)].any():
            return scores
        allele, gap = placement.gaps.overlaps(alleles.loci, alleles.loci + lengths)
        scored_on = np.full(len(alleles), NO_TRANSCRIPT)
        scored_on[scores.allele] = np.where(scores.changed, scores.transcript, NO_TRANSCRIPT)
        covered = self.transcripts.genes[scored_on[allele]] == placement.gap_genes[gap]
        noted = allele[(lengths[allele] > 0) & ~(covered & (scored_on[allele] != NO_TRANSCRIPT))]
        listed = np.zeros(len(alleles), bool)
        listed[scores.allele] = listed[noted] = True
        merged = Scores.blank(np.flatnonzero(listed))
        row_of = np.cumsum(listed) - 1
        rows = row_of[scores.allele]
        for name, column in vars(scores).items():
            getattr(merged, name)[rows] = column
        merged.note[row_of[noted]] |= Note.NO_TRANSCRIPT
        return merged

    def _protein_of(self, effects: Effects) -> Callable[[int], str]:
        return lambda row: self.transcripts.protein(int(effects.transcript[row]))

    def _score(self, effects: Effects, keys: Array, protein_of: Callable[[int], str]) -> Scores:
        """A row for each row of `effects`."""
        scores = Scores.blank(effects.allele)
        for shared in ("transcript", "changed", "position", "ref", "alt", "note"):
            setattr(scores, shared, getattr(effects, shared))
        single = effects.changed.copy()
        if effects.changes:
            rows = np.array(list(effects.changes))
            single[rows] = False
            proteins, changes = map(protein_of, effects.changes), effects.changes.values()
            asked = list(zip(keys[rows].tolist(), proteins, changes, strict=True))
            self._score_changes(scores, rows, asked)
        scores.note[single & (effects.ref == OTHER)] |= Note.NONSTANDARD_RESIDUE
        rows = np.flatnonzero(single & (scores.note == 0))
        for number, store in enumerate(self.stores):
            found = store.substitutions(
                keys[rows], effects.position[rows], effects.ref[rows], effects.alt[rows]
            )
            scores.score[rows], scores.with_cadd[rows] = found
            scores.store[rows] = number
            scores.points[rows] = store.tables.points[Kind.MISSENSE, found[0]]
            rows = rows[found[0] == NO_SCORE]
        scores.points[rows] = NO_POINTS
        scored = scores.score != NO_SCORE
        scores.note[scores.changed & ~scored & (scores.note == 0)] = Note.NOT_IN_STORE
        scores.note[scored & (scores.points == NO_POINTS)] |= Note.UNCALIBRATED
        return scores

    def _score_changes(
        self, scores: Scores, rows: Array, changes: list[tuple[int, str, Change]]
    ) -> None:
        """Those that are not one standard residue for another."""
        described = [hgvs.describe(change, protein).encode() for _, protein, change in changes]
        scores.described[rows] = objects(described)
        shapes = [(c.kind, c.size, bool((c.ref + c.alt).strip(AMINO_ACIDS))) for _, _, c in changes]
        scores.kind[rows], sizes, odd = np.array(shapes).T
        scores.note[rows] |= odd * Note.NONSTANDARD_RESIDUE
        left = np.flatnonzero(scores.note[rows] == 0)
        for number, store in enumerate(self.stores):
            found = store.scores([changes[i] for i in left.tolist()])
            here = found != NO_SCORE
            done, found = rows[left[here]], found[here]
            scores.store[done], scores.score[done] = number, found
            scores.points[done] = store.tables.evidence(scores.kind[done], sizes[left[here]], found)
            left = left[~here]

    def _chosen(self, scores: Scores) -> Array:
        """Per allele: each gene's first transcript that is in a store, then the highest."""
        rows = np.flatnonzero(scores.changed | (scores.note != 0))
        first = run_starts(scores.allele[rows])
        alone = first & np.r_[first[1:], True][: len(first)]
        if alone.all():
            return rows
        rivals = rows[~alone]
        allele, transcript = scores.allele[rivals], scores.transcript[rivals]
        score, gene = scores.score[rivals], self.transcripts.genes[transcript]
        unchanged = ~scores.changed[rivals]
        unstored = scores.note[rivals] & Note.NOT_IN_STORE
        order = np.lexsort((transcript, unstored, unchanged, gene, allele))
        best = order[run_starts(allele[order]) | run_starts(gene[order])]
        order = best[np.lexsort((transcript[best], unchanged[best], -score[best], allele[best]))]
        return np.sort(np.r_[rows[alone], rivals[order[run_starts(allele[order])]]])
