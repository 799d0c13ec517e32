"""Typed evidence, typed outputs, and what a model's reply becomes."""

import json
import re
import sys
from pathlib import Path

import pytest
from support.documents import block, compiled, condition, evidence, gate, rule, saved, step, work

from thoughtdag import InputError, processes

CLAIM = {
    "amount": {"type": "number", "min": 0, "max": 5000},
    "guests": "integer",
    "day": "date",
    "kind": ["travel", "meals"],
    "paid": "boolean",
    "code": {"type": "text", "pattern": "[A-Z]{2}"},
    "items": {"type": "list", "items": "number"},
    "note": {"type": "text", "optional": True},
}
GOOD = {"amount": 900, "guests": 0, "day": "2028-02-29", "kind": "meals", "paid": False, "code": "AB", "items": [1.5]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"amount": "nine hundred"}, 'amount must be a number, at least 0, at most 5000, not the text "nine hundred"'),
        ({"amount": "900"}, 'not the text "900"'),
        ({"amount": True}, "amount must be a number"),
        ({"amount": -1}, "at least 0"),
        ({"amount": float("nan")}, "amount must be a number"),
        ({"amount": None}, "still lacks amount"),
        ({"guests": 1.5}, "guests must be a whole number"),
        ({"day": "2027-02-29"}, "day must be a date"),
        ({"day": "20280229"}, "day must be a date"),
        ({"kind": "wine"}, "kind must be one of travel, meals"),
        ({"paid": "no", "code": "ABC"}, 'paid must be true or false, not the text "no"; code must be text, matching'),
        ({"items": [1, "two"]}, "items[1] must be a number"),
        ({"notes": "x"}, "notes is not asked for (Did you mean note?)"),
    ],
)
def test_a_wrong_value_is_refused_when_it_is_given(desk, change, message):
    desk.run(evidence("e", CLAIM), work("pay"))
    with pytest.raises(InputError, match=re.escape(message)):
        desk.answer("complete", "e", output=GOOD | change)
    assert (desk.resume().waiting, desk.calls) == (("e",), [])
    assert desk.then("complete", "e", output=GOOD).outputs["e"] == GOOD | {"note": None}


@pytest.mark.parametrize(
    "requires",
    [
        {"amount": "number", "receipt": "file"},
        [{"amount": "number"}, {"file": "receipt"}],
        [{"name": "amount", "type": "float"}, {"name": "receipt", "type": "file"}],
    ],
)
def test_ways_to_write_a_requirement(desk, requires):
    (request,) = desk.run(evidence("e", requires)).requests
    assert request.schema == {
        "type": "object",
        "properties": {"amount": {"type": "number"}, "receipt": {"type": "string", "format": "path"}},
        "required": ["amount", "receipt"],
    }


@pytest.mark.parametrize(
    ("element", "message"),
    [
        (evidence("e", {"amount": "numbr"}), "Did you mean number?"),
        (evidence("e", {"amount": {"type": "text", "min": 1}}), "a field of type text has no field min"),
        (evidence("e", {"amount": {"type": "number", "min": 2, "max": 1}}), "min is above max"),
        (evidence("e", {"code": {"type": "text", "pattern": "("}}), "not a regular expression"),
        (evidence("e", {"scans": {"type": "list", "items": "file"}}), "a file cannot be inside"),
        (evidence("e", ["n", {"n": "number"}]), "n is required twice"),
        (step("s", prompt="p", output={"report": "file"}), "only a person can give a file"),
        (step("s", ouput="number"), "Did you mean output?"),
    ],
)
def test_a_faulty_type_is_refused(element, message):
    with pytest.raises(InputError, match=re.escape(message)):
        compiled(element)


