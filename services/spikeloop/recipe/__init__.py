"""The validated configuration. Nothing here imports numba, so a mistake is reported at once."""

from spikeloop.recipe.loading import load_recipe
from spikeloop.recipe.schema import PLANT, Recipe

__all__ = ["PLANT", "Recipe", "load_recipe"]
