"""The signals that ask a process to stop."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Signalled(SystemExit):
    def __init__(self, number: int) -> None:
        super().__init__(128 + number)
        self.number = number


def stop_signals() -> list[signal.Signals]:
    """Under nohup, a hang-up stays ignored."""
    ignored = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    return [number for number in STOP_SIGNALS if not (ignored and number == signal.SIGHUP)]


def on_stop_signal(handler: Callable[[int], object]) -> None:
    for number in stop_signals():
        signal.signal(number, lambda received, _frame: handler(received))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)  # The launcher starts us blocked.


def exit_at_once(number: int) -> None:
    """While there is nothing to save. An exception could be swallowed in an import or by numba."""
    os._exit(128 + number)


@contextmanager
def interruptible() -> Iterator[None]:
    """Within this, the first stop signal raises Signalled, and the rest let the clean-up finish."""

    def raise_once(number: int) -> None:
        on_stop_signal(lambda _: None)
        raise Signalled(number)

    on_stop_signal(raise_once)
    try:
        yield
    finally:
        on_stop_signal(exit_at_once)
