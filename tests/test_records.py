"""Records open without our code, export whole, and are refused when they are damaged."""

import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spikeloop
from spikeloop import InputError
from spikeloop.records.canonical import write_json
from spikeloop.records.table import write_csv
from support import DATA, PATIENT, assert_matches_reference, cli, reference

HELD = {"clock.control_us": 5000}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored") / "run"
    return spikeloop.simulate(settings=HELD, duration_s=0.05, out=folder)


def as_json(record):
    text = io.StringIO()
    write_json(record, text)
    return text.getvalue()


def test_numpy_and_json_alone_open_a_part(stored):
    part = stored.path / "plant"
    columns = json.loads((part / "manifest.json").read_text())["columns"]
    state = np.load(part / "state.npy")
    assert state[:, columns.index("position.hinge")].tolist() == stored.angle_rad.tolist()


def test_a_record_of_version_1_opens_and_replays():
    record = spikeloop.load(DATA / "records" / "version1")
    assert_matches_reference(record, windows=100)
    assert record == spikeloop.load(DATA / "records" / "version1.json")
    assert record.summary["nodes"]["plant"]["finish_us"]["max"] > 0
    assert spikeloop.replay(record) is None


def test_csv_has_the_reference_run():
    cli("sim", "--duration=2", "--out=run")
    cli("export", "run", "--format=csv", "-o", "tables/run.csv")
    table = pd.read_csv("tables/run.csv")
    for channel, windows in reference("default")["spike_windows"].items():
        assert table.window[table[channel] > 0].tolist() == [n for n in windows if n < 2000]
    record = spikeloop.load("run")
    pd.testing.assert_frame_equal(table, pd.DataFrame(record.table()), rtol=1e-12, atol=0)
    assert pl.DataFrame(record.table())["time_s"][-1] == 2


def test_a_column_named_like_a_formula_stays_text(stored):
    renamed = as_json(stored).replace('"flexor"', '"=flexor"')
    Path("run.json").write_text(renamed.replace("internal.flexor", "internal.=flexor"))
    text = io.StringIO()
    write_csv(spikeloop.load("run.json"), text)
    assert "'=flexor_mv" in next(csv.reader(io.StringIO(text.getvalue())))


def test_json_is_canonical_and_round_trips():
    record = spikeloop.run(settings=PATIENT, duration_s=1.5, paced=False, out="run")
    cli("export", "run", "--format=json", "-o", "run.json")
    text = Path("run.json").read_text()
    assert text == json.dumps(json.loads(text), sort_keys=True, separators=(",", ":"))
    again = spikeloop.load("run.json")
    assert again == record
    assert again.summary == record.summary
    assert as_json(again) == text


def test_json_of_a_body_with_eyes_round_trips():
    record = spikeloop.simulate("looming", duration_s=0.3)
    Path("run.json").write_text(as_json(record), encoding="utf-8-sig")
    assert spikeloop.load("run.json") == record


def spike_of_window_2(document):
    document["windows"][1]["spikes"]["flexor"] = [[2000, 0]]


BAD_DOCUMENTS = {
    "schema 'other' is unknown": lambda d: d.update(schema="other", surplus=1),
    "version 2 is unknown": lambda d: d.update(version=2),
    "header.seed is missing": lambda d: d["header"].pop("seed"),
    "contacts is missing": lambda d: d["windows"][3].pop("contacts"),
    "cpus is missing": lambda d: d["parts"]["plant"].pop("cpus"),
    "surplus is an extra field": lambda d: d.update(surplus=1),
    "3.surplus is an extra field": lambda d: d["windows"][3].update(surplus=1),
    "extra value in commands": lambda d: d["windows"][3]["commands"].append(0.0),
    "window 3 is numbered 4": lambda d: d["windows"].pop(3),
    "window 3 has a state from the future": lambda d: d["windows"][3]["sampled"].update(
        time_us=4000
    ),
    "window 30 sampled something other": lambda d: d["windows"][30]["sampled"].update(
        body=d["windows"][30]["stepped"]["body"]
    ),
    "window 1 has a spike outside its window": spike_of_window_2,
    "has no such unit": lambda d: d["windows"][0]["spikes"].update(flexor=[[0, 1]]),
    "window 7: command.hinge changes between": lambda d: d["windows"][7].update(commands=[1.0]),
    "finite": lambda d: d["windows"][3].update(stimulus=[float("nan"), 0.0]),
    "model_hash": lambda d: d["header"]["model_keys"].update(seed="1"),
}


