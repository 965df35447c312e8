"""The animations of bodies and eyes, as a browser shows them."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

import spikeloop
from browser import (
    colored,
    expect,
    figure,
    ink,
    pixels,
    seek,
    show,
)
from support import needs


def with_shapes(record, shapes):
    plant = record["plant"]
    manifest = replace(plant.manifest, description=plant.manifest.description | {"shapes": shapes})
    return spikeloop.Run(record.parts | {"plant": replace(plant, manifest=manifest)})


def test_a_body_without_readable_shapes_gets_a_needle(page):
    lost_frame = {"type": "hull", "role": "body", "frame": "nowhere", "vertices": [[0, 0, 0]]}
    show(page, with_shapes(spikeloop.simulate(duration_s=12), [lost_frame, {"type": "teapot"}, 7]))
    body = figure(page, "Body")
    expect(body).to_contain_text("hinge, as a needle; shapes that can't be drawn: 3")
    level = ink(body)
    seek(page, 12)
    assert np.ptp(ink(body)[:, 0]) > 2 * np.ptp(level[:, 0])


def test_the_eye_darkens_on_the_side_of_the_sphere(page):
    show(page, spikeloop.simulate("looming", duration_s=7))
    eye = figure(page, "Eye")
    far = colored(pixels(eye), "#141a1f", 40)
    seek(page, 7)
    near = colored(pixels(eye), "#141a1f", 40)
    assert near.sum() > 5 * far.sum() + 100
    assert np.argwhere(near)[:, 1].mean() < 0.45 * near.shape[1]  # It passes on the left.
    assert len(ink(figure(page, "World"))) > 100


def test_a_soft_arms_paths_are_styled_by_kind_and_shaded_by_input(page):
    record = spikeloop.simulate("soft-arm-3d", duration_s=2)
    show(page, record)
    body, pressure = figure(page, "Body"), record["plant"]["command.chamber"]
    assert sorted(body.locator(".entry").all_inner_texts()) == [
        "passive",
        "pressure chamber",
        "tendon",
    ]
    strong = []
    for window in (pressure.argmin(), pressure.argmax()):
        seek(page, (window + 1) / 1000)
        strong.append(colored(pixels(body), "#0064b4", 80).sum())
        assert colored(pixels(body), "#00825f").sum() > 20  # The spring has no input.
    assert strong[1] > 200 + 10 * strong[0]


@pytest.mark.parametrize(("recipe", "extra"), [("joint-mujoco", "mujoco"), ("fly", "flygym")])
def test_a_3d_body_moves_and_turns(page, recipe, extra):
    needs(find_spec(extra), extra)
    show(page, spikeloop.simulate(recipe, duration_s=0.6))
    body = figure(page, "Body")
    first = pixels(body)
    assert (first[..., 3] == 255).sum() > 1500
    seek(page, 0.6)
    moved = pixels(body)
    body.locator("canvas").drag_to(body.locator("canvas"), source_position={"x": 20, "y": 20})
    for before, after in ((first, moved), (moved, pixels(body))):
        assert (before != after).any(axis=2).sum() > 1000
