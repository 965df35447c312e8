"""Eyes and spheres in a recipe, and a user's table of directions."""

import re

import numpy as np
import pytest

import spikeloop
from spikeloop.errors import InputError
from spikeloop.recipe import load_recipe
from spikeloop.recipe.identity import model_keys

TABLE = "azimuth_deg,elevation_deg\n-12.5,3\n40,-7.25\n"


def with_table(folder, content):
    (folder / "eye.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    (folder / "eye.toml").write_text('base = "looming"\neyes.tip.columns_file = "eye.csv"\n')
    return load_recipe(folder / "eye.toml")


def test_eyes_follow_the_joints_channels_in_the_order_of_their_names():
    recipe = load_recipe("looming", {"eyes.back": {"evidence": "synthetic", "rings": 1}})
    expected = {"flexor": range(1), "extensor": range(1, 2), "back": range(2, 9)}
    assert recipe.channels == expected | {"tip": range(9, 136)}


def test_the_lattices_neighbours_are_a_spacing_apart():
    recipe = load_recipe("looming", {"eyes.tip.rings": 3, "eyes.tip.spacing_deg": 1})
    directions = np.array(recipe.eyes["tip"].directions)
    distances = np.sort(np.linalg.norm(directions - directions[:, np.newaxis], axis=2))
    np.testing.assert_allclose(distances[:, 1:4], 1, rtol=0.01)
    np.testing.assert_allclose(distances[:19, 1:7], 1, rtol=0.01)


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        "Left eye\n\nid;Elevation (°);Azimuth (deg)\na;3;−12,5\n;;\nb;-7,25;40\n",
        '# measured\n"azimuth_deg"\t"elevation_deg"\n-12.5°\t3\n# far\n4e1\t-7.25',
    ],
)
def test_a_table_is_read_as_people_save_it(tmp_path, content):
    assert with_table(tmp_path, content).eyes["tip"].directions == ((-12.5, 3), (40, -7.25))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,2\n3,4\n", "no header row names"),
        ("azimuth_rad,elevation_rad\n1,1\n", "no header row names"),
        ("azimuth_deg,elevation_deg\n", "it has 0 rows"),
        (TABLE + "1,nan\n", "line 4: elevation_deg should be a number from -90 to 90, not 'nan'"),
        (TABLE + "#N/A,1\n", "line 4: azimuth_deg"),
        (TABLE + "1\n", "line 4: elevation_deg"),
        (TABLE + "1,5,2,5\n", "line 4 has more cells"),
        (TABLE + "1,1\n" * 20_000, "an eye has 1 to 20000 columns"),
        (TABLE.encode("utf-16"), "not UTF-8"),
    ],
    ids=range(9),
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"eye.csv: .*{re.escape(message)}"):
        with_table(tmp_path, content)


def test_a_tables_columns_look_where_it_says(tmp_path):
    recipe = with_table(tmp_path, "azimuth_deg,elevation_deg\n90,0\n-90,0\n0,90\n")
    settings = {"spheres.ball.start_m": [0.2, 0.5, 0]}
    plant = spikeloop.simulate(recipe, settings, duration_s=0.001)["plant"]
    assert [plant[f"stimulus.tip.{column}"][0] for column in range(3)] == [1, 0, 0]


def test_the_optics_hash_follows_content_and_not_place(tmp_path):
    def optics(folder, table, settings=None):
        (tmp_path / folder).mkdir()
        return model_keys(load_recipe(with_table(tmp_path / folder, table), settings))["optics"]

    first = optics("a", TABLE)
    assert first == optics("b", TABLE, {"body.damping": 1})
    assert first != optics("c", TABLE + "0,0\n")
    assert first != optics("d", TABLE, {"spheres.ball.radius_m": 1})


def test_an_eyes_registration_has_its_own_evidence():
    measured = {f"{part}.evidence": "measured" for part in ("body", "motor", "sensors")}
    with pytest.raises(InputError, match=r"but eyes\.tip is synthetic$"):
        load_recipe("looming", {"mode": "biological", **measured})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"eyes.other.rings": 1}, "eyes.other.evidence is missing"),
        ({"eyes.flexor.evidence": "synthetic"}, "'flexor' can't name an eye"),
        ({"eyes.tip.frame": "head"}, "eyes.tip.frame: the body has no frame 'head'; it has pose"),
        ({"eyes.tip.rings": 30}, "wrap around the eye"),
        ({"eyes.tip.covered_hz": 1e9}, "over the limit of 100 spikes a window"),
        ({"spheres.ball.start_m": [1, 2]}, "spheres.ball.start_m: List should have at least 3"),
        ({"arm": "shuffled", "duration_s": float("inf")}, "needs a duration_s"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(InputError, match=re.escape(message)):
        spikeloop.simulate("looming", settings)
