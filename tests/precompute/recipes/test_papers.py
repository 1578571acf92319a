"""The papers' recipes from labels to VCF, on made-up labels and structures that follow a rule.

ESM-1b, ESMFold and the MSA Transformer are the real architectures, tiny and with random weights.
"""

import json
import random
import re
import shutil
from argparse import Namespace

import esm
import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from sklearn.decomposition import PCA
from sklearn.linear_model import ElasticNet
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from annotator import Annotator
from annotator.errors import InputError
from annotator.genome.changes import Change
from annotator.genome.sequences import AMINO_ACIDS
from annotator.scoring.store import Store
from precompute.esm.checkpoints import Checkpoint
from precompute.esm.embeddings import Embeddings
from precompute.esm.folding import EsmFold
from precompute.esm.language_model import LanguageModel
from precompute.esm.msa_transformer import MsaTransformer
from precompute.recipes.catalogue import read_model
from precompute.recipes.danner.classifier import shap_values, tune
from precompute.recipes.danner.graphs import SIDE_CHAINS
from precompute.recipes.shine import model as shine
from precompute.recipes.shine.features import ShineFeatures, mutant_window
from precompute.stores.merging import verify
from precompute.stores.parts import read_proteins
from precompute.support.machine import Machine
from tests.builders.structures import full_pdb, random_protein, scattered, write
from tests.builders.training import (
    INDEX,
    OILY,
    SMALLEST,
    files_of,
    inputs_of,
    killed,
    labelled_rows,
    precompute,
    saved,
)
from tests.builders.vcfs import F508DEL, R175H, R273H, info_line, vcf

TP53 = INDEX.protein(INDEX.named("TP53")[0])
QUICK = "--trials=1", "--epochs=2", "--workers=1"
TINY = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
TINY |= {"intermediate_size": 32, "vocab_size": 33, "pad_token_id": 1, "mask_token_id": 32}


def entries(store):
    return {c: pair for found in Store(store).entries.values() for c, pair in found.items()}


def sources_in(store):
    return [p.source for part in Store(store).parts for p in read_proteins(part)]


@pytest.fixture(scope="module")
def labels():
    """Losing a hydrophobic residue is pathogenic, and so is a CADD over 20."""
    table = labelled_rows().query("aa_alt != ''").groupby("gene").head(16)
    phred = np.random.default_rng(0).uniform(0, 26, len(table)).round(1)
    return table.assign(cadd_phred=phred, label=np.maximum(table["label"], phred > 20))


@pytest.fixture(scope="module")
def trained(tmp_path_factory, labels):
    folder = tmp_path_factory.mktemp("papers")
    proteins = [*labels["wt_seq"].unique(), TP53[:250]]
    write(folder / "pdb", {f"{i}.pdb": full_pdb(p, scattered(p)) for i, p in enumerate(proteins)})
    options = "--recipe=contact-128-node", f"--structures={folder}/pdb", *QUICK
    assert precompute("train", saved(folder, labels), "-o", folder / "model", *options) == 0
    return folder


def build(trained, store, *options):
    sources = f"--model={trained}/model", f"--structures={trained}/pdb"
    return precompute("build", "--store", store, *sources, *options)


def test_folds_are_scored_by_trees_that_never_saw_them_and_shap_values_add_up():
    rng = np.random.default_rng(0)
    table, noise, folds = rng.normal(size=(600, 5)), rng.integers(0, 2, 600), np.arange(600) % 5
    tuned = tune(table, noise, folds, trials=2)
    seen = tuned.trees.inplace_predict(table)
    assert roc_auc_score(noise, tuned.logits) < 0.57 < roc_auc_score(noise, seen)
    assert np.allclose(shap_values(tuned, table, folds).sum(1), tuned.logits, atol=1e-4)


