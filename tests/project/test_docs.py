"""Each page's Python examples run, in order, as one program. A line `# prints: TEXT` states some of its output.

The files that a page shows are read by what reads such files. test_doc_commands.py runs its commands.
"""

import json
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from support.manual import FENCED, PAGES, blocks
from support.places import ROOT

DOCS = ROOT / "docs"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_examples_run(page, server):
    program = "\n".join(blocks(page, "python"))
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_example_hides_from_the_tests_in_an_indented_block(page):
    prose = FENCED.sub("", page.read_text(encoding="utf-8"))
    assert re.findall(r"\n\n {4,}(\S.*)", prose) == []


def test_the_trace_is_read(cli):
    (trace,) = blocks(DOCS / "formats.md", "json")
    Path("trace.json").write_text(trace)
    (found,) = cli("audit", "trace.json", "--json").json["traces"]
    assert (found["answer"], found["findings"]) == ("24", [])


def test_the_state_file_and_the_base_case_are_valid(cli):
    state, base_case = blocks(DOCS / "plans.md", "yaml")
    for text in (state, f"atoms: [{{id: text, description: Write}}]\nobjective:\n{textwrap.indent(base_case, '  ')}"):
        Path("aot-state.md").write_text(text)
        found = cli("plan", "validate", "--json").json
        assert (found["valid"], found.get("unread_keys", [])) == (True, []), found


def test_the_process_documents_compile(cli):
    page = DOCS / "process-documents.md"
    (whole,), (form,) = blocks(page, "markdown"), blocks(page, "lagom.evidence")
    for text in (whole, f"```lagom.evidence\n{form}```\n"):
        Path("shown.lagom.md").write_text(text)
        ran = cli("process", "compile", "shown.lagom.md")
        assert ran.status == 0, ran.err


def test_the_agents_configuration_starts_the_server():
    (configuration,) = blocks(DOCS / "mcp.md", "json")
    entry = json.loads(configuration)["mcpServers"]["thoughtdag"]
    client = {"name": "test", "version": "1"}
    parameters = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": parameters}
    command = [sys.executable, "-m", entry["command"], *entry["args"]]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as started:
        print(json.dumps(hello), file=started.stdin, flush=True)
        assert json.loads(started.stdout.readline())["result"]["serverInfo"]["name"] == "thoughtdag"
