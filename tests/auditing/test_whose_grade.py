"""The log's own grade is the score, unless it is a plain match. What cannot be scored is not wrong."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.logs import write
from support.waiting import eventually

from thoughtdag import InputError, audit


def lm_eval(metric, target, *graded):
    records = [
        {"doc_id": n, "doc": {}, "target": target, "resps": [[reply]], "metrics": [metric], metric: grade}
        for n, (reply, grade) in enumerate(graded)
    ]
    return write("samples.jsonl", *records)


@pytest.mark.parametrize(("metric", "target"), [("prompt_level_strict_acc", "0"), ("pass@1", "assert f(1) == 2")])
def test_a_target_that_is_no_answer_is_not_graded_by(metric, target):
    summary = audit(lm_eval(metric, target, ("A poem.", True), ("0", False), ("return 2", 1.0))).summary
    assert (summary.outcomes["correct"], summary.scored, summary.disagreements) == (2, 3, 0)
    assert summary.graders == {f"log: {metric}": 3}


def test_a_plain_match_is_graded_again_unless_the_user_insists():
    log = lm_eval("exact_match", "4", (r"So \boxed{4}.", 0), ("4", 1))
    ours, theirs = (audit(log, grader=grader).summary for grader in ("auto", "log"))
    assert (ours.pass_at_1.value, theirs.pass_at_1.value) == (1, 0.5)
    assert ours.disagreements == theirs.disagreements == 1


def test_partial_credit_is_the_mean_score_and_needs_no_gold_answer():
    summary = audit(write("a.jsonl", *({"response": "Done.", "reward": each} for each in (1, 0.5, 0, 0)))).summary
    assert (summary.pass_at_1.value, summary.mean_score.value, summary.scored) == (0.25, 0.375, 4)


def test_given_answers_or_a_named_grader_replace_the_logs_grade():
    log = write("a.jsonl", {"problem_id": 1, "response": "4", "gold": 4, "is_correct": False})
    answers = write("gold.jsonl", {"problem_id": 1, "gold": 4})
    found = [audit(log, **options).traces[0].correct for options in ({}, {"grader": "math"}, {"answers": answers})]
    assert found == [False, True, True]


def test_the_logs_grade_cannot_be_had_from_a_log_without_one():
    with pytest.raises(InputError, match="no grades of its own"):
        audit(write("a.jsonl", {"response": "4", "gold": 4}), grader="log")


def test_a_grader_that_raises_costs_its_row():
    log = write("a.jsonl", *({"id": f"q{n}", "response": str(n)} for n in range(3)))
    report = audit(log, grader=lambda reply, row: 1 / int(reply) == 1)
    assert (report.summary.scored, report.summary.lost, report.summary.pass_at_1.value) == (2, 1, 0.5)
    assert [(found.code, found.line) for found in report.traces[0].findings] == [("grader-failed", 1)]


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="it sends SIGINT")
def test_one_ctrl_c_ends_an_audit_whose_grader_hangs_in_a_worker():
    Path("slow.py").write_text(
        "import multiprocessing, pathlib, time\n"
        "def grade(reply, row):\n"
        "    if multiprocessing.parent_process():\n"
        "        pathlib.Path('hung').touch()\n"
        "        time.sleep(600)\n"
        "    time.sleep(0.2)\n"
        "    return True\n"
    )
    write("a.jsonl", *[{"response": "4"}] * 200)
    command = [sys.executable, "-m", "thoughtdag", "audit", "a.jsonl", "--grader", "slow.py:grade", "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            eventually(Path("hung").exists)
            process.send_signal(signal.SIGINT)
            assert b"Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()
