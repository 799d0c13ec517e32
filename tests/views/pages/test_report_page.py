"""The report of many traces, in a real browser."""

import asyncio
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.pages import chosen, column, labels, numbered, save_log, thinker
from support.places import shared
from support.scripted import always_right

from thoughtdag import audit, view
from thoughtdag.strategies.evals.evaluate import evaluate
from thoughtdag.views.figures import percent
from thoughtdag.views.pages import archive


def captions(page):
    return page.locator("figcaption").all_inner_texts()


def options(page):
    return page.get_by_label("Show").locator("option").all_text_contents()


def place(page):
    return page.evaluate("[location.hash, scrollY, document.querySelector('.listing').scrollTop]"), column(page)


def test_a_report_filters_sorts_and_opens(show, write):
    def trace(number):
        steps = [(f"2 + 2 = {5 if number in (7, 118) else 4}", []), (f"The answer is {number}.", [1])]
        return steps, {"id": f"t{number}", "final_answer": str(number), "gold": str(number if number > 29 else -1)}

    page = show(write(*map(trace, range(120))))
    expect(page.locator(".scores")).to_contain_text("75.0%")
    assert "Closeness curve" in captions(page)
    assert len(column(page)) == 100
    page.get_by_text("Show more").click()
    assert len(column(page)) == 120
    for _ in range(2):
        page.get_by_role("button", name="Answer").click()
    assert column(page) == [f"t{number}" for number in range(119, 19, -1)]
    page.get_by_label("Show").select_option("Right answer, refuted step")
    assert column(page) == ["t118"]
    page.get_by_text("t118").click()
    expect(page.locator("h1")).to_have_text("t118")
    assert chosen(page) == ["1"]


def test_the_figures_are_those_of_the_audit(show):
    """The files give the same ids to other problems, and name no model."""
    for name, wrong in (("a", 1), ("b", 3)):
        rows = [
            {
                "problem_id": p,
                "problem": f"{name} {p}?",
                "gold": "1",
                "response": f"The answer is {1 + (n < wrong * p)}.",
            }
            for p in range(3)
            for n in range(4)
        ]
        save_log(rows, f"{name}.jsonl")
    report = audit("a.jsonl", "b.jsonl")
    summary = report.summary
    for page in (show("a.jsonl", "b.jsonl"), show(report)):
        groups = [*summary.groups["file"].values(), summary]
        assert page.locator(".scores td:nth-child(4)").all_inner_texts() == [percent(g.pass_at_1) for g in groups]
        assert page.locator(".scores td:nth-child(3)").all_inner_texts() == ["3", "3", "6"]
        assert labels(page, "figure:first-child .fill-wrong") == ["wrong: 3 traces, 25.0%", "wrong: 7 traces, 58.3%"]
        vote = groups[1].majority_at_k[4]
        told = f"b.jsonl, majority@k at 4: {vote.value:.1%} ({vote.low:.1%} to {vote.high:.1%})"
        assert told in page.locator(".chart title").all_text_contents()
        page.get_by_label("File").select_option("b.jsonl")
        assert len(column(page)) == 12


def test_the_score_is_explained_and_each_part_can_be_listed(show):
    left = "So the answer is 353. Hmm, wait. No, the answer is 350."
    rows = [
        thinker(id="right", is_correct=True),
        thinker("Let me add them up once more. " * 60 + "The answer is 353.", id="long", is_correct=False),
        thinker(left, "The answer is 350.", id="left", is_correct=False),
        thinker(reply=None, id="cut", is_correct=False),
    ]
    log = save_log(rows)
    page, summary = show(log), audit(log).summary
    assert captions(page)[:3] == ["Outcomes", "Where the output went", "Accuracy against a cap on thinking"]
    assert f"unfinished: {summary.output_shares['unfinished']:.1%} of the characters" in labels(page, ".segment")
    told = f"all traces, if cut off at 1K: {summary.thinking.caps[0].finished:.1%}"
    assert told in page.locator(".chart title").all_text_contents()
    for name, listed in {
        "Correct": ["right"],
        "The harness graded differently": ["long"],
        "right_answer_left: found": ["left"],
    }.items():
        page.get_by_label("Show").select_option(name)
        assert column(page) == listed
    page.locator(".segment.fill-unfinished").first.click()
    assert column(page) == ["cut"]


def test_a_loss_is_held_against_the_right_samples(show):
    start = "There are 4 * 6 = 24 jars in the crate.\n"
    replies = [
        "5 break, so 24 + 5 = 29 are left.\nThe answer is 29.",
        "5 break, so 24 - 5 = 19 are left.\nThe answer is 19.",
    ]
    problem = "A crate has 4 rows of 6 jars. 5 break. How many are left?"
    log = save_log({"problem": problem, "gold": "19", "response": start + reply} for reply in replies)
    page = show(log)
    page.get_by_label("Show").select_option("Suspect step")
    page.locator(".open").click()
    expect(page.locator('.card[aria-current="true"]')).to_contain_text("suspect")
    assert chosen(page) == [audit(log).traces[0].suspect]


