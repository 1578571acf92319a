"""Chooses the one transcript whose answer an allele gets."""

from collections.abc import Sequence

import numpy as np

from annotator.notes import Note
from annotator.scoring.scores import Scores
from annotator.support.arrays import Array, run_starts


def _firsts(rows: Array, groups: Sequence[Array], preferences: Sequence[Array]) -> Array:
    """Gives the row of each group that is lowest in the first preference, then in the next."""
    order = np.lexsort([*reversed(preferences), *reversed(groups)])
    starts = np.any([run_starts(group[order]) for group in groups], axis=0)
    return rows[order[starts]]


def _best_of_each_gene(scores: Scores, rows: Array, genes: Array) -> Array:
    """A changed protein beats a mere note, a stored one an unstored, and then the index decides."""
    transcript = scores.transcript[rows]
    unchanged, unstored = ~scores.changed[rows], scores.note[rows] & Note.NOT_IN_STORE
    return _firsts(
        rows, [scores.allele[rows], genes[transcript]], [unchanged, unstored, transcript]
    )


def _best_gene_of_each_allele(scores: Scores, rows: Array) -> Array:
    """The highest score wins, so that a harmless change in one gene hides none in another."""
    preferences = [-scores.score[rows], ~scores.changed[rows], scores.transcript[rows]]
    return _firsts(rows, [scores.allele[rows]], preferences)


def chosen_rows(scores: Scores, genes: Array) -> Array:
    """Takes a row for each allele and exon, and gives one for each allele with anything to say."""
    rows = np.flatnonzero(scores.changed | (scores.note != 0))
    is_first = run_starts(scores.allele[rows])
    if is_first.all():
        return rows
    alone = is_first & np.roll(is_first, -1)
    winners = _best_gene_of_each_allele(scores, _best_of_each_gene(scores, rows[~alone], genes))
    return np.sort(np.concatenate([rows[alone], winners]))
