"""The `text`, `python` and `auto` graders. The replies here are model-written and model-labelled."""

import json
from enum import Enum

import pytest
from hypothesis import given, settings, strategies as st
from pydantic import BaseModel
from support.places import shared

from thoughtdag.analysis.graders import compare_answers, grade, same_answer, shown_gold


def verdicts(grader, cases):
    return [(grader, gold, reply, correct) for gold, correct, *replies in cases for reply in replies]


TEXT = [
    ("billing", True, "Billing.", "**BILLING**", '"billing"', "Category: billing", "billing\n\nCharged 2 times."),
    ("billing", True, "The category is billing.", "I would file this under **billing**.", r"\boxed{\text{billing}}"),
    ("billing", True, "Answer: billing (charged twice)", "The answer is billing, because of 2 charges."),
    ("billing", True, '{"label": "billing"}', "<answer>billing</answer>", "billing - charged twice"),
    ("billing", False, "shipping", "not billing", "It is not billing.", "billing or shipping", "billing, shipping"),
    ("billing", False, "billing\nshipping\nsales", "Answer: billing (or shipping)", "rebilling", "tier 2 billing", ""),
    ("billing", False, "The billing was fine.\nAnswer: shipping", "Answer: billing. Or maybe shipping."),
    ("billing", None, "The customer writes about billing and a late parcel."),
    ("not spam", True, "Not spam.", "not_spam", "The answer is not spam.", "This message is not spam."),
    ("not spam", False, "spam"),
    ("spam", False, "The answer is not spam.", "non-spam", "This isn't spam."),
    ("positive", False, "very positive", "negative"),
    ("Paris", True, "The capital of France is Paris.", "paris", "It's Paris!", "Paris is the capital of France."),
    ("Paris", False, "The capital is Lyon."),
    ("Shakespeare", None, "William Shakespeare"),
    ("the Nile", True, "Nile"),
    ("São Paulo", True, "Sao Paulo"),
    ("St. Louis", True, "The answer is St. Louis."),
    ("C++", False, "C", "C#"),
    ("cat", False, "act"),
    ("H2O", True, "The answer is H₂O."),
    ("type 2 diabetes", False, "type 1 diabetes", "2"),
    ("ant bee cow", True, "ant, bee, cow"),
    ("] ) }", False, ") ] }"),
    ("] ) }", True, "The answer is ] ) }."),
    ("yes", True, "Yes!", "**Yes** – it is.", "Yes, 3 of them do.", "True", "It has 2 roots, so yes.", "Yes it is."),
    ("yes", True, "No doubt about it. The answer is yes.", "3 divides 9.\n\nYes.", "No. Wait, 9 = 3 * 3. Yes."),
    ("yes", False, "No, although yes is tempting.", "Yes and no.", "yes or no", "Yes/No", "Yesterday.", "Maybe."),
    ("no", True, "Answer: No", "no, it is not", r"\boxed{\text{No}}", "NO"),
    ("no", False, "No one knows.", "Not sure.", "I know.", "Yes, no doubt."),
    (True, True, "true", "The statement is true.", "Yes."),
    (True, False, "The statement is not true.", "False", "1"),
    ("It fails because the lock is held by the parent.", None, "The parent still has the lock."),
]
PYTHON = [
    (
        "'a b'",
        True,
        '"a b"',
        "The output is `'a b'`.",
        "assert f(1) == 'a b'",
        "[ANSWER]\nassert f(1) == 'a b'\n[/ANSWER]",
    ),
    ("'a b'", False, "'a  b'", "'A b'", "'a b '", "'a b", "It is not 'a b'", "'a' + ' b'"),
    ("'Answer: 1'", True, "'Answer: 1'"),
    ("[1, 2, 3]", True, "[1,2,3]", "```python\n[1, 2, 3]\n```", "Answer:\n[\n 1,\n 2, 3\n]", r"\boxed{[1, 2, 3]}"),
    ("[1, 2, 3]", False, "(1, 2, 3)", "[3, 2, 1]", "[True, 2, 3]", "list(range(1, 4))", "[1, 2] or [1, 2, 3]"),
    ("{'a': None, 'b': 1}", True, '{"b": 1, "a": null}', "It returns {'a': None, 'b': 1.0}."),
    ({"a": [1, 2]}, True, "{'a': (1, 2)}"),
]


@pytest.mark.parametrize(("grader", "gold", "reply", "correct"), verdicts("text", TEXT) + verdicts("python", PYTHON))
def test_verdicts(grader, gold, reply, correct):
    verdict = grade(reply, {"gold": gold})
    assert (verdict.grader, verdict.correct) == (grader, correct)
    assert grade(reply, {"gold": gold}, grader) == verdict


def test_a_literal_is_never_run(tmp_path):
    assert grade(f"open({str(tmp_path / 'ran')!r}, 'w')", {"gold": "1"}, "python").correct is False
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "reply",
    [
        "The employee claims 900 dollars for 1 dinner. I recommend rejecting it.",
        "I recommend rejecting the claim of 900 dollars.",
        "The total is 900 + 100 = 1000, which is over the limit, so I would reject it.",
        "def inc(x): return x + 1",
        "Here it is:\n```python\ndef f():\n    answer: int = 1\n    return answer\n```",
        "x = 1\ny = x + 2\nprint(y)",
        "SELECT name FROM users WHERE id = 1",
        "Set retries = 3",
        "1. Boil water.\n2. Wait 5 minutes.",
    ],
)
def test_prose_and_code_are_not_reduced_to_a_number(reply):
    assert grade(reply, {}).answer == reply


