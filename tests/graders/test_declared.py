import pytest

from thoughtdag.analysis.graders import grade

OPTIONS = {"problem": "Which is prime?\nA. 4\nB. 7\nC. 9"}


@pytest.mark.parametrize("has_gold", [True, False])
@pytest.mark.parametrize(
    ("reply", "row", "gold", "declared"),
    [
        (r"So it is \boxed{7}, and then we", {}, "7", True),
        ("The answer is 7", {}, "7", True),
        ("<answer>Paris</answer>", {}, "Paris", True),
        ("Three and four are added.\n\n**7**", {}, "7", True),
        ("7", {}, "7", True),
        (7, {}, "7", True),
        ("Four and nine are squares.\n\nB", OPTIONS, "B", True),
        ("The correct option is B", OPTIONS, "B", True),
        ("We add 3 + 4 = 7 and then we", {}, "7", False),
        ("We add them.\n3 + 4 = 7", {}, "7", False),
        ("1. Add 3 and 4.\n2.", {}, "7", False),
        ("Let us look at option B", OPTIONS, "B", False),
        ("", {}, "7", False),
    ],
)
def test_a_grade_says_whether_its_answer_is_declared(reply, row, gold, declared, has_gold):
    row = row | {"gold": gold if has_gold else None}
    assert grade(reply, row).declared is declared
    assert grade(reply, row, lambda output, row: True).declared is declared