def test_a_manual_step_a_command_and_a_tool_have_types_too(desk):
    desk.options["tools"]["count"] = lambda: "many"
    printing = [sys.executable, "-Sc", "print('1234e56')"]
    blocks = step("m", output=["low", "high"]), step("c", run=printing, output="text", outputMap={"x": "y"})
    desk.run(*blocks, step("t", tool="count", output="integer"))
    with pytest.raises(InputError, match="must be one of low, high"):
        desk.answer("complete", "m", output="mid")
    status = desk.then("complete", "m", output="low")
    assert status.outputs == {"m": "low", "c": "1234e56"}
    assert 'it must be a whole number, not the text "many"' in status.error


def answered(reply, *more, **fields):
    return processes.run(compiled(step("review", prompt="Judge it.", **fields), *more), model=lambda _: reply)


@pytest.mark.parametrize("strategy", [None, "cot"])
@pytest.mark.parametrize("output", [None, {"risk": ["low", "high"], "score": "number"}])
@pytest.mark.parametrize(
    "form", ["{}", "```json\n{}\n```", 'Not {"risk": "low"}, see [1].\nThe answer is {}.', "<think>{a</think>{} [2]"]
)
def test_a_field_of_a_models_json_can_be_read(strategy, output, form):
    reply = form.replace("{}", '{"risk": "high", "score": 0.50}')
    risky = condition("c", 'steps.review.risk == "high"', "g"), gate("g", title="{{steps.review.score}}")
    assert answered(reply, *risky, strategy=strategy, output=output).requests[0].title == "0.50"


def test_the_approver_sees_a_models_review_from_further_back():
    status = answered("Too costly.", rule("r", "true"), step("log", run=[sys.executable, "-Sc", "print(1)"]), gate("g"))
    assert (status.requests[0].evidence, status.requests[0].inputs) == ({"review": "Too costly."}, {"log": 1})


def test_json_of_which_no_field_is_read_stays_text():
    assert answered('{"a":1}', gate("g", title="{{steps.review}}")).outputs["review"] == '{"a":1}'


def test_a_model_is_told_the_type_and_asked_again_for_it():
    replies, seen = iter(["It is risky.", '{"risk": "severe"}', '{"risk": "high", "why": "wine"}']), []

    def model(text, messages):
        seen.append(messages[0]["content"])
        return next(replies)

    process = compiled(step("review", prompt="Judge it.", output={"risk": ["low", "high"]}))
    assert processes.run(process, model=model).outputs == {"review": {"risk": "high"}}
    assert '"enum": ["low", "high"]' in seen[0]


@pytest.mark.parametrize(
    ("reply", "fields", "output"),
    [
        ('{"value": 4.5}', {"output": "number"}, 4.5),
        ("4.5", {"output": "number"}, 4.5),
        ('{"value": ["a"]}', {"output": {"type": "list", "items": "text"}}, ["a"]),
        ("6 * 7 = 42.\nThe answer is 42.", {"output": "integer", "strategy": "cot"}, 42),
        ("It is wine.\nThe answer is **high**.", {"output": ["low", "high"], "strategy": "cot"}, "high"),
    ],
)
def test_a_models_single_value(reply, fields, output):
    assert answered(reply, **fields).outputs == {"review": output}


@pytest.mark.parametrize("strategy", [None, "cot"])
def test_prose_is_no_number_even_where_a_number_is_wanted(strategy):
    status = answered("900 dollars for 1 dinner.", output="number", strategy=strategy)
    assert (status.status, "must be a number" in status.error) == ("failed", True)


@pytest.mark.parametrize("strategy", ["cot", "direct"])
@pytest.mark.parametrize(
    "reply",
    [
        "The employee claims 900 dollars for 1 dinner. I recommend rejecting it.",
        "def inc(x): return x + 1",
        "def inc(x):\n    answer: int = x + 1\n\n    return answer",
        "1. Check the receipt.\n2. Pay 40 dollars.",
        "```python\n# The answer is 4\n```",
        "I doubt that the answer is 3 dinners.",
        "The answer is 3.\n\nBut wait, there are 2 receipts, so I cannot tell.",
        "No number here.",
    ],
)
def test_prose_and_code_reach_the_approver_whole(strategy, reply):
    assert answered(reply, gate("g"), strategy=strategy).requests[0].inputs == {"review": reply}


