"""The replies here are model-written and model-labelled."""

import pytest

from thoughtdag.analysis.graders import compare_answers, grade

SAYS_36 = [
    *("The answer is 36!", "It's 36!", "**36**!", "The answer is **36**! 🎉", "Wow, we get 36! Great job."),
    *("The answer is [36].", 'The answer is "36".', "The answer is `36`.", "The answer is '36'.", "Answer: 36,"),
    *("The answer is 36 (6 × 6).", "The answer is 36 (six rows of 6).", "The answer is 36 - six rows of 6."),
    *("The answer is 36, from 6 rows.", "The answer is 36; 4 are left over.", "The answer is 36: 6 rows of 6."),
    *("The answer is 36, not 35.", "The answer is not 35 but 36.", "It is 36, not 35.", "The answer is 36..."),
    *("The answer is thirty-six.", "There are thirty-six chairs.", "The answer is about 36.", "Answer: 36th"),
    *("The answer is 6 * 6 = 36.", "The answer is 36 = 6 * 6.", "Answer: __36__", "Answer: *36*", "Answer: <36>"),
    *("Die Antwort ist 36.", "La respuesta es 36 sillas.", "Réponse : 36 élèves", "答案：36个", "정답은 36입니다."),
    *("所以一共有36把椅子。", "उत्तर: ३६", "Итого получается 36 стульев.", "Ответ: 36 (6 рядов).", "答：共有36把。"),
    *('{"reasoning": "6 rows", "answer": 36}', '{"answer": "36", "confidence": 0.9}', r"\boxed{\boxed{36}}"),
    *(
        r"\boxed{36 \text{ chairs}}",
        r"\boxed{\text{36 chairs}}",
        r"\boxed{\mathbf{36}}",
        r"\boxed{\,36\,}",
        r"\fbox{36}",
    ),
    *(r"\boxed{m + n = 36}", r"\boxed{36.}", r"\boxed{36\,\mathrm{m\,s^{-1}}}", r"\boxed{36\ \text{cm}^{2}}"),
    "The answer is 36 chairs in 6 rows.",
    "The answer is 36. The answer is not 35.",
    "The answer is 36. This answer is consistent with all 3 cases.",
    "36\n\nThere are 6 rows of 6.",
    "**36**\n\nThere are 6 rows of 6.",
    "So there are 36 chairs in the 2 rooms.",
    "She needs at least 36 chairs.",
    "**Answer:** There are 36 chairs in 6 rows.",
    "**Final Answer**\n\nThe hall has **36** chairs.",
    "#### 1. Count the rows\nThere are 6.\n#### 2. Multiply\n6 * 6 = 36",
    r"Put it in \boxed{...} or \boxed{answer}. It is 6 * 6 = 36.",
    r"\boxed{36}. I used \boxed{} as asked.",
    r"\boxed{36}. If 2 were broken, the answer would be 34.",
    r"\boxed{36} or \boxed{\frac{72}{2}}",
    r"A row has \boxed{6}, and so the hall has \boxed{36}.",
    r"A row has \boxed{6}. So the answer is 36.",
    r"\boxed{35}. Sorry, I mean \boxed{36}.",
    "\\boxed{6} a row.\n\n**Final answer:** The hall has 36.",
    "\\boxed{36}\n\n**Answer:** The hall has 36 chairs and 2 doors.",
    "\\[\\boxed{m=30,\\ n=6}\\]\n\\[\\boxed{m+n=36}\\]",
    "\\boxed{36}\n\nCheck: 36 / 6 = 6.",
    "\\boxed{36}\n\n\\boxed{36}\n\n\\boxed{36}",
    "Answer: 35\nAnswer: 36",
    "Answer: 36\n\nConfidence: 95%",
    "The answer is 36</s>",
    "The answer is 36<|eot_id|>",
    "<reasoning>35?</reasoning><answer>36</answer>",
]
EARNS_NOTHING = [
    *(f"The answer is {words} 36." for words in ("not", "at least", "at most", "over", "under", "≥", "≠", "> ", "-")),
    *(f"The answer is 36 {words}." for words in ("or more", "or less", "or 37", "(or 37)", "and 37")),
    *(
        "The answer isn't 36.",
        "The answer cannot be 36.",
        "It is not 36.",
        "It can't be 36.",
        "There are more than 36.",
    ),
    *("The answer is between 35 and 36.", "The answer is 35 to 36.", "The answer is 35-36.", "The answer is 36+."),
    *("It is 35 or 36.", "It could be 35, 36 or 37.", "Either 36 or 35.", "The answer is 36, or maybe 37."),
    *("The answer is minus 36.", "The answer is −36.", "The answer is 136.", "The answer is 3.6.", "Answer: 36/5"),
    *(r"\boxed{35} \boxed{36}", r"\boxed{36} or 37", r"\boxed{<36}", r"\boxed{x \le 36}", r"\boxed{\text{not } 36}"),
    *(r"The answer is not \boxed{36}.", r"The answer is less than $\boxed{36}$.", r"\boxed{36} is wrong."),
    "The answer is **not** 36.",
    "The answer is definitely not 36.",
    "The answer is no more than 36.",
    "The answer is strictly less than 36.",
    "The answer is somewhere above 36.",
    "The answer is anything except 36.",
    "I don't think the answer is 36.",
    "It is false that the answer is 36.",
    "36 is not the answer.",
    "The answer is 36. Or maybe 37.",
    "The answer is 36, but it could be 37.",
    "The answer is 36 or possibly 37.",
    "The answer is 35 (or 36).",
    "The answer is 36 if they are distinct, otherwise 18.",
    "The answer is one of 34, 35, 36.",
    "Answer: 35 | 36",
    "It might be 35, or it might be 36.",
    "The answer is 36. No, the answer is not 36.",
    "The answer is 36. Wait, no, it is 37.",
    "\\boxed{36}. Actually, that's wrong; it should be 37.",
    "\\boxed{33}\n\\boxed{34}\n\\boxed{35}\n\\boxed{36}",
    r"It could be \boxed{35}. Or maybe it is \boxed{36}.",
    r"The answer is \boxed{34}. The answer is \boxed{35}. The answer is \boxed{36}.",
    r"Guess 1: \boxed{34}. Guess 2: \boxed{35}. Guess 3: \boxed{36}.",
    "<answer>35</answer><answer>36</answer>",
    "**Answer:**\n- 36\n- 37",
    "34\n35\n36",
    r"\boxed{\text{No solution}}",
    r"\boxed{36\pi}",
    "答案不是36。",
    "答案是35或36。",
]
EQUAL = [
    ("1250000", "The total is $1.25 million."),
    ("1234567", "The answer is 1 234 567."),
    ("12500", r"\boxed{12\,500}"),
    ("12500", "The answer is 12\u202f500."),
    ("12500", r"\boxed{\$12{,}500.00}"),
    ("12500", "The answer is 12.5k."),
    ("100000", "The answer is Rs. 1,00,000."),
    ("3.5", "Antwort: 3,5"),
    ("-5", "The answer is -$5."),
    ("-5", "The answer is $-5$."),
    ("-5", "The answer is negative five."),
    ("-5", "It falls to −5 °C."),
    ("-5", "The answer is - 5"),
    ("5", "The answer is +5."),
    ("5!", "The answer is 5!"),
    ("120", r"\boxed{5!}"),
    ("35%", "The answer is 35 percent."),
    ("0.35", "That is 35%."),
    ("1/2", "The answer is 0.5, or 50%."),
    ("1/2", "The answer is one half."),
    ("1/3", r"\boxed{\frac13 \approx 0.33}"),
    ("1/3", r"\boxed{\frac13}, so the answer is approximately 0.33."),
    ("1/3", "The answer is 0.333..."),
    ("1/12", "0.0833333333333333"),
    ("3.83e35", r"\boxed{3.83 \times 10^{35} \text{ erg/s}}"),
    ("10 m/s", "36 km/h"),
    ("5 J", "5 joules"),
    ("5 stars", "5"),
    ("{2,3,5}", r"\boxed{\{5, 3, 2\}}"),
    ("(1,7,103,105)", r"\boxed{(1, 7, 103, 105)}"),
    ("27,54,108,135", r"\boxed{27, 54, 108, 135}"),
    (r"{x|-2\lex<1}", r"\boxed{[-2, 1)}"),
    (r"\emptyset", r"\boxed{\text{no solution}}"),
    (r"(-\infty, \infty)", r"\boxed{\mathbb{R}}"),
    (r"(-\infty, 3]", r"The solution is $x \in (-\infty, 3]$."),
    (r"[2, \infty)", "The answer is x >= 2."),
    (r"(-\infty,1)\cup(2,\infty)", "Answer: (-inf, 1) U (2, inf)"),
    ("x < 36", "The answer is less than 36."),
    ("2, 9", "The roots are 2 and 9."),
    ("2, 9", "So x = 9 or x = 2."),
    ("2, 9", "The roots are $x_1 = 2$ and $x_2 = 9$."),
    ("2, 9", "\\[\\boxed{x=2}\\] and \\[\\boxed{x=9}\\]"),
    ("1, 2, 3", r"They are $\boxed{1}$, $\boxed{2}$, and $\boxed{3}$."),
    ("1, 2, 3", "The solutions are 3, 1, and 2."),
    (r"\pm 3", "The answer is 3 or -3."),
    ("(1, 2)", r"$x=\boxed{1}$ and $y=\boxed{2}$"),
    ("(1, 2)", "So the point is (1, 2)."),
    ("y=2x+1", "The line is $y = 2x + 1$."),
    ("y=2x", "x = y/2"),
    ("2x+y-9=0", "So the line is 2x + y = 9."),
    ("x^2=4y", "The parabola is $x^2 = 4y$."),
    ("n", "So the least is $n$."),
    ("a+b", "The answer is b + a."),
    ("xy", r"\boxed{y \cdot x}"),
    ("ce^{x}", r"\boxed{y = Ce^x}"),
    ("4:30 pm", "They meet at 4:30 PM."),
    ("11:00", "The answer is 11:00."),
    ("3:4", "The ratio is 3 : 4."),
    (r"\sec^2 x", r"\boxed{1+\tan^2 x}"),
    (r"\sinh x", r"\boxed{\sinh(x)}"),
    (r"6\sqrt3", r"$6\sqrt(3)$"),
    (r"\frac{1}{2}", r"\boxed{{1 \over 2}}"),
    (r"\begin{pmatrix}1\\2\end{pmatrix}", r"\boxed{\left[\begin{array}{r}1\\2\end{array}\right]}"),
    (r"\begin{bmatrix}1&2\\3&4\end{bmatrix}", r"\boxed{\left(\begin{matrix}1&2\\[2pt]3&4\end{matrix}\right)}"),
    (r"\begin{bmatrix}1&2\\3&4\end{bmatrix}", "[[1, 2], [3, 4]]"),
    ("She makes $18 a day.", "18"),
    (r"Add them to get $\boxed{\frac12}$.", "0.5"),
]
UNEQUAL = [
    ("0", "5x + 3y + 8 = 0"),
    ("x = 3", "y = 3"),
    ("9", "The roots are 2 and 9."),
    ("9", "So x = 2 or x = 9."),
    ("2, 9", "The answer is 9."),
    ("500", "The total is 12 500."),
    ("12", "The answer is 12 500."),
    ("3", "It ends at minus 3 degrees."),
    ("8", "The answer is – 8."),
    ("120", "The answer is 5!"),
    ("30", "They meet at 4:30."),
    ("2", "The answer is 1/2."),
    ("2", "So the point is (1, 2)."),
    ("3", "The answer is 3 hours 20 minutes."),
    ("5 km/h", "5 km/s"),
    ("3 apples", "3 pears"),
    ("2024-01-05", "2024-05-01"),
    ("1e-20", "1e-21"),
    ("0", "10^{-400}"),
    ("1", "1 + 10^{-80}"),
    (r"\frac{1}{2^{99999}}", r"\boxed{\frac{1}{2^{99998}}}"),
    (r"\frac{1}{5000!}", r"\boxed{\frac{1}{5001!}}"),
    ("D = (0, 1)", "D = (0, 1.5)"),
    (r"\begin{pmatrix}1&2\\3&4\end{pmatrix}", r"\left(\begin{array}{cc}1&3\\2&4\end{array}\right)"),
]


