"""NeuroMechFly on the ground."""

import sys
from importlib import metadata
from types import SimpleNamespace

import numpy as np
import pytest

import spikeloop
from body_support import assert_replays, needs_extra_of
from spikeloop.errors import InputError
from spikeloop.recipe import load_recipe

# The sphere is already near, so that short runs see a response.
NEAR = {"spheres.ball.start_m": [0.014, 0.002, 0.01], "duration_s": 0.2}
ARMS = {
    "intact": {},
    "disconnected": {},
    "shuffled": {},
    "silenced": {"silenced": ["left", "right"]},
}
MASS_KG = 1.02e-6  # A fly of about a milligram: the sum of NeuroMechFly's segments.


def contact_forces(plant):
    return np.array([plant[it] for it in plant.manifest.columns if it.startswith("contact.")])


@pytest.fixture(scope="module")
def arms(tmp_path_factory):
    needs_extra_of("fly")
    folder = tmp_path_factory.mktemp("fly")
    return {
        arm: spikeloop.simulate("fly", NEAR | {"arm": arm} | more, out=folder / arm)
        for arm, more in ARMS.items()
    }


def test_it_runs_all_five_arms(arms):
    assert all(record.outcome.reason == "completed" for record in arms.values())
    assert len({record.spike_digest for record in arms.values()}) == 4
    assert_replays(arms["intact"].path)


def test_the_looming_sphere_makes_it_rise_on_its_legs(arms):
    intact, silenced = (arms[arm]["plant"]["pose.z"] for arm in ("intact", "silenced"))
    assert intact.max() - intact[0] > 1e-4
    assert np.ptp(silenced) < 1e-7
    assert 0.9e-3 < silenced[0] < 1.3e-3


@pytest.mark.parametrize("tarsi", ["rigid", "flexible"])
def test_its_contact_forces_at_rest_sum_to_its_weight(tarsi):
    needs_extra_of("fly")
    from spikeloop.bodies.fly import Fly

    recipe = load_recipe("fly", {"body.tarsi": tarsi, "duration_s": 0.1})
    mass_kg = Fly([recipe]).model.body_mass.sum() / 1000
    assert mass_kg == pytest.approx(MASS_KG, rel=0.05)
    record = spikeloop.simulate(recipe)
    assert not len(record["left"].spikes) + len(record["right"].spikes)
    forces = contact_forces(record["plant"])
    np.testing.assert_allclose(forces.sum(axis=0), mass_kg * 9.81, rtol=1e-3)
    assert np.count_nonzero(forces[:, -1]) >= 4


def test_it_supports_no_biological_claim():
    with pytest.raises(InputError, match=r"body is engineered, eyes\.left is engineered"):
        spikeloop.simulate("fly", {"mode": "biological"})


def test_an_older_python_is_named_as_the_cause(monkeypatch):
    body = load_recipe("fly").body
    monkeypatch.setattr("spikeloop.recipe.fly.sys", SimpleNamespace(version_info=(3, 10, 1)))
    with pytest.raises(InputError, match=r"needs Python 3\.12 or newer; this is Python 3\.10"):
        body.included_files()


@pytest.mark.skipif(sys.version_info < (3, 12), reason="Python is refused first")
def test_the_first_flygym_is_refused(monkeypatch):
    monkeypatch.setattr(metadata, "distribution", lambda name: SimpleNamespace(version="1.2.1"))
    with pytest.raises(InputError, match=r"needs FlyGym 2, not 1\.2\.1"):
        load_recipe("fly").body.included_files()