def test_a_missense_recipe_is_trained_built_and_evaluated(trained, tmp_path):
    table, store, out = trained / "labels.tsv", tmp_path / "store", tmp_path / "out"
    assert build(trained, store, "--variants", table) == 0
    assert all("not folded" in source for source in sources_in(store)) and verify(store)
    assert (
        precompute("evaluate", table, "--store", store, "-o", out, "--shap", trained / "model") == 0
    )
    found = pd.read_csv(out / "measures.tsv", sep="\t").query("measure == 'auroc'")
    found = found.set_index("score")["value"].to_dict()
    assert found["GAE_CADD"] > max(found["GAE"], found["cadd_phred"]) and found["GAE"] > 0.6
    shap = pd.read_csv(out / "shap.tsv", sep="\t").set_index(["field", "feature"])["mean_absolute"]
    assert shap["GAE_CADD", "cadd"] > shap["GAE_CADD", "cosine_node"] and "cadd" not in shap["GAE"]
    for name in ("roc", "precision_recall", "shap"):
        assert (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_a_vcf_gets_entries_and_cadd_changes_only_gae_cadd(trained, tmp_path, fields, capsys):
    found = []
    for phred in (2, 25):
        records = f"{R175H} CADD_PHRED={phred}", R273H, F508DEL
        (tmp_path / "in.vcf").write_bytes(vcf(*records, meta=[info_line("CADD_PHRED")]))
        assert build(trained, tmp_path / "store", "--vcf", tmp_path / "in.vcf") == 0
        said = capsys.readouterr().err  # the structure ends at residue 250
        assert "scored 1 of 2 variants" in said and "the kind of 1 protein change" in said
        [(change, pair)] = entries(tmp_path / "store").items()
        [served] = fields(R175H, using=Annotator([tmp_path / "store"]))
        assert change == Change(174, "R", "H") and served["VA_NOTE"] == "uncalibrated"
        found.append([float(served[name]) for name in ("GAE", "GAE_CADD")])
        assert found[-1] == [value / 10_000 for value in pair]
    assert found[0][0] == found[1][0] and found[0][1] < found[1][1]


def test_evaluate_never_measures_the_packaged_scores_for_a_store(trained, labels, tmp_path, capsys):
    unbuilt = saved(tmp_path, labels.query("split == 'train'")[:5])
    assert build(trained, tmp_path / "store", "--variants", unbuilt) == 0
    assert precompute("evaluate", trained / "labels.tsv", "--store", tmp_path / "store") == 1
    assert "no scored variants" in capsys.readouterr().err


def test_builds_add_up_and_never_mix_inputs_or_models(trained, labels, tmp_path, capsys):
    store, whole = tmp_path / "store", tmp_path / "whole"
    for part in (labels[:8], labels[8:40], labels[8:40]):
        assert build(trained, store, "--variants", saved(tmp_path, part)) == 0
    assert "scored 0 proteins" in capsys.readouterr().err
    table = saved(tmp_path, labels[:40])
    assert build(trained, whole, "--variants", table) == 0
    assert Store(store).entries == Store(whole).entries and len(entries(store)) > 35

    protein = labels["wt_seq"].iloc[0]
    write(tmp_path / "pdb", {"cut.pdb": full_pdb(protein, scattered(protein[:70]))})
    shutil.copytree(trained / "model", tmp_path / "model")
    assert build(tmp_path, store, "--variants", table) == 1
    assert "from other inputs" in capsys.readouterr().err
    card = tmp_path / "model/model.json"
    card.write_text(card.read_text().replace('"trials": 1', '"trials": 2'))
    assert build(tmp_path, store, "--variants", table) == 1
    assert "another model" in capsys.readouterr().err and verify(store)


def test_a_killed_build_resumes_to_the_bytes_of_an_unbroken_one(trained, labels, tmp_path, capsys):
    table = saved(tmp_path, labels[labels["gene"].isin(labels["gene"].unique()[:5])])
    sources = f"--model={trained}/model", f"--structures={trained}/pdb"
    killed("--store", tmp_path / "killed", *sources, "--variants", table)
    assert len(Store(tmp_path / "killed").entries) == 2
    assert build(trained, tmp_path / "killed", "--variants", table) == 0
    assert "2 in the store already" in capsys.readouterr().err
    assert build(trained, tmp_path / "whole", "--variants", table) == 0
    assert len(Store(tmp_path / "whole").entries) == 5
    assert files_of(tmp_path / "killed") == files_of(tmp_path / "whole")


def test_an_atomic_recipe_scores_a_new_protein_and_is_logged(trained, labels, tmp_path):
    import mlflow

    uri, protein = f"sqlite:///{tmp_path}/runs.db", "M" + random_protein(11)
    options = "--recipe=atomic-128-pooled", f"--structures={trained}/pdb", f"--mlflow={uri}", *QUICK
    table = saved(tmp_path, labels.drop(columns="cadd_phred"))
    assert precompute("train", table, "-o", tmp_path / "model", *options) == 0
    [run] = mlflow.MlflowClient(uri).search_runs(["1"])
    card = json.loads((tmp_path / "model/model.json").read_text())
    assert run.data.metrics["GAE.auroc"] == card["training"]["GAE"]["auroc"]
    assert run.data.params["graph"] == "atomic" and "GAE_CADD" not in card["training"]

    write(
        tmp_path,
        {"pdb/new.pdb": full_pdb(protein, scattered(protein)), "in.fa": f">new\n{protein}"},
    )
    assert build(tmp_path, tmp_path / "store", "--fasta", tmp_path / "in.fa") == 0
    assert len(entries(tmp_path / "store")) == 11 * 19
    found = Annotator([tmp_path / "store"]).score(f"new:p.{protein[4]}5W", cadd=30)
    assert found.gae * 10_000 == pytest.approx(entries(tmp_path / "store")[4, protein[4], "W"][0])
    assert found.gae_cadd is None


def test_an_unusable_tracking_store_stops_training(trained, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # MLflow tries again for minutes
    options = f"-o{tmp_path}/model", f"--mlflow=sqlite:///{tmp_path}"
    assert precompute("train", trained / "labels.tsv", *options) == 1
    assert "error: --mlflow: " in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ("--recipe=residue-64", 2, "no recipe residue-64"),
        ("--recipe=shine --trials=2", 2, "no use for --trials"),
        ("--esmfold=x", 2, "no use for --esmfold"),
        ("--recipe=residue-128-both", 2, "needs either --structures"),
        ("--recipe=residue-128-both --structures={0}/pdb --model={0}/model", 1, "no residue-128"),
        ("--recipe=shine-esm2", 1, "too few"),
        ("--model={0}/model", 1, "not of the default one"),
    ],
)
def test_what_a_recipe_cannot_use_is_refused(trained, tmp_path, capsys, options, code, message):
    given = options.format(trained).split()
    assert precompute("train", trained / "labels.tsv", "-o", tmp_path / "model", *given) == code
    assert message in capsys.readouterr().err


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    torch.manual_seed(0)
    config = transformers.EsmConfig(**TINY, emb_layer_norm_before=True, token_dropout=True)
    model = transformers.EsmForMaskedLM(config)
    model.esm.embeddings.word_embeddings.weight.data *= 10  # or positions would drown residues
    model.save_pretrained(folder / "esm1b")
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALLEST)
    tokenizer.save_pretrained(folder / "esm1b")

    module = {"sequence_dim": 16, "pairwise_dim": 8, "ipa_dim": 4, "resnet_dim": 8, "num_blocks": 1}
    trunk = {"sequence_state_dim": 16, "sequence_head_width": 8, "num_blocks": 1, "max_recycles": 1}
    trunk |= {"pairwise_state_dim": 8, "pairwise_head_width": 4, "structure_module": module}
    config = transformers.EsmConfig(
        **TINY,
        position_embedding_type="rotary",
        is_folding_model=True,
        vocab_list=tokenizer.convert_ids_to_tokens(range(33)),
        esmfold_config={"trunk": trunk},
    )
    model = transformers.EsmForProteinFolding(config)
    model.trunk.structure_module.bb_update.linear.weight.data.normal_(0, 0.2)
    model.trunk.structure_module.angle_resnet.linear_out.weight.data.normal_()
    model.save_pretrained(folder / "esmfold")

    sizes = {"layers": 1, "embed_dim": 16, "ffn_embed_dim": 16, "attention_heads": 2}
    rest = dict.fromkeys(["dropout", "attention_dropout", "activation_dropout"], 0.1)
    args = Namespace(**sizes, **rest, arch="msa_transformer", max_tokens=2**14, max_positions=1024)
    alphabet = esm.Alphabet.from_architecture(args.arch)
    model = esm.MSATransformer(args, alphabet).eval()
    # The published checkpoint has the names of row and column attention exchanged.
    state = {
        "encoder." + (n.replace("row", "column") if "row" in n else n.replace("column", "row")): v
        for n, v in model.state_dict().items()
        if "contact_head" not in n
    }
    torch.save({"args": args, "model": state}, folder / "msa.pt")
    return Namespace(folder=folder, msa=model, alphabet=alphabet, tokenizer=tokenizer)


