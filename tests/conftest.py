import subprocess
import tempfile
from contextlib import suppress

import psutil
import pytest
from hypothesis import settings

from ros_support import ros as ros
from support import SPIKELOOP

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own working folder and its own default bus."""
    monkeypatch.chdir(tmp_path)
    with tempfile.TemporaryDirectory(prefix="t") as short:  # A socket's path must be short.
        monkeypatch.setenv("TMPDIR", short)
        monkeypatch.setattr(tempfile, "tempdir", short)
        yield


class Process(subprocess.Popen):
    """A command in the background, with its output in a file so that it never blocks."""

    def __init__(self, command, log, **options):
        self.log = log
        with log.open("w") as file:
            super().__init__(list(map(str, command)), stdout=file, stderr=file, **options)

    @property
    def output(self):
        return self.log.read_text()

    def ends_with(self, status, timeout_s=120):
        assert self.wait(timeout_s) == status, self.output
        assert "Traceback" not in self.output, self.output
        return self.output


@pytest.fixture
def start(isolated, tmp_path_factory):
    """`start("serve", "plant")` starts a command. What still runs at the test's end is killed."""
    processes, logs = [], tmp_path_factory.mktemp("logs")

    def start(*arguments, program=SPIKELOOP, **options):
        processes.append(Process([*program, *arguments], logs / str(len(processes)), **options))
        return processes[-1]

    yield start
    for process in processes:
        if process.poll() is None:
            for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()


@pytest.fixture(scope="module")
def browser():
    """Per module, because Playwright holds the event loop that asynchronous tests need."""
    from browser import chromium

    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A page in which any script error fails the test."""
    errors = []
    with browser.new_page(viewport={"width": 1280, "height": 900}) as page:
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: errors.append(error.stack[:500]))
        yield page
    assert not errors
