import json
import random
import re
from pathlib import Path

import pytest
from support.scripted import always_right, by_prompt, lists_in, replying
from support.server import question

from thoughtdag import solve_task
from thoughtdag.strategies.tasks import STRATEGIES, TASKS
from thoughtdag.strategies.tasks.keywords import occurrences
from thoughtdag.strategies.tasks.merge import read_marks


def distinct_numbers(size):
    return random.Random(size).sample(range(-50, 500), size)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("size", [0, 1, 17, 50])
def test_sorting_and_intersecting_any_size(strategy, size):
    numbers, others = distinct_numbers(size), list(range(0, 500, 3))
    assert solve_task("sort", numbers, strategy=strategy, model=always_right).answer == sorted(numbers)
    found = solve_task("intersect", others, numbers, strategy=strategy, model=always_right)
    assert (found.answer, found.errors) == (sorted(set(numbers) & set(others)), 0)


@pytest.mark.parametrize(("strategy", "requests", "samples"), [("graph", 15, 15), ("graph@early=false", 22, 150)])
def test_sorting_128_on_a_server_that_is_always_right(server, strategy, requests, samples):
    server.respond = lambda body: json.dumps(always_right(question(body)))
    solution = solve_task("sort", random.Random(0).choices(range(10), k=128), strategy=strategy)
    assert (solution.errors, solution.usage.requests, solution.usage.samples) == (0, requests, samples)


def test_the_model_does_the_work_and_a_lost_number_counts():
    def forgetful(text):
        return [number for number in always_right(text) if number != 77]

    solution = solve_task("sort", [77, *range(40)], model=forgetful)
    assert (solution.answer, solution.errors) == (list(range(40)), 1)


@pytest.mark.parametrize(
    ("task", "answer", "input", "errors"),
    [
        ("sort", [1, 3, 2], [3, 2, 1], 1),
        ("sort", [1, 42, 42], [1, -7], 3),
        ("intersect", [], ([1], [2]), 0),
        ("intersect", [1, 1, 9], ([1, 2], [2, 1]), 3),
    ],
)
def test_errors(task, answer, input, errors):
    assert TASKS[task].errors(answer, input, None) == errors


def test_keywords_are_whole_names():
    text = "Nigeria borders Niger. South Sudan is not Sudan! Nigeria again."
    counts = occurrences(["niger", "nigeria", "sudan", "south sudan"], text)
    assert counts == {"nigeria": 2, "niger": 1, "sudan": 1, "south sudan": 1}
    assert TASKS["keywords"].errors({"the peru": 1, "Chad": 2}, text, {"Peru": 3}) == 4


def test_keywords_drops_a_name_that_is_not_in_its_part_and_adds_the_rest():
    text = "Sarah left Peru. Chad was next. Peru, Peru! Then Chad and Peru."
    solution = solve_task(
        "keywords", text, strategy="graph@tokens=5", model=lambda asked: [*re.findall("Peru|Chad", asked), "Mali"]
    )
    assert (solution.answer, solution.usage.requests) == ({"Peru": 4, "Chad": 2}, 4)


def test_forty_documents_are_merged_a_few_at_a_time():
    longest = 0

    def model(text):
        nonlocal longest
        longest = max(longest, text.count("Clause"))
        return "Non-redundancy: 10\nRetention: 10" if "Mark the merged" in text else f"Merged {len(text)}."

    documents = [f"Clause {number}. " + "Terms apply. " * 100 for number in range(40)]
    assert solve_task("merge", *documents, model=model).score == 10
    assert 2 <= longest <= 6


@pytest.mark.parametrize(
    ("reply", "mark"),
    [("Non-redundancy: 3/10\nRetention: 6/10", 4), ("**Non-Redundancy**: 0\n**Retention**:\n9", 0)],
)
def test_a_merge_is_marked_by_the_harmonic_mean(reply, mark):
    assert read_marks(reply) == pytest.approx(mark)


def test_merging_a_users_own_documents(cli, server):
    Path("a.md").write_bytes("\ufeffRent is due monthly.\r\n".encode())
    Path("b.md").write_text("Pets are welcome.", encoding="utf-16")

    def respond(body):
        text = question(body)
        if "Mark the merged" in text:
            return f"Non-redundancy: 10\nRetention: {10 if 'Both' in text else 5}"
        return "Both [b]rules." if "Those are drafts" in text else "One rule."

    server.respond = respond
    ran = cli("solve", "--task", "merge", "a.md", "b.md")
    assert (ran.status, ran.out) == (0, "Both [b]rules.\n")
    assert "marked 10.0 out of 10 by the model" in ran.err
    assert "Rent is due monthly.\n</document1>\n\n<document2>\nPets" in question(server.requests[0])
    assert "Cannot read c.md" in cli("solve", "--task", "merge", "a.md", "c.md").err


def test_the_command_sorts_and_says_when_it_is_wrong(cli, server):
    server.respond = lambda body: json.dumps(lists_in(question(body))[-1])
    ran = cli("solve", "--task", "sort", "3, 1", "2", "--strategy", "direct", "--json")
    assert (ran.status, ran.json["answer"], ran.json["errors"]) == (1, [3, 1, 2], 1)
    assert "found '1.5'" in cli("solve", "--task", "sort", "1.5 2").err


def test_reasoned_replies_end_in_their_result():
    assert solve_task("sort", [2, 1], strategy="cot", model=replying("[2, 1] becomes\n[1, 2]")).answer == [1, 2]
    model = by_prompt({"Mark": "redundancy 8, retention 8", "": "They differ. <merged>\nAB\n</merged>"})
    assert solve_task("merge", "A", "B", strategy="cot", model=model).answer == "AB"


@pytest.mark.parametrize(
    ("task", "strategy", "parts"),
    [
        ("sort", "graph@leaf=2@sorts=2@merges=2@last_fixes=1", ["3 1 2 0"]),
        ("intersect", "tree@n=2@rounds=1", ["1 2 3", "2 3 4"]),
        ("keywords", "graph@counts=2@tokens=4", ["Peru is high. Chad is dry."]),
        ("merge", "direct", ["Rent is due monthly.", "Pets are welcome."]),
    ],
)
def test_every_task_ends_on_a_real_model(task, strategy, parts, small_model):
    solution = solve_task(task, *parts, strategy=strategy, model=small_model)
    assert type(solution.answer) is type(TASKS[task].empty)
    assert solution.answer != TASKS[task].empty


def test_a_merged_document_is_kept_when_its_mark_cannot_be_read():
    solution = solve_task("merge", "A", "B", strategy="direct", model=lambda text: "Both")
    assert (solution.answer, solution.score) == ("Both", None)
