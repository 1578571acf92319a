"""The small tables that turn a store's per-residue bytes into scores and evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from annotator.genome.changes import Change, Kind
from annotator.genome.sequences import OTHER, encode
from annotator.support import hdf5
from annotator.support.arrays import Array

SCALE = 10_000  # scores are served as whole ten-thousandths
NO_SCORE = -1
NO_POINTS = -128
NO_FOLD = -1  # of a protein outside every fold, whose tables are the last
CODEBOOK_UNIT = 256  # of a logit
TRACK_UNIT = 8
LONGEST_CALIBRATED = 10  # residues
INDEL_TERMS = 8 + OTHER


def to_score(logits: Array) -> Array:
    return np.rint(SCALE / (1 + np.exp(-logits))).astype(np.int16)


@cache
def _scores_of_logits() -> Array:
    """Gives the score of every 16-bit logit of the codebooks, by its bits."""
    return to_score(np.arange(1 << 16, dtype=np.uint16).view(np.int16) / CODEBOOK_UNIT)


def _decoded(stages: list[Array]) -> Array:
    """Gives the scores of the logits that the codebooks' stages add up to."""
    return _scores_of_logits().take(sum(stages[1:], stages[0]).astype(np.uint16))


def to_logit(scores: Array) -> Array:
    return np.log((scores + 0.5) / (SCALE - scores + 0.5))


def indel_sites(change: Change, length: int) -> range:
    """Gives the residues that describe an indel: those it removes, or those on either side."""
    if change.ref:
        return range(change.start, change.stop)
    return range(change.start - 1, min(change.start + 1, length))


def indel_terms(
    changes: Sequence[Change], proteins: Sequence[str], tracks: Sequence[Array]
) -> Array:
    """Gives, for each normalised indel, the terms whose weighted sum is its logit.

    Each one's `tracks` are those at its sites. Column 0 is for deleting a residue, and column 1
    for inserting after it.
    """
    _, refs, alts = zip(*changes, strict=True)
    removed, inserted, sites = (np.array([*map(len, each)]) for each in (refs, alts, tracks))
    deletion, insertion = np.concatenate(tracks).T / TRACK_UNIT
    first_site = sites.cumsum() - sites
    mean = np.add.reduceat(deletion, first_site) / sites
    repeat_length = np.array([*map(Change.slack_left, changes, proteins, strict=True)])
    residue_counts = np.zeros((len(changes), OTHER + 1))
    owners = np.arange(len(changes)).repeat(inserted)  # of each inserted residue
    np.add.at(residue_counts, (owners, encode("".join(alts))), 1)
    return np.column_stack(
        [
            np.ones(len(changes)),
            np.maximum.reduceat(deletion, first_site),
            mean,
            insertion[first_site],
            np.log(1 + removed),
            np.log(1 + inserted),
            np.log(1 + repeat_length),
            np.log(np.maximum(removed, inserted)) * mean,
            residue_counts[:, :OTHER] / np.maximum(inserted, 1)[:, None],
        ]
    )


@dataclass(frozen=True)
class Tables:
    codebooks: Array  # [stage, wild type, code, substitute]: a logit is the sum over stages
    # These two have no axis of folds unless the model is cross-fitted.
    indel_weights: Array  # [fold, kind, term]
    cadd_join: Array  # [fold, whole PHRED from 0, (intercept, slope)] on the logit; empty if none
    points: Array  # [kind, score]

    @classmethod
    def read(cls, path: Path) -> Tables:
        file = hdf5.File(path)
        return cls(*(file[field.name] for field in fields(cls)))

    def write(self, path: Path) -> None:
        hdf5.write(path, vars(self))

    def of_fold(self, fold: int) -> Tables:
        """Gives the tables of one fold's proteins, as a model without folds has them."""
        weights, join = (
            table[fold] if table.ndim == 3 else table
            for table in (self.indel_weights, self.cadd_join)
        )
        return Tables(self.codebooks, weights, join, self.points)

    def substitutions(self, codes: Array, ref: Array, alt: Array) -> Array:
        """Decodes scores. `codes[..., stage]`, `ref` and `alt` must broadcast together."""
        _, _, count, width = self.codebooks.shape
        # This is `book[ref, code, alt]`, which is much quicker with one flat index.
        first = ref.astype(np.intp) * (count * width) + alt
        steps, stages = codes * np.intp(width), enumerate(self.codebooks)
        return _decoded([book.take(first + steps[..., i]) for i, book in stages])

    def all_substitutions(self, codes: Array, ref: Array) -> Array:
        """Decodes every substitute of some residues, which is far quicker a row at a time."""
        _, _, count, width = self.codebooks.shape
        first, stages = ref.astype(np.intp) * count, enumerate(self.codebooks)
        rows = [book.reshape(-1, width).take(first + codes[:, i], 0) for i, book in stages]
        return _decoded(rows)

    def thresholds(self, kind: Kind) -> dict[int, float]:
        """Gives, for each number of points, the score nearest the middle that earns them."""
        points = self.points[kind]
        return {
            level: int(np.flatnonzero(points == level)[0 if level > 0 else -1]) / SCALE
            for level in set(points.tolist()) - {0, NO_POINTS}
        }

    def indels(self, kinds: Sequence[Kind], terms: Array, folds: Array) -> Array:
        weights = self.indel_weights.reshape(-1, len(Kind), INDEL_TERMS)[folds, list(kinds)]
        return to_score(np.vecdot(weights, terms))

    def with_cadd(self, scores: Array, phred: Array, folds: Array) -> Array:
        joined = np.full(len(scores), NO_SCORE)
        for fold in set(folds.tolist()) if len(self.cadd_join) else ():
            join, here = self.of_fold(fold).cadd_join, folds == fold
            intercept, slope = (np.interp(phred[here], np.arange(len(join)), x) for x in join.T)
            joined[here] = to_score(intercept + slope * to_logit(scores[here]))
        return joined

    def evidence(self, kinds: Array, sizes: Array, scores: Array) -> Array:
        """Gives the points of scores. Changes longer than any in calibration get NO_POINTS."""
        longest = np.where(kinds == Kind.MISSENSE, 1, LONGEST_CALIBRATED)
        return np.where(sizes <= longest, self.points[kinds, scores], NO_POINTS)
