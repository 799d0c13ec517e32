"""Many ways to end a reply, model-written and model-labelled.

Each line of picks.jsonl picks D, in a reasoning model's Markdown. Each of verdicts.jsonl is [gold, reply, verdict].
"""

import json
from pathlib import Path

import pytest

from thoughtdag.graders import compare_answers, grade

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
