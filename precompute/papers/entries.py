"""Builds a store from a paper's model: an entry a variant, and no evidence points."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from annotator.errors import InputError
from annotator.protein import AMINO_ACIDS, OTHER, Change, Kind, digest
from annotator.tables import INDEL_TERMS, NO_POINTS, SCALE, Tables
from precompute.build import ASKED, Plan
from precompute.features.inputs import Inputs, Sources
from precompute.machine import Machine
from precompute.models.folder import CARD, recipe_of
from precompute.papers.missense import GraphModel
from precompute.papers.recipes import RECIPES, GraphRecipe
from precompute.papers.rows import Describe
from precompute.papers.shine import ShineModel
from precompute.papers.wanted import Wanted
from precompute.stores import Scored, checksum

PaperModel = GraphModel | ShineModel
TABLES = Tables(
    codebooks=np.empty((0, OTHER, 0, OTHER), np.int16),
    indel_weights=np.zeros((len(Kind), INDEL_TERMS)),
    cadd_join=np.empty((0, 2)),
    points=np.full((len(Kind), SCALE + 1), NO_POINTS, np.int8),
)


def read_model(path: Path) -> PaperModel:
    name = recipe_of(path)
    if name not in RECIPES:
        raise InputError(f"{path} is of the recipe {name}, which this release does not have")
    return (GraphModel if isinstance(RECIPES[name], GraphRecipe) else ShineModel).read(path)


def _whole(model: PaperModel, protein: str) -> dict[Change, float]:
    changes = (change.normalised(protein) for change in model.changes(protein))
    return {change: np.nan for change in changes if change.start and change.ref != change.alt}


def within_reach(
    model: PaperModel, proteins: Collection[str], asked: Wanted | None, say: Callable[[str], None]
) -> Wanted:
    """The changes that the model can score: of those asked for, or else of whole proteins."""
    wanted: Wanted = {}
    for protein in proteins:
        for change, phred in (_whole(model, protein) if asked is None else asked[protein]).items():
            if model.covers(change) and set(change.ref + change.alt) <= set(AMINO_ACIDS):
                wanted.setdefault(protein, {})[change] = phred
    if asked and (others := sum(map(len, asked.values())) - sum(map(len, wanted.values()))):
        say(f"{others:,} protein changes are of kinds that this model does not score")
    return wanted


@dataclass
class _Job:
    model: PaperModel
    describe: Describe

    def __call__(self, inputs: Inputs) -> Scored:
        scored = Scored(digest(inputs.sequence), len(inputs.sequence), inputs.source, {})
        if features := self.describe(inputs):
            phred = np.array([inputs.variants[change] for change in features])
            pairs = map(tuple, self.model.scores([*features], [*features.values()], phred).tolist())
            scored.variants = dict(zip(features, pairs, strict=True))
        return scored


def plan(model: PaperModel, path: Path, wanted: Wanted, sources: Sources, machine: Machine) -> Plan:
    def inputs(protein: str) -> Inputs:
        found, changes = sources.inputs(protein), dict(sorted(wanted[protein].items()))
        request = f"{len(changes)} variants, checksum {digest(repr(changes))[:8]}"
        source = f"{found.source}; {model.method}{ASKED}{request}"
        return replace(found, source=source, variants=changes)

    describe, machine = model.describer(machine, sum(map(len, wanted)))
    description = f"recipe {model.recipe.name}, model {checksum(path / CARD)[:12]}, {model.method}"
    return Plan(TABLES, description, inputs, _Job(model, describe), machine, model.reads)
