"""SHINE's features: the vectors of the residues that an indel removes or adds."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from annotator.genome.changes import Change, Kind
from annotator.genome.sequences import encode
from annotator.support.arrays import Array
from precompute.esm.embeddings import Embeddings
from precompute.esm.windows import pieces
from precompute.recipes.conservation import conservation
from precompute.sources.inputs import Inputs

if TYPE_CHECKING:
    from precompute.esm.msa_transformer import MsaTransformer

MUTANT_WINDOW = 500


def mutant_window(protein: str, change: Change) -> tuple[str, slice]:
    """Gives the mutant around an insertion, and where in that the new residues are.

    >>> mutant_window("MKV", Change(2, "", "WW"))
    ('MKWWV', slice(2, 4, None))
    """
    mutant, size = change.apply(protein), max(MUTANT_WINDOW, len(change.alt))
    start = max(0, min(change.start - (size - len(change.alt)) // 2, len(mutant) - size))
    at = change.start - start
    return mutant[start : start + size], slice(at, at + len(change.alt))


@dataclass
class ShineFeatures:
    embeddings: Embeddings
    msa_transformer: str | None

    @cached_property
    def _transformer(self) -> MsaTransformer:
        from precompute.esm.msa_transformer import MsaTransformer  # slow, and often needless

        return MsaTransformer(str(self.msa_transformer), self.embeddings.device)

    def _last_layer(self, sequence: str) -> Array:
        return np.hsplit(self.embeddings(sequence).vectors(), 2)[1]

    def _removed(self, protein: str, deletions: list[Change]) -> dict[int, Array]:
        """Gives the vectors by residue. A piece without a deletion is not embedded."""
        vectors: dict[int, Array] = {}
        for piece in pieces(len(protein)):
            if any(each.start < piece.stop and piece.start < each.stop for each in deletions):
                vectors.update(enumerate(self._last_layer(protein[piece]), piece.start))
        return vectors

    def __call__(self, inputs: Inputs) -> dict[Change, Array]:
        """Gives each indel a row a residue: the language model's vector, then the alignment's."""
        protein, found = inputs.sequence, {}
        if self.msa_transformer:
            aligned = self._transformer(protein, inputs.orthologues)
        else:
            aligned = np.column_stack(conservation(inputs.orthologues, encode(protein)).sites)
        deletions = [change for change in inputs.variants if change.kind == Kind.DELETION]
        wild = self._removed(protein, deletions)
        for change in deletions:
            sites = range(change.start, change.stop)
            found[change] = np.hstack([[wild[site] for site in sites], aligned[sites]])
        for change in (change for change in inputs.variants if change.kind == Kind.INSERTION):
            mutant, new = mutant_window(protein, change)
            site = aligned[[change.start - 1] * len(change.alt)]
            found[change] = np.hstack([self._last_layer(mutant)[new], site])
        return found
