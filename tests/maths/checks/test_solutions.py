"""Steps that rest on earlier ones."""

import pytest

from thoughtdag.analysis.maths import check_steps


def statuses(*steps, **options):
    return [check.status for check in check_steps(steps, **options)]


@pytest.mark.parametrize(
    ("earlier", "right", "wrong"),
    [
        (["x = 3"], "2x + 1 = 7", "2x + 1 = 8"),
        (["Let $a = 2$.", "Also $b = 5$."], "Then $ab + 1 = 11$.", "Then $ab + 1 = 12$."),
        (["2x + 1 = 7"], "2x = 6", "2x = 8"),
        (["2x + 1 = 7"], "So x = 3.", "So x = 4."),
        (["Let x + y = 9 and y = 2x."], "Substituting, 3x = 9.", "Substituting, 3x = 12."),
        (["$x^2 - x - 6 = 0$"], "Factoring: $(x - 3)(x + 2) = 0$", "Factoring: $(x + 3)(x - 2) = 0$"),
        (["$x^2 = 49$"], "So $x = 7$.", "So $x = 9$."),
        (["2(a + b) = 10"], "This simplifies to a + b = 5.", "This simplifies to 2a + b = 10."),
        (
            [r"$\sin^2 t + \sin t = 2$"],
            r"Rearranging, $\sin^2 t = 2 - \sin t$",
            r"Rearranging, $\sin^2 t = 3 - \sin t$",
        ),
    ],
)
def test_a_step_is_checked_against_its_ancestors(earlier, right, wrong):
    assert statuses(*earlier, right)[-1] == "verified"
    assert statuses(*earlier, wrong) == [*statuses(*earlier), "refuted"]


@pytest.mark.parametrize(
    "steps",
    [
        ["x = 3", "Now try x = 4.", "Then 2x + 1 = 9."],
        ["x = 3", "x = 4", "2x + 1 = 9"],
        ["x = 3", "In the second case, 2x + 1 = 9."],
        ["x = 3", "Put this into 2x + 1 = 8.", "It does not hold."],
        ["x = 3", "Then 2x + 1 = 8.", "That is a contradiction."],
        ["(x - 4)(x + 3) = 0", "So x - 4 = 0 or x + 3 = 0.", "Thus x = 4 or x = -3."],
        ["(x - 4)(x + 3) = 0", "x - 4 = 0", "x = 4", "x + 3 = 0", "x = -3"],
        ["(2x + 3)(x - 1) = 0", "2x + 3 = 0 ⇒ x = -3/2", "x - 1 = 0 ⇒ x = 1"],
        ["We discard z = -3/2.", "Thus z = 2."],
        ["x + y = 5", "x - y = 1", "2x = 6"],
        ["y = 2x + 1", "y = 3x - 1", "y = x + 5"],
        ["3x = 10", "So x = 3.33.", "Then 6x = 19.98."],
        ["4n = 30", "So n = 8 buses are needed."],
        ["x^2 = 2", "So x = 1.41."],
        ["2t = 4", "So t = 120 minutes."],
        [r"$\sin A = 1$", r"So $A = 90^\circ$."],
        [r"$\sqrt{x + 2} = x$", "Squaring both sides, $x + 2 = x^2$."],
        ["$x^2 = x + 1$", "So $y = x^3 = 2x + 1$."],
        ["2x < 7", "Dividing by 2, x ≤ 3 as it is whole."],
    ],
)
def test_cases_systems_and_rounding_are_not_refuted(steps):
    assert [check.witness for check in check_steps(steps) if check.witness] == []


def test_values_come_from_ancestors_only():
    steps = ["x = 3", "x = 5", "2x = 6", "2x = 6", "2x = 6", "2x = 6"]
    assert statuses(*steps, parents=[[], [], [0], [1], [], [0, 1]])[2:] == ["verified", "refuted", *["unchecked"] * 2]


def test_values_of_several_parents_are_joined():
    checks = check_steps(["a = 2", "b = 5", "a + b = 8"], [[], [], [0, 1]])
    assert checks[2].witness == "a + b = 8 is false where a = 2, b = 5: the sides are 7 and 8"


def test_the_problem_gives_values_and_conventions():
    assert statuses("So 2n = 12.", problem="Let n = 5. Find 2n.") == ["refuted"]
    assert statuses("7 + 5 = 14", problem="Add 7 and 5 in base 8.") == ["unchecked"]
    assert statuses("7 + 5 = 14", problem="Add 7 and 5.") == ["refuted"]


def test_a_chain_is_not_limited_by_the_depth_of_the_stack():
    steps = ["x = 3", *["We go on."] * 5000, "So 2x = 7."]
    assert statuses(*steps)[-1] == "refuted"


@pytest.mark.parametrize("parents", [[[]], [[], [1]], [[], [-1]]])
def test_parents_must_be_earlier_steps(parents):
    with pytest.raises(ValueError, match="parent"):
        check_steps(["a", "b"], parents)
