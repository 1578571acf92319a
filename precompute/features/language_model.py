"""Per-residue vectors and amino acid log-probabilities from one unmasked pass of an ESM."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil

import torch
from torch import Tensor
from transformers import EsmForMaskedLM

from annotator.protein import AMINO_ACIDS
from precompute.features import pretrained
from precompute.features.embeddings import Embedding, pieces
from precompute.features.esm_int8 import Encoder

WINDOW = 766
MARGIN = 48  # a residue is read from a window that reaches at least this far past it


def windows(length: int) -> Iterator[tuple[range, range]]:
    """Overlapping windows of equal size, each with the residues that are read from it."""
    count = max(1, ceil((length - 2 * MARGIN) / (WINDOW - 2 * MARGIN)))
    cuts = [MARGIN + (length - 2 * MARGIN) * i // count for i in range(1, count)]
    for start, stop in pairwise([0, *cuts, length]):
        yield range(max(0, start - MARGIN), min(length, stop + MARGIN)), range(start, stop)


class LanguageModel:
    """On a CPU, ESM-2's layers run in int8; otherwise they run as transformers has them."""

    def __init__(self, name: str, device: str = "cpu", compiled: bool = False) -> None:
        self.device = device
        self.model = pretrained.model(EsmForMaskedLM, name).eval().to(device)
        self.tokenizer = pretrained.tokenizer(name)
        self.is_esm2 = self.model.config.position_embedding_type == "rotary"
        self.encoder = Encoder(self.model, compiled) if device == "cpu" and self.is_esm2 else None
        self.amino_acids = self.tokenizer.convert_tokens_to_ids(list(AMINO_ACIDS))

    def _layers(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """The middle layer's output, and the last one's after its normalisation."""
        middle = self.model.config.num_hidden_layers * 2 // 3
        if self.encoder is None:
            output = self.model.esm(ids, torch.ones_like(ids), output_hidden_states=True)
            return output.hidden_states[middle][0], output.last_hidden_state[0]
        layers = list(self.encoder(self.model.esm.embeddings(ids, torch.ones_like(ids))[0]))
        return layers[middle - 1], self.model.esm.encoder.emb_layer_norm_after(layers[-1])

    def _passes(self, sequence: str) -> Iterator[tuple[list[int], slice]]:
        """The tokens of each, and the rows that are read from it."""
        tokens = self.tokenizer.convert_tokens_to_ids(["<cls>", *sequence, "<eos>"])
        if not self.is_esm2:
            for piece in pieces(len(sequence)):
                yield [tokens[0], *tokens[1:-1][piece], tokens[-1]], slice(1, -1)
            return
        for window, kept in windows(len(sequence)):
            # ESM-2 learnt that <cls> and <eos> mark true termini, so a cut end gets neither.
            start = window.start + (window.start > 0)
            stop = window.stop + 1 + (window.stop == len(sequence))
            yield tokens[start:stop], slice(kept.start + 1 - start, kept.stop + 1 - start)

    @torch.no_grad()
    def embed(self, sequence: str) -> Embedding:
        middle, last = [], []
        for tokens, rows in self._passes(sequence):
            inner, final = self._layers(torch.tensor([tokens], device=self.device))
            middle.append(inner[rows])
            last.append(final[rows])
        inner, final = torch.cat(middle), torch.cat(last)
        parts = (
            self.model.lm_head(final)[:, self.amino_acids].log_softmax(-1),
            torch.nn.functional.layer_norm(inner, inner.shape[1:]),
            final,
        )
        return Embedding(*(part.cpu().numpy() for part in parts))
