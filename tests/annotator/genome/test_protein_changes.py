"""From alleles to protein changes, against translating the whole mutated CDS."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator import Annotator
from annotator.genome.sequences import reverse_complement
from tests.builders.genes import Gene, write_genes
from tests.builders.spellings import EXONS, GENES, GENOME, check, placements, spellings
from tests.builders.stores import write_store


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
        answers = set(made_up.score_many([text for _, _, text in spellings(near)]))
        unsure = {each for each in answers if "splice_boundary" in (each.note or "")}
        assert len(answers - unsure) == 1 and len({each.hgvsp for each in answers}) == 1
        assert all(each.shine is None for each in unsure)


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
    assert (edge.transcript, edge.note) == ("SELECT.1", "near_splice")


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


def test_an_intronic_insertion_that_ends_in_ag_by_chance_gets_no_score(made_up):
    at = GENES[0].exons[1][0] - 6
    found = made_up.score(f"1-{at}-{GENOME[at - 1]}-{GENOME[at - 1]}CCCCAGTTTTTT")
    assert (found.shine, found.acmg) == (None, None) and "splice_boundary" in found.note


@pytest.mark.parametrize("gene", GENES, ids=lambda gene: gene.name)
@pytest.mark.parametrize(
    ("inside", "outside"),
    [("GGG", ""), ("GGG", "CCG"), ("GGG", "TTTTT"), ("", "CCG"), ("GGGCCC", "CCG")],
)
def test_an_allele_over_an_intact_start_or_stop_keeps_its_change(made_up, gene, outside, inside):
    """It changes the untranslated part as well, and one of the two keeps its length."""
    left, right = gene.exons[0][0], gene.exons[-1][1]
    for site, beyond in (left + 9, left - 8), (right - 12, right + 5):
        start, stop = min(site, beyond) - 1, max(site, beyond) + 3
        edits = sorted([(site, inside), (beyond, outside)])
        alt = GENOME[start] + edits[0][1] + GENOME[edits[0][0] + 3 : edits[1][0]] + edits[1][1]
        plain = f"1-{site}-{GENOME[site - 1 : site + 3]}-{GENOME[site - 1]}{inside}"
        assert made_up.score(f"1-{start + 1}-{GENOME[start:stop]}-{alt}") == made_up.score(plain)
        assert made_up.score(plain).hgvsp


@pytest.mark.parametrize(
    ("alt", "expands"), [("QQQ", False), ("QQQQ", True), ("QQQQH", True), ("HHHHHHHH", False)]
)
def test_lengthening_a_long_run_withholds_benign_points(tmp_path, alt, expands):
    annotator = Annotator(write_store(tmp_path, ["MKQQQQAW"], points=-2))
    found = annotator.score_sequence("MKQQQQAW", 7, "", alt)
    assert (found.note, found.acmg) == (("repeat_expansion", None) if expands else (None, -2))
