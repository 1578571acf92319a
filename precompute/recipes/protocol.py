"""What `train` and `build` ask of a recipe. `catalogue` lists the recipes by name.

A recipe is a frozen dataclass of settings. Its model class is trained with one, and keeps it.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import pandas as pd

from annotator.genome.transcripts import Transcripts
from precompute.sources.inputs import Input, Inputs, Sources
from precompute.stores.building import Plan
from precompute.stores.selection import Requests
from precompute.support.machine import Machine
from precompute.support.messages import Say
from precompute.training.families import Families
from precompute.training.model_folder import Training


@dataclass(frozen=True)
class Workbench:
    """The user's files and machine, as training and building both get them."""

    structures: Sequence[Path] = ()
    alignments: Sequence[Path] = ()
    machine: Machine = field(default_factory=Machine)
    say: Say = print
    homologues: Sequence[Path] = ()

    def inputs(
        self, proteins: Collection[str], reads: Collection[Input], with_atoms: bool = False
    ) -> dict[str, Inputs]:
        """Finds only the kinds that a recipe `reads`, so that its store credits nothing else."""
        structures = self.structures if Input.STRUCTURE in reads else ()
        alignments = self.alignments if Input.ALIGNMENT in reads else ()
        homologues = self.homologues if Input.HOMOLOGUES in reads else ()
        sources = Sources(proteins, structures, alignments, self.say, with_atoms, homologues)
        return {protein: sources.inputs(protein) for protein in proteins}


class Labels(NamedTuple):
    """What a model is trained on."""

    labelled: pd.DataFrame  # this and the next two come from `Splits`
    population: pd.DataFrame  # unlabelled variants, for calibration
    scans: pd.DataFrame
    families: Families
    base: Path | None = None  # a model whose autoencoder is kept


class Destination(NamedTuple):
    """What a recipe may need to know of the store that it scores for."""

    transcripts: Transcripts
    wants_embeddings: bool


class Recipe(Protocol):
    """Each field but `name` is a setting, which the option of `train` with its name may change."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    also_takes: ClassVar[tuple[str, ...]]  # the options of `train` that are no settings

    @property
    def name(self) -> str: ...


class Model(Protocol):
    by_variant: ClassVar[bool]  # whether it scores single variants, and not whole proteins
    training: Training

    @property
    def takes_cadd(self) -> bool:
        """Says whether a build needs each variant's CADD to give `GAE_CADD`."""

    @classmethod
    def train(cls, recipe: Any, labels: Labels, bench: Workbench) -> tuple[Self, pd.DataFrame]:
        """Gives a model, and the labelled rows with their out-of-fold `score`."""

    def write(self, path: Path) -> None:
        """Saves the model as a folder of plain data."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """Loads what `write` saved, in this release or an earlier one."""

    def plan(self, path: Path, requests: Requests, bench: Workbench, store: Destination) -> Plan:
        """Finds the proteins' inputs, and says how to score them. `path` is this model's folder."""
