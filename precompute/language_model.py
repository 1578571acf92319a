"""Per-residue vectors and amino acid log-probabilities from one unmasked pass of ESM-2."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoTokenizer, EsmForMaskedLM

from annotator.protein import AMINO_ACIDS
from precompute.esm_int8 import Encoder

WINDOW = 766
MARGIN = 48  # a residue is read from a window that reaches at least this far past it


class Embedding(NamedTuple):
    log_probabilities: NDArray[np.float32]
    middle: NDArray[np.float32]  # two thirds up, where structure is most explicit
    last: NDArray[np.float32]


def windows(length: int) -> Iterator[tuple[range, range]]:
    """Overlapping windows of equal size, each with the residues that are read from it."""
    count = max(1, ceil((length - 2 * MARGIN) / (WINDOW - 2 * MARGIN)))
    cuts = [MARGIN + (length - 2 * MARGIN) * i // count for i in range(1, count)]
    for start, stop in pairwise([0, *cuts, length]):
        yield range(max(0, start - MARGIN), min(length, stop + MARGIN)), range(start, stop)


class LanguageModel:
    def __init__(self, name: str, compiled: bool = False) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = EsmForMaskedLM.from_pretrained(name, use_safetensors=True).eval()
        self.encoder = Encoder(self.model, compiled)
        self.amino_acids = self.tokenizer.convert_tokens_to_ids(list(AMINO_ACIDS))

    @torch.no_grad()
    def embed(self, sequence: str) -> Embedding:
        tokens = self.tokenizer.convert_tokens_to_ids(["<cls>", *sequence, "<eos>"])
        middle, last = [], []
        for window, kept in windows(len(sequence)):
            # ESM-2 learnt that <cls> and <eos> mark true termini, so a cut end gets neither.
            start = window.start + (window.start > 0)
            stop = window.stop + 1 + (window.stop == len(sequence))
            ids = torch.tensor([tokens[start:stop]])
            layers = list(self.encoder(self.model.esm.embeddings(ids, torch.ones_like(ids))[0]))
            rows = slice(kept.start + 1 - start, kept.stop + 1 - start)
            middle.append(layers[len(layers) * 2 // 3 - 1][rows])
            last.append(layers[-1][rows])
        inner = torch.cat(middle)
        final = self.model.esm.encoder.emb_layer_norm_after(torch.cat(last))
        return Embedding(
            self.model.lm_head(final)[:, self.amino_acids].log_softmax(-1).numpy(),
            torch.nn.functional.layer_norm(inner, inner.shape[1:]).numpy(),
            final.numpy(),
        )
