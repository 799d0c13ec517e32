import pytest

from thoughtdag.thinking.answer_history import history_of
from thoughtdag.thinking.candidates import CandidateAnswer, candidates_of

SUM = "It is $m/n$, for relatively prime positive integers. Find $m+n$."
AREA = "What is the largest possible area of the field?"
REMAINDER = "Find the remainder when $N$ is divided by $1000$."
OPTIONS = "Which is a gas?\nA. iron\nB. neon\nC. salt"


@pytest.mark.parametrize(
    ("problem", "step", "answer"),
    [
        ("", "So the answer is 42.", "42"),
        ("", "Hmm, the answer should be 6 * 7 = 42 apples?", "42"),
        ("", "Thus answer 1,250.", "1250"),
        ("", "Answer: -3.5", "-3.5"),
        ("", "The final answer is:\n\n\\[ \\frac{3}{4} \\]\n", "\\frac{3}{4}"),
        ("", "I think the answer is 2√3, since it fits.", "2√3"),
        ("", "The answer is (1, 7).", "(1, 7)"),
        ("", "The answer is x^2 + 1.", "x^2 + 1"),
        ("", "We get \\boxed{17}.", "17"),
        ("", "So the answer is Lisbon.", "Lisbon"),
        ("", "所以答案应该是504？", "504"),
        ("", "因此，最终答案为 3/4。", "3/4"),
        ("", "The answer is not 42.", None),
        ("", "If the answer is 42, it would be even.", None),
        ("", "The answer is 5 or 6.", None),
        ("", "The answer is 2 times the radius.", None),
        ("", "The answer should be an integer below 1000.", None),
        ("", "Put the answer in \\boxed{}.", None),
        ("", "So 6 * 7 = 42.", None),
        ("", "So for n = 2, the answer is 3.", None),
        ("", "I don't think the answer is 3.", None),
        ("Find the sum of the roots.", "So the sum of the roots is 1 + 2 = 3; 3 + 4 = 7.", None),
        ("Find the sum of the real roots.", "So the real roots are {1, 2}.", None),
        (SUM, "So m = 25, n = 8, and m +n = 25 + 8 = 33.", "33"),
        (SUM, "The answer is 25/8, so \\(m + n = 33\\).", "33"),
        (SUM, "因此m+n=33。", "33"),
        (SUM, "So the answer is 25/8.", None),
        (SUM, "So 2m + n = 58.", None),
        (SUM, "So k + m + n = 40.", None),
        (SUM, "If m + n = 12, it fails.", None),
        ("Find $r^{2}+s^{2}$.", "So r² + s² = 50.", "50"),
        ("求a+b的值。", "所以a + b = 9。", "9"),
        ("Find $x$.", "Try x = 3.", None),
        ("Find $x$.", "Therefore x = 3.", "3"),
        ("Find $x$.", "Therefore x = 3y.", None),
        (AREA, "So the maximum area is 200 square feet.", "200"),
        (AREA, "So the area of the field is 150.", None),
        (AREA, "So when x = 2, the maximum area is 20.", None),
        ("How many paths are there?", "Therefore, the total number of paths is 35.", "35"),
        ("How many paths are there?", "So the total is 2.", None),
        (REMAINDER, "Then N mod 1000 = 16.", "16"),
        (REMAINDER, "所以2016除以1000的余数是16。", "16"),
        (REMAINDER, "So b mod 1000 = 925.", None),
        (OPTIONS, "So the answer is (B).", "B"),
        (OPTIONS, "The answer is B because neon is a gas.", "B"),
        (OPTIONS, "Option C seems correct.", "C"),
        (OPTIONS, "I'll go with **B**.", "B"),
        (OPTIONS, "所以选B。", "B"),
        (OPTIONS, "答案是B。", "B"),
        (OPTIONS, "Option A is iron, a metal.", None),
        (OPTIONS, "If option A is correct, iron is a gas.", None),
        (OPTIONS, "Answer A is wrong.", None),
        (OPTIONS, "The answer is A noble gas.", None),
    ],
)
def test_an_answer_is_told_from_other_results(problem, step, answer):
    assert candidates_of([step], {"problem": problem}, None) == ([CandidateAnswer(0, answer)] if answer else [])


def test_a_value_is_reached_before_it_is_called_the_answer():
    steps = ["That is 12 * 34 = 408. ", *["Go on. "] * 99, "The answer is 408."]
    assert candidates_of(steps, {}, "408") == [CandidateAnswer(0, "408", stated=False), CandidateAnswer(100, "408")]


@pytest.mark.parametrize(("problem", "value"), [("", "4"), ("There are 408 hens.", "408")])
def test_a_small_or_given_number_long_before_is_chance(problem, value):
    steps = [f"So y = {value}. ", *["Go on. "] * 9, f"The answer is {value}."]
    assert candidates_of(steps, {"problem": problem}, value) == [CandidateAnswer(10, value)]


@pytest.mark.parametrize(("last", "first"), [("So 48 + 12 - 2 * 6 = 48. ", 2), ("So 48 mod 1000 = 48. ", 0)])
def test_a_term_that_happens_to_equal_the_sum_has_not_reached_it(last, first):
    steps = ["That is 96 / 2 = 48. ", "Go on. ", last, "The answer is 48."]
    assert candidates_of(steps, {}, "48")[0].step == first


def test_an_equal_answer_is_spelled_as_the_final_one():
    assert candidates_of(["The answer is 0.5."], {}, "\\frac{1}{2}") == [CandidateAnswer(0, "\\frac{1}{2}")]


def history(steps, gold, final):
    row = {"gold": gold}
    return history_of(steps, candidates_of(steps, row, final), row, final)


def test_neither_the_gold_nor_the_final_answer_raises_accuracy_under_a_cap():
    steps = ["So y = 408. ", "Go on. ", "The answer is 408. ", "Done."]
    assert candidates_of(steps[:2], {"gold": "408"}, None) == []
    found = history(steps, "408", "408")
    assert (found.first_step, found.first_at) == (0, 12 / 43)
    assert found.held_at(37) is None
    assert found.held_at(38).correct


@pytest.mark.parametrize(
    ("answers", "gold", "final", "right_and_left"),
    [
        ([7, 9], "7", "9", (0, 1)),
        ([7, 9, 7, 9], "7", None, (0, 3)),
        ([7, 7], "7", "9", (0, None)),
        ([7, 9, 7], "7", "7", (None, None)),
        ([7, 9], "7", "7", (None, None)),
        ([9, 7], "7", None, (None, None)),
        ([7, 9], None, "9", (None, None)),
    ],
)
def test_a_right_answer_that_was_left(answers, gold, final, right_and_left):
    found = history([f"The answer is {answer}. " for answer in answers], gold, final)
    assert (found.right_step, found.left_step) == right_and_left


def test_a_final_answer_that_the_thinking_never_has_is_not_placed():
    found = history(["The answer is 7. "], "7", "9")
    assert (found.first_step, found.first_at) == (None, None)


def test_the_end_of_a_range_is_no_answer():
    row = {"problem": "How many whole numbers from 1 to 100 are multiples of 12?"}
    assert candidates_of(["Then, the number of multiples of 12 from 1 to 100. "], row, None) == []