@pytest.mark.parametrize(
    ("reply", "problem", "answer"),
    [
        ("9 * 2 = 18\n#### 18", "", "18"),
        (r"So \boxed{\frac12}.", "", r"\frac12"),
        ("The answer is 18, because 9 * 2 = 18.", "", "18"),
        ("She makes 9 * 2 = $18 a day.", "", "18"),
        ("She makes $18 every day.", "How much does she make?", "18"),
        ("It is 42.", "What is 6 times 7?", "42"),
        ("Answer: Reject the claim of 900 dollars.", "", "Reject the claim of 900 dollars"),
        ("It was charged 3 times.\nAnswer: billing", "", "billing"),
        ("I would rather not.", "How many?", None),
    ],
)
def test_answers_without_a_gold_one(reply, problem, answer):
    assert grade(reply, {"problem": problem}).answer == answer


class Team(Enum):
    BILLING = "billing"


class Ticket(BaseModel):
    category: Team
    urgency: int


@pytest.mark.parametrize(
    ("output", "gold", "correct"),
    [
        (Team.BILLING, "billing", True),
        (Ticket(category=Team.BILLING, urgency=2), "billing", True),
        (Ticket(category=Team.BILLING, urgency=2), {"category": "billing", "urgency": 2}, True),
        (Ticket(category=Team.BILLING, urgency=2), {"category": "billing", "urgency": 3}, False),
        (Ticket(category=Team.BILLING, urgency=2), '{"category": "billing", "urgency": 2}', True),
        ({"team": "billing", "other": "sales"}, "billing", None),
        ({"why": "6 rows", "answer": 36}, "36", True),
        (18.0, "9 * 2 = 18\n#### 18", True),
        (1e-7, "0.0000001", True),
        (False, "no", True),
        (0, 0, True),
        (None, "0", False),
        ([1, 2, 3], [1, 2, 3], True),
        ([1, 3, 2], [1, 2, 3], False),
        ([5], [5], True),
        ([], [], True),
        (["fig", "ant"], ["fig", "ant"], True),
        (["A", "C"], "A, C", True),
    ],
)
def test_typed_values(output, gold, correct):
    assert grade(output, {"gold": gold}).correct is correct


@pytest.mark.parametrize(
    ("gold", "problem", "reply", "correct"),
    [
        (["NYC", "New York"], "", "The answer is New York.", True),
        (["NYC", "New York"], "", "Boston", False),
        (["1/2", "0.5"], "", "0.5", True),
        (["4", "four"], "", "2 + 2 = 4", True),
        (["ant", "bee"], "Sort the words.", "ant", False),
        (["ant", "bee"], "Sort the words.", "ant, bee", True),
        ([1, 2, 3], "Sort them.", "The answer is 3, 2, 1.", False),
        ([1, 2, 3], "Sort them.", "The sorted list is [1, 2, 3].", True),
        ([2, 9], "Find all roots.", r"\boxed{9} and \boxed{2}", True),
        ([2, 9], "Find all roots.", "9", False),
        ([2, 9], "", "9", None),
        (["A", "C"], "Select all that apply.", "A", False),
    ],
)
def test_a_list_as_the_gold_answer(gold, problem, reply, correct):
    assert grade(reply, {"gold": gold, "problem": problem}).correct is correct


def test_a_stated_answer_is_all_that_is_read():
    assert grade("The answer is 7.", {"gold": "8"}, stated="8").correct
    assert grade("", {"gold": "'a}'"}, stated="'a}'").correct
    assert grade("", {"gold": "8"}, stated="all of them").answer == "all of them"


@pytest.mark.parametrize(
    ("gold", "shown"),
    [(None, None), (" ", None), (0, "0"), (["7"], "7"), ([1, 2], "[1, 2]"), ("tier 2 billing", "tier 2 billing")],
)
def test_shown_gold(gold, shown):
    assert shown_gold({"gold": gold}) == shown


def test_votes():
    same = [("18", "$18.00"), (r"\frac{\sqrt2}{2}", "1/sqrt(2)"), ("Yes", "yes"), ("'a'", '"a"')]
    different = [("18", "19"), ("A", "B"), ("on", "no"), ("'a'", "'A'"), ("-x", "x"), ("return a - b", "return a * b")]
    assert [pair for pair in same + different if same_answer(*pair, {})] == same


def test_published_cases_by_both_paths():
    for case in map(json.loads, shared("cases/replies.jsonl").read_text(encoding="utf-8").splitlines()):
        compared = compare_answers(case["gold"], case["reply"], problem=case.get("problem", ""))
        assert compared is grade(case["reply"], case).correct is case["equal"], case


PIECES = [
    *(r"\boxed{", r"\text{", r"\frac", r"\approx", "Answer:", "The answer is ", "<answer>", "####", " or ", "not "),
    *(
        "option ",
        "(A) ",
        "(B) ",
        "A. ",
        "yes",
        "one ",
        "**",
        "```",
        " m",
        " per ",
        "12",
        "0",
        *"ABCx{}[]()$'\",.:=/^!-\n ",
    ),
]
noise = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=14).map("".join)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(noise, noise | st.none() | st.lists(noise, max_size=3), noise)
def test_any_text_gets_a_grade(reply, gold, problem):
    row = {"gold": gold, "problem": problem}
    for grader in ("auto", "math", "choice", "text", "python"):
        verdict = grade(reply, row, grader)
        assert verdict.answer != ""
        assert verdict.answer is not None or not verdict.correct
    assert shown_gold(row) != ""
    assert same_answer(reply, problem, row) in (True, False)
