"""The options that `build` and `train` share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from annotator import options
from annotator.cores import usable_cores
from precompute.commands import say
from precompute.features.inputs import Sources
from precompute.machine import Machine, choose_device
from precompute.papers.recipes import GraphRecipe, Recipe


def shared_options(function: Any) -> Any:
    source = click.Path(exists=True, path_type=Path)
    for option in [
        click.option(
            "--workers", type=click.IntRange(1), default=usable_cores, help="[default: cores]"
        ),
        click.option("--device", type=click.Choice(["auto", "cpu", "cuda", "mps"]), default="auto"),
        click.option("--cache", type=options.NEW_FOLDER, help="Keep language-model output here."),
        click.option("--model", type=options.FOLDER, help="A model. [default: the packaged one]"),
        click.option("--alignments", type=source, multiple=True, help="A file, folder or tar."),
        click.option("--structures", type=source, multiple=True, help="A file, folder or tar."),
    ]:
        function = option(function)
    return function


@dataclass(frozen=True)
class Shared:
    structures: Sequence[Path]
    alignments: Sequence[Path]
    model: Path | None
    cache: Path | None
    device: str
    workers: int

    @property
    def machine(self) -> Machine:
        return Machine(choose_device(self.device), self.workers, self.cache)

    def sources(self, recipe: Recipe | None = None) -> Sources:
        """A paper's recipe reads one kind or none, so that its store credits nothing else."""
        if recipe is None:
            return Sources(self.structures, self.alignments, say)
        if not isinstance(recipe, GraphRecipe):
            return Sources([], self.alignments, say)
        if bool(self.structures) == bool(recipe.esmfold):
            raise click.UsageError(
                f"{recipe.name} needs either --structures or training with --esmfold, and not both"
            )
        return Sources(self.structures, [], say, with_atoms=recipe.graph != "contact")
