"""Processes on real workers: nobody but the workers is alive while a gate waits."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright
from support.documents import evidence, gate, step
from support.places import unavailable
from support.waiting import eventually

from thoughtdag import processes

DOCUMENT = """
```lagom.step
id: draft
run: [sh, -c, "echo drafted >> log"]
```

```lagom.approval_gate
id: sign-off
approvers: [lead]
timeout: {timeout}
escalateTo: director
```

```lagom.step
id: publish
run: [sh, -c, "echo published >> log"]
```
"""


def start(cli, team, timeout, *more):
    Path("release.lagom.md").write_text(DOCUMENT.format(timeout=timeout))
    return cli("process", "run", "release.lagom.md", "--run-id", "release", *team.flags, "--json", *more)


def status(team):
    return processes.status("release", store=team.store).status


def test_a_gate_escalates_on_time_and_an_approval_wakes_the_run(cli, team):
    team.hire()
    started = start(cli, team, "8s")
    assert (started.status, started.json["waiting"]) == (3, ["sign-off"])

    def events():
        return {event.event: event for event in processes.history("release", store=team.store)}

    deadline = next(each.details["deadline"] for each in events().values() if each.details.get("deadline"))
    escalated = eventually(lambda: events().get("escalated"))
    assert escalated.at >= deadline

    assert cli("process", "approve", "release", "sign-off", "--by", "director", "--store", team.store).status == 0
    eventually(lambda: status(team) == "completed")
    assert Path("log").read_text() == "drafted\npublished\n"


def test_an_approval_given_while_no_worker_is_alive_is_not_lost(cli, team):
    (first,) = team.hire()
    assert start(cli, team, "48h").status == 3
    first.process.kill()
    processes.approve("release", "sign-off", by="lead", store=team.store)
    team.hire()
    eventually(lambda: status(team) == "completed")
    assert start(cli, team, "48h", "--wait").json["status"] == "completed"
    assert Path("log").read_text() == "drafted\npublished\n"


def test_the_inbox_on_postgresql_with_a_worker(cli, team):
    """An employee claims with a receipt, a manager approves, and the employee is told."""
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        unavailable("Chromium is not installed")
    Path("release.lagom.md").write_text(
        evidence("claim", {"amount": "number", "receipt": "file"}, owner="clerk", title="Your claim")
        + gate("sign-off", approvers=["lead"], title="Approve {{steps.claim.amount}} euros")
        + step("pay", run=["cp", "{{steps.claim.receipt.path}}", "paid.txt"])
    )
    team.hire()
    assert cli("process", "run", "release.lagom.md", "--run-id", "release", *team.flags).status == 3
    command = [sys.executable, "-m", "thoughtdag", "process", "serve", "--port", "0", "--store", team.store, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server, sync_playwright() as playwright:
        try:
            url = json.loads(b"".join(server.stdout.readline() for _ in range(3)))["url"]
            page = playwright.chromium.launch(executable_path=program).new_page()
            page.goto(processes.link("clerk", url=url, store=team.store))
            page.get_by_role("link", name="Your claim").click()
            page.get_by_label("Amount").fill("40")
            page.get_by_label("Receipt").set_input_files(
                {"name": "r.txt", "mimeType": "text/plain", "buffer": b"forty"}
            )
            page.get_by_role("button", name="Submit").click()
            eventually(lambda: processes.status("release", store=team.store).waiting == ("sign-off",))
            page.goto(processes.link("lead", url=url, store=team.store))
            page.get_by_role("link", name="Approve 40 euros").click()
            page.get_by_role("button", name="Approve").click()
            eventually(lambda: status(team) == "completed")
            page.goto(processes.link("clerk", url=url, store=team.store))
            expect(page.locator(".past")).to_contain_text("It was completed.")
        finally:
            server.terminate()
    assert Path("paid.txt").read_text() == "forty"
