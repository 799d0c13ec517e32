"""A process run's event log, stored in the journal. It is both the audit log and the run's whole state.

A node's events are numbered, and the number is the key. So an answer, another answer and an expiry all compete
for the same entry, and the first write wins.
"""

from dataclasses import asdict, dataclass, field

from thoughtdag.common.strings import iso_time
from thoughtdag.engine.runtime.storage.store import Entry
from thoughtdag.graph import Json, codec
from thoughtdag.graph.values import as_json, digest
from thoughtdag.processes.definition import Process
from thoughtdag.processes.numbers import spellings_in, with_spellings

KIND = "process"
"""The `kind` of a process run, and of its events' entries."""
FORMAT = "thoughtdag.process"
VERSION = 3
"""Version 2 added types, owners, templates for people, corrections and spellings. Version 3 added what rules govern.

Earlier versions are read as they are.
"""
_TIMES = ("deadline", "retry_at")


@dataclass(frozen=True, slots=True)
class Event:
    """One entry in a process run's audit log.

    Attributes:
        event: What happened, such as "started", "done", "asked", "approved" or "failed".
        at: When, in seconds since the epoch.
        node: The node's id, or None for an event of the whole run.
        by: Who acted, or None if the run did.
        details: Further facts, such as the `output`, `error`, `comment` or `deadline`.

    Example:
        >>> run = processes.run("examples/expense.lagom.md", {"employee": "ana"}).run
        >>> done = processes.history(run)[2]
        >>> done.event, done.node, done.details["output"]
        ('done', 'look-up', 'design-lead')
    """

    event: str
    at: float
    node: str | None = None
    by: str | None = None
    details: dict[str, Json] = field(default_factory=dict)

    def to_json(self) -> Json:
        """The event as one flat dict, with its details, and with times in ISO 8601."""
        times = {name: iso_time(self.details[name]) for name in _TIMES if self.details.get(name) is not None}
        return {"at": iso_time(self.at), "event": self.event, "node": self.node, "by": self.by} | self.details | times


@dataclass(frozen=True, slots=True)
class Start:
    """The definition and settings that a run records when created, so that its id alone can resume it."""

    process: Process
    variables: dict[str, Json]
    at: float
    nonce: str
    """Makes idempotency keys differ from those of a run with the same id in another store."""
    folder: str
    tools: str | None
    notify: tuple[str, ...]
    model: str | None
    seed: int
    version: int = VERSION
    reply_options: dict[str, Json] = field(default_factory=dict)


def key(run: str, *what: Json) -> str:
    return digest(KIND, run, *what)


def start_entry(run: str, start: Start) -> Entry:
    return Entry(key(run, "start"), "process start", _stored(asdict(start)))


def read_start(value: Json) -> Start:
    return codec.decode(Start, _restored(value))


def event_entry(key: str, event: Event, **more: Json) -> Entry:
    return Entry(key, KIND, _stored(codec.encode(event) | more))


def read_event(value: Json) -> Event:
    return codec.decode(Event, _restored(value))


def _stored(fields: dict[str, Json]) -> Json:
    spellings = spellings_in(fields)
    return {"format": FORMAT, "version": VERSION} | fields | ({"spellings": spellings} if spellings else {})


def _restored(value: Json) -> Json:
    codec.check_format(value, FORMAT, VERSION)
    return with_spellings(as_json(value), value["spellings"]) if "spellings" in value else value
