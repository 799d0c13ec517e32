import subprocess
import sys
from pathlib import Path

import pytest

FLOWS = """
from thoughtdag import Thought, flow, generate, given, prompt

@prompt(str)
def ask(topic: str) -> str:
    return topic

@flow
def one(topic: Thought[str]) -> Thought[str]:
    print("noise")
    return generate(ask, topic).first()

def two(topic: Thought[str], n: int = 1) -> Thought[list[str]]:
    return generate(ask, topic, n=n)

@flow
def whole(record):
    return given(sorted(record.value))

def broken():
    return given(0).map(lambda zero: 1 / zero)
"""


@pytest.fixture(autouse=True)
def flows(isolated):
    Path("flows.py").write_text(FLOWS)


@pytest.mark.parametrize(
    ("flow", "input", "value"),
    [
        ("one", '"x"', "reply to x"),
        ("one", '{"topic": "x"}', "reply to x"),
        ("two", '{"topic": "x", "n": 2}', ["reply to x"] * 2),
        ("whole", '{"b": 1, "a": 2}', ["a", "b"]),
    ],
)
def test_input_reaches_the_flow(cli, server, flow, input, value):
    ran = cli("run", f"flows.py:{flow}", "--input", input, "--json")
    assert (ran.status, ran.json["value"]) == (0, value)


def test_people_get_the_value_alone_on_standard_output(cli, server):
    ran = cli("run", "flows.py:one", "--input", "-", stdin='"é"'.encode("utf-16"))
    assert ran.out == "reply to é\n"
    assert "1 request" in ran.err


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["flows.py"], 2, "FILE.py:NAME"),
        (["absent.py:one"], 2, "no Python file absent.py"),
        (["flows.py:three"], 2, "It defines: one, two"),
        (["flows.py:one"], 2, "needs --input"),
        (["flows.py:one", "--input", "x"], 2, "not JSON"),
        (["flows.py:one", "--input", "3"], 2, "does not fit the parameter topic"),
        (["flows.py:broken"], 1, "flows.py, line 21"),
    ],
)
def test_errors_name_the_cause(cli, server, arguments, status, cause):
    ran = cli("run", *arguments)
    assert ran.status == status
    assert cause in ran.err
    assert "Traceback" not in ran.err


def test_help_imports_nothing_heavy():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "thoughtdag", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "solve" in ran.stdout
    assert "typer" in imported
    assert imported.isdisjoint({"openai", "sympy", "xllamacpp", "huggingface_hub", "numpy", "pydantic", "asyncio"})
