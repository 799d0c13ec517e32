"""The web inbox: a real `process serve` on loopback, and Chromium."""

import contextlib
import html
import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode, urljoin, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from support.documents import block, compiled, evidence, flow, gate, rule, step
from support.places import ROOT, unavailable
from support.waiting import eventually

from thoughtdag import processes
from thoughtdag.inbox.routes import LARGEST_FORM

MARKUP = '</textarea></title>"><img src=x onerror=alert(1)> [a](https://example.com) {{7*7}} {% raw %}'
RECEIPT = {"name": "../reçu <1>.html", "mimeType": "text/html", "buffer": b"<script>alert(1)</script>"}


class Inbox:
    """One server for all tests. Each has people and runs of its own, whose names end in `tag`."""

    def __init__(self, folder, url):
        self.store, self.url, self.tag = str(folder / "store.db"), url, uuid.uuid4().hex[:6]
        self.run, self.clerk, self.lead = (f"{name}-{self.tag}" for name in ("run/?", "clerk", "lead"))

    def start(self, *blocks, variables=None, **options):
        return self.call(processes.run, compiled(*blocks), variables, run_id=self.run, **options)

    def call(self, function, *arguments, **options):
        return function(*arguments, store=self.store, **options)

    def link(self, person, node=None, **options):
        task = f"/task?{urlencode({'run': self.run, 'node': node})}" if node else ""
        return self.call(processes.link, person, **options) + task

    def status(self):
        return self.call(processes.status, self.run)

    def reaches(self, status="waiting", *waiting):
        eventually(lambda: (now := self.status()).status == status and [r.node for r in now.requests] == [*waiting])

    def acts(self):
        return [(event.event, event.by) for event in self.call(processes.history, self.run) if event.by]

    def uploads(self):
        return {path for path in Path(f"{self.store}-uploads").rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inbox")
    command = [sys.executable, "-m", "thoughtdag", "process", "serve", "--port", "0", "--store", "store.db", "--json"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("THOUGHTDAG_")}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=log) as server,
    ):
        try:
            yield folder, json.loads(b"".join(server.stdout.readline() for _ in range(3)))["url"]
        finally:
            server.terminate()
    assert not re.search("Traceback|/inbox/", (folder / "log").read_text())


@pytest.fixture
def inbox(served):
    return Inbox(*served)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        unavailable("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, inbox):
    """At a phone's width. A dialog, a breach of the page's policy or a request to elsewhere fails the test."""
    page, events = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("dialog", events.append)
    page.on("console", lambda message: "status of 4" in message.text or events.append(message.text))
    page.on("request", lambda request: request.url.startswith(inbox.url) or events.append(request.url))
    yield page
    page.close()
    assert events == []


def fetch(url, form=None, method=None, **headers):
    parts = urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(parts.netloc, timeout=60)) as connection:
        body = urlencode(form) if isinstance(form, dict) else form
        headers = {"Content-Type": "application/x-www-form-urlencoded"} | headers
        connection.request(method or ("GET" if form is None else "POST"), f"{parts.path}?{parts.query}", body, headers)
        response = connection.getresponse()
        return response.status, html.unescape(response.read().decode())


def action(url):
    return urljoin(url, re.search(r'action="([^"]+)"', fetch(url)[1])[1])


