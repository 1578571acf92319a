"""Which labels are trained on."""

import pytest

from annotator.errors import InputError
from annotator.genome.changes import Change
from annotator.genome.transcripts import Transcripts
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
        groups = Families(Transcripts.of_stores(), families or {}, tables)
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
