"""What runs is what was approved and allowed."""

import contextlib
import json
import random
from pathlib import Path
from unittest import mock

import pytest
from support.documents import Desk, compiled, condition, evidence, flow, gate, rule, saved, step, work

from thoughtdag import GraphError, Refused, processes

CLAIM = evidence("claim", {"amount": "number"})
BESIDE = flow("both", "claim", "sign-off") + CLAIM


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (BESIDE + "## Approve\nYou approve {{steps.claim.amount}}.\n" + gate("sign-off"), "the text above sign-off"),
        ("# Pay {{steps.claim.amount}}\n" + BESIDE + gate("sign-off"), "the document's title"),
        ("```lagom.instruction\nCheck {{steps.claim.amount}}.\n```\n" + BESIDE + gate("sign-off"), "an instruction"),
    ],
)
def test_a_page_cannot_show_a_step_that_need_not_come_first(document, message):
    with pytest.raises(GraphError, match=f"{message} uses steps.claim, which does not come before"):
        compiled(document)


def test_a_title_may_read_a_step_that_comes_before_every_approval():
    assert compiled("# Pay {{steps.claim.amount}}\n", CLAIM, gate("sign-off")).title == "Pay {{steps.claim.amount}}"


def random_document(choice):
    """A claim with a file, gates that show it in one way or another, and a payment. Some would be refused today."""
    shown = "{{steps.claim.amount}}"
    place = choice.choice(["prose", "title"])
    gates = [f"gate{n}" for n in range(choice.randint(1, 2))]
    is_beside = choice.random() < 0.4
    blocks = [f"# Pay {shown if place == 'title' else ''}\n"]
    blocks += [flow("lanes", "claim", *gates)] if is_beside else []
    blocks += [evidence("claim", {"amount": "number", "receipt": "file"})]
    blocks += [flow("gates", *gates)] if not is_beside and choice.random() < 0.5 else []
    for name in gates:
        revises = {} if is_beside else {"sendBackTo": ["claim"]}
        blocks += [f"## {name}\n{shown if place == 'prose' else ''}\n", gate(name, **revises)]
    inputs = {"amount": shown, "path": "{{steps.claim.receipt.path}}"}
    with mock.patch("thoughtdag.processes.document.references._check_page"):  # As a run of 0.2 was compiled.
        return compiled(*blocks, "## Pay\n", step("pay", tool="pay", inputMap=inputs)), gates, is_beside


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40))
def test_no_step_acts_on_a_value_that_its_approver_did_not_see(seed):
    choice, paid, tabs, approved = random.Random(seed), [], [], {}
    process, gates, is_beside = random_document(choice)
    options = {"tools": {"pay": lambda amount, path: paid.append((amount, Path(path).read_text()))}}
    processes.run(process, run_id="r", **options)

    def claim():
        Path("receipt.txt").write_text(str(amount := choice.randint(100, 999)))
        processes.complete("r", "claim", by="clerk", output={"amount": amount, "receipt": "receipt.txt"})

    def look():
        for request in (each for each in processes.status("r").requests if each.kind == "approval"):
            if amount := "".join(filter(str.isdigit, request.process + request.prose.partition("\n")[2])):
                tabs.append((request.node, request.turn, int(amount)))

    def approve():
        for node, turn, amount in choice.sample(tabs, min(1, len(tabs))):
            processes.approve("r", node, by="lead", turn=turn)
            approved[node] = amount

    def send_back():
        if not is_beside and choice.random() < 0.2:
            processes.reject("r", choice.choice(gates), by="lead")

    def overwrite():
        Path("receipt.txt").write_text("forged")

    def resume():
        processes.resume("r", **options)

    acts = choice.choices([claim, look, approve, send_back, overwrite, resume], [2, 3, 3, 1, 1, 3], k=25)
    for act in [*acts, *[claim, resume, look, approve, approve, overwrite, resume] * 30]:
        with contextlib.suppress(Refused):
            act()
        if processes.status("r").status in ("completed", "aborted"):
            break
        del tabs[:-4]
    if processes.status("r").status != "aborted":
        ((amount, receipt),) = paid
        assert (approved, receipt) == (dict.fromkeys(gates, amount), str(amount))