def test_search_covers_the_whole_problem_and_the_model(show):
    rows = [row | {"generator": "small-7B"} for row in numbered(3)]
    rows[1] |= {"problem": "A long story. " * 100 + "How large is the refund?", "generator": "large-70B"}
    page = show(save_log(rows))
    for query, listed in {"the REFUND": ["t1"], "small-7b": ["t0", "t2"], "nowhere": []}.items():
        page.get_by_role("searchbox").fill(query)
        assert column(page) == listed


def test_search_finds_every_real_problem(show):
    page = show(shared("data/dag-math/parc.jsonl"))
    page.get_by_role("searchbox").fill('"How many"')
    expect(page.locator(".matches")).to_have_text("76 traces")


@pytest.mark.parametrize("heading", ["Answer", "Gold"])
def test_answers_are_sorted_by_value(show, heading):
    values = ["-4", "0.21", "0.5", r"\frac{3}{4}", "0.8", "2", "3", "2,280", "x + 1"]
    rows = [{"id": f"v{n}", "gold": value, "response": rf"\boxed{{{value}}}"} for n, value in enumerate(values)]
    page = show(save_log(rows[::2] + rows[1::2]))
    page.get_by_role("button", name=heading, exact=True).click()
    assert column(page) == [f"v{n}" for n in range(9)]


def test_the_focus_stays(show):
    page = show(save_log(numbered(60)))
    page.get_by_role("link", name="t40").focus()
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_be_focused()
    page.go_back()
    expect(page.get_by_role("link", name="t40")).to_be_focused()
    page.keyboard.press("Enter")
    page.get_by_label("Next trace").focus()
    for _ in range(2):
        page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("t42")
    expect(page.get_by_label("Next trace")).to_be_focused()
    page.get_by_role("link", name="All traces").press("Enter")
    expect(page.get_by_role("link", name="t42")).to_be_focused()


def test_the_filter_and_the_place_outlive_a_reload_and_the_history(show):
    page = show(save_log(numbered(240)))
    page.get_by_label("Show").select_option("Correct")
    page.get_by_role("searchbox").fill("what is")
    for _ in range(2):
        page.get_by_role("button", name="Gold").click()
    page.get_by_text("Show more").click()
    page.get_by_role("link", name="t31", exact=True).scroll_into_view_if_needed()
    before = place(page)
    assert min(before[0][1:]) > 0 and len(before[1]) == 160
    page.wait_for_function("top => history.state?.list?.top === top", arg=before[0][2])

    def place_again():
        expect(page.get_by_role("searchbox", name="Search the traces")).to_have_value("what is")
        return place(page)

    page.reload()
    assert place_again() == before
    page.get_by_role("link", name="t31", exact=True).click()
    expect(page.locator("h1")).to_have_text("t31")
    page.go_back()
    assert place_again() == before
    page.go_forward()
    page.reload()
    expect(page.locator("h1")).to_have_text("t31")
    page.get_by_role("link", name="All traces").click()
    assert place_again() == before


@pytest.mark.parametrize("naming", ["ids", "no ids", "one id"])
def test_a_link_opens_the_same_trace_in_a_rebuilt_report(show, naming):
    rows = [row | {"id": {"ids": row["id"], "no ids": None, "one id": "same"}[naming]} for row in numbered(4)]
    page = show(save_log(rows))
    gone, _, kept, _ = page.locator("a.open").evaluate_all("links => links.map(link => link.href)")
    view(save_log(rows[1:]), output="page.html")
    page.goto("about:blank")
    page.goto(kept)
    expect(page.locator(".problem")).to_have_text("What is 2?")
    assert page.title() == f"{page.locator('h1').inner_text()} · log.jsonl · thoughtdag"
    page.goto(gone)
    expect(page.locator(".notice")).to_contain_text("This report has no trace")
    page.get_by_role("link", name="All traces").click()
    expect(page).to_have_title("log.jsonl · thoughtdag")


def test_counts_and_captions_follow_the_chosen_model(show):
    steps = [{"step_id": 1, "direct_dependent_steps": [], "node": "2 + 2 = 5. The answer is 5."}]
    rows = [{"model": "graph", "problem": "Two and two?", "gold": "4", "steps": steps}]
    rows += [
        {
            "model": "plain",
            "problem": r"What is $\frac{1}{2}$?",
            "gold": r"\frac{1}{2}",
            "response": r"\boxed{\frac{1}{2}}",
        }
    ]
    page = show(save_log(rows))
    assert "Refuted step (1)" in options(page) and "Closeness curve" in captions(page)
    expect(page.locator(".scores")).to_contain_text("PRR is")
    assert page.locator(".scores td:nth-child(5)").all_inner_texts()[1:] == ["–", "–"]
    page.get_by_label("Model").select_option("plain")
    assert {"All traces (1)", "Refuted step (0)"} <= set(options(page)) and "Closeness curve" not in captions(page)
    expect(page.locator(".scores")).not_to_contain_text("PRR")
    expect(page.locator("header")).to_contain_text("100.0%")
    assert page.locator(".traces mfrac").count() == 3
    expect(page.locator(".traces")).not_to_contain_text("\\")


