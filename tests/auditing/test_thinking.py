import json
from pathlib import Path

import pytest
from support.logs import write
from support.places import ROOT, shared

from thoughtdag import InputError, Reward, audit, evaluate, export, solve

KINDS = {"planning", "fact", "reasoning", "restatement", "assumption", "example", "reflection", "conclusion"}
CHECKING = "Let me verify that by another way. " + "".join(
    f"With {n} rows we would have {n} * 23 seats. " for n in range(9)
)
REFERENCE = "The tax is 200 * 0.15 = 30 dollars.\nIn all 200 + 30 = 230 dollars.\n#### 230"
MISREAD = ["The price is 200 dollars.", "The tax is 200 * 0.2 = 40.", "In all 200 + 40 = 240.", "The answer is 240."]


def thought(thinking, reply="The answer is 400.", gold=400):
    return {"problem": "How many seats are there?", "gold": gold, "response": f"<think>{thinking}</think>{reply}"}


def audited(*records, **options):
    return audit(write("a.jsonl", *records), **options)


def test_steps_lose_no_text_and_have_kinds_and_earlier_parents(cli):
    thinking = f"First I count the rows. So 17 * 23 = 391. Then 391 + 9 = 400. The answer is 400.\n\n{CHECKING}".strip()
    (trace,) = cli("audit", write("a.jsonl", thought(thinking)), "--steps", "--json").json["traces"]
    steps, ids = trace["steps"], [step["id"] for step in trace["steps"]]
    assert "".join(step["text"] for step in steps if step["part"] == "thinking") == thinking
    assert (ids[0], ids[-1], trace["thinking"]["steps"]) == ("t1", "1", len(ids) - 1)
    assert all(
        step["kind"] in KINDS and step["inferred"] and set(step["parents"]) <= set(ids[:at])
        for at, step in enumerate(steps)
    )
    assert 0.1 < trace["thinking"]["first_answer_at"] < 0.25
    assert [episode["kind"] for episode in trace["thinking"]["episodes"]] == ["attempt", "check"]
    assert (trace["closeness"], trace["unused"], "closeness" in trace["thinking"]) == (None, [], False)


def test_declared_parents_are_not_called_inferred():
    first = audit(ROOT / "examples" / "traces.jsonl").traces[0]
    assert ({step.inferred for step in first.steps}, first.thinking) == ({False}, None)
    assert [step.parents for step in first.steps] == [tuple(node.parents) for node in first.trace.graph]


@pytest.mark.parametrize(
    ("thinking", "reply", "fate", "status"),
    [
        ("17 * 23 = 381. Then 381 + 9 = 390.", "The answer is 390.", "carried", 1),
        ("17 * 23 = 381. Let me redo that. 17 * 23 = 391. Then 391 + 9 = 400.", "The answer is 400.", "corrected", 0),
        ("17 * 23 = 381. Let me count by halves. 200 + 200 = 400.", "The answer is 400.", None, 0),
    ],
)
def test_only_a_false_step_that_reaches_the_answer_is_an_error(cli, thinking, reply, fate, status):
    ran = cli("audit", write("a.jsonl", thought(thinking, reply)), "--steps", "--json")
    (trace,) = ran.json["traces"]
    assert ([(step["id"], step["fate"]) for step in trace["steps"] if step["status"] == "refuted"], ran.status) == (
        [("t1", fate)],
        status,
    )
    assert (trace["refuted"], ran.json["summary"]["thinking"]["counts"][fate or "refuted"]) == ([], 1)


def test_a_right_answer_that_was_left_and_a_loop(cli):
    left = thought("The answer is 400. Hmm, but the balcony is closed. So the answer is 391.", "The answer is 391.")
    looping = {"gold": 400, "response": f"<think>{CHECKING}" + "Wait, is that right? " * 60}
    out = " ".join(cli("audit", write("a.jsonl", left, looping)).out.split())
    assert ("declared the right answer at 26% and left it at 100%" in out, "loops from 2" in out) == (True, True)


