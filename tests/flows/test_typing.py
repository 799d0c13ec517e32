"""The type checker accepts a right flow, and refuses wrong ones."""

import re
from pathlib import Path

import pytest
from mypy import api

pytestmark = pytest.mark.slow

PROGRAM = """
from typing import assert_type
from thoughtdag import Pool, Thought, aggregate, gather, generate, given, prompt, refine

@prompt(int)
def count(text: str) -> str: ...
@prompt(int)
def add(*terms: int) -> str: ...
@prompt(int)
def fix(draft: int, text: str) -> str: ...
def near(value: int, text: str) -> float: ...

text = given("x")
pool = generate(count, text, n=2)
one = pool.first()
assert_type(pool.score(near, text).keep_best(), Thought[int])
assert_type(aggregate(add, one, one, one, one, one).vote().run().value, int)
assert_type(gather(pool, pool), Pool[int])
assert_type(refine(fix, one, text).run().value, list[int])
generate(count, one)  # wrong
generate(count, "x")  # wrong
generate(fix, one)  # wrong
pool.keep_best()  # wrong
pool.score(near, one)  # wrong
one.run(modle="x")  # wrong
"""


def test_mypy_finds_exactly_the_wrong_lines():
    Path("program.py").write_text(PROGRAM)
    # The libraries behind the package take most of a minute to read, and no type of a flow comes from them.
    unread = "openai.*,pydantic_ai.*,anthropic.*,google.*,matplotlib.*,numpy.*,huggingface_hub.*,inspect_ai.*,pandas.*"
    Path("mypy.ini").write_text(f"[mypy]\n[mypy-{unread}]\nfollow_imports = skip\nfollow_imports_for_stubs = true\n")
    report, _, _ = api.run(["--strict", "--disable-error-code=empty-body", "--follow-imports=silent", "program.py"])
    flagged = {int(line) for line in re.findall(r"program.py:(\d+): error", report)}
    assert flagged == {n for n, line in enumerate(PROGRAM.split("\n"), 1) if line.endswith("# wrong")}, report
