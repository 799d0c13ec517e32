import pytest
from rich.cells import cell_len

from thoughtdag.analysis.thinking.candidates import candidates_of
from thoughtdag.analysis.thinking.episodes import episodes_of
from thoughtdag.analysis.thinking.kinds import kinds_of
from thoughtdag.analysis.thinking.steps import split_steps
from thoughtdag.analysis.thinking.titles import WIDTH, title_of

ENGLISH = """Let me expand the product directly. So p = 101 * 99. Then p = 101 * 90 + 101 * 9.
This is getting too complicated.

Let me try a different approach, with a difference of squares. So p = 100^2 - 1. Then p = 9999. So the answer is 9999.

Let me verify by division. So 9999 / 9 = 1111. Yes, that matches. Good.

Therefore, the answer is 9999."""
CHINESE = """我需要直接展开这个乘积。所以p = 101 * 99。那么p = 101 * 90 + 101 * 9。不过这似乎太复杂了。

让我尝试另一种方法，用平方差。所以p = 100^2 - 1。那么p = 9999。所以答案是9999。

让我用除法验证一下。所以9999 / 9 = 1111。是的，一致。好的。

因此，答案是9999。"""


def outline(text):
    steps = split_steps(text)
    return episodes_of(steps, kinds_of(steps), candidates_of(steps, {}, None))


@pytest.mark.parametrize("text", [ENGLISH, CHINESE], ids=["English", "Chinese"])
def test_an_attempt_is_given_up_and_another_is_checked(text):
    assert [(each.kind, each.first, each.last) for each in outline(text)] == [
        ("attempt", 0, 3),
        ("change", 4, 7),
        ("check", 8, 11),
        ("closing", 12, 12),
    ]


def test_another_approach_after_the_answer_is_not_taken_for_a_check():
    text = ENGLISH.replace("Let me verify by division", "Let me try another method")
    assert [each.kind for each in outline(text)] == ["attempt", "change", "change", "closing"]


def test_the_work_goes_on_after_a_check():
    text = (
        "Let me find x. So 2x = 14. Then x = 7.\n\nLet me check that. So 2 * 7 = 14. Yes, that's correct.\n\n"
        "Now let me find y. So y = x + 1. Then y = 8. So the answer is 8."
    )
    assert [(each.kind, each.first) for each in outline(text)] == [("attempt", 0), ("check", 3), ("attempt", 6)]


def test_a_long_trace_has_a_short_outline():
    text = "".join(f"Let me try another approach, number {n}. So x = {n}. Then y = {n + 1}.\n\n" for n in range(200))
    assert 20 < len(outline(text)) <= 40


@pytest.mark.parametrize(("loop", "kinds"), [(1, ["attempt", "loop"]), (0, ["loop"])])
def test_a_loop_is_one_episode_and_no_check(loop, kinds):
    steps = split_steps("So the answer is 5.\n\n" + "Let me check again. So 2 + 3 = 5. Yes.\n\n" * 200)
    found = episodes_of(steps, kinds_of(steps), candidates_of(steps, {}, None), loop)
    assert ([each.kind for each in found], found[-1].last) == (kinds, len(steps) - 1)


@pytest.mark.parametrize(
    ("steps", "title"),
    [
        (["Okay, so let me count the **odd** cases:\n\n"], "Count the odd cases"),
        (["Wait, let me check again. ", "Substitute x = 2."], "Substitute x = 2"),
        (["So -3 is the lowest root."], "-3 is the lowest root"),
        (["Hmm."], "Hmm."),
        (["不过，让我用余弦定理计算角度。"], "用余弦定理计算角度"),
    ],
)
def test_a_title_is_the_first_thing_that_is_said(steps, title):
    assert title_of(steps, ["planning"] * len(steps)) == title


@pytest.mark.parametrize("word", ["triangle ", "三角形", "x"])
def test_a_long_title_fits_its_width(word):
    title = title_of([word * 99], ["planning"])
    assert title.endswith("…") and WIDTH // 2 < cell_len(title) <= WIDTH
