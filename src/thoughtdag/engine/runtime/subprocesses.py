"""Running a subprocess with limits on time and output, and leaving none of its children behind."""

import asyncio
import contextlib
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from thoughtdag.common.strings import shorten
from thoughtdag.common.threads import in_thread

MOST_OUTPUT = 4 << 20
"""Bytes, on each of the two streams. A command that prints more is ended."""
_LOOK_EVERY = 0.1
# Its input closes when we die, however we die, and it then ends the command's process group.
_WATCHDOG = 'read -r group && { read -r released || kill -s KILL -- "-$group"; }'


@dataclass(frozen=True, slots=True)
class Finished:
    status: int
    """The exit status, or minus the signal that ended it."""
    stdout: bytes
    stderr: bytes
    ended_for: Literal["timeout", "output"] | None = None
    """Set if we ended it."""

    @property
    def signal_name(self) -> str | None:
        """The signal that ended it or, if it is a shell, a program that it was waiting for."""
        number = -self.status if self.status < 0 else self.status - 128
        return next((each.name for each in signal.Signals if each == number), None)

    @property
    def last_words(self) -> str:
        """The last lines of its standard error, or else of its output, as one short line."""
        tail = (self.stderr.strip() or self.stdout.strip())[-2000:].decode(errors="replace")
        return shorten(" ".join(tail.splitlines()[-3:])[-300:], 300)

    def describe(self, timeout: float = 0) -> str:
        """How it ended, with the end of what it printed."""
        if self.ended_for == "output":
            return f"printed more than {MOST_OUTPUT >> 20} MB"
        if self.ended_for == "timeout":
            how = f"timed out after {timeout:g} s"
        elif self.status < 0:
            how = f"was killed by {self.signal_name or f'signal {-self.status}'}"
        else:
            how = f"exited with status {self.status}" + (f" ({self.signal_name})" if self.signal_name else "")
        return f"{how}: {self.last_words}" if self.last_words else how


def split_command(line: str) -> list[str]:
    """The arguments in a command line, by this system's rules. Raises ValueError if its quotes do not match."""
    if sys.platform == "win32":
        import mslex

        return mslex.split(line, like_cmd=False)
    return shlex.split(line)


def join_command(*arguments: str) -> str:
    """A command line for a person to paste into this system's shell."""
    if sys.platform == "win32":
        import mslex

        return " ".join(map(mslex.quote, arguments))
    return shlex.join(arguments)


def in_shell(line: str) -> Sequence[str]:
    """What to give `run_command` for the system's shell to run a command line."""
    if sys.platform == "win32":
        # One string, which is passed on as it is: a list would get backslashes before quotes, unknown to cmd.
        return f'"{os.environ.get("COMSPEC", "cmd.exe")}" /d /s /c "{line}"'
    return ["/bin/sh", "-c", line]


async def run_command(
    arguments: Sequence[str],
    *,
    stdin: bytes = b"",
    timeout: float | None = None,  # noqa: ASYNC109
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> Finished:
    """Run a program, with no shell. Raises OSError if it cannot be started.

    Its whole process group ends when it does, at the timeout, on cancellation, and if this process is killed.
    """
    # Files, not pipes: a child that keeps a pipe open, or never reads one, would hang us.
    with tempfile.TemporaryFile() as fed, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        fed.write(stdin)
        fed.seek(0)
        variables = None if environment is None else os.environ | dict(environment)
        with _process_group(arguments, (fed, out, err), folder, variables) as process:
            ended_for = await _watch(process, (out, err), timeout)
        return Finished(process.returncode, _read(out), _read(err), ended_for)


async def _watch(
    process: subprocess.Popen[bytes], outputs: Sequence[IO[bytes]], seconds: float | None
) -> Literal["timeout", "output"] | None:
    exited = asyncio.ensure_future(in_thread(process.wait))
    try:
        async with asyncio.timeout(seconds):
            while not exited.done():
                await asyncio.wait([exited], timeout=_LOOK_EVERY)
                if any(os.fstat(output.fileno()).st_size > MOST_OUTPUT for output in outputs):
                    return "output"
    except TimeoutError:
        return "timeout"
    finally:
        exited.cancel()
    return None


@contextlib.contextmanager
def _process_group(
    arguments: Sequence[str], streams: Sequence[IO[bytes]], folder: Path | None, variables: dict[str, str] | None
) -> Iterator[subprocess.Popen[bytes]]:
    def start(announce: Callable[[], object] | None = None) -> subprocess.Popen[bytes]:
        fed, out, err = streams
        return subprocess.Popen(
            arguments,
            stdin=fed,
            stdout=out,
            stderr=err,
            cwd=folder,
            env=variables,
            start_new_session=True,
            preexec_fn=announce,
        )

    if sys.platform == "win32":
        with start() as process:
            try:
                yield process
            finally:
                subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        return
    quiet = subprocess.DEVNULL
    watchdog = subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG], 0, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    )
    assert watchdog.stdin is not None
    pipe = watchdog.stdin.fileno()
    # The child gives its own id, since we could be killed just after starting it.
    # That write takes no lock, so it is safe between fork and exec.
    with watchdog, start(lambda: os.write(pipe, b"%d\n" % os.getpid())) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            watchdog.stdin.write(b"\n")


def _read(output: IO[bytes]) -> bytes:
    output.seek(0)
    return output.read(MOST_OUTPUT)
