import json
import re
from pathlib import Path

import pytest
from support.scripted import by_prompt
from support.server import question

from thoughtdag import annotate

ROW = {
    "id": "pears",
    "problem": "3 bags of 4 pears, and 2 figs?",
    "solution": "3 * 4 = 12 pears and 2 figs, so 14.",
    "gold": "14",
}
STEPS = '["There are 3 * 4 = 12 pears.", "There are 2 figs.", "So there are 14."]'


def write(*rows):
    Path("in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_each_stage_is_asked_again_on_a_breach():
    write(ROW)
    model = by_prompt(
        {
            "Split": ['["3 * 4 = 99", "So 14."]', '["3 * 4 = 12"]', STEPS],
            "does step 2 use": ["[2]", "[]"],
            "does step 3 use": ["[7]", "[2, 1]"],
            "step 2 follows": ["From Step 1.", "The problem says so."],
            "follows": "By counting.",
        }
    )
    (trace,) = annotate("in.jsonl", "out.jsonl", model=model).traces
    assert [trace.graph.parents(id) for id in "123"] == [(), (), ("1", "2")]
    assert trace.steps()["2"].justification == "The problem says so."
    assert len(model.asked) == 3 + 4 + 4
    assert "model-labelled" in Path("out.jsonl").read_text()


def test_the_command_writes_what_audit_reads_and_names_what_it_left_out(cli, server):
    write(ROW, {"id": "odd", "problem": "Odd?", "solution": "It is 5."})
    server.respond = lambda body: STEPS if "Split" in question(body) else "[1]" if "Which" in question(body) else "So."
    ran = cli("annotate", "in.jsonl", "-o", "out.jsonl")
    assert ran.status == 1
    assert "Left out odd" in ran.out
    (trace,) = cli("audit", "out.jsonl", "--json").json["traces"]
    assert (trace["format"], trace["unused"], trace["correct"]) == ("dag-math", ["2"], True)


def test_the_input_is_never_overwritten(cli, server):
    write(ROW)
    assert "is also an input" in cli("annotate", "in.jsonl", "-o", "./in.jsonl").err
    assert server.requests == []


def test_a_step_for_which_the_model_names_no_parent_rests_on_those_whose_numbers_it_uses():
    write({"problem": "3 bags of 4 pears, and 2 figs?", "steps": ["3 * 4 = 12", "Figs are fruit.", "12 + 2 = 14"]})
    for named, parents in (("[]", ("1",)), ("[2]", ("2",))):
        model = by_prompt({"does step 2 use": "[]", "does step 3 use": named, "follows": "By counting."})
        (trace,) = annotate("in.jsonl", keep_steps=True, model=model, store=":memory:").traces
        assert [trace.graph.parents(id) for id in "123"] == [(), (), parents]


def chained(text):
    """Names the step before each, except that nothing uses step 3."""
    first, last = map(int, re.search(r"each of the steps (\d+) to (\d+)", text).groups())
    return json.dumps({step: [] if step == 1 else [2] if step == 4 else [step - 1] for step in range(first, last + 1)})


def test_thinking_is_labelled_in_windows_and_audit_says_by_whom(cli):
    thinking = (
        "First 17 * 23 = 391. " + " ".join(f"This is musing {'x' * n}." for n in range(1, 98)) + " So 391 + 9 = 400."
    )
    row = {"problem": "What is 17 times 23, plus 9?", "gold": "400"}
    write(
        row | {"id": "right", "response": f"<think>{thinking}</think>The answer is 400."},
        row | {"id": "cut", "response": f"<think>{thinking}"},
    )
    asked = []
    made = annotate("in.jsonl", "out.jsonl", model=lambda text: asked.append(text) or chained(text))
    assert [len(trace.graph) for trace in made.traces] == [100, 99]
    assert max(text.count("musing") for text in asked) <= 60
    assert all("17 * 23 = 391" in text for text in asked if "391 + 9" in text)
    report = cli("audit", "out.jsonl", "--json").json
    assert [(each["correct"], each["unused"]) for each in report["traces"]] == [(True, ["3"]), (False, ["3"])]
    assert (report["summary"]["prr"], report["summary"]["auc"]) == (0, pytest.approx(0.99 / 2, abs=0.001))
    assert "model-labelled in 2 traces" in cli("audit", "out.jsonl").out


def test_a_window_that_names_a_later_step_is_asked_again():
    write({"problem": "Why?", "response": "<think>One thing. Another thing.</think>So."})
    replies = iter(['{"1": [2], "2": [], "3": []}', '{"1": [], "2": [1]}', '{"1": [], "2": [1], "3": [2]}'])
    (trace,) = annotate("in.jsonl", model=lambda text: next(replies)).traces
    assert [trace.graph.parents(id) for id in "123"] == [(), ("1",), ("2",)]


def test_a_grade_that_only_the_log_can_give_is_kept(cli):
    write({"problem": "Write a poem.", "response": "<think>Roses. Violets.</think>Roses are red.", "correct": True})
    annotate("in.jsonl", "out.jsonl", model=chained)
    assert cli("audit", "out.jsonl", "--json").json["summary"]["prr"] == 1
