"""Every recipe by its name, with the class of its models."""

from pathlib import Path
from typing import NamedTuple

from annotator.errors import InputError
from precompute.recipes.danner.model import GraphModel
from precompute.recipes.danner.settings import GRAPH_NAMES, GRAPH_RECIPES
from precompute.recipes.default.model import DefaultModel, DefaultRecipe
from precompute.recipes.protocol import Model, Recipe
from precompute.recipes.shine.model import SHINE_RECIPES, ShineModel
from precompute.training.model_folder import recipe_of


class Listing(NamedTuple):
    recipe: Recipe  # with its default settings
    model: type[Model]


RECIPES = {
    recipe.name: Listing(recipe, model)
    for recipes, model in (
        ([DefaultRecipe()], DefaultModel),
        (SHINE_RECIPES, ShineModel),
        (GRAPH_RECIPES, GraphModel),
    )
    for recipe in recipes
}
NAMES = f"default, shine, shine-esm2 or {GRAPH_NAMES}"


def read_model(path: Path) -> Model:
    if (name := recipe_of(path)) not in RECIPES:
        raise InputError(f"{path} is of the recipe {name}, which this release does not have")
    return RECIPES[name].model.read(path)
