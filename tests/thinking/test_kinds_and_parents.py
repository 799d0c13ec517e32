import json

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support.places import shared

from thoughtdag.analysis.thinking.answer_history import history_of
from thoughtdag.analysis.thinking.candidates import candidates_of
from thoughtdag.analysis.thinking.episodes import episodes_of
from thoughtdag.analysis.thinking.fitted import parent_model
from thoughtdag.analysis.thinking.fitted.coefficients import SHIPPED, read_coefficients, shipped, write_coefficients
from thoughtdag.analysis.thinking.kinds import KINDS, kinds_of
from thoughtdag.analysis.thinking.parents import infer_parents
from thoughtdag.errors import InputError, ThoughtdagError

TRACE = [
    ("restatement", "The problem says that a rectangle has sides 6 and 8. ", "题目说长方形的边长是6和8。"),
    ("planning", "First, I need to find the diagonal.\n\n", "首先，我需要找到对角线。\n\n"),
    ("fact", "I recall that the formula is d^2 = a^2 + b^2. ", "我记得公式是d^2 = a^2 + b^2。"),
    ("reasoning", "So d^2 = 36 + 64 = 100.\n\n", "所以d^2 = 36 + 64 = 100。\n\n"),
    ("planning", "Let me check that again. ", "让我再检查一下。"),
    ("reflection", "Yes, that seems correct.\n\n", "是的，看起来正确。\n\n"),
    ("conclusion", "Therefore, the final answer is 10.", "因此，最终答案是10。"),
]
WORDS = [
    "So ",
    "the answer is ",
    "12",
    " = ",
    "x",
    "\n",
    "Wait, ",
    "let me check ",
    "another way ",
    "答案是",
    "\\boxed{",
    "}",
    "\ud800",
    "²",
]


@pytest.mark.parametrize("language", [1, 2], ids=["English", "Chinese"])
def test_plain_cases_get_their_kinds(language):
    assert kinds_of([step[language] for step in TRACE]) == [step[0] for step in TRACE]


def test_a_solution_step_that_plans_and_calculates_is_reasoning():
    steps = ["First, find the cost of the pens: 3 * 14 = 42.", "Next, let's add the tax: 42 + 5 = 47.", "#### 47"]
    assert kinds_of(steps) == ["reasoning", "reasoning", "conclusion"]


def test_a_step_rests_on_the_steps_whose_results_it_uses():
    steps = ["The pens cost 3 * 14 = 42.", "The books cost 5 * 11 = 55.", "In all that is 42 + 55 = 97."]
    assert infer_parents(steps, kinds_of(steps))[2] == (0, 1)


@pytest.mark.parametrize("block", [4000, 25])
def test_a_rare_value_is_traced_far_back_and_across_blocks(block, monkeypatch):
    monkeypatch.setattr(parent_model, "BLOCK", block)
    between = [f"Then y = {n} + 1 = {n + 1}.\n\n" for n in range(40)]
    steps = [
        "Let me find the mass.\n\n",
        "So the mass is M = 73 * 59 = 4307.\n\n",
        *between,
        "Using M = 4307, we get 2M = 8614.",
    ]
    assert 1 in infer_parents(steps, kinds_of(steps))[-1]


def test_each_step_needs_a_kind():
    with pytest.raises(InputError, match="2 steps and 1 kinds"):
        infer_parents(["a", "b"], ["fact"])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=6).map("".join) | st.text(max_size=9), max_size=25))
def test_any_steps_give_a_graph_and_an_outline(steps):
    kinds = kinds_of(steps)
    assert len(kinds) == len(steps) and set(kinds) <= set(KINDS)
    for child, (_, parents) in enumerate(zip(steps, infer_parents(steps, kinds), strict=True)):
        assert list(parents) == sorted(set(parents) & set(range(child)))
    row = {"problem": "Find $x$.", "gold": "12"}
    candidates = candidates_of(steps, row, "12")
    assert 0 <= (history_of(steps, candidates, row, "12").first_at or 0) <= 1
    episodes = episodes_of(steps, kinds, candidates)
    assert [step for each in episodes for step in range(each.first, each.last + 1)] == list(range(len(steps)))


def test_the_coefficients_are_small_and_survive_being_stored():
    assert SHIPPED.stat().st_size < 300_000
    for one, other in zip(shipped(), read_coefficients(write_coefficients(shipped())), strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-3)


def test_coefficients_of_another_version_are_refused():
    with pytest.raises(ThoughtdagError, match="not version 1"):
        read_coefficients('{"format": "thoughtdag.coefficients", "version": 2}')


def test_the_coefficients_still_fit_the_features():
    """These graphs were in the fit, so this guards against a changed feature, and measures nothing."""
    lines = shared("data/thinking/graphs-human-labelled.jsonl").read_text(encoding="utf-8").splitlines()
    right, both, links = [], 0, 0
    for graph in map(json.loads, lines):
        kinds = kinds_of(graph["steps"])
        right += [one == other for one, other in zip(kinds, graph["kinds"], strict=True)]
        found = {(p, child) for child, parents in enumerate(infer_parents(graph["steps"], kinds)) for p in parents}
        labelled = {(parent, child) for parent, child, _ in graph["links"]}
        both, links = both + len(found & labelled), links + len(found) + len(labelled)
    assert np.mean(right) > 0.9
    assert 2 * both / links > 0.66
