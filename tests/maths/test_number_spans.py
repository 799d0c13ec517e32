from fractions import Fraction

import pytest

from thoughtdag.analysis.maths import calculations, numbers


def test_numbers_have_their_places_and_no_signs():
    text = r"x2 and a_1 cost $1,200.50, or -3 and $\frac{7}{8}$ of 2x5."
    found = numbers(text)
    assert [text[number.start : number.end] for number in found] == ["1,200.50", "3", "7", "8", "2", "5"]
    assert found[0].value == Fraction(2401, 2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It costs $12 x 3 = $38.", [("$12 x 3", 36, "38", False)]),
        ("20% of 50 = 10", [("20% of 50", 10, "10", True)]),
        ("3 bags * 4 pears = 14 pears", [("3 bags * 4 pears", 12, "14", False)]),
        ("2*6 = <<2*6=14>>14", [("2*6", 12, "14", False)] * 2),
        ("x = 2 * (3 + 4) = 2 * 8 = 16", [("2 * (3 + 4)", 14, "16", False)]),
        ("2 + 3 = 5 * 2 = 10", [("5 * 2", 10, "10", True)]),
        ("3 - 8 = -4", [("3 - 8", -5, "-4", False)]),
        ("10 / 3 = 3.33", [("10 / 3", Fraction(10, 3), "3.33", True)]),
        ("1 / 4 = 30%", [("1 / 4", 25, "30", False)]),
        ("2 hours = 120 minutes, and 2x + 1 = 7", []),
    ],
)
def test_calculations(text, expected):
    found = calculations(text)
    assert [(c.expression, c.value, text[c.stated.start : c.stated.end], c.holds) for c in found] == expected
