"""A run told as what happened, in a real browser."""

import asyncio
import json
import re
import shutil
import time
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from support.pages import card
from support.places import ROOT
from support.scripted import by_prompt, replying

from thoughtdag import Graph, Model, Paused, ToolCall, generate, given, prompt, runs, solve, view
from thoughtdag.graph import Candidate, Edge, Effect, Given, Node
from thoughtdag.graph.samples import Sample
from thoughtdag.views.terminal.traces import facts_about

SLIP = "3 * 4 = 13\n13 + 5 = 18\nThe answer is 18."
SOUND = "3 * 4 = 12\n12 + 5 = 17\nThe answer is 17."
PROBLEM = "3 bags of 4 pears, and 5 more?"


def author(page, id):
    card(page, id).dispatch_event("click")
    return page.locator('.details dt:text-is("Written by") + dd').inner_text()


def headings(page):
    return sorted(page.locator(".card .heading b").all_inner_texts())


@pytest.fixture
def repaired():
    """The draft that wins is repaired into the very words of the one that loses."""
    return solve(PROBLEM, model=replying(SLIP, SOUND), concurrency=1)


def test_a_recalculated_step_is_credited_to_no_reply(show, repaired):
    for source in (repaired.run, repaired):
        page = show(source)
        assert author(page, "3.1") == "recalculated, without the model"
        for untold in ("Tokens", "Raw reply"):
            expect(page.locator(".details")).not_to_contain_text(untold)
        assert author(page, "3") == "the model, in draft 1"
        expect(page.locator(".details pre").last).to_have_text(SLIP)


def test_a_step_that_the_model_wrote_again_tells_of_that_call(show):
    model = replying("Pears: 3 * 4 = 5\nAll: 5 + 2 * 5 = 15\nThe answer is 15.", "All: 12 + 2 * 5 = 22")
    page = show(solve("3 bags of 4, and 2 boxes of 5?", "checked@n=1", model=model).run)
    assert author(page, "2.1") == "the model, asked by redo"
    expect(page.locator(".details pre").last).to_have_text("All: 12 + 2 * 5 = 22")
    expect(page.locator(".story")).to_contain_text("3 steps, 1 by the model")


def test_an_older_run_does_not_guess_who_repaired_it(show):
    shutil.copy(ROOT / "tests/released/0.1/solve.json", ".")
    assert author(show("solve.json"), "1.1") == "not recorded"


def test_drafts_the_repair_and_the_agreement_are_named(show, repaired):
    page = show(repaired.run)
    assert page.locator(".story b").all_inner_texts() == ["Draft 1", "Repair of draft 1", "Draft 2", "Draft 1 won"]
    agreed = "1 of 2 drafts reached this answer as written, and 1 more only after repair"
    expect(page.locator(".story")).to_contain_text(agreed)
    assert facts_about(repaired.audit)["Agreement"] == agreed
    page.locator(".story").get_by_text("Repair of draft 1").click()
    expect(page.locator(".details")).to_contain_text("3 * 4 is 12, not 13")
    assert headings(page) == ["Draft 1", "Draft 2", "Repair of draft 1", "Result"]
    expect(page.locator(".card", has_text="winner")).to_contain_text("13 + 5")
    expect(page.locator(".world")).not_to_contain_text("{")
    page.get_by_role("button", name="Every node").click()
    assert len(headings(page)) == len(repaired.graph)


SPLIT = json.dumps({"questions": [{"text": "How many are in the bags?"}]})


@pytest.mark.parametrize(
    ("strategy", "authors"),
    [
        ("cot", {"2": "the model, in draft 1"}),
        ("vote", {"2": "the model, in draft 1"}),
        ("graph", {"2": "the model, in draft 4"}),
        ("tree", {"1": "the model, asked by propose", "2": "the model, asked by propose"}),
        ("diagram", {"1": "the strategy, without the model", "3": "the model, asked by criticise"}),
        ("atoms", {"1": "the model, asked by answer", "3": "the strategy, without the model"}),
    ],
)
def test_each_strategy_says_who_wrote_its_steps(show, strategy, authors):
    model = by_prompt(
        {
            "to 10": "9",
            "Is it right?": "Valid.",
            "1. 3 * 4 = 12\n\nWrite only": "The answer is 17.",
            "Write only": "3 * 4 = 12",
            "Question: How many": "3 * 4 = 12",
            "Question:": "The answer is 17.",
            "": SPLIT if strategy == "atoms" else SOUND,
        }
    )
    page = show(solve(PROBLEM, strategy, model=model).run)
    assert {id: author(page, id) for id in authors} == authors
    page.get_by_role("button", name="Calls", exact=True).click()
    assert not [name for name in headings(page) if name.startswith(("given", "with_", "_", "as_trace"))]
    expect(page.locator(".world")).not_to_contain_text('{"')


