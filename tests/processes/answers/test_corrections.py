"""Answers that are corrected, and work that is sent back."""

import contextlib
import random

import pytest
from support.documents import Desk, block, compiled, condition, evidence, flow, gate, rule, saved, step, work
from support.waiting import eventually

from thoughtdag import InputError, Refused, processes
from thoughtdag.engine.runtime.storage.store import open_store
from thoughtdag.processes.answers import corrections
from thoughtdag.processes.answers.inbox_links import Links

CLAIM = evidence("claim", ["amount"])
PAY = step("pay", tool="pay", inputMap={"amount": "{{steps.claim.amount}}"})


@pytest.fixture
def desk():
    def pay(amount, idempotency_key):
        desk.keys.append(idempotency_key)
        desk.calls.append(f"pay {amount:.2f}")

    desk = Desk(pay=pay, fail=lambda to: 1 / len(to.partition("@")[2]))
    desk.keys = []
    desk.claim = lambda amount, by="clerk", **more: desk.then(
        "complete", "claim", by, output={"amount": amount}, **more
    )
    return desk


def test_an_answer_is_its_givers_to_correct_before_the_run_goes_on(desk):
    desk.run(CLAIM, PAY)
    desk.answer("complete", "claim", "clerk", output={"amount": 900})
    for by, amount in (("other", 90), ("clerk", 900)):
        with pytest.raises(Refused, match="already answered by clerk"):
            desk.claim(amount, by)
    assert (desk.claim(90).status, desk.calls) == ("completed", ["pay 90.00"])
    (corrected,) = [event for event in processes.history("r") if event.event == "corrected"]
    assert (corrected.by, corrected.details["was"]) == ("clerk", {"amount": 900})


def test_a_correction_reopens_the_gate_and_voids_the_page_that_the_approver_saw(desk):
    desk.run(CLAIM, work("log"), gate("g", title="Pay {{steps.claim.amount}}"), PAY)
    (seen,) = desk.claim(9).requests
    (request,) = desk.claim(9000).requests
    assert (request.title, desk.calls) == ("Pay 9000", ["log"])
    with pytest.raises(Refused, match="has changed since you saw it"):
        desk.answer("approve", "g", turn=seen.turn)
    assert desk.then("approve", "g", turn=request.turn).status == "completed"
    assert desk.calls == ["log", "pay 9000.00"]


def test_a_correction_may_take_the_other_branch(desk):
    desk.run(CLAIM, condition("c", "steps.claim.amount > 50", "g"), gate("g"), step("last"))
    assert [desk.claim(amount).waiting for amount in (9, 90, 8)] == [("last",), ("g",), ("last",)]


@pytest.mark.parametrize(
    ("between", "user"),
    [([PAY], "pay"), ([gate("g")], "g"), ([condition("c", "steps.claim.amount < 50", "w"), work("w")], "w")],
)
def test_what_has_been_used_stands(desk, between, user):
    desk.run(CLAIM, *between, step("last"))
    if desk.claim(9).waiting == ("g",):
        desk.answer("approve", "g")
    with pytest.raises(Refused, match=f"{user} has used that answer"):
        desk.claim(9000)
    status = desk.resume()
    assert (status.outputs["claim"], status.waiting) == ({"amount": 9}, ("last",))


def test_an_approval_that_races_a_correction_is_never_for_the_new_answer(desk, monkeypatch):
    desk.run(CLAIM, gate("g"), PAY)
    desk.claim(9)
    load = corrections.load_state
    monkeypatch.setattr(corrections, "load_state", lambda *at: (load(*at), desk.answer("approve", "g"))[0])
    with pytest.raises(Refused, match="g has used that answer"):
        desk.claim(9000)
    assert (desk.resume().status, desk.calls) == ("completed", ["pay 9.00"])


