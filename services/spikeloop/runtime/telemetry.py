"""What a service tells its observers: its part of the record, as it is written."""

from spikeloop.memory import Floats, Integers
from spikeloop.records import Manifest
from spikeloop.records.record import Timing
from spikeloop.runtime.endpoint import Endpoint
from spikeloop_protocol.messages import Batch, Description, encode


class Telemetry:
    def __init__(self, endpoint: Endpoint, manifest: Manifest) -> None:
        self._audience, self._send = endpoint.audience, endpoint.publisher.send
        self._manifest = manifest
        self._description = self._describe()  # Too slow to do when an observer arrives.

    def wanted(self) -> bool:
        self._audience.update()
        if self._audience.newcomer:
            self._audience.newcomer = False
            self._send(self._description)
        return self._audience.listening

    def publish(self, first_window: int, state: Floats, spikes: Integers, timing: Timing) -> None:
        if self._audience.listening and len(state):
            arrays = state.tobytes(), spikes.tobytes(), timing.tobytes()
            run_id, node = self._manifest.header.run_id, self._manifest.node
            self._send(encode(Batch(run_id, node, first_window, *arrays)))

    def publish_outcome(self) -> None:
        self._send(self._describe())

    def _describe(self) -> bytes:
        manifest = self._manifest
        return encode(Description(manifest.header.run_id, manifest.node, manifest.to_json()))
