"""Folds proteins with ESMFold. A long one is folded in overlapping pieces, which are joined."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import EsmForProteinFolding
from transformers.models.esm.openfold_utils import residue_constants

from annotator.support import hdf5
from precompute.esm import pretrained
from precompute.esm.checkpoints import Checkpoint
from precompute.esm.windows import windows
from precompute.sources.atoms import Atoms, stitched

# [residue type, slot]: ESMFold gives each residue 14 slots, and those without an atom have no name.
_NAMES = np.array([*residue_constants.restype_name_to_atom14_names.values()], "S4")
ATTENTION_CHUNK = 64  # bounds the trunk's memory


@dataclass
class EsmFold:
    """Gives a protein's atoms: from the cache, or else by folding it."""

    checkpoint: Checkpoint
    device: str = "cpu"
    cache: Path | None = None

    @cached_property
    def _model(self) -> Any:
        model = pretrained.model(EsmForProteinFolding, self.checkpoint)
        if self.device == "cuda":
            model.esm.half()
        model.trunk.set_chunk_size(ATTENTION_CHUNK)
        return model.eval().to(self.device)

    def _piece(self, sequence: str) -> Atoms:
        """Pieces are cached, so a variant costs only those that hold it."""
        path = self.checkpoint.cached(self.cache, sequence)
        if path and path.exists():
            file = hdf5.File(path)
            return Atoms(*(file[name] for name in Atoms._fields))
        output = self._model.infer(sequence)
        points = output["positions"][-1, 0].to("cpu", torch.float32).numpy().astype(float)
        names = _NAMES[output["aatype"][0].cpu().numpy()]
        residue, slot = np.nonzero(names != b"")
        atoms = Atoms(residue.astype(np.int32), names[residue, slot], points[residue, slot])
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            hdf5.write(path, atoms._asdict())
        return atoms

    def __call__(self, sequence: str) -> Atoms:
        spans = [window for window, _ in windows(len(sequence))]
        return stitched([(s.start, self._piece(sequence[s.start : s.stop])) for s in spans])