def press(page, name):
    with page.expect_navigation() as navigation:
        page.get_by_role("button", name=name).click()
    return navigation.value.status


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_expense_example_from_claim_to_payment_with_no_resume(inbox, page):
    inbox.call(processes.run, ROOT / "examples/expense.lagom.md", {"employee": inbox.clerk}, run_id=inbox.run)
    page.goto(inbox.link(inbox.clerk))
    page.get_by_role("link", name="Describe the expense").click()
    page.get_by_label("Amount").fill("nine hundred")
    page.get_by_label("Spent on").fill("2030-01-31")
    page.get_by_label("meals").check()
    page.get_by_label("Receipt").set_input_files(RECEIPT)
    assert press(page, "Submit") == 422
    expect(page.get_by_label("Amount")).to_have_accessible_description(re.compile("must be a number"))
    assert (inbox.acts(), fits(page)) == ([], True)
    page.get_by_label("Amount").fill("900")
    press(page, "Submit")
    expect(page.get_by_role("status")).to_have_text("Your answer is recorded.")

    inbox.reaches("waiting", "sign-off")
    page.goto(inbox.link("design-lead"))
    page.get_by_role("link", name=f"Approve 900 euros for {inbox.clerk}").click()
    for shown in ("the receipt shows 900 euros", f"given by {inbox.clerk}", "meals"):
        expect(page.get_by_role("main")).to_contain_text(shown)
    expect(page.locator(".graph .current")).to_contain_text("waiting")
    with page.expect_download() as download:
        page.get_by_role("link", name="reçu _1_.html").click()
    assert (Path(download.value.path()).read_bytes(), fits(page)) == (RECEIPT["buffer"], True)
    page.get_by_label("Comment").fill("The receipt says 90.50.")
    press(page, "send back")

    inbox.reaches("waiting", "claim")
    page.goto(inbox.link(inbox.clerk, "claim"))
    expect(page.locator(".note")).to_contain_text("The receipt says 90.50.")
    page.get_by_label("Amount").fill("90.50")
    press(page, "Submit")
    inbox.reaches("waiting", "sign-off")
    page.goto(inbox.link("design-lead", "sign-off"))
    press(page, "Approve")
    inbox.reaches("completed")
    assert Path("payments.txt").read_text() == f"{inbox.clerk} 90.50\n"
    assert [by for _, by in inbox.acts()] == [inbox.clerk, "design-lead"] * 2


def test_by_keyboard_alone(inbox, page):
    def tab_to(selector):
        for _ in range(12):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    inbox.start(block("decision", "d", options=["a", "b"], owner=inbox.lead), gate("g", approvers=inbox.lead))
    for node, control, keys, then in (("d", "[type=radio]", ["ArrowDown"], ["g"]), ("g", "textarea", "ok", [])):
        page.goto(inbox.link(inbox.lead))
        tab_to(f".tasks a[href$='node={node}']")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        tab_to(control)
        for key in keys:
            page.keyboard.press(key)
        tab_to("button")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        inbox.reaches("waiting" if then else "completed", *then)
    assert inbox.status().outputs == {"d": "b", "g": {"by": inbox.lead, "comment": "ok"}}


def test_text_stays_text(inbox, page):
    shown = {"title": "{{v}}", "description": "{{v}}", "approvers": inbox.lead, "sendBackTo": "e"}
    prose = "<script>alert(1)</script>\n\n![](https://example.com/x.png) [x](javascript:alert(1)) *{{v}}*\n\n"
    blocks = evidence("e", {"note": "text"}, owner=inbox.clerk), prose, gate("g", **shown)
    inbox.start(*blocks, variables={"v": MARKUP, MARKUP.replace("{", ""): "x" * 300})
    page.goto(inbox.link(inbox.clerk, "e"))
    page.get_by_label("Note").fill(MARKUP)
    press(page, "Submit")
    inbox.reaches("waiting", "g")
    page.goto(inbox.link(inbox.lead))
    page.get_by_role("link", name=MARKUP).click()
    for selector in ("h1", ".prose em", "section:last-of-type dd"):
        expect(page.locator(selector)).to_have_text(MARKUP)
    assert (page.locator("img, script, a[href^=javascript], a:text-is('a')").count(), fits(page)) == (0, True)
    page.get_by_label("Comment").fill(MARKUP)
    press(page, "send back")
    inbox.reaches("waiting", "e")
    page.goto(inbox.link(inbox.clerk, "e"))
    expect(page.get_by_label("Note")).to_have_value(MARKUP)
    assert page.locator("img, script").count() == 0


