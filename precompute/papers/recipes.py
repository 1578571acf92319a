"""The papers' settings, by name. A model's card keeps its recipe."""

from dataclasses import dataclass
from itertools import product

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


@dataclass(frozen=True)
class ShineRecipe:
    name: str
    language_model: str
    msa_transformer: str | None = None  # without it, each column's conservation stands in


Recipe = GraphRecipe | ShineRecipe
_ALL: list[Recipe] = [
    *(GraphRecipe(f"{g}-{w}-{f}", g, w, f) for g, w, f in product(GRAPHS, LAYERS, FEATURES)),
    ShineRecipe(
        "shine",
        "facebook/esm1b_t33_650M_UR50S",
        "https://dl.fbaipublicfiles.com/fair-esm/models/esm_msa1b_t12_100M_UR50S.pt",
    ),
    ShineRecipe("shine-esm2", "facebook/esm2_t33_650M_UR50D"),
]
RECIPES = {recipe.name: recipe for recipe in _ALL}
_CHOICES = "-".join("{" + ",".join(map(str, part)) + "}" for part in (GRAPHS, LAYERS, FEATURES))
NAMES = f"shine, shine-esm2 or {_CHOICES}"
