import json
import threading
from pathlib import Path

import pytest
from support.places import shared
from support.scripted import always_right
from support.server import error, question

from thoughtdag import InputError, ModelError, audit, evaluate


def sums(count, name="sums.jsonl"):
    rows = [{"question": f"What is {n} + 1?", "answer": f"Add them.\n#### {n + 1:,}"} for n in range(count)]
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def slipping_on_odd(text):
    n = int(text.split("What is ")[1].split()[0])
    return f"{n} + 1 = {n + 1 + n % 2}\nThe answer is {n + 1 + n % 2}."


def test_the_report(cli, server):
    server.respond = lambda body: slipping_on_odd(question(body))
    arguments = ["eval", sums(20), "--strategy", "cot,checked@n=1", "--price", "1,2"]
    report = cli(*arguments, "--json").json
    cot, checked = report["results"]
    assert (cot["problems"], cot["samples"], cot["pass_at_1"], cot["prr"], cot["mean_errors"]) == (
        20,
        1,
        0.5,
        None,
        None,
    )
    assert (checked["pass_at_1"], checked["prr"], checked["auc"], checked["malformed"]) == (1, 1, 1, 0)
    assert cot["cost"].items() >= {"samples": 20, "input_tokens": 200, "output_tokens": 180}.items()
    assert cot["dollars"] == pytest.approx(560e-6)
    (gap,) = report["differences"]
    assert (gap["baseline"], gap["value"]) == ("cot", 0.5)
    assert 0.1 < gap["low"] < 0.5 < gap["high"] < 0.8
    shown = cli(*arguments).out
    assert "ahead of cot by 50.0 points" in shown
    assert "40 samples from the journal" in shown


def test_audit_and_export_read_an_evals_run(cli, server):
    server.respond = lambda body: slipping_on_odd(question(body))
    run = evaluate(sums(4), ["cot"]).run
    audited = cli("audit", run, "--json").json
    assert [(t["problem_id"], t["correct"], t["refuted"]) for t in audited["traces"]] == [
        ("1", True, []),
        ("2", False, ["1"]),
        ("3", True, []),
        ("4", False, ["1"]),
    ]
    assert cli("export", run, "--to", "dag-math").out.count('"steps"') == 4


def test_k_samples_are_k_separate_draws():
    replies = iter(["1", "7", "7", "1"])
    (result,) = evaluate(sums(1), ["direct"], samples=4, model=lambda text: next(replies)).results
    assert (result.cost.samples, result.scores.pass_at_1.value) == (4, 0.5)
    assert result.scores.pass_at_k[2].value == pytest.approx(5 / 6)


def test_a_resumed_eval_reports_the_same_cost(cli, server):
    server.respond = lambda body: slipping_on_odd(question(body))
    arguments = ["eval", sums(10), "--strategy", "cot", "--samples", "2", "--json"]
    unbroken = cli(*arguments, "--store", "unbroken.db").json["results"][0]
    assert cli(*arguments, "--max-requests", "7").status == 3
    resumed = cli(*arguments).json["results"][0]
    assert (resumed["cost"], resumed["pass_at_1"]) == (unbroken["cost"], unbroken["pass_at_1"])
    assert (resumed["usage"]["samples"], resumed["usage"]["replayed"]) == (13, 7)


def test_problems_run_side_by_side_under_one_limit(server):
    three = threading.Barrier(3, timeout=10)
    server.respond = lambda body: str(three.wait())
    evaluate(sums(12), ["direct", "cot"], concurrency=3)
    assert server.most_active == 3


def test_a_failed_problem_is_counted_and_tried_again_next_time(server):
    def respond(body):
        text = question(body)
        return error(400, "filtered") if "is 2 " in text else "" if "is 4 " in text else slipping_on_odd(text)

    server.respond = respond
    report = evaluate(sums(6), ["cot"])
    (result,) = report.results
    assert (result.failed, result.malformed, result.unparsable) == (1, 1, 3)
    assert result.scores.pass_at_1.value == pytest.approx(1 / 5)
    assert report.failures[0].startswith("problem 3, cot:")
    server.respond = lambda body: slipping_on_odd(question(body))
    again = evaluate(sums(6), ["cot"])
    assert (again.results[0].failed, again.usage.requests) == (0, 2)  # and the one whose replies were empty


@pytest.mark.parametrize(("refusal", "most"), [(error(401, "bad key"), 4), (error(400, "never"), 35)])
def test_a_fault_that_every_problem_would_meet_stops_the_eval(server, refusal, most):
    server.script(refusal)
    with pytest.raises(ModelError, match=refusal.body["error"]["message"]):
        evaluate(sums(200), ["cot"], concurrency=2)
    assert len(server.requests) <= most


