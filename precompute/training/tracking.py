"""Logs a training run to MLflow."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from annotator.errors import InputError

EXPERIMENT = "vcf-annotate"


def logger(uri: str) -> Callable[[str, Mapping[str, Any], dict[str, Any]], None]:
    """Connects now, so that a bad URI fails before training, and gives the function that logs."""
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    try:
        import mlflow
    except ModuleNotFoundError:
        raise InputError("--mlflow needs vcf-annotate's `mlflow` extra") from None
    try:
        mlflow.set_tracking_uri(uri)
        mlflow.set_experiment(EXPERIMENT)
    except Exception as error:  # each kind of store's driver has errors of its own
        raise InputError(f"--mlflow: {error}") from None

    def log(recipe: str, settings: Mapping[str, Any], figures: dict[str, Any]) -> None:
        with mlflow.start_run(run_name=recipe):
            mlflow.log_params(dict(settings))
            mlflow.log_metrics(pd.json_normalize(figures).select_dtypes("number").iloc[0].to_dict())

    return log
