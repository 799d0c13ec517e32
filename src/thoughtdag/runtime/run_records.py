"""`Record`: a flow's stored result, with its graph, samples and trace, which `audit`, `export` and `view` read."""

from dataclasses import dataclass

from thoughtdag.graph import Graph, Json, Trace, codec
from thoughtdag.runtime.samples import Sample, cost_of
from thoughtdag.runtime.usage import Cost

FORMAT = "thoughtdag.record"
VERSION = 1
MAIN = "main"
"""The name of a run's record, where it has only one."""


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

    @property
    def cost(self) -> Cost:
        return cost_of(self.samples.values())

    def to_json(self) -> Json:
        return {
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
        )
