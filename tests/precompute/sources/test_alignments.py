from itertools import islice

import pytest

from annotator.errors import InputError
from precompute.sources.alignments import read_alignments
from tests.builders.paths import DATA, needs_data
from tests.builders.structures import gene_tree, tar, write

FASTA = ">query human\nMK-TAY*\n>mouse Mus\nMRWT-Y*\n>rat\nXK-*AYQ\n"
EXPECTED = ("MKTAY", {"mouse": "MRT-Y", "rat": "XKXAY"})


def plain(alignment):
    rows = [row.tobytes().decode() for row in alignment.rows]
    return alignment.sequence, dict(zip(alignment.members, rows, strict=True))


def read(path):
    return list(read_alignments(path, pytest.fail))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.fa", FASTA),
        ("a.FASTA.gz", FASTA),
        ("a.fa", FASTA.lower()),
        ("a.fa", "\ufeff" + FASTA.replace("\n", " \r\n\r\n")),
        ("a.fa", FASTA.replace("\n", "\r")),
        ("a.fa", FASTA.replace("K", "K\n").strip()),
        ("a.a2m", ">query\nMK.TAY\n>mouse\nMRwT-Y\n>rat\nXK.*AY\n"),
        ("a.a3m", "#5\t1\n>ss_pred\nCCHHC\n>query\nMKTAY\n>mouse\nMRwwT-Y\n>rat\nXK*AYq\n\0"),
    ],
)
def test_each_spelling_gives_the_same_alignment(tmp_path, name, text):
    [alignment] = read(write(tmp_path, {name: text}))
    assert (alignment.name, plain(alignment)) == ("a", EXPECTED)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.fa", ">q\nMKTAY\n>m\nMKT\n", "m has 3 columns and q has 5"),
        ("a.fa", ">q\nMKTAY\n>m\nMK7AY\n", "column 3 of m"),
        ("a.fa", ">q\nMKTAY\n", "fewer than two"),
        ("a.fa", ">q\n---\n>m\nMKT\n", "has no residues"),
        ("a.fa", "", "no FASTA record"),
        ("a.aln", "CLUSTAL W\n\nq MKT\n", "line 1 comes before"),
        ("a.json", '{"error": "no tree"}', "not an Ensembl gene tree"),
        ("a.json", gene_tree({"ENSP01": None}), "not an Ensembl gene tree"),
        ("a.json", '{"tree": ', "Expecting value"),
    ],
)
def test_a_bad_member_is_named_and_skipped(tmp_path, name, text, message):
    path, complaints = tmp_path / "all.tar.xz", []
    path.write_bytes(tar({name: text, "good.fa.gz": FASTA}, "w:xz"))
    assert [plain(a) for a in read_alignments(path, complaints.append)] == [EXPECTED]
    [complaint] = complaints
    assert complaint.startswith(f"{path}/{name}") and message in complaint


def test_nothing_usable_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no usable alignment"):
        read(write(tmp_path, {"notes.txt": "hello"}))


def test_the_nearest_300_are_kept(tmp_path):
    rows = [f">{'far' if n % 4 == 0 else 'near'}{n}\nMK{'TW'[n % 4 == 0]}\n" for n in range(400)]
    [alignment] = read(write(tmp_path, {"a.fa": ">q\nMKT\n" + "".join(rows)}))
    assert plain(alignment)[1] == {f"near{n}": "MKT" for n in range(400) if n % 4}


TREE = {"ENSMUSP01": "MRWT", "ENSP01": "MK-T", "ENSPTRP01": "MK-S", "ENSP02": "-KWA"}
OF_TREE = {
    "ENSP01": ("MKT", {"ENSMUSP01": "MRT", "ENSPTRP01": "MKS", "ENSP02": "-KA"}),
    "ENSP02": ("KWA", {"ENSMUSP01": "RWT", "ENSP01": "K-T", "ENSPTRP01": "K-S"}),
}


def test_a_gene_tree_gives_an_alignment_for_each_human_protein(tmp_path):
    assert {a.name: plain(a) for a in read(write(tmp_path, {"t.json": gene_tree(TREE)}))} == OF_TREE


@pytest.mark.parametrize("end", ["", "//\n", "//\n\n"])
def test_compara_bulk_file(tmp_path, end):
    text = ">ENSDARP01\nMA\n>ENSGALP01\nMG\n\n//\n"
    text += "".join(f">{name}\n{row[:2]}\n{row[2:]}\n" for name, row in TREE.items()) + end
    assert {a.name: plain(a) for a in read(write(tmp_path, {"C.aa.fasta.gz": text}))} == OF_TREE


def test_a_bad_tree_does_not_cost_the_rest_of_the_bulk_file(tmp_path):
    text = ">ENSP01\nMKT\n>ENSMUSP01\nM\n//\n>ENSP02\nMA\n>ENSMUSP02\nMG\n//\n"
    complaints = []
    found = read_alignments(write(tmp_path, {"C.fasta": text}), complaints.append)
    assert [a.name for a in found] == ["ENSP02"]
    assert "ENSMUSP01 has 1 columns" in complaints[0]


@needs_data
def test_real_gene_tree():
    [brca2] = read(DATA / "services/ensembl_genetree_ENSGT00390000003602.json")
    assert (brca2.name, brca2.rows.shape) == ("ENSP00000439902", (61, 3418))
    assert brca2.sequence.startswith("MPIGSKERPTFFEIFKTRC")


@needs_data
def test_real_mammals():
    [arf5] = islice(read_alignments(DATA / "alignments/mammals.tar.xz", pytest.fail), 1)
    assert (arf5.name, len(arf5.sequence)) == ("ENST00000000233", 180)
    assert "DAAGKTTILYKLKLGEIVTTIP" in plain(arf5)[1]["mm10"]
