"""A run's events as entries of the journal. They are the audit log, and all of a run's state.

A node's events are numbered, and the number is the key. So an answer, another answer and an expiry all compete
for the same entry, and the first to be written stands.
"""

from dataclasses import asdict, dataclass, field

from thoughtdag.graph import Json, codec
from thoughtdag.graph.values import as_json, digest
from thoughtdag.processes.definition import Process
from thoughtdag.processes.numbers import spellings_in, with_spellings
from thoughtdag.runtime.storage.store import Entry
from thoughtdag.text import iso_time

KIND = "process"
"""Of the run, and of its events' entries."""
FORMAT = "thoughtdag.process"
VERSION = 2
"""Version 2 added types, owners, templates for people, corrections and spellings. It reads version 1 as it is."""
_TIMES = ("deadline", "retry_at")


@dataclass(frozen=True, slots=True)
class Event:
    """One line of a run's history. Times are seconds since the epoch."""

    event: str
    at: float
    node: str | None = None
    by: str | None = None
    details: dict[str, Json] = field(default_factory=dict)

    def to_json(self) -> Json:
        times = {name: iso_time(self.details[name]) for name in _TIMES if self.details.get(name) is not None}
        return {"at": iso_time(self.at), "event": self.event, "node": self.node, "by": self.by} | self.details | times


@dataclass(frozen=True, slots=True)
class Start:
    """What a run keeps from its start, so that it can be resumed by its id alone."""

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
