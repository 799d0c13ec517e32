"""Process documents written in a line or two, and a clock that a test moves."""

import json
from pathlib import Path

from thoughtdag import processes


def block(type, id, **fields):
    lines = [f"{name}: {json.dumps(value)}" for name, value in ({"id": id} | fields).items()]
    return "\n".join([f"```lagom.{type}", *lines, "```", "", ""])


def step(id, **fields):
    return block("step", id, **fields)


def work(id, **fields):
    """A step for the tool of `Desk`."""
    return step(id, tool="work", inputMap={"name": id}, **fields)


def gate(id, **fields):
    return block("approval_gate", id, **fields)


def evidence(id, requires, **fields):
    return block("evidence", id, requires=requires, **fields)


def flow(id, *members):
    return block("flow", id, parallel=members)


def condition(id, expression, then=None, otherwise=None):
    return block("condition", id, expression=expression, thenBranch=then, elseBranch=otherwise)


def rule(id, expression, **fields):
    return block("policy_rule", id, expression=expression, **fields)


def compiled(*blocks):
    return processes.compile_text("".join(blocks), "p.lagom.md")


def saved(*blocks):
    Path("p.lagom.md").write_text("".join(blocks), encoding="utf-8")
    return "p.lagom.md"


class Desk:
    """Works one run, "r", by a clock that stands still until it is moved, and notes each call of its tool."""

    def __init__(self, **tools):
        self.now = 1_800_000_000.0
        self.calls = []
        self.options = {"clock": lambda: self.now, "tools": {"work": self._work} | tools}

    def _work(self, name, comment):
        self.calls.append(f"{name}: {comment}" if comment else name)
        return self.calls[-1]

    def pass_hours(self, hours):
        self.now += 3600 * hours

    def run(self, *blocks, variables=None, **options):
        return processes.run(compiled(*blocks), variables, run_id="r", **self.options, **options)

    def resume(self, **options):
        return processes.resume("r", **self.options, **options)

    def answer(self, how, node, by="lead", **more):
        return getattr(processes, how)("r", node, by=by, clock=self.options["clock"], **more)

    def then(self, how, node, by="lead", **more):
        self.answer(how, node, by, **more)
        return self.resume()

    def events(self, node):
        return [event.event for event in processes.history("r") if event.node == node]
