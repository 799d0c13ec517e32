"""Approvals and other answers, by a clock that the test moves."""

import hashlib
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.documents import block, compiled, flow, gate, rule, step, work

from thoughtdag import InputError, Refused, processes

TWO_DAYS = (work("draft"), gate("g", approvers=["lead"], timeout="48h", escalateTo="head"), work("send"))


def test_an_answer_just_in_time_counts_however_late_the_run_is_resumed(desk):
    status = desk.run(*TWO_DAYS)
    assert (status.status, status.waiting, status.wake_at) == ("waiting", ("g",), desk.now + 48 * 3600)
    desk.pass_hours(47.99)
    assert desk.resume().waiting == ("g",)
    with pytest.raises(Refused, match="intern may not answer g"):
        desk.answer("approve", "g", "intern")
    desk.answer("approve", "g", "Lead")
    assert desk.calls == ["draft"]
    desk.pass_hours(500)
    assert (desk.resume().status, desk.calls) == ("completed", ["draft", "send"])


def test_a_late_answer_is_refused_and_the_gate_escalates_with_a_new_deadline(desk):
    desk.run(*TWO_DAYS)
    desk.pass_hours(60)
    with pytest.raises(Refused, match="Too late"):
        desk.answer("approve", "g")
    (request,) = desk.resume().requests
    assert (request.who, request.escalated, request.deadline) == (("head",), True, desk.now + 48 * 3600)
    with pytest.raises(Refused, match="escalated"):
        desk.answer("approve", "g")
    assert desk.then("approve", "g", "head").status == "completed"
    assert desk.events("g") == ["opened", "expired", "escalated", "approved", "done"]


def test_a_second_timeout_aborts(desk):
    desk.run(*TWO_DAYS)
    for expected in ("waiting", "aborted"):
        desk.pass_hours(48)
        assert desk.resume().status == expected
    assert (desk.resume(retry=True).status, desk.calls) == ("aborted", ["draft"])


@pytest.mark.parametrize(
    ("policy", "statuses"),
    [
        ({"escalateTo": "lead"}, ["aborted"]),
        ({"onReject": "escalate"}, ["aborted"]),
        ({"onReject": "escalate", "escalateTo": "lead"}, ["waiting", "aborted"]),
        ({"onReject": "revise", "maxRevisions": 0}, ["aborted"]),
        ({"onReject": "revise", "maxRevisions": 1, "escalateTo": "lead"}, ["waiting", "waiting", "aborted"]),
    ],
)
def test_rejections(desk, policy, statuses):
    desk.run(work("draft"), gate("g", **policy), work("send"))
    assert [desk.then("reject", "g").status for _ in statuses] == statuses
    assert "send" not in desk.calls
    assert processes.status("r").nodes == {"draft": "done", "g": "failed", "send": "pending"}


def test_revisions_up_to_the_most_and_then_escalation(desk):
    policy = {"onReject": "revise", "maxRevisions": 2, "approvers": "lead", "escalateTo": "head", "timeout": "48h"}
    desk.run(work("first"), work("draft"), gate("g", **policy), work("send"))
    for comment in ("shorter", "kinder"):
        desk.pass_hours(40)
        (request,) = desk.then("reject", "g", comment=comment).requests
        assert (request.inputs, request.deadline) == ({"draft": f"draft: {comment}"}, desk.now + 48 * 3600)
    assert desk.then("reject", "g", comment="no").requests[0].who == ("head",)
    assert desk.calls == ["first", "draft", "draft: shorter", "draft: kinder"]
    assert (desk.then("approve", "g", "head").status, desk.calls[4:]) == ("completed", ["send"])


def test_a_revision_voids_approvals_of_the_old_work_and_checks_rules_again(desk):
    checks = (rule("fit", '!steps.draft.contains("rude")'), gate("legal"), gate("editor", onReject="revise"))
    desk.run(work("draft"), *checks, work("send"))
    desk.then("approve", "legal")
    assert desk.then("reject", "editor", comment="again").waiting == ("legal",)
    with pytest.raises(Refused, match="not waiting"):
        desk.answer("approve", "editor")
    assert desk.then("approve", "legal").waiting == ("editor",)
    status = desk.then("reject", "editor", comment="be rude")
    assert (status.status, "send" in desk.calls) == ("failed", False)
    assert "policy rule fit does not hold" in status.error


def test_a_revision_reopens_manual_steps_and_leaves_skipped_ones(desk):
    fork = block("condition", "c", expression="false", thenBranch="never")
    desk.run(
        flow("f", "write", "c", "tool"), step("write"), fork, work("never"), work("tool"), gate("g", onReject="revise")
    )
    desk.then("complete", "write", output="one")
    (request,) = desk.then("reject", "g", comment="more").requests
    assert (request.node, request.comment, desk.calls) == ("write", "more", ["tool", "tool: more"])
    assert desk.then("complete", "write", output="two").requests[0].inputs == {"write": "two", "tool": "tool: more"}


