import json

import pytest
from support.places import shared

from thoughtdag.analysis.graders import compare_answers, find_answer
from thoughtdag.analysis.maths import check_step


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (r"First \boxed{5}, no: \boxed{\frac{1}{2}}.", r"\frac{1}{2}"),
        (r"So \boxed{\{1, 2\}} and then \boxed{3", r"\{1, 2\}"),
        ("9 * 2 = 18\n#### 18", "18"),
        ("9 * 2 = 18\r\nA: 18\r\n", "18"),
        ("The answer is 18 dollars.", "18 dollars"),
        ("The answer is 3.5. Well done 2 you.", "3.5"),
        ("The answer is 18, because 9 * 2 = 18.", "18"),
        ("**Final Answer:** 41", "41"),
        ("Final Answer: The final answer is $x + 1$. I hope it is correct.", "x + 1"),
        ("### Final Answer\n\\[\n\\frac{1}{2}\n\\]", r"\frac{1}{2}"),
        ("Answer: She makes $18 every day.", "18"),
        ("<answer>12</answer>", "12"),
        ("#### Step 1\nShe has 3 - 8 = -5 left.", "-5"),
        ("So she makes 9 * 2 = $18 from 16 eggs.", "18"),
        ("3 * 4 = 12 pears and 2 figs, so 14.", "14"),
        ("There are **12** ways to seat 3 people.", "12"),
        (r"Hence the area is $\frac{3\pi}{2}$.", r"\frac{3\pi}{2}"),
        ("I would rather not.", None),
    ],
)
def test_find_answer(text, answer):
    assert find_answer(text) == answer


EQUAL = [
    ("18", "The answer is 18 dollars."),
    ("She sells 9.\n#### 18", "So she makes $18.00 a day."),
    ("1200", "1{,}200"),
    ("-3", "−3"),
    ("5", "five"),
    ("5", "x = 5"),
    ("0.5", r"50\%"),
    ("50", "50%"),
    ("30", r"30^\circ"),
    ("5 m", "500 cm"),
    ("12", "12 cm^2"),
    ("2500000", "2.5 million"),
    ("5/2", "2 1/2"),
    (r"\frac{\sqrt{2}}{2}", "1/sqrt(2)"),
    (r"2\sqrt{3}", r"\sqrt{12}"),
    ("(x + 1)^2", "x^2 + 2x + 1"),
    (r"\binom{n}{2}", "n(n - 1)/2"),
    ("2i", "(1 + i)^2"),
    ("y = 2x + 1", "2x - y + 1 = 0"),
    ("1, 2", "x = 2 or x = 1"),
    (r"1 \pm \sqrt{2}", r"1 - \sqrt2, 1 + \sqrt2"),
    ("(1, 2)", "y = 2, x = 1"),
    ("(1, 3]", r"1 < x \le 3"),
    (r"(-\infty, 1) \cup (2, \infty)", r"x < 1 \text{ or } x > 2"),
    (r"\begin{pmatrix} 1/2 \\ 3 \end{pmatrix}", "(0.5, 3)"),
    (r"\text{(B)}", "B"),
    (r"\text{Yes}", "yes"),
    ("3:00 pm", "15:00"),
    ("1:2", "2:4"),
    ("2^{100000}", "2^{ 100000 }"),
]
UNEQUAL = [
    ("18", "-18"),
    ("1/3", "0.333"),
    (r"\pi", "3.14159265358979323846"),
    ("50%", "0.5%"),
    ("5 kg", "5 m"),
    (r"5 \text{ cm}^2", r"5 \text{ cm}^3"),
    ("x", "|x|"),
    ("n/2", r"\lfloor n/2 \rfloor"),
    ("x + 1", "y + 1"),
    ("[1, 3]", "(1, 3]"),
    ("x > 3", "x < 3"),
    ("x + y > 3", "x + y < 3"),
    ("1, 2", "1, 2, 3"),
    ("x = 1, y = 2", "x = 2, y = 1"),
    (r"\infty", "7"),
    ("yes", "no"),
    ("A", "B"),
    ("3:00 am", "3:00 pm"),
    (r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}", r"\begin{pmatrix} 1 & 3 \\ 2 & 4 \end{pmatrix}"),
]


@pytest.mark.parametrize(("gold", "answer"), EQUAL + UNEQUAL)
def test_verdicts_are_the_same_in_both_directions(gold, answer):
    assert compare_answers(gold, answer) is compare_answers(answer, gold) is ((gold, answer) in EQUAL)


@pytest.mark.parametrize("answer", ["", "I would rather not.", "9^{9^{9^9}}", r"\int_0^1 f", "1/0"])
def test_what_has_no_value_is_undecided(answer):
    assert compare_answers("7", answer) is None


def test_pairs_that_other_checkers_get_wrong():
    names = {True: "equal", False: "unequal", None: "undecided"}
    for case in map(json.loads, shared("cases/answers.jsonl").read_text(encoding="utf-8").splitlines()):
        assert names[compare_answers(case["gold"], case["answer"])] in case["verdict"].split(" or "), case


def test_full_width_digits_are_digits():
    assert (compare_answers("４．５", "9/2"), compare_answers("４", "5")) == (True, False)
    assert check_step("３ ＊ ４ ＝ １３").witness == "3 * 4 is 12, not 13"
