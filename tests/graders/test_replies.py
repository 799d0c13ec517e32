"""Many ways to end a reply, model-written and model-labelled.

Each line of picks.jsonl picks D, in a reasoning model's Markdown. Each of verdicts.jsonl is [gold, reply, verdict].
"""

import json
from pathlib import Path

import pytest

from thoughtdag.analysis.graders import compare_answers, grade

PROBLEM = "Which?\n(A) 2-methylbutane\n(B) 3.2 eV\n(C) The enzyme is inhibited\n(D) A = ketone, B = alcohol"
WORK = "**Step 1.** Compound (A) gives B, and \\(\\boxed{k=2}\\).\n\n| Option | fits |\n|--|--|\n| A | no |\n\n"


def lines(name):
    return [json.loads(line) for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("ending", lines("picks.jsonl"))
def test_the_pick_is_found_after_any_work_with_or_without_options(ending):
    rows = {"problem": PROBLEM}, {"gold": "A"}
    assert {grade(work + ending, row).answer for work in ("", WORK) for row in rows} == {"D"}


@pytest.mark.parametrize(("gold", "reply", "verdict"), lines("verdicts.jsonl"))
def test_verdicts(gold, reply, verdict):
    assert compare_answers(gold, reply) is verdict


@pytest.mark.parametrize(
    ("gold", "reply"),
    [
        ("x-y+2=0", "So the equation of the line is y = x + 2."),
        ("x+2", "So the line is y = x + 2."),
        ("21", "The answer is not 20, it is 21."),
        ("C", "Only C satisfies all 3 conditions."),
        ("B", "Among the options, the closest is B (10^-8 eV)."),
        ("3", r"<scratchpad>\boxed{2}</scratchpad>It is 3."),
    ],
)
def test_answers_that_no_marker_announces(gold, reply):
    assert compare_answers(gold, reply) is True
