"""A trace's thinking, in a real browser."""

from playwright.sync_api import expect
from support.pages import THOUGHTS, ids, labels, save_log, thinker

from thoughtdag import audit
from thoughtdag.views.pages import thinking


def lit(page):
    """What the text, the graph and the strip each show as chosen."""
    step = page.locator(".band").get_attribute("aria-valuenow")
    return [*ids(page, '.step[aria-current="true"]'), *ids(page, '.thought[aria-current="true"]'), f"t{step}"]


def test_the_strip_marks_what_the_audit_found(show):
    log = save_log([thinker()])
    page, found = show(log), audit(log).traces[0].thinking
    (false,) = found.refuted
    assert f"{false.id}: false, and corrected at step {false.corrected_at}: {false.witness}" in labels(page, ".mark")
    assert page.locator(".mark-answer").count() == sum(each.stated for each in found.candidates) > 1
    assert page.locator(".spans button").count() == page.locator(".episode").count() == len(found.episodes) > 1
    drawn = page.locator('.band path:not([d=""])').evaluate_all("paths => paths.map(path => path.classList[0])")
    assert set(drawn) == {f"kind-{step.kind}" for step in found.steps}
    expect(page.locator(".told")).to_contain_text("inferred")


def test_the_text_is_whole_and_in_its_paragraphs(show):
    page = show(save_log([thinker()]))
    page.locator(".pill").evaluate_all("pills => pills.forEach(pill => pill.remove())")
    assert " ".join(page.locator(".step").all_text_contents()).split() == THOUGHTS.split()
    assert ids(page.locator(".block p").nth(1), ".step") == ["t2", "t3", "t4", "t5"]
    expect(page.locator(".reading .steps")).to_contain_text("The answer is 353.")


def test_choosing_in_one_lights_the_others(show):
    page = show(save_log([thinker()]))
    expect(page.locator(".thought")).to_have_count(0)
    page.locator(".mark-false").click()
    assert lit(page) == ["t3"] * 3
    expect(page.locator(".details")).to_contain_text("17 * 23 is 391, not 381")
    page.locator('.step[data-id="t7"]').click()
    assert lit(page) == ["t7"] * 3
    assert "t5" in ids(page, ".step.lit")
    page.locator('.thought[data-id="t5"]').click()
    page.keyboard.press("ArrowRight")
    assert lit(page) == ["t6"] * 3
    page.reload()
    assert lit(page) == ["t6"] * 3
    page.locator(".band").click(position={"x": 3, "y": 10})
    assert lit(page) == ["t1"] * 3


def test_an_episode_unfolds_into_its_steps(show):
    log = save_log([thinker()])
    page, last = show(log), audit(log).traces[0].thinking.episodes[-1]
    page.locator(".episode").last.click()
    assert ids(page, ".thought") == [f"t{number + 1}" for number in range(last.first, last.last + 1)]
    expect(page.locator(".spans button").last).to_have_attribute("aria-current", "true")
    page.keyboard.press("Enter")
    expect(page.locator(".thought")).to_have_count(0)


def test_inferred_links_are_dashed_and_declared_ones_are_not(show, jars):
    expect(show(save_log([thinker()])).locator(".episodes path").first).to_have_css("stroke-dasharray", "3px, 3px")
    expect(show(jars).locator(".world .link path").first).to_have_css("stroke-dasharray", "none")


def test_a_loop_is_marked_where_it_starts(show):
    log = save_log([thinker(THOUGHTS + "Hmm, let me think about whether that is really so.\n" * 40, None)])
    page = show(log)
    band, mark = page.locator(".band").bounding_box(), page.locator(".mark-loop").bounding_box()
    place = (mark["x"] + mark["width"] / 2 - band["x"]) / band["width"]
    assert abs(place - audit(log).traces[0].thinking.loop_at) < 0.03
    expect(page.locator(".facts")).to_contain_text("looping")
    expect(page.locator(".spans button").last).to_have_text("Loop")


def test_a_far_step_of_a_long_trace_comes_into_sight(show):
    thoughts = "".join(f"Next, ${n} + 7 = {n + 7 + (n == 900)}$ is the count so far.\n\n" for n in range(1000))
    page = show(save_log([thinker(thoughts)]))
    page.locator(".mark-false").click()
    for pane in (".reading", ".episodes"):
        expect(page.locator(f'{pane} [data-id="t901"]')).to_be_in_viewport()


def test_thinking_past_the_limit_says_what_is_left_out(show, monkeypatch):
    monkeypatch.setattr(thinking, "MOST_STEPS", 4)
    page = show(save_log([thinker()]))
    expect(page.locator(".notice")).to_contain_text("the text of the first 4")
    page.locator(".mark-answer").last.click()
    expect(page.locator(".details")).to_contain_text("not in this page")
