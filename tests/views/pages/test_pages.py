"""The pages, in a real browser."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.pages import card, chosen, ids, save_log, thinker
from support.places import ROOT, shared

from thoughtdag import Graph, compare, solve
from thoughtdag.auditing.audit import audit
from thoughtdag.graph import Edge, Node, Task
from thoughtdag.plans import Part, PlanFile

MARKUP = [
    "</script><script>alert(1)</script><!--",
    '<img src=x onerror=alert(1)> "];a -> b [URL="javascript:alert(1)", label=<<b>\\N</b>>] $title',
    r"$\text{</math><img src=x onerror=alert(1)>}$ and $\href{javascript:alert(1)}{x}$",
    r"\(\style{background:url(x.png)}{y} \class{card}{z} \color{x onclick=alert(1)}{w}\) " + "\ud800\x00",
]


def test_a_trace_opens_on_its_first_refuted_step(show, jars):
    page = show(jars)
    assert chosen(page) == ["3"]
    for told in ("24", "Step 1 gives the rows."):
        expect(page.locator(".details")).to_contain_text(told)
    assert ids(page, ".card.derivation") == ["1", "3", "4", "5"]
    assert card(page, 4).locator("math mfrac").count() == 1
    expect(card(page, 4)).to_contain_text("cost $5 each, and the rest $6.")


def test_states_differ_without_colour(show, jars):
    page = show(jars)
    form = "card => { const s = getComputedStyle(card); return s.borderStyle + (s.backgroundImage !== 'none') }"
    assert len({card(page, id).evaluate(form) for id in (1, 2, 3, 4)}) == 4
    assert [card(page, id).locator(".tag").first.inner_text() for id in (2, 3, 4)] == [
        "○ unused",
        "✗ refuted",
        "▲ tainted",
    ]


def test_a_click_lights_the_ancestry_and_keys_walk_it(show, jars):
    page = show(jars)
    card(page, 4).click()
    assert ids(page, ".card.lit") == ["1", "3", "4"]
    assert page.locator(".link.lit").count() == 2
    for key, reached in (("ArrowUp", ["3"]), ("ArrowUp", ["1"]), ("ArrowDown", ["3"]), ("Escape", [])):
        page.keyboard.press(key)
        assert chosen(page) == reached


def test_search_goes_from_match_to_match(show, jars):
    page = show(jars)
    page.keyboard.press("/")
    page.keyboard.type("ROWS")
    assert ids(page, ".card.found") == ["1", "3"]
    page.keyboard.press("Enter")
    assert (chosen(page), page.locator(".matches").inner_text()) == (["1"], "1 of 2")


def test_pan_zoom_and_theme(show, jars):
    page = show(jars, color_scheme="dark")
    before = card(page, 1).bounding_box()
    page.mouse.move(before["x"] + 20, before["y"] + 20)
    page.mouse.down()
    page.mouse.move(before["x"] + 70, before["y"] + 20, steps=3)
    page.mouse.up()
    assert card(page, 1).bounding_box()["x"] == pytest.approx(before["x"] + 50, abs=1.5)
    assert chosen(page) == ["3"]
    page.get_by_label("Zoom in").click()
    assert card(page, 1).bounding_box()["width"] == pytest.approx(1.25 * before["width"], abs=1)
    expect(page.locator("body")).to_have_css("background-color", "rgb(27, 32, 41)")
    page.get_by_label("Light or dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_losers_are_folded_until_asked_for(show, contest):
    page = show(contest.run)
    expect(page.locator(".card")).to_have_count(4)
    page.get_by_text("+2 folded").click()
    assert sorted(page.locator(".card.frame-dotted .text").all_inner_texts()) == ["ab", "c"]
    for told in ("Score by len", "Tokens", "Time", "[user]", "Raw reply"):
        expect(page.locator(".details")).to_contain_text(told)
    page.get_by_text("Fold 2 nodes").click()
    expect(page.locator(".card")).to_have_count(4)
    page.get_by_role("searchbox").fill("ab")
    page.keyboard.press("Enter")
    expect(page.locator('.card[aria-current="true"] .text')).to_have_text("ab")


def test_the_timeline_shows_the_critical_path(show, contest):
    page = show(contest.run)
    assert page.locator(".bar.critical").all_text_contents() == ["slow", "join"]
    page.locator(".bar.critical").first.click()
    expect(page.locator(".details h2")).to_have_text("slow")


def test_a_plan_shows_and_or_and_what_is_ready(show):
    plan = PlanFile("plan.md")
    plan.init("Sign in")
    plan.add("tokens", "Use tokens", or_group="auth")
    plan.add("cookies", "Use cookies", or_group="auth")
    plan.add("form", "Build the form", ["tokens"])
    plan.decompose("form", [Part("markup", "Markup"), Part("errors", "Errors")], "too large")
    page = show("plan.md")
    assert chosen(page) == ["tokens"]
    for id, told in {"tokens": "ready", "cookies": "not selected", "form": "AND", "or:auth": "OR"}.items():
        expect(card(page, id)).to_contain_text(told)


def test_a_plan_has_one_thing_ready_and_says_why_another_failed(show):
    plan = PlanFile("plan.md")
    plan.init("Publish")
    plan.add("fetch", "Use the host's thumbnails", or_group="thumbnails")
    plan.add("resize", "Resize them ourselves", or_group="thumbnails")
    assert ids(show("plan.md"), '.card:has-text("► ready")') == ["fetch"]
    plan.fail("fetch", "The host has none")
    page = show("plan.md")
    assert ids(page, '.card:has-text("► ready")') == ["resize"]
    expect(card(page, "fetch").locator(".note")).to_have_text("last failure: The host has none")
    Path("plan.md").write_text(Path("plan.md").read_text().replace("stop_requested: false", "stop_requested: true"))
    page = show("plan.md")
    assert (ids(page, '.card:has-text("► ready")'), ids(page, '.card:has-text("stopped")')) == ([], ["resize"])


@pytest.mark.parametrize(("amount", "state"), [(900, "waiting"), (20, "skipped")])
def test_a_process_shows_its_gates_and_branches(show, cli, amount, state):
    examples = shutil.copytree(ROOT / "examples", "examples")
    document, tools = f"{examples}/refund.lagom.md", f"{examples}/refund_tools.py"
    variables = ("--var", "order=A-1001", "--var", f"amount={amount}")
    page = show(cli("process", "run", document, "--tools", tools, *variables, "--json").json["run"])
    expect(card(page, "sign-off")).to_contain_text(state)
    assert "amount > 500" in page.locator(".label").all_inner_texts()
    expect(card(show(document), "sign-off")).to_contain_text("not started")


def test_markup_stays_text_everywhere(show, write):
    everything = " ".join(MARKUP)
    fields = dict.fromkeys(("id", "problem_text", "final_answer", "gold", "model"), everything)
    trace = ([(text, [], text) for text in MARKUP], fields)
    task = Task(everything, everything, everything, {everything: everything})
    tasks = Graph([Node(MARKUP[1], task), Node("b", task, (Edge(MARKUP[1], f"conditional: {everything}"),))])
    run = solve(MARKUP[0], "cot", model=lambda text: "\n".join(MARKUP[:3])).run
    for source in (write(trace), write(trace, trace, name="two.jsonl"), tasks, run):
        page = show(source)
        if source == "two.jsonl":
            page.locator(".open").first.click()
        page.locator(".card").first.click()
        expect(page.locator(".details")).to_contain_text(MARKUP[0])
        assert (
            page.locator("body")
            .locator("img, [href]:not([href^='#']), [onerror], [onclick], math [style], math .card")
            .count()
            == 0
        )
        assert page.locator("script:not([type='application/json'], .batch)").count() == 1


def test_markup_stays_text_in_thinking_and_comparisons(show):
    everything = " ".join(MARKUP)
    rows = [thinker("\n".join(MARKUP), everything, id=everything, model=f"{everything}{n}") for n in range(2)]
    page = show(compare(save_log(rows), keep_traces=True))
    for opener in (page.locator(".open"), page.get_by_role("link", name="Open").first):
        opener.click()
        expect(page.locator(".reading").first).to_contain_text(MARKUP[0])
        assert page.locator("body").locator("img, [href]:not([href^='#']), [onerror], [onclick]").count() == 0


def test_the_policy_stops_a_script_that_is_not_ours(show, visit, jars):
    show(jars)
    ours = Path("page.html").read_text(encoding="utf-8")
    Path("other.html").write_text(ours.replace("<body>", "<body><script>window.ran = true</script>"), encoding="utf-8")
    page = visit("other.html", quiet=False)
    assert page.evaluate("window.ran") is None
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")


@pytest.mark.parametrize("width", [1280, 360])
def test_long_and_chinese_text_stays_within_the_page(show, write, width):
    steps = [("两根之积为 $2 \\times 3 = 6$，" * 4, []), ("word " * 3000, [1]), ("x" * 5000, [2])]
    page = show(write((steps, {"problem_text": "y" * 500, "final_answer": "z" * 300})), width=width)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert ids(page, ".card:has(.cut)") == ["2", "3"]
    expect(page.locator(".details")).to_contain_text("x" * 5000)


def test_short_steps_of_real_traces_are_not_cut_off(show):
    lines = shared("data/dag-math/parc.jsonl").read_text(encoding="utf-8").splitlines()[::16]
    Path("some.jsonl").write_text("\n".join(lines), encoding="utf-8")
    page = show("some.jsonl")
    for number, line in enumerate(lines):
        (page.get_by_label("Next trace") if number else page.locator(".open").first).click()
        expect(page.locator("h1")).to_contain_text(json.loads(line)["problem_id"] + "/")
        cut = page.locator(".text.cut").all_text_contents()
        assert [text for text in cut if len(text) < 300 and text.count("\n") < 6] == []


def test_a_graph_past_the_limit_says_what_it_shows(show, write):
    page = show(write([("A fact.", [])] * 900 + [("The answer is 1.", [1, 2])]))
    expect(page.locator(".notice")).to_contain_text("901 nodes")
    assert ids(page, ".card") == ["1", "2", "901"]


def test_a_notebook_gets_a_working_page_in_a_frame(visit, write, contest):
    report = audit(write([("1 + 1 = 3", [])], [("1 + 1 = 2", [])]))
    frames = "".join(each._repr_html_() for each in (contest, contest.graph, report.traces[0].trace, report))
    Path("notebook.html").write_text(f'<meta charset="utf-8">{frames}', encoding="utf-8")
    result, graph, trace, many = visit("notebook.html").frames[1:]
    expect(result.locator(".bar")).to_have_count(5)
    expect(graph.locator(".card")).to_have_count(4)
    expect(trace.locator(".card")).to_contain_text("refuted")
    many.locator(".open").last.click()
    expect(many.locator(".card")).to_contain_text("verified")
