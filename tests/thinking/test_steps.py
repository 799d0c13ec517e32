from itertools import accumulate

import pytest
from hypothesis import given, settings, strategies as st

from thoughtdag.analysis.maths.formulas import formula_spans
from thoughtdag.analysis.thinking.steps import split_steps

PIECES = [
    *".?!:=\n \r$`。？1a",
    "\n\n",
    ". ",
    "So",
    "好",
    "$$",
    r"\[",
    r"\]",
    r"\(",
    r"\)",
    "```\n",
    r"\begin{a}",
    r"\end{a}",
]


@pytest.mark.parametrize(
    "steps",
    [
        [],
        [" \n"],
        ["\n\nOne thing. ", "Is it so? ", "Yes!\n\n", "Good"],
        ["It is 1.5, i.e. Half of 3. ", "Mr. Lee agrees."],
        ["There are 5! Ways to do it."],
        ["Let me list them:\n", "1. The first is odd.\n", "2. The second is even."],
        ["So we have:\n\n\\[ x = 1.\n\nY = 2 \\]\n\n", "Next."],
        ["Substituting, we get:\n\n", "2x + 2\n= 4\n\n", "Good."],
        ["The area is:\n\nA = bh\n\nwhere b is the base.\n\n", "---\n\nNext."],
        ["Run it.\n", "```\nx = 1. Y = 2\n\nprint(x)\n```\n", "It prints 1."],
        ["It costs $5. ", "Then $6 more."],
        ["设x = 1.5。", "对吗？", "他说：“对。”", "所以：\nx = 3\n\n", "好"],
        ["First.\r\n\r\n", "Second.\r\n"],
    ],
)
def test_text_is_cut_between_sentences_and_lines(steps):
    assert split_steps("".join(steps)) == steps


@settings(max_examples=600, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text())
def test_no_text_is_lost_and_no_formula_is_cut(text):
    steps = split_steps(text)
    assert "".join(steps) == text
    assert all(step.strip() for step in steps) or steps == [text]
    cuts = list(accumulate(map(len, steps)))
    assert not [cut for start, end in formula_spans(text) for cut in cuts if start < cut < end]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([". ", "\n", "So", "。", "x", "? "])),
    st.sampled_from([r"\[%s\]", r"\(%s\)", "```\n%s```"]),
)
def test_whatever_a_formula_holds_it_stays_in_one_step(inside, frame):
    formula = frame % "".join(inside)
    assert any(formula in step for step in split_steps(f"Look. {formula} Done."))
