import pytest
from Bio.Seq import Seq
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator import Annotation, Annotator, InputError
from annotator.genome.contigs import accession
from annotator.genome.sequences import AMINO_ACIDS
from tests.builders.spellings import EXONS, GENES, GENOME

R175H, F508DEL = "17-7675088-C-T", "7-117559590-ATCT-A"


@pytest.mark.parametrize(
    ("text", "allele"),
    [
        ("NC_000011.10:112088970:G:T", "11-112088971-G-T"),
        ("NC_000007.14:117559590:TCTT:T", F508DEL),
        ("NC_000007.14:117559591:3:", F508DEL),
        ("NC_000007.14:g.117559592_117559594del", F508DEL),
        ("CFTR:c.1521_1523del", F508DEL),
        ("CFTR c.1521_1523delCTT", F508DEL),
        ("NM_000546.6:c.524G>A", R175H),
        ("tp53 C.524g>a", R175H),
        ("NM_000546.6(TP53):c.524G>A (p.Arg175His)", R175H),
        ("TP53 c.524G>A p.R175H", R175H),
        ("NP_000537.3:p.Arg175His", R175H),
        ("ENSP00000269305:p.Arg175His", R175H),
        ("P04637:R175H", R175H),
        ("m.8993T>G", "MT-8993-T-G"),
        ("MT-ATP6:m.8993T>G", "MT-8993-T-G"),
    ],
)
def test_a_name_gives_its_alleles_answer(packaged, text, allele):
    found = packaged.score(text)
    assert found.hgvsp
    assert (found, found.allele, found.message) == (packaged.score(allele), allele, None)


@pytest.mark.parametrize("assembly", [None, "GRCh37", "GRCh38"])
@pytest.mark.parametrize(
    ("text", "own"), [("NC_000017.10:g.7578406C>T", "GRCh37"), ("CM000679.2-7675088-C-T", "GRCh38")]
)
def test_an_accession_names_its_assembly(assembly, text, own):
    found = Annotator(assembly=assembly).score(text)
    assert (found.hgvsp, found.assembly) == ("p.Arg175His", own)


@pytest.mark.parametrize(
    ("text", "hgvsp", "message"),
    [
        ("NM_000546.5:p.R175H", "p.Arg175His", "NM_000546.5 is read on NM_000546.6"),
        ("H3F3A:p.K28M", "p.Lys28Met", "H3F3A is read as H3-3A"),
        ("HER2:p.S310F", "p.Ser310Phe", "HER2 is read as ERBB2"),
        ("NM_004992.4:p.R306C", "p.Arg318Cys", "scored on NM_001110792.2"),
        ("TP53:c.524G>A (p.Arg175Cys)", "p.Arg175His", "TP53:p.Arg175Cys does not agree"),
        ("TP53:c.-28G>A", None, "no untranslated exons"),
    ],
)
def test_a_name_that_was_interpreted_says_so(packaged, text, hgvsp, message):
    found = packaged.score(text)
    assert found.hgvsp == hgvsp
    assert message in found.message


@pytest.mark.parametrize(
    "text", ["CFTR:G542X", "CFTR:p.Gly542X", "CFTR:c.489+1G>T", "CFTR:c.948del"]
)
def test_a_truncation_has_no_fields(packaged, text):
    assert packaged.score(text) == Annotation()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("MECP2:p.R306C", r"NM_001110792.2:p.R306C or NM_004992.4:p.R306C"),
        ("HBB:p.E6V", "leaves out the start codon, it is p.E7V"),
        ("TTR:p.V122I", "signal peptide, it may be .*p.V142I"),
        ("TP53:c.524C>A", "the transcript has G at c.524"),
        ("TP53:c.524+1G>A", "no intron lies after c.524"),
        ("TP53:c.9999G>A", "the CDS has 1182 bases"),
        ("TP53:c.524_526delGC", "span 3 bases, and it names 2"),
        ("TP53:c.526_524del", "wrong order"),
        ("TP53:c.524_530insA", "neighbouring positions"),
        ("EGFR:c.2284-5_2290dup", "bases that are not coding"),
        ("chr7:g.117559592_117559594delAAA", "GRCh38 has CTT there"),
        ("chr7:g.1_99999999del", "longer than"),
        ("NC_000017.9:g.7519131C>T", "neither GRCh37 nor GRCh38"),
        ("NM_001126112.2:c.524G>A", "isoform outside MANE"),
        ("P62805:p.K92R", "several genes: H4C1, "),
        ("rs28934578", "rsID"),
    ],
)
def test_a_name_that_cannot_be_trusted_is_an_error(packaged, text, message):
    with pytest.raises(InputError, match=message):
        packaged.score(text)