def test_esmfold_gives_the_atoms_of_its_own_pdb_and_stitches_pieces(tiny, tmp_path, monkeypatch):
    name = str(tiny.folder / "esmfold")
    fold, model = (
        EsmFold(Checkpoint.named(name), cache=tmp_path / "cache"),
        transformers.EsmForProteinFolding,
    )
    write(tmp_path, {"pdb/m.pdb": model.from_pretrained(name).float().infer_pdb(AMINO_ACIDS)})
    theirs = inputs_of(AMINO_ACIDS, [tmp_path / "pdb"], with_atoms=True).atoms
    ours = fold(AMINO_ACIDS)
    order = [np.lexsort((each.name, each.residue)) for each in (ours, theirs)]
    assert np.array_equal(ours.name[order[0]], theirs.name[order[1]])
    assert np.allclose(ours.points[order[0]], theirs.points[order[1]], atol=0.002)
    for i, letter in enumerate(AMINO_ACIDS):
        assert set(ours.name[ours.residue == i][4:]) == set(SIDE_CHAINS[letter].split())

    monkeypatch.setattr("precompute.esm.windows.WINDOW", 30)
    monkeypatch.setattr("precompute.esm.windows.MARGIN", 5)
    protein = random_protein(60)
    long = fold(protein)
    assert long.alphas().residue.tolist() == list(range(60))
    monkeypatch.setattr(fold, "_model", None)  # so only the cache can answer
    assert np.array_equal(fold(protein).points, long.points)


