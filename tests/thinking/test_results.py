"""The results that a solution computes, and what each one uses."""

import random

import pytest

from thoughtdag.analysis.thinking.quantities import values
from thoughtdag.analysis.thinking.results import working_of


def found(*steps, problem=""):
    results = working_of(steps, problem).results
    return [(each.text, [results[at].text for at in each.parents]) for each in results]


@pytest.mark.parametrize(
    ("step", "value"),
    [
        ("4 * 6 = 24 jars.", "24"),
        ("So he pays 3 x $400 = $<<3*400=1200>>1,200.00.", "1200"),
        (r"$40 \times 30 + 7 = 1200 + 7 = \boxed{1207}$", "1207"),
        (r"\frac{1}{2} + \frac{1}{3} = \frac{5}{6}", "5/6"),
        ("3 - 8 = -5.", "-5"),
        ("100 / 7 ≈ 14.29", "14.29"),
        ("48 divided by 2 is 24.", "24"),
        ("16 minus 3 minus 4 is 9.", "9"),
        ("15% of 200 is 30.", "30"),
        ("17 × 23 = 391。", "391"),
        ("12345678901234567890 + 1 = 12345678901234567891", "12345678901234567891"),
    ],
)
def test_a_result_in_any_spelling(step, value):
    assert found(step) == [(value, [])]


@pytest.mark.parametrize(
    "step",
    [
        "A week has 7 days.",
        "Let x = 5.",
        "So 2x + 3 = 11.",
        "x^2 - 12x + 16 = 0",
        "y = 3x + 4",
        r"The side is \sqrt{12} = 2\sqrt{3}.",
        "Step 2: there are 5 jars.",
    ],
)
def test_what_is_no_result(step):
    assert found(step, problem="Take 5 and 11.") == []


def test_a_use_refers_to_the_result():
    assert found("2 * 3 = 6 and 6 + 14 = 20.", "a = 20 * 2 = 40.", "So a + 1 = 41.") == [
        ("6", []),
        ("20", ["6"]),
        ("40", ["20"]),
        ("41", ["40"]),
    ]


def test_a_small_number_is_followed_only_a_short_way():
    far = [f"Next, {n} + 1000 = {n + 1000}." for n in range(2000, 2020)]
    assert found("2 + 3 = 5.", "100 + 23 = 123.", *far, "5 * 123 = 615.")[-1] == ("615", ["123"])


@pytest.mark.parametrize(
    "text", ["1,200.50 or 3", r"1{,}200.5 or three", "Step 9: x_2 = １２００.５，a1 = 3", "1200.5x3"]
)
def test_numbers_are_read_however_they_are_written(text):
    assert values(text) == [1200.5, 3]


def test_in_any_text_a_result_uses_only_earlier_ones():
    choice, count = random.Random(0), 0
    pieces = [*"0123456789+-*/=,.x ()", " = ", "10^{400}", "9" * 39, "\n", "half", "}{", "½", "٣", "<<", "=>", "%", "≈"]
    for _ in range(3000):
        working = working_of(["".join(choice.choices(pieces, k=12)) for _ in range(3)], "3 and 4", "7")
        count += len(working.results)
        assert all(parent < at for at, each in enumerate(working.results) for parent in each.parents)
    assert count > 300
