"""Each page's Python examples run, in order, as one program. A line `# prints: TEXT` states some of its output."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.places import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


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
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readmes_comparison_is_what_the_command_prints(cli, monkeypatch):
    ((command, shown),) = re.findall(
        r"```console\n\$ thoughtdag (.*?)\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S
    )
    shutil.copytree(ROOT / "examples", "examples")
    monkeypatch.setenv("COLUMNS", "110")
    assert " ".join(shown.split()) in " ".join(cli(*command.split()).out.split())
