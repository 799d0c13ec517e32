import contextlib
import io
import json
import os
import signal
import sys
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support.places import SMALL_MODEL, unavailable
from support.server import Server

from thoughtdag import InputError, Listener, ThoughtdagError
from thoughtdag.cli import main
from thoughtdag.common.threads import cores
from thoughtdag.engine.models import embedded, weights
from thoughtdag.engine.runtime import sampler

SLOW_FIXTURES = {"small_model", "postgres_server", "browser"}

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
if "PYTEST_XDIST_WORKER" in os.environ:  # llama.cpp's threads spin while they wait for one that has no core
    os.environ.setdefault("THOUGHTDAG_THREADS", "1")


def pytest_configure(config):
    """Many tests start Python. If it may not keep bytecode beside the source, each would compile its imports."""
    if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
        os.environ["PYTHONPYCACHEPREFIX"] = str(config.rootpath / ".pytest_cache" / "bytecode")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    return cores() + 1  # a third of the time goes on waiting for servers and subprocesses


def pytest_itemcollected(item):
    if not SLOW_FIXTURES.isdisjoint(getattr(item, "fixturenames", ())):
        item.add_marker("slow")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own folder and store, and cannot reach a model that the user has set up."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("THOUGHTDAG_", "OPENAI_", "OLLAMA_", "TEMPORAL_")) and name not in (
            "THOUGHTDAG_CACHE",
            "THOUGHTDAG_THREADS",
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("THOUGHTDAG_MODEL", "no model was chosen by this test")
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setattr(sampler, "FIRST_WAIT", 0.005)
    monkeypatch.setattr(embedded, "_MAX_TOKENS", 160)  # the small model often runs on


@pytest.fixture
def interruptible():
    """A shell starts a background job with SIGINT ignored, and children inherit that. A handler they do not."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def server(monkeypatch):
    """A scripted server on loopback, which is also the default model."""
    running = Server()
    monkeypatch.setenv("OPENAI_BASE_URL", running.url)
    monkeypatch.setenv("THOUGHTDAG_MODEL", "openai:scripted")
    yield running
    running.close()


@pytest.fixture(scope="session")
def small_model():
    """The real 135M model, for tests of the plumbing."""
    try:
        import xllamacpp  # noqa: F401

        _, repository, quantisation = SMALL_MODEL.split(":")
        weights.fetch(repository, quantisation, Listener())
    except (ImportError, ThoughtdagError) as error:
        unavailable(f"the small model cannot be had: {error}")
    return SMALL_MODEL


@pytest.fixture(scope="session")
def postgres_server():
    import psycopg

    from thoughtdag.cluster.local import LocalPostgres

    with made_in_a_folder(LocalPostgres) as server:
        try:
            server.start().wait_until_ready()
            # Nothing here need outlive the machine, and syncing a hundred databases takes long.
            with psycopg.connect(server.url, autocommit=True) as connection:
                connection.execute("ALTER SYSTEM SET fsync = off")
                connection.execute("SELECT pg_reload_conf()")
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def cluster(postgres_server):
    """PostgreSQL and Temporal on loopback, with no workers yet."""
    from thoughtdag.cluster.local import LocalCluster

    with made_in_a_folder(LocalCluster) as local:
        local.postgres, local.store = postgres_server, postgres_server.url
        try:
            local.temporal.start().wait_until_ready()
            yield local
        finally:
            for worker in local.workers:
                worker.stop()
            local.temporal.process.kill()


@contextlib.contextmanager
def made_in_a_folder(service):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # PostgreSQL may run as another user
        try:
            made = service(Path(folder))
        except InputError as error:
            unavailable(str(error))
        yield made


@pytest.fixture
def postgres(postgres_server):
    """The URL of a new, empty database."""
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(postgres_server.url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgres_server.url.rpartition('/')[0]}/{name}"


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the command in this process."""

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Ran(ended.value.code, *capsys.readouterr())

    return run
