import csv
import io
import json
from pathlib import Path

import pytest
from support.places import ROOT, shared

from thoughtdag import audit
from thoughtdag.auditing import parallel

EXAMPLE = ROOT / "examples" / "traces.jsonl"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def test_the_example_as_json(cli):
    ran = cli("audit", EXAMPLE, "--json")
    traces, summary = ran.json["traces"], ran.json["summary"]
    assert [(t["id"], t["class"], t["unused"], t["refuted"], t["well_formed"]) for t in traces] == [
        ("jars/1", "perfect", [], [], True),
        ("jars/2", "imperfect", ["2"], [], True),
        ("jars/3", "incorrect", [], ["1"], True),
        ("train/1", "perfect", [], [], True),
        ("train/2", "perfect", [], ["1", "2"], True),
        ("train/3", "incorrect", [], [], False),
    ]
    assert (traces[4]["tainted"], traces[4]["paths"]) == (["3", "4"], [["1", "3", "4"], ["2", "3", "4"]])
    figures = [summary[key] for key in ("traces", "problems", "malformed", "pass_at_1", "prr", "auc")]
    assert figures == pytest.approx([6, 2, 1, 2 / 3, 1 / 2, 11 / 18])
    assert summary["groups"]["class"]["imperfect"]["shape"]["width"]["value"] == 2
    assert ran.status == 1
    assert ran.json == audit(EXAMPLE).to_json()
    assert cli("audit", EXAMPLE, "--json", "--summary").json == {"summary": summary, "files": ran.json["files"]}


def test_the_example_as_people_see_it(cli):
    out = cli("audit", EXAMPLE).out
    assert "traces.jsonl:6: error bad-parent: Step 2 names itself as a parent. (trace train/3, step 2)" in out
    for fact in ("1 malformed, 2 with a false step", "1 right despite a false step", "66.7%", "shape by class"):
        assert fact in out
    assert "warning right-despite-error" not in out
    assert "warning right-despite-error" in cli("audit", EXAMPLE, "--all").out


def test_one_trace_is_drawn_and_cannot_drive_the_terminal(cli):
    ran = cli("audit", "-", stdin=b"[bold]\x1b[2J 2 + 2 = 5\nThe answer is 5.")
    assert (ran.status, "✗ refuted" in ran.out, "[bold]" in ran.out, "\x1b" in ran.out) == (1, True, True, False)
    assert "stdin:1: error false-statement" in ran.out


def test_a_wrong_answer_alone_is_no_error(cli):
    ran = cli("audit", "-", "--json", stdin=lines({"solution": "The answer is 5.", "gold": 4}))
    assert (ran.status, ran.json["traces"][0]["correct"], ran.json["summary"]["prr"]) == (0, False, None)


def test_replies_with_no_readable_step_score_zero(cli):
    summary = cli("audit", "-", "--json", stdin=lines({"response": '{"steps": [{"step_id', "gold": 4})).json["summary"]
    assert [summary[key] for key in ("malformed", "pass_at_1", "prr", "auc")] == [1, 0, 0, 0]


def test_a_bad_record_is_a_finding_and_the_rest_are_read(cli):
    good = lines({"solution": "A: 1"})
    traces = cli("audit", "-", "--json", stdin=good + b'{"solution": oops}\n' + good).json["traces"]
    assert [[(f["code"], f["line"]) for f in trace["findings"]] for trace in traces] == [[], [("bad-json", 2)], []]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gold.csv", "Problem ID;Answer\n1;4\n2;5\n"),
        ("gold.json", '{"1": "4", "2": 5}'),
        ("gold.jsonl", '{"id": 1.0, "gold": "4"}\n{"id": "2", "gold": "5"}\n'),
        ("gold.jsonl", '{"question": "P", "answer": "2 + 2\\n#### 4"}\n{"question": "Q", "answer": "#### 5"}\n'),
    ],
)
def test_gold_answers_are_joined(cli, name, content):
    Path(name).write_text(content)
    records = [{"problem_id": id, "problem": text, "solution": "A: 4"} for id, text in enumerate("PQR", 1)]
    Path("out.jsonl").write_bytes(lines(*records))
    ran = cli("audit", ".", "--answers", name, "--json")
    assert [trace["correct"] for trace in ran.json["traces"]] == [True, False, None]
    assert "no answer for 1 of 3" in ran.err