def test_no_correction_while_a_runner_is_at_work(desk, monkeypatch):
    def correct():
        with pytest.raises(Refused, match="is running"):
            desk.answer("complete", "claim", "clerk", output={"amount": 2})

    monkeypatch.setattr(corrections, "_PATIENCE", 0)
    desk.options["tools"]["correct"] = correct
    desk.run(CLAIM, step("s", tool="correct"), PAY)
    assert (desk.claim(1).status, desk.calls) == ("completed", ["pay 1.00"])


def test_text_for_a_number_fails_a_condition_and_is_corrected(cli):
    cli("process", "run", saved(CLAIM, rule("cap", "steps.claim.amount < 1000")), "--run-id", "r")
    cli("process", "complete", "r", "claim", "--by", "clerk", "--output", '{"amount": "900"}')
    failed = cli("process", "resume", "r")
    assert (failed.status, "To correct the answer to claim" in failed.out) == (1, True)
    assert cli("process", "complete", "r", "claim", "--by", "admin", "--output", '{"amount": 900}').status == 0
    assert cli("process", "resume", "--due", "--json").json["runs"][0]["status"] == "completed"


def test_after_a_failure_the_approval_is_asked_for_again_and_other_work_is_kept(desk):
    desk.run(CLAIM, gate("g"), work("book"), step("sign"), PAY)
    desk.claim("nine hundred")
    desk.then("approve", "g")
    assert desk.then("complete", "sign", output="signed").status == "failed"
    assert (desk.claim(90).waiting, desk.claim(900).waiting, desk.calls) == (("g",), ("g",), ["book"])
    status = desk.then("approve", "g")
    assert (status.status, status.outputs["sign"], desk.calls) == ("completed", "signed", ["book", "pay 900.00"])
    assert len(set(desk.keys)) == 2


def test_a_payment_is_made_again_only_if_that_is_asked_for(desk):
    desk.run(evidence("claim", ["amount", "to"]), PAY, step("mail", tool="fail", inputMap={"to": "{{steps.claim.to}}"}))
    assert desk.then("complete", "claim", output={"amount": 9, "to": "a"}).status == "failed"
    with pytest.raises(Refused, match="pay has already run with the old answer"):
        desk.answer("complete", "claim", output={"amount": 8, "to": "a@b"})
    assert desk.then("complete", "claim", output={"amount": 9, "to": "b"}).status == "failed"
    assert desk.calls == ["pay 9.00"]
    assert desk.then("complete", "claim", output={"amount": 8, "to": "a@b"}, redo=True).status == "completed"
    assert desk.calls == ["pay 9.00", "pay 8.00"]


def test_after_a_failure_a_model_judges_the_new_answer(desk):
    desk.options["model"] = lambda text: f"Seen: {text}"
    desk.run(CLAIM, step("review", prompt="{{steps.claim.amount}}"), PAY)
    assert desk.claim("many").status == "failed"
    assert desk.claim(3).outputs["review"] == "Seen: 3"


def test_a_decision_can_be_corrected_until_its_branch_has_done_something(desk):
    desk.run(block("decision", "d", options={"a": "a", "b": "b"}), step("a"), work("b"), step("last"))
    assert desk.then("complete", "d", output="a").waiting == ("a",)
    assert desk.then("complete", "d", output="b").nodes["a"] == "skipped"
    with pytest.raises(Refused, match="b has used"):
        desk.answer("complete", "d", output="a")


def test_a_rejection_sends_the_work_back_to_a_named_step(desk):
    fork = condition("c", "steps.claim.amount > 50", "g", "small")
    desk.run(work("first"), CLAIM, work("check"), fork, gate("g", sendBackTo=["claim", "check"]), work("small"), PAY)
    assert desk.claim(900).requests[0].send_back_to == ("claim", "check")
    with pytest.raises(Refused, match="can send work back to claim, check, and not to first"):
        desk.answer("reject", "g", back_to="first")
    assert desk.then("reject", "g", comment="Look again.", back_to="check").waiting == ("g",)
    (request,) = desk.then("reject", "g", comment="Too much.").requests
    assert (request.node, request.comment, request.previous) == ("claim", "Too much.", {"amount": 900})
    assert desk.claim(40).nodes["g"] == "skipped"
    assert desk.calls == ["first", "check", "check: Look again.", "check: Too much.", "small", "pay 40.00"]


