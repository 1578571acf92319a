"""The statistics, against distributions whose answers are known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from annotator.genome.changes import Change, Kind
from annotator.scoring.tables import NO_FOLD, SCALE, Tables, to_logit, to_score
from precompute.recipes.default.cadd_join import fit_join
from precompute.recipes.default.codebooks import fit_codebooks, quantise
from precompute.recipes.default.evidence import fit_points
from precompute.training.calibration import points_table, required_ratio
from precompute.training.metrics import auroc
from precompute.training.reliability import Misses


def two_normals(count, distance, rng):
    """Labels, and values that are exactly their own log likelihood ratios."""
    labels = rng.integers(2, size=count)
    return labels, rng.normal((labels - 0.5) * distance**2, distance)


def test_required_ratios_are_those_of_pejaver_et_al():
    ratios = required_ratio(Kind.MISSENSE, np.array([1, 2, 4]))
    assert ratios == pytest.approx([2.406, 5.790, 33.53], rel=1e-3)


@pytest.mark.parametrize("kind", [Kind.MISSENSE, Kind.INSERTION])
def test_levels_start_near_their_true_likelihood_ratios_and_meet_them(kind):
    labels, logits = two_normals(100_000, 2.5, np.random.default_rng(0))
    scores = to_score(logits).astype(int)
    table = points_table(kind, scores, labels, scores[labels == 0], rounds=100)
    assert (np.diff(table) >= 0).all()
    for points in (-2, -1, 1, 2):
        threshold = np.abs(to_logit(np.flatnonzero(table == points))).min()
        required = abs(np.log(required_ratio(kind, points)))
        benign, pathogenic = np.bincount(labels[table[scores] == points])
        assert abs(threshold - required) < 0.5 and abs(np.log(pathogenic / benign)) > required


def test_a_window_at_the_end_of_the_range_needs_only_its_share_of_the_population():
    """The top 2% of the population scores over 0.9, where nearly all labels are pathogenic."""
    population = np.r_[np.linspace(0, 5000, 9800), np.linspace(9000, SCALE, 200)].astype(int)
    benign, pathogenic = np.linspace(0, 6000, 4000), np.linspace(9000, SCALE, 4000)
    scores, labels = np.r_[benign, pathogenic].astype(int), np.repeat([0, 1], 4000)
    assert points_table(Kind.MISSENSE, scores, labels, population, rounds=50)[SCALE] == 4


def test_a_score_earns_no_more_than_it_does_among_rare_variants():
    """Only the common benign variants score low, so among rare ones the score knows nothing."""
    rng, changes = np.random.default_rng(0), [Change(at, "A", "C") for at in range(3000)]
    scores = np.r_[rng.integers(1000, size=2000), rng.integers(5000, SCALE, size=1000)]
    table = pd.DataFrame({"change": changes, "score": scores, "label": np.arange(3000) >= 2500})
    table = table.assign(protein="M", kind=Kind.MISSENSE, test=False).astype({"label": int})
    for common, highest in (False, 1), (table["score"] < 1000, 0):
        points = fit_points(pd.concat([table, table.assign(label=-1, common=common)]))
        assert points[Kind.MISSENSE].clip(0, 1).max() == highest


def test_genes_are_pooled_to_tell_the_unreliable_ones():
    rng = np.random.default_rng(0)
    rates, labels = rng.beta(0.5, 10, 3000), rng.integers(1, 100, 3000)
    rule = Misses.fit(rng.binomial(labels, rates), labels)
    assert rule == pytest.approx((0.5, 10), rel=0.15)
    missed, cleared = np.array([(0, 0), (0, 1), (1, 30), (3, 100), (2, 4), (20, 100)]).T
    assert rule.unreliable(missed, cleared).tolist() == [False] * 4 + [True] * 2


def test_a_score_that_knows_nothing_earns_no_points():
    rng = np.random.default_rng(0)
    scores, labels = rng.integers(SCALE, size=5000), rng.integers(2, size=5000)
    assert not points_table(Kind.MISSENSE, scores, labels, scores, rounds=100).any()


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 5)), max_size=30))
def test_auroc_equals_scikit_learns(rows):
    labels, scores = np.array([(0, 2), (1, 2), *rows]).T
    assert auroc(labels, scores) == pytest.approx(roc_auc_score(labels, scores))


def test_the_join_adds_independent_evidence_and_never_falls():
    rng = np.random.default_rng(0)
    labels, logits = two_normals(20_000, 1.5, rng)
    scores, phred = to_score(logits), rng.normal(18 + 8 * labels, 5).clip(0)
    tables = Tables(None, np.empty(0), fit_join(scores, phred, labels, 0.5), None)
    best = auroc(labels, logits + (phred - 22) * 8 / 25)
    assert (
        auroc(labels, tables.with_cadd(scores, phred, np.full(len(scores), NO_FOLD))) > best - 0.002
    )
    assert (
        np.diff(tables.with_cadd(np.full(99, 5000), np.arange(99.0), np.full(99, NO_FOLD))) >= 0
    ).all()


def test_codebooks_keep_logits_that_they_were_not_fitted_on():
    rng = np.random.default_rng(0)
    residues = np.arange(9000) % 20
    logits = rng.normal(0, 2, (9000, 1)) + rng.normal(0, 1, (9000, 1)) * np.linspace(-1, 1, 20)
    books = fit_codebooks(logits[:8000], residues[:8000])
    logits, residues = logits[8000:], residues[8000:]
    codes, alt = quantise(books, logits, residues), (residues + 7) % 20
    served = to_logit(Tables(books, None, None, None).substitutions(codes, residues, alt))
    assert np.abs(served - logits[np.arange(1000), alt]).mean() < 0.1