def test_csv_keeps_formulas_inert(cli):
    records = lines({"id": "=cmd()", "steps": ["A: -3"], "gold": -3}, {"id": "b", "steps": ["1 + 1 = 3"]})
    first, second = csv.DictReader(io.StringIO(cli("audit", "-", "--csv", "-", stdin=records).out))
    assert (first["id"], first["answer"], first["correct"], second["refuted"]) == ("'=cmd()", "-3", "true", "1")


def test_workers_give_the_same_report_in_the_same_order(cli, monkeypatch):
    Path("many.jsonl").write_bytes(EXAMPLE.read_bytes() * 20)
    alone = cli("audit", "many.jsonl", "--json", "--jobs", 1).json
    monkeypatch.setattr(parallel, "SECONDS_ALONE", 0)
    assert cli("audit", "many.jsonl", "--json", "--jobs", 2).json == alone
    assert cli("audit", "many.jsonl", "--json", "--jobs", 2, "--summary").json["summary"] == alone["summary"]


def test_a_run_is_audited_as_solve_audited_it(cli, server):
    server.script("3 * 4 = 14\nThe answer is 14.")
    solved = cli("solve", "x", "--json").json
    (trace,) = cli("audit", solved["run"][:8], "--json").json["traces"]
    assert trace | {"source": None} == solved["audit"]


def test_a_critic_has_opinions_of_unchecked_steps_only(cli, server):
    server.script('{"reason": "Ann has 3 bags.", "correct": false}')
    Path("t.json").write_bytes(lines({"problem": "Bags?", "gold": "SECRET", "steps": ["2 + 2 = 4", "Ann has 9 bags."]}))
    ran = cli("audit", "t.json", "--critic", "openai:scripted", "--json")
    (trace,), (request,) = ran.json["traces"], server.requests
    assert (ran.status, trace["doubted"], trace["refuted"], trace["tainted"]) == (0, ["2"], [], [])
    question = request["messages"][-1]["content"]
    assert ("Bags?" in question, "2 + 2 = 4" in question, "SECRET" in question) == (True, True, False)
    again = cli("audit", "t.json", "--critic", "openai:scripted", "--offline")
    assert ("Ann has 3 bags." in again.out, "1 sample from the journal" in again.out) == (True, True)


def test_a_critic_that_makes_no_sense_or_runs_out_of_budget(cli, server):
    server.script("Hmm.")
    paused = cli("audit", EXAMPLE, "--critic", "openai:scripted", "--max-requests", 1, "--json")
    assert (paused.status, paused.json["success"]) == (3, False)
    ran = cli("audit", EXAMPLE, "--critic", "openai:scripted", "--json")
    assert (ran.json["summary"]["counts"]["doubted"], "no usable opinion" in ran.err) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([EXAMPLE, "missing.json"], "no file or folder missing.json"),
        ([EXAMPLE, "-"], "stdin holds no traces"),
        ([EXAMPLE, "--format", "yaml"], "The formats are"),
        ([EXAMPLE, "--field", "gold"], "WHAT=NAME"),
        ([EXAMPLE, "--field", "colour=x"], "The fields are"),
        ([EXAMPLE, "--answers", "missing.csv"], "Cannot read missing.csv"),
        ([EXAMPLE, "--csv", EXAMPLE], "also an input"),
        ([EXAMPLE, "--model", "openai:x"], "--critic"),
    ],
)
def test_what_cannot_start_is_one_message(cli, arguments, cause):
    ran = cli("audit", *arguments, "--json")
    assert (ran.status, ran.json["success"]) == (2, False)
    assert cause in ran.json["error"]


def test_the_counts_of_parc():
    summary = audit(shared("data/dag-math/parc.jsonl"), summary=True).summary
    counts = [summary.traces, *(summary.counts[name] for name in ("nodes", "edges", "closed"))]
    assert (counts, round(summary.mean_closeness, 5)) == ([238, 1527, 1471, 172], 0.94208)


def test_which_replies_of_a_small_model_are_malformed():
    audits = audit(shared("cases/small-model-replies.jsonl")).traces
    assert [each.trace.problem_id for each in audits if not each.well_formed] == ["5", "8", "9", "13"]
