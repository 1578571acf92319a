"""Writes the tables and plots of `evaluate --output`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from annotator.support.files import published
from precompute.evaluation.comparisons import pairings
from precompute.evaluation.measures import assess, resampled

AXES = {"roc": ("1 - specificity", "sensitivity"), "precision_recall": ("recall", "precision")}
PANELS_IN_A_ROW = 3


def as_text(table: pd.DataFrame) -> str:
    return table.to_csv(sep="\t", index=False, float_format="%.4g")


def save_table(table: pd.DataFrame, path: Path) -> None:
    with published(path) as draft:
        draft.write_text(as_text(table))


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    rows, columns = -(-count // PANELS_IN_A_ROW), min(count, PANELS_IN_A_ROW)
    figure = Figure((4.5 * columns, 4.2 * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def _save_plot(figure: Figure, path: Path) -> None:
    with published(path) as draft:
        figure.savefig(draft, format="png", dpi=150)


def write_measures(table: pd.DataFrame, peers: Sequence[str], out: Path) -> None:
    """Writes each comparison's measures, and draws a panel of curves for each."""
    results = []
    for name, part, columns in pairings(table, peers):
        measures, curves = assess(part, columns)
        if len(measures):
            measures.insert(0, "comparison", f"{name}: {', '.join(columns)}")
            results.append((f"{name} ({measures['rows'].iloc[0]:,})", measures, curves))
    save_table(pd.concat(measures for _, measures, _ in results), out / "measures.tsv")
    for kind, (x, y) in AXES.items():
        figure, panels = _panels(len(results))
        for panel, (title, _, curves) in zip(panels, results, strict=True):
            for score, line in curves[curves["curve"] == kind].groupby("score", sort=False):
                panel.plot(line["x"], line["y"], label=score)
                panel.fill_between(line["x"], line["low"], line["high"], alpha=0.2)
            panel.set(title=title, xlabel=x, ylabel=y, xlim=(0, 1), ylim=(0, 1.01))
            panel.legend(loc="lower center")
        _save_plot(figure, out / f"{kind}.png")


def shap_summary(by_family: pd.DataFrame) -> pd.DataFrame:
    """Gives each embedding's mean absolute SHAP value, with an interval from draws of families."""
    rows = []
    for names, part in by_family.groupby(["field", "feature"]):
        sizes, counts = part["mean_absolute"].to_numpy(), part["variants"].to_numpy()
        draws = np.array(resampled(np.arange(len(part)))) * counts
        bounds = np.quantile(draws @ sizes / draws.sum(1), [0.025, 0.975])
        rows.append((*names, counts @ sizes / counts.sum(), *bounds))
    return pd.DataFrame(rows, columns=["field", "feature", "mean_absolute", "low", "high"])


def write_shap(by_family: pd.DataFrame, out: Path) -> None:
    summary = shap_summary(by_family)
    save_table(by_family, out / "shap_by_family.tsv")
    save_table(summary, out / "shap.tsv")
    figure, panels = _panels(summary["field"].nunique())
    for panel, (field, part) in zip(panels, summary.groupby("field"), strict=True):
        part = part.sort_values("mean_absolute")
        panel.barh(part["feature"], part["mean_absolute"])
        panel.hlines(range(len(part)), part["low"], part["high"], "black")
        panel.set(title=field, xlabel="mean |SHAP|, in logits")
    _save_plot(figure, out / "shap.png")
