import re
import sys
from dataclasses import replace

import pytest
from support.places import ROOT

from thoughtdag.analysis.audits import audit_trace
from thoughtdag.analysis.audits.closeness import MOST_PATHS, Shape
from thoughtdag.analysis.formats.dag_math import read_steps
from thoughtdag.graph import Verdict
from thoughtdag.graph.findings import SEVERITIES


def trace_of(*steps):
    names = ("direct_dependent_steps", "node", "edge")
    return read_steps([{"step_id": id, **dict(zip(names, step, strict=False))} for id, step in enumerate(steps, 1)])


def test_a_dead_branch_is_used_up_to_its_last_step():
    audit = audit_trace(trace_of(([], "a"), ([1], "1 + 1 = 3"), ([2], "c"), ([1], "d"), ([1, 4], "A: 2")))
    assert (audit.closeness, audit.unused, audit.derivation, audit.tainted) == (0.75, ("3",), {"1", "4", "5"}, {"3"})
    assert list(audit.paths()) == [["1", "4", "5"], ["1", "5"]]
    assert audit.shape == Shape(nodes=5, edges=5, depth=2, width=2, in_degree=2, out_degree=3, density=0.5)


def test_a_single_step_is_closed():
    assert audit_trace(trace_of(([], "A: 2"))).closed


def test_a_justification_is_checked_too():
    assert audit_trace(trace_of(([], "There are 13.", "Because 3 * 4 = 13."))).refuted == ("1",)


def test_a_verdict_in_the_file_is_not_trusted():
    trace = trace_of(([], "Plainly so."))
    trace.graph.mark(Verdict("1", "verified"))
    assert audit_trace(trace).status("1") == "unchecked"


def test_no_answer_is_a_wrong_answer():
    audit = audit_trace(replace(trace_of(([], "")), gold="4"))
    assert (audit.correct, [found.code for found in audit.findings]) == (False, ["no-answer"])


@pytest.mark.parametrize(
    ("justification", "codes"),
    [
        ("By Step 1 and step 2.", []),
        ("Step 4: add Steps 1-2.", []),
        ("Steps 1, 2 give it", []),
        ("Step 1, then Step 2 and 3 more apples", []),
        ("", []),
        ("By Steps 1 to 3.", ["undeclared-citation"]),
        ("By Step 1.", ["uncited-parent"]),
    ],
)
def test_citations_against_parents(justification, codes):
    audit = audit_trace(trace_of(([], "a"), ([], "b"), ([], "c"), ([1, 2], "A: 1", justification)))
    assert [found.code for found in audit.findings] == codes


def test_a_graph_deeper_than_the_stack_with_countless_paths():
    length = 3 * sys.getrecursionlimit()
    steps = [([], "1 + 1 = 3"), ([1], "b"), *(([id - 1, id - 2], "c") for id in range(3, length + 1))]
    facts = audit_trace(trace_of(*steps)).to_json()
    assert (len(facts["tainted"]), facts["path_count"], len(facts["paths"][0])) == (length - 1, MOST_PATHS, length)


def test_the_docs_give_each_code_with_its_severity():
    page = (ROOT / "docs" / "findings.md").read_text(encoding="utf-8")
    assert dict(re.findall(r"^\| `([a-z-]+)` \| (\w+) \|", page, re.MULTILINE)) == SEVERITIES
