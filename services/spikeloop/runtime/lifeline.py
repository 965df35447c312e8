"""A socket between the launcher and each service, so that no service outlives it."""

import os
import signal
import threading
from contextlib import suppress

LIFELINE, RUN_ID = "SPIKELOOP_LIFELINE", "SPIKELOOP_RUN_ID"
_LAST_RESORT_S = 10


class Lifeline:
    """The service's end. However the launcher dies, the service gets a SIGTERM."""

    def __init__(self) -> None:
        self.run_id = os.environ.pop(RUN_ID)
        self._descriptor = int(os.environ.pop(LIFELINE))
        threading.Thread(target=self._watch, daemon=True).start()

    def report(self, problem: str) -> None:
        """Say why the service couldn't start. The launcher shows the first such line."""
        with suppress(OSError):
            os.write(self._descriptor, problem[:4000].encode())

    def _watch(self) -> None:
        with suppress(OSError):
            os.read(self._descriptor, 1)
        signal.alarm(_LAST_RESORT_S)  # Ends a service that is stuck in a user's model.
        os.kill(os.getpid(), signal.SIGTERM)


def lifeline() -> Lifeline | None:
    return Lifeline() if LIFELINE in os.environ else None
