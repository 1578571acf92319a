"""Structures and alignments find their proteins by sequence."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from precompute.sources.matching import Library, Sieve, residue_map
from precompute.sources.records import Structure
from tests.builders.structures import random_protein, write
from tests.builders.training import inputs_of, protein_of_gene


@settings(max_examples=30)
@given(st.integers(20, 100), st.integers(1, 60), st.integers(0, 1000))
def test_residues_are_mapped_across_a_skipped_exon(start, size, seed):
    whole = random_protein(200, seed)
    skipped = whole[:start] + whole[start + size :]
    places = residue_map(whole, skipped)
    assert "".join(whole[i] for i in np.flatnonzero(places >= 0)) == skipped
    assert places[places >= 0].tolist() == list(range(len(skipped)))


def test_another_isoforms_structure_is_used_but_not_a_paralogues():
    library = Library([Structure(gene, protein_of_gene(gene), None) for gene in ("HBB", "TP53")])
    structure, places = library.find("MAAAAAW" + protein_of_gene("TP53")[40:])
    assert structure.name == "TP53" and places[174] == 141
    assert library.find(protein_of_gene("HBA1")) is None


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 150), st.integers(5, 200)), min_size=2))
def test_sieving_the_sources_changes_no_proteins_match(cuts):
    protein, *others = (random_protein(200, seed)[at : at + size] for seed, at, size in cuts)
    sources = [Structure(str(i), each, None) for i, each in enumerate(others)]
    sieved = [each for each in sources if Sieve([protein])(each.sequence)]
    whole, few = (Library(each).find(protein) for each in (sources, sieved))
    assert (whole and whole[0].name) == (few and few[0].name)


def test_of_a_bulk_file_only_the_wanted_trees_are_parsed(tmp_path):
    """The unrelated tree is damaged, so parsing it would be complained of."""
    wanted, other = random_protein(60), random_protein(60, 1)
    trees = [f">ENSMUSP1\n{other}AA\n>ENSP1\n{other}", f">ENSP2\n{wanted}\n>ENSMUSP2\n{wanted}"]
    write(tmp_path, {"compara.fa.gz": "\n//\n".join([*trees, ""])})
    found = inputs_of(wanted[10:], alignments=[tmp_path / "compara.fa.gz"])
    assert found.members == ["ENSMUSP2"] and "50 of 50 residues" in found.source
