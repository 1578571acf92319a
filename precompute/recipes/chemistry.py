"""Properties of amino acids, by residue code. The last row stands for any other residue."""

import numpy as np
from Bio.Align import substitution_matrices
from Bio.SeqUtils.ProtParamData import kd

from annotator.genome.sequences import AMINO_ACIDS

_LETTERS = AMINO_ACIDS + "X"
_BLOSUM62 = substitution_matrices.load("BLOSUM62")
BLOSUM = np.array([[_BLOSUM62[a][b] for b in _LETTERS] for a in _LETTERS], np.float32)

# Cubic angstroms (Zamyatnin 1972), and the cost in a helix in kcal/mol (Pace and Scholtz 1998).
_VOLUME = (
    88.6, 108.5, 111.1, 138.4, 189.9, 60.1, 153.2, 166.7, 168.6, 166.7,
    162.9, 114.1, 112.7, 143.8, 173.4, 89.0, 116.1, 140.0, 227.8, 193.6,
)  # fmt: skip
_HELIX = (
    0, 0.68, 0.69, 0.40, 0.54, 1, 0.61, 0.41, 0.26, 0.21,
    0.24, 0.65, 3.16, 0.39, 0.21, 0.50, 0.66, 0.61, 0.49, 0.53,
)  # fmt: skip


def _among(letters: str) -> list[int]:
    return [letter in letters for letter in AMINO_ACIDS]


_RAW = np.column_stack(
    [
        [kd[letter] for letter in AMINO_ACIDS],
        _VOLUME,
        np.subtract(_among("KR"), _among("DE"), dtype=int),
        _HELIX,
        _among("FWYH"),
        _among("VIT"),
        _among("G"),
        _among("C"),
    ]
)
PROPERTY_NAMES = (
    "hydropathy",
    "volume",
    "charge",
    "helix_cost",
    "aromatic",
    "branched",
    "glycine",
    "cysteine",
)
# [residue code, property], each standardised over the twenty.
PROPERTIES = np.vstack([(_RAW - _RAW.mean(0)) / _RAW.std(0), np.zeros(8)]).astype(np.float32)
