"""Tables of labels, as people and ProteinGym save them."""

import zipfile

import pytest

from annotator.errors import InputError
from annotator.genome.changes import Change
from precompute.recipes.catalogue import read_model
from precompute.sources.labels import read_labelled, read_scans
from tests.builders.structures import random_protein
from tests.builders.training import INDEX, labelled_rows, precompute, protein_of_gene


def proteingym_zip(folder, tables):
    with zipfile.ZipFile(folder / "clinical.zip", "w") as archive:
        archive.writestr("__MACOSX/._NP_0.csv", "\0")
        for number, (sequence, rows) in enumerate(tables):
            lines = [f"{i},NP_{number},{sequence},{m},M,{y}" for i, (m, y) in enumerate(rows)]
            header = ",protein,protein_sequence,mutant,mutated_sequence,DMS_bin_score"
            archive.writestr(f"substitutions/NP_{number}.csv", "\n".join([header, *lines]))
    return folder / "clinical.zip"


def test_a_scan_is_placed_by_transcript_however_its_changes_are_spelt(tmp_path):
    rows = ["R175H;-1,5", "p.Arg175His;0,25", "r175h;2", "G175H;1", "R175X;1", "R175W;NA"]
    lines = ["Assay;Transcript;Protein change;Fitness", *(f"a;NM_000546;{row}" for row in rows)]
    (tmp_path / "scan.csv").write_text("\r\n".join(lines))
    table = read_scans(INDEX, tmp_path / "scan.csv")
    assert table["change"].tolist()[:4] == [Change(174, "R", "H")] * 3 + [None]
    assert table["fitness"].tolist() == [-1.5, 0.25, 2, 1, 1]


@pytest.mark.parametrize("weight", ["0", "2", "high", "inf"])
def test_a_weight_must_lie_above_0_and_up_to_1(tmp_path, weight):
    (tmp_path / "in.csv").write_text(
        f"transcript,protein_change,label,weight\nTP53,R175H,1,{weight}"
    )
    with pytest.raises(InputError, match=f"line 2: .*{weight}"):
        read_labelled(INDEX, tmp_path / "in.csv")


def test_proteingyms_clinical_zip_is_read_on_any_isoform(tmp_path):
    tables = [
        (protein_of_gene("HBB"), [("E7V", "Pathogenic"), ("G17D", "Benign")]),
        (protein_of_gene("TP53")[39:], [("R136H", "Pathogenic")]),
        (random_protein(50), [(f"{random_protein(50)[4]}5W", "Benign")]),
    ]
    table = read_labelled(INDEX, proteingym_zip(tmp_path, tables))
    assert table[["placed_gene", "change", "label"]].to_numpy().tolist() == [
        ["HBB", Change(6, "E", "V"), 1],
        ["HBB", Change(16, "G", "D"), 0],
        ["TP53", Change(174, "R", "H"), 1],
        ["", None, 0],
    ]


def test_proteingyms_scans_in_which_one_means_fit_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"NP_0.csv is not .* 1 means fit"):
        read_labelled(INDEX, proteingym_zip(tmp_path, [("MKV", [("K2A", 1)])]))


def test_train_reads_proteingyms_zip(tmp_path, trained):
    rows = labelled_rows().query("aa_alt != '' and split == 'train'").groupby("gene").head(12)
    rows["mutant"] = rows["aa_ref"] + rows["aa_start"].astype(str) + rows["aa_alt"]
    rows["label"] = rows["label"].map({0: "Benign", 1: "Pathogenic"})
    tables = [(s, part[["mutant", "label"]].to_numpy()) for s, part in rows.groupby("wt_seq")]
    options = f"--model={trained}/model", f"--cache={trained}/cache", f"-o{tmp_path}/model"
    assert precompute("train", proteingym_zip(tmp_path, tables), *options) == 0
    figures = read_model(tmp_path / "model").training.figures["missense"]
    assert figures["labels"] == len(rows) and figures["auroc"] > 0.9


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
