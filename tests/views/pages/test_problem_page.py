"""The pages of a problem's graph and of probes, in a real browser."""

from playwright.sync_api import expect
from support.pages import labels, save_log

from thoughtdag import probe, view

PROBLEM = {"problem_id": "jars", "problem": "4 rows of 6 jars, and 5 break. How many are left?", "gold": "19"}
RIGHT = "4 * 6 = 24 jars.\n24 - 5 = 19.\nThe answer is 19."
WRONG = "<think>Add them up. So 4 + 6 = 10 jars. Then 10 - 5 = 5.</think>The answer is 5."


def test_a_card_gives_the_steps_of_the_samples_that_take_its_road(visit):
    log = save_log(
        [PROBLEM | {"id": name, "response": text} for name, text in zip("abc", (RIGHT, RIGHT, WRONG), strict=True)]
    )
    page = visit(view(log, problem="jars", output="page.html"))
    expect(page.locator('.card[aria-current="true"]')).to_contain_text("10: 1 of 3 samples, 0 right")
    expect(page.locator(".details")).to_contain_text("computes 10; 0 of the 2 right samples do")
    page.locator(".card", has_text="24: 2 of 3 samples").click()
    expect(page.locator(".details h3")).to_contain_text(["a (correct)", "b (correct)"])
    assert page.locator(".stage .link.main").count() == 3


def test_a_suspect_in_the_thinking_is_on_the_strip(visit):
    log = save_log([PROBLEM | {"id": "a", "response": RIGHT}, PROBLEM | {"id": "b", "response": WRONG}])
    page = visit(view(log, output="page.html"))
    page.get_by_role("link", name="b", exact=True).click()
    page.locator(".mark-suspect").click()
    expect(page.locator('.step[aria-current="true"]')).to_contain_text("10 jars")


def test_probes_lie_along_the_strip_and_make_a_curve(visit):
    log = save_log([PROBLEM | {"id": name, "response": WRONG} for name in "ab"])
    probing = probe(
        log, model=lambda text, messages: "5" if "10" in messages[-1]["reasoning_content"] else "19", cuts=3
    )
    page = visit(view(probing.run, output="page.html"))
    expect(page.locator("figure", has_text="Accuracy against thinking").locator("circle")).to_have_count(4)
    page.get_by_role("link", name="a", exact=True).click()
    expect(page.locator(".mark-probe").first).to_be_visible()
    assert labels(page, ".mark-probe")[0] == "t1: stopped at 0%, it answers 19, which is right"
