"""Each page's commands run, in order, in one folder, and print what the page shows.

A scripted server stands in for every model, and a script for the coding agent.
"""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

import pytest
from support.manual import PAGES, commands
from support.places import ROOT
from support.scripted import always_right
from support.server import Response, question
from support.waiting import eventually

AGENT = """#!/bin/sh
mkdir -p public
echo text | tee "$THOUGHTDAG_ATOM.txt" > public/index.html
echo '{"type": "result", "is_error": false, "result": "Written"}'
"""
REPLIES = {
    "Non-redundancy": "Non-redundancy: 8\nRetention: 8",
    "List every mention": '{"countries": ["Peru"]}',
    "Merge these documents": "<merged>One document.</merged>",
    "Is it right?": "Valid. It follows.",
    "Which earlier steps": "[]",
}
SERVERS = {"cluster": "Running, with logs", "worker": "Working on", "process serve": "The inbox is at"}
"""What each of the commands that do not end prints when it is ready."""
OTHER_STATUS = {"audit": 1, "process run": 3}
"""An audit finds false steps, and a process waits for people."""
ELSEWHERE = ["cluster.md", "extending.md", "figures.md"]


def reply(body):
    if "messages" not in body:
        return Response({"text": "3 * 4 = 12\nThe answer is 12."})
    text = question(body)
    if body.get("continue_final_message"):
        return " harbor" if "pepper" in json.dumps(body["messages"]) else "42}"
    if "For each order" in text:
        return "\n".join(f"{order}: yes" for order in re.findall(r"\d+", text)) or "0: no"
    for sign, answer in REPLIES.items():
        if sign in text:
            return answer
    if re.search(r"\[\d+(, \d+)*\]", text):
        return json.dumps(always_right(text))
    return "3 * 4 = 12\nThe answer is 12."


class Reader:
    """Types a page's commands, and puts its own values for the page's placeholders."""

    def __init__(self, cli, monkeypatch, servers):
        self.cli, self.monkeypatch, self.servers = cli, monkeypatch, servers
        self.values = {}

    def follow(self, page_commands):
        for command in page_commands:
            words = [self.filled(word) for word in command.words]
            while words and (words[0] == "export" or re.match(r"[A-Z_]+=", words[0])):
                name, _, value = words.pop(0).partition("=")
                if value:
                    self.monkeypatch.setenv(name, value)
            if words:
                assert words[0] == "thoughtdag"
                self.type(words[1:], command.shown)

    def filled(self, word):
        if word == "RUN":
            return self.values.setdefault("RUN", self.cli("runs", "--json").json["runs"][0]["run"])
        word = re.sub(r"\b(local|openai):\S+", "openai:scripted", word)
        for placeholder, value in self.values.items():
            word = word.replace(placeholder, value)
        return word

    def type(self, words, shown):
        name = " ".join(words[:2]) if words[0] == "process" else words[0]
        if name in SERVERS:
            return self.start(name, words)
        ran = self.cli(*words)
        assert ran.status in (0, OTHER_STATUS.get(name)), (words, ran.out, ran.err)
        assert not re.search("Error:|gave up|Warning", ran.err), (words, ran.err)
        for piece in shown.split("…\n"):
            assert " ".join(piece.split()) in " ".join(ran.out.split())
        if name == "process link":
            browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
            assert words[-1] in browser.open(ran.out.strip()).read().decode()
        return None

    def start(self, name, words):
        if name == "process serve":
            words = [*words, "--port", "0"]
        if name == "cluster":
            folder = self.servers.enter_context(tempfile.TemporaryDirectory())
            Path(folder).chmod(0o755)  # PostgreSQL may run as another user.
            words = [*words, "--folder", folder]
        log = Path(f"{name}.log")
        with log.open("w") as file:
            process = subprocess.Popen([sys.executable, "-m", "thoughtdag", *words], stdout=file, stderr=file)
        self.servers.callback(process.wait)
        self.servers.callback(process.terminate)
        eventually(lambda: SERVERS[name] in log.read_text() or process.poll() is not None, seconds=120)
        assert process.poll() is None, log.read_text()
        if name == "cluster":
            self.values["postgresql://USER@HOST/DATABASE"] = re.search(r"STORE=(\S+)", log.read_text())[1]
            self.values["HOST:7233"] = re.search(r"--temporal (\S+)", log.read_text())[1]


@pytest.fixture
def reader(cli, server, monkeypatch):
    shutil.copytree(ROOT / "examples", "examples")
    server.respond = reply
    agent = Path("bin/claude").resolve()
    agent.parent.mkdir()
    agent.write_text(AGENT)
    agent.chmod(0o755)
    monkeypatch.setenv(
        "PATH", os.pathsep.join([str(agent.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    )
    monkeypatch.setenv("COLUMNS", "110")
    monkeypatch.setattr(sys, "path", [*sys.path])  # Loading a file adds its folder.
    with contextlib.ExitStack() as servers:
        yield Reader(cli, monkeypatch, servers)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands(page) and page.name not in ELSEWHERE and page.parent != ROOT],
    ids=lambda page: page.name,
)
def test_a_page_can_be_followed(page, reader):
    reader.follow(commands(page))


def test_the_readme_can_be_followed(reader):
    """CI runs its second command, and test_install.py its third."""
    page = ROOT / "README.md"
    first, tests, install = (command.words for command in commands(page))
    assert (first[:3], tests, install[:2]) == (["uv", "run", "thoughtdag"], ["uv", "run", "pytest"], ["pip", "install"])
    reader.type(first[3:], "Problem trip: 10 samples, 1 right")
    for command in re.findall(r"\| `thoughtdag (.*)` \|", page.read_text(encoding="utf-8")):
        reader.type(shlex.split(command), "")


@pytest.mark.usefixtures("cluster")
def test_the_page_on_many_machines_can_be_followed(reader):
    reader.follow(commands(ROOT / "docs/cluster.md"))


def test_the_page_on_extending_can_be_followed(reader, server, monkeypatch, plugin_site):
    by_file, install, *by_name = commands(ROOT / "docs/extending.md")
    reader.follow([by_file])
    assert install.words == ["pip", "install", "./examples/plugin"]
    monkeypatch.syspath_prepend(plugin_site)
    reader.values["http://HOST/generate"] = server.url
    reader.follow(by_name)


def test_the_commands_behind_the_figures_exist(reader):
    """The benchmarks take long, and most need data that is not here."""
    Path("DATA/got").mkdir(parents=True)
    Path("DATA/got/sorting_032.csv").write_text('ID,Unsorted,Sorted\n0,"[3, 1, 2]","[1, 2, 3]"\n')
    for command in commands(ROOT / "docs/figures.md"):
        if command.words[0] == "thoughtdag":
            reader.follow([command])
        else:
            (script,) = (word for word in command.words if word.endswith(".py"))
            assert (ROOT / script).exists()
