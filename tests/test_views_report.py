"""The report and the page of the arms, as a browser shows them."""

import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import spikeloop
from browser import (
    MARKUP,
    assert_markup_stayed_text,
    colored,
    expect,
    figure,
    ink,
    open_file,
    pixels,
    plotted_range,
    seek,
    settle,
    show,
    verdict,
    zoom,
)
from spikeloop.records import Outcome, Part
from spikeloop.views import detail
from spikeloop.views.arms import write_comparison
from spikeloop.views.layout import PALETTE
from spikeloop.views.packing import LEVELS, pack

ALARM, LOST = "#d1202f", "#8a93a3"


@pytest.fixture(scope="module")
def joint():
    return spikeloop.simulate()


def with_header(part, **changes):
    manifest = replace(part.manifest, header=replace(part.manifest.header, **changes))
    return replace(part, manifest=manifest)


def test_the_report_is_small_and_complete_and_asks_for_nothing(page, joint):
    requests = []
    page.on("request", lambda request: requests.append(request.url.partition(":")[0]))
    show(page, joint)
    assert Path("report.html").stat().st_size < 3e6
    assert [scheme for scheme in requests if scheme != "data"] == ["file"]
    expect(verdict(page, "Outcome")).to_contain_text("completed30,000 windows, 30 s")
    expect(verdict(page, "Rhythm")).to_contain_text(f"{joint.summary['frequency_hz']:.3f} Hz")
    expect(verdict(page, "Evidence")).to_contain_text("supports no biological claim")
    for title in ("Body", "Phase portrait", "Angle", "Activation", "Voltage", "Spikes"):
        assert len(ink(figure(page, title))) > 500, title
    expect(page.locator(".wiring .name")).to_have_text(
        ["flexor", "extensor"] * 2 + ["hinge", "joint"]
    )
    expect(page.locator(".wiring .inhibitory")).to_have_count(2)
    expect(page.locator(".parameters")).to_contain_text("peer.g_spike0.2")


def test_the_body_and_the_readings_follow_the_scrubber(page, joint):
    show(page, joint)
    for time_s in (12, 13.1):
        seek(page, time_s)
        window = round(time_s * 1000) - 1
        angle_deg = math.degrees(joint.angle_rad[window])
        readings = (figure(page, title).locator("output") for title in ("Angle", "Voltage"))
        shown = [float(reading.inner_text().replace("−", "-")) for reading in readings]
        assert shown == pytest.approx([angle_deg, joint["flexor"]["voltage_mv"][window]], abs=0.1)
        arm = np.argwhere(colored(pixels(figure(page, "Body")), "#bac8da", 20))
        down, right = np.linalg.svd(arm - arm.mean(axis=0), full_matrices=False)[2][0]
        assert math.degrees(math.atan2(right, down)) % 180 == pytest.approx(angle_deg, abs=2)


def test_play_runs_to_the_end_and_stops(page, joint):
    show(page, joint)
    seek(page, 29.7)
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".clock")).to_have_text("30.000 s")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_dragging_zooms_and_clicking_seeks(page, joint):
    show(page, joint)
    box = figure(page, "Angle").locator(".u-over").bounding_box()
    x, y = (box["x"] + box["width"] * np.array([0.2, 0.4, 0.5])).tolist(), box["y"] + 20
    page.mouse.move(x[0], y)
    page.mouse.down()
    page.mouse.move(x[1], y, steps=3)
    page.mouse.up()
    assert plotted_range(page) == pytest.approx([6, 12], abs=0.1)
    page.mouse.click(x[2], y)
    settle(page)
    assert float(page.locator(".clock").inner_text()[:-2]) == pytest.approx(9, abs=0.1)
    page.mouse.dblclick(x[1], y)
    assert plotted_range(page) == [0, 30]


def test_zooming_in_shows_each_spike_at_its_neural_step(page, joint):
    spikes = joint["flexor"].spikes
    times_s = spikes[:, 0] / 1e3 + spikes[:, 1] * 25e-6
    from_s = round(times_s[2000] - 0.02, 4) + 1e-5  # No spike is on an edge.
    show(page, joint)
    zoom(page, from_s, from_s + 0.04)
    row = colored(pixels(figure(page, "Spikes")), PALETTE[0])[10]
    expected = (times_s[(times_s > from_s) & (times_s < from_s + 0.04)] - from_s) / 0.04 * len(row)
    assert len(expected) > 3
    assert np.flatnonzero(row) == pytest.approx(expected, abs=1.5)


@pytest.mark.parametrize("room_for_misses", [1000, 3])
def test_a_reduced_report_hides_no_missed_deadline(page, joint, monkeypatch, room_for_misses):
    monkeypatch.setattr(detail, "LINE_VALUES", 5000)
    monkeypatch.setattr(detail, "MISSES", room_for_misses * 100)
    late = {
        "flexor": [0, 7001, 29_999],
        "extensor": [],
        "plant": [*range(15_000, 16_000, 2), 20_011],
    }
    parts = {}
    for node, part in joint.parts.items():
        timing = np.full((joint.windows, 4), 50, np.float32)
        timing[late[node], 0] = 951
        timing[25_000 : 25_001 if node == "extensor" else 0] = np.nan
        parts[node] = with_header(replace(part, timing=timing), pacing="paced")
    show(page, spikeloop.Run(parts))
    expect(verdict(page, "Deadlines")).to_contain_text("504 missed")
    expect(verdict(page, "Deadlines")).to_contain_text("was lost")
    expect(page.locator(".remarks")).to_contain_text("Curves keep the extremes")
    for place, windows in enumerate(late.values()):
        marked = colored(pixels(figure(page, "Finish", place)), ALARM)[2]
        expected = np.array(windows, int) * len(marked) // joint.windows
        assert all(marked[max(0, x - 1) : x + 2].any() for x in expected)
        assert all(np.abs(expected - x).min() <= 10 for x in np.flatnonzero(marked))
    assert colored(pixels(figure(page, "Finish", 1)), LOST)[2].any()


