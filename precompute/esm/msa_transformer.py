"""Runs the MSA Transformer, for a vector of each residue in its alignment."""

import warnings
from argparse import Namespace
from pickle import UnpicklingError

import numpy as np
import torch
from esm import MSATransformer
from esm.pretrained import load_model_and_alphabet_core

from annotator.errors import InputError
from annotator.genome.sequences import AMINO_ACIDS, encode
from annotator.support.arrays import Array
from precompute.esm.windows import pieces
from precompute.sources.inputs import GAP, UNKNOWN


class MsaTransformer:
    def __init__(self, checkpoint: str, device: str) -> None:
        # fair-esm's own loader unpickles anything. This admits tensors and the model's settings.
        load = torch.hub.load_state_dict_from_url if "://" in checkpoint else torch.load
        try:
            with torch.serialization.safe_globals([Namespace]), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Regression weights")  # only contacts need them
                data = load(checkpoint, map_location="cpu", weights_only=True)
                model, alphabet = load_model_and_alphabet_core("msa", data)
        except UnpicklingError, RuntimeError, KeyError, EOFError:
            model = None
        if not isinstance(model, MSATransformer):
            raise InputError(f"{checkpoint} is not an MSA Transformer's plain weights")
        self.model, self.device, self.start = model.eval().to(device), device, alphabet.cls_idx
        self.tokens = np.array([alphabet.get_idx(letter) for letter in AMINO_ACIDS + "-X"])

    @torch.no_grad()
    def __call__(self, sequence: str, orthologues: Array) -> Array:
        """Gives the last layer at the query's residues."""
        query = encode(sequence)
        rows = self.tokens[np.vstack([np.where(query == GAP, UNKNOWN, query), orthologues])]
        last, vectors = self.model.num_layers, []
        for piece in pieces(len(sequence)):
            tokens = torch.tensor(np.insert(rows[:, piece], 0, self.start, axis=1)[None])
            output = self.model(tokens.to(self.device), repr_layers=[last])
            vectors.append(output["representations"][last][0, 0, 1:].cpu().numpy().copy())
        return np.vstack(vectors)