def test_wrong_expired_and_revoked_links_open_nothing(inbox, page, tmp_path):
    inbox.start(gate("g", approvers=inbox.lead, title="Confidential"))
    old = inbox.link(inbox.lead)
    good, other = inbox.link(inbox.lead, revoke=True), inbox.link(inbox.clerk)
    links = {
        old: "revoked",
        inbox.link(inbox.lead, expires="1h", clock=lambda: time.time() - 3601): "expired",
        processes.link(inbox.lead, url=inbox.url, store=tmp_path / "another.db"): "not valid",
        f"{good.rpartition('.')[0]}.{other.rpartition('.')[2]}": "not valid",
        good[:-1] + chr(ord(good[-1]) + 1): "not valid",
        good[:-9]: "not valid",
        f"{inbox.url}/inbox/%C3%A9%00": "not valid",
    }
    submit = action(inbox.link(inbox.lead, "g")).partition("/task")[2]
    for link, reason in links.items():
        assert page.goto(link).status == 403
        expect(page.get_by_role("main")).to_contain_text(reason)
        assert fetch(f"{link}/task{submit}", {"verdict": "approve"})[0] == 403
    assert ("Confidential" in fetch(good)[1], "Confidential" in fetch(inbox.url)[1], inbox.acts()) == (True, False, [])


def test_each_sees_and_answers_only_their_own(inbox, page):
    Path("scan.txt").write_text("signed")
    inbox.start(evidence("e", {"scan": "file"}), gate("g", approvers=inbox.lead, title="Confidential"))
    inbox.call(processes.complete, inbox.run, "e", by=inbox.clerk, output={"scan": "scan.txt"})
    inbox.reaches("waiting", "g")
    mine, theirs = inbox.link(inbox.lead), inbox.link(f"stranger-{inbox.tag}")
    page.goto(theirs)
    expect(page.get_by_role("main")).not_to_contain_text("Confidential")
    query = urlencode({"run": inbox.run, "node": "g", "of": "e", "field": "scan", "turn": 1})
    assert page.goto(f"{theirs}/task?{query}").status == 404
    assert fetch(f"{theirs}/task?{query}", {"verdict": "approve", "by": inbox.lead})[0] == 404
    assert (fetch(f"{theirs}/file?{query}")[0], fetch(f"{mine}/file?{query}")) == (404, (200, "signed"))
    Path("scan.txt").write_text("altered")
    assert fetch(f"{mine}/file?{query}") == (200, "signed")
    copy = Path(inbox.status().outputs["e"]["scan"]["path"])
    copy.chmod(0o600)
    copy.write_text("altered")
    assert "has changed since it was recorded" in fetch(f"{mine}/file?{query}")[1]
    assert inbox.acts() == [("answered", inbox.clerk)]


def test_opening_a_link_changes_nothing(inbox):
    inbox.start(gate("g", approvers=inbox.lead))
    address, history = action(inbox.link(inbox.lead, "g")), inbox.call(processes.history, inbox.run)
    assert [fetch(f"{address}&verdict=approve", method=method)[0] for method in ("GET", "HEAD")] == [200, 200]
    assert (fetch(address, {})[0], fetch(address.partition("&turn")[0], {"verdict": "approve"})[0]) == (422, 400)
    assert inbox.call(processes.history, inbox.run) == history


def test_a_double_submission_counts_once(inbox, page):
    inbox.start(evidence("e", {"n": "number"}, owner=inbox.clerk), gate("g", approvers=inbox.lead), step("last"))
    address = action(inbox.link(inbox.clerk, "e"))
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(lambda n: fetch(address, {"n": n})[0], range(4))) == [303, 409, 409, 409]
    inbox.reaches("waiting", "g")
    page.goto(link := inbox.link(inbox.lead, "g"))
    assert fetch(action(link), {"verdict": "approve"})[0] == 303
    assert press(page, "Reject") == 409
    expect(page.get_by_role("main")).to_contain_text("already approved by you")
    assert inbox.acts() == [("answered", inbox.clerk), ("approved", inbox.lead)]
    inbox.call(processes.cancel, inbox.run)


