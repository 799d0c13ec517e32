import json
import runpy
from pathlib import Path

import pandas
import pytest
from support.logs import write
from support.places import ROOT, shared
from support.server import question

from thoughtdag import Paused, Reward, audit, compare, compare_answers, evaluate, generate, prompt, solve

EXAMPLES = ROOT / "examples"
OPTIONS = "Which is it?\nA. 5\nB. 8\nC. 11"


@prompt(str)
def ask(text):
    return text


def plain(problem):
    return generate(ask, problem).first()


def outcomes(rows, reply, strategy=plain, **options):
    return [row.outcome for row in evaluate(rows, [strategy], model=lambda _: reply, **options).rows]


def test_every_path_gives_the_same_verdict():
    cases = [json.loads(line) for line in shared("cases/replies.jsonl").read_text(encoding="utf-8").splitlines()]
    rows = [{"question": case.get("problem", "?"), "gold": case["gold"], "response": case["reply"]} for case in cases]
    numbered = [row | {"n": n} for n, row in enumerate(rows)]

    def replay(row):
        return generate(ask, row.map(lambda each: str(each["n"]))).first()

    evaluated = evaluate(numbered, [replay], model=lambda n: cases[int(n)]["reply"]).rows
    audited = [audit(write("one.jsonl", row)).traces[0] for row in rows]
    for case, row, by_eval, by_audit in zip(cases, rows, evaluated, audited, strict=True):
        by_reward = Reward(closeness=0, refuted=0).score(case["reply"], case["gold"], row["question"])
        compared = compare_answers(case["gold"], case["reply"], problem=case.get("problem", ""))
        assert list(map(bool, (by_eval.correct, by_audit.correct, by_reward, compared))) == [case["equal"]] * 4, case


@pytest.mark.parametrize("make", [list, iter, pandas.DataFrame])
def test_rows_come_from_any_iterable(make):
    rows = [{"question": "Q", "answer": "tier 2 billing"}, {"question": "R", "answer": "tier 2 shipping"}]
    assert outcomes(make(rows), "tier 2 shipping") == ["wrong", "correct"]


@pytest.mark.parametrize(
    "columns",
    [{"choices": ["red", "blue", "tan"]}, {"options": "['red', 'blue', 'tan']"}, {"A": "red", "B": "blue", "C": "tan"}],
)
def test_choices_are_shown_to_the_model(columns):
    asked = []
    report = evaluate(
        [{"question": "Sky?", "answer": 1} | columns], ["cot"], model=lambda text: asked.append(text) or "It is blue."
    )
    assert asked[0].startswith("Sky?\nA. red\nB. blue\nC. tan\n")
    assert (report.rows[0].answer, report.rows[0].gold, report.results[0].graders) == ("B", "B", {"choice": 1})


def test_a_list_as_the_gold_answer():
    assert outcomes([{"question": "Capital?", "answer": ["Kyiv", "Kiev"]}], "Kiev") == ["correct"]
    assert outcomes([{"question": "Sort 3 1 2", "answer": [1, 2, 3]}], "x", lambda p: p.map(lambda _: [1, 2, 3])) == [
        "correct"
    ]


def test_a_vote_counts_an_options_letter_and_its_value_together():
    replies = iter(["The answer is 5.", "The answer is (B).", "The answer is 8."])
    assert solve(OPTIONS, "vote@n=3", model=lambda _: next(replies), concurrency=1).answer == "B"


@pytest.mark.parametrize(
    "reply", ["The employee claims 900 dollars for 1 dinner. I recommend rejecting it.", "def inc(x): return x + 1"]
)
def test_prose_and_code_are_not_reduced_to_a_number(reply):
    assert solve("Look at this.", "cot", model=lambda _: reply).answer in (None, reply)


def test_the_ticket_example(server, capsys):
    server.respond = lambda body: json.dumps(
        {"reason": "1", "label": "billing" if "pay" in question(body) else "account"}
    )
    runpy.run_path(str(EXAMPLES / "tickets.py"), run_name="__main__")
    assert [line.split()[-1] for line in capsys.readouterr().out.splitlines()] == [
        "correct",
        "wrong",
        "correct",
        "wrong",
    ]


