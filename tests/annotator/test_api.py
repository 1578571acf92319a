from concurrent.futures import ThreadPoolExecutor

import cyvcf2
import numpy as np
import pysam
import pytest

from annotator import Annotation, Annotator, InputError
from annotator.spreadsheets import cells
from tests.builders.vcfs import F508DEL, INTERGENIC, R175H, fields_of, info_line, vcf

OLD_FIELDS = [info_line("GAE"), info_line("CADD_PHRED"), "##contig=<ID=chrM,length=16569>"]
MIXED = vcf(
    f"{INTERGENIC} GAE=0.5",
    "chr1 20001 A .",
    F508DEL,
    f"{R175H} GAE=0.5",
    "chr17 7675088 CGCC TGCC,*,C CADD_PHRED=30,.,.",
    "chrM 3243 A G",
    meta=OLD_FIELDS,
    samples=1,
)


@pytest.mark.parametrize(
    "text",
    [
        "17-7675088-C-T",
        " chr17:7,675,088 c>t ",
        "NC_000017.11:g.7675088C>T",
        "TP53:p.R175H",
        "tp53 Arg175His",
        "NM_000546.6(TP53):p.(Arg175His)",
        "ENST00000269305:R175H",
    ],
)
def test_a_variant_gets_what_its_record_gets(annotator, fields, text):
    (expected,) = fields(R175H)
    found = annotator.score(text)
    assert (found.gae, found.acmg) == (float(expected["GAE"]), int(expected["VA_ACMG"]))
    assert (found.gene, found.transcript, found.hgvsp) == ("TP53", "NM_000546.6", "p.Arg175His")


@pytest.mark.parametrize(
    ("text", "hgvsp"),
    [
        ("CFTR:p.F508del", "p.Phe508del"),
        ("CFTR:p.Ile506del", "p.Ile507del"),
        ("TP53:p.R174_R175insR", "p.Arg175dup"),
        ("TP53:p.R175_C176delinsW", "p.Arg175_Cys176delinsTrp"),
        ("TP53:p.D393_*394insW", "p.Asp393_Ter394insTrp"),
        ("TP53:p.R175U", "p.Arg175Sec"),
        *((f"TP53:p.{each}", None) for each in ("R175=", "R175*", "M1V", "M1del", "*394W")),
    ],
)
def test_protein_changes_are_normalised(annotator, text, hgvsp):
    assert annotator.score(text).hgvsp == hgvsp


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("TP53:p.K175H", "residue 175 is Arg"),
        ("TP53:p.R999H", "393 residues"),
        ("TP53:p.R175fs", "not a substitution"),
        ("NOSUCH:p.R175H", "no gene"),
        ("scaffold-5-A-G", "not a human contig"),
        ("R175H", "neither"),
    ],
)
def test_unreadable_variants_say_why(annotator, text, message):
    with pytest.raises(InputError, match=message):
        annotator.score(text)
    assert [type(each) for each in annotator.score_many([text, "1-5-A-G"])] == [
        InputError,
        Annotation,
    ]


@pytest.mark.parametrize("change", [(2, "A", "C"), (0, "", "A"), (99, "", "A"), (2, "K", "a")])
def test_a_change_must_fit_its_sequence(annotator, change):
    with pytest.raises(InputError):
        annotator.score_sequence("MKAW", *change)


@pytest.mark.parametrize("value", [-0.5, 100, 250])
def test_what_cannot_be_phred_is_never_used(annotator, fields, value):
    with pytest.raises(InputError, match="a number from 0 to 99"):
        annotator.score("TP53:p.R175H", cadd=value)
    with pytest.raises(InputError, match="a number from 0 to 99"):
        cells.phred(str(value))
    assert "GAE_CADD" not in fields(f"{R175H} CADD_PHRED={value}")[0]


def test_arguments_are_taken_as_the_docs_show_them(annotator, known_store):
    found = Annotator(str(known_store)).score_many(variants=["TP53:p.R175H"], cadd=[20])
    assert found == [annotator.score(variant="TP53:p.R175H", cadd=20)]


def test_pysam_records_annotated_again_lose_the_old_header_lines(packaged, annotate, tmp_path):
    assert annotate(vcf(R175H)).count(b"##vcfAnnotateStore=") == 2
    packaged.records(file := pysam.VariantFile(tmp_path / "out.vcf"))
    assert str(file.header).count("##vcfAnnotateStore=") == 1
    assert "random numbers" not in str(file.header)


def test_the_matrix_holds_the_scores_of_single_changes(annotator):
    matrix = annotator.matrix("TP53")
    changes = annotator.score_many(["TP53:R175H", "TP53:R175del", "TP53:R175_C176insA"])
    found = matrix.substitutions[174, 6], matrix.deletions[174], matrix.insertions[174]
    assert found == tuple(each.gae or each.shine for each in changes)
    assert np.isnan(matrix.substitutions).sum(1).tolist() == [20] + [1] * 392


def test_threads_may_share_an_annotator(annotator, known_store):
    texts = [f"TP53:{aa}{i}del" for i, aa in enumerate(annotator.matrix("TP53").sequence[:99], 1)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(Annotator([known_store]).score, texts)) == annotator.score_many(texts)


def values(path):
    with pysam.VariantFile(path) as file:
        return [dict(record.info) for record in file]


@pytest.mark.parametrize("library", ["cyvcf2", "pysam"])
@pytest.mark.parametrize("suffix", [".vcf", ".bcf"])
@pytest.mark.parametrize("singly", [True, False])
def test_records_get_what_the_file_gets(annotator, annotate, tmp_path, library, suffix, singly):
    assert sum("GAE_CADD" in each for each in fields_of(annotate(MIXED))) == 1
    source, target = str(tmp_path / "in"), str(tmp_path / f"records{suffix}")
    file = cyvcf2.VCF(source) if library == "cyvcf2" else pysam.VariantFile(source)
    records = annotator.records(file)
    if library == "cyvcf2":
        write = (writer := cyvcf2.Writer(target, file)).write_record
    else:
        write = (writer := pysam.VariantFile(target, "w", header=file.header)).write
    for record in map(records, file) if singly else records:
        write(record)
    writer.close()
    assert values(target) == values(tmp_path / "out.vcf")


def test_records_need_the_right_assembly(annotator, tmp_path):
    old = "chr17 7578406 C T", "chr17 7577538 C T", "chr17 7577120 C T"
    (path := tmp_path / "in.vcf").write_bytes(vcf(*old, assembly=None))
    with pytest.raises(InputError, match="does not name the assembly"):
        annotator.records(cyvcf2.VCF(str(path)))
    with pytest.raises(InputError, match="on GRCh37, not GRCh38"):
        list(Annotator(assembly="GRCh38").records(cyvcf2.VCF(str(path))))