def test_an_answer_is_corrected_after_a_failure_and_a_stale_page_approves_nothing(inbox, page):
    blocks = evidence("e", ["n"], owner=inbox.clerk), rule("cap", "steps.e.n < 100"), gate("g", approvers=inbox.lead)
    inbox.start(*blocks)
    fetch(action(inbox.link(inbox.clerk, "e")), {"n": "nine"})
    inbox.reaches("failed")
    page.goto(inbox.link(inbox.clerk))
    page.locator(".tasks li", has_text="A later step failed").click()
    expect(page.locator(".note")).to_contain_text("cannot compare text with a number")
    page.get_by_label("N", exact=True).fill("9")
    press(page, "Submit the correction")
    inbox.reaches("waiting", "g")
    page.goto(inbox.link(inbox.lead, "g"))
    assert fetch(action(inbox.link(inbox.clerk, "e")), {"n": "99"})[0] == 303
    inbox.reaches("waiting", "g")
    assert press(page, "Approve") == 409
    assert [event for event, _ in inbox.acts()] == ["answered", "corrected", "corrected"]


def test_an_oversized_upload_and_a_path_in_place_of_a_file_are_refused(inbox, page):
    inbox.start(evidence("e", {"scan": "file"}, owner=inbox.clerk))
    before, link = inbox.uploads(), inbox.link(inbox.clerk, "e")
    Path("large.pdf").write_bytes(bytes(LARGEST_FORM + 1))
    page.goto(link)
    page.get_by_label("Scan").set_input_files("large.pdf")
    assert press(page, "Submit") == 413
    expect(page.get_by_role("main")).to_contain_text("25 MB")
    assert fetch(action(link), {"scan": Path("large.pdf").resolve()})[0] == 422
    assert fetch(action(link), b"broken", **{"Content-Type": "multipart/form-data; boundary=x"})[0] == 400
    assert (inbox.acts(), inbox.uploads()) == ([], before)


def test_each_type_has_its_control(inbox, page):
    fields = {"paid": "boolean", "tags": {"type": "list", "items": "text"}, 'a "b"': "integer", "more": "object"}
    inbox.start(step("s", output=fields | {"size": {"options": ["s"], "optional": True}}, owner=inbox.clerk))
    page.goto(inbox.link(inbox.clerk, "s"))
    page.get_by_label("No", exact=True).check()
    for label, text in {"Tags": "1\ntwo", 'A "b"': "3", "More": '{"x": 1}'}.items():
        page.get_by_label(label).fill(text)
    press(page, "Submit")
    inbox.reaches("completed")
    assert inbox.status().outputs["s"] == {
        "paid": False,
        "tags": ["1", "two"],
        'a "b"': 3,
        "more": {"x": 1},
        "size": None,
    }


def test_the_server_escalates_and_the_notification_lets_the_next_person_in(inbox):
    notify = [sys.executable, "-Sc", "import os; print(os.environ['THOUGHTDAG_LINK'], file=open('links', 'a'))"]
    policy = {"approvers": inbox.clerk, "escalateTo": inbox.lead, "timeout": "1h"}
    inbox.start(gate("g", **policy), notify=notify, clock=lambda: time.time() - 3599)
    first, second = eventually(lambda: len(links := Path("links").read_text().split()) == 2 and links)
    assert f"has gone on to {inbox.lead}" in fetch(first)[1]
    assert fetch(action(second), {"verdict": "approve"})[0] == 303
    inbox.reaches("completed")


def test_a_slow_run_and_a_broken_one_hold_up_no_other(inbox):
    waiting = [sys.executable, "-Sc", "import os, time\nwhile not os.path.exists('go'): time.sleep(0.05)"]
    for id, last, tools in (("slow", step("s", run=waiting), None), ("broken", step("s", tool="t"), {"t": print})):
        inbox.call(processes.run, compiled(gate("g"), last), run_id=id, tools=tools)
        inbox.call(processes.approve, id, "g", by="lead")
    eventually(lambda: inbox.call(processes.status, "slow").nodes["s"] == "running")
    inbox.start(gate("g"))
    inbox.call(processes.approve, inbox.run, "g", by="lead")
    inbox.reaches("completed")
    Path("go").touch()
    eventually(lambda: inbox.call(processes.status, "slow").status == "completed")
    eventually(lambda: "Run broken cannot go on" in Path(inbox.store).with_name("log").read_text())


