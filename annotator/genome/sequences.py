"""Bases, codons and residues, as letters and as small numbers."""

import hashlib

import numpy as np

from annotator.support.arrays import Array

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
OTHER = len(AMINO_ACIDS)  # the code of a stop, selenocysteine or an unknown residue

BASES = "ACGT"  # in this order, `code ^ 3` is the complement
GENETIC_CODE = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"
CODONS = [a + b + c for a in BASES for b in BASES for c in BASES]
# In vertebrate mitochondria AGA and AGG are stops, ATA is methionine, and TGA is tryptophan.
MITOCHONDRIAL_CODE = "KNKNTTTT*S*SMIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSSWCWCLFLF"
_RESIDUES = [dict(zip(CODONS, code, strict=True)) for code in (GENETIC_CODE, MITOCHONDRIAL_CODE)]
_COMPLEMENT = str.maketrans(BASES, BASES[::-1])


def code_table(alphabet: str) -> Array:
    """Maps a letter's byte to its place in the alphabet, and any other to the alphabet's length."""
    table = np.full(256, len(alphabet), np.uint8)
    for letters in (alphabet, alphabet.lower()):
        table[list(letters.encode())] = range(len(alphabet))
    return table


BASE_CODES = code_table(BASES)
RESIDUE_CODES = code_table(AMINO_ACIDS)


def encode(protein: str) -> Array:
    """Gives each residue's place in AMINO_ACIDS, or OTHER."""
    return RESIDUE_CODES[np.frombuffer(protein.encode(), np.uint8)]


def translate(bases: str, mitochondrial: bool = False) -> str:
    residues = _RESIDUES[mitochondrial]
    return "".join([residues[bases[i : i + 3]] for i in range(0, len(bases) - 2, 3)])


def reverse_complement(bases: str) -> str:
    return bases.translate(_COMPLEMENT)[::-1]


def digest(sequence: str) -> str:
    """Gives the key by which every store and export knows a protein."""
    return hashlib.md5(sequence.encode(), usedforsecurity=False).hexdigest()
