"""Works out what a protein's sequence, structure and relatives say of each of its residues."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from annotator.genome.sequences import encode
from annotator.genome.transcripts import Transcripts
from annotator.support.arrays import Array
from precompute.esm.embeddings import Embeddings, Packed
from precompute.recipes.conservation import Conservation, conservation
from precompute.recipes.default.contact_graph import Graph
from precompute.recipes.default.paralogues import Paralogues
from precompute.sources.inputs import Inputs


@dataclass(frozen=True)
class Profile:
    residues: Array
    packed: Packed  # the language model's output
    graph: Graph
    orthologues: Conservation
    paralogues: Conservation

    def without(self, *inputs: str) -> "Profile":
        """Gives the profile as if the protein had no "graph", "orthologues" or "paralogues"."""
        nothing = conservation(np.empty((0, len(self.residues)), np.uint8), self.residues)
        empty = {"graph": Graph(len(self.residues)), "orthologues": nothing, "paralogues": nothing}
        return replace(self, **{name: empty[name] for name in inputs})  # type: ignore[arg-type]


@cache
def _human_paralogues() -> Paralogues:
    return Paralogues(Transcripts.of_stores().proteome())


@dataclass
class Profiler:
    embeddings: Embeddings

    def __call__(self, inputs: Inputs) -> Profile:
        residues = encode(inputs.sequence)
        return Profile(
            residues,
            self.embeddings(inputs.sequence),
            Graph(len(residues), inputs.contacts),
            conservation(inputs.orthologues, residues),
            conservation(_human_paralogues().rows(residues), residues),
        )
