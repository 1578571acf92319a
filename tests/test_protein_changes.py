"""From alleles to protein changes, against translating the whole mutated CDS."""

import random
from collections import Counter

import pytest
from Bio.Seq import Seq
from builders import Gene, repetitive_genes, write_genes, write_store
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator import Annotation, Annotator, hgvs
from annotator.protein import reverse_complement

GENOME, GENES = repetitive_genes()
EXONS = [(gene, start, stop) for gene in GENES for start, stop in gene.exons]


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("genes")
    assert write_genes(folder, GENOME, GENES) == []
    return Annotator([write_store(folder, [GENES[0].protein(GENOME)], points=-2)])


def placements(start, stop, alt):
    """Every shortest (start, stop, ALT) that gives the same genome, found without sliding."""
    mutant = GENOME[:start] + alt + GENOME[stop:]
    most = min(len(GENOME), len(mutant))
    head = next((i for i in range(most) if GENOME[i] != mutant[i]), most)
    tail = next((i for i in range(most) if GENOME[~i] != mutant[~i]), most)
    if head + tail < most:
        return [(head, len(GENOME) - tail, mutant[head : len(mutant) - tail])]
    removed, added = len(GENOME) - most, len(mutant) - most
    return [(at, at + removed, mutant[at : at + added]) for at in range(most - tail, head + 1)]


def spellings(places):
    """(start, stop, text), padded in several ways."""
    for start, stop, alt in places:
        for left, right in ((0, 0), (1, 0), (0, 1), (4, 2)):
            ref = GENOME[start - left : stop + right]
            padded = GENOME[start - left : start] + alt + GENOME[stop : stop + right]
            if ref and padded:
                text = f"chr1-{start - left + 1}-{ref}-{padded}"
                yield start - left, stop + right, text[3:].lower() if right else text


def mutant_protein(gene, start, stop, alt):
    """Of a change within one exon, if it is missense or in-frame."""
    shift = len(alt) - (stop - start)
    moved = [(a + shift * (a > start), b + shift * (b >= stop)) for a, b in gene.exons]
    cds = Gene("", moved, gene.reverse).cds(GENOME[:start] + alt + GENOME[stop:])
    protein = "" if shift % 3 else str(Seq(cds).translate())
    whole = protein.startswith("M") and protein.find("*") == len(protein) - 1
    return protein[:-1] if whole and protein[:-1] != gene.protein(GENOME) else None


def check(annotator, start, stop, alt):
    """Says what kind of change it was."""
    places = placements(start, stop, alt)
    spelt = list(spellings(places))
    answers = annotator.score_many([text for _, _, text in spelt])
    touching = {
        answer
        for (first, last, _), answer in zip(spelt, answers, strict=True)
        if any(first < b and a < last for _, a, b in EXONS)
    }
    assert len(touching) <= 1, dict(zip(spelt, answers, strict=True))
    found = next(iter(touching), Annotation())
    # The index has no introns, so a spelling that shows no coding base may tell less.
    assert all(a == found or (a.gae is None and a.shine is None) for a in answers)
    inside = [(g, p) for p in places for g, a, b in EXONS if a <= p[0] and p[1] <= b]
    expected = inside and mutant_protein(inside[0][0], *inside[0][1])
    if not expected:
        assert (found.gae, found.shine, found.hgvsp) == (None, None, None)
        return "none"
    gene = inside[0][0]
    protein = gene.protein(GENOME)
    change = hgvs.parse(found.hgvsp, protein)
    assert (found.gene, change.apply(protein)) == (gene.name, expected)
    if len(expected) != len(protein) and not (change.ref and change.alt):
        same = next((i for i, (a, b) in enumerate(zip(protein, expected)) if a != b), None)  # noqa: B905
        assert change.trimmed().start == (same or min(len(protein), len(expected)))  # 3'-most
    junctions = [edge for exon in gene.exons for edge in exon][1:-1]
    slides = places[0][0] == places[0][1] or not places[0][2]
    if slides and any(places[0][0] <= edge <= places[-1][1] for edge in junctions):
        assert (found.note, found.shine) == ("splice_boundary", None)
        return "boundary"
    missense = len(expected) == len(protein)
    assert (found.gae is not None, found.shine is not None) == (missense, not missense)
    return "missense" if missense else "indel"


@settings(max_examples=400)
@given(
    exon=st.sampled_from(EXONS),
    depth=st.integers(-8, 45),
    removed=st.sampled_from([0, 1, 2, 3, 4, 6, 9]),
    codons=st.integers(0, 2),
    bases=st.text("ACGT", min_size=8, max_size=8),
    frameshift=st.sampled_from([0, 0, 0, 1]),
)
def test_all_spellings_of_a_change_get_its_translation(
    made_up, exon, depth, removed, codons, bases, frameshift
):
    start, alt = exon[1] + depth, bases[: removed % 3 + 3 * codons + frameshift]
    if alt != GENOME[start : start + removed]:
        check(made_up, start, start + removed, alt)