def test_a_nodes_own_gate_has_its_id_and_completing_does_not_open_it(desk):
    desk.run(step("wire", requiresApproval=True))
    with pytest.raises(Refused, match="needs approval"):
        desk.answer("complete", "wire")
    assert desk.then("approve", "wire").requests[0].kind == "step"
    with pytest.raises(Refused, match="already approved by lead"):
        desk.answer("approve", "wire")
    assert desk.then("complete", "wire").status == "completed"


def test_of_racing_answers_exactly_one_stands(desk):
    desk.run(gate("g"), work("send"))
    all_have_looked = threading.Barrier(8)

    def clock():  # read after the run's state, and before the answer is written
        all_have_looked.wait(30)
        return desk.now

    def answer(number):
        try:
            return (processes.approve, processes.reject)[number % 2]("r", "g", by="lead", clock=clock).event
        except Refused:
            return None

    with ThreadPoolExecutor(8) as pool:
        (winner,) = filter(None, pool.map(answer, range(8)))
    assert desk.resume().status == {"approved": "completed", "rejected": "aborted"}[winner]
    assert desk.events("g")[:-1] == ["opened", winner]


def test_an_answer_that_loses_to_the_expiry_is_refused(desk):
    desk.run(*TWO_DAYS)
    in_time = desk.now

    def clock():
        desk.pass_hours(49)
        desk.resume()
        return in_time

    with pytest.raises(Refused, match="Too late"):
        processes.approve("r", "g", by="lead", clock=clock)
    assert (desk.resume().status, desk.calls) == ("waiting", ["draft"])


def test_a_decision_takes_one_of_its_options(desk):
    desk.run(block("decision", "d", options={"ship": "a", "hold": "b"}), work("a"), work("b"), work("z"))
    with pytest.raises(InputError, match="options of d are ship, hold"):
        desk.answer("complete", "d", output="sink")
    assert (desk.then("complete", "d", output="hold").nodes["a"], desk.calls) == ("skipped", ["b", "z"])


def test_evidence_must_be_whole_and_files_are_fingerprinted(desk):
    desk.run(block("evidence", "e", requires=["count", {"file": "scan"}]))
    with pytest.raises(InputError, match="still lacks scan"):
        desk.answer("complete", "e", output={"count": 0})
    with pytest.raises(InputError, match="no file"):
        desk.answer("complete", "e", output={"count": 0, "scan": "scan.pdf"})
    Path("scan.pdf").write_bytes(b"signed")
    recorded = desk.then("complete", "e", output={"count": 0, "scan": "scan.pdf"}).outputs["e"]
    assert (recorded["count"], recorded["scan"]["sha256"]) == (0, hashlib.sha256(b"signed").hexdigest())


def test_a_manual_step_times_out(desk):
    desk.run(step("call", timeout="2h"))
    desk.pass_hours(2)
    with pytest.raises(Refused, match="Too late"):
        desk.answer("complete", "call")
    assert desk.resume().error == "call: timed out: nobody completed it within 2h."


def test_the_inbox_and_what_is_due(desk):
    clock = desk.options["clock"]
    documents = {
        "manual": [block("instruction", "i", text="Be kind."), step("call", owner="sales")],
        "slow": [gate("g", timeout="7d", approvers="lead")],
        "quick": [gate("g", timeout="1h", escalateTo="head")],
        "over": [gate("g")],
    }
    for id, blocks in documents.items():
        processes.run(compiled(*blocks), run_id=id, clock=clock)
    processes.cancel("over")
    assert [request.run for request in processes.inbox(clock=clock)] == ["quick", "slow", "manual"]
    assert [(r.run, r.context) for r in processes.inbox("sales")] == [("quick", ()), ("manual", ("Be kind.",))]
    assert processes.resume_due(clock=clock) == []
    processes.complete("manual", "call", by="sales", clock=clock)
    desk.pass_hours(2)
    assert [(s.run, s.status) for s in processes.resume_due(clock=clock)] == [
        ("manual", "completed"),
        ("quick", "waiting"),
    ]
    assert processes.resume_due(clock=clock) == []


def test_notify_is_told_once_of_each_opening_and_escalation(desk):
    desk.run(*TWO_DAYS, notify=[sys.executable, "-Sc", "open('told', 'a').write(input() + '\\n')"])
    for hours in (1, 50, 1):
        desk.pass_hours(hours)
        desk.resume()
    told = [json.loads(line) for line in Path("told").read_text().splitlines()]
    assert [(each["event"], each["run"], each["gate"], each["who"]) for each in told] == [
        ("opened", "r", "g", ["lead"]),
        ("escalated", "r", "g", ["head"]),
    ]


def test_a_broken_notify_command_is_reported_and_stops_nothing(desk, caplog):
    assert desk.run(*TWO_DAYS, notify="./absent").status == "waiting"
    assert "The --notify command failed for g" in caplog.text
    assert desk.then("approve", "g").status == "completed"
