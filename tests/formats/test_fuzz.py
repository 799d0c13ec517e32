"""Whatever a file holds, the result is findings or a plain refusal."""

import contextlib
import json
import os
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st
from support.places import ROOT

from thoughtdag import InputError, export, read_reply, read_traces
from thoughtdag.analysis.audits import audit_trace
from thoughtdag.analysis.readers.fields import TRACE_FORMATS, USUAL_NAMES
from thoughtdag.analysis.stats.rows import RowTable, row_of
from thoughtdag.analysis.stats.tally import summarise
from thoughtdag.views.exports.export import TARGETS

fuzz = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 60)))

RECORD = (ROOT / "examples" / "traces.jsonl").read_text(encoding="utf-8").splitlines()[4]
DIAGRAM = """<proposer>@node id=1 role=proposer @prop id=1 {"gt": [4, 2]}
@@len=3@@a@b
<critic>@node id=2 role=critic @edge src=1 dst=2 kind=critique @status target=1 mark=validated @eq src=1 dst=1
<summarizer>@node id=3 role=summarizer @edge src=1 dst=3 kind=use The answer is 4.
"""
SAMPLES = [
    f"{RECORD}\n{RECORD}\n",
    json.dumps([json.loads(RECORD)], indent=1),
    f"<think>Hm.</think>```json\n{RECORD}\n```",
    DIAGRAM,
    json.dumps(read_reply(DIAGRAM).to_json()),
    "id,gold,steps\n1,4,\"['2 + 2 = 4', '$$A: 4$$']\"\n",
    '[{"operation": "score", "thoughts": [{"current": 1}], "scores": [1], "problem_solved": [true]}, {"cost": 1}]',
]
JUNK = st.sampled_from([*'{}[]",:\\\n\r@<$\0²', "null", "NaN", "1e999", "-1", "9" * 5000, "[" * 600, "\\ud800", ""])
KEYS = [name for names in USUAL_NAMES.values() for name in names[:2]]
KEYS += ["step_id", "node", "parents", "replaces", "operation", "thoughts", "scores", "role", "content", "data"]
KEYS += ["message", "type", "usage", "error", "tool_calls", "columns", "finish_reason"]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.floats() | st.text(max_size=3) | st.sampled_from(SAMPLES),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5),
    max_leaves=12,
)


def goes_through(data, format=None):
    Path("input").write_bytes(data)
    tally, traces = RowTable(), []
    with contextlib.suppress(InputError):
        traces = list(read_traces("input", format=format))
    for trace in traces:
        audit = audit_trace(trace)
        assert trace.graph or audit.findings or audit.outcome or trace.format == "run"
        tally.add(row_of(audit))
        json.dumps(audit.to_json(), allow_nan=False)
        for to in TARGETS if trace.graph else ():
            export(trace, to)
    json.dumps(summarise(tally.clusters()).to_json(), allow_nan=False)


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
@fuzz
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), JUNK), min_size=1, max_size=3))
@pytest.mark.slow
def test_damaged_files(sample, edits):
    for place, length, junk in edits:
        start = int(place * len(sample))
        sample = sample[:start] + junk + sample[start + length :]
    goes_through(sample.encode())


@fuzz
@given(st.dictionaries(st.sampled_from(KEYS), VALUES) | VALUES, st.none() | st.sampled_from(TRACE_FORMATS))
def test_any_value_in_any_field(value, format):
    goes_through(json.dumps(value).encode(), format)


@fuzz
@given(st.binary())
def test_any_bytes(data):
    goes_through(data)
