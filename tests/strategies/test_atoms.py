import asyncio
import json

import pytest
from support.scripted import Heard
from support.server import completion, question

from thoughtdag import EmptyPool, given
from thoughtdag.auditing.critic import judge_step
from thoughtdag.strategies.atoms import atoms

PROBLEM = "Ann has 3 bags of 4 pears and 2 boxes of 5 figs. She eats 1 pear. How much fruit is left?"
QUESTIONS = [
    {"text": "Pears?", "uses": [], "otherwise": "Pears, by adding?"},
    {"text": "Figs?", "uses": [2, 9]},
    {"text": "Pears left?", "uses": [1]},
]
REPLIES = {
    PROBLEM: json.dumps({"questions": QUESTIONS}),
    "Pears?": "3 * 4 = 12 pears.",
    "Pears, by adding?": "4 + 4 + 4 = 12 pears.",
    "Figs?": "2 * 5 = 10 figs.",
    "Pears left?": "12 - 1 = 11 pears.",
    "What is the answer?": "11 + 10 = 21. The answer is 21.",
}
WHOLE = "12 + 10 - 1 = 21, so the answer is 21."


def solved(changes):
    asked = []

    def model(text):
        asked.append(text)
        return (REPLIES | changes).get(text.rpartition("Question: ")[2], changes.get("whole", WHOLE))

    trace = atoms(given(PROBLEM)).run(model=model).value
    assert (trace.answer, trace.final) == ("21", str(len(trace.graph)))
    return [(step.text, trace.graph.parents(id)) for id, step in trace.steps().items()], asked


def test_each_atom_is_a_step_that_saw_only_its_parents():
    steps, asked = solved({})
    assert steps == [
        ("3 * 4 = 12 pears.", ()),
        ("2 * 5 = 10 figs.", ()),
        ("12 - 1 = 11 pears.", ("1",)),
        ("11 + 10 = 21. The answer is 21.", ("2", "3")),
        ("The answer is 21.", ("4",)),
    ]
    assert len(asked) == 5
    assert "Known:\n2 * 5 = 10 figs.\n12 - 1 = 11 pears.\n\n" in asked[-1]


def test_a_false_answer_gives_way_to_the_alternative():
    steps, asked = solved({"Pears?": "3 * 4 = 13 pears."})
    assert (steps[0], steps[2]) == (("4 + 4 + 4 = 12 pears.", ()), ("12 - 1 = 11 pears.", ("1",)))
    assert not any("13" in text for text in asked)


@pytest.mark.parametrize(
    "changes",
    [
        {PROBLEM: "I cannot split this."},
        {PROBLEM: json.dumps({"questions": QUESTIONS * 3})},
        {"Figs?": "2 * 5 = 11 figs."},
        {"Pears?": "3 * 4 = 13", "Pears, by adding?": " "},
        {"What is the answer?": "Who knows?"},
    ],
)
def test_a_split_that_fails_gives_way_to_the_whole_problem(changes):
    assert solved(changes)[0] == [(WHOLE, ()), ("The answer is 21.", ("1",))]


def test_every_fallback_is_said():
    heard = Heard()
    trace = atoms(given(PROBLEM)).run(model=lambda text: WHOLE, listener=heard).value
    assert [(each.code, each.message) for each in trace.findings] == [
        ("fallback", "The problem was answered whole, since the model gave no usable split")
    ]
    assert "The prompt split gave up" in heard.notices[0]


def test_a_model_that_thinks_has_room_to(server):
    def respond(body):
        if body.get("max_tokens", 10**6) < 5000:
            return completion("", finish="length", reasoning_content="Hmm.")
        return REPLIES[question(body).rpartition("Question: ")[2]]

    server.respond = respond
    trace = atoms(given(PROBLEM)).run().value
    assert (len(trace.graph), trace.findings, len(server.requests)) == (5, (), 5)
    assert judge_step.max_tokens is None


def test_with_no_approach_left_the_failure_is_clear():
    with pytest.raises(EmptyPool, match="states no answer"):
        solved({PROBLEM: "No.", "whole": "No."})


def test_an_atom_does_not_wait_for_an_unrelated_one():
    overtaken = asyncio.Event()

    async def model(text):
        question = text.rpartition("Question: ")[2]
        if question == "Figs?":
            await asyncio.wait_for(overtaken.wait(), 20)
        elif question == "Pears left?":
            overtaken.set()
        return REPLIES[question]

    assert atoms(given(PROBLEM)).run(model=model).value.answer == "21"


def test_a_very_weak_model_ends_in_an_answer(small_model):
    trace = atoms(given("A crate holds 4 rows of 6 jars. How many jars is that?")).run(model=small_model).value
    assert trace.answer
    assert trace.answer in trace.steps()[trace.final].text
