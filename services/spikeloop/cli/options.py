"""The arguments that several commands take."""

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spikeloop.errors import InputError

if TYPE_CHECKING:
    from spikeloop.recipe import Recipe


class LogStyle(str, Enum):
    quiet = "quiet"
    text = "text"
    json = "json"


def latest_run() -> Path:
    """By the time of writing, since names carry local times and a container's zone may differ."""
    from spikeloop.records.reading import MANIFEST
    from spikeloop.records.writing import RUNS_FOLDER

    if not (manifests := list(RUNS_FOLDER.glob(f"*/*/{MANIFEST}"))):
        raise InputError(f"there is no record in {RUNS_FOLDER}/; name a run folder")
    return max(manifests, key=lambda path: path.stat().st_mtime_ns).parents[1]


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
BusSource = Annotated[
    str | None,
    typer.Argument(
        metavar="[RECIPE|RUN]",
        help="A recipe with the bus addresses, or a live run's folder. [default: your latest run]",
    ),
]
RunPath = Annotated[
    Path,
    typer.Argument(
        metavar="[RUN]",
        help="A run folder, or its JSON export. [default: the latest in runs/]",
        default_factory=latest_run,
        show_default=False,
    ),
]
Unpaced = Annotated[bool, typer.Option("--unpaced", help="Run as fast as the frames come.")]
Log = Annotated[LogStyle, typer.Option(help="The services' logs, on stderr.")]


def resolve(recipe: str, settings: list[str] | None, duration_s: float | None) -> "Recipe":
    from spikeloop.recipe.loading import load_recipe, parse_setting

    changes = dict(map(parse_setting, settings or ()))
    return load_recipe(
        recipe, changes if duration_s is None else changes | {"duration_s": duration_s}
    )


def bus_source(
    source: str | None, settings: list[str] | None, duration_s: float | None
) -> "Path | Recipe | None":
    """What `[RECIPE|RUN]` names, for `find_bus`."""
    from spikeloop.recipe.loading import DEFAULT_RECIPE, built_in_names

    if source and source not in built_in_names() and Path(source).is_dir():
        return Path(source)
    return resolve(source or DEFAULT_RECIPE, settings, duration_s) if source or settings else None
