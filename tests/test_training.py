"""Trains on made-up labels that follow a known rule, with the smallest ESM-2."""

import json
import random
import shutil
from functools import cache

import numpy as np
import pandas as pd
import pytest

from annotator import Annotator, cli
from annotator.errors import InputError
from annotator.protein import AMINO_ACIDS, Change
from precompute.labels import read_labelled
from precompute.models.model import Model
from precompute.proteins import index_of
from precompute.training import splits

SMALLEST = "facebook/esm2_t6_8M_UR50D"
OILY = set("ACFILMVWY")
INDEX = index_of([])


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


@cache
def trained_in(base):
    folder = base / "trained"
    folder.mkdir()
    options = f"--language-model={SMALLEST}", "--workers=1", f"--cache={folder}/cache"
    assert (
        precompute("train", saved(folder, labelled_rows()), "-o", folder / "model", *options) == 0
    )
    return folder


@pytest.fixture
def trained(tmp_path_factory):
    return trained_in(tmp_path_factory.getbasetemp())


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
    assert not len(Model.read(trained / "model").tables.cadd_join)


@pytest.mark.parametrize("name", ["weights.safetensors", "site_trees.ubj", "model.json"])
def test_a_damaged_model_is_refused(trained, tmp_path, name):
    model = shutil.copytree(trained / "model", tmp_path / "model")
    (model / name).write_bytes((model / name).read_bytes()[:-9])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        Model.read(model)


def test_a_model_is_written_beside_what_its_folder_holds_by_then(trained, tmp_path):
    (tmp_path / "cache").mkdir()
    model = Model.read(trained / "model")
    model.write(tmp_path)
    assert Model.read(tmp_path).training == model.training and not [*tmp_path.glob(".*")]


def test_a_model_of_a_later_format_is_refused(trained, tmp_path):
    card = json.loads((trained / "model/model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(card | {"format": 2}))
    with pytest.raises(InputError, match="upgrade"):
        Model.read(tmp_path)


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


def _table(folder, *rows):
    text = "\n".join(["chrom pos ref alt label family split", *rows])
    (folder / "labels.tsv").write_text(text.replace(" ", "\t"))
    return read_labelled(INDEX, folder / "labels.tsv")


def test_nothing_of_a_test_family_or_a_held_out_table_is_trained_on(tmp_path):
    r175h, r273h, r248q, f508del = (
        "17 7675088 C T",
        "17 7673802 C T",
        "17 7674220 C T",
        "7 117559590 ATCT A",
    )
    first = _table(tmp_path, f"{r175h} 1 p53 train", f"{r273h} 1 p53 train", f"{r248q} 1 p53 train")
    second = _table(tmp_path, f"{r175h} 1", f"{r273h} 0", f"{f508del} 1 abc train")
    held_out = _table(tmp_path, "7 117559591 TCTT T 1 abc test")  # another spelling of F508del

    def kept(tables, held=(), families=None):
        return set(splits.training_rows(tables, held, families or {})["change"])

    tp53 = {Change(174, "R", "H"), Change(247, "R", "Q")}  # R273H is labelled both ways
    assert kept([first, second]) == tp53 | {Change(507, "F", "")}
    assert kept([first, second], [held_out]) == kept([first, second, held_out]) == tp53
    unnamed = _table(tmp_path, f"{r175h} 1", f"{f508del} 1 abc TEST")
    assert kept([unnamed]) == {Change(174, "R", "H")}
    assert not kept([unnamed], families={"TP53": "abc"})
    with pytest.raises(InputError, match="both 'ABC' and 'abc'"):
        kept([unnamed], families={"TP53": "ABC"})
    assert kept([_table(tmp_path, f"{r175h} 1 NA", f"{f508del} 1 NA test.")]) == kept([unnamed])


def test_a_peers_scores_are_read_as_a_spreadsheet_saves_them(tmp_path, capsys):
    text = "chrom;pos;ref;alt;label;My Score\n17;7675088;C;T;1;0,9\n17;7676154;G;C;0;0,1\n"
    for last, code in ("NA", 0), ("high", 1):
        (tmp_path / "labels.csv").write_text(f"{text}17;7673802;C;T;1;{last}\n")
        assert precompute("evaluate", tmp_path / "labels.csv", "--compare=My Score") == code
    out, err = capsys.readouterr()
    assert "missense\tmy_score\t2\t3\t1\t" in out and "line 4: the score 'high'" in err


@pytest.mark.parametrize(
    "text",
    [
        "chrom\tpos\tref\talt\tlabel\n17\t7675088\tC\tT\t1\n",
        "\ufeff#CHROM,POS,REF,ALT,Label\r\n\r\nchr17, 7675088 ,c,t,Pathogenic\r\n,,,,\r\n",
        "Our variants, 2026\n\nchrom;pos;ref;alt;label;CADD PHRED\n17;7.675.088;C;T;1.0;25,9",
        "chrom,pos,ref,alt,label,build\n17.0,7675088,C,T,1,\n17,7673802,C,T,NA,GRCh38.p14\n",
        "chrom,pos,ref,alt,label,assembly\n17,7578406,C,T,1,37\n",
        'chrom\tpos\tref\talt\tlabel\tnote\n17\t7675088\tC\tT\t1\t"hot" spot\n',
    ],
)
def test_label_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "labels.txt").write_text(text, newline="")
    table = read_labelled(INDEX, tmp_path / "labels.txt")
    assert table[["change", "label"]].to_numpy().tolist() == [[Change(174, "R", "H"), 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chrom\tpos\tref\talt\tlabel\n17\t7675088\tC\tT\tVUS\n", "line 2: its label is 'VUS'"),
        ("chrom\tpos\tref\talt\n17\t7675088\tC\tT\n", "`label`"),
        ("variant\tlabel\n17-7675088-C-T\t1\n", "columns"),
        ("chrom,pos,ref,alt,label\n17,7.68E+06,C,T,1\n", "line 2: the position"),
        ("chrom,pos,ref,alt,label,cadd_phred\n17,7675088,C,T,1,-0.3\n", "CADD_PHRED"),
        ("chrom,pos,ref,alt,label,build\n17,7675088,C,T,1,T2T\n", "its build is 'T2T'"),
        ("chrom,pos,ref,alt,label\n17,7,675,088,C,T,1\n", "line 2: it has 7 cells"),
        ('chrom,pos,ref,alt,label,note\n1,5,C,T,1,"a\n1,6,C,T,0,"b\n', "line 2: a quotation"),
        ("wt_seq,aa_start,aa_ref,aa_alt,label\nMK\u00e9V,2,K,A,1\n", "at residue 3"),
        ("chrom,pos,ref,alt,label\n", "no row with a label"),
        ("", "columns"),
    ],
)
def test_unusable_label_tables_name_the_cause(tmp_path, text, message):
    (tmp_path / "labels.tsv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_labelled(INDEX, tmp_path / "labels.tsv")
