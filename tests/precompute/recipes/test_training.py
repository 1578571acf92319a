"""Trains on made-up labels that follow a known rule, with the smallest ESM-2."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from annotator import Annotator
from annotator.errors import InputError
from annotator.genome.changes import ProteinChange
from annotator.genome.transcripts import NO_TRANSCRIPT
from annotator.names import hgvs
from annotator.scoring.tables import SCALE
from precompute.recipes.default.model import DefaultModel
from precompute.training.model_folder import MODEL_FORMAT, read_weights
from tests.builders.training import labelled_rows, precompute, protein_of_gene, saved


def test_a_trained_model_scores_genes_that_it_never_saw(trained, capsys):
    table = labelled_rows().query("split == 'test'")
    scores = pd.read_csv(trained / "model/out_of_fold.tsv", sep="\t")
    assert len(scores) > 1500 and not set(scores["gene"]) & set(table["gene"])
    assert scores.groupby("family")["fold"].nunique().max() == 1

    genes, store = saved(trained, table[["gene"]], "genes.tsv"), trained / "store"
    assert (
        precompute("build", "--store", store, "--genes", genes, "--model", trained / "model") == 0
    )
    assert precompute("evaluate", trained / "labels.tsv", "--store", store) == 0
    rows = [line.split("\t") for line in capsys.readouterr().out.splitlines()]
    aurocs = {(row[0], row[1]): float(row[4]) for row in rows if row[1:2] in (["GAE"], ["SHINE"])}
    assert aurocs["missense", "GAE"] > 0.97 and aurocs["deletions", "SHINE"] > 0.8

    # There were enough missense labels to calibrate, but not enough deletions, and no CADD.
    annotator, protein = Annotator([store]), table["wt_seq"].iloc[0]
    at = protein.index("L", 5)
    assert annotator.score_sequence(protein, at + 1, "L", "P").acmg > 0
    assert annotator.score_sequence(protein, at + 1, "L", "").note == "uncalibrated"
    assert not len(DefaultModel.read(trained / "model").tables.cadd_join)


def test_a_store_serves_the_out_of_fold_scores_that_were_calibrated(trained, tmp_path, capsys):
    given = "--variants", trained / "labels.tsv", "--model", trained / "model", "--workers=1"
    assert precompute("build", "--store", tmp_path, *given, f"--cache={trained}/cache") == 0
    table = pd.read_csv(trained / "model/out_of_fold.tsv", sep="\t")
    annotator = Annotator([tmp_path])
    proteins = {gene: protein_of_gene(gene) for gene in table["gene"].unique()}
    changes = [
        ProteinChange(NO_TRANSCRIPT, proteins[gene], hgvs.parse(name, proteins[gene]))
        for gene, name in zip(table["gene"], table["hgvsp"], strict=True)
    ]
    served = annotator.scorer.changes(changes).score / SCALE
    assert (np.abs(served - table["score"]) < 1e-3).mean() > 0.99
    assert table["hgvsp"].str.endswith("del").sum() > 50


def test_no_head_learns_from_its_own_folds_labels_or_scans(trained, tmp_path):
    rows = labelled_rows().query("split == 'train' and aa_alt != ''")
    folds = pd.read_csv(trained / "model/out_of_fold.tsv", sep="\t").groupby("gene")["fold"].first()
    rows = rows[rows["gene"].isin(folds.index)]
    own = rows["gene"].map(folds) == 2

    def networks(name, labels):
        table = rows.assign(label=labels, assay=rows["gene"], fitness=-labels)
        path = saved(tmp_path, table, f"{name}.tsv")
        options = f"--model={trained}/model", f"--cache={trained}/cache", "--workers=1"
        assert precompute("train", path, f"--scans={path}", "-o", tmp_path / name, *options) == 0
        weights = read_weights(tmp_path / name)
        trees = [(tmp_path / name / f"site_trees_{fold}.ubj").read_bytes() for fold in range(5)]
        return [(weights[f"missense_{i}"]["out.weight"].tolist(), x) for i, x in enumerate(trees)]

    pairs = zip(
        networks("a", rows["label"]),
        networks("b", rows["label"].mask(own, 1 - rows["label"])),
        strict=True,
    )
    assert [a == b for a, b in pairs] == [False, False, True, False, False]


@pytest.mark.parametrize(
    "name", ["weights.safetensors", "site_trees_3.ubj", "records.h5", "model.json"]
)
def test_a_damaged_model_is_refused(trained, tmp_path, name):
    model = shutil.copytree(trained / "model", tmp_path / "model")
    (model / name).write_bytes((model / name).read_bytes()[:-9])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        DefaultModel.read(model)


def test_a_model_is_written_beside_what_its_folder_holds_by_then(trained, tmp_path):
    (tmp_path / "cache").mkdir()
    model = DefaultModel.read(trained / "model")
    model.write(tmp_path)
    assert DefaultModel.read(tmp_path).training.figures == model.training.figures
    assert not [*tmp_path.glob(".*")]


def test_a_model_of_a_later_format_is_refused(trained, tmp_path):
    card = json.loads((trained / "model/model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(card | {"format": MODEL_FORMAT + 1}))
    with pytest.raises(InputError, match="upgrade"):
        DefaultModel.read(tmp_path)


def test_too_few_labels_and_a_used_folder_are_refused(trained, tmp_path, capsys):
    assert precompute("train", saved(tmp_path, labelled_rows()[64:80]), "-o", tmp_path / "new") == 1
    assert "too few" in capsys.readouterr().err
    assert precompute("train", trained / "labels.tsv", "-o", trained / "model") == 1
    assert "not empty" in capsys.readouterr().err


@pytest.mark.parametrize("rows", [[], ["1 20000 A G 1"]])
def test_labels_without_a_protein_change_are_refused(tmp_path, capsys, rows):
    (tmp_path / "labels.tsv").write_text("\n".join(["chrom pos ref alt label", *rows]))
    for command in (
        ["evaluate"],
        *(["train", f"-o{tmp_path}/m", f"--recipe={r}"] for r in ("default", "shine")),
    ):
        assert precompute(*command, tmp_path / "labels.tsv") == 1
        assert "error: " in capsys.readouterr().err
