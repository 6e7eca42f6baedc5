import os
import signal
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from sessrec.git import setup
from sessrec.service import catching_up
from tests.support import network
from tests.support.claude import Claude
from tests.support.machine import Machine
from tests.support.memory import Remembering

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A command that reads runs the same drain as the worker, which costs a Python for each turn and
# commit. In these folders, only a test with the mark `worker` has one.
_DRAINED_BY_READS = """audit backup cli commits config export filing git ingest journal layers
    notes query service sync web""".split()


def pytest_configure(config):
    if not hasattr(config, "workerinput"):  # Parallel workers inherit the namespace.
        network.isolate()


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """More than there are cores, since a test often waits for a lingering worker or a client."""
    cores = yield
    return cores + 2


@pytest.fixture(scope="session")
def template_repo(tmp_path_factory):
    maker = Machine(tmp_path_factory.mktemp("template"))
    with mock.patch.dict(os.environ, maker.env, clear=True):
        return maker.repo()


@pytest.fixture(autouse=True)
def machine(request, tmp_path, monkeypatch, template_repo):
    """Every test gets a scratch HOME and an environment built from nothing."""
    scratch, inherited = Machine(tmp_path.resolve(), template_repo), dict(os.environ)
    needs_a_worker = request.node.get_closest_marker("worker")
    if request.path.parent.name in _DRAINED_BY_READS and not needs_a_worker:
        scratch.start_no_worker()
    os.environ.clear()
    os.environ.update(scratch.env)
    monkeypatch.chdir(scratch.home)
    setup.version.cache_clear()
    # On a busy machine an ordinary drain can outlast a read's patience.
    monkeypatch.setattr(catching_up, "PATIENCE_SECONDS", 120)
    yield scratch
    try:
        if scratch.data.exists():
            scratch.wait_until_idle()
        log = scratch.data / "worker.log"
        assert ".py:" not in (log.read_text() if log.exists() else ""), "the worker hit a bug"
    finally:
        os.environ.clear()
        os.environ.update(inherited)


@pytest.fixture
def claude(machine):
    client = Claude(machine)
    yield client
    client.close()


@pytest.fixture(params=["system git", "git 2.54+"])
def either_git(request, machine):
    if request.param != "system git":
        machine.install("git")


@pytest.fixture
def old_git(machine):
    if setup.version() >= (2, 54):
        pytest.skip("this is about git before 2.54, and the system's is newer")


@pytest.fixture
def serve(machine):
    """Starts the reader, and returns its URL."""
    processes = []

    def start():
        processes.append(machine.spawn("browse", "--no-open"))
        return processes[-1].stdout.readline().strip()

    yield start
    for process in processes:
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=20)
        assert (process.returncode, "Traceback" in errors) == (0, False), errors


@pytest.fixture
def memory(machine):
    return Remembering(machine)
