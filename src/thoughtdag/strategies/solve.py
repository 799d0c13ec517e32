"""Solve one problem with a strategy, and audit the reasoning."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Unpack

from thoughtdag.analysis.audits import TraceAudit, audit_trace
from thoughtdag.analysis.audits.checks import CheckChoice
from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.formats.own_json import with_samples
from thoughtdag.auditing.asking import models_started
from thoughtdag.common.notebooks import Displayed
from thoughtdag.common.threads import in_thread, run_sync
from thoughtdag.engine.flows.operators import given
from thoughtdag.engine.flows.running import run_job
from thoughtdag.engine.flows.thoughts import jobs_of
from thoughtdag.engine.runtime.options import RunOptions
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.errors import InputError
from thoughtdag.graph import Graph, Json, Trace
from thoughtdag.graph.samples import Sample
from thoughtdag.graph.usage import Cost, Usage
from thoughtdag.strategies.registry import Builder, find_strategy, name_of_strategy

LONGEST_PROBLEM = 2_000_000
"""Characters: more than any model's context."""


@dataclass(frozen=True)
class Solution(Displayed):
    """The result of `solve`: the answer, the audit of its reasoning, and what it cost.

    Attributes:
        run: The run's id.
        strategy: The strategy's name.
        audit: The reasoning steps, with what the checks found.
        graph: The model calls and computations that produced them.
        usage: What this invocation spent.
        cost: What all the samples behind the answer cost, replayed or not.
        estimated: Whether any token count is an estimate.
        seconds: How long this invocation took.
        outputs: The ids of the nodes of `graph` that hold the solution.
        samples: Each reply with its reasoning, tokens and time, by the key in its node's `sample`.

    Example:
        >>> solution = solve("What is 6 * 7?", "cot", model=lambda text: "6 * 7 = 43. The answer is 43.")
        >>> solution.answer, solution.stands
        ('43', False)
    """

    run: str
    strategy: str
    audit: TraceAudit
    graph: Graph
    usage: Usage
    cost: Cost
    estimated: bool
    seconds: float
    outputs: tuple[str, ...] = ()
    samples: dict[str, Sample] = field(default_factory=dict)

    @property
    def answer(self) -> str | None:
        """The final answer, or None if the reasoning states none."""
        return self.audit.trace.answer

    @property
    def stands(self) -> bool:
        """Whether there is an answer, well formed, with no refuted step behind it. That does not make it right."""
        audit = self.audit
        return self.answer is not None and audit.well_formed and audit.derivation.isdisjoint(audit.refuted)

    def to_json(self) -> Json:
        """The answer, steps, audit and spending as JSON data."""
        trace = self.audit.trace
        steps = [
            {
                "id": id,
                "text": step.text,
                "parents": trace.graph.parents(id),
                "verdict": self.audit.status(id),
            }
            for id, step in trace.steps().items()
        ]
        return {
            "run": self.run,
            "strategy": self.strategy,
            "answer": self.answer,
            "steps": steps,
            "audit": self.audit.to_json(),
            "usage": asdict(self.usage),
            "cost": asdict(self.cost),
        }


def solve(
    problem: str,
    strategy: str | Builder = "checked",
    *,
    checks: Sequence[CheckChoice] = (),
    **options: Unpack[RunOptions],
) -> Solution:
    """Solve a problem with a strategy, and check the reasoning. The same call again resumes or replays the run.

    Args:
        problem: The problem's text.
        strategy: `checked`, `direct`, `cot`, `vote`, `dag-math`, `tree`, `graph`, `diagram` or `atoms`, with any
            settings as `NAME@KEY=VALUE`; or a plug-in's name, `FILE.py:NAME`, or a function from thought to thought.
        checks: Further checks of each step, as names or functions. `checked` repairs the steps that they refute.
        options: As for `Thought.run`.

    Returns:
        The answer, with the audit of its reasoning.

    Raises:
        InputError: The problem is empty or too long, or the strategy, a check or the model is unknown.
        Paused: A budget is spent or, offline, a sample is not recorded.
        ModelError: The model cannot answer.
        EmptyPool: No reply could be used.

    Example:
        >>> solve("What is 6 * 7?", "cot", model=lambda text: "6 * 7 = 42. The answer is 42.").answer
        '42'
    """
    return run_sync(asolve(problem, strategy, checks=checks, **options))


async def asolve(
    problem: str,
    strategy: str | Builder = "checked",
    *,
    checks: Sequence[CheckChoice] = (),
    **options: Unpack[RunOptions],
) -> Solution:
    """The async form of `solve`, on the current event loop.

    Args:
        problem, strategy, checks, options: As for `solve`.

    Returns:
        The answer, with the audit of its reasoning.

    Example:
        >>> import asyncio
        >>> asyncio.run(asolve("What is 6 * 7?", "cot", model=lambda text: "The answer is 42.")).answer
        '42'
    """
    return await solution_to(problem, strategy, checks, Settings(**options))


async def solution_to(
    problem: str, strategy: str | Builder, checks: Sequence[CheckChoice], settings: Settings
) -> Solution:
    problem = problem.strip()
    if not problem:
        raise InputError("The problem is empty. Give it as text in quotes, or as - to read standard input.")
    if len(problem) > LONGEST_PROBLEM:
        raise InputError(f"The problem is too long for any model's context: over {LONGEST_PROBLEM:,} characters.")
    method, started, name = Method(checks=checks), time.monotonic(), name_of_strategy(strategy)

    def labelled(trace: Trace) -> Trace:
        return replace(trace, problem=problem, labels=trace.labels | {"strategy": name})

    (goal,) = jobs_of(find_strategy(strategy, method.without_a_model())(given(problem)))
    about = [name, problem, *map(name_of_strategy, method.checks)]
    result = await run_job(goal, settings, "solve", f"{name}: {problem}", about, labelled)

    def audited() -> TraceAudit:
        with models_started(method, settings.without_reply_options(), f"the steps of {result.run}", result.run) as (
            opened,
            _,
        ):
            return audit_trace(with_samples(replace(labelled(result.value), id=result.run), result.samples), opened)

    return Solution(
        run=result.run,
        strategy=name,
        audit=await in_thread(audited),
        graph=result.graph,
        usage=result.usage,
        cost=result.cost,
        estimated=any(sample.estimated for sample in result.samples.values()),
        seconds=time.monotonic() - started,
        outputs=result.outputs,
        samples=result.samples,
    )
