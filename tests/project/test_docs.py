"""Each page's Python examples run, in order, as one program. A line `# prints: TEXT` states some of its output.

Its console examples run too, and must print what they show.
Other commands need a real model or a server, and are only parsed.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from support.places import ROOT

from thoughtdag.cli.app import app

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, server):
    program = "\n".join(examples(page))
    shutil.copytree(ROOT / "examples", "examples")
    Path("page.py").write_text(program, encoding="utf-8")
    ran = subprocess.run([sys.executable, "page.py"], capture_output=True, text=True, encoding="utf-8")
    assert ran.returncode == 0, ran.stderr
    for stated in re.findall(r"# prints: (.*)", program):
        assert stated in ran.stdout.splitlines()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], file


def blocks(page, language):
    text = page.read_text(encoding="utf-8").replace("\\\n", "")
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name)
def test_console_examples_print_what_they_show(page, cli, server, monkeypatch):
    shutil.copytree(ROOT / "examples", "examples")
    monkeypatch.setenv("COLUMNS", "110")
    for command, shown in re.findall(r"^\$ thoughtdag (.*)\n((?:(?!\$ ).*\n)*)", blocks(page, "console"), re.MULTILINE):
        ran = cli(*shlex.split(command))
        assert "Error:" not in ran.err, command
        for piece in shown.split("…\n"):
            assert " ".join(piece.split()) in " ".join(ran.out.split())


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
def test_other_commands_are_valid(page):
    for line in re.findall(r"^(?:uv run )?thoughtdag (.*?)(?: [>|&].*)?$", blocks(page, "sh"), re.MULTILINE):
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "get_command"):
            command = command.get_command(None, words.pop(0))
        assert command.make_context("thoughtdag", words).args == []
