import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from test_structures import random_protein
from test_training import INDEX, SMALLEST

from annotator.errors import InputError
from annotator.protein import AMINO_ACIDS, encode
from precompute.features import language_model
from precompute.features.conservation import ROW_CODES, UNKNOWN, conservation
from precompute.features.embeddings import Embeddings
from precompute.features.graph import Graph
from precompute.features.language_model import MARGIN, WINDOW, LanguageModel, windows
from precompute.features.matching import Library, residue_map
from precompute.features.paralogues import Paralogues
from precompute.sources.records import Structure


def protein(gene):
    return INDEX.protein(INDEX.named(gene)[0])


@pytest.fixture(scope="module")
def model():
    return LanguageModel(SMALLEST)


def test_int8_layers_agree_with_transformers(model):
    sequence = protein("TP53")
    with torch.no_grad():
        output = model.model(**model.tokenizer(sequence, return_tensors="pt"))
    columns = model.tokenizer.convert_tokens_to_ids(list(AMINO_ACIDS))
    expected = output.logits[0, 1:-1, columns].log_softmax(-1).numpy()
    assert np.abs(model.embed(sequence).log_probabilities - expected).mean() < 0.1


def test_an_accelerators_path_agrees_with_the_cpus(model, monkeypatch):
    ours = model.embed(protein("HBB"))
    monkeypatch.setattr(model, "encoder", None)
    for a, b in zip(ours, model.embed(protein("HBB")), strict=True):
        assert np.corrcoef(a.ravel(), b.ravel())[0, 1] > 0.995


@given(st.integers(1, 40_000))
def test_windows_read_each_residue_once_and_away_from_cut_ends(length):
    pairs = list(windows(length))
    assert [kept.start for _, kept in pairs] + [length] == [0] + [kept.stop for _, kept in pairs]
    for window, kept in pairs:
        assert len(kept) and len(window) <= WINDOW
        assert window.start == 0 or kept.start - window.start >= MARGIN
        assert window.stop == length or window.stop - kept.stop >= MARGIN


def test_windows_keep_each_residue_in_its_row(model, monkeypatch):
    monkeypatch.setattr(language_model, "WINDOW", 150)
    sequence = protein("TP53")
    assert (model.embed(sequence).log_probabilities.argmax(1) == encode(sequence)).mean() > 0.9


def test_cached_vectors_equal_fresh_ones_and_damage_is_noticed(tmp_path):
    sequence, embeddings = protein("HBB"), Embeddings(SMALLEST, tmp_path)
    fresh, cached = embeddings(sequence), embeddings(sequence)
    assert all(map(np.array_equal, fresh, cached))
    path = embeddings.path(sequence)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        embeddings(sequence)


@settings(max_examples=30)
@given(st.integers(20, 100), st.integers(1, 60), st.integers(0, 1000))
def test_residues_are_mapped_across_a_skipped_exon(start, size, seed):
    whole = random_protein(200, seed)
    skipped = whole[:start] + whole[start + size :]
    places = residue_map(whole, skipped)
    assert "".join(whole[i] for i in np.flatnonzero(places >= 0)) == skipped
    assert places[places >= 0].tolist() == list(range(len(skipped)))


def test_another_isoforms_structure_is_used_but_not_a_paralogues():
    library = Library([Structure(gene, protein(gene), None) for gene in ("HBB", "TP53")])
    structure, places = library.find("MAAAAAW" + protein("TP53")[40:])
    assert structure.name == "TP53" and places[174] == 141
    assert library.find(protein("HBA1")) is None


def test_paralogues_are_found_and_the_protein_itself_is_not():
    proteins = [protein(gene) for gene in ("HRAS", "KRAS", "TP53", "SOD1")]
    rows = Paralogues(proteins).rows(encode(proteins[0]))
    (found,) = rows[(rows != UNKNOWN).any(1)]
    assert found[5:160].tolist() == encode(proteins[1])[5:160].tolist()


def test_conservation_counts_what_relatives_have():
    query = "MKTAYIAKQRQI"
    members = "MKTAYIAKQRQI", "MRTAYIAKQRQI", "MRTAY-AKQRXI"
    rows = ROW_CODES[np.array([list(member.encode()) for member in members])]
    sites, substitutes = conservation(rows, encode(query))
    assert np.expm1(substitutes[0, 1, encode("KRW")]).round().tolist() == [1, 2, 0]
    assert np.expm1(sites[[0, 5, 10], 0]).round().tolist() == [3, 2, 2]
    assert np.flatnonzero(sites[:, 1]).tolist() == [1]


def test_a_graph_averages_over_contacts():
    graph, values = Graph(8, np.array([[0, 1], [0, 7]])), np.arange(8.0)
    assert (graph.neighbours @ values)[[0, 1, 2]].tolist() == [4, 0, 0]
    assert (graph.distant_neighbours @ values)[0] == 7
    assert not Graph(8).shape().any()
