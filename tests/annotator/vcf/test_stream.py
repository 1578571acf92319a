"""Files as people have them: every byte that is not ours stays, and damage is refused."""

import gzip
import random
import re
import tracemalloc

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotator import InputError
from annotator.genome.contigs import place
from annotator.vcf import bgzf, chunks
from tests.builders.vcfs import (
    INTERGENIC,
    R175H,
    R248Q,
    R273H,
    RECORDS,
    blocked,
    fields_of,
    info_line,
    rows_of,
    vcf,
    without_ours,
)

CLEAN = vcf(*RECORDS, samples=2)
LAST = b"\t.\t.\t.\tGT\t0/1\t0/1\n"
FORMS = {
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "crlf without samples": vcf(*RECORDS).replace(b"\n", b"\r\n"),
    "byte-order mark": b"\xef\xbb\xbf" + CLEAN,
    "blank lines": CLEAN.replace(b"\nchr1\t", b"\n\n\t\t\nchr1\t") + b"\n",
    "no last newline": CLEAN[:-1],
    "no last newline or samples": vcf(*RECORDS)[:-1],
    "latin-1": CLEAN.replace(b"Genotype", b"G\xe9notype"),
    "odd values": CLEAN.replace(b".\t.\tDP=5", b"9155793.73\tq 10\tDP=many;new;X=1e-400;"),
    "version 4.0": CLEAN.replace(b"4.2", b"4.0"),
    "many samples": vcf(*RECORDS, samples=3000),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: blocked(data, 50)])
def test_every_form_gets_the_same_scores_and_keeps_its_bytes(annotate, tiny_chunks, form, pack):
    output = annotate(pack(FORMS[form]))
    assert fields_of(output) == fields_of(annotate(CLEAN))
    assert without_ours(output.replace(b"\r\n", b"\n")) == FORMS[form].replace(b"\r\n", b"\n")
    assert output.count(b"\r") in (0, output.count(b"\n"))
    assert annotate(pack(FORMS[form]), ".vcf.gz", threads=2) == output == annotate(output)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    records=st.lists(st.sampled_from([*RECORDS, INTERGENIC + " X=" + "x" * 300]), max_size=12),
    block=st.integers(1, 400),
    samples=st.sampled_from([0, 1, 40]),
)
def test_block_and_chunk_edges_may_fall_anywhere(annotate, tiny_chunks, records, block, samples):
    data = vcf(*records, samples=samples)
    output = annotate(blocked(data, block), ".vcf.gz", threads=3)
    assert (output, without_ours(output)) == (annotate(data), data)


def test_unchanged_blocks_are_copied(annotate, tmp_path):
    rng = random.Random(0)
    data = blocked(vcf(R175H, *(f"chr1 {i} A G X={rng.random()}" for i in range(1, 900))), 999)
    annotate(data, ".vcf.gz")
    assert (tmp_path / "out.vcf.gz").read_bytes().endswith(data[len(data) // 4 :])


def test_an_empty_info_at_the_very_end(annotate):
    assert fields_of(annotate(blocked(vcf(R175H)[:-2]), ".gz")) == fields_of(annotate(vcf(R175H)))


def test_the_header_says_what_gave_the_scores(annotate):
    output = annotate(vcf())
    facts = re.findall(r"##vcfAnnotate(\w+)=(.*)", output.decode())
    assert [key for key, _ in facts] == ["Version", "Assembly", "Models", "Store", "Store"]
    assert facts[1][1] == "GRCh38"
    assert "not those authors' published scores" in facts[2][1]
    assert (output.count(b"Number=A"), rows_of(output)) == (11, [])


def test_fields_of_an_earlier_run_go_even_where_there_is_no_new_value(annotate):
    old = "GAE=0.5;MYGAE=1;VA_NOTE=not_in_store;Z=GAE=2"
    output = annotate(vcf(f"{INTERGENIC} {old}", f"{R175H} {old}", meta=[info_line("GAE")]))
    assert rows_of(output)[0][7] == "MYGAE=1;Z=GAE=2"
    assert rows_of(output)[1][7] == "MYGAE=1;Z=GAE=2;" + rows_of(annotate(vcf(R175H)))[0][7]
    assert output.count(b"ID=GAE,") == 1


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "it is empty"),
        (b"\n\n", "no #CHROM line"),
        (CLEAN.decode().encode("utf-16"), "line 1 begins .* UTF-8"),
        (CLEAN.replace(b"\n", b"\r"), "carriage returns"),
        (CLEAN.replace(b"\t", b" "), "line 6: expected the tab-separated columns"),
        (CLEAN.replace(b"REF\tALT", b"ALT\tREF"), "line 6: expected the tab-separated columns"),
        (CLEAN + b"chr1\t5\t.\tA\tG\n", "line 11: expected 11 tab-separated columns, found 5"),
        (CLEAN + CLEAN, "line 11: expected 11"),
        (CLEAN + b"\t5\t.\tA\tG" + LAST, "line 11: CHROM is empty"),
        (CLEAN.replace(b"\nchr17", b"\n\0chr17"), "line 7: CHROM .* control character"),
        (CLEAN.replace(b"\nchr17", b"\nchr\00017"), "line 7: CHROM must be a name"),
        (CLEAN + b"chr1\t1e5\t.\tA\tG" + LAST, "line 11: POS must be a whole number, not '1e5'"),
        (CLEAN + b"chr1\t-5\t.\tA\tG" + LAST, "line 11: POS"),
        (CLEAN + b"chr17 \t7675088\t.\tC\tT" + LAST, "line 11: CHROM .* not 'chr17 '"),
        (CLEAN + b'chr17\t7675088\t.\tC\t"T,A"' + LAST, "line 11: REF and ALT"),
        (CLEAN + b"chr17\t7675088\t.\tC\tT " + LAST, "line 11: REF and ALT"),
        (CLEAN + b"chr17\t7675088\t.\tCGC\t-" + LAST, "line 11: REF and ALT"),
        (vcf(meta=[info_line("SHINE", "1", "String")]), "SHINE is another tool's"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_are_named_and_leave_no_file(annotate, tiny_chunks, tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        annotate(data, threads=2)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: blocked(data, 200)])
def test_a_compressed_file_cut_at_any_offset_is_refused(annotate, tmp_path, pack):
    data = pack(CLEAN)
    for size in range(len(data)):
        with pytest.raises(InputError):
            annotate(data[:size], ".vcf.gz")
    assert not (tmp_path / "out.vcf.gz").exists()


def test_text_cut_at_any_offset_is_refused_unless_it_ends_in_a_last_column(annotate):
    whole = fields_of(annotate(CLEAN))
    for size in range(len(CLEAN)):
        try:
            output = annotate(CLEAN[:size])
        except InputError:
            continue
        assert re.search(rb"(\n|GT\t0/1\t[0/1]*|\tINFO[^\n]*)$", CLEAN[:size])
        assert without_ours(output) == CLEAN[:size]
        assert fields_of(output) == whole[: len(rows_of(output))]


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: blocked(data, 200)])
def test_a_changed_byte_is_refused_or_harmless(annotate, pack):
    data, expected, refused = pack(CLEAN), annotate(CLEAN), 0
    for at in range(len(data)):
        try:
            assert annotate(data[:at] + bytes([data[at] ^ 16]) + data[at + 1 :], ".gz") == expected
        except InputError:
            refused += 1
    assert refused > 0.9 * len(data)


