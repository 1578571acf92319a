from pathlib import Path

import pysam
import pytest

from annotator import InputError
from tests.builders.paths import DATA, needs_data
from tests.builders.vcfs import F508DEL, R175H, fields_of, info_line, rows_of, vcf

TWO = "chr17 7675088 C T,A"
ROWS = ["17 7675088 C A 1.5 10", "17 7675088 C G 2.5 20", "17 7675088 C T 3.5 30"]


def csq(columns):
    return info_line("CSQ", ".", "String", f"Annotations from Ensembl VEP. Format: {columns}")


@pytest.fixture
def joined(annotator):
    """GAE_CADD as text, for TP53 p.Arg175His or p.Arg175Leu."""
    return lambda phred, to="H": f"{annotator.score(f'TP53:p.R175{to}', phred).gae_cadd:.4f}"


@pytest.fixture
def cadd_file(tmp_path):
    def write(rows=ROWS, title="##CADD GRCh38-v1.6", columns="#Chrom Pos Ref Alt RawScore PHRED"):
        lines = [title, *(line.replace(" ", "\t") for line in (columns, *rows))]
        (path := tmp_path / "cadd.tsv").write_text("\n".join(lines) + "\n")
        return pysam.tabix_index(str(path), force=True, seq_col=0, start_col=1, end_col=1)

    return write


def test_a_file_gives_each_allele_its_value(fields, cadd_file, joined):
    records = TWO, "chr17 7675087 GCG GTG", "chr17 7673802 C T", F508DEL
    found = [each.get("GAE_CADD") for each in fields(*records, cadd=cadd_file(), threads=2)]
    assert found == [f"{joined(30)},{joined(10, 'L')}", joined(30), None, None]
    assert joined(30) != joined(3.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"title": "##CADD GRCh37-v1.6"}, "is on GRCh38, but .* is CADD for GRCh37"),
        ({"title": "##", "rows": ["17 7675088 A T 1 9"]}, "CADD for another assembly"),
        ({"columns": "#Chrom Pos Ref Alt RawScore"}, "PHRED"),
        ({"rows": ["17 7675088 C"]}, "damaged near 17:7675088"),
    ],
)
def test_unfit_files_are_refused(fields, cadd_file, options, message):
    with pytest.raises(InputError, match=message):
        fields(R175H, cadd=cadd_file(**options))


def test_a_download_that_stopped_between_two_blocks_is_refused(fields, cadd_file):
    path = Path(cadd_file([f"17 {7670000 + i} C T 1.5 10" for i in range(6000)]))
    data = path.read_bytes()
    path.write_bytes(data[: int.from_bytes(data[16:18], "little") + 1])
    with pytest.raises(InputError, match="cut short"):
        fields(R175H, cadd=path)


def test_a_file_without_an_index_is_refused(fields, tmp_path):
    (tmp_path / "cadd.tsv").write_text("#Chrom\n")
    with pytest.raises(InputError, match="indexed by tabix"):
        fields(R175H, cadd=tmp_path / "cadd.tsv")


@pytest.mark.parametrize(
    ("info", "meta"),
    [
        ("CADD_PHRED=30,10", []),
        ("XCADD_PHRED=1,1;cadd_snv=30,10", [info_line("cadd_snv")]),
        ("CADD_phred=.,30,10", [info_line("CADD_phred", "R")]),
        ("CSQ=A|1|,A|1|10,T|2|30,T|2|30", [csq("Allele|CADD_RAW|CADD_PHRED")]),
        ("CSQ=?|2|10,?|1|30", [csq("Allele|ALLELE_NUM|CADD_PHRED")]),
        ("CSQ=G|1|5,T|2|30,A|3|10", [csq("Allele|ALLELE_NUM|CADD_PHRED")]),  # split after VEP
        ("CADD=30,10", [info_line("CADD", description="PHRED-like scaled CADD score")]),
        ("dbNSFP_CADD_phred=30,10", [info_line("dbNSFP_CADD_phred")]),
        ("vep=T|30&30,A|.&10", [info_line("vep", ".", "String", "Format: Allele|CADD_phred")]),
        ("ANN=A|10,T|30", [info_line("ANN", ".", "String", "VEP. Format: Allele|CADD_PHRED")]),
    ],
)
def test_fields_give_each_allele_its_value(fields, joined, info, meta):
    assert fields(f"{TWO} {info}", meta=meta)[0]["GAE_CADD"] == f"{joined(30)},{joined(10, 'L')}"


