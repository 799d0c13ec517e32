import asyncio
import json
import random
import re
from typing import Literal

import pytest
from pydantic import BaseModel
from support.places import ROOT

from thoughtdag import EmptyPool, InputError, Model, aggregate, flow, gather, generate, given, perform, prompt, refine
from thoughtdag.graph import Candidate, Score, Selection
from thoughtdag.inputs.plugins import load


@prompt(str)
def ask(topic):
    return f"about {topic}"


@prompt(int)
def number(topic):
    return f"number {topic}"


def scripted(*replies):
    """A model that gives these replies in turn, and keeps what it was asked."""
    left, asked = list(replies), []

    async def model(text):
        asked.append(text)
        return str(left.pop(0))

    model.asked = asked
    return model


def numbers(*values):
    return given(list(values)).each()


def test_handles_are_lazy_and_passing_one_makes_an_edge():
    model = scripted("a", "b", "ab")
    left, right = generate(ask, given(1)).first(), generate(ask, given(2)).first()
    generate(ask, given("never run"))
    both = aggregate(prompt(str)(lambda a, b: f"{a}+{b}"), left, right).first()
    assert model.asked == []
    result = both.run(model=model)
    assert (result.value, model.asked) == ("ab", ["about 1", "about 2", "a+b"])
    (output,) = result.outputs
    assert [(result.graph[e.parent].content.value, e.role) for e in result.graph[output].edges] == [
        ("a", "aggregate"),
        ("b", "aggregate"),
    ]


def test_a_shared_thought_is_computed_once():
    calls = []
    shared = given(2).map(lambda value: calls.append(value) or value)
    assert shared.map(max, shared.map(abs), shared).run(model=str).value == 2
    assert calls == [2]


def test_keep_best_marks_scores_and_choices():
    result = generate(number, given("x"), n=3).score(lambda n, goal: -abs(n - goal), given(5)).keep_best()
    result = result.run(model=scripted(1, 6, 4))
    assert result.value == 6  # the earlier of two equals
    graph = result.graph
    marks = {
        node.content.value: (graph.marks(node.id, Score)[0].value, graph.marks(node.id, Selection)[0].kept)
        for node in graph
        if isinstance(node.content, Candidate)
    }
    assert marks == {1: (-4, False), 6: (-1, True), 4: (-1, False)}


def test_the_best_k_are_a_pool_that_can_be_a_parent():
    model = scripted("done")
    aggregate(ask, numbers(1, 9, 5).score(float).keep_best(2)).run(model=model)
    assert model.asked == ["about [9, 5]"]


@pytest.mark.parametrize(("first_good", "waves"), [(0, [1]), (1, [1, 2]), (3, [1, 2, 4]), (99, [1, 2, 4, 3])])
def test_enough_draws_in_waves(server, first_good, waves):
    drawn = iter(range(100))
    server.respond = lambda body: [str(int(next(drawn) >= first_good)) for _ in range(body.get("n", 1))]
    result = generate(number, given("x"), n=10).score(float).keep_best(enough=1).run()
    assert [body.get("n", 1) for body in server.requests] == waves
    assert result.value == int(first_good < 10)


def test_refining_cannot_lower_the_best_score_and_skips_what_is_good_enough():
    assert refine(number, given(5), n=2).score(float).keep_best().run(model=scripted(3, 4)).value == 5
    assert refine(number, given(7), n=2).score(float).keep_best(enough=7).run(model=scripted()).usage.samples == 0


def test_a_prompt_can_judge_over_several_samples():
    result = numbers("only").score(number, n=3).keep_best().run(model=scripted(3, 4, 8))
    assert result.graph.marks(result.outputs[0], Score)[0].value == 5


def test_validate_keeps_repairs_and_says_why_nothing_is_left():
    def even(value):
        return value % 2 == 0

    assert numbers(1, 2, 4).validate(even).run(model=str).value == [2, 4]
    model = scripted(1, 1, 6)  # a repair that changes nothing must not be replayed
    assert numbers(1, 2).validate(even, repair=number, tries=3).run(model=model).value == [6, 2]
    with pytest.raises(EmptyPool, match="2 candidates failed the check even"):
        numbers(1, 3).validate(even).score(float).keep_best().run(model=str)


def test_select_and_vote():
    assert numbers(3, 9, 4).select(max).run(model=str).value == 9
    assert numbers([1], [2], [2]).vote().run(model=str).value == [2]
    assert (
        numbers("?", "?", "?", "a", "B", "b").vote(lambda s: s.lower() if s != "?" else None).run(model=str).value
        == "B"
    )
    with pytest.raises(InputError, match="one of the values"):
        numbers(3, 9).select(sum).run(model=str)


