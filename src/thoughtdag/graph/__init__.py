"""The graph data model: nodes, edges, marks, messages, traces and findings. Nothing here does I/O."""

from thoughtdag.graph.dag import Graph
from thoughtdag.graph.findings import Finding
from thoughtdag.graph.marks import (
    Mark,
    Opinion,
    Proposition,
    Relation,
    Replaced,
    Review,
    Score,
    Selection,
    Validity,
    Verdict,
    Written,
)
from thoughtdag.graph.messages import Message, Text, Thinking, ToolCall, ToolResult
from thoughtdag.graph.nodes import (
    Candidate,
    Computed,
    Content,
    Edge,
    Effect,
    Given,
    Json,
    Node,
    Step,
    Task,
    Turn,
    Unparsable,
)
from thoughtdag.graph.traces import Output, Trace

__all__ = [
    "Candidate",
    "Computed",
    "Content",
    "Edge",
    "Effect",
    "Finding",
    "Given",
    "Graph",
    "Json",
    "Mark",
    "Message",
    "Node",
    "Opinion",
    "Output",
    "Proposition",
    "Relation",
    "Replaced",
    "Review",
    "Score",
    "Selection",
    "Step",
    "Task",
    "Text",
    "Thinking",
    "ToolCall",
    "ToolResult",
    "Trace",
    "Turn",
    "Unparsable",
    "Validity",
    "Verdict",
    "Written",
]
