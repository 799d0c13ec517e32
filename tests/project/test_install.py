"""The package as a user gets it: outside the checkout, with no extras."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.places import ROOT, unavailable

pytestmark = pytest.mark.slow


def uv(*arguments):
    if not shutil.which("uv"):
        unavailable("uv is not installed")
    subprocess.run(["uv", "--quiet", *map(str, arguments)], check=True)


def install(folder, source):
    uv("venv", folder / "venv")
    uv(
        "--directory", ROOT, "pip", "install", "--python", folder / "venv", source
    )  # there, it takes the pinned versions
    command = folder / "venv" / ("Scripts" if os.name == "nt" else "bin") / "thoughtdag"
    return lambda *arguments: subprocess.run([command, *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    uv("build", "--wheel", "--out-dir", folder, ROOT)
    return install(folder, next(folder.glob("*.whl")))


def test_the_wheel_solves_on_the_embedded_model(from_wheel, small_model):
    ran = from_wheel("solve", "Ann has 3 bags of 4 pears. How many pears has she?", "--model", small_model, "--json")
    assert json.loads(ran.stdout)["usage"]["output_tokens"] > 0, ran.stderr


def test_a_git_url_installs_and_solves(server):
    if not (ROOT / ".git").exists():
        unavailable("this copy is not a git checkout")
    server.script("3 * 4 = 12\nThe answer is 12.")
    ran = install(Path.cwd(), f"git+{ROOT.as_uri()}")("solve", "3 bags of 4 pears?", "--json")
    assert json.loads(ran.stdout)["answer"] == "12", ran.stderr


def test_the_wheel_needs_no_extra_for_its_main_commands(from_wheel):
    Path("a.lagom.md").write_text("```lagom.step\nid: ask\n```\n")
    traces = ROOT / "examples" / "traces.jsonl"
    assert json.loads(from_wheel("audit", traces, "--json").stdout)["summary"]["traces"] == 6
    assert from_wheel("plan", "init", "--goal", "Ship").returncode == 0
    assert json.loads(from_wheel("process", "run", "a.lagom.md", "--json").stdout)["waiting"] == ["ask"]
    assert from_wheel("view", traces, "-o", "page.html").returncode == 0
    assert "Content-Security-Policy" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("extra", ["mcp", "cluster"])
def test_a_missing_extra_prints_its_install_command(from_wheel, extra):
    ran = from_wheel(extra)
    assert (ran.returncode, f'pip install ".[{extra}]"' in ran.stderr) == (2, True)
    assert {"mcp": 'pip install "mcp>=', "cluster": '"temporalio>='}[extra] in ran.stderr
