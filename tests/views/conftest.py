import asyncio
import json
import shutil
from pathlib import Path

import pytest
from support.places import unavailable

from thoughtdag import aggregate, generate, given, prompt
from thoughtdag.views.view import view


@pytest.fixture(scope="session")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        unavailable("Chromium is not installed")
    return program


@pytest.fixture(scope="module")
def browser(chromium):
    """For one module only: while Playwright runs, this thread has an event loop."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open a file. Unless `quiet` is off, anything in the console, a dialog or a request fails the test."""
    events, pages = [], []

    def open_file(path, quiet=True, width=1280, **options):
        address = Path(path).resolve().as_uri()
        page = browser.new_page(viewport={"width": width, "height": 800}, **options)
        if quiet:
            for name in ("console", "pageerror", "dialog"):
                page.on(name, events.append)
        page.on("request", lambda request: request.url == address or not quiet or events.append(request))
        page.goto(address)
        pages.append(page)
        return page

    yield open_file
    for page in pages:
        page.close()
    assert events == []


@pytest.fixture
def show(visit):
    return lambda *sources, **options: visit(view(*sources, output="page.html"), **options)


@pytest.fixture
def write():
    """Save DAG-MATH traces. Each is a list of (text, parents), or that and further fields."""

    def save(*traces, name="traces.jsonl"):
        records = []
        for trace in traces:
            steps, fields = trace if isinstance(trace, tuple) else (trace, {})
            steps = [
                {"step_id": id, "node": text, "edge": "".join(why), "direct_dependent_steps": parents}
                for id, (text, parents, *why) in enumerate(steps, 1)
            ]
            records.append(json.dumps({"steps": steps} | fields) + "\n")
        Path(name).write_text("".join(records))
        return name

    return save


@pytest.fixture
def jars(write):
    steps = [
        ("There are 4 rows.", []),
        ("The lids are red.", []),
        ("The crate holds 4 * 6 = 25 jars.", [1], "Step 1 gives the rows."),
        (r"Half of them, $\frac{25}{2}$, cost $5 each, and the rest $6.", [3]),
        ("The answer is 20.", [4]),
    ]
    return write((steps, {"problem_text": "How many jars?", "final_answer": "20", "gold": "19"}))


@pytest.fixture
def contest():
    """A run in which "long" beats two other names, while a slow call beside them decides the time."""
    names = iter(["ab", "long", "c"])

    async def model(text):
        await asyncio.sleep(0.3 if text == "slow" else 0.01)
        return next(names) if text == "name" else f"{text}!"

    @prompt(str)
    def name(topic: str) -> str:
        return "name"

    @prompt(str)
    def slow(topic: str) -> str:
        return "slow"

    @prompt(str)
    def join(left: str, right: str) -> str:
        return "join"

    topic = given("topic")
    best = generate(name, topic, n=3).score(len).keep_best()
    return aggregate(join, best, generate(slow, topic).first()).first().run(model=model)