@pytest.mark.parametrize(
    ("reply", "output"),
    [
        ("6 * 7 = 42. The answer is 42.", "42"),
        ("Half of it.\nSo the result is $\\boxed{\\frac{1}{2}}$.", "\\frac{1}{2}"),
        ("6 * 7 = 42\n#### 42", "42"),
        ("Too much.\nThe answer is to reject the 900 dollars for 1 dinner.", "to reject the 900 dollars for 1 dinner."),
        ("Add one.\n**Final answer:**\n```\ndef inc(x): return x + 1\n```", "```\ndef inc(x): return x + 1\n```"),
    ],
)
def test_a_marked_answer_is_passed_on_whole(reply, output):
    assert answered(reply, strategy="cot").outputs["review"] == output


def test_the_approver_sees_the_prose_the_variables_the_evidence_and_its_files(cli):
    Path("receipt.txt").write_text("900")
    file = saved(
        "# Expenses\n\nAbout the claim.\n\n",
        evidence("claim", {"amount": "number", "receipt": "file"}),
        step("between"),
        "Not about the gate.\n\n## Sign-off\n\nIs {{steps.claim.amount}} fair? <!-- a note -->\n\n",
        gate("g"),
        "Ask if unsure.\n\n## Payment\n\nNor is this.\n\n",
        step("pay"),
    )
    cli("process", "run", file, "--run-id", "r", "--var", "team=design")
    for id, output in {"claim": '{"amount": 9.50, "receipt": "receipt.txt"}', "between": "1"}.items():
        cli("process", "complete", "r", id, "--by", "clerk", "--output", output)
        cli("process", "resume", "r")
    (request,) = cli("process", "inbox", "--json").json["inbox"]
    assert request["prose"] == "## Sign-off\n\nIs 9.50 fair? \n\nAsk if unsure."
    assert (request["variables"], request["evidence"]["claim"]["amount"]) == ({"team": "design"}, 9.5)
    assert [(file["field"], file["bytes"]) for file in request["files"]] == [("receipt", 3)]
    shown = " ".join(cli("process", "inbox").out.split())
    assert all(part in shown for part in ("Is 9.50 fair?", "team: design", "amount: 9.50", "receipt:", "(3 bytes)"))


def test_whoever_must_act_is_notified_with_a_link_of_their_own(desk):
    notify = [sys.executable, "-Sc", "import os; print(input(), os.environ['THOUGHTDAG_LINK'], file=open('told', 'a'))"]
    blocks = evidence("e", ["n"], owner="clerk"), step("s", owner=["a", "b"]), block("decision", "d", options=["x"])
    desk.run(*blocks, notify=notify)
    desk.then("complete", "e", "clerk", output={"n": 1})
    desk.then("complete", "s", "b")
    desk.resume()
    lines = [line.rpartition(" ") for line in Path("told").read_text().splitlines()]
    told = [json.loads(message) for message, _, _ in lines]
    assert [(each["event"], each["kind"], list(each["links"])) for each in told] == [
        ("asked", "evidence", ["clerk"]),
        ("asked", "step", ["a", "b"]),
        ("asked", "decision", []),
    ]
    assert [link for _, _, link in lines] == [told[0]["links"]["clerk"], "", ""]


def test_a_real_model_gives_a_typed_output(small_model):
    output = {"risk": ["low", "high"], "needs_receipt": "boolean"}
    review = step("review", prompt="How risky is a claim of 900 dollars for one dinner?", output=output)
    status = processes.run(compiled(review), model=small_model)
    assert status.outputs["review"]["risk"] in ("low", "high")
    assert isinstance(status.outputs["review"]["needs_receipt"], bool)