def test_a_file_that_is_changed_where_it_is_kept_fails_the_step_that_would_read_it():
    desk = Desk()
    reader = step("read", run=["cat", "{{steps.claim.receipt.path}}"])
    desk.run(evidence("claim", {"receipt": "file"}), gate("sign-off"), reader)
    Path("receipt.txt").write_text("40")
    status = desk.then("complete", "claim", output={"receipt": "receipt.txt"})
    Path(status.outputs["claim"]["receipt"]["path"]).write_text("4000")
    assert "has changed since it was recorded" in desk.then("approve", "sign-off").error


FROZEN = step("freeze", run=["echo", '{"frozen": true}'])
NOT_FROZEN = '!("freeze" in steps) || steps.freeze.frozen == false'


def test_a_rule_holds_before_each_of_its_targets():
    desk = Desk()
    status = desk.run(rule("not-frozen", NOT_FROZEN, appliesTo=["stage", "prod"]), work("stage"), FROZEN, work("prod"))
    assert (status.status, desk.calls, "not-frozen does not hold" in status.error) == ("failed", ["stage"], True)
    assert (desk.resume(retry=True).status, desk.calls) == ("failed", ["stage"])


@pytest.mark.parametrize(
    ("expression", "calls"), [("amount < 100", []), (NOT_FROZEN, ["stage"]), ('"prod" in steps', ["stage", "prod"])]
)
def test_a_rule_with_no_target_governs_all_from_when_it_can_be_evaluated(expression, calls):
    desk = Desk()
    blocks = work("stage"), FROZEN, work("prod"), "## Rules\n", rule("limit", expression)
    status = desk.run(*blocks, variables={"amount": 4000})
    assert (desk.calls, status.status) == (calls, "completed" if len(calls) == 2 else "failed")


def test_a_rule_in_a_branch_governs_only_that_branch():
    desk = Desk()
    blocks = condition("large", "amount > 100", then=["limit"]), rule("limit", "amount > 100"), work("pay")
    assert desk.run(*blocks, variables={"amount": 5}).status == "completed"


def test_a_run_id_with_other_variables_or_another_document_is_refused():
    def start(*blocks, **variables):
        return processes.run(saved(*blocks), variables, run_id="r")

    assert start(gate("sign-off"), amount=40).status == "waiting"
    assert start("\n\n", gate("sign-off"), amount=40).status == start(gate("sign-off")).status == "waiting"
    with pytest.raises(Refused, match="has another value of amount"):
        start(gate("sign-off"), amount=4000)
    with pytest.raises(Refused, match=r"began without other.*resume r --retry --var other="):
        start(gate("sign-off"), other=1)
    with pytest.raises(Refused, match="another document"):
        start(gate("sign-off", approvers=["lead"]), amount=40)


def test_a_failure_and_a_cancellation_are_each_told_once():
    desk = Desk()
    desk.run(step("ask"), step("pay", run=["false"]), notify=["sh", "-c", "cat >> told"])
    desk.then("complete", "ask", by="clerk")
    desk.resume()
    processes.cancel("r", by="lead", comment="Claimed twice.")
    told = [json.loads(line) for line in Path("told").read_text().splitlines()]
    assert [(each["event"], each["who"]) for each in told] == [
        ("asked", []),
        ("failed", ["clerk"]),
        ("cancelled", ["clerk"]),
    ]
    assert told[1]["error"].startswith("pay: ")


def test_a_dry_run_foresees_a_closing_rule():
    process = compiled(step("pay"), "# Rules\n\n", rule("cap", "amount < 100"))
    assert processes.dry_run(process, {"amount": 900}).nodes["pay"] == "fails"
    assert not processes.dry_run(process, {"amount": 9}).fails
