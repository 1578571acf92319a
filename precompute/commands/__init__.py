"""The commands under `vcf-annotate precompute`, and what they share."""

import os
from pathlib import Path
from typing import Any

import click

from annotator import options


def say(message: str) -> None:
    click.echo(f"vcf-annotate: {message}", err=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def feature_options(function: Any) -> Any:
    source = click.Path(exists=True, path_type=Path)
    for option in [
        click.option("--workers", type=click.IntRange(1), default=_cores, help="[default: cores]"),
        click.option("--device", type=click.Choice(["auto", "cpu", "cuda", "mps"]), default="auto"),
        click.option("--cache", type=options.NEW_FOLDER, help="Keep language-model vectors here."),
        click.option("--model", type=options.FOLDER, help="A model. [default: the packaged one]"),
        click.option("--alignments", type=source, multiple=True, help="A file, folder or tar."),
        click.option("--structures", type=source, multiple=True, help="A file, folder or tar."),
    ]:
        function = option(function)
    return function
