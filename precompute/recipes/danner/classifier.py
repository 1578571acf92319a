"""The missense paper's classifier: XGBoost, with settings that Optuna finds in each fold."""

from typing import Any, NamedTuple

import numpy as np
import optuna
import xgboost
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution

from annotator.support.arrays import Array
from precompute.support.messages import progress
from precompute.training.families import FOLDS
from precompute.training.fitting import margin

BINS = 32
SEARCHED: dict[str, BaseDistribution] = {
    "rounds": IntDistribution(50, 300, log=True),
    "max_depth": IntDistribution(2, 8),
    "eta": FloatDistribution(0.01, 0.3, log=True),
    "subsample": FloatDistribution(0.5, 1),
    "colsample_bytree": FloatDistribution(0.3, 1),
    "min_child_weight": FloatDistribution(1, 30, log=True),
    "reg_lambda": FloatDistribution(0.1, 30, log=True),
}


class Tuned(NamedTuple):
    trees: xgboost.Booster  # on all rows, with the folds' settings averaged
    settings: dict[str, Any]
    by_fold: list[xgboost.Booster]  # each neither trained nor tuned on its fold
    logits: Array  # of each row, from the trees of its fold


def _grow(data: xgboost.DMatrix, settings: dict[str, Any]) -> xgboost.Booster:
    rest = {name: value for name, value in settings.items() if name != "rounds"}
    fixed = {"objective": "binary:logistic", "max_bin": BINS}
    return xgboost.train(fixed | rest, data, settings["rounds"])


def _search(
    table: Array, labels: Array, folds: Array, fold: int, trials: int
) -> tuple[xgboost.Booster, dict[str, Any]]:
    """Finds a fold's best trees and settings. Three folds train, and the next one validates."""
    validates = folds == (fold + 1) % FOLDS
    trains = (folds != fold) & ~validates
    data = xgboost.QuantileDMatrix(table[trains], labels[trains], max_bin=BINS)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=fold))
    for _ in progress(range(trials), trials, f"fold {fold + 1}"):
        trial = study.ask(SEARCHED)
        trees = _grow(data, trial.params)
        study.tell(trial, np.mean((margin(trees, table[validates]) > 0) == labels[validates]))
        if study.best_trial.number == trial.number:
            best = trees
    return best, study.best_params


def tune(table: Array, labels: Array, folds: Array, trials: int) -> Tuned:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    by_fold, found = zip(
        *(_search(table, labels, folds, f, trials) for f in range(FOLDS)), strict=True
    )
    logits = np.empty(len(labels))
    for fold, trees in enumerate(by_fold):
        logits[folds == fold] = margin(trees, table[folds == fold])
    means = {name: float(np.mean([each[name] for each in found])) for name in SEARCHED}
    settings = {n: round(v) if isinstance(found[0][n], int) else v for n, v in means.items()}
    trees = _grow(xgboost.QuantileDMatrix(table, labels, max_bin=BINS), settings)
    return Tuned(trees, settings, list(by_fold), logits)


def shap_values(tuned: Tuned, table: Array, folds: Array) -> Array:
    """Gives SHAP values by row and feature, out of fold. The last column is the base value."""
    values = np.empty((len(table), table.shape[1] + 1), np.float32)
    for fold, trees in enumerate(tuned.by_fold):
        rows = xgboost.DMatrix(table[folds == fold])
        values[folds == fold] = trees.predict(rows, pred_contribs=True)
    return values
