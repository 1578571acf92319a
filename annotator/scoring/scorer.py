"""Gives alleles and protein changes their scores, evidence points and notes."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from annotator.genome.alleles import Alleles
from annotator.genome.changes import Change, Kind, ProteinChange
from annotator.genome.effects import Effects, find_effects
from annotator.genome.exon_effect import Effect
from annotator.genome.haplotypes import Carriers
from annotator.genome.placement import Placement
from annotator.genome.sequences import OTHER
from annotator.genome.shared_codons import Joint, Members, SharedCodons
from annotator.genome.transcripts import Transcripts, own_indexes
from annotator.genome.translation import lengthens_a_run
from annotator.names import hgvs
from annotator.notes import ABOUT_THE_CODON, FORBID_A_SCORE, Note
from annotator.scoring.choice import chosen_rows
from annotator.scoring.cis import most_damaging
from annotator.scoring.coding_changes import add_coding_changes
from annotator.scoring.gaps import with_gap_notes
from annotator.scoring.records import ResidueFacts
from annotator.scoring.scores import Scores
from annotator.scoring.store import MANIFEST, PACKAGED_STORE, Store, key_of, keys_of
from annotator.scoring.tables import NO_POINTS, NO_SCORE
from annotator.support.arrays import Array, among


class Scorer:
    """Asks its stores in turn, and takes each score from the first that has one."""

    def __init__(self, stores: Sequence[Path] = (), packaged: bool = True) -> None:
        """Without `packaged`, only the given stores score. The packaged transcripts stay."""
        self.transcripts = Transcripts.of_stores(stores)
        with_scores = [
            path for path in stores if (path / MANIFEST).exists() or not own_indexes([path])
        ]
        self.stores = [*map(Store, [*with_scores, PACKAGED_STORE] if packaged else with_scores)]
        self._keys = keys_of(self.transcripts.digests)

    def stored_protein(self, name: str) -> str | None:
        """Gives the sequence that a store has under a FASTA id."""
        return next(filter(None, (store.named(name) for store in self.stores)), None)

    def store_of(self, protein: str) -> Store | None:
        """Gives the first store that has a protein's scores, and says what they came from."""
        return next((store for store in self.stores if store.source(protein)), None)

    def residue_facts(self, protein: str) -> ResidueFacts:
        """Reads them from the store that scores the protein. Without any, all are UNKNOWN."""
        store = self.store_of(protein)
        track = store.rows("facts", key_of(protein), range(len(protein))) if store else None
        return ResidueFacts.unpacked(np.full(len(protein), 255) if track is None else track)

    def alleles(self, alleles: Alleles, assembly: str | None) -> Scores:
        """Scores alleles that have nothing to do with each other, such as those of a list."""
        placement = self.transcripts.on(assembly)
        effects = find_effects(self.transcripts, placement, alleles)
        return self._of_effects(placement, alleles, effects, {})

    def codons(
        self, alleles: Alleles, assembly: str | None, carriers: Callable[[int], Carriers] | None
    ) -> SharedCodons:
        """Finds the effects of a file's alleles, which `in_context` then scores."""
        placement = self.transcripts.on(assembly)
        effects = find_effects(self.transcripts, placement, alleles)
        return SharedCodons(self.transcripts, placement, alleles, effects, carriers)

    def in_context(self, codons: SharedCodons, foreign: Members) -> Scores:
        """Scores a file's alleles beside the others of their codons, also of `foreign` batches."""
        joints = codons.resolve(foreign)
        return self._of_effects(codons.placement, codons.alleles, codons.effects, joints)

    def changes(self, changes: Sequence[ProteinChange]) -> Scores:
        effects = Effects.blank(np.array([each.transcript for each in changes], np.int32))
        for row, each in enumerate(changes):
            effects.record(row, Effect(each.change))
        keys = np.array([key_of(each.protein) for each in changes], np.uint64)
        return self._score(effects, keys, [changes[row].protein for row in effects.changes])

    def join_cadd(self, scores: Scores, rows: Array, phred: Array) -> None:
        """Fills `with_cadd` in scored missense rows, where PHRED is not NaN."""
        wanted = ~np.isnan(phred) & (scores.with_cadd[rows] == NO_SCORE)
        for number, store in enumerate(self.stores):
            here = wanted & (scores.store[rows] == number)
            folds = store.folds(scores.key[rows[here]])
            joined = store.tables.with_cadd(scores.score[rows[here]], phred[here], folds)
            scores.with_cadd[rows[here]] = joined

    def _of_effects(
        self,
        placement: Placement,
        alleles: Alleles,
        effects: Effects,
        joints: dict[int, list[Joint]],
    ) -> Scores:
        if effects.changed.any() or effects.note.any():
            scores, chosen = self._chosen_scores(effects, len(alleles), joints)
            add_coding_changes(scores, self.transcripts, placement, alleles, effects, chosen)
        else:  # as for most single records
            scores = Scores.blank(effects.allele[:0])
        return with_gap_notes(scores, self.transcripts, placement, alleles, effects)

    def _chosen_scores(
        self, effects: Effects, allele_count: int, joints: dict[int, list[Joint]]
    ) -> tuple[Scores, Array]:
        """Scores every transcript, and keeps one row for each allele. The others still have a say.

        Also gives the rows that were kept.
        """
        transcripts = effects.transcript[list(effects.changes)].tolist()
        proteins = [*map(self.transcripts.protein, transcripts)]
        scores = self._score(effects, self._keys[effects.transcript], proteins)
        chosen = chosen_rows(scores, self.transcripts.genes)
        if len(chosen) < len(scores):
            scores = scores.take(chosen)

        def on_any_transcript(flags: Array) -> Array:
            flagged = np.zeros(allele_count, bool)
            flagged[effects.allele[flags]] = True
            return flagged[scores.allele]

        if (effects.note & ABOUT_THE_CODON).any():
            for note in Note(ABOUT_THE_CODON):
                scores.withhold_points(on_any_transcript(effects.note & note != 0), note)
        # The models see one protein, so they cannot vouch that these alleles are harmless.
        for flags, note in (
            (effects.near_splice, Note.NEAR_SPLICE),
            (effects.truncating, Note.TRUNCATES_OTHER),
        ):
            if flags.any():
                scores.withhold_benign_points(on_any_transcript(flags), note)
        if joints:
            rows = chosen[among(chosen, np.sort([*joints]))].tolist()
            asked = {int(effects.allele[r]): (int(effects.transcript[r]), joints[r]) for r in rows}
            scores.cis = most_damaging(self.transcripts, asked, self.changes)
        return scores, chosen

    def _score(self, effects: Effects, keys: Array, proteins: list[str]) -> Scores:
        """Gives a row for each row of `effects`. The `proteins` are those of its `changes`."""
        scores = Scores.blank(effects.allele)
        for shared in ("transcript", "changed", "position", "ref", "alt", "note"):
            setattr(scores, shared, getattr(effects, shared))
        scores.key, single = keys, effects.changed.copy()
        if effects.changes:
            rows = np.array(list(effects.changes))
            single[rows] = False
            self._score_longer(scores, rows, keys[rows], proteins, [*effects.changes.values()])
        scores.add_note(single & (effects.ref == OTHER), Note.NONSTANDARD_RESIDUE)
        self._score_substitutions(
            scores, np.flatnonzero(single & (scores.note & FORBID_A_SCORE == 0)), keys
        )

        scored = scores.score != NO_SCORE
        for number, store in enumerate(self.stores):
            if len(store.uncalibrated):
                uncovered = (scores.store == number) & among(keys, store.uncalibrated)
                scores.points[uncovered] = NO_POINTS
        scorable = scores.changed & (scores.note & FORBID_A_SCORE == 0)
        scores.add_note(scorable & ~scored, Note.NOT_IN_STORE)
        scores.add_note(scored & (scores.points == NO_POINTS), Note.UNCALIBRATED)
        if effects.changes:
            expanding = scores.note & Note.REPEAT_EXPANSION != 0
            scores.withhold_benign_points(expanding, Note.REPEAT_EXPANSION)
        for number, store in enumerate(self.stores):
            if (doubted := among(keys, store.unreliable)).any():
                doubted &= (scores.store == number) & (scores.kind == Kind.MISSENSE)
                scores.withhold_benign_points(doubted, Note.UNRELIABLE_GENE)
        return scores

    def _score_substitutions(self, scores: Scores, rows: Array, keys: Array) -> None:
        """Fills the rows in which one standard residue replaces another."""
        for number, store in enumerate(self.stores):
            change = scores.position[rows], scores.ref[rows], scores.alt[rows]
            found, with_cadd = store.substitutions(keys[rows], *change)
            scores.store[rows], scores.score[rows], scores.with_cadd[rows] = (
                number,
                found,
                with_cadd,
            )
            scores.points[rows] = store.tables.points[Kind.MISSENSE, found]
            rows = rows[found == NO_SCORE]
        scores.points[rows] = NO_POINTS

    def _score_longer(
        self, scores: Scores, rows: Array, keys: Array, proteins: list[str], changes: list[Change]
    ) -> None:
        """Fills the rows of all other changes."""
        names = map(hgvs.describe, changes, proteins, strict=True)
        scores.described[rows] = scores.keep_names(names)
        shapes = [(change.kind, change.size, change.is_standard) for change in changes]
        scores.kind[rows], sizes, standard = np.array(shapes).T
        scores.add_note(rows[standard == 0], Note.NONSTANDARD_RESIDUE)
        asked = list(zip(keys.tolist(), proteins, changes, strict=True))
        left = np.flatnonzero(scores.note[rows] & FORBID_A_SCORE == 0)
        expanding = [*map(lengthens_a_run, proteins, changes, strict=True)]
        scores.add_note(rows[expanding], Note.REPEAT_EXPANSION)
        for number, store in enumerate(self.stores):
            found = store.scores([asked[i] for i in left.tolist()])
            here = found != NO_SCORE
            done, found = rows[left[here]], found[here]
            scores.store[done], scores.score[done] = number, found
            scores.points[done] = store.tables.evidence(scores.kind[done], sizes[left[here]], found)
            left = left[~here]
