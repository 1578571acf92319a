"""Which labels are trained on."""

import pytest

from annotator.errors import InputError
from annotator.genome.changes import Change
from precompute.sources.labels import read_labelled
from precompute.training import splits
from precompute.training.families import Families
from tests.builders.training import INDEX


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
        groups = Families(INDEX, families or {}, tables)
        return set(splits.Splits(tables, groups).labelled(held)["change"])

    tp53 = {Change(174, "R", "H"), Change(247, "R", "Q")}  # R273H is labelled both ways
    assert kept([first, second]) == tp53 | {Change(507, "F", "")}
    assert kept([first, second], [held_out]) == kept([first, second, held_out]) == tp53
    unnamed = _table(tmp_path, f"{r175h} 1", f"{f508del} 1 abc TEST")
    assert kept([unnamed]) == {Change(174, "R", "H")}
    assert not kept([unnamed], families={"TP53": "abc"})
    with pytest.raises(InputError, match="both 'ABC' and 'abc'"):
        kept([unnamed], families={"TP53": "ABC"})
    assert kept([_table(tmp_path, f"{r175h} 1 NA", f"{f508del} 1 NA test.")]) == kept([unnamed])


def test_families_are_joined_through_shared_genes_and_identical_proteins(tmp_path):
    table = _table(tmp_path, "17 7675088 C T 1 p53 train")
    families = Families(INDEX, {"TP53": "tumour", "TP63": "tumour", "TP73": "p53"}, [table])
    assert {families.of_gene(gene) for gene in ("TP53", "TP63", "tp73")} == {"p53"}
    assert families.of_gene("HBA1") == families.of_gene("HBA2") != families.of_gene("HBB")


def test_test_families_and_common_variants_are_told_apart(tmp_path):
    table = _table(tmp_path, "17 7675088 C T 1 p53 test", "11 5227002 T A 1 globin train")
    split = splits.Splits([table], Families(INDEX, {}, [table]), with_test=True)
    assert split.labelled()[["family", "test"]].to_numpy().tolist() == [
        ["p53", True],
        ["globin", False],
    ]
    population = split.population([table.assign(ac=["1", "50"], an="10000")])
    assert splits.rare(split.labelled(), population)["family"].tolist() == ["p53"]
