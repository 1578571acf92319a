"""The missense paper's features: embeddings of the wild type's graph and of the variant's."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from annotator.genome.changes import Change
from annotator.support.arrays import Array
from precompute.esm.checkpoints import Checkpoint
from precompute.recipes.danner.autoencoder import Encoder
from precompute.recipes.danner.graphs import (
    ProteinGraph,
    atomic_graph,
    contact_graph,
    residue_graph,
)
from precompute.recipes.danner.settings import FEATURES, GraphRecipe
from precompute.sources.atoms import Atoms
from precompute.sources.contacts import contacts_of
from precompute.sources.inputs import Inputs
from precompute.support.machine import Machine

if TYPE_CHECKING:
    from precompute.esm.folding import EsmFold


def columns(recipe: GraphRecipe) -> dict[str, Array]:
    """Says where each of the recipe's groups of features lies in a row of `GraphFeatures`."""
    sizes = [1 if name.startswith("cosine") else recipe.width for name in FEATURES["both"]]
    places = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    return {name: places[FEATURES["both"].index(name)] for name in FEATURES[recipe.features]}


def _pair(wild: Array, variant: Array) -> list[Array]:
    """Gives both embeddings, and the cosine distance between them."""
    a, b = wild.astype(float), variant.astype(float)  # they differ in their last digits
    return [wild, variant, np.array([1 - a @ b / np.sqrt((a @ a) * (b @ b))])]


@dataclass
class Graphs:
    """Makes a recipe's graphs, from given structures or from ESMFold."""

    recipe: GraphRecipe
    machine: Machine

    @cached_property
    def _fold(self) -> EsmFold:
        from precompute.esm.folding import EsmFold  # slow to load, and often needless

        checkpoint = Checkpoint.named(str(self.recipe.esmfold))
        return EsmFold(checkpoint, self.machine.device, self.machine.cache)

    def _of_atoms(self, sequence: str, atoms: Atoms) -> ProteinGraph:
        if self.recipe.graph == "residue":
            return residue_graph(sequence, atoms)
        if self.recipe.graph == "atomic":
            return atomic_graph(atoms)
        residue, _, points = atoms.alphas()
        return contact_graph(sequence, residue, residue[contacts_of(points)])

    def _folded(self, sequence: str) -> ProteinGraph:
        return self._of_atoms(sequence, self._fold(sequence))

    def wild(self, inputs: Inputs) -> ProteinGraph | None:
        if self.recipe.esmfold:
            return self._folded(inputs.sequence)
        if inputs.atoms:
            return self._of_atoms(inputs.sequence, inputs.atoms)
        if inputs.contacts is None:
            return None
        return contact_graph(inputs.sequence, np.unique(inputs.contacts), inputs.contacts)

    def variant(self, sequence: str, wild: ProteinGraph, change: Change) -> ProteinGraph:
        if self.recipe.esmfold:
            return self._folded(change.apply(sequence))
        return wild.exchanged(change)


@dataclass
class GraphFeatures:
    graphs: Graphs
    encoder: Encoder

    def __call__(self, inputs: Inputs) -> dict[Change, Array]:
        """Gives a row for each variant whose residue is in the structure."""
        if not (wild := self.graphs.wild(inputs)):
            return {}
        sites = np.intersect1d([change.start for change in inputs.variants], wild.residue).tolist()
        if not sites:
            return {}
        pooled, *nodes = self.encoder.embed(wild, sites)
        node_at, rows = dict(zip(sites, nodes, strict=True)), {}
        for change in (change for change in inputs.variants if change.start in node_at):
            before = after = pooled, node_at[change.start]
            if self.graphs.recipe.features != "wild":  # which reads nothing of the variant
                graph = self.graphs.variant(inputs.sequence, wild, change)
                after = tuple(self.encoder.embed(graph, [change.start]))
            parts = [*_pair(before[0], after[0]), *_pair(before[1], after[1])]
            rows[change] = np.concatenate(parts, dtype=np.float32)
        return rows
