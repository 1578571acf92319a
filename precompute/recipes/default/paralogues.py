"""Aligns a protein with its human paralogues and its own repeats, in ungapped blocks.

Blocks find shared domains as well as whole-length kin, in a few milliseconds a protein.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from annotator.genome.sequences import OTHER
from annotator.support.arrays import Array, run_starts
from precompute.recipes.chemistry import BLOSUM
from precompute.sources.inputs import UNKNOWN
from precompute.sources.seeds import Seeds

GROUPS = ("AST", "C", "DN", "EQ", "FY", "G", "H", "ILVM", "KR", "P", "W")
PATTERNS = ((0, 1, 2, 4, 7, 8), (0, 1, 3, 5, 6, 10))
PIECE = 1000  # residues searched at a time, which keeps titin's cost linear
RELATIVES = 64
DIAGONALS = 400
WINDOW = 25
SIMILAR = 0.9  # mean BLOSUM62 over a window; unrelated stretches have -1
SIGNIFICANT = 90  # a relative's total BLOSUM62; chance gives up to 65 in a proteome


class Paralogues:
    def __init__(self, proteome: Sequence[str]) -> None:
        self._seeds = [Seeds(proteome, GROUPS, pattern) for pattern in PATTERNS]

    def rows(self, residues: Array) -> Array:
        """Gives residue codes by relative and residue, with UNKNOWN outside the blocks."""
        pieces = np.array_split(residues, -(-len(residues) // PIECE))
        return np.hstack([self._rows(piece) for piece in pieces])

    def _diagonals(self, residues: Array) -> tuple[Array, Array]:
        """Finds the best relatives' diagonals. Gives each one's relative, and where 0 lies."""
        positions, places = map(
            np.concatenate, zip(*(s.hits(residues) for s in self._seeds), strict=True)
        )
        owners = self._seeds[0].owners[places].astype(np.int64)
        # Neighbouring words overlap, so a diagonal's support counts stretches of eight residues.
        diagonals = owners << 32 | places - positions + PIECE
        stretches = np.sort(diagonals << 8 | positions >> 3)
        hits = stretches[run_starts(stretches)] >> 8
        first = np.flatnonzero(run_starts(hits))
        support = np.diff(first, append=len(hits))
        owners, origins = hits[first] >> 32, (hits[first] & 0xFFFFFFFF) - PIECE
        strength = np.bincount(owners, (support - 1.0) ** 1.5, len(self._seeds[0].starts))
        best = np.argsort(-strength, kind="stable")[:RELATIVES]
        kept = np.flatnonzero(np.isin(owners, best[strength[best] > 2.5]))
        worth = support[kept] * np.log1p(strength[owners[kept]])
        kept = np.sort(kept[np.argsort(-worth, kind="stable")[:DIAGONALS]])
        return owners[kept], origins[kept]

    def _rows(self, residues: Array) -> Array:
        seeds = self._seeds[0]
        owners, origins = self._diagonals(residues)
        places = origins[:, None] + np.arange(len(residues))
        inside = (places >= seeds.starts[owners, None]) & (places < seeds.starts[owners + 1, None])
        letters = np.where(inside, seeds.residues.take(places, mode="clip"), OTHER)
        scores = BLOSUM.ravel().take(residues * np.int16(OTHER + 1) + letters)
        similarity = uniform_filter1d(scores, WINDOW, mode="constant")
        # The protein itself, and its other isoforms, say nothing.
        same = (letters == residues).sum(1) > 0.98 * inside.sum(1)
        similarity[(letters == OTHER) | same[:, None]] = -1
        # One sort key holds both, so the most similar diagonal brings its letter along.
        keys = (similarity * 1000).astype(np.int32) << 5 | letters
        rows = np.full((RELATIVES, len(residues)), UNKNOWN, np.uint8)
        bounds = [*np.flatnonzero(run_starts(owners)).tolist(), len(owners)]
        for row, start, stop in zip(rows, bounds, bounds[1:], strict=False):
            best = keys[start:stop].max(0)
            aligned = np.flatnonzero(best >> 5 >= SIMILAR * 1000)
            if BLOSUM[residues[aligned], best[aligned] & 31].sum() >= SIGNIFICANT:
                row[aligned] = best[aligned] & 31
        return rows