def test_a_list_fans_out():
    topics = generate(prompt(list[str])(lambda: "topics")).first().each()
    result = topics.for_each(lambda topic: generate(ask, topic).first()).run(model=scripted('["a", "b"]', "A", "B"))
    assert result.value == ["A", "B"]


@pytest.mark.parametrize(("judge", "error"), [(lambda n: 1 / 0, ZeroDivisionError), (lambda n: None, InputError)])
def test_a_judge_that_fails_is_an_error_and_never_a_score(judge, error):
    with pytest.raises(error):
        numbers(1, 2).score(judge).keep_best().run(model=str)


def test_flows_and_chains_go_deeper_than_the_stack():
    @flow
    def count_down(n):
        return count_down(given(n.value - 1)) if n.value else given("lift-off")

    assert count_down(given(3000)).run(model=str).value == "lift-off"

    async def increment(n):
        return n + 1

    chain = given(0)
    for _ in range(5000):
        chain = chain.map(increment)
    assert chain.run(model=str).graph.depth() == 5000


def test_a_flow_sees_thoughts_in_lists_and_the_members_of_a_pool():
    @flow
    def total(parts, *, pool, extra):
        return given(sum(part.value for part in [*parts, *pool]) + extra)

    assert total([given(1), given(2)], pool=numbers(3, 4), extra=5).run(model=str).value == 15


def test_sync_async_and_inside_a_running_loop():
    thought = generate(ask, given("x")).first()

    async def notebook():
        return thought.run(model=str.upper).value, (await thought.arun(model=str.upper)).value

    assert asyncio.run(notebook()) == ("ABOUT X", "ABOUT X")


def test_a_side_effect_happens_once_in_a_run():
    sent = []

    def send(text, idempotency_key):
        sent.append((text, idempotency_key))
        return {"sent": (text,)}

    both = gather(perform(send, given("hello"), key=1), perform(send, given("hello"), key=1))
    assert both.run(model=str).value == both.run(model=str).value == [{"sent": ["hello"]}] * 2
    both.run(model=str, seed=1)
    assert len(sent) == len({key for _, key in sent}) == 2


class Person(BaseModel):
    name: str


@pytest.mark.parametrize(
    ("kind", "reply", "value"),
    [
        (list[int], "Sorting [3, 1] gives [1, 3].", [1, 3]),
        (list[int], '```json\n{"value": []}\n```', []),
        (float, " 7.5\n", 7.5),
        (Literal["yes", "no"], "yes", "yes"),
        (Person, 'Here: {"name": "a\\nb"}', Person(name="a\nb")),
        (Person, r'{"name": "\frac{1}{2} \times \{x\}"}', Person(name=r"\frac{1}{2} \times \{x\}")),
        (dict[str, int], '{"value": 2}', {"value": 2}),
    ],
)
def test_replies_are_read_by_their_type(kind, reply, value):
    assert generate(prompt(kind)(lambda: "x")).first().run(model=scripted(reply)).value == value


@pytest.mark.parametrize(("kind", "reply"), [(float, "3/10"), (list[int], "[[1, 2], [3"), (list[int], "[" * 9000)])
def test_a_fragment_is_not_taken_for_the_value(kind, reply):
    with pytest.raises(EmptyPool):
        generate(prompt(kind, tries=1)(lambda: "x")).first().run(model=scripted(reply))


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda: generate(ask, "plain"), "given"),
        (lambda: generate(lambda: "text"), "@prompt"),
        (lambda: generate(ask, given(1), n=0), "from 1"),
        (lambda: prompt(lambda: "text"), "type of the reply"),
        (lambda: given(1).value, "@flow"),
        (lambda: bool(given(1)), r"\.value"),
        (lambda: f"{given(1)}", r"\.value"),
        (lambda: flow(lambda: 3)().run(model=str), "must return a thought"),
        (lambda: given(1).run(model=str, concurrency=0), "at least 1"),
    ],
)
def test_a_mistake_says_what_to_do(mistake, advice):
    with pytest.raises(InputError, match=advice):
        mistake()


def test_the_merge_sort_example_draws_one_sample_a_node_from_a_model_that_is_right():
    def sorter(text):
        return sorted(n for found in re.findall(r"\[.*?\]", text) for n in json.loads(found))

    values = random.Random(0).choices(range(10), k=128)
    result = load(f"{ROOT}/examples/merge_sort.py:merge_sort")(given(values)).run(model=sorter)
    assert (result.value, result.usage.samples) == (sorted(values), 15)


def test_a_thought_that_a_flow_closed_over_is_part_of_the_runs_id():
    def asking(topic):
        return flow(lambda: generate(ask, topic).first())()

    assert len({asking(given(topic)).run(model=Model(str, name="echo")).run for topic in "aab"}) == 2