@pytest.mark.parametrize(("policy", "last"), [({"onReject": "abort"}, "aborted"), ({"escalateTo": "head"}, "waiting")])
def test_sending_back_has_a_limit(desk, policy, last):
    desk.run(work("draft"), gate("g", sendBackTo="draft", maxRevisions=1, **policy))
    assert desk.then("reject", "g", back_to="draft").requests[0].send_back_to == ()
    with pytest.raises(Refused, match="no revision is left"):
        desk.answer("reject", "g", back_to="draft")
    assert (desk.then("reject", "g").status, desk.calls) == (last, ["draft", "draft"])


def test_sending_back_voids_approvals_in_other_lanes_and_waits_for_their_steps(desk):
    def slow(revision):
        if not revision:
            eventually(lambda: len(processes.status("r").requests) == 2)
            desk.answer("approve", "legal")
            eventually(lambda: processes.status("r").nodes["legal"] == "done")
            desk.answer("reject", "money", comment="again")
        desk.calls.append("slow")

    desk.options["tools"]["slow"] = slow
    lanes = gate("legal"), gate("money", sendBackTo="draft"), step("slow", tool="slow")
    status = desk.run(work("draft"), flow("f", "legal", "money", "slow"), *lanes, work("send"))
    assert (status.waiting, desk.calls) == (("legal", "money"), ["draft", "slow", "draft: again", "slow"])


def test_a_rejection_that_aborts_is_not_undone_by_one_that_sends_back(desk):
    desk.run(work("draft"), flow("f", "legal", "money"), gate("legal"), gate("money", sendBackTo="draft"))
    desk.answer("reject", "money")
    assert (desk.then("reject", "legal").status, desk.calls) == ("aborted", ["draft"])


@pytest.mark.parametrize("target", ["later", "r", "g"])
def test_work_goes_back_only_to_an_earlier_step(target):
    with pytest.raises(InputError, match=f"line 8: sendBackTo: {target} is not a step"):
        compiled(rule("r", "true"), gate("g", sendBackTo=target), step("later"))


@pytest.mark.parametrize("seed", range(4))
def test_whatever_people_do_only_the_amount_that_both_approved_is_paid_once(desk, seed):
    choose, saw = random.Random(seed), {}
    gates = [gate(id, sendBackTo="claim", maxRevisions=99) for id in "ab"]
    status = desk.run(CLAIM, work("log"), flow("f", "a", "b"), *gates, PAY)
    pages = list(status.requests)
    for _ in range(300):
        page = choose.choice(pages[-4:])  # some are stale
        with contextlib.suppress(Refused):
            match choose.choice(["claim", "claim", "reject", "approve", "approve", "approve", "approve"]):
                case "claim":
                    desk.answer("complete", "claim", output={"amount": choose.choice(["x", *range(3)])})
                case verdict:
                    desk.answer(verdict, page.node, turn=page.turn)
                    saw[page.node] = verdict, page.evidence["claim"]["amount"]
        status = desk.resume() if choose.random() < 0.6 else processes.status("r")
        pages += status.requests
        if status.status == "completed":
            break
    amount = status.outputs["claim"]["amount"]
    assert [call for call in desk.calls if call.startswith("pay")] == [f"pay {amount:.2f}"]
    assert saw == dict.fromkeys("ab", ("approve", amount))


def test_corrections_and_links_on_postgresql(desk, postgres, monkeypatch):
    monkeypatch.setenv("THOUGHTDAG_STORE", postgres)
    desk.run(CLAIM, gate("g"), PAY)
    desk.claim(900)
    desk.claim(90)
    assert (desk.then("approve", "g").status, desk.calls) == ("completed", ["pay 90.00"])
    with contextlib.closing(open_store(None)) as store:
        assert Links(store).holder(processes.link("lead", revoke=True).rpartition("/")[2], 0) == "lead"
