"""BCF each way, and indexes, checked with htslib."""

import gzip
import re
import struct

import pysam
import pysam.bcftools
import pytest

from annotator import InputError
from annotator.vcf import bcf
from tests.builders.vcfs import (
    BCF_META,
    BCF_SEED,
    INTERGENIC,
    R175H,
    R273H,
    blocked,
    fields_of,
    info_line,
    rows_of,
    vcf,
)


@pytest.fixture
def view(tmp_path):
    """Converts with htslib, to BCF (`b`) or to text (`v`)."""

    def convert(data, to):
        source, target = tmp_path / "view.in", tmp_path / "view.out"
        source.write_bytes(data)
        options = "--no-version", f"-O{to}", "-o", str(target)
        pysam.bcftools.view(*options, str(source), catch_stdout=False)
        return gzip.decompress(target.read_bytes()) if to == "b" else target.read_bytes()

    return convert


def test_every_route_gives_the_same_records(annotate, view, tiny_chunks):
    binary, expected = view(BCF_SEED, "b"), rows_of(view(annotate(BCF_SEED), "v"))
    assert sum("GAE_CADD" in row[7] for row in expected) == 2
    routes = [(BCF_SEED, ".bcf"), (blocked(binary), ".vcf"), (binary, ".bcf")]
    for data, suffix in [*routes, *((blocked(binary, size), ".bcf") for size in (7, 100))]:
        assert rows_of(view(annotate(data, suffix, threads=2), "v")) == expected


def test_bcf_keeps_its_floats_and_is_annotated_again_in_place(annotate, view):
    once = annotate(view(BCF_SEED, "b"), ".bcf")
    assert once.count(struct.pack("<f", 9155793.73)) == 2
    assert annotate(once, ".bcf") == once


def test_old_fields_go_from_bcf(annotate, view):
    meta = [info_line("GAE"), info_line("VA_NOTE", kind="String"), *BCF_META]
    old = vcf(f"{INTERGENIC} GAE=0.5;X=1;VA_NOTE=old", f"{R175H} VA_NOTE=old;X=2", meta=meta)
    binary = view(old, "b")
    text, rest = bcf.split_header(iter([binary]))
    unnumbered = bcf.framed(re.sub(rb",IDX=\d+", b"", text)) + b"".join(rest)
    for data in (binary, unnumbered):
        assert rows_of(view(annotate(data, ".bcf"), "v")) == rows_of(view(annotate(old), "v"))


def test_many_keys_and_a_header_without_lengths(annotate, view, tiny_chunks):
    meta = ["##contig=<ID=chr17>", *(info_line(f"K{i}") for i in range(300))]
    text = vcf(f"{R175H} K299=1", R273H, "chr17 7674220 C T", assembly=None, meta=meta)
    found = view(annotate(view(text, "b"), ".bcf"), "v")
    assert rows_of(found) == rows_of(view(annotate(text), "v"))


def test_bcf_cut_at_any_offset(annotate, view):
    binary, accepted = view(vcf(R175H, INTERGENIC, samples=1), "b"), []
    for size in range(len(binary)):
        try:
            accepted.append(len(rows_of(view(annotate(binary[:size], ".bcf"), "v"))))
        except InputError as error:
            assert re.search("cut short|empty|line 1", str(error))
    assert accepted == [0, 1]  # uncompressed BCF has no end marker


@pytest.mark.parametrize("suffix", [".vcf", ".bcf"])
def test_damaged_bcf_is_refused(annotate, view, tmp_path, suffix):
    binary = view(BCF_SEED, "b")
    for data in (binary[:-5], blocked(binary)[:-28], blocked(binary, 300)[:-40], binary[:50]):
        with pytest.raises(InputError, match="cut short"):
            annotate(data, suffix)
    assert not (tmp_path / f"out{suffix}").exists()


def test_a_record_that_miscounts_its_fields_is_refused(annotate, view):
    text, rest = bcf.split_header(iter([view(vcf(f"{R175H} X=1", meta=BCF_META), "b")]))
    record = bytearray(b"".join(rest))
    record[24] = 0
    with pytest.raises(InputError, match="longer than its INFO fields"):
        annotate(bcf.framed(text) + record, ".bcf")


def test_text_that_bcf_cannot_hold_is_refused(annotate, tmp_path):
    with pytest.raises(InputError, match=r"declared in the header.*UNDECLARED"):
        annotate(vcf(f"{R175H} UNDECLARED=1", *[INTERGENIC] * 20_000), ".bcf")
    assert not (tmp_path / "out.bcf").exists()


@pytest.mark.parametrize("suffix", [".vcf.gz", ".bcf"])
def test_an_index_finds_the_records_even_of_an_untidy_file(annotate, tmp_path, suffix):
    untidy = b"\xef\xbb\xbf" + BCF_SEED.replace(b"\n", b"\r\n\r\n")
    annotate(untidy, suffix, write_index=True)
    with pysam.VariantFile(tmp_path / f"out{suffix}") as file:
        found = [record.info["VA_HGVSP"] for record in file.fetch("chr17", 7673801, 7673802)]
        assert (found, len(list(file.fetch()))) == ([("p.Arg273His",)], 7)
    annotate(BCF_SEED, suffix)
    assert {path.name for path in tmp_path.iterdir()} == {"in", f"out{suffix}"}  # no stale index


def test_what_cannot_be_indexed_leaves_the_old_output(annotate, tmp_path):
    annotate(BCF_SEED, ".vcf.gz", write_index=True)
    before = {path: path.read_bytes() for path in tmp_path.glob("out*")}
    with pytest.raises(InputError, match="sorted"):
        annotate(vcf(R175H, R273H), ".vcf.gz", write_index=True)
    with pytest.raises(InputError, match=r"\.gz or \.bcf"):
        annotate(BCF_SEED, ".vcf", write_index=True)
    assert {path: path.read_bytes() for path in tmp_path.glob("*out*")} == before
    assert len(fields_of(gzip.decompress(before[tmp_path / "out.vcf.gz"]))) == 7
