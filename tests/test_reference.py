"""Every way of running gives the reference run, and the same record bit for bit."""

import pytest

import spikeloop
from support import (
    NODES,
    PATIENT,
    as_options,
    assert_matches_reference,
    cli,
    reference_settings,
)


@pytest.mark.parametrize("name", ["default", "stops", "disconnected", "silenced"])
def test_sim_matches(name):
    assert_matches_reference(spikeloop.simulate(settings=reference_settings(name)), name)


def test_default_rhythm():
    summary = spikeloop.simulate().summary
    assert round(summary["frequency_hz"], 3) == 0.573
    assert round(summary["excursion_deg"], 1) == 63.4
    assert (summary["steady"], summary["stop_arrivals"]) == (True, 0)


def run_as(way, settings, start):
    options = ["--out=run", *as_options(settings | PATIENT)]
    if way == "serve":
        for service in [start("serve", node, *options) for node in NODES]:
            service.ends_with(0)
    else:
        cli(*way.split(), *options)
    return spikeloop.load("run")


@pytest.mark.parametrize(
    ("way", "name"),
    [("sim", "stops"), ("run", "default"), ("run --unpaced", "silenced"), ("serve", "stops")],
)
def test_commands_match_for_two_seconds(way, name, start):
    settings = reference_settings(name) | {"duration_s": 2}
    record = run_as(way, settings, start)
    assert_matches_reference(record, name, windows=2000)
    assert record == spikeloop.simulate(settings=settings)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["default", "stops"])
@pytest.mark.parametrize("way", ["run", "run --unpaced", "serve"])
def test_commands_match_to_the_end(way, name, start):
    record = run_as(way, reference_settings(name), start)
    assert_matches_reference(record, name)
    assert record == spikeloop.simulate(settings=reference_settings(name))
