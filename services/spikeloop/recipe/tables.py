"""The tables of a recipe that don't depend on a model."""

from typing import Any, Literal

from pydantic import model_validator

from spikeloop.recipe.section import EVIDENCE_HELP, REQUIRED, Evidence, Names, Section, Whole, key

MAX_NEURONS = 65_536
_SECOND_US = 1_000_000


class Clock(Section):
    neural_us: Whole = key(25, "neural step, µs", gt=0)
    window_us: Whole = key(1000, "body tick and frame period, µs", ge=10, le=_SECOND_US)
    control_us: Whole | None = key(
        None, "how long a command is held, µs; one window if unset", gt=0, le=_SECOND_US
    )
    latency_us: Whole = key(0, "from motor spike to muscle, µs", ge=0, le=_SECOND_US)

    @property
    def hold_us(self) -> int:
        return self.control_us or self.window_us

    @property
    def steps(self) -> int:
        """Neural steps in a window."""
        return self.window_us // self.neural_us

    @model_validator(mode="after")
    def _divides(self) -> "Clock":
        for name, value, unit_name, unit in (
            ("window_us", self.window_us, "neural_us", self.neural_us),
            ("control_us", self.hold_us, "window_us", self.window_us),
            ("latency_us", self.latency_us, "neural_us", self.neural_us),
        ):
            if value % unit:
                raise ValueError(f"{name} = {value} is not a multiple of {unit_name} = {unit}")
        return self


class Timing(Section):
    max_lag_ms: float = key(1000.0, "stop if a window can't start this soon, ms", gt=0, le=1e9)
    frame_timeout_s: float = key(10.0, "unpaced: the longest wait for a frame, s", gt=0, le=1e6)
    join_timeout_s: float = key(120.0, "the longest wait for peers to join, s", gt=0, le=1e6)
    wait: Literal["spin", "sleep"] = key("spin", "spin is punctual; sleep spares the CPU")
    observers: Names = key([], "hold the start until these observers are listening")


class Recording(Section):
    neurons: Whole = key(8, "how many neurons of each controller have their voltage kept", ge=1)
    eye_columns: Whole = key(128, "how many columns of each eye have their stimulus kept", ge=1)


class Drive(Section):
    g_tonic: float = key(0.04, "excitation after the start, µS", ge=0)
    start_ms: float = key(20.0, "how long each controller's g_start replaces it, ms", ge=0)


class Synapse(Section):
    kind: Literal["excitatory", "inhibitory"] = key(REQUIRED, "excitatory or inhibitory")
    g_spike: float = key(REQUIRED, "conductance added by a spike, µS", ge=0)
    tau_ms: float = key(REQUIRED, "decay time constant, ms", gt=0)


class Controller(Section):
    g_start: float = key(0.0, "excitation during drive.start_ms, µS", ge=0)
    neurons: Whole = key(1, "size of the population", ge=1, le=MAX_NEURONS)
    inputs: dict[str, Names] = key(REQUIRED, "per synapse: controllers, or plant.CHANNEL")
    neuron: dict[str, Any] = key({}, "what differs from [neuron] in this controller")
    spread: dict[str, float] = key({}, "per [neuron] key: relative deviation between neurons")


class Muscles(Section):
    increment: float = key(0.003, "activation added by a spike from each neuron", ge=0)
    tau_ms: float = key(80.0, "decay time constant of activation, ms", gt=0)
    max_effort: float = key(0.8, "command at full activation and gain 1, in its unit", ge=0)


class MappedActuator(Section):
    unit: str = key(REQUIRED, "the unit that the body declares for this actuator")
    gains: dict[str, float] = key(REQUIRED, "per controller: sign and strength of its muscle")
    offset: float = key(0.0, "added to the actuator's command at rest, in that unit")


class Motor(Section):
    evidence: Evidence = key(REQUIRED, EVIDENCE_HELP)
    actuators: dict[str, MappedActuator] = key(REQUIRED, "per actuator, or pattern of actuators")
    idle: Names = key([], "patterns of the other actuators, which keep their command at rest")


class Sensors(Section):
    evidence: Evidence = key(REQUIRED, EVIDENCE_HELP)
    joint: str | None = key(None, "the joint that is sensed and judged; the first if unset")
    center_rad: float | None = key(None, "middle of the dead band, rad; the start if unset")
    threshold_rad: float = key(0.25, "half the width of the dead band, rad", ge=0)
    interval_ms: float = key(10.0, "the least time between a channel's spikes, ms", ge=0)