def test_a_folding_recipe_folds_each_variant(trained, tiny, tmp_path):
    model = read_model(trained / "model")
    recipe = vars(model.recipe) | {"esmfold": str(tiny.folder / "esmfold")}
    model.recipe = type(model.recipe)(**recipe)
    model.write(tmp_path / "model")
    (tmp_path / "in.fa").write_text(">new\nMKV")
    options = f"--model={tmp_path}/model", f"--fasta={tmp_path}/in.fa", f"--cache={tmp_path}/cache"
    assert precompute("build", "--store", tmp_path / "store", *options) == 0
    assert len(entries(tmp_path / "store")) == 38 == len([*tmp_path.glob("cache/*/*/*.h5")]) - 1
    assert "folded by ESMFold" in sources_in(tmp_path / "store")[0]


def test_training_with_esmfold_needs_no_structures(trained, tiny, tmp_path, capsys):
    options = "--recipe=contact-128-wild", f"--esmfold={tiny.folder}/esmfold", *QUICK
    table, base = trained / "labels.tsv", f"--model={trained}/model"
    assert precompute("train", table, "-o", tmp_path / "model", base, *options) == 0
    counts = re.search(r"(\d+) of (\d+) missense labels", capsys.readouterr().err)
    assert counts[1] == counts[2] and read_model(tmp_path / "model").recipe.esmfold


def test_a_language_model_that_is_not_whole_is_refused(tiny, tmp_path):
    model = transformers.EsmForMaskedLM.from_pretrained(tiny.folder / "esm1b")
    for part, message in (model, "as an AutoTokenizer"), (model.esm, "it lacks lm_head"):
        part.save_pretrained(tmp_path)
        with pytest.raises(InputError, match=message):
            LanguageModel(Checkpoint.named(str(tmp_path)))
    (tmp_path / "model.safetensors").write_text("cut")
    with pytest.raises(InputError, match="cannot be loaded"):
        LanguageModel(Checkpoint.named(str(tmp_path)))


def test_esm1b_reads_a_long_protein_in_equal_pieces(tiny):
    protein, name = random_protein(1100), tiny.folder / "esm1b"
    tokens = tiny.tokenizer([protein[:550], protein[550:]], return_tensors="pt")
    with torch.no_grad():
        expected = transformers.EsmModel.from_pretrained(name)(**tokens).last_hidden_state[:, 1:-1]
    assert np.allclose(
        LanguageModel(Checkpoint.named(str(name))).embed(protein).last,
        expected.flatten(0, 1),
        atol=1e-4,
    )


