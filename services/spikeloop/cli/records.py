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
        Format, typer.Option(help="A table, the whole record, or a ROS 2 bag.")
    ] = Format.csv,
) -> None:
    """Write a record in another format."""
    from spikeloop.api import load
    from spikeloop.files import replacing
    from spikeloop.records.canonical import write_json
    from spikeloop.records.table import write_csv

    record = load(run)
    if format is Format.rosbag:
        from spikeloop_ros2.bag import write_bag

        return write_bag(record, output)
    with replacing(output) as file:
        (write_json if format is Format.json else write_csv)(record, file)
