"""Which fields each kind of record gets, on real genes."""

import pytest

from annotator import Annotator
from tests.builders.stores import write_store
from tests.builders.vcfs import F508DEL, INTERGENIC, R175H

NAMED = {"VA_GENE", "VA_TX", "VA_HGVSP"}


def test_missense_and_in_frame_alleles(fields):
    missense, deletion, other = fields(R175H, F508DEL, INTERGENIC)
    assert list(missense) == ["GAE", "VA_ACMG", "VA_GENE", "VA_TX", "VA_HGVSP"]
    assert list(missense.values())[2:] == ["TP53", "NM_000546.6", "p.Arg175His"]
    assert set(deletion) == {"SHINE", "VA_ACMG"} | NAMED
    assert (deletion["VA_HGVSP"], other) == ("p.Phe508del", {})


def test_grch37_gets_the_same_answers(fields):
    old = fields("chr17 7578406 C T", "chr7 117199644 ATCT A", assembly="GRCh37")
    assert old == fields(R175H, F508DEL)


@pytest.mark.parametrize(
    "record",
    [
        "chr17 7675088 C T,A,G",
        "chr17 7675087 G A,T",  # synonymous
        "chr17 7675088 CGCC TGCC,C,CG,*",
        "chr17 7675088 C <NON_REF>,T",
        "chr17 7675088 C T,<NON_REF>",
        "chr17 7675088 CG TG,C",
    ],
)
def test_split_and_unsplit_records_agree(fields, record):
    start, alts = record.rsplit(" ", 1)
    joined, *split = fields(record, *(f"{start} {alt}" for alt in alts.split(",")))
    names = {name for each in split for name in each}
    assert joined == {name: ",".join(each.get(name, ".") for each in split) for name in names}


@pytest.mark.parametrize(
    "record",
    [
        "17 7675088 C T",
        "NC_000017.11 7675088 C T",
        "CM000679.2 7675088 C T",
        "Chr17 7675088 c t",
        "chr17 7675087 GCG GTG",
        "chr17 7675087 GC AT",  # another codon for histidine
        "chr17 007675088 C T",
    ],
)
def test_spellings_of_one_change(fields, record):
    assert fields(record) == fields(R175H)


def test_a_repeat_deletion_at_either_end(fields):
    left, right = fields(F508DEL, "chr7 117559591 TCTT T")
    assert left == right


def test_several_residues_get_the_highest_score_and_no_points(fields, annotator):
    (found,) = fields("chr17 7675088 CGCC TGCT")
    assert found["VA_HGVSP"] == "p.Arg174_Arg175delinsLysHis"
    each = [annotator.score(f"TP53:p.{change}").gae for change in ("R174K", "R175H")]
    assert float(found["GAE"]) == max(each)
    assert (found["VA_NOTE"], "VA_ACMG" in found) == ("uncalibrated", False)


@pytest.mark.parametrize(("residues", "calibrated"), [(10, True), (11, False)])
def test_points_stop_at_ten_residues(fields, residues, calibrated):
    (found,) = fields("chr17 7675089 G G" + "CCA" * residues)
    assert ("SHINE" in found, "VA_ACMG" in found) == (True, calibrated)


@pytest.mark.parametrize(
    "record",
    [
        "chr17 7675087 G A",  # synonymous
        "chr17 7674894 G A",  # p.Arg213Ter
        "chr17 7676594 T C",  # a lost start
        "chr17 7669610 C G",  # a lost stop
        "chr17 7676591 CCAT C",  # the start deleted
        "chr17 7669609 TCAG T",  # the stop deleted
        "chr17 7675088 CGCC CT",  # a frameshift, by its net length
        "chr17 7675089 G GCCATTA",  # an inserted stop
        "chr8 127736594 C A",  # MYC's CTG start
        "chr17 7675088 C C",
        *(f"chr17 7675088 C {alt}" for alt in ("*", ".", "N", "<DEL>", "<NON_REF>", "<*>")),
        *(f"chr17 7675088 C {alt}" for alt in ("C[chr1:5[", "]chr1:5]C", "C.", ".C", "CNNN")),
        "chrM 3243 A <NON_REF>",
        "chrUn_KI270302v1 100 A G",
        "chr17 0 N <DEL>",
        "chr17 99999999999 A G",
    ],
)
def test_other_alleles_get_no_field(fields, record):
    assert fields(record) == [{}]


def test_starts_other_than_atg_and_selenocysteine(fields):
    records = "chr8 127736597 G C", "chr11 32435357 C G", "chr3 49358134 A C", "chr3 49358131 C G"
    myc, wt1, sec, after = fields(*records)
    assert myc["VA_HGVSP"] == wt1["VA_HGVSP"] == "p.Asp2His"
    assert (sec["VA_HGVSP"], sec["VA_NOTE"]) == ("p.Sec49Gly", "nonstandard_residue")
    assert (after["VA_HGVSP"], "GAE" in after, "GAE" in sec) == ("p.Gly50Arg", True, False)


@pytest.mark.parametrize(
    ("record", "note"),
    [
        ("chr17 7675088 A T", "ref_mismatch"),
        ("chr17 7675088 CAAA C", "ref_mismatch"),
        ("chr17 7675088 N T", "ref_mismatch"),
        ("chr17 7675050 CACC C", "splice_boundary"),
        ("chrM 3243 A G", "no_transcript"),
        ("MT 8993 T G", "no_transcript"),
        ("chr22 50721500 G A", "no_transcript"),  # SHANK3, which MANE has on a patch
        ("chrY 630900 G A", "no_transcript"),  # SHOX, on Y's copy
        ("chr6_GL000251v2_alt 1000 G A", "no_transcript"),
        pytest.param("chr17 7675088 C C" + "GCC" * 10_001, "too_long", id="long"),
    ],
)
def test_no_gap_is_silent(fields, record, note):
    assert fields(record) == [{"VA_NOTE": note}]


@pytest.mark.parametrize("record", ["chr22 51159900 G A", "chr8 145738000 G A"])
def test_genes_that_are_missing_on_grch37(fields, record):  # SHANK3 and RECQL4
    assert fields(record, assembly="GRCh37") == [{"VA_NOTE": "no_transcript"}]


def test_the_first_store_with_the_protein_wins(fields, packaged, tmp_path):
    tp53, cftr = (packaged.matrix(gene).sequence for gene in ("TP53", "CFTR"))
    first, second = (
        write_store(tmp_path / "1", [tp53], 1),
        write_store(tmp_path / "2", [tp53, cftr], 2),
    )
    found = fields(R175H, F508DEL, using=Annotator([first, second]))
    assert [each["VA_ACMG"] for each in found] == ["1", "2"]