@pytest.mark.parametrize("message", BAD_DOCUMENTS)
def test_bad_json_is_refused(stored, message):
    document = json.loads(as_json(stored))
    BAD_DOCUMENTS[message](document)
    Path("run.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=message):
        spikeloop.load("run.json")


def test_parts_merge_by_copying_and_runs_never_mix(stored):
    shutil.copytree(stored.path / "plant", "merged/plant")
    summary = spikeloop.load("merged").summary
    assert (summary["missing_parts"], summary["spike_digest"]) == (["flexor", "extensor"], None)
    shutil.copytree(stored.path, "merged", dirs_exist_ok=True)
    assert spikeloop.load("merged") == stored
    spikeloop.simulate(settings=HELD, duration_s=0.05, out="other")
    shutil.copytree("other/flexor", "merged/flexor", dirs_exist_ok=True)
    with pytest.raises(InputError, match="different runs"):
        spikeloop.load("merged")


def test_a_run_is_never_overwritten(stored):
    for command in ("sim", "run", "serve plant"):
        assert (
            "choose another --out" in cli(*command.split(), "--out", stored.path, status=2).stderr
        )
    assert spikeloop.load(stored.path) == stored


def test_opening_a_record_loads_no_numba(stored):
    code = (
        f"import sys, spikeloop; spikeloop.load({str(stored.path)!r}).summary; print(*sys.modules)"
    )
    assert "numba" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def use(path):
    """Either a clear refusal, or a record on which everything works."""
    try:
        record = spikeloop.load(path)
        json.dumps(record.summary)
        write_csv(record, io.StringIO())
        as_json(record)
    except InputError as error:
        return str(error)
    return repr(record)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=300)
@given(data=st.data())
def test_damaged_bytes(stored, tmp_path_factory, data):
    folder = shutil.copytree(stored.path, tmp_path_factory.mktemp("damaged") / "run")
    path = data.draw(st.sampled_from(sorted(p.relative_to(folder) for p in folder.glob("*/*"))))
    content = (folder / path).read_bytes()
    at = data.draw(st.integers(0, min(len(content), 128)) | st.integers(0, len(content)))
    noise = data.draw(st.binary(max_size=4))
    rest = data.draw(st.sampled_from([at, at + len(noise), len(content)]))
    (folder / path).write_bytes(content[:at] + noise + content[rest:])
    assert use(folder)


def places(value, prefix=()):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in list(keys)[: 2 if isinstance(value, list) else None]:
        if key not in ("recipe", "model_keys"):
            yield from places(value[key], (*prefix, key))
        yield *prefix, key


@pytest.mark.filterwarnings("ignore")
def test_every_field_with_a_strange_value(stored, tmp_path):
    document = json.loads(as_json(stored))
    del document["windows"][2:]
    text = json.dumps(document)
    for *parents, key in places(document):
        for strange in (None, -1, 2**52, 10**30, 1e308, "x", [], {}):
            owner = damaged = json.loads(text)
            for parent in parents:
                owner = owner[parent]
            owner[key] = strange
            Path("run.json").write_text(json.dumps(damaged))
            assert use("run.json")


def test_json_keeps_the_order_of_the_channels(stored):
    cli("export", stored.path, "-o", "run.json")
    assert [*spikeloop.load("run.json").header.channels] == ["flexor", "extensor"]


@pytest.mark.parametrize("command", ["export", "report"])
def test_an_output_never_replaces_its_record(stored, command):
    Path("run.json").write_text(as_json(stored))
    assert "the record itself" in cli(command, "run.json", "-o", "./run.json", status=2).stderr
    assert spikeloop.load("run.json") == stored


def test_a_note_that_nobody_holds_is_no_live_run(stored):
    shutil.copytree(stored.path, "run")
    Path("run/bus.json").write_text('{"addresses": {"plant": "ipc://old"}, "key_file": null}')
    assert "no run is going on" in cli("watch", "run", "--port=0", status=2).stderr
