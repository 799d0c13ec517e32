"""The benchmarks are run by hand, so nothing else would show that one imports a name that is gone."""

import ast
import importlib
import subprocess
import sys

import pytest
from support.places import ROOT

BENCHMARKS = sorted((ROOT / "benchmarks").glob("*.py"))


@pytest.mark.parametrize("path", BENCHMARKS, ids=lambda path: path.name)
def test_a_benchmark_imports_only_what_exists(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("thoughtdag"):
            module = importlib.import_module(node.module)
            for each in node.names:
                assert hasattr(module, each.name) or importlib.import_module(f"{node.module}.{each.name}")


@pytest.mark.parametrize(
    ("command", "figure"),
    [
        (["long_inputs.py", "refunds", ROOT / "examples/notes.jsonl"], "0.84 (0.77–0.91)"),
        (["longer_days.py"], "0.66 (0.36–0.82)"),
    ],
    ids=["refunds", "longer days"],
)
def test_the_kept_replies_give_the_published_figure_without_the_model(command, figure, monkeypatch):
    monkeypatch.setenv("THOUGHTDAG_CACHE", "empty")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", "empty")
    script, *arguments = command
    ran = subprocess.run(
        [sys.executable, ROOT / "benchmarks" / script, *arguments], capture_output=True, encoding="utf-8"
    )
    assert figure in ran.stdout, ran.stderr
    assert figure in (ROOT / "docs/figures.md").read_text(encoding="utf-8")
