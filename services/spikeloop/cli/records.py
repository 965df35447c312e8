"""The commands that read a record."""

import json
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from spikeloop.cli.options import RunPath


class Format(str, Enum):
    csv = "csv"
    json = "json"
    rosbag = "rosbag"


def summary(
    run: RunPath,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
) -> None:
    """Rhythm, timing and how a run ended."""
    from spikeloop.api import load
    from spikeloop.cli.printing import print_summary

    record = load(run)
    if as_json:
        print(json.dumps(record.summary, indent=2))
    else:
        print_summary(record)


def export(
    run: RunPath,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="PATH", help="Where to write.")],
    format: Annotated[
        Format | None,
        typer.Option(
            help="A table, the whole record, or a ROS 2 bag. [default: json for a .json, else csv]"
        ),
    ] = None,
) -> None:
    """Write a record in another format."""
    from spikeloop.api import load
    from spikeloop.files import replacing
    from spikeloop.records.canonical import write_json
    from spikeloop.records.table import write_csv
    from spikeloop.records.writing import check_spared

    record = load(run)
    check_spared(run, output)
    format = format or (Format.json if output.suffix.lower() == ".json" else Format.csv)
    if format is Format.rosbag:
        from spikeloop_ros2.bag import write_bag

        return write_bag(record, output)
    with replacing(output) as file:
        (write_json if format is Format.json else write_csv)(record, file)