def test_a_duplication_across_a_junction_is_read_with_its_bases(packaged):
    found = packaged.score("EGFR:c.2284-5_2290dupTCCAGGAAGCCT")
    assert found.hgvsp == "p.Ala763_Tyr764insPheGlnGluAla"


def test_a_name_on_the_transcript_does_not_depend_on_grch37s_own_base(packaged):
    names = ["F5:p.R534Q", "F5:c.1601G>A"]
    found = Annotator(assembly="GRCh37").score_many(names)
    assert found == packaged.score_many(names)
    assert {(each.hgvsp, each.assembly) for each in found} == {("p.Arg534Gln", "GRCh38")}


def test_a_protein_change_at_a_junction_gets_no_benign_points(made_up):
    gene = GENES[0]
    protein, (start, stop) = gene.protein(GENOME), gene.exons[0]
    at_the_junction = (stop - start) // 3
    for at, note in (at_the_junction, "near_splice"), (3, None):
        changes = [f"{protein[at]}{at + 1}{alt}" for alt in AMINO_ACIDS if alt != protein[at]]
        found = made_up.score_many([f"{gene.name}:{change}" for change in changes])
        assert {(each.note, each.acmg is None) for each in found} == {(note, bool(note))}


def coding_position(gene, at):
    bases = [base for start, stop in gene.exons for base in range(start, stop)]
    return (bases[::-1] if gene.reverse else bases).index(at) + 1


def hgvs_name(kind, first, last, ref, alt):
    """For an insertion, the positions are the two around it."""
    span = f"{first}" if first == last else f"{first}_{last}"
    if kind == "delins" and len(ref) == len(alt) == 1:
        return f"{span}{ref}>{alt}"
    return f"{span}{kind}{alt * kind.endswith('ins')}"


@settings(max_examples=400)
@given(st.data())
def test_every_name_of_a_change_gives_the_answer_of_its_allele(made_up, data):
    gene, exon_start, exon_stop = data.draw(st.sampled_from(EXONS))
    kind = data.draw(st.sampled_from(["delins", "del", "dup", "ins", "inv"]))
    size = (
        2 if kind == "ins" else min(data.draw(st.sampled_from([1, 3, 6])), exon_stop - exon_start)
    )
    start = data.draw(st.integers(exon_start, exon_stop - size))
    ref = GENOME[start : start + size]
    new = data.draw(
        st.sampled_from([1, 3]).flatmap(lambda n: st.text("ACGT", min_size=n, max_size=n))
    )
    other_strand = [str(Seq(each).reverse_complement()) for each in (ref, new)]
    alts = {"del": "", "dup": ref * 2, "ins": ref[0] + new + ref[1:], "inv": other_strand[0]}
    alt, anchor = alts.get(kind, new), GENOME[start - 1]
    expected = made_up.score(f"1-{start}-{anchor}{ref}-{anchor}{alt}")

    ends = sorted(coding_position(gene, at) for at in (start, start + size - 1))
    names = [
        f"{accession('1', 'GRCh38')}:{start}:{ref}:{alt}",
        f"chr1:g.{hgvs_name(kind, start + 1, start + size, ref, new)}",
        f"{gene.name}:c.{hgvs_name(kind, *ends, *(other_strand if gene.reverse else (ref, new)))}",
    ]
    found = made_up.score_many(names)
    assert found == [expected] * 3
    assert all(made_up.score(each.allele) == expected for each in found if each.allele)
    if expected.hgvsp:
        assert made_up.score(f"{gene.name}:{expected.hgvsc}") == expected
        by_protein = made_up.score(f"{gene.name}:{expected.hgvsp}")
        assert (by_protein.gae, by_protein.shine) == (expected.gae, expected.shine)
        if "near_splice" in (expected.note or "") and "ins" not in expected.hgvsp:
            assert by_protein.acmg is None
