"""Runs that release 0.1 left waiting go on. stored/make.py says how their store was written."""

import shutil
from pathlib import Path

import pytest

from thoughtdag import Refused, processes

AT = {"store": "store.db", "clock": lambda: 1_800_000_060.0}
TOOLS = {"lookup": dict, "pay": lambda amount: amount + 0}


@pytest.fixture(autouse=True)
def old_store(isolated):
    shutil.copy(Path(__file__).parent / "stored/version-1.db", "store.db")


def test_an_open_gates_template_now_stands_for_the_manager():
    (request,) = processes.inbox("lead", **AT)
    assert (request.run, request.evidence) == ("at-gate", {"claim": {"amount": 19.9}})
    for name in ("{{steps.lookup.manager}}", "clerk"):
        with pytest.raises(Refused):
            processes.approve("at-gate", "sign-off", by=name, **AT)
    processes.approve("at-gate", "sign-off", by="lead", **AT)
    assert processes.resume("at-gate", tools=TOOLS, **AT).outputs["pay"] == 19.9


def test_an_owner_stays_a_note_and_braces_in_a_title_stop_nothing():
    assert [request.title for request in processes.inbox("staff", **AT)] == ["Fill in {{the form}}"]
    for amount, verdict in ((50, processes.reject), (5, processes.approve)):
        processes.complete("asked", "claim", by="clerk", output={"amount": amount}, **AT)
        assert processes.resume("asked", tools=TOOLS, **AT).requests[0].who == ("lead",)
        verdict("asked", "sign-off", by="lead", **AT)
        status = processes.resume("asked", tools=TOOLS, **AT)
    assert (status.status, status.outputs["pay"]) == ("completed", 5)


def test_a_stored_deadline_escalates():
    later = AT | {"clock": lambda: 1_800_000_000.0 + 49 * 3600}
    assert [status.requests[0].who for status in processes.resume_due(tools=TOOLS, **later)] == [("director",)]


def test_a_run_that_a_wrong_answer_ended_can_be_corrected():
    processes.complete("failed", "claim", by="clerk", output={"amount": 900}, **AT)
    assert processes.resume("failed", tools=TOOLS, **AT).waiting == ("sign-off",)
    processes.approve("failed", "sign-off", by="lead", **AT)
    assert processes.resume("failed", tools=TOOLS, **AT).outputs["pay"] == 900
