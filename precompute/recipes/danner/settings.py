"""The settings of the missense paper's recipes. A model's card keeps its own."""

from dataclasses import dataclass
from itertools import product
from typing import ClassVar

SHAP_FILE = "shap.tsv"  # in the folder of a graph recipe's model
LAYERS = {128: 2, 256: 3}  # of an autoencoder, by its width
GRAPHS = ("residue", "atomic", "contact")
_POOLED = ("wild_pooled", "variant_pooled", "cosine_pooled")
_NODE = ("wild_node", "variant_node", "cosine_node")
FEATURES = {
    "pooled": _POOLED,
    "node": _NODE,
    "both": _POOLED + _NODE,
    "wild": ("wild_pooled", "wild_node"),
}


@dataclass(frozen=True)
class GraphRecipe:
    name: str
    graph: str
    width: int
    features: str
    esmfold: str | None = None  # without it, structures are read and variants are not folded
    epochs: int = 20  # at most
    trials: int = 100  # in each fold
    also_takes: ClassVar[tuple[str, ...]] = ("model",)


GRAPH_RECIPES = [
    GraphRecipe(f"{graph}-{width}-{features}", graph, width, features)
    for graph, width, features in product(GRAPHS, LAYERS, FEATURES)
]
GRAPH_NAMES = "-".join("{" + ",".join(map(str, part)) + "}" for part in (GRAPHS, LAYERS, FEATURES))
