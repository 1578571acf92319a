"""Which fields each kind of record gets, on real genes."""

import pytest
from Bio.Seq import Seq

from annotator import Annotator
from tests.builders.stores import write_store
from tests.builders.vcfs import F508DEL, INTERGENIC, R175H

NAMED = {"VA_GENE", "VA_TX", "VA_HGVSC", "VA_HGVSP"}


def test_missense_and_in_frame_alleles(fields):
    missense, deletion, other = fields(R175H, F508DEL, INTERGENIC)
    assert list(missense) == ["GAE", "VA_ACMG", "VA_GENE", "VA_TX", "VA_HGVSC", "VA_HGVSP"]
    assert list(missense.values())[2:] == ["TP53", "NM_000546.6", "c.524G>A", "p.Arg175His"]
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
        "chr17 007675088 C T",
    ],
)
def test_spellings_of_one_change(fields, record):
    assert fields(record) == fields(R175H)


def test_another_codon_for_the_same_residue_differs_only_in_its_bases(fields):
    (snv,), (mnv,) = fields(R175H), fields("chr17 7675087 GC AT")
    assert mnv == snv | {"VA_HGVSC": "c.524_525delinsAT"}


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
    ("record", "gene", "note"),
    [
        ("chr17 7675088 A T", "TP53", "ref_mismatch"),
        ("chr17 7675088 CAAA C", "TP53", "ref_mismatch"),
        ("chr17 7675088 N T", "TP53", "ref_mismatch"),
        ("chr17 7675050 CACC C", "TP53", "splice_boundary"),
        ("chr22 50695000 G A", "SHANK3", "no_transcript"),  # an exon that the chromosome garbles
        ("chr17 7673240 G A", "TP53", "other_isoform"),  # in p53-gamma
        ("chr21 6496024 G A", "LOC102724594", "other_isoform"),  # the false copy of U2AF1
        ("chr6_GL000251v2_alt 1000 G A", None, "no_transcript"),
        pytest.param("chr17 7675088 C C" + "GCC" * 10_001, "TP53", "too_long", id="long"),
    ],
)
def test_no_gap_is_silent(fields, record, gene, note):
    (found,) = fields(record)
    assert (found.pop("VA_GENE", None), found) == (gene, {"VA_NOTE": note})


def test_introns_get_no_note_where_the_exons_are_known(fields):
    nf1, shank3, trna = "chr17 31100000 G A", "chr22 50680000 G A", "chrM 3243 A G"
    assert fields(nf1, shank3, trna) == [{}] * 3


@pytest.mark.parametrize(
    ("assembly", "record", "gene", "change"),
    [
        ("GRCh38", "chrM 8993 T G", "MT-ATP6", "p.Leu156Arg"),
        ("GRCh38", "chrM 14484 T C", "MT-ND6", "p.Met64Val"),  # ATG to GTG, on the other strand
        ("GRCh38", "chrM 4216 T C", "MT-ND1", "p.Tyr304His"),
        ("GRCh37", "MT 11778 G A", "MT-ND4", "p.Arg340His"),
        ("GRCh37", "chr8 24813965 G C", "NEFL", "p.Pro22Arg"),
        ("GRCh37", "chr15 82821249 G A", "RPS17", "p.Thr123Ile"),  # its second copy
    ],
)
def test_genes_that_mane_or_the_chain_does_not_place_plainly(
    fields, assembly, record, gene, change
):
    (found,) = fields(record, assembly=assembly)
    assert (found["VA_GENE"], found["VA_HGVSP"]) == (gene, change)


def test_the_mitochondrion_has_its_own_genetic_code(packaged):
    coding = packaged.scorer.transcripts.coding(packaged.scorer.transcripts.named("MT-CO1")[0])
    codons = [coding.cds[at : at + 3] for at in range(0, len(coding.cds), 3)]
    assert coding.protein == str(Seq(coding.cds).translate(2))[:-1]
    at = 5904 + 3 * codons.index("TGA")
    synonymous, missense = packaged.score_many([f"M-{at + 2}-A-G", f"M-{at + 2}-A-C"])
    assert synonymous.hgvsp is None and missense.hgvsp.startswith("p.Trp")


@pytest.mark.parametrize(("length", "located"), [(16569, True), (16571, False), (None, False)])
def test_hg19s_own_chrm_is_never_read_as_the_rcrs(fields, length, located):
    meta = [f"##contig=<ID=chrM,length={length}>"] if length else []
    (found,) = fields("chrM 8993 T G", assembly="GRCh37", meta=meta)
    assert ("VA_HGVSP" in found, found.get("VA_NOTE") == "no_transcript") == (located, not located)


def test_a_pseudoautosomal_gene_is_scored_on_y_as_on_x(fields):
    on_x, on_y = (
        fields(*(f"chr{c} 630905 {r} {a}" for r, a in ("AC", "CA", "GT", "TG"))) for c in "XY"
    )
    assert on_x == on_y and any("GAE" in each for each in on_y)


def test_grch37s_own_bases(fields):
    leiden, stop, other = fields(
        "chr1 169519049 T C", "chr8 145640410 C T", "chr8 145640410 C G", assembly="GRCh37"
    )
    assert leiden == {"VA_GENE": "F5", "VA_NOTE": "reference_differs"}
    assert stop == {"VA_GENE": "SLC39A4", "VA_NOTE": "reference_differs"}  # TGG to TAG
    assert other["VA_HGVSP"] == "p.Arg251Ser"  # TCG
    assert other["VA_NOTE"] == "reference_differs"
    assert "GAE" in other and "VA_ACMG" not in other


def test_the_first_store_with_the_protein_wins(fields, packaged, tmp_path):
    tp53, cftr = (packaged.matrix(gene).sequence for gene in ("TP53", "CFTR"))
    first, second = (
        write_store(tmp_path / "1", [tp53], 1),
        write_store(tmp_path / "2", [tp53, cftr], 2),
    )
    found = fields(R175H, F508DEL, using=Annotator([first, second]))
    assert [each["VA_ACMG"] for each in found] == ["1", "2"]


def test_well_known_pathogenic_variants_that_score_low_get_no_benign_points(packaged):
    for found in packaged.score_many(["TTR:p.V142I", "MEFV:p.M694V"]):
        assert found.gae < 0.05 and (found.acmg, found.note) == (None, "unreliable_gene")
    assert packaged.score("HBB:p.E7V").acmg == 0


def test_genes_with_one_protein_share_their_unreliability(packaged):
    assert packaged.score("SMN1:p.S4G").note == "unreliable_gene"  # SMN2 has few labels
