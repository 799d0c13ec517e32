"""`Record`: a flow's stored result, with its graph, samples and trace, which `audit`, `export` and `view` read."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from thoughtdag.graph import Candidate, Graph, Json, Node, Trace, codec
from thoughtdag.runtime.samples import Sample, cost_of, read_sample
from thoughtdag.runtime.storage.store import Store
from thoughtdag.runtime.usage import Cost

FORMAT = "thoughtdag.record"
VERSION = 1
MAIN = "main"
"""The name of a run's record, where it has only one."""


@dataclass(frozen=True, slots=True)
class Stop:
    """Where a run failed or paused."""

    node: str
    """It stands for the call that did not end."""
    status: str
    reason: str


@dataclass(frozen=True)
class Record:
    graph: Graph
    """The calls and computations. It holds no times or token counts, so a resumed run gives the same graph."""
    outputs: tuple[str, ...]
    """The nodes that hold the flow's value; none if it did not finish."""
    samples: dict[str, Sample]
    """By the key that a node names."""
    trace: Trace | None = None
    """The reasoning steps, where the flow solved a problem."""
    stop: Stop | None = None
    timings: dict[str, tuple[float, float]] = field(default_factory=dict)
    """When each side effect started, and how many seconds it took, by its node."""

    @property
    def cost(self) -> Cost:
        return cost_of(self.samples.values())

    def to_json(self) -> Json:
        optional = {"stop": self.stop and codec.encode(self.stop), "timings": self.timings}
        return {name: value for name, value in optional.items() if value} | {
            "format": FORMAT,
            "version": VERSION,
            "graph": self.graph.to_json(),
            "outputs": list(self.outputs),
            "samples": {key: sample.to_json() for key, sample in sorted(self.samples.items())},
            "trace": self.trace and self.trace.to_json(),
        }

    @classmethod
    def from_json(cls, data: Json) -> "Record":
        codec.check_format(data, FORMAT, VERSION)
        return cls(
            Graph.from_json(data.get("graph")),
            codec.decode(tuple[str, ...], data.get("outputs")),
            codec.decode(dict[str, Sample], data.get("samples")),
            None if data.get("trace") is None else Trace.from_json(data["trace"]),
            None if data.get("stop") is None else codec.decode(Stop, data["stop"]),
            codec.decode(dict[str, tuple[float, float]], data.get("timings", {})),
        )


def record_of_replies(store: Store, run: str) -> Record:
    """For a run that was killed before it saved its graph: the replies that it recorded, with no links."""
    samples = {entry.key: read_sample(entry.value) for entry in store.entries(run, "sample")}
    nodes = (Node(key, Candidate("reply", (), key, sample.text, sample.text)) for key, sample in samples.items())
    return Record(Graph(nodes), (), samples)


def records_of(store: Store, run: str, note: Callable[[str], object] = str) -> Iterator[tuple[str, Json]]:
    """A run's records as JSON, by name. Of an eval that has not ended, only those of the problems that it finished.

    One strategy may be through with a problem before another, and would seem ahead if that problem counted.
    """
    records = ((name, each) for name, each in store.results(run) if isinstance(each, dict))
    records = ((name, each) for name, each in records if each.get("format") == FORMAT)
    if (info := store.run(run)) is None or info.kind != "eval" or info.status == "completed":
        yield from records
        return
    # An attempt's name starts with the number of its problem.
    attempts, whole = Counter[str](), 0
    for name, record in records:
        attempts[name.partition("/")[0]] += 1
        whole = max(whole, record["attempt"].get("attempts", 0))
    whole = whole or max(attempts.values(), default=0)
    if unfinished := sum(count < whole for count in attempts.values()):
        note(f"The eval has not ended. The {unfinished:,} problems that it has only begun are left out.")
    yield from ((name, each) for name, each in store.results(run) if attempts[name.partition("/")[0]] >= max(1, whole))
