"""Who listens to whom, from a record's recipe. That is plain data, so it may be anything."""

from pydantic import BaseModel, FiniteFloat, ValidationError

from spikeloop.records import Header


class Synapse(BaseModel):
    kind: str
    g_spike: FiniteFloat
    tau_ms: FiniteFloat


class Controller(BaseModel):
    neurons: int
    inputs: dict[str, list[str]]


class Actuator(BaseModel):
    unit: str
    gains: dict[str, FiniteFloat]


class Motor(BaseModel):
    actuators: dict[str, Actuator]


class Body(BaseModel):
    model: str


class Wiring(BaseModel):
    arm: str
    silenced: list[str]
    synapses: dict[str, Synapse]
    controllers: dict[str, Controller]
    motor: Motor
    body: Body


def read_wiring(header: Header) -> Wiring | None:
    try:
        return Wiring.model_validate(header.recipe)
    except ValidationError:
        return None