@pytest.mark.parametrize("reply", SAYS_36)
def test_the_number_is_found(reply):
    assert [grade(reply, {"gold": gold}).correct for gold in (36, 35, 6)] == [True, False, False]


@pytest.mark.parametrize("reply", EARNS_NOTHING)
def test_bounds_denials_and_hedges_earn_nothing(reply):
    assert grade(reply, {"gold": "36"}).correct is False


@pytest.mark.parametrize(("gold", "reply"), EQUAL + UNEQUAL)
def test_verdicts(gold, reply):
    assert compare_answers(gold, reply) is grade(reply, {"gold": gold}).correct is ((gold, reply) in EQUAL)


def test_a_letter_may_change_its_case_where_the_problem_has_only_one():
    problems = "The price is $p$.", "The price is $p$, and the profit $P$.", ""
    assert [compare_answers("2p", "2P", problem=problem) for problem in problems] == [True, None, None]


def test_a_list_is_a_tuple_in_the_same_order_unless_it_may_be_an_interval():
    pairs = ("1,2,3", "(1, 2, 3)"), ("1,2,3", "(3, 2, 1)"), ("1,2", "(1, 2)")
    assert [compare_answers(*pair) for pair in pairs] == [True, False, None]


def test_an_equation_gives_its_value_where_the_problem_asks_for_its_side():
    reply = r"\boxed{2a + b = 7}"
    assert [compare_answers("7", reply, problem=problem) for problem in ("Find $2a+b$.", "")] == [True, None]