def test_the_msa_transformer_reads_an_alignment_as_fair_esm_does(tiny, tmp_path, monkeypatch):
    query = random_protein(40)
    rows = [query, "--X" + query[3:], query[:20] + random_protein(20, 1)]
    write(tmp_path, {"a.fa": "".join(f">{i}\n{row}\n" for i, row in enumerate(rows))})
    orthologues = inputs_of(query, alignments=[tmp_path / "a.fa"]).orthologues
    tokens = tiny.alphabet.get_batch_converter()([("", row) for row in rows])[2]
    with torch.no_grad():
        expected = tiny.msa(tokens, repr_layers=[1])["representations"][1][0, 0, 1:]
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    for name in (str(tiny.folder / "msa.pt"), (tiny.folder / "msa.pt").as_uri()):
        assert np.allclose(MsaTransformer(name, "cpu")(query, orthologues), expected, atol=1e-5)

    torch.save({"args": random.Random()}, tmp_path / "object.pt")
    with pytest.raises(InputError, match="plain weights"):
        MsaTransformer(str(tmp_path / "object.pt"), "cpu")


def test_shines_line_is_pca_and_an_elastic_net():
    rng = np.random.default_rng(0)
    table = rng.normal(3, np.linspace(4, 0.5, 12), (200, 12))
    labels = (table[:, 0] > table[:, 1]).astype(int)
    steps = make_pipeline(PCA(5), ElasticNet(alpha=1, l1_ratio=0.1)).fit(table, 2 * labels - 1)
    found = shine.predicted(shine.fit_line(table, labels, 5), np.split(table, 50))
    assert found == pytest.approx(steps.predict(table).reshape(50, 4).max(1))


@pytest.mark.parametrize("start", [1, 400, 899])
def test_an_insertion_is_read_from_the_mutant(start):
    protein = random_protein(900).replace("W", "A")
    window, new = mutant_window(protein, Change(start, "", "WW"))
    assert window[new] == "WW" and len(window) == 500
    assert protein.index(window.replace("W", "")) + new.start == start


def test_only_the_pieces_with_a_deletion_are_embedded(tiny, tmp_path):
    protein, name = random_protein(2100), str(tiny.folder / "esm1b")
    inputs = inputs_of(protein)
    inputs.variants[change := Change(699, protein[699:701], "")] = np.nan
    found = ShineFeatures(Embeddings.of(name, Machine(cache=tmp_path)), None)(inputs)[change]
    whole = LanguageModel(Checkpoint.named(name)).embed(protein).last
    assert np.allclose(found[:, : whole.shape[1]], whole[699:701], atol=np.ptp(whole) / 255)
    assert len([*tmp_path.rglob("*.h5")]) == 2


def indel_rows(labels, insertions):
    """Deleting a hydrophobic residue is pathogenic, and so is inserting one."""
    deleted = labels.assign(aa_alt="", label=labels["aa_ref"].isin(OILY).astype(int))
    added = labels.assign(aa_ref="", label=labels["aa_alt"].isin(OILY).astype(int))
    return pd.concat([deleted, added.groupby("gene").head(insertions)])


@pytest.mark.parametrize("recipe", ["shine", "shine-esm2"])
def test_shine_is_trained_built_and_evaluated(recipe, labels, tiny, tmp_path, capsys):
    weights = [f"--language-model={SMALLEST}"]
    if recipe == "shine":
        weights = f"--language-model={tiny.folder}/esm1b", f"--msa-transformer={tiny.folder}/msa.pt"
    rows = indel_rows(labels, insertions=10 * (recipe == "shine"))
    table, model, store = saved(tmp_path, rows), tmp_path / "model", tmp_path / "store"
    assert precompute("train", table, "-o", model, "--recipe", recipe, *weights, "--workers=1") == 0
    options = "--store", store, "--model", model
    test = saved(tmp_path, rows.query("split == 'test'"), "test.tsv")
    assert precompute("build", *options, "--variants", test) == 0
    assert precompute("evaluate", table, "--store", store) == 0
    lines = [line.split("\t") for line in capsys.readouterr().out.splitlines()]
    aurocs = {row[0]: float(row[4]) for row in lines if row[1:2] == ["SHINE"]}
    assert min(aurocs.values()) > 0.8 and ("insertions" in aurocs) == (recipe == "shine")

    # Two residues: the higher of their own values.
    protein = "MKDLWE"
    (tmp_path / "in.fa").write_text(f">new\n{protein}")
    assert precompute("build", *options, "--fasta", tmp_path / "in.fa") == 0
    served = [Annotator([store]).score(f"new:p.{each}del").shine for each in ("D3", "L4")]
    trained, change = read_model(model), Change(2, "DL", "")
    inputs = inputs_of(protein)
    inputs.variants[change] = np.nan
    features = trained.describer(Machine())[0](inputs)[change]
    assert trained.scores([change], [features], None)[0, 0] / 10_000 == max(served)