@pytest.mark.parametrize(
    ("prices", "told"),
    [((0.001, 0.0025), "$0.0035"), ((0.001, None), "at least $0.0010; unknown for 1 of 2"), ((None, None), "unknown")],
)
def test_tool_calls_and_money(show, contest, prices, told):
    asked = (Edge("ask", "tool"),)
    nodes = [
        Node("topic", Given({"city": "Oslo"})),
        Node("ask", Candidate("research", (), "a", "", None), (Edge("topic", "generate"),)),
        Node("found", Effect("search", {"arguments": {"query": "rain"}, "result": {"millimetres": 4}}), asked),
        Node("broke", Effect("fetch", {"arguments": {}, "error": "It timed out."}), asked),
        Node("end", Candidate("research", (), "b", "Wet.", "Wet."), (Edge("found", "result"), Edge("broke", "result"))),
    ]
    samples = {
        key: Sample("", "", False, 100, 10, False, start, 1, cached_tokens=40, dollars=price, model="large")
        for start, (key, price) in enumerate(zip("ab", prices, strict=True))
    }
    page = show(replace(contest, graph=Graph(nodes), outputs=("end",), samples=samples))
    expect(page.locator('.facts dt:text-is("Money") + dd')).to_contain_text(told)
    expect(page.locator(".facts")).to_contain_text("200 tokens in (80 cached)")
    assert headings(page) == ["Input", "Tool: fetch", "Tool: search", "research · turn 1", "research · turn 2"]
    for id, text in {"ask": "Calls search, fetch.", "found": "Result: millimetres: 4", "topic": "city: Oslo"}.items():
        expect(card(page, id)).to_contain_text(text)
    expect(page.locator(".details")).to_contain_text("large")
    page.locator(".story").get_by_text("1 call, 1 failed.").click()
    expect(page.locator(".details")).to_contain_text("It timed out.")


def test_a_timeline_of_many_calls_stays_within_its_place(show):
    async def model(text):
        await asyncio.sleep(0.001 * (int(text) % 7))
        return text

    @prompt(str)
    def echo(number: int) -> str:
        return str(number)

    replies = given(list(range(300))).each().for_each(lambda number: generate(echo, number).first())
    page = show(replies.map(len).run(model=model, concurrency=64).run)
    expect(page.locator(".timeline summary")).to_contain_text("300 calls")
    expect(page.locator(".bar")).to_have_count(300)
    assert page.locator(".timeline").bounding_box()["height"] < 200
    page.locator(".bar.critical").last.dispatch_event("click")
    expect(page.locator('.card[aria-current="true"]')).to_be_in_viewport()
    expect(page.locator(".details h2")).to_have_text("echo")


@prompt(str)
def sum_up(part):
    return part


def look_up(reply):
    return {}[reply]


def test_a_failed_run_opens_on_the_node_that_failed(show):
    with pytest.raises(KeyError):
        generate(sum_up, given("Why?")).first().map(look_up).run(model=lambda text: "The answer is 1.")
    page = show(runs()[0].run)
    chosen = page.locator('.card[aria-current="true"]')
    expect(chosen).to_contain_text(["look_up"])
    expect(chosen).to_contain_text("failed here")
    expect(page.locator(".details")).to_contain_text(re.compile(r"KeyError: 'The answer is 1\.' \(.*py, line \d+\)"))
    expect(page.locator(".facts")).to_contain_text("failed: KeyError")


def test_a_paused_run_opens_where_it_paused_and_its_cost_is_what_was_paid(show):
    with pytest.raises(Paused):
        generate(sum_up, given("Why?"), n=8).run(model=Model(str.upper, name="loud"), max_requests=3)
    (info,) = runs()
    page = show(info.run)
    expect(page.locator('.card[aria-current="true"]')).to_contain_text("paused here")
    paid = f"3 samples, {info.spent.input_tokens} tokens in and {info.spent.output_tokens} out"
    expect(page.locator('.facts dt:text-is("Cost") + dd')).to_have_text(paid)


def test_a_killed_run_shows_the_replies_that_it_recorded(show):
    def killed(reply):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        generate(sum_up, given("Why?")).first().map(killed).run(model=Model(str.upper, name="loud"))
    expect(show(runs()[0].run).locator(".card").first).to_contain_text("WHY?")


def slow_search(query: str) -> list[str]:
    """Search."""
    time.sleep(0.05)
    return ["padding " * 40 + "needle"]


def test_a_tools_call_and_time_are_shown_and_its_whole_result_is_searched(show):
    def model(text):
        return [5] if "needle" in text else ToolCall("slow_search", {"query": "owls"})

    result = generate(prompt(list[int], tools=[slow_search])(lambda: "Count the owls.")).first().run(model=model)
    page = show(result.run)
    expect(page.locator('.card[aria-current="true"]')).to_contain_text("[5]")
    expect(page.locator(".details details", has_text="Prompt")).to_contain_text('slow_search({"query": "owls"})')
    assert page.locator('[aria-label^="slow_search"], [title^="slow_search"]').count() == 1
    page.get_by_role("searchbox").fill("needle")
    expect(page.locator(".card.found")).to_contain_text("slow_search")


@pytest.mark.parametrize("fan_in", [2, 40])
def test_a_tree_of_parts_is_folded_and_labelled_by_its_input(show, fan_in):
    documents = given([f"Document number {n}." for n in range(40)]).each()
    join = prompt(str)(lambda texts: " ".join(texts))
    result = (
        documents.for_each(lambda each: generate(sum_up, each).first()).reduce(join, fan_in=fan_in).run(model=str.upper)
    )
    page = show(result.run)
    assert page.locator(".card").count() < 45
    expect(page.locator('.card[aria-current="true"]')).to_contain_text("items 1 to 40")
    width = re.search(r'<svg[^>]*? width="([\d.]+)', view(result.run, output="run.svg").read_text())
    assert float(width[1]) < 2500
