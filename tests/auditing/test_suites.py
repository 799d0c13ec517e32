"""Comparisons of whole suites and of series of checkpoints, and what a gap is made of."""

import json
import random
from pathlib import Path

import pytest
from support.logs import graded, write
from support.places import shared

from thoughtdag import InputError, Model, Paused, audit, compare, evaluate, view


def rows(grades, **columns):
    return [
        {"question_id": n, "gold": 1, "response": f"The answer is {int(right)}."} | columns
        for n, right in enumerate(grades)
    ]


def test_timeouts_are_not_wrong_answers(cli):
    same = rows([n % 3 > 0 for n in range(200)])
    timed_out = [row | {"response": None, "error": "timeout"} if n < 8 else row for n, row in enumerate(same)]
    compared = compare(write("a.jsonl", *timed_out), write("b.jsonl", *same))
    (pair,), summary = compared.pairs, compared.systems[0].summary
    assert (pair.problems, pair.difference, pair.p, summary.scored, summary.lost) == (192, 0, 1, 192, 8)
    assert summary.bounds == (128 / 200, 136 / 200)
    assert "from 64.0% to 68.0%" in " ".join(cli("compare", "a.jsonl", "b.jsonl").out.split())


@pytest.mark.parametrize("column", ["task", "dataset", "subject"])
def test_ids_that_restart_in_each_task_are_other_problems(column):
    for name, grades in (("a", [0] * 5 + [1] * 5), ("b", [1] * 10)):
        write(f"{name}.jsonl", *rows(grades, **{column: "sums"}), *rows(grades, **{column: "dates"}))
    (pair,) = compare("a.jsonl", "b.jsonl").pairs
    assert (pair.problems, pair.p) == (20, pytest.approx(2 / 2**10))


def test_a_folder_for_each_system_and_a_file_for_each_task(cli):
    for system, sums, dates in (("old", [1, 0, 0, 0], [0, 0]), ("new", [1, 1, 1, 0], [1, 0])):
        write(f"{system}/sums.jsonl", *rows(sums))
        write(f"{system}/dates.jsonl", *(row | {"question": f"Day {row['question_id']}?"} for row in rows(dates)))
    found = cli("compare", "old", "new", "--json").json
    by_task = {task["task"]: [each["summary"]["pass_at_1"] for each in task["systems"]] for task in found["tasks"]}
    assert by_task == {"dates": [0, 0.5], "sums": [0.25, 0.75]}
    assert [task["pairs"][0]["problems"] for task in found["tasks"]] == [2, 4]
    assert [each["mean_over_tasks"] for each in found["systems"]] == [0.125, 0.625]
    assert "mean over tasks 12.5% 62.5%" in " ".join(cli("compare", "old", "new").out.split())


def test_files_of_one_model_are_one_system_unless_they_are_two_runs():
    files = [write(f"{m}-{task}.jsonl", *rows([1, 0], model=m, task=task)) for m in "ab" for task in ("sums", "dates")]
    assert [(each.name, each.summary.problems) for each in compare(*files).systems] == [("a", 4), ("b", 4)]
    again = write("again.jsonl", *rows([1, 1], model="a", task="sums"))
    assert [each.name for each in compare(files[0], again).systems] == ["a-sums.jsonl", "again.jsonl"]


def test_many_systems_are_compared_with_the_best_or_a_baseline():
    for number in range(12):
        graded(f"all/m{chr(97 + number)}.jsonl", [n < 10 + 2 * (number == 5) for n in range(20)])
    pairs = compare("all").pairs
    assert ({pair.a for pair in pairs}, len(pairs), pairs[0].comparisons) == ({"mf.jsonl"}, 11, 66)
    pairs = compare("all", baseline="mb.jsonl").pairs
    assert ({pair.a for pair in pairs}, pairs[0].comparisons) == ({"mb.jsonl"}, 11)
    with pytest.raises(InputError, match="No system is named"):
        compare("all", baseline="other")


@pytest.mark.parametrize("name", ["run/checkpoint-{}/out.jsonl", "run/global_step_{}.jsonl", "run/{}.jsonl"])
@pytest.mark.parametrize("columns", [{}, {"model": "tiny"}])
def test_checkpoints_go_in_the_order_of_their_steps(cli, name, columns):
    steps = [50 * n for n in range(1, 41)]
    for step in steps:
        graded(name.format(step), [100 * n < step for n in range(20)], **columns)
    compared = compare("run")
    assert [system.step for system in compared.systems] == steps
    out = cli("compare", "run").out
    assert ("highest at step 1,950" in out, "█" in out) == (True, True)
    assert '"steps":[50,100' in view(compared, output="page.html").read_text().replace(" ", "")


