import pytest

from thoughtdag.analysis.thinking.answer_history import history_of
from thoughtdag.analysis.thinking.candidates import CandidateAnswer, candidates_of

OPTIONS = "Which is a gas?\nA. iron\nB. neon\nC. salt"


@pytest.mark.parametrize(
    ("problem", "step", "answer"),
    [
        ("", "So the answer is 42.", "42"),
        ("", "So the answer should be 6 * 7 = 42 apples?", "42"),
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
        ("", "综上所述，答案为 42。", "42"),
        ("", "也就是说，这道题的答案就是42。", "42"),
        ("", "答：42。", "42"),
        ("", "The answer is not 42.", None),
        ("", "If the answer is 42, it would be even.", None),
        ("", "The answer is 5 or 6.", None),
        ("", "The answer is 2 times the radius.", None),
        ("", "The answer should be an integer below 1000.", None),
        ("", "Put the answer in \\boxed{}.", None),
        ("", "So 6 * 7 = 42.", None),
        ("", "So for n = 2, the answer is 3.", None),
        ("", "I don't think the answer is 3.", None),
        ("", "If the rate is yearly, the answer is 42.", None),
        ("", "If the rate is yearly, then we double it, so the answer is 42.", None),
        ("", "The answer is 42, if the rate is yearly.", None),
        ("", "Maybe the answer is 42.", None),
        ("", "The answer would be 42.", None),
        ("", "Could the answer be 42?", None),
        ("", "The answer is 42?", None),
        ("", "Some sources say the answer is 42.", None),
        ("", "Let's assume \\boxed{42}.", None),
        ("", "如果n是偶数，答案是42。", None),
        ("", "可能答案是42。", None),
        ("", "根据我的计算，答案应该是42？", "42"),
        ("", "There are 6 rows of 7, so the answer is 42.", "42"),
        ("", "The answer is $0.5 \\text{ m}^3$.", "0.5"),
        ("Find $m+n$.", "So m + n = 25 + 8 = 33.", None),
        ("Find $m+n$.", "The answer is 25/8, so m + n = 33.", None),
        ("How many paths are there?", "Therefore, the total number of paths is 35.", None),
        (OPTIONS, "So the answer is (B).", "B"),
        (OPTIONS, "The answer is B because neon is a gas.", "B"),
        (OPTIONS, "Option C is correct.", "C"),
        (OPTIONS, "Option C seems correct.", None),
        (OPTIONS, "This matches option C.", None),
        (OPTIONS, "The answer is B and C.", None),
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


def test_what_follows_from_a_supposition_is_not_declared():
    assert candidates_of(["Suppose that n is 2. ", "Then the answer is 3."], {}, None) == []
    assert candidates_of(["We know that n is 2. ", "Then the answer is 3."], {}, None) == [CandidateAnswer(1, "3")]


def test_a_value_is_written_before_it_is_called_the_answer():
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


def test_only_a_declared_answer_is_held():
    steps = ["So y = 408. ", "Go on. ", "The answer is 408. ", "Done."]
    assert candidates_of(steps[:2], {"gold": "408"}, None) == []
    found = history(steps, "408", "408")
    assert (found.first_step, found.first_at) == (0, 12 / 43)
    assert [(each.step, each.correct) for each in found.held] == [(2, True)]


@pytest.mark.parametrize(
    ("answers", "gold", "final", "right_and_left"),
    [
        ([7, 9], "7", "9", (0, 1, True)),
        ([7, 9, 7, 9], "7", None, (0, 3, True)),
        ([7, 7], "7", "9", (0, None, True)),
        ([7, 9, 7], "7", "7", (None, None, False)),
        ([7, 9], "7", "7", (None, None, False)),
        ([9, 7], "7", None, (1, None, False)),
        ([7, 9], None, "9", (None, None, False)),
    ],
)
def test_a_right_answer_that_was_left(answers, gold, final, right_and_left):
    found = history([f"The answer is {answer}. " for answer in answers], gold, final)
    assert (found.right_step, found.left_step, found.is_left) == right_and_left


def test_a_final_answer_that_the_thinking_never_has_is_not_placed():
    found = history(["The answer is 7. "], "7", "9")
    assert (found.first_step, found.first_at) == (None, None)
