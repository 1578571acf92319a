"""Stores and models of earlier formats open, and give the scores that they gave then.

Release 0.1.1 trained and built format_1.tar.xz, on the made-up labels of `tests.builders`. The
networks' weights were rounded before the stores were built, to keep the archive small. Commit
b51c24b made format_2.tar.xz likewise, with the first one's autoencoder.
"""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

from annotator import Annotator
from tests.builders.training import labelled_rows, precompute, saved

RECIPES = "default", "contact-128-node", "atomic-128-pooled", "shine-esm2"
EVERY_RECIPE = pytest.mark.parametrize(
    ("old", "recipe"), [*((1, name) for name in RECIPES), (2, "default")], indirect=["old"]
)


@pytest.fixture(scope="module")
def old(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("format")
    with tarfile.open(Path(__file__).with_name(f"format_{request.param}.tar.xz")) as archive:
        archive.extractall(folder)
    return folder


def answers(old, recipe, store):
    """The fields that were given then, and those that the store gives now."""
    then = json.loads((old / "answers.json").read_text())[recipe]
    now = Annotator(store).score_many(list(then), [25] * len(then))
    return list(then.values()), [
        {field: each.fields()[field] for field in old}
        for each, old in zip(now, then.values(), strict=True)
    ]


@EVERY_RECIPE
def test_a_store_gives_the_same_answers_and_can_be_merged(old, recipe, tmp_path):
    store = old / f"{recipe}-store"
    assert precompute("verify", store) == precompute("merge", "--store", tmp_path, store) == 0
    for each in (store, tmp_path):
        then, now = answers(old, recipe, each)
        assert then == now


@EVERY_RECIPE
def test_a_model_builds_the_same_scores(old, recipe, tmp_path):
    given = f"--model={old / recipe}", f"--fasta={old}/new.fa", f"--structures={old}/new.pdb"
    assert precompute("build", "--store", tmp_path, *given) == 0
    then, now = (
        np.array([[row["GAE"], row["SHINE"]] for row in rows], float)
        for rows in answers(old, recipe, tmp_path)
    )
    assert np.array_equal(np.isnan(then), np.isnan(now))
    rounding = 0.02 if recipe in ("default", "shine-esm2") else 0.001  # of the language model
    assert np.nanmean(np.abs(then - now)) < rounding < np.nanstd(then)


@pytest.mark.parametrize("old", [1, 2], indirect=True)
def test_a_store_can_be_added_to(old, tmp_path):
    store = shutil.copytree(old / "default-store", tmp_path / "store")
    (tmp_path / "in.fa").write_text(">more\nMKTAYIAKQR")
    given = f"--model={old}/default", f"--fasta={tmp_path}/in.fa"
    assert precompute("build", "--store", store, *given) == 0
    then, now = answers(old, "default", store)
    assert then == now and Annotator(store).score("more:p.K2W").gae is not None


@pytest.mark.parametrize("old", [2], indirect=True)
def test_new_heads_with_homologues_are_trained_on_an_earlier_autoencoder(old, tmp_path, capsys):
    """The packaged autoencoder, which `train` keeps by default, is such a one."""
    rows = labelled_rows().query("split == 'train'")
    (tmp_path / "hits").mkdir()
    for number, protein in enumerate(rows["wt_seq"].unique()):
        hit = protein.replace("K", "R").replace("S", "T")
        (tmp_path / f"hits/{number}.a3m").write_text(f">query\n{protein}\n>sp|1\n{hit}\n")
    labels, hits, model = saved(tmp_path, rows), f"--homologues={tmp_path}/hits", tmp_path / "model"
    given = hits, "--workers=1", f"--cache={tmp_path}/cache"
    assert precompute("train", labels, "-o", model, f"--model={old}/default", *given) == 0
    assert (
        precompute(
            "build", f"--store={tmp_path}/store", f"--model={model}", f"--variants={labels}", *given
        )
        == 0
    )
    assert ", 0 with no homologues" in capsys.readouterr().err
    protein = rows["wt_seq"].iloc[0]
    found = Annotator(tmp_path / "store").score_sequence(
        protein, protein.index("L", 5) + 1, "L", "P"
    )
    assert found.acmg > 0
