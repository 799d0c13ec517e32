"""Where a wrong solution parts from the right ones."""

import random

import pytest

from thoughtdag.errors import InputError
from thoughtdag.thinking.quantities import values
from thoughtdag.thinking.suspects.ranking import Suspect, suspect_step

PROBLEM = "A coat costs $200 and a hat $70. The coat is taxed at 15%. What do both cost?"
REFERENCE = (
    "The tax is 15% of 200 = <<200*.15=30>>30.\nThe coat costs 200 + 30 = 230.\nBoth cost 230 + 70 = 300.\n#### 300"
)


def suspect(*steps, references=(REFERENCE,), problem=PROBLEM):
    return suspect_step(steps, references, problem)


def test_the_first_result_that_the_reference_lacks_is_named_with_its_counterpart():
    found = suspect(
        "Step 1: The coat costs $200.", "Step 2: The tax is 200 * 0.2 = 40.", "Step 3: 200 + 40 + 70 = 310."
    )
    assert found == Suspect(1, "computes 40, which no right solution has; they take 15% of 200 = 30 here")


def test_another_order_of_the_same_working_is_not_suspected():
    steps = ["The goods cost 200 + 70 = 270.", "The tax is 200 * 0.15 = 30.", "In all they cost 270 - 30 = 240."]
    assert suspect(*steps).index == 2


def test_a_way_that_comes_back_to_a_right_result_is_not_suspected():
    assert suspect("1% is 200 / 100 = 2.", "The tax is 2 * 15 = 30.", "The coat is 200 - 30 = 170.").index == 2


def test_a_solution_that_stops_short_is_suspected_where_it_ends():
    found = suspect("The tax is 200 * 0.15 = 30.", "It costs 200 + 30 = 230.", "The answer is 230.")
    assert found == Suspect(2, "ends without 300, which a right solution has: 230 + 70 = 300")


def test_an_equation_is_held_to_its_solution():
    steps = ["Let x be the smaller number.", "Then x + 2x = 48.", "So 3x = 48.", "So x = 16."]
    found = suspect(
        *steps, references=["x + 3x = 48, so x = 48 / 4 = 12"], problem="One is 3 times the other; 48 in all."
    )
    assert found.index == 1
    assert found.reason.startswith("sets up x + 2x = 48, and so 16")


def test_any_right_sample_clears_a_number():
    steps = ["The factor is 1 + 0.15 = 1.15.", "Both cost (200 + 70) * 1.15 = 310.5."]
    assert suspect(*steps, references=[REFERENCE, "1 + 0.15 = 1.15, and 200 * 1.15 + 70 = 300"]).index == 1


def test_false_arithmetic_is_left_to_the_step_check():
    assert suspect("The tax is 200 * 0.15 = 35.", "200 + 35 + 70 = 305.") is None


@pytest.mark.parametrize("references", [[], ["300"], ["#### 300"], ["It follows from the symmetry."]])
def test_a_bare_answer_is_no_reference(references):
    assert suspect("200 * 0.2 = 40.", references=references) is None


def test_nothing_is_suspected_without_a_difference():
    assert suspect() is None
    assert suspect(*REFERENCE.splitlines()) is None


def test_steps_and_checks_must_match():
    with pytest.raises(InputError, match="1 steps but 0 checks"):
        suspect_step(["a"], [REFERENCE], PROBLEM, checks=[])


@pytest.mark.parametrize(
    "text", ["1,200.50 or 3", r"1{,}200.5 or three", "Step 9: x_2 = １２００.５，a1 = 3", "1200.5x3"]
)
def test_numbers_are_read_however_they_are_written(text):
    assert values(text) == [1200.5, 3]


def test_any_text_gives_a_step_of_its_own_or_none():
    choice = random.Random(0)
    pieces = [*"0123456789+-*/=,.x ()", " = ", "10^{400}", "9" * 39, "\n", "half", "√-2", "½", "<<", ">>", "%"]
    for _ in range(400):
        reference, *steps = ("".join(choice.choices(pieces, k=9)) for _ in range(4))
        found = suspect_step(steps, [reference, "2 * 3 = 6"], "")
        assert found is None or (found.index in range(3) and found.reason)
