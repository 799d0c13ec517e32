"""Start a whole cluster on loopback, for trying it out: PostgreSQL, Temporal's dev server, and workers."""

import contextlib
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from thoughtdag.errors import InputError, ThoughtdagError

HOST = "127.0.0.1"
_STARTS_WITHIN = 90


class Service:
    """A program that we start and stop, with its output in a log."""

    def __init__(
        self, command: list[str], log: Path, is_ready: Callable[[], bool], ends_on: int = signal.SIGTERM, **user: Any
    ) -> None:
        self._command, self.log, self._is_ready, self._ends_on, self._user = command, log, is_ready, ends_on, user
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> "Service":
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **self._user
            )
        return self

    def wait_until_ready(self) -> "Service":
        deadline = time.monotonic() + _STARTS_WITHIN
        while not self._is_ready():
            if not self.is_running or time.monotonic() > deadline:
                raise ThoughtdagError(f"{Path(self._command[0]).name} did not start. {self.last_words()}")
            time.sleep(0.1)
        return self

    @property
    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def last_words(self) -> str:
        return f"{self.log} ends: " + " ".join(self.log.read_text(errors="replace").splitlines()[-2:])

    def stop(self) -> None:
        if self.process is not None:
            self.process.send_signal(self._ends_on)
            try:
                self.process.wait(30)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()


class LocalPostgres(Service):
    """A PostgreSQL server on this machine. Its data, port and password are kept in the folder."""

    def __init__(self, folder: Path) -> None:
        self._programs = _postgres_programs()
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder = folder.resolve()
        password = _remembered(folder / "password", lambda: secrets.token_hex(16))
        port = _remembered(folder / "postgres.port", _free_port)
        self.url = f"postgresql://thoughtdag:{password}@{HOST}:{port}/postgres"
        # PostgreSQL refuses to run as root.
        user: dict[str, Any] = {"user": "nobody", "cwd": "/"} if os.name == "posix" and not os.geteuid() else {}
        super().__init__(
            [f"{self._programs}/postgres", "-D", f"{folder}/postgres", "-h", HOST, "-p", port, "-k", ""],
            folder / "postgres.log",
            lambda: _succeeds(f"{self._programs}/pg_isready", "-h", HOST, "-p", port),
            signal.SIGINT,
            **user,
        )

    def start(self) -> Service:
        if not (self._folder / "postgres" / "PG_VERSION").exists():
            self._create_database(self._folder / "postgres")
        return super().start()

    def _create_database(self, data: Path) -> None:
        data.mkdir(0o700, exist_ok=True)
        if self._user:
            for path in (data, self._folder / "password"):
                shutil.chown(path, self._user["user"])
        options = ["-U", "thoughtdag", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale"]
        command = [f"{self._programs}/initdb", "-D", str(data), "--pwfile", f"{self._folder}/password", *options]
        made = subprocess.run(command, capture_output=True, text=True, **self._user)
        if made.returncode:
            hint = " As root, choose a --folder that other users can enter." if self._user else ""
            raise ThoughtdagError(f"PostgreSQL cannot create its files: {made.stderr.strip()}{hint}")


class LocalCluster:
    """A cluster on this machine. Its data and ports are kept in the folder, so it can be restarted."""

    def __init__(self, folder: Path) -> None:
        temporal, self.postgres = _temporal_program(), LocalPostgres(folder)
        self._folder = folder = folder.resolve()
        port = _remembered(folder / "temporal.port", _free_port)
        self.store, self.address = self.postgres.url, f"{HOST}:{port}"
        dev_server = ["server", "start-dev", "--headless", "--ip", HOST, "--port", port]
        self.temporal = Service(
            [temporal, *dev_server, "--db-filename", f"{folder}/temporal.db"],
            folder / "temporal.log",
            lambda: "Server:" in (folder / "temporal.log").read_text(errors="replace"),
            signal.SIGINT,
        )
        self.workers: list[Service] = []

    @contextlib.contextmanager
    def running(self) -> Iterator["LocalCluster"]:
        try:
            self.temporal.start()
            self.postgres.start().wait_until_ready()
            self.temporal.wait_until_ready()
            yield self
        finally:
            for service in (*self.workers, self.temporal, self.postgres):
                service.stop()

    def add_worker(self, *flags: str, store: str | None = None) -> Service:
        log = self._folder / f"worker-{len(self.workers) + 1}.log"
        command = [sys.executable, "-m", "thoughtdag", "worker", "--temporal", self.address, *flags]
        # Not on the command line, where every user of the machine could read the password.
        environment = os.environ | {"THOUGHTDAG_STORE": store or self.store}
        self.workers.append(Service(command, log, lambda: "Working on" in log.read_text(), env=environment).start())
        return self.workers[-1]


def _postgres_programs() -> Path:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    if not (found := shutil.which("initdb") or (debian and debian[-1])):
        raise InputError("A local cluster needs PostgreSQL's server. Install it, as with `apt install postgresql`.")
    return Path(found).resolve().parent


def _temporal_program() -> str:
    if not (found := shutil.which("temporal")):
        raise InputError("A local cluster needs the `temporal` command. conda-forge has it, as temporalio-cli.")
    return found


def _remembered(file: Path, choose: Callable[[], str]) -> str:
    if not file.exists():
        file.touch(0o600)
        file.write_text(choose())
    return file.read_text()


def _free_port() -> str:
    with socket.create_server((HOST, 0)) as listener:
        return str(listener.getsockname()[1])


def _succeeds(*command: str) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0