def test_a_strategy_never_sees_the_gold_answer():
    seen = []

    def spy(problem):
        return problem.map(lambda text: seen.append(text) or "The answer is 1.")

    assert evaluate(sums(2), [spy], model=str).results[0].scores.pass_at_1.value == 0.5
    assert sorted(seen) == ["What is 0 + 1?", "What is 1 + 1?"]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("math.json", r'[{"problem": "Q", "solution": "So $\\boxed{\\frac{14}{2}}$.", "level": 3}]', {}),
        ("aime.csv", "\ufeffMy set\r\n\r\nID;Problem;Answer\r\n2024-1;Q;007\r\n;;\r\n", {}),
        ("own.csv", "frage,antwort\nQ,7\n", {"fields": {"problem": "frage", "gold": "antwort"}}),
        ("some.jsonl", '{"question": "Q", "answer": 7}\n{"question": ""}\n{broken\n', {}),
    ],
)
def test_data_sets_as_they_come(name, content, options):
    Path(name).write_text(content, encoding="utf-8", newline="")
    report = evaluate(name, ["direct"], model=lambda text: 7 if text.startswith("Q\n") else 0, **options)
    assert (report.results[0].scores.problems, report.results[0].scores.pass_at_1.value) == (1, 1)
    assert report.skipped == (2 if name == "some.jsonl" else 0)


def test_unknown_columns_are_named_before_anything_is_spent():
    Path("own.csv").write_text("frage,antwort\nQ,7\n")
    with pytest.raises(InputError, match=r"line 2: .* frage, antwort.*--field problem=NAME"):
        evaluate("own.csv", model=str)
    assert not Path(".thoughtdag").exists()


def test_generated_inputs_follow_the_seed_and_an_unparsable_answer_is_an_empty_one():
    def run(seed, model):
        return evaluate("random:20", task="sort", limit=3, seed=seed, model=model)

    assert [result.errors.value for result in run(0, always_right).results] == [0, 0]
    assert run(0, always_right).usage.samples == 0 < run(1, always_right).usage.samples
    assert [(r.errors.value, r.malformed) for r in run(0, lambda text: "no").results] == [(20, 3)] * 2


@pytest.mark.parametrize(
    ("file", "task", "errors"),
    [("sorting_064", "sort", 0), ("set_intersection_128", "intersect", 0), ("countries", "keywords", 39)],
)
def test_the_published_task_files(file, task, errors):
    model = always_right if errors == 0 else lambda text: {}
    report = evaluate(shared(f"data/got/{file}.csv"), ["graph"], task=task, limit=1, model=model)
    assert report.results[0].errors.value == errors


def test_the_published_documents():
    def model(text):
        return "Non-redundancy: 6\nRetention: 3" if "Mark" in text else str(text.count("</document"))

    (result,) = evaluate(shared("data/got/documents.csv"), ["direct"], task="merge", limit=2, model=model).results
    assert (result.score.value, result.errors) == (pytest.approx(4), None)


def test_blank_cells_are_named_before_anything_is_spent(cli, server):
    Path("own.csv").write_text("id,question,answer\n1,What is 3 + 4?,\n2,,7\n3,What is 2 + 5?,7\n")
    ran = cli("eval", "own.csv", "--offline")
    assert "line 3: Its question is empty." in ran.err
    assert "no gold answer for 1 of 2 problems" in ran.err


def test_a_lead_on_two_problems_may_be_chance():
    Path("two.csv").write_text("question,answer\nOne?,7\nTwo?,7\n")
    report = evaluate("two.csv", ["direct", "cot"], model=lambda text: "The answer is " + "87"["step" in text])
    (gap,) = report.differences
    assert gap.low < 0 < gap.value == 1


@pytest.mark.parametrize(
    ("written", "value"),
    [("2,5", "2.5"), ("-0,125", "-0.125"), ("1.200,50 €", "1200.5"), ("2, 5", "5, 2")],
)
def test_a_spreadsheet_with_semicolons_has_decimal_commas(written, value):
    reply = f"The answer is \\boxed{{{value}}}."
    Path("own.csv").write_text(f"id;question;response;gold\na;Wie viel?;{reply};{written}\n", encoding="utf-8")
    Path("reply.jsonl").write_text(json.dumps({"problem_id": "a", "response": reply}))
    assert evaluate("own.csv", ["cot"], model=lambda text: reply).results[0].scores.pass_at_1.value == 1
    assert audit("own.csv").traces[0].correct
    assert audit("reply.jsonl", answers="own.csv").traces[0].correct
