"""The errors that a user is meant to read. Each message is one line that names the cause."""


class InputError(ValueError):
    """Bad input, found before anything starts. The command line exits with status 2."""


class ModelError(RuntimeError):
    """A neuron or a body failed while stepping. It stops the run on every node."""


class StartError(RuntimeError):
    """The services never began the run. The command line exits with status 3."""


class WorkerError(RuntimeError):
    """A sweep lost its workers. The command line exits with status 3."""


def missing_extra(need: str, extra: str) -> InputError:
    return InputError(
        f"{need}: in spikeloop's checkout, run `pip install '.[{extra}]'` "
        f"or `uv sync --inexact --extra {extra}`"
    )
