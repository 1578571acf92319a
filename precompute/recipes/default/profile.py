"""Works out what a protein's sequence, structure and relatives say of each of its residues."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from annotator.genome.sequences import encode
from annotator.genome.transcripts import Transcripts
from annotator.scoring.records import FEWEST_ORTHOLOGUES, MOST, UNKNOWN, ResidueFacts
from annotator.support.arrays import Array
from precompute.esm.embeddings import Embeddings, Packed
from precompute.recipes.conservation import Conservation, conservation
from precompute.recipes.default.contact_graph import Graph
from precompute.recipes.default.paralogues import Paralogues
from precompute.sources.inputs import Inputs

KIN = ("orthologues", "paralogues", "homologues")


@dataclass(frozen=True)
class Profile:
    residues: Array
    packed: Packed  # the language model's output
    graph: Graph
    orthologues: Conservation
    paralogues: Conservation
    homologues: Conservation

    def without(self, *inputs: str) -> Profile:
        """Gives the profile as if the protein had no "graph", or none of some kinds of KIN."""
        nothing = conservation(None, self.residues)
        empty = {"graph": Graph(len(self.residues))} | dict.fromkeys(KIN, nothing)
        return replace(self, **{name: empty[name] for name in inputs})  # type: ignore[arg-type]

    def kin(self) -> dict[str, Conservation]:
        return {name: getattr(self, name) for name in KIN}


def residue_facts(orthologues: Conservation, graph: Graph) -> ResidueFacts:
    """Gives the counts that explain a score to a reader."""
    counts = np.expm1(orthologues.sites.other_kinds), graph.distant_contacts()
    known = np.expm1(orthologues.sites.depth) > FEWEST_ORTHOLOGUES - 0.5, graph.shape().modelled > 0
    return ResidueFacts(*np.where(known, np.rint(counts).clip(max=MOST), UNKNOWN).astype(np.uint8))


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
            conservation(inputs.homologues, residues),
        )
