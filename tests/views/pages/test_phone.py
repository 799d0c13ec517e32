"""The pages at a phone's width, by touch."""

import pytest
from playwright.sync_api import expect
from support.pages import card, numbered, save_log, thinker

from thoughtdag import compare

PHONE = {"width": 390, "has_touch": True, "is_mobile": True}


@pytest.fixture
def chain(write):
    return write([(f"This is fact number {n}.", [n] if n else []) for n in range(20)])


def swipe_up(page, x, y):
    touch = page.context.new_cdp_session(page)
    for kind, rise in [("touchStart", 0), *(("touchMove", rise) for rise in range(20, 220, 20))]:
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y - rise}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_tap_shows_a_steps_details_without_covering_it(show, chain):
    page = show(chain, **PHONE)
    card(page, 7).tap()
    expect(page.locator(".details h2")).to_have_text("Step 7")
    expect(page.locator(".details")).to_be_in_viewport(ratio=1)
    box = card(page, 7).bounding_box()
    assert 0 <= box["y"] < box["y"] + box["height"] <= page.locator(".sheet").bounding_box()["y"]
    page.get_by_label("Close the details").tap()
    expect(page.locator(".details")).not_to_be_in_viewport()


def test_a_tap_in_the_thinking_shows_its_details(show):
    page = show(save_log([thinker()]), **PHONE)
    page.locator(".step.false").tap()
    expect(page.locator(".details").get_by_text("is 391, not 381")).to_be_in_viewport()


def test_a_swipe_over_the_graph_scrolls_the_page(show, chain):
    page = show(chain, **PHONE)
    before = page.locator(".world").get_attribute("style")
    swipe_up(page, 200, 600)
    page.wait_for_function("() => scrollY > 100")
    assert page.locator(".world").get_attribute("style") == before


def test_ids_and_headings_stay_while_the_table_scrolls(show):
    page = show(save_log(numbered(90)), **PHONE)
    page.locator(".listing").evaluate("frame => (frame.scrollIntoView(), frame.scrollTo(2000, 900))")
    assert page.locator(".listing").evaluate("frame => frame.scrollLeft") > 200
    for seen in ("t35", "Trace", "Characters"):
        expect(page.locator(".listing").get_by_text(seen, exact=True)).to_be_in_viewport(ratio=0.99)


def test_no_page_is_wider_than_the_screen(show):
    name = "a-model-with-a-very-long-name-and-no-space-in-it"
    logs = [save_log([thinker(id=n, reply=f"So {name}.") for n in "12"], f"{name}{end}.jsonl") for end in "ab"]
    for source in (logs[0], compare(*logs, keep_traces=True)):
        page = show(source, width=390)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.locator(".open").first.click()
        expect(page.locator(".strip").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
