"""The language model and its cache, on the smallest ESM-2."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from annotator.errors import InputError
from annotator.genome.sequences import AMINO_ACIDS, encode
from precompute.esm.checkpoints import Checkpoint
from precompute.esm.embeddings import Embeddings
from precompute.esm.int8 import Graph
from precompute.esm.language_model import LanguageModel
from precompute.esm.windows import MARGIN, WINDOW, windows
from precompute.support.machine import Machine
from tests.builders.training import SMALLEST, protein_of_gene


@pytest.fixture(scope="module")
def model():
    return LanguageModel(Checkpoint.named(SMALLEST))


def saved_copy(folder, change=lambda model: model):
    change(transformers.EsmForMaskedLM.from_pretrained(SMALLEST)).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(SMALLEST).save_pretrained(folder)
    return str(folder)


def test_int8_layers_agree_with_transformers(model):
    sequence, plain = protein_of_gene("TP53"), transformers.EsmForMaskedLM.from_pretrained(SMALLEST)
    with torch.no_grad():
        output = plain(**model.tokenizer(sequence, return_tensors="pt"))
    columns = model.tokenizer.convert_tokens_to_ids(list(AMINO_ACIDS))
    expected = output.logits[0, 1:-1, columns].log_softmax(-1).numpy()
    assert np.abs(model.embed(sequence).log_probabilities - expected).mean() < 0.15


def test_an_accelerators_path_agrees_with_the_cpus(model):
    # Only the plain name "cpu" chooses the integers.
    plain, protein = LanguageModel(Checkpoint.named(SMALLEST), "cpu:0"), protein_of_gene("HBB")
    for a, b in zip(model.embed(protein), plain.embed(protein), strict=True):
        assert np.corrcoef(a.ravel(), b.ravel())[0, 1] > 0.99


def test_integer_products_never_overflow():
    """Without VNNI, two products of full bytes would pass 16 bits."""
    layer, x = torch.nn.Linear(64, 16), torch.ones(4, 64)
    layer.weight.data[:8], layer.weight.data[8:] = 1, -1
    graph = Graph()
    (found,) = graph.session(graph.linear("x", layer)).run(None, {"x": x.numpy()})
    assert torch.allclose(torch.from_numpy(found), layer(x), atol=1e-3)


def test_a_checkpoint_saved_in_bfloat16_loads(model, tmp_path):
    halved = LanguageModel(Checkpoint.named(saved_copy(tmp_path, lambda m: m.bfloat16())))
    ours, theirs = (each.embed(protein_of_gene("HBB")).last.ravel() for each in (halved, model))
    assert np.corrcoef(ours, theirs)[0, 1] > 0.99


def test_cached_vectors_equal_fresh_ones_and_damage_is_noticed(tmp_path):
    sequence, embeddings = protein_of_gene("HBB"), Embeddings.of(SMALLEST, Machine(cache=tmp_path))
    fresh, cached = embeddings(sequence), embeddings(sequence)
    assert all(map(np.array_equal, fresh, cached, strict=True))
    [path] = tmp_path.rglob("*.h5")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        embeddings(sequence)


def test_new_weights_under_an_old_name_reuse_no_vectors(tmp_path):
    def doubled(model):
        model.esm.encoder.emb_layer_norm_after.weight.data *= 2
        return model

    machine = Machine(cache=tmp_path / "cache")
    before = Embeddings.of(saved_copy(tmp_path / "esm"), machine)("MKTAYIAKQR").vectors()
    after = Embeddings.of(saved_copy(tmp_path / "esm", doubled), machine)("MKTAYIAKQR").vectors()
    assert not np.allclose(before, after)


def test_on_macos_openmp_is_held_to_one_thread_before_torch_or_xgboost_loads():
    script = (
        "import click, os, sys; sys.platform = 'darwin'; import precompute.cli; "
        "print(os.environ['OMP_NUM_THREADS'], {'torch', 'xgboost'} & set(sys.modules))"
    )
    environment = os.environ | {"OMP_NUM_THREADS": "8"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"1 set()\n"


@given(st.integers(1, 40_000))
def test_windows_read_each_residue_once_and_away_from_cut_ends(length):
    pairs = list(windows(length))
    assert [kept.start for _, kept in pairs] + [length] == [0] + [kept.stop for _, kept in pairs]
    for window, kept in pairs:
        assert len(kept) and len(window) <= WINDOW
        assert window.start == 0 or kept.start - window.start >= MARGIN
        assert window.stop == length or window.stop - kept.stop >= MARGIN


def test_windows_keep_each_residue_in_its_row(model, monkeypatch):
    monkeypatch.setattr("precompute.esm.windows.WINDOW", 150)
    sequence = protein_of_gene("TP53")
    assert (model.embed(sequence).log_probabilities.argmax(1) == encode(sequence)).mean() > 0.9