def test_it_listens_on_loopback_and_links_know_where(inbox, cli):
    assert inbox.url.startswith("http://127.0.0.1:")
    assert cli("process", "link", "x", "--store", inbox.store, "--json").json["url"].startswith(f"{inbox.url}/inbox/")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["link", " "], "The name is empty"),
        (["link", "x", "--expires", "soon"], "not a duration"),
        (["link", "x", "--url", "inbox.example.com"], "--url must be an address"),
        (["serve", "--port", "TAKEN"], "Choose another --host or --port"),
        (["serve", "--port", "TAKEN", "--tools", "absent.py"], "no Python file"),
    ],
)
def test_mistakes(cli, arguments, message):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = cli("process", *(taken.getsockname()[1] if each == "TAKEN" else each for each in arguments))
    assert (ran.status, message in ran.err) == (2, True)


def test_without_the_extra(cli, monkeypatch, desk):
    for module in ("itsdangerous", "uvicorn"):
        monkeypatch.setitem(sys.modules, module, None)
    for arguments in (["link", "x"], ["serve", "--port", "0"]):
        assert "needs the inbox extra" in cli("process", *arguments).err
    desk.run(gate("g", approvers="lead"), notify=[sys.executable, "-Sc", "open('told', 'w').write(input())"])
    assert json.loads(Path("told").read_text())["links"] == {}


def claim_and_gate(inbox, **gate_fields):
    claim = evidence("claim", {"amount": "number"}, owner=inbox.clerk, title="Your claim")
    title = "Approve {{steps.claim.amount}} euros"
    return claim, gate("sign-off", approvers=[inbox.lead], title=title, **gate_fields)


def claims(inbox, amount):
    inbox.call(processes.complete, inbox.run, "claim", by=inbox.clerk, output={"amount": amount})
    inbox.reaches("waiting", "sign-off")


def test_so_far_shows_each_event_as_it_stood(inbox, page):
    inbox.start(*claim_and_gate(inbox, onReject="revise"))
    claims(inbox, 100)
    inbox.call(processes.reject, inbox.run, "sign-off", by=inbox.lead)
    inbox.reaches("waiting", "claim")
    claims(inbox, 4900)
    page.goto(inbox.link(inbox.lead, "sign-off"))
    expect(page.locator("h1")).to_have_text("Approve 4900 euros")
    expect(page.locator(".acts")).to_contain_text("Approve 100 euros: rejected")


def test_an_old_tab_says_what_happened_and_links_to_the_request(inbox, page):
    inbox.start(*claim_and_gate(inbox))
    claims(inbox, 40)
    page.goto(inbox.link(inbox.lead, "sign-off"))
    claims(inbox, 4000)
    assert press(page, "Approve") == 409
    page.get_by_role("link", name="Open the request").click()
    expect(page.locator("h1")).to_have_text("Approve 4000 euros")
    press(page, "Approve")
    page.goto(inbox.link(inbox.lead, "sign-off"))
    said = page.locator("main").inner_text()
    assert "“Approve 4000 euros” was already approved by you" in said
    assert not re.search(r"sign-off|\d{4}-\d\d-\d\dT|thoughtdag", said)


def test_another_lane_is_not_shown(inbox, page):
    pay = gate("pay", approvers=[inbox.lead], title="A salary of 91,000")
    inbox.start(
        flow("both", "pay", "laptop"), pay, step("laptop", owner=inbox.clerk, title="Order a laptop"), step("end")
    )
    inbox.call(processes.approve, inbox.run, "pay", by=inbox.lead, comment="Up from 80,000")
    inbox.reaches("waiting", "laptop")
    page.goto(inbox.link(inbox.clerk, "laptop"))
    expect(page.locator("h1")).to_have_text("Order a laptop")
    assert not re.search("salary|91,000|80,000", page.content())