def test_every_small_deletion_duplication_and_snv_on_both_strands(made_up):
    kinds, rng = Counter(), random.Random(0)
    for at in (at for _, start, stop in EXONS for at in range(start - 7, stop + 2)):
        size = rng.choice([3, 3, 6])
        kinds[check(made_up, at, at + size, "")] += 1
        kinds[check(made_up, at, at, GENOME[at : at + size])] += 1
        kinds[check(made_up, at, at + 1, rng.choice("ACGT".replace(GENOME[at], "")))] += 1
    assert min(kinds[kind] for kind in ("none", "boundary", "missense", "indel")) > 50


@pytest.mark.parametrize("size", [6, 12])
def test_a_duplicated_junction_is_noted_however_far_into_the_intron_it_is_written(made_up, size):
    for edge in (edge for gene in GENES for edge in [e for x in gene.exons for e in x][1:-1]):
        places = placements(edge - size + 1, edge - size + 1, GENOME[edge - size + 1 : edge + 1])
        near = [place for place in places if abs(place[0] - edge) <= size]
        assert len(set(made_up.score_many([text for _, _, text in spellings(near)]))) == 1


def test_benign_points_are_withheld_within_three_bases_of_a_junction(made_up):
    edge = GENES[0].exons[0][1]
    found = made_up.score_many([f"1-{edge - depth}-A-C" for depth in (0, 2, 3)])
    assert [(each.acmg, each.note) for each in found] == [(None, "near_splice")] * 2 + [(-2, None)]
    assert all(each.gae is not None for each in found)


def overlapping(folder, genome, genes, stored=None, points=None):
    assert write_genes(folder, genome, genes) == []
    return Annotator([write_store(folder, [g.protein(genome) for g in stored or genes], points)])


ISOFORMS = "CC" + "ATGAAACCC" + "GTAAAG" + "GGGTTTAAACCCTAA" + "CC"
SELECT = Gene("G", [(2, 11), (17, 32)], transcript="SELECT.1")
CLINICAL = Gene("G", [(2, 32)], transcript="CLINICAL.1", tag="MANE Plus Clinical")


def test_select_is_scored_where_it_changes_and_plus_clinical_elsewhere(tmp_path):
    annotator = overlapping(tmp_path, ISOFORMS, [CLINICAL, SELECT])
    shared, own, edge = annotator.score_many(["1-24-A-C", "1-15-A-C", "1-17-GGGGTTT-G"])
    assert (shared.transcript, shared.hgvsp) == ("SELECT.1", "p.Lys6Gln")
    assert (own.transcript, own.hgvsp) == ("CLINICAL.1", "p.Lys5Gln")
    assert (edge.transcript, edge.note) == ("SELECT.1", "splice_boundary")


def test_a_transcript_that_no_store_has_gives_way_to_the_next(tmp_path):
    annotator = overlapping(tmp_path, ISOFORMS, [CLINICAL, SELECT], stored=[CLINICAL])
    assert annotator.score("1-24-A-C").transcript == "CLINICAL.1"


TWO_FRAMES = "CC" + "ATGCATGGCTCACCGCCATCCTGACTAA" + "CC"
FIRST, SECOND = Gene("FIRST", [(2, 26)]), Gene("SECOND", [(6, 30)])


def test_the_highest_score_wins_among_overlapping_genes(tmp_path):
    annotator, winners = overlapping(tmp_path, TWO_FRAMES, [FIRST, SECOND]), set()
    for at, alt in ((at, alt) for at in range(9, 23) for alt in "ACGT" if alt != TWO_FRAMES[at]):
        mutant, scores = TWO_FRAMES[:at] + alt + TWO_FRAMES[at + 1 :], {}
        for gene in (FIRST, SECOND):
            before, after = gene.protein(TWO_FRAMES), gene.protein(mutant)
            if before != after and "*" not in after:
                i = (at - gene.exons[0][0]) // 3
                scores[gene.name] = annotator.score_sequence(before, i + 1, before[i], after[i]).gae
        found = annotator.score(f"1-{at + 1}-{TWO_FRAMES[at]}-{alt}")
        assert found.gae == max(scores.values(), default=None) == scores.get(found.gene)
        winners |= {found.gene} if len(scores) == 2 else set()
    assert winners == {"FIRST", "SECOND"}


@pytest.mark.parametrize(("points", "expected"), [(-2, (None, "truncates_other")), (3, (3, None))])
def test_only_benign_points_are_withheld_where_another_transcript_is_truncated(
    tmp_path, points, expected
):
    found = overlapping(tmp_path, TWO_FRAMES, [FIRST, SECOND], points=points).score("1-8-T-A")
    assert (found.hgvsp, found.acmg, found.note) == ("p.His2Gln", *expected)


def test_a_changed_codon_split_by_an_intron(made_up):
    start, protein = GENES[0].exons[1][0], GENES[0].protein(GENOME)
    assert protein[13] == "K"  # A|AG
    assert made_up.score(f"1-{start + 1}-A-C").hgvsp == "p.Lys14Thr"
    mirrored = f"1-{len(GENOME) - start}-T-{reverse_complement('C')}"
    assert made_up.score(mirrored).hgvsp == "p.Lys14Thr"
