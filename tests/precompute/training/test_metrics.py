import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn import metrics as reference

from precompute.evaluation.measures import assess, delong
from precompute.training.metrics import measures

RNG = np.random.default_rng(0)
LABELS = RNG.integers(0, 2, 150)
OURS, THEIRS = ((LABELS * gap + RNG.normal(0, 0.4, 150)).round(1) for gap in (0.8, 0.5))


def test_measures_are_those_of_scikit_learn():
    called = OURS >= 0.5
    assert measures(LABELS, OURS, 0.5) == pytest.approx(
        {
            "auroc": reference.roc_auc_score(LABELS, OURS),
            "average_precision": reference.average_precision_score(LABELS, OURS),
            "mcc": reference.matthews_corrcoef(LABELS, called),
            "accuracy": reference.accuracy_score(LABELS, called),
            "balanced_accuracy": reference.balanced_accuracy_score(LABELS, called),
            "sensitivity": reference.recall_score(LABELS, called),
            "specificity": reference.recall_score(LABELS, called, pos_label=0),
            "ppv": reference.precision_score(LABELS, called),
            "npv": reference.precision_score(LABELS, called, pos_label=0),
        }
    )


def test_delong_follows_its_definition_over_all_pairs():
    wins = [(np.sign(s[LABELS == 1, None] - s[LABELS == 0]) + 1) / 2 for s in (OURS, THEIRS)]
    covariance = sum(np.cov([w.mean(1 - a) for w in wins]) / wins[0].shape[a] for a in (0, 1))
    z = (wins[0].mean() - wins[1].mean()) / np.sqrt([1, -1] @ covariance @ [1, -1])
    assert delong(LABELS, OURS, THEIRS) == pytest.approx(2 * norm.sf(abs(z)))


def test_curves_and_intervals_agree_with_the_measures():
    table = pd.DataFrame({"label": LABELS, "placed_gene": np.arange(150) // 3, "GAE": OURS})
    found, curves = assess(table.assign(peer=THEIRS), ["GAE", "peer"])
    found = found.set_index(["score", "measure"])
    assert ("peer", "mcc") not in found.index and found.loc["peer", "delong_p"]["value"] < 0.05
    area, roc = found.loc["GAE", "auroc"], curves.query("score == 'GAE' and curve == 'roc'")
    assert np.trapezoid(roc["y"], roc["x"]) == pytest.approx(area["value"], abs=0.01)
    assert area["value"] - 0.1 < area["low"] < area["value"] < area["high"]
    precision = curves.query("score == 'GAE' and curve == 'precision_recall'")["y"].mean()
    assert precision == pytest.approx(found.loc["GAE", "average_precision"]["value"], abs=0.01)