def test_people_are_told_how_a_run_ended_and_why(inbox, page, tmp_path):
    inbox.start(*claim_and_gate(inbox), notify=["sh", "-c", f"cat >> {tmp_path}/told"])
    claims(inbox, 40)
    inbox.call(processes.reject, inbox.run, "sign-off", by=inbox.lead, comment="No receipt")
    inbox.reaches("aborted")
    page.goto(inbox.link(inbox.clerk))
    expect(page.locator(".past")).to_contain_text(f"It was rejected by {inbox.lead}: No receipt")
    eventually(lambda: "aborted" in (tmp_path / "told").read_text())
    told = json.loads((tmp_path / "told").read_text().splitlines()[-1])
    assert "No receipt" in told["outcomes"][inbox.clerk]
    assert "No receipt" in fetch(told["links"][inbox.clerk])[1]


def test_templates_in_links_and_code(inbox, page):
    prose = (
        "See [the order](https://shop.example/orders/{{ order }}?q={{order}}), "
        "[this]({{site}}) and [that]({{bad}}).\n\n"
        "Twice is {{n*2}}, and thrice {{n*3}}.\n\n    pay {{n}}\n\n"
    )
    variables = {"order": "A 1&2", "n": 21, "site": "https://example.com/a?b=c", "bad": "javascript:alert(1)"}
    inbox.start(prose, gate("look", approvers=[inbox.lead]), variables=variables)
    page.goto(inbox.link(inbox.lead, "look"))
    links = [each.get_attribute("href") for each in page.locator(".prose a").all()]
    assert links == ["https://shop.example/orders/A%201%262?q=A%201%262", "https://example.com/a?b=c", ""]
    expect(page.locator(".prose")).to_contain_text("Twice is 42, and thrice 63.")
    expect(page.locator(".prose pre")).to_have_text("pay 21")


def test_a_chosen_file_is_kept_when_the_form_comes_back(inbox, page, tmp_path):
    inbox.start(evidence("claim", {"amount": "number", "receipt": "file"}, owner=inbox.clerk), gate("sign-off"))
    (old := tmp_path / "old.txt").write_text("old")
    inbox.call(processes.complete, inbox.run, "claim", by=inbox.clerk, output={"amount": 1, "receipt": str(old)})
    inbox.reaches("waiting", "sign-off")
    page.goto(inbox.link(inbox.clerk, "claim"))
    page.get_by_label("Amount").fill("two")
    page.get_by_label("Receipt").set_input_files({"name": "new.txt", "mimeType": "text/plain", "buffer": b"new"})
    assert press(page, "Submit") == 422
    page.get_by_label("Amount").fill("2")
    press(page, "Submit")
    eventually(lambda: inbox.status().outputs.get("claim", {}).get("amount") == 2)
    assert Path(inbox.status().outputs["claim"]["receipt"]["path"]).read_text() == "new"


def test_objects_lists_and_long_text(inbox, page):
    address = {"type": "object", "fields": {"street": "text", "floor": "integer"}}
    lines = {"type": "list", "items": {"type": "object", "fields": {"item": "text", "price": "number"}}}
    fields = {"address": address, "other": address | {"optional": True}, "lines": lines, "notes": "text"}
    inbox.start(evidence("order", fields, owner=inbox.clerk))
    page.goto(inbox.link(inbox.clerk, "order"))
    expect(page.locator("form")).to_contain_text('[{"item": text, "price": a number}, …]')
    page.get_by_label("Address: Street").fill("High Street")
    page.get_by_label("Address: Floor").fill("second")
    page.get_by_label("Lines").fill('[{"item": "pen", "price": 2}]')
    page.get_by_label("Notes").fill("x")
    assert press(page, "Submit") == 422
    expect(page.get_by_label("Address: Floor")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Address: Floor").fill("2")
    page.get_by_label("Notes").evaluate("field => { field.hidden = true; field.value = 'x'.repeat(1_200_000) }")
    press(page, "Submit")
    inbox.reaches("completed")
    order = inbox.status().outputs["order"]
    assert (order["address"], order["other"], len(order["notes"])) == (
        {"street": "High Street", "floor": 2},
        None,
        1_200_000,
    )
