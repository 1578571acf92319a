import csv
import shutil
import subprocess

import pytest

from annotator import cli
from tests.builders.paths import DATA, needs_data

HEADER = """##fileformat=VCFv4.2
##contig=<ID=1,length=249250621>
##contig=<ID=2,length=243199373>
##contig=<ID=17,length=81195210>
##FILTER=<ID=low,Description="">
##FILTER=<ID=near,Description="">
##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: Allele|gnomADe_AF|gnomADg_AF">
##FORMAT=<ID=GT,Number=1,Type=String,Description="">
##FORMAT=<ID=DP,Number=1,Type=Integer,Description="">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tchild\tmother\tfather
"""
RECORDS = """1 169519049 Leiden T C . PASS . GT 0/1 1/1 0/0
1 226252135 =cmd A T . low;near . DP 3 4 5
17 7578406 . C T,A . . CSQ=T|0.001|0.002,A|| GT:DP 0|2:9 1/1:9 ./.:0
""".replace(" ", "\t")


@pytest.fixture
def table(tmp_path):
    def run(*options, source=tmp_path / "in.vcf"):
        (tmp_path / "in.vcf").write_text(HEADER + RECORDS)
        outputs = f"-o{tmp_path}/out.bcf", f"--tsv={tmp_path}/out.tsv"
        assert cli.run([str(source), *outputs, *options]) == 0
        with (tmp_path / "out.tsv").open() as lines:
            return [*csv.DictReader(lines, dialect="excel-tab")]

    return run


def columns(rows, *names):
    return [" ".join(row[name] for name in names) for row in rows]


def test_without_samples_it_has_every_allele_and_no_genotype(table, tmp_path):
    rows = table()
    assert columns(rows, "ID", "ALT", "FILTER", "VA_HGVSC", "frequency") == [
        "Leiden C PASS . .",
        "'=cmd T low;near c.83A>T .",
        ". T . c.524G>A 0.002",
        ". A . c.524G>T .",
    ]
    assert "child" not in rows[0]


def test_each_sample_gets_what_it_carries_from_text_and_from_bcf(table, tmp_path):
    rows = table("--samples=mother, child")
    assert columns(rows, "mother", "child") == [
        "no 1/1 het 0/1",
        "unknown unknown",
        "hom 1/1 no 0|2",
        "no 1/1 het 0|2",
    ]
    shutil.copy(tmp_path / "out.bcf", tmp_path / "in.bcf")
    assert table("--samples=mother,child", source=tmp_path / "in.bcf") == rows


def test_carriers_of_factor_v_leiden_are_those_with_grch37s_ref(table):
    rows = table("--samples=father")
    assert columns(rows, "VA_GENE", "REF_HGVSP", "father") == [
        "F5 p.Arg534Gln hom 0/0",
        "H3-3A . unknown",
    ]
    assert "F5" not in columns(table("--samples=mother"), "VA_GENE")


def test_a_panel_limits_the_rows_and_names_what_was_not_assessed(table, tmp_path, capfd):
    (tmp_path / "panel.csv").write_text(
        "Gene symbol;MOI\r\nh3f3a;AD\r\nSHANK3;AD\r\nALMS1;AR\r\nTERC;AD\r\n"
    )
    rows = table(f"--genes={tmp_path}/panel.csv", f"--report={tmp_path}/r.html")
    assert columns(rows, "VA_GENE") == ["H3-3A"]
    assert "could not be assessed whole: ALMS1, SHANK3, TERC\n" in capfd.readouterr().err
    assert "bases of NM_001372044.2 are placed on" in (tmp_path / "r.html").read_text()


def test_a_panel_names_a_protein_that_no_store_has(table, known_store, tmp_path, monkeypatch):
    monkeypatch.setattr("annotator.scoring.scorer.PACKAGED_STORE", known_store)
    (tmp_path / "panel.txt").write_text("SHANK3\n")
    table(f"--genes={tmp_path}/panel.txt", f"--report={tmp_path}/r.html")
    assert "no store has the protein of NM_001372044" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--tsv=t", "--samples=Child"], "no sample 'Child'; it has child, mother, father"),
        (["--tsv=t", "--samples="], "no sample ''"),
        (["--samples=child"], "they never filter the VCF"),
        (["--tsv=in.vcf"], "a file of their own"),
    ],
)
def test_a_refused_run_leaves_no_file(tmp_path, monkeypatch, capfd, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.vcf").write_text(HEADER + RECORDS)
    assert cli.run(["in.vcf", "-oout.vcf", *options])
    assert message in capfd.readouterr().err
    assert [each.name for each in tmp_path.iterdir()] == ["in.vcf"]


@needs_data
@pytest.mark.skipif(not shutil.which("bcftools"), reason="needs bcftools")
def test_rows_and_genotypes_are_those_of_bcftools_view(table, tmp_path):
    rows = table("--samples=NA12892_18", source=DATA / "vcf/GRCh38/CEPH_trio.chr1-3_22.vcf.gz")
    view = ["bcftools", "view", "-H", "-s", "NA12892_18", tmp_path / "out.bcf"]
    expected = []
    for line in subprocess.run(
        view, capture_output=True, text=True, check=True
    ).stdout.splitlines():
        chrom, position, _, _, alts, _, _, info, _, call = line.split("\t")
        genotype, fields = call.split(":")[0], [x for x in info.split(";") if x.startswith("VA_")]
        for number, alt in enumerate(alts.split(","), 1):
            has_a_field = any(x.partition("=")[2].split(",")[number - 1] != "." for x in fields)
            if has_a_field and str(number) in genotype.replace("|", "/").split("/"):
                expected.append((chrom, position, alt, genotype))
    assert len(expected) > 2000
    assert [(x["CHROM"], x["POS"], x["ALT"], x["NA12892_18"].split()[1]) for x in rows] == expected
