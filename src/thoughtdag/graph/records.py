"""`Record`: a flow's stored result, with its graph, samples and trace, which `audit`, `export` and `view` read."""

from dataclasses import dataclass, field

from thoughtdag.graph import Graph, Json, Trace, codec
from thoughtdag.graph.samples import Sample, cost_of
from thoughtdag.graph.usage import Cost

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
