"""The options that `build` and `train` share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from annotator.commands import options, say
from annotator.support.cores import usable_cores
from precompute.recipes.protocol import Workbench
from precompute.support.machine import Machine, choose_device


def shared_options(function: Any) -> Any:
    source = click.Path(exists=True, path_type=Path)
    for option in [
        click.option(
            "--workers", type=click.IntRange(1), default=usable_cores, help="[default: cores]"
        ),
        click.option("--device", type=click.Choice(["auto", "cpu", "cuda", "mps"]), default="auto"),
        click.option("--cache", type=options.NEW_FOLDER, help="Keep language-model output here."),
        click.option("--model", type=options.FOLDER, help="A model. [default: the packaged one]"),
        click.option("--homologues", type=source, multiple=True, help="A3M files from a search."),
        click.option("--alignments", type=source, multiple=True, help="A file, folder or tar."),
        click.option("--structures", type=source, multiple=True, help="A file, folder or tar."),
    ]:
        function = option(function)
    return function


def workbench(
    structures: Sequence[Path],
    alignments: Sequence[Path],
    homologues: Sequence[Path],
    cache: Path | None,
    device: str,
    workers: int,
) -> Workbench:
    machine = Machine(choose_device(device), workers, cache)
    return Workbench(structures, alignments, machine, say, homologues)
