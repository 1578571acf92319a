"""Runs one unmasked pass of an ESM, for each residue's vectors and log-probabilities."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from transformers import EsmForMaskedLM

from annotator.genome.sequences import AMINO_ACIDS
from annotator.support.arrays import Array
from precompute.esm import pretrained
from precompute.esm.checkpoints import Checkpoint
from precompute.esm.int8 import Int8Encoder
from precompute.esm.windows import pieces, windows


class Embedding(NamedTuple):
    """What a language model says of a protein, with a row for each residue."""

    log_probabilities: Array  # of the twenty amino acids
    middle: Array  # the layer two thirds up, where structure is most explicit
    last: Array


class LanguageModel:
    """An ESM as transformers has it. On a CPU, ESM-2's linear layers run in 8-bit integers."""

    def __init__(self, checkpoint: Checkpoint, device: str = "cpu") -> None:
        self.device = device
        self.model = pretrained.model(EsmForMaskedLM, checkpoint).eval().to(device)
        self.tokenizer = pretrained.tokenizer(checkpoint)
        self.is_esm2 = self.model.config.position_embedding_type == "rotary"
        self.amino_acids = self.tokenizer.convert_tokens_to_ids(list(AMINO_ACIDS))
        in_integers = device == "cpu" and self.is_esm2
        self.encode = Int8Encoder(self.model.esm) if in_integers else self._encode_in_floats

    def _encode_in_floats(self, tokens: Tensor, middle: int) -> tuple[Tensor, Tensor]:
        output = self.model.esm(tokens, torch.ones_like(tokens), output_hidden_states=True)
        return output.hidden_states[middle], output.last_hidden_state

    def _passes(self, sequence: str) -> Iterator[tuple[list[int], slice]]:
        """Gives the tokens of each pass, and the rows of its output that are kept."""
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
        middle_layer = self.model.config.num_hidden_layers * 2 // 3
        middles, lasts = [], []
        for tokens, rows in self._passes(sequence):
            middle, last = self.encode(torch.tensor([tokens], device=self.device), middle_layer)
            middles.append(middle[0, rows])
            lasts.append(last[0, rows])
        middle, last = torch.cat(middles), torch.cat(lasts)
        log_probabilities = self.model.lm_head(last)[:, self.amino_acids].log_softmax(-1)
        middle = torch.nn.functional.layer_norm(middle, middle.shape[1:])
        return Embedding(*(part.cpu().numpy() for part in (log_probabilities, middle, last)))