def test_csq_alleles_without_their_shared_first_base(fields, joined):
    (found,) = fields("chr17 7675087 GC G,GT CSQ=-|5,T|30", meta=[csq("Allele|CADD_PHRED")])
    assert found["GAE_CADD"] == f".,{joined(30)}"


@pytest.mark.parametrize(
    ("record", "meta"),
    [
        (f"{TWO} CADD_PHRED=30", []),  # of which allele?
        (f"{TWO} CADD_PHRED=30,30", []),  # or one allele's, repeated?
        (f"{TWO} dbNSFP_CADD_phred=30,30", [info_line("dbNSFP_CADD_phred")]),
        (f"{R175H} dbNSFP_CADD_phred=30,12", [info_line("dbNSFP_CADD_phred")]),
        (f"{R175H} CSQ=A|1|30", [csq("Allele|ALLELE_NUM|CADD_PHRED")]),  # split after VEP
        (f"{R175H} CADD=30", [info_line("CADD")]),
        (f"{R175H} CADD_PHRED=.", []),
        (f"{R175H} CADD_PHRED=-1", []),
        (f"{R175H} CADD_PHRED=nan", []),
        (f"{R175H} CADD=3;CADD_RAW=3", []),
        (f"{R175H} CADD_SNV=3", [info_line("CADD_SNV", description="CADD raw score")]),
        (f"{R175H} CSQ=A|30", [csq("Allele|CADD_PHRED")]),
    ],
)
def test_doubtful_values_are_not_used(fields, record, meta):
    assert {"GAE", "GAE_CADD"} & set(fields(record, meta=meta)[0]) == {"GAE"}


def test_a_named_field(fields, joined):
    meta = [info_line("MINE"), info_line("CADD_RAW")]
    assert fields(f"{R175H} MINE=30", meta=meta, cadd_field="mine")[0]["GAE_CADD"] == joined(30)
    for name, message in (("CADD_RAW", "raw"), ("MINE", "raw"), ("OTHER", "no INFO or CSQ field")):
        with pytest.raises(InputError, match=message):
            fields(f"{R175H} MINE=-0.3", meta=meta, cadd_field=name)


@needs_data
def test_cadds_own_rows(annotate, annotator):
    path = DATA / "cadd/cadd_v1.7_GRCh38_SMARCB1_cds.tsv.gz"
    rows = [line.split("\t") for line in pysam.TabixFile(str(path)).fetch()]
    output = annotate(vcf(*("chr" + " ".join(row[:4]) for row in rows)), cadd=path)
    expected = annotator.score_many(["-".join(r[:4]) for r in rows], [float(r[5]) for r in rows])
    found = [float(each["GAE_CADD"]) if "GAE" in each else None for each in fields_of(output)]
    assert found == [each.gae_cadd for each in expected]
    assert sum(value is not None for value in found) > len(rows_of(output)) / 2


@pytest.mark.parametrize("value", ["28.1,28.1", "28.1&28.1", ".,28.1"])
def test_a_value_that_dbnsfp_repeats_for_each_transcript(fields, joined, value):
    found = fields(f"{R175H} dbNSFP_CADD_phred={value}", meta=[info_line("dbNSFP_CADD_phred")])
    assert found[0]["GAE_CADD"] == joined(28.1)


def test_an_unused_field_that_looks_like_cadd_is_named(annotator, tmp_path):
    def said(*names):
        (tmp_path / "in.vcf").write_bytes(vcf(R175H, meta=map(info_line, names)))
        return str(annotator.annotate_file(tmp_path / "in.vcf", tmp_path / "out.vcf"))

    assert "not used for GAE_CADD: cadd_v16" in said("cadd_v16")
    assert "not used" not in said("CADD_RAW", "CADD_PHRED") + said("DP")
