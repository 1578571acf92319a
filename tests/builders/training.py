"""Made-up labels that follow a known rule, and the commands that train and build on them."""

import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from annotator import cli
from annotator.genome.sequences import AMINO_ACIDS
from annotator.genome.transcripts import Transcripts
from annotator.scoring.store import Store
from precompute.sources.inputs import Sources
from precompute.stores.parts import read_proteins

SMALLEST = "facebook/esm2_t6_8M_UR50D"
OILY = set("ACFILMVWY")
INDEX = Transcripts.of_stores()


def labelled_rows():
    """Losing a hydrophobic residue is pathogenic. A fifth of the genes are the test split."""
    rng, rows = random.Random(0), []
    short = np.flatnonzero((INDEX.codon_counts > 100) & (INDEX.codon_counts < 120)).tolist()
    for number, transcript in enumerate(short[::12][:35]):
        protein, gene = INDEX.protein(transcript), INDEX.genes[transcript].decode()
        for count, i in enumerate(rng.sample(range(1, len(protein)), 64)):
            ref, split = protein[i], "train" if number % 5 else "test"
            alt = rng.choice(AMINO_ACIDS.replace(ref, "")) if count > 3 else ""
            rows.append((gene, protein, i + 1, ref, alt, int(ref in OILY), split))
    columns = ["gene", "wt_seq", "aa_start", "aa_ref", "aa_alt", "label", "split"]
    return pd.DataFrame(rows, columns=columns)


def precompute(*arguments):
    return cli.run(["precompute", *map(str, arguments)])


def saved(folder, table, name="labels.tsv"):
    table.to_csv(folder / name, sep="\t", index=False)
    return folder / name


# Saves after every protein, and dies without warning as it is about to save the third.
DYING = """
import os, sys
from annotator import cli
from precompute.stores import building, writer

building.SECONDS_BETWEEN_PARTS, publish = -1, writer.StoreWriter._publish
def publish_or_die(store, parts):
    os.kill(os.getpid(), 9) if len(parts) == 3 else publish(store, parts)
writer.StoreWriter._publish = publish_or_die
cli.run(sys.argv[1:])
"""


def killed(*arguments):
    command = [sys.executable, "-c", DYING, "precompute", "build", *map(str, arguments)]
    assert subprocess.run(command, check=False).returncode == -9


def files_of(store):
    return {file.name: file.read_bytes() for file in store.iterdir()}


def proteins_in(store):
    return [protein for part in Store(store).parts for protein in read_proteins(part)]


def inputs_of(protein, structures=(), alignments=(), with_atoms=False):
    return Sources([protein], structures, alignments, pytest.fail, with_atoms).inputs(protein)


def protein_of_gene(gene):
    return INDEX.protein(INDEX.named(gene)[0])
