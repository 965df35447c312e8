"""The arguments that several commands take."""

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from spikeloop.recipe import Recipe


class LogStyle(str, Enum):
    quiet = "quiet"
    text = "text"
    json = "json"


RecipeName = Annotated[
    str, typer.Argument(metavar="[RECIPE]", help="A built-in recipe or a TOML file.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key of the recipe. Repeatable."),
]
Duration = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Model time to run; inf runs until stopped.")
]
Out = Annotated[
    Path | None, typer.Option(metavar="RUN", help="The record's folder. [default: runs/RUN_ID]")
]
RunPath = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder, or its JSON export.")]
Unpaced = Annotated[bool, typer.Option("--unpaced", help="Run as fast as the frames come.")]
Log = Annotated[LogStyle, typer.Option(help="The services' logs, on stderr.")]


def resolve(recipe: str, settings: list[str] | None, duration_s: float | None) -> "Recipe":
    from spikeloop.recipe.loading import load_recipe, parse_setting

    changes = dict(map(parse_setting, settings or ()))
    return load_recipe(
        recipe, changes if duration_s is None else changes | {"duration_s": duration_s}
    )
