"""Homologues: the search with DIAMOND, and how its hits are read."""

import gzip
import shutil

import numpy as np
import pytest
from Bio.Align import PairwiseAligner
from hypothesis import given
from hypothesis import strategies as st

from annotator.genome.sequences import encode
from precompute.sources.inputs import GAP, UNKNOWN, Input, Sources
from precompute.sources.search import hit_row
from tests.builders.training import precompute, protein_of_gene

needs_diamond = pytest.mark.skipif(not shutil.which("diamond"), reason="needs DIAMOND")


def found_in(path, protein):
    return Sources([protein], [], [], pytest.fail, homologues=[path]).inputs(protein)


@given(*[st.text("ACDE", min_size=3, max_size=20)] * 2)
def test_a_hit_lies_on_the_residues_that_the_aligner_paired_it_with(query, hit):
    aligner = PairwiseAligner(mode="local", match_score=2, mismatch_score=-1, gap_score=-1)
    alignment = aligner.align(query + "W", hit + "W")[0]
    expected = ["-"] * (len(query) + 1)
    for ours, theirs in alignment.indices.T[(alignment.indices >= 0).all(0)]:
        expected[ours] = (hit + "W")[theirs]
    start = alignment.coordinates[0, 0] + 1
    assert hit_row(len(query) + 1, start, alignment[0], alignment[1]) == "".join(expected)


def test_a_hits_ends_are_no_deletions_and_the_query_itself_is_dropped(tmp_path):
    query = "MKTAYIAKQRQISFVK"
    (tmp_path / "a.a3m").write_text(f">q\n{query}\n>self\n{query}\n>hit\n--SAYvv-AKQRQLSF--\n")
    inputs = found_in(tmp_path, query)
    (row,) = inputs.homologues
    assert np.flatnonzero(row == UNKNOWN).tolist() == [0, 1, 14, 15]
    assert np.flatnonzero(row == GAP).tolist() == [5]
    assert inputs.present == {Input.HOMOLOGUES}


@needs_diamond
def test_a_search_finds_a_relative_and_no_stranger(tmp_path, capsys):
    hras, kras, sod1 = map(protein_of_gene, ("HRAS", "KRAS", "SOD1"))
    database = tmp_path / "a b.fasta.gz"
    database.write_bytes(gzip.compress(f">sp|1|KRAS x\n{kras}\n>sp|2|SOD1\n{sod1}\n".encode()))
    (tmp_path / "genes.txt").write_text("HRAS\nTP53\n")
    assert (
        precompute("search", database, "--genes", tmp_path / "genes.txt", "-o", tmp_path / "out")
        == 0
    )
    assert "2 of 3 proteins" in capsys.readouterr().err  # HRAS has two isoforms
    inputs = found_in(tmp_path / "out", hras)
    assert inputs.homologue_names == ["sp|1|KRAS"]
    assert inputs.homologues[0, :160].tolist() == encode(kras)[:160].tolist()


@needs_diamond
def test_a_file_that_is_no_protein_database_is_refused(tmp_path, capsys):
    (tmp_path / "genes.txt").write_text("HRAS\n")
    genes = tmp_path / "genes.txt"
    assert precompute("search", genes, "--genes", genes, "-o", tmp_path / "out") == 1
    assert "DIAMOND failed" in capsys.readouterr().err
    assert not [*(tmp_path / "out").iterdir()]
