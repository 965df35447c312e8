import numpy as np
import pytest

import spikeloop
from spikeloop.studies.rhythm import Rhythm, judge_rhythm, stop_arrivals
from spikeloop.studies.summary import rhythm_verdict
from support import reference_settings

TIME_S = np.arange(1, 30_001) / 1000


def judge(angle_rad):
    return judge_rhythm(1 + angle_rad, np.gradient(angle_rad), 1.0, 0.001)


def test_a_sine_is_steady():
    rhythm = judge(0.5 * np.sin(2 * np.pi * 0.7 * TIME_S))
    assert rhythm.steady
    assert rhythm.frequency_hz == pytest.approx(0.7, rel=1e-6)
    assert rhythm.excursion_deg == pytest.approx(np.degrees(1), rel=1e-5)


@pytest.mark.parametrize(
    "angle_rad",
    [
        np.sin(2 * np.pi * TIME_S * (1 + 0.002 * TIME_S)),
        np.sin(2 * np.pi * TIME_S) * np.exp(-0.01 * TIME_S),
        np.sin(2 * np.pi * TIME_S) + (TIME_S > 28) * 0.02 * np.sin(8 * np.pi * TIME_S),
    ],
    ids=["period drifts", "swing decays", "waveform changes"],
)
def test_a_changing_rhythm_is_not_steady(angle_rad):
    rhythm = judge(angle_rad)
    assert (rhythm.cycles, rhythm.steady) == (10, False)


def test_the_first_five_seconds_are_ignored():
    assert judge(np.sin(2 * np.pi * TIME_S) * (TIME_S < 4.9) - 0.1) == Rhythm()


def test_arrivals_count_once_however_long_the_stay():
    assert stop_arrivals(np.array([1.0, 2, 2, 2, 3, 4, 5, 5])) == 2


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"duration_s": 2}, "no rhythm"),
        ({"duration_s": 12}, "from only 3 of the 10 cycles"),
        (reference_settings("stops"), "arrivals at a stop"),
    ],
)
def test_verdicts(settings, words):
    assert words in rhythm_verdict(spikeloop.simulate(settings=settings).summary)
