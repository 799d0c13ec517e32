"""What becomes of a false value."""

import random

import pytest

from thoughtdag.analysis.maths import StepCheck, check_steps
from thoughtdag.analysis.thinking.fates import Fate, fates
from thoughtdag.errors import InputError

SLIP = "17 * 23 = 381."
ELSEWHERE = [f"Next, {n} + 1000 = {n + 1000}." for n in range(2000, 2040)]


def fates_of(steps, answer):
    return fates(steps, check_steps(steps, alone=True), answer)


@pytest.mark.parametrize(
    ("steps", "answer"),
    [
        ([SLIP, "Then 381 + 9 = 390.", "390"], "390"),
        (["17 * 23 = 381. Then 381 + 9 = 390.", "390"], "390"),
        ([SLIP, "The answer is 381."], "381"),
        ([SLIP, "Adding 9 gives 390."], "390"),
        ([SLIP, "Adding 9, we get 390."], "390"),
        ([SLIP, "Doubling it gives 762."], "762"),
        ([SLIP, "381 plus 9 is 390."], "390"),
        (["a = 17 * 23 = 381.", "And b = 4 + 5 = 9.", "So a + b = 390."], "390"),
        ([SLIP, *ELSEWHERE, "381 * 2 = 762.", *ELSEWHERE, r"$762 - 2 = \boxed{760}$"], "760"),
        ([SLIP, "So 381 mod 10 = 1.", "The answer is 1."], "1"),
        ([SLIP, r"The chance is \frac{381}{1000}."], r"\frac{381}{1000}"),
        ([SLIP, "381 + 9 = 390.", "Hmm, 17 * 23 = 391.", "The answer is 390."], "390"),
        (["3 * 4 = 14.", "14 + 2 = 16.", "16"], "16"),
        (["2 + 3 = 6.", "6 * 2 = 12.", "12"], "12"),
        (["3 - 8 = 5.", "5 * 9 = 45.", "45"], "45"),
        (["1/2 + 1/3 = 2/5.", "So m + n = 2 + 5 = 7.", "7"], "7"),
        (["40 * 30 + 7 = 1300 + 7 = 1307.", "So it is $1,307."], "1,307"),
        (["17 × 23 = 381。", "所以 381 + 9 = 390。"], "390"),
    ],
)
def test_a_value_that_flows_to_the_answer_is_carried(steps, answer):
    assert fates_of(steps, answer) == {0: Fate("carried")}


@pytest.mark.parametrize(
    ("steps", "answer", "at"),
    [
        ([SLIP, "Wait, that is wrong.", "17 * 23 = 391.", "391 + 9 = 400."], "400", 2),
        ([SLIP, *ELSEWHERE, "23 * 17 = 391."], "391", 41),
        (["17 * 23 = 381. Wait, 17 × 23 = 391."], "391", 0),
        (["3 * 4 = 14.", *ELSEWHERE, "There are 12 months.", "4 * 3 = 12."], None, 42),
        ([SLIP, "381 mod 10 = 1.", "In fact 17 * 23 = 391.", "391 mod 10 = 1."], "1", 2),
        (["100/7 = 15.29.", "Again, 100/7 = 14.29."], "14.29", 1),
        (["1/2 + 1/3 = 2/5.", "Again: 1/2 + 1/3 = 5/6."], "5/6", 1),
        (["3 - 8 = 5.", "Again: 3 - 8 = -5.", "-5"], "-5", 1),
    ],
)
def test_a_value_that_is_put_right_is_corrected(steps, answer, at):
    assert fates_of(steps, answer) == {0: Fate("corrected", at)}


@pytest.mark.parametrize(
    ("steps", "answer"),
    [
        ([SLIP, "381 + 9 = 390.", "Another way: 20 * 21 = 420."], "420"),
        ([SLIP, "381 + 9 = 390."], None),
        ([SLIP, "Another way: 30 * 13 = 390."], "390"),
        (["3 * 4 = 14.", *ELSEWHERE, "A fortnight has 14 days, and 14 * 5 = 70."], "70"),
        (["2 + 3 = 6.", *ELSEWHERE, "The answer is 6."], "6"),
        ([SLIP, "Another way: 400 - 9 = 391."], "391"),
        ([SLIP, "No, it is 391.", "So 400."], "400"),
        (["3 * 4 = 14.", "There are 12 months."], None),
        (["2 + 2 = 5.", "2 * 2 = 4."], None),
        (["So 91 is prime.", "The answer is 13."], "13"),
    ],
)
def test_a_value_that_leads_nowhere_has_no_fate(steps, answer):
    assert fates_of(steps, answer) == {}


def test_a_slip_in_checking_a_known_answer_is_not_carried():
    assert fates_of(["30 * 13 = 390.", SLIP, "381 + 9 = 390."], "390") == {}


def test_a_slip_that_the_reply_repeats_is_carried_in_both_places():
    assert fates_of([SLIP, "381 + 9 = 390."] * 2, "390") == {0: Fate("carried"), 2: Fate("carried")}


def test_a_refutation_without_a_value_is_never_said_to_be_carried():
    assert fates(["A misquotation."], [StepCheck("refuted", "no such words")], "1") == {}


def test_steps_and_checks_must_match():
    with pytest.raises(InputError, match="2 steps but 0 checks"):
        fates(["a", "b"], [], None)


def test_only_refuted_steps_of_any_text_get_a_fate():
    choice = random.Random(0)
    pieces = [*"0123456789+-*/=,.x ", " = ", "381", "10^{400}", "9" * 60, "\n", "half", "π", "½", "²", "a = "]
    for _ in range(300):
        steps = ["".join(choice.choices(pieces, k=8)) + choice.choice(["", " = 7", ". 2*3 = 7"]) for _ in range(4)]
        checks = check_steps(steps, alone=True)
        assert set(fates(steps, checks, steps[-1])) <= {at for at, each in enumerate(checks) if each.witness}