def test_the_code_example(cli, server):
    server.script("```python\ndef inc(x): return x + 1\n```")
    own = ["--strategy", f"{EXAMPLES}/functions.py:write", "--grader", f"{EXAMPLES}/functions.py:passes"]
    ran = cli("eval", EXAMPLES / "functions.jsonl", *own, "--json")
    assert [row["correct"] for row in ran.json["rows"]] == [True, False, False]
    assert (ran.json["results"][0]["outcomes"]["wrong"], "gold" in ran.err) == (2, False)


def test_the_quiz_example(cli, server):
    server.script("Answer: B")
    ran = cli("eval", EXAMPLES / "quiz.jsonl", "--strategy", "direct,cot")
    assert (ran.out.count("25.0%"), "Graded by choice" in ran.out) == (2, True)


def test_undecided_answers_are_counted():
    (result,) = evaluate(["Q", "R"], [plain], model=str, grader=lambda output, row: None).to_json()["results"]
    assert (result["undecided"], result["pass_at_1"]) == (2, 0)


def test_a_pause_shows_the_table_so_far(cli, server):
    server.script("The answer is 1.")
    write("q.jsonl", *({"question": f"Q{n}", "answer": 1} for n in range(30)))
    limits = ["--strategy", "cot", "--max-requests", 10, "--concurrency", 1]
    ran = cli("eval", "q.jsonl", *limits)
    assert (ran.status, "So far:" in ran.out, "100.0%" in ran.out) == (3, True, True)
    assert cli("eval", "q.jsonl", *limits, "--json").json["results"][0]["pass_at_1"] == 1
    with pytest.raises(Paused) as paused:
        evaluate("q.jsonl", ["cot"], max_requests=10, concurrency=1)
    assert 0 < len(paused.value.report.rows) <= 10


def test_a_grader_of_ones_own_in_audit_and_compare(cli):
    Path("mine.py").write_text("def short(output, row):\n    print('seen')\n    return len(output) <= row['most']\n")
    write("a.jsonl", *({"id": n, "response": "<think>Long.</think>ab", "most": n} for n in (1, 2)))
    write("b.jsonl", *({"id": n, "response": "a", "most": n} for n in (1, 2)))
    traces = cli("audit", "a.jsonl", "--grader", "mine.py:short", "--json").json["traces"]
    assert [(each["outcome"], each["grader"]) for each in traces] == [("wrong", "short"), ("correct", "short")]
    assert compare("a.jsonl", "b.jsonl", grader="mine.py:short").pairs[0].only_b == ["1"]


def test_a_model_grades_through_the_journal(cli, server):
    def respond(body):
        return json.dumps(
            {"answer": "the tide", "reason": "So.", "agrees": "Moon" in json.loads(question(body))["reply"]}
        )

    server.respond = respond
    write(
        "a.jsonl", *({"question": "Why tides?", "gold": "gravity", "response": text} for text in ("The Moon.", "Wind."))
    )
    assert cli("audit", "a.jsonl", "--grader", "model", "--max-requests", 1).status == 3
    found = cli("audit", "a.jsonl", "--grader", "model:openai:scripted", "--json").json
    assert [(each["correct"], each["graded_by_model"]) for each in found["traces"]] == [(True, True), (False, True)]
    assert "a model's opinion" in cli("audit", "a.jsonl", "--grader", "model", "--offline").out
    assert Reward(grader="model")(["The Moon."], ["gravity"], prompts=["Why tides?"]) == [1]
    rows = [{"question": "Why tides?", "gold": "gravity"}]
    assert outcomes(rows, "The Moon.", grader="model:openai:scripted") == ["correct"]
    assert len(server.requests) == 2


@pytest.mark.parametrize("name", ["expected_answer", "gt", "Correct Answer"])
def test_a_gold_column_has_any_name_that_an_audit_knows(name):
    report = evaluate([{"question": "6 * 7?", name: 42}], ["cot"], model=lambda text: "The answer is 42.")
    assert [row.correct for row in report.rows] == [True]
