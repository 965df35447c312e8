"""`spikeloop watch`, with real services and a real browser."""

import re
import signal
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from itertools import islice
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
import zmq

import spikeloop
from browser import (
    MARKUP,
    assert_markup_stayed_text,
    expect,
    figure,
    pixels,
    seek,
    settle,
    verdict,
)
from spikeloop.runtime.bus import bus_of
from spikeloop.views import feed
from spikeloop_protocol.link import Publisher
from spikeloop_protocol.messages import TELEMETRY, Batch, Description, encode
from support import (
    PATIENT,
    as_options,
    assert_matches_reference,
    cli,
    recorded_windows,
    wait_until,
)

HELD = PATIENT | {"timing.observers": ["watch"], "timing.wait": "sleep"}


@pytest.fixture
def watch(start):
    def watch(*arguments):
        process = start("watch", "--port=0", *arguments)
        wait_until(lambda: process.output.endswith("\n"))
        process.url = process.output.strip()
        return process

    return watch


def test_it_follows_one_run_after_another(page, start, watch):
    watcher = watch()
    page.goto(watcher.url)
    expect(page.locator("header")).to_contain_text("Waiting for a run")
    for out, name in (("first", MARKUP), ("second", "again")):
        start("run", "--out", out, "--duration=1", *as_options(HELD | {"name": name})).ends_with(0)
        record = spikeloop.load(out)
        expect(page.locator("h1")).to_have_text(name)
        expect(verdict(page, "Outcome")).to_contain_text("completed1,000 windows")
        expect(page.locator(".clock")).to_have_text("1.000 s")
        expect(page.locator(".notice:visible")).to_have_count(0)
        missed = record.summary["nodes"]["plant"]["missed"]
        expect(figure(page, "Finish", 2)).to_contain_text(f" {missed:,} missed")
        seek(page, 0.5)
        angle_deg = float(figure(page, "Angle").locator("output").inner_text())
        assert angle_deg == pytest.approx(np.degrees(record.angle_rad[499]), abs=0.02)
        assert (pixels(figure(page, "Body"))[..., 3] > 0).sum() > 500
        if name == MARKUP:
            assert_markup_stayed_text(page)
    watcher.send_signal(signal.SIGINT)
    watcher.ends_with(130)
    expect(page.locator(".offline")).to_be_visible()


def test_a_frozen_watch_changes_nothing_in_a_run(start, watch):
    run = start("run", "--out=run", "--duration=3", *as_options(HELD))
    wait_until(lambda: "The start waits" in run.output)
    watcher = watch("run")
    wait_until(lambda: recorded_windows("run"))
    watcher.send_signal(signal.SIGSTOP)
    run.ends_with(0)
    assert psutil.Process(watcher.pid).status() == psutil.STATUS_STOPPED
    assert_matches_reference(spikeloop.load("run"), windows=3000)


def test_it_shows_what_it_did_not_see(page, watch):
    plant = spikeloop.simulate(duration_s=8)["plant"]
    manifest = replace(
        plant.manifest, header=replace(plant.manifest.header, pacing="paced"), outcome=None
    )
    sender = manifest.header.run_id, "plant"
    address = bus_of(spikeloop.load_recipe("joint")).addresses["plant"]
    with zmq.Context() as context, closing(Publisher(context, address, None)) as publisher:
        page.goto(watch().url)
        wait_until(lambda: (TELEMETRY, True) in [*publisher.subscriptions()])
        publisher.send(encode(Description(*sender, manifest.to_json())))
        for first, stop in ((0, 3000), (5000, 8000)):
            timing = np.full((stop - first, 4), 20, np.float32)
            arrays = plant.state[first:stop], plant.spikes_between(first, stop), timing
            publisher.send(encode(Batch(*sender, first, *(array.tobytes() for array in arrays))))
        expect(page.locator(".clock")).to_have_text("8.000 s")
    notice = page.locator("main .notice")
    expect(notice).to_contain_text(re.compile("flexor, extensor.*didn't see.*2,000 of plant"))
    expect(verdict(page, "Outcome")).to_contain_text("silent")
    settle(page)
    angle = pixels(figure(page, "Angle"))[..., 3]
    seen, unseen = (angle[:, int(angle.shape[1] * at) :][:, :100] for at in (0.1, 0.33))
    assert seen.min() == 0 < unseen.min()  # Shaded all over.
    seek(page, 4)
    expect(figure(page, "Angle").locator("output")).to_have_text("–")


def test_it_serves_on_loopback_and_only_under_its_own_names(watch):
    watcher = watch()
    port = urlsplit(watcher.url).port
    sockets = psutil.Process(watcher.pid).net_connections()
    assert [tuple(socket.laddr) for socket in sockets] == [("127.0.0.1", port)]

    def status(path, host):
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", path, headers={"Host": host})
            return connection.getresponse().status

    for path in ("/", "/events"):
        for host in (f"localhost:{port}", f"127.0.0.1:{port}", "[::1]:80"):
            assert status(path, host) == 200
        for host in (f"rebound.example:{port}", "localhost.example", "127.0.0.1.example", "[", ""):
            assert status(path, host) == 403
    assert status("/../page.py", "localhost") == 404
    assert "Address already in use" in cli("watch", f"--port={port}", status=2).stderr
    assert watcher.output == f"{watcher.url}\n"


def test_a_slow_reader_misses_old_messages_but_never_a_pinned_one(monkeypatch):
    monkeypatch.setattr(feed, "KEPT_MESSAGES", 3)
    flooded, brief = feed.Feed(), feed.Feed()
    for each, numbers in ((flooded, range(100)), (brief, range(97, 100))):
        each.pin("outline", "a run")
        for number in numbers:
            each.add("stretches", number)
    assert [*islice(flooded.read(), 4)] == [*islice(brief.read(), 4)]
