import pytest

from annotator import Annotator, InputError
from annotator.vcf import chunks
from tests.builders.vcfs import INTERGENIC, R175H, R248Q, R273H, fields_of, vcf, without_ours

NEW = [R175H, R248Q, R273H]
OLD = ["chr17 7578406 C T", "chr17 7577538 C T", "chr17 7577120 C T"]


@pytest.fixture(scope="module")
def told():
    return Annotator(assembly="GRCh38")


@pytest.fixture(scope="module")
def exon(packaged):
    """Positions on GRCh38 and bases, in CFTR's longest exon."""
    index = packaged.scorer.transcripts
    exons = index.on("GRCh38").exons
    exons = exons[exons["transcript"] == index.named("CFTR")[0]]
    start, length, offset, transcript, _ = exons[exons["length"].argmax()].tolist()
    return list(enumerate(index.cds(transcript)[offset : offset + length], start % 2**32 + 1))


def other(base, step=1):
    return "ACGT"["ACGT".index(base) - step]


@pytest.mark.parametrize(("records", "assembly"), [(NEW, b"GRCh38"), (OLD, b"GRCh37")])
def test_a_silent_header_is_settled_by_ref_bases(annotate, tiny_chunks, records, assembly):
    data = vcf(*["chrM 5 A G"] * 18, *[INTERGENIC] * 2, *records, assembly=None)
    output = annotate(data)
    assert b"##vcfAnnotateAssembly=" + assembly in output
    assert (fields_of(output)[20]["VA_HGVSP"], without_ours(output)) == ("p.Arg175His", data)


def test_a_reference_name_is_a_hint_that_the_option_overrules(fields, told):
    meta = ["##reference=file:///hg38/human_g1k_v37.fasta"]
    assert fields(OLD[0], assembly=None, meta=meta)[0]["VA_HGVSP"] == "p.Arg175His"
    assert fields(R175H, assembly=None, meta=meta, using=told)[0]["VA_HGVSP"] == "p.Arg175His"


def test_an_undecidable_file_stops_only_if_a_score_depends_on_it(fields):
    with pytest.raises(InputError, match="give --assembly"):
        fields(R175H, assembly=None)
    assert fields(INTERGENIC, assembly=None) == fields("hs37d5 5 A G", assembly=None) == [{}]
    assert fields("MT 8993 T G", assembly=None)[0]["VA_HGVSP"] == "p.Leu156Arg"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (vcf(*OLD, assembly="GRCh37"), "those of GRCh37, but GRCh38 was asked for"),
        (vcf(*OLD, assembly=None), "it is on GRCh37, not GRCh38"),
        (vcf(*OLD), "it is on GRCh37, not GRCh38"),
        (vcf("scaffold_1 5 A G", assembly=None), "'scaffold_1', and none such as chr1"),
    ],
    ids=range(4),
)
def test_a_wrong_assembly_names_both_sides(annotate, told, data, message):
    with pytest.raises(InputError, match=message):
        annotate(data, using=told)


@pytest.mark.parametrize("line", ["##contig=<ID=chr1,length=248387328>", "##reference=mm10.fa"])
def test_other_assemblies_are_refused(fields, line):
    with pytest.raises(InputError, match="not on a supported human assembly"):
        fields(INTERGENIC, assembly=None, meta=[line])


def test_a_file_that_changes_assembly_is_stopped(fields, exon, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 2000)
    monkeypatch.setattr(chunks, "_READ", 500)
    right = [f"chr7 {at} {base} {other(base)}" for at, base in exon[:200]]
    wrong = [f"chr7 {at + 1} {base} {other(base)}" for at, base in exon[200:600]]
    with pytest.raises(InputError, match=r"after record \d+, it is not on"):
        fields(*right, *wrong)


def test_a_run_of_sites_where_alt_is_the_transcripts_base_is_only_noted(fields, exon):
    found = fields(*(f"chr7 {at} {other(base)} {base}" for at, base in exon[:60]))
    assert found == [{"VA_GENE": "CFTR", "VA_NOTE": "ref_mismatch"}] * 60


def test_false_contig_lengths_give_way_to_ref_bases_and_to_nothing_less(fields, exon):
    meta = ["##contig=<ID=chr17,length=7675200>", "##reference=hg38.fa"]
    assert fields(*NEW, assembly=None, meta=meta) == fields(*NEW)
    with pytest.raises(InputError, match="chr17 has length 7675200"):
        fields(R175H, assembly=None, meta=meta)
    elsewhere = [f"chr7 {at + 1} {base} {other(base)}" for at, base in exon[:200]]
    with pytest.raises(InputError, match="human assembly"):
        fields(*elsewhere, assembly=None, meta=["##contig=<ID=chr7,length=160567428>"])
