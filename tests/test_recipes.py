"""A recipe means what the user typed, or is refused in one line before anything starts."""

import re
import sys
from pathlib import Path

import pytest

from spikeloop import InputError, load_recipe
from spikeloop.recipe.identity import model_keys
from spikeloop.recipe.loading import built_in_names, parse_setting
from spikeloop.recipe.printing import recipe_toml
from support import CHECKOUT, cli

HEAVIER = "duration_s = 2\n[body]\ntip_mass_kg = 1\n"


def saved(content, name="mine.toml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@pytest.mark.parametrize("name", built_in_names())
def test_a_printed_recipe_loads_back(name):
    recipe = load_recipe(name)
    assert load_recipe(saved(recipe_toml(recipe))) == recipe


def test_a_recipe_of_version_1_loads():
    stored = load_recipe(CHECKOUT / "tests/data/records/version1.toml")
    assert model_keys(stored).items() <= model_keys(load_recipe()).items()


def test_a_file_saved_on_windows_is_the_same_recipe():
    windows = load_recipe(saved(HEAVIER.replace("\n", "\r\n").encode("utf-8-sig")))
    typed = load_recipe(settings={"duration_s": 2.0, "body.tip_mass_kg": 1.0})
    assert model_keys(windows) == model_keys(typed)


def test_one_is_one_point_zero_in_a_controller_too():
    whole, real = (load_recipe(settings={"controllers.flexor.neuron.g_k": g}) for g in (8, 8.0))
    assert model_keys(whole) == model_keys(real)


def test_a_base_is_relative_to_its_recipe():
    saved(HEAVIER, "lab/heavy.toml")
    recipe = load_recipe(saved('base = "heavy.toml"\nseed = 3.0', "lab/mine.toml"))
    assert (recipe.seed, recipe.body.tip_mass_kg, recipe.body.length_m) == (3, 1.0, 0.2)


def test_addresses_and_limits_are_not_part_of_the_model():
    elsewhere = load_recipe(settings={"bus.plant": "tcp://127.0.0.1:5000", "timing.max_lag_ms": 5})
    assert model_keys(elsewhere) == model_keys(load_recipe())


@pytest.mark.parametrize(
    ("text", "value"),
    [("a=.5", 0.5), ("a = inf", float("inf")), ("a=sleep", "sleep"), ('a=["x"]', ["x"])],
)
def test_settings_as_typed_in_a_shell(text, value):
    assert parse_setting(text) == ("a", value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[body]\ndampng = 1", "unknown key body.dampng; did you mean body.damping?"),
        ("g_tonic = 1", "did you mean drive.g_tonic?"),
        ("[controllers.flexr]\ng_start = 1", "did you mean controllers.flexor?"),
        ('drive.g_tonic = "high"', "drive.g_tonic: should be a valid number, not 'high'"),
        ("drive.g_tonic = true", "drive.g_tonic: should be a valid number"),
        ("drive.g_tonic = nan", "drive.g_tonic: should be a finite number"),
        ("duration_s = nan", "duration_s: should be greater than 0"),
        ("muscles.tau_ms = 0", "muscles.tau_ms: should be greater than 0"),
        ("clock.window_us = 1010", "window_us = 1010 is not a multiple of neural_us = 25"),
        ("duration_s = 0.0015", "duration_s = 0.0015 is not a multiple of clock.window_us"),
        ("controllers.flexor.neurons = 100000", "less than or equal to 65536"),
        ('controllers.flexor.inputs.peer = "extensr"', "did you mean 'extensor'?"),
        ('body.evidence = "guessed"', "body.evidence: should be 'measured'"),
        ('silenced = ["flexor"]', 'when arm = "silenced"'),
        ('arm = "shuffled"\nduration_s = inf', "needs a duration_s"),
        ('neuron.model = "nowhere:Neuron"', "cannot load nowhere:Neuron"),
        ('neuron.model = {a = "b:C"}', "model should be a name or module:Class"),
        ('bus.key_file = "~nobody-at-all/key"\nseed = -1', "seed: should be greater"),
        ("version = 2", "recipe version 2 is unknown"),
        ('base = "mine.toml"', "is it a base of itself?"),
        ('base = "gone.toml"', "gone.toml: no such file"),
        ("[body\n", "broken TOML"),
        ("seed = 1".encode("utf-16"), "not UTF-8"),
        pytest.param("#" * 2_000_000, "over the limit", id="huge"),
        pytest.param("a = " + "[" * 5000, "broken TOML", id="deep"),
    ],
)
def test_a_bad_recipe_is_refused_by_name(content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_recipe(saved(content))


@pytest.mark.parametrize("command", ["run", "sim", "serve plant", "recipe"])
def test_a_mistake_gets_one_line_and_starts_nothing(command):
    result = cli(*command.split(), "--set", "body.dampng=1", status=2)
    assert result.stderr == "error: unknown key body.dampng; did you mean body.damping?\n"
    assert not Path("runs").exists()


@pytest.mark.parametrize("arguments", [["--help"], ["run", "soft-arm", "--set=seed=-1"]])
def test_help_and_mistakes_load_no_numba(arguments, start):
    process = start(*arguments, program=[sys.executable, "-X", "importtime", "-m", "spikeloop"])
    process.wait()
    assert "typer" in process.output
    assert "numba" not in process.output
