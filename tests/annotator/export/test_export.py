"""The sites export, read by its hosts. tests/test_vep.py covers the other format."""

import shutil
import subprocess
from pathlib import Path

import pysam
import pytest

from annotator import Annotator, cli
from annotator.export.sites import EXPORTED
from annotator.genome.contigs import place
from annotator.genome.sequences import reverse_complement
from tests.builders.paths import ROOT

GENES = ("CDKN2A", "SMARCB1")  # two frames on the minus strand, and the plus strand


def export(path, *options, genes=GENES):
    arguments = ["export", "--format=sites", f"-o{path}", *(f"--gene={gene}" for gene in genes)]
    return cli.run([*arguments, *options])


def write_snvs(path, assembly="GRCh38", prefix="chr", split=True):
    """Every SNV of the genes' coding bases."""
    index = Annotator().scorer.transcripts
    genome = {}
    for start, length, offset, transcript, reverse in index.on(assembly).exons.tolist():
        if index.genes[transcript].decode() in GENES:
            bases = index.cds(transcript)[offset : offset + length]
            genome.update(enumerate(reverse_complement(bases) if reverse else bases, start))
    lines = ["##fileformat=VCFv4.2", f"##contig=<ID={prefix}9>", f"##contig=<ID={prefix}22>"]
    lines += ["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"]
    for at, ref in sorted(genome.items()):
        alts = [base for base in "TGCA" if base != ref]
        for alt in alts if split else [",".join(alts)]:
            lines.append(f"{prefix}{place(at)[0]}\t{place(at)[1] + 1}\t.\t{ref}\t{alt}\t.\t.\t.")
    path.write_text("\n".join(lines) + "\n")
    return pysam.tabix_index(str(path), preset="vcf")


def values(vcf):
    """By allele and field. Hosts rewrite numbers, and vcfanno reorders records."""
    found = {}
    for line in (line for line in vcf.splitlines() if not line.startswith("#")):
        chromosome, position, _, _, alts, _, _, info = line.split("\t")
        for field, _, texts in (pair.partition("=") for pair in info.split(";") if pair != "."):
            for alt, text in zip(alts.split(","), texts.split(","), strict=True):
                if text != ".":
                    found[chromosome, position, alt, field] = (
                        float(text) if field == "GAE" else text
                    )
    return found


def by_command(vcf, assembly="GRCh38"):
    assert cli.run([vcf, f"-o{vcf}.out.vcf", f"--assembly={assembly}"]) == 0
    expected = values(Path(f"{vcf}.out.vcf").read_text())
    assert sum(field == "GAE" for *_, field in expected) > 3000
    return {key: value for key, value in expected.items() if "VA_HGVSC" not in key}


def host(*command, cwd=None):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("name", "assembly", "contigs"),
    [("sites.vcf.gz", "GRCh38", "chr"), ("sites.tsv.gz", "GRCh37", "plain")],
)
def test_bcftools_gives_the_commands_values(tmp_path, name, assembly, contigs):
    sites = tmp_path / name
    assert export(sites, f"--assembly={assembly}", f"--contigs={contigs}") == 0
    vcf = write_snvs(tmp_path / "in.vcf", assembly, contigs.removesuffix("plain"))
    files = ["-a", sites, "--columns-file", f"{sites}.columns", "--header-lines", f"{sites}.hdr"]
    annotated = host("bcftools", "annotate", *files, vcf)
    assert values(annotated) == by_command(vcf, assembly)
    assert f"##vcfAnnotateAssembly={assembly}" in annotated
    assert "holds no indel" in annotated


@pytest.mark.parametrize("split", [True, False])
def test_vcfanno_gives_the_commands_values(tmp_path, split):
    assert export(tmp_path / "sites.vcf.gz") == 0
    vcf = write_snvs(tmp_path / "in.vcf", split=split)
    configuration = ROOT / "plugins/vcfanno/vcf_annotate.toml"
    assert values(host("vcfanno", configuration, vcf, cwd=tmp_path)) == by_command(vcf)


def test_small_batches_give_the_same_rows(tmp_path, monkeypatch):
    def rows(path):
        assert export(path, "--chromosome=chrY") == 0
        with pysam.TabixFile(str(path)) as table:
            assert table.contigs == ["chr9", "chr22", "chrY"]
            assert table.header[-1].split("\t")[4:] == EXPORTED
            return list(table.fetch())

    whole = rows(tmp_path / "a.tsv.gz")
    monkeypatch.setattr("annotator.export.sites._BATCH", 1)
    assert rows(tmp_path / "b.tsv.gz") == whole
    assert len(set(whole)) == len(whole)


@pytest.mark.parametrize(
    ("name", "option", "message"),
    [
        ("s.vcf.gz", "--gene=TP35", "no transcript of TP35 on GRCh38"),
        ("s.vcf.gz", "--chromosome=chr1_KI270762v1_alt", "not one of the chromosomes"),
        ("s.vcf", "--gene=TP53", "must end in .gz"),
    ],
)
def test_a_refused_export_leaves_no_file(tmp_path, capsys, name, option, message):
    assert export(tmp_path / name, option)
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_an_interrupted_export_spares_the_earlier_one(tmp_path, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    assert export(tmp_path / "s.vcf.gz") == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr("annotator.export.indexed._index", interrupt)
    assert export(tmp_path / "s.vcf.gz", genes=["HBB"]) == 130
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
