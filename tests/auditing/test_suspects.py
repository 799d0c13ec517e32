"""Where a wrong trace leaves the right ones."""

import json

import pytest

from thoughtdag import audit

PROBLEM = "A coat costs $200 and a hat $70. The coat is taxed at 15%. What do both cost?"
RIGHT = "The tax is 15% of 200 = 30.\nThe coat costs 200 + 30 = 230.\nBoth cost 230 + 70 = 300.\nThe answer is 300."


@pytest.fixture
def suspect(tmp_path):
    def of(*steps, right=(RIGHT,) * 3, thinking="", **more):
        reply = (f"<think>{thinking}</think>" if thinking else "") + "\n".join(steps)
        rows = [{"problem": PROBLEM, "gold": "300", "response": text} | more for text in (reply, *right)]
        (log := tmp_path / "log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        first = audit(log).traces[0]
        return first.suspect, next((each.message for each in first.findings if each.code == "suspect-step"), None)

    return of


def test_it_is_said_as_a_count_with_the_counterpart(suspect):
    assert suspect("The coat costs $200.", "The tax is 200 / 15 = 13.33.", "The answer is 283.33.") == (
        "2",
        "This step computes 13.33; 0 of the 3 right samples do. "
        "3 right samples compute 30: The tax is 15% of 200 = 30.",
    )


def test_a_reference_counts_beside_the_samples(suspect):
    steps = "The tax is 200 / 15 = 13.33.", "The answer is 283.33."
    assert "the reference does not." in suspect(*steps, right=(), gold=RIGHT)[1]
    assert "0 of the 3 right samples do, nor does the reference." in suspect(*steps, gold=RIGHT)[1]


def test_a_way_that_comes_back_to_a_right_result_is_not_suspected(suspect):
    steps = "1% is 200 / 100 = 2.", "The tax is 2 * 15 = 30.", "The coat is 200 - 30 = 170.", "The answer is 170."
    assert suspect(*steps)[0] == "3"


def test_a_number_from_nowhere_is_suspected_where_it_is_first_stated(suspect):
    step, reason = suspect("The tax is 45 dollars.", "So 200 + 45 + 70 = 315.", "The answer is 315.")
    assert (step, reason) == ("1", "This step uses 45; 0 of the 3 right samples do.")


def test_a_solution_that_stops_short_is_suspected_where_it_ends(suspect):
    step, reason = suspect("The tax is 200 * 0.15 = 30.", "It costs 200 + 30 = 230.", "The answer is 230.")
    assert (step, reason.startswith("This step stops at 230; 3 right samples compute 300")) == ("3", True)


def test_with_a_refuted_step_no_other_is_suspected(suspect):
    assert suspect("The goods cost 200 + 70 = 270.", "270 + 30 = 310.", "The answer is 310.")[0] == "2"


def test_in_thinking_what_the_answer_does_not_rest_on_is_passed_over(suspect):
    thinking = "Perhaps 200 * 70 = 14000. No. The tax is 200 - 15 = 185. Then 185 + 70 = 255."
    assert suspect("200 - 15 = 185.", "185 + 70 = 255.", "The answer is 255.", thinking=thinking)[0] == "t3"


def test_thinking_about_options_is_suspected_where_it_last_names_the_right_one(suspect):
    thinking = "Option B is close. Option B ignores the tax. The last one fits."
    options = {"choices": ["none", "some", "all"], "gold": "B"}
    assert suspect("The answer is C.", thinking=thinking, right=["The answer is B."] * 2, **options) == (
        "t2",
        "This step is the last to name option B; 2 right samples end on it.",
    )


@pytest.mark.parametrize("right", [[], ["300"], ["By symmetry, the answer is 300."]])
def test_a_bare_answer_shows_no_suspect(suspect, right):
    assert suspect("200 * 0.2 = 40.", "The answer is 40.", right=right) == (None, None)
