"""An analysis is one function, and appears in the table, the summaries and the comparison."""

import json
from pathlib import Path

import pytest
from pydantic import BaseModel
from support.logs import write

from thoughtdag import Finding, InputError, Model, audit, compare, evaluate, prompt

REPLIES = ["Perhaps.\nThe answer is 4.", "The answer is 5."]


def steps(trace):
    return len(trace.steps())


def tone(trace):
    return "unsure" if "Perhaps" in trace.output.reply else "sure"


def hedge(trace):
    found = [id for id, step in trace.steps().items() if "Perhaps" in step.text]
    return Finding("hedge", "note", "It hedges.", found[0]) if found else None


def log(name="a.jsonl", replies=REPLIES):
    return write(name, *({"id": n, "response": reply, "gold": 4} for n, reply in enumerate(replies)))


def test_a_number_a_label_and_a_finding():
    report = audit(log(), analyses=[steps, tone, hedge])
    first, summary = report.traces[0], report.summary.analyses
    assert (first.to_json()["analyses"]["hedge"]["node"], first.findings[-1].code) == ("1", "hedge")
    assert [(row["steps"], row["tone"], row["hedge"]) for row in report.rows()] == [
        (2, "unsure", "1"),
        (1, "sure", None),
    ]
    assert (summary["steps"].mean.value, summary["tone"].labels, summary["hedge"].labels) == (
        1.5,
        {"sure": 1, "unsure": 1},
        {"found": 1},
    )


def test_by_name_in_every_command(cli, server):
    Path("mine.py").write_text("def lines(trace):\n    return len(trace.steps())")
    flag, other = ("--analysis", "mine.py:lines"), log("b.jsonl", ["4", "4"])
    assert [each["analyses"] for each in cli("audit", log(), *flag, "--json").json["traces"]] == [
        {"lines": 2},
        {"lines": 1},
    ]
    assert "lines 1.50 (1.01–1.99) 1.00" in " ".join(cli("compare", "a.jsonl", other, *flag).out.split())
    assert compare("a.jsonl", other, analyses=[steps]).pairs[0].others["steps"].difference == -0.5
    report = evaluate([{"question": "Q", "answer": 4}], ["cot"], analyses=[steps], model=lambda text: REPLIES[0])
    assert report.results[0].scores.analyses["steps"].mean.value == 2


def test_one_that_raises_costs_its_value_and_one_of_another_type_is_refused():
    first, second = audit(log(), analyses=[lambda trace: 1 / (steps(trace) - 1)]).traces
    assert (first.analyses, second.analyses, second.findings[-1].code) == (
        {"<lambda>": 1},
        {"<lambda>": None},
        "analysis-failed",
    )
    with pytest.raises(InputError, match="not a list"):
        audit(log(), analyses=[lambda trace: []])


class Hedging(BaseModel):
    hedges: bool
    quote: str


@prompt(Hedging)
def hedges(trace):
    return f"Does this hedge?\n{trace.output.reply}"


def test_a_prompt_is_asked_through_the_journal_and_its_quotation_is_checked():
    model = Model(lambda text: json.dumps({"hedges": True, "quote": "Perhaps."}), name="v1")
    first, again = (audit(log(), analyses=[hedges], model=model) for _ in range(2))
    assert (first.usage.requests, again.usage.requests) == (2, 0)
    honest, invented = again.traces
    assert (honest.analyses["hedges"].node, invented.analyses["hedges"]) == ("1", None)
    assert "not in the trace" in invented.findings[-1].message
