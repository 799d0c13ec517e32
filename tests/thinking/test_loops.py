import random

import pytest

from thoughtdag.analysis.thinking.loops import loop_start

OPENING = " ".join(f"Step {n} gives {n * n}." for n in range(100)) + " "
SENTENCES = [f"Perhaps the {word} is the one that matters here, so let me look again. " for word in "abcdefg"]


@pytest.mark.parametrize("unit", ["0", "wait, ", "所以答案不对。", "".join(SENTENCES)])
def test_a_loop_is_found_where_it_starts(unit):
    text = OPENING + (unit * 3000)[:4001]
    assert loop_start(text) == pytest.approx(len(OPENING), abs=len(unit) + 2)


def test_sentences_may_recur_in_any_order():
    text = OPENING + "".join(random.Random(0).choices(SENTENCES, k=80))
    assert len(OPENING) <= loop_start(text) < len(OPENING) + 1200


@pytest.mark.parametrize(
    "text", ["", OPENING, OPENING + "-" * 80, OPENING + "The answer is 4. " * 2, "".join(SENTENCES) * 9 + "So it is 4."]
)
def test_what_is_no_loop(text):
    assert loop_start(text) is None