@pytest.mark.parametrize(
    ("declaration", "again"),
    [("So the answer is 400. ", "Let me check that once more. "), ("所以答案是400。", "让我再检查一下。")],
)
def test_a_looping_trace_that_declared_the_right_answer_says_so(cli, declaration, again):
    log = write("a.jsonl", {"gold": 400, "response": f"<think>{declaration}{again * 90}"})
    thinking = cli("audit", log, "--json").json["traces"][0]["thinking"]
    assert (thinking["right_answer_step"], thinking["right_answer_left_step"]) == ("t1", None)
    assert thinking["episodes"][-1]["kind"] == "loop"
    out = " ".join(cli("audit", log).out.split())
    assert ("declared the right answer" in out, "left it" in out) == (True, False)


def test_accuracy_against_a_cap():
    padding = "".join(f"Row {n} has its seats too. " for n in range(80))
    early, late = thought(f"The answer is 400. {padding}"), thought(f"{padding}The answer is 400.")
    caps = audited(early, late).summary.thinking.caps
    assert [(cap.characters, cap.finished) for cap in caps][::3] == [(1000, 0), (3000, 1)]


def test_one_trace_is_an_outline(cli):
    out = cli("audit", shared("data/thinking/DeepSeek-R1.jsonl"), "--id", "DeepSeek-R1.jsonl#2").out
    assert ("attempt" in out, "first written at" in out, len(out.splitlines()) < 120) == (True, True, True)


@pytest.mark.parametrize("reference", [{"gold": REFERENCE}, {"gold": 230, "gt_cot": REFERENCE}])
def test_the_suspect_step_by_a_reference(reference):
    (found,) = audited({"problem": "Add 15% tax to 200 dollars.", "steps": MISREAD} | reference).traces
    assert (found.suspect, found.refuted, [each.severity for each in found.findings]) == ("2", (), ["note"])
    assert "computes 40" in found.findings[0].message


def test_the_suspect_step_by_a_later_right_sample():
    record = {"problem": "Add 15% tax to 200 dollars.", "gold": 230}
    traces = audited(
        record | {"steps": MISREAD}, record | {"problem": "Other", "steps": MISREAD}, record | {"response": REFERENCE}
    ).traces
    assert [each.suspect for each in traces] == ["2", None, None]


def test_exports_mark_inferred_parents(cli):
    write("a.jsonl", {"steps": MISREAD})
    assert '-.->|"inferred"|' in export("a.jsonl", "mermaid")
    assert cli("export", "a.jsonl", "--to", "dag-math", "-o", "b.jsonl").status == 0
    steps = json.loads(Path("b.jsonl").read_text())["steps"]
    assert (2 in steps[2]["inferred_parents"], audit("b.jsonl").traces[0].closeness) == (True, None)
    write("t.jsonl", thought(CHECKING))
    assert export("t.jsonl", "graphml", thinking=True).count("<node ") == 10


def test_the_quotations_example(cli):
    check = ["--check", ROOT / "examples" / "quotations.py:quotations"]
    ran = cli("audit", ROOT / "examples" / "summaries.jsonl", *check, "--json")
    verdicts = [[(each["by"], each["status"]) for each in trace["verdicts"]] for trace in ran.json["traces"]]
    assert (ran.status, verdicts) == (1, [[("quotations", "verified")], [("quotations", "refuted")]])


def polite(step, row):
    return "it is rude" if "fool" in step else None


def test_a_check_of_ones_own_everywhere():
    reply, options = "2 + 2 = 4, you fool.\nThe answer is 4.", {"checks": [polite]}
    assert solve("Q", "cot", model=lambda _: reply, **options).audit.refuted == ("1",)
    assert (
        evaluate([{"question": "Q", "answer": 4}], ["cot"], model=lambda _: reply, **options).results[0].with_refuted
        == 1
    )
    assert Reward(**options).score(reply, 4) == 0.875
    (step,) = audited(thought("What a fool I am."), **options).traces[0].thinking.refuted
    assert (step.check, step.witness) == ("polite", "it is rude")


def test_the_mathematical_check_can_be_dropped_and_a_check_may_take_all_steps():
    def repeats(steps, row):
        return [False if step in steps[:at] else None for at, step in enumerate(steps)]

    assert audited({"steps": ["1 + 1 = 3", "So.", "So."]}, checks=["none", repeats]).traces[0].refuted == ("3",)
    with pytest.raises(InputError, match="must give None, True, False or a reason"):
        audit("a.jsonl", checks=[lambda step, row: 0.5])