def test_the_gap_adds_up_and_names_its_causes(cli):
    choose = random.Random(0)
    replies = ["The answer is 1.", "The answer is 1.", "The answer is 2.", "<think>Hm", "I cannot say."]
    for name in "ab":
        write(
            f"{name}.jsonl", *({"problem_id": n // 3, "gold": 1, "response": choose.choice(replies)} for n in range(90))
        )
    (pair,) = compare("a.jsonl", "b.jsonl").pairs
    assert (set(pair.gap), sum(pair.gap.values())) == (
        {"wrong", "unfinished", "no-answer"},
        pytest.approx(pair.difference),
    )
    write("a.jsonl", *(row | {"response": "<think>Hm"} if n < 3 else row for n, row in enumerate(rows([1] * 9 + [0]))))
    (pair,) = compare("a.jsonl", write("b.jsonl", *rows([1] * 10))).pairs
    assert (pair.gap, pair.both_answer) == ({"unfinished": 0.3, "wrong": 0.1}, {"problems": 7, "a": 6, "b": 7})
    assert "On the 7 problems that both answered, 7 and 6 are right." in " ".join(
        cli("compare", "a.jsonl", "b.jsonl").out.split()
    )


def test_numeric_scores_get_a_paired_difference(cli):
    for name, score in (("a", 0.1), ("b", 0.9)):
        write(f"{name}.jsonl", *({"id": n, "response": "A poem.", "score": score} for n in range(10)))
    found = cli("compare", "a.jsonl", "b.jsonl", "--json").json["pairs"][0]
    assert (found["difference"], found["others"]["mean_score"]["difference"]) == (0, pytest.approx(0.8))
    assert "b.jsonl is ahead of a.jsonl by 0.80 in mean score" in cli("compare", "a.jsonl", "b.jsonl").out


def test_questions_that_share_a_passage(cli):
    for name, right in (("a", 0), ("b", 1)):
        write(f"{name}.jsonl", *(row | {"passage": n // 10} for n, row in enumerate(rows([right] * 30))))
    assert compare("a.jsonl", "b.jsonl").pairs[0].p < 0.001
    assert compare("a.jsonl", "b.jsonl", cluster="passage").pairs[0].p == pytest.approx(0.25)
    assert audit("b.jsonl", cluster="passage").summary.pass_at_1.low == pytest.approx(0.025 ** (1 / 3))
    ran = cli("audit", "a.jsonl", "--cluster", "pasage")
    assert (ran.status, "no record has a column" in ran.err.lower()) == (2, True)


def answer(text):
    number = int(text.split("?")[0].split()[-1])
    if number == 7 and "step" not in text:
        raise RuntimeError("down")
    return f"The answer is {number + ('step' not in text and number % 2)}."


@pytest.mark.parametrize("budget", [None, 13])
def test_an_eval_its_page_and_compare_agree(cli, budget):
    data = [{"id": n % 8, "question": f"What is {n}?", "answer": n} for n in range(10)]
    try:
        report = evaluate(data, ["direct", "cot"], model=Model(answer, name="v1"), max_requests=budget, concurrency=1)
    except Paused as pause:
        report = pause.report
    compared = cli("compare", report.run, "--json").json
    assert json.loads(json.dumps(report.to_json()["pairs"])) == compared["pairs"]
    assert [each.scores.pass_at_1.value for each in report.results] == [
        each["summary"]["pass_at_1"] for each in compared["systems"]
    ]
    assert report.results[1].scores.problems == (10 if budget is None else len(report.rows) // 2)
    verdict = next(line for line in cli("compare", report.run).out.splitlines() if "95% interval" in line)
    assert cli("view", report.run, "-o", "page.html").status == 0
    assert verdict.strip() in Path("page.html").read_text()


def test_compare_reads_an_eval_of_a_task():
    report = evaluate("random:4", ["direct", "graph"], task="sort", limit=3, model=lambda text: "[1, 2]")
    assert compare(report.run).pairs == report.pairs
    assert "mean_errors" in report.pairs[0].others


def test_a_real_suite():
    compared = compare(*sorted(Path(shared("data/logs/reasoning-gym/suite")).iterdir()))
    ladders = next(task for task in compared.tasks if task.task == "word_ladder")
    assert (ladders.systems[0].name, ladders.systems[0].summary.pass_at_1.value) == ("deepseek_deepseek-r1", 0.22)