def test_without_gold_answers_no_score_is_drawn_or_explained(show):
    page = show(save_log([{"response": "2 + 2 = 5\nThe answer is 5."}] * 2))
    assert captions(page) == []
    assert page.locator(".scores th").all_inner_texts() == [
        "System",
        "Traces",
        "Problems",
        "With a refuted step",
        "Mean output",
    ]
    expect(page.locator(".report")).not_to_contain_text("pass@1")


def test_a_trace_past_the_size_limit_is_listed_and_says_how_to_see_it(show, monkeypatch):
    monkeypatch.setattr(archive, "MOST_BYTES", 1)
    page = show(save_log(numbered(3)))
    expect(page.locator(".notice")).to_contain_text("2 of the listed traces cannot be opened")
    page.get_by_role("link", name="t2").click()
    expect(page.locator(".notice")).to_contain_text("--id t2")


def test_an_eval_compares_its_strategies(show):
    Path("data.csv").write_text("question,answer\n3 bags of 4?,12\n2 bags of 4?,8\n")
    report = evaluate("data.csv", ["cot", "checked"], model=lambda text: "3 * 4 = 13\nThe answer is 13.")
    page = show(report.run)
    assert "Accuracy against tokens" in captions(page)
    scores = page.locator(".scores tbody tr").all_inner_texts()[:2]
    assert page.locator(".scores td:nth-child(4)").all_inner_texts()[:2] == ["0.0% (0.0–84.2)", "50.0% (1.3–98.7)"]
    page.get_by_label("Show").select_option("Wrong, where another is right")
    assert column(page) == ["1/cot/1"]
    page.get_by_label("Show").select_option("All traces")
    page.get_by_label("Strategy").select_option("checked")
    assert column(page, 2) == ["checked", "checked"]
    page.locator(".open").first.click()
    expect(page.locator(".timeline")).to_be_visible()
    assert show(report).locator(".scores tbody tr").all_inner_texts() == scores


def test_an_evals_own_grades_stand_unless_another_grader_is_named(show, visit):
    Path("data.csv").write_text("question,answer\nOne?,1\nTwo?,2\n")
    run = evaluate("data.csv", ["cot"], grader=lambda output, row: True, model=lambda text: "The answer is 1.").run
    assert labels(show(run), "figure:first-child .segment") == ["correct: 2 traces, 100.0%"]
    regraded = visit(view(run, grader="math", output="other.html"))
    assert labels(regraded, "figure:first-child .fill-wrong") == ["wrong: 1 trace, 50.0%"]
    expect(regraded.locator(".scores")).to_contain_text("50.0%")


def test_an_eval_of_a_task_shows_errors_and_calls(show):
    async def model(text):
        await asyncio.sleep(0)
        return str(always_right(text))

    Path("data.csv").write_text('input\n"[3, 1, 2]"\n"[5, 4, 6]"\n')
    page = show(evaluate("data.csv", ["direct", "cot"], task="sort", samples=2, model=model).run)
    assert "Errors against tokens" in captions(page) and "majority@k" not in captions(page)
    assert labels(page, "figure:first-child .segment") == ["correct: 4 traces, 100.0%"] * 2
    page.locator(".open").first.click()
    expect(page.locator(".world")).to_contain_text("1, 2, 3")


def test_search_takes_several_words_and_the_theme_survives_a_reload(show):
    problems = ["Red apples in a box?", "Red pears?", "Apples?"]
    page = show(save_log([{"id": f"q{n}", "problem": text, "response": "4"} for n, text in enumerate(problems)]))
    page.get_by_role("searchbox").fill("apples red")
    assert column(page) == ["q0"]
    page.get_by_label("Light or dark").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_a_lost_trace_says_where_it_stops_or_that_nothing_was_found(show):
    rows = [{"id": "cut", "response": "<think>Let me add"}, {"id": "bare", "response": "The answer is 5."}]
    page = show(save_log([row | {"gold": 4} for row in rows]))
    page.locator(".open").first.click()
    expect(page.locator(".facts")).to_contain_text("in its thinking, after 10 characters")
    page.get_by_label("Next trace").click()
    expect(page.locator(".facts")).to_contain_text("No step was refuted, and none is suspected.")
