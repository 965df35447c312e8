"""The command that prints a recipe."""

from spikeloop.cli.options import Duration, RecipeName, Settings, resolve


def recipe(
    recipe: RecipeName = "joint", settings: Settings = None, duration: Duration = None
) -> None:
    """Print the resolved recipe as commented TOML, with units."""
    from spikeloop.recipe.printing import recipe_toml

    print(recipe_toml(resolve(recipe, settings, duration)), end="")