def test_bgzf_faults_name_the_byte(annotate):
    first, second = bgzf.compress(CLEAN[:200]), bgzf.compress(CLEAN[200:])
    with pytest.raises(InputError, match=f"at byte {len(first + second)} without BGZF's end"):
        annotate(first + second)
    with pytest.raises(InputError, match=f"block at byte {len(first)} is damaged"):
        annotate(first + second[:-8] + b"oops" + second[-4:] + bgzf.END_MARKER)
    assert annotate(blocked(CLEAN[:200]) + blocked(CLEAN[200:])) == annotate(CLEAN)


@pytest.mark.parametrize(("limit", "start"), [("LONGEST_LINE", CLEAN), ("LONGEST_HEADER", b"##")])
def test_limits(annotate, monkeypatch, limit, start):
    monkeypatch.setattr(chunks, limit, 1 << 20)
    with pytest.raises(InputError, match="longer than the limit of 1 MiB"):
        annotate(start + b"x" * (8 << 20))


def test_the_limit_on_header_lines(annotate, monkeypatch):
    monkeypatch.setattr(chunks, "MOST_HEADER_LINES", 1000)
    assert len(rows_of(annotate(vcf(R175H, meta=["##a=b"] * 996)))) == 1
    with pytest.raises(InputError, match="longer than the limit of 1,000 lines"):
        annotate(vcf(R175H, meta=["##a=b"] * 997))


@pytest.mark.parametrize(("ref_length", "alt_count"), [(1, 65_535), (100_000, 700)])
def test_the_limits_on_alleles(annotate, ref_length, alt_count):
    with pytest.raises(InputError, match="chr17:7675088 is over the limit"):
        annotate(vcf(f"chr17 7675088 {'C' * ref_length} {','.join('T' * alt_count)}"))


def test_as_many_alts_as_bcf_can_hold(fields):
    (found,) = fields(f"chr17 7675088 C {','.join('T' * 65_534)}")
    assert found["VA_HGVSP"].split(",") == ["p.Arg175His"] * 65_534


def test_undeclared_fields_of_an_earlier_run_are_not_doubled(annotate):
    assert annotate(vcf(f"{R175H} GAE=0.5;VA_TX=old")) == annotate(vcf(R175H))


def test_memory_does_not_grow_with_the_file(annotator, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 1 << 18)
    monkeypatch.setattr(bgzf, "_READ", 1 << 12)

    index = annotator.scorer.transcripts
    exons = index.on("GRCh38").exons[:20_000]
    bases = index.bases_at(exons, exons["start"]).base.tolist()
    sites = zip(map(place, exons["start"].tolist()), bases, strict=True)
    records = [f"chr{chrom} {at + 1} {'ACGT'[i]} {'CGTA'[i]}" for (chrom, at), i in sites]

    def peak(count):
        (source := tmp_path / "in").write_bytes(blocked(vcf(*records[:count], samples=60)))
        tracemalloc.start()
        annotator.annotate_file(source, tmp_path / "out.vcf.gz", threads=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(20_000)  # reads the index and the store
    assert peak(20_000) < 1.5 * peak(4_000)


def test_half_a_million_samples(annotate):
    data = vcf(R273H, R248Q, samples=500_000)
    output = annotate(blocked(data), ".vcf.gz", threads=2)
    assert [each["VA_HGVSP"] for each in fields_of(output)] == ["p.Arg273His", "p.Arg248Gln"]
    assert without_ours(output) == data
