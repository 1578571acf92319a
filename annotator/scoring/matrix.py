"""All the scores of one protein."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from annotator.genome.changes import Change, ProteinChange
from annotator.genome.sequences import OTHER
from annotator.genome.transcripts import NO_TRANSCRIPT
from annotator.scoring.scorer import Scorer
from annotator.scoring.tables import NO_SCORE, SCALE
from annotator.support.arrays import Array


@dataclass(frozen=True)
class Matrix:
    """A protein's scores, a row per residue, with NaN where there is none."""

    sequence: str
    substitutions: Array  # a column for each of "ACDEFGHIKLMNPQRSTVWY"
    deletions: Array  # of the residue
    insertions: Array  # of an alanine after the residue


def residue_means(substitutions: Array) -> Array:
    """Takes what `substitutions_of` gives, and gives means from 0 to 1, or NaN."""
    ones = np.ones(OTHER, np.float32)  # a product sums short rows far quicker than `sum`
    missing = (substitutions == NO_SCORE) @ ones
    totals = substitutions @ ones - NO_SCORE * missing
    return totals / np.where(missing < OTHER, OTHER - missing, np.nan) / SCALE


def substitutions_of(scorer: Scorer, protein: str) -> Array:
    """Gives `GAE` in ten-thousandths by residue and substitute, or NO_SCORE."""
    for store in scorer.stores:
        if (scores := store.matrix(protein)) is not None:
            scores[0] = NO_SCORE  # a lost start is not missense
            return scores
    return np.full((len(protein), OTHER), NO_SCORE)


def _indels(scorer: Scorer, protein: str, indels: Iterable[Change]) -> Array:
    changes = [ProteinChange(NO_TRANSCRIPT, protein, each.normalised(protein)) for each in indels]
    keep_the_start = [i for i, each in enumerate(changes) if each.change.start]
    scores = np.full(len(changes), NO_SCORE)
    scores[keep_the_start] = scorer.changes([changes[i] for i in keep_the_start]).score
    return scores


def matrix_of(scorer: Scorer, protein: str) -> Matrix:
    parts = (
        substitutions_of(scorer, protein),
        _indels(scorer, protein, (Change(i, residue, "") for i, residue in enumerate(protein))),
        _indels(scorer, protein, (Change(i + 1, "", "A") for i in range(len(protein)))),
    )
    return Matrix(protein, *(np.where(x == NO_SCORE, np.nan, x / SCALE) for x in parts))
