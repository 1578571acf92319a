"""From a protein's inputs to its evidence and its features."""

from dataclasses import dataclass
from functools import cached_property

import torch

from annotator.transcripts import PACKAGED_INDEX, Transcripts
from precompute.features.embeddings import Embeddings
from precompute.features.inputs import Inputs
from precompute.features.paralogues import Paralogues
from precompute.features.residues import Evidence, Features, features
from precompute.models.autoencoder import Autoencoder


def proteome() -> list[str]:
    """The distinct proteins of the packaged index."""
    index = Transcripts([PACKAGED_INDEX])
    return list(dict.fromkeys(map(index.protein, range(len(index)))))


@dataclass
class Describer:
    embeddings: Embeddings

    @cached_property
    def _paralogues(self) -> Paralogues:
        return Paralogues(proteome())

    def __call__(self, inputs: Inputs) -> Evidence:
        return Evidence.of(inputs, self.embeddings(inputs.sequence), self._paralogues)


@torch.no_grad()
def encoded(autoencoder: Autoencoder, evidence: Evidence) -> Features:
    embedding, tolerance = autoencoder(evidence.residues, evidence.packed, evidence.graph)
    return features(evidence, embedding.numpy(), tolerance.numpy())
