"""The page of `compare`, in a real browser."""

import pytest
from playwright.sync_api import expect
from support.logs import graded
from support.pages import column, ids, labels, save_log, thinker

from thoughtdag import compare
from thoughtdag.views.figures import verdict
from thoughtdag.views.pages.report_rows import ReportRows


def log(name, right):
    def row(n):
        left = f"24 - {n} = {24 - n}" if n in right else f"24 + {n} = {24 + n}"
        reply = f"There are 4 * 6 = 24 jars in the crate.\n{n} break, so {left} are left.\nThe answer is {left[-2:]}."
        problem = f"A crate has 4 rows of 6 jars. {n} break. How many are left?"
        return {"id": f"p{n}", "problem": problem, "gold": str(24 - n), "response": reply}

    return save_log(map(row, (5, 7, 8, 9, 11)), f"{name}.jsonl")


@pytest.fixture
def logs():
    return log("old", {5, 7}), log("new", {5, 8, 9})


@pytest.fixture
def compared(cli, visit):
    def page(*sources):
        assert cli("compare", *sources, "-o", "page.html").status == 0
        return visit("page.html")

    return page


def test_the_difference_and_the_problems_won_and_lost(compared, logs):
    page, (pair,) = compared(*logs), compare(*logs).pairs
    expect(page.locator(".verdict h2")).to_have_text(verdict(pair))
    interval = f"{100 * pair.low:+.1f} to {100 * pair.high:+.1f}".replace("-", "−")
    assert labels(page, ".difference") == [f"+20.0 points, with a 95% interval from {interval}"]
    assert column(page) == ["p7", "p8", "p9"]
    page.locator(".segment.fill-b").click()
    assert column(page) == pair.only_b
    page.get_by_label("Show").select_option("Both wrong")
    assert column(page) == ["p11"]
    page.get_by_role("button", name="Traces", exact=True).click()
    page.get_by_label("System").select_option("new.jsonl")
    assert column(page, 2) == ["new.jsonl"] * 5


def test_two_traces_stand_side_by_side_with_the_suspect_marked(compared, logs):
    page = compared(*logs)
    page.get_by_role("link", name="p8").click()
    expect(page.locator("h1")).to_have_text("Problem p8")
    old, new = page.locator(".side").all()
    assert old.bounding_box()["y"] == new.bounding_box()["y"]
    assert (ids(old, ".flagged"), ids(new, ".flagged")) == (["2"], ["2"])
    expect(new.locator(".flagged")).to_contain_text("counterpart")
    expect(old.locator(".flagged")).to_contain_text("suspect")
    page.get_by_label("Previous problem").click()
    expect(page.locator("h1")).to_have_text("Problem p7")
    page.reload()
    expect(page.locator(".side").last.locator(".flagged")).to_contain_text("24 + 7")
    page.get_by_label("Open the trace of new.jsonl").click()
    expect(page.locator('.card[aria-current="true"]')).to_contain_text("24 + 7")


def test_samples_can_be_chosen_and_thinking_is_shown(compared):
    save_log([thinker(problem_id="p"), thinker(reply="The answer is 3.", problem_id="p")], "a.jsonl")
    save_log([thinker(problem_id="p")] * 2, "b.jsonl")
    page = compared("a.jsonl", "b.jsonl")
    assert column(page, 4) == ["1 of 2 right"]
    page.locator(".open").click()
    expect(page.locator(".side .facts").first).to_contain_text("3 ✗ wrong")
    page.get_by_label("Sample of a.jsonl").press("ArrowUp")
    expect(page.locator(".side .facts").first).to_contain_text("353 ✓ right")
    expect(page.get_by_label("Sample of a.jsonl")).to_be_focused()
    page.locator(".mark-false").last.click()
    assert ids(page.locator(".side").last, '.step[aria-current="true"]') == ["t3"]


def test_of_three_systems_any_pair_can_be_chosen(compared, logs):
    page = compared(*logs, log("best", {5, 7, 8, 9, 11}))
    page.get_by_role("button", name="best.jsonl against new.jsonl").click()
    page.reload()
    assert column(page) == ["p7", "p11"]


def test_past_the_limit_the_problems_that_differ_come_first(compared, logs, monkeypatch, show):
    monkeypatch.setattr(ReportRows, "MOST", 6)
    page = show(compare(*logs, keep_traces=True))
    expect(page.locator(".notice")).to_contain_text("cover all 10 traces, and the table 6")
    page.get_by_label("Show").select_option("All problems")
    assert column(page) == ["p7", "p8", "p9"]


def test_a_comparison_without_its_traces_says_so(show, logs):
    page = show(compare(*logs))
    expect(page.locator(".notice")).to_contain_text("keep_traces=True")
    expect(page.locator(".pair")).to_contain_text("p8, p9")


def test_a_trace_that_is_opened_from_a_problem_names_its_system_and_leads_back(show):
    page = show(compare(graded("old.jsonl", [1, 0]), graded("new.jsonl", [1, 1]), keep_traces=True))
    page.locator(".open").first.click()
    page.get_by_label("Open the trace of new.jsonl").click()
    expect(page.locator(".facts")).to_contain_text("new.jsonl")
    page.get_by_text("Back to the problem").click()
    expect(page.locator("h1")).to_have_text("Problem 1")