def test_names_stay_text(page, joint):
    recipe = json.loads(json.dumps(joint.header.recipe).replace("hinge", json.dumps(MARKUP)[1:-1]))
    changes = {"name": MARKUP, "arm": MARKUP, "evidence": {MARKUP: MARKUP}, "recipe": recipe}
    parts = {
        node: with_header(part.between(0, 100), **changes) for node, part in joint.parts.items()
    }
    parts["flexor"].manifest.outcome = Outcome(MARKUP, MARKUP, MARKUP)
    record = spikeloop.Run(parts)
    show(page, record)
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(verdict(page, "Outcome")).to_contain_text(MARKUP)
    assert_markup_stayed_text(page)

    write_comparison({MARKUP: record}, [MARKUP], Path("arms.html"))
    open_file(page, Path("arms.html"))
    expect(page.locator(".notes li")).to_have_text([MARKUP])
    assert_markup_stayed_text(page)


def external(part):
    manifest = replace(part.manifest, columns=[], description={}, external=True)
    return Part(manifest, part.state[:, :0], part.spikes, None)


def diverged(part):
    state = part.state.copy()
    state[50:60], state[70], state[80] = np.nan, np.inf, -1e308
    return replace(part, state=state)


ODD_PARTS = {
    "no windows": (lambda part: part.between(0, 0), "0 windows"),
    "one window": (lambda part: part.between(0, 1), "the windows from 1 on are missing"),
    "no plant": (lambda part: part.manifest.node != "plant" and part, "the parts of plant"),
    "only a plant": (lambda part: part.manifest.node == "plant" and part, "flexor, extensor"),
    "all external": (external, "no state of the plant"),
    "not finite": (diverged, "100 windows"),
    "another recipe": (
        lambda part: with_header(part, recipe={"controllers": [1], "motor": {"x": math.nan}}),
        "The wiring can't be read",
    ),
    "impossible channels": (
        lambda part: with_header(part, channels={"__proto__": (5, -3), "far": (0, 2**60)}),
        "100 windows",
    ),
}


@pytest.mark.parametrize("case", ODD_PARTS)
def test_odd_records_are_shown(page, joint, case):
    change, text = ODD_PARTS[case]
    changed = {node: change(part.between(0, 100)) for node, part in joint.parts.items()}
    show(page, spikeloop.Run({node: part for node, part in changed.items() if part}))
    page.get_by_role("button", name="Zoom in").click()
    page.get_by_role("button", name="Play").click()
    settle(page)
    expect(page.locator("main")).to_contain_text(text)


def test_a_large_population_is_thinned_and_says_so(page, monkeypatch):
    monkeypatch.setattr(detail, "SPIKES", 5000)
    record = spikeloop.simulate("joint", {"controllers.flexor.neurons": 2000}, duration_s=0.1)
    show(page, record)
    spikes = figure(page, "Spikes")
    expect(spikes).to_contain_text("flexor: 1 unit in")
    expect(spikes).to_contain_text("2,000 units")
    assert colored(pixels(spikes), PALETTE[0]).any(axis=1).sum() > 50


def test_the_arms_are_compared_at_one_moment(page):
    arms = ("intact", "disconnected")
    records = {arm: spikeloop.simulate("joint", {"arm": arm}, duration_s=3) for arm in arms}
    write_comparison(records, ["They part in window 5."], Path("arms.html"))
    open_file(page, Path("arms.html"))
    seek(page, 1.5)
    expect(page.locator("tbody th")).to_have_text(list(arms))
    expect(page.locator(".notes")).to_have_text("They part in window 5.")
    expect(page.locator("header")).to_contain_text("supports no biological claim")
    shown = map(float, figure(page, "Angle").locator("output").all_inner_texts())
    angles_deg = [math.degrees(record.angle_rad[1499]) for record in records.values()]
    assert list(shown) == pytest.approx(angles_deg, abs=0.1)
    heights = [ink(figure(page, "Body", place))[:, 0].mean() for place in range(2)]
    assert heights[1] < heights[0] - 20  # Without feedback, the arm is up at its stop.


def test_arrays_reach_the_page_intact(page, joint):
    show(page, spikeloop.Run({"flexor": joint["flexor"].between(0, 0)}))
    random = np.random.default_rng(0)
    integers = np.array([random.integers(-(2**40), 2**40, 50), np.arange(50)])
    reals = random.normal(size=(3, 50)) * [[1e-9], [1e6], [0]]
    reals[0, 7] = np.nan
    whole, real = page.evaluate(
        """async (text) => (await (await import("unpack.js")).unpack(text))
             .map((array) => array.map((row) => [...row]))""",
        pack([integers, reals]),
    )
    assert whole == integers.tolist()
    for sent, received in zip(reals, real, strict=True):
        step = (np.nanmax(sent) - np.nanmin(sent)) / LEVELS
        np.testing.assert_allclose(received, sent, rtol=0, atol=0.51 * step)
