"""A model's opinion of the steps that the exact check leaves unchecked. Opinions never become refutations."""

import asyncio
import collections
import heapq
import itertools
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace

from pydantic import BaseModel

from thoughtdag.auditing.checking import statements_of
from thoughtdag.auditing.support import is_summary, support_of
from thoughtdag.auditing.traces import TraceAudit
from thoughtdag.errors import EmptyPool, PromptTooLong
from thoughtdag.flows.definitions import definition_of
from thoughtdag.flows.evaluation import Evaluation
from thoughtdag.flows.operators import generate, given
from thoughtdag.flows.prompts import prompt
from thoughtdag.flows.thoughts import jobs_of
from thoughtdag.graph import Json, Node, Opinion, Step
from thoughtdag.graph.findings import finding
from thoughtdag.runtime.runs import Definition, Run, open_run
from thoughtdag.runtime.settings import Settings
from thoughtdag.runtime.usage import Usage
from thoughtdag.text import counted, shorten
from thoughtdag.threads import in_thread, together

_MOST_PREMISES = 12
_STEPS_AT_ONCE = 256


class Judgement(BaseModel):
    reason: str
    correct: bool


@prompt(
    Judgement,
    system="You check one step of a solution. Take the earlier steps as given. Say why in one sentence, then decide.",
    temperature=0.0,
)
def judge_step(question: str) -> str:
    return question


async def _was_unedited(old: Run) -> bool:
    return False  # version 0.1 capped the critic's tokens


_DEFINITION = Definition(definition_of([judge_step]), _was_unedited)


async def criticise(
    audits: Iterator[TraceAudit], take: Callable[[TraceAudit], None], title: str, identity: Json, settings: Settings
) -> tuple[str, Usage]:
    """Pass each audit on, in order, with the critic's opinions. Returns the run's id and what it spent."""
    async with open_run("audit", title, identity, settings, definition=_DEFINITION) as run:
        critic, reading = _Critic(run), threading.Lock()

        def following() -> TraceAudit | None:
            with reading:
                return next(audits, None)

        pending: collections.deque[asyncio.Task[TraceAudit]] = collections.deque()
        try:
            while audit := await in_thread(following):
                pending.append(asyncio.create_task(critic.review(audit)))
                while pending and (pending[0].done() or len(pending) > _STEPS_AT_ONCE):
                    take(await pending.popleft())
            while pending:
                take(await pending.popleft())
        finally:
            for task in pending:
                task.cancel()
            await asyncio.gather(*pending, return_exceptions=True)
            with reading:  # after Ctrl-C a thread may still be in the iterator, which cannot be closed until it is out
                pass
        if critic.unanswered:
            settings.listener.notice(f"The critic gave no usable opinion of {counted(critic.unanswered, 'step')}.")
    return run.id, run.sampler.usage


class _Critic:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._name = run.sampler.model.name
        self._room = asyncio.Semaphore(max(_STEPS_AT_ONCE, run.settings.concurrency or 0))
        self.unanswered = 0

    async def review(self, audit: TraceAudit) -> TraceAudit:
        graph, doubts = audit.trace.graph.copy(), []
        for opinion in filter(None, await together(itertools.starmap(self._opinion, _questions(audit)))):
            graph.mark(opinion)
            if not opinion.sound:
                node = graph[opinion.node]
                message = f"The critic {opinion.by} thinks that this step is wrong: {shorten(opinion.reason, 400)}"
                line = getattr(node.content, "line", None)
                doubts.append(finding("critic-doubt", message, node.id, line, statements_of(node)))
        return replace(audit, trace=replace(audit.trace, graph=graph), findings=(*audit.findings, *doubts))

    async def _opinion(self, step: str, question: str) -> Opinion | None:
        async with self._room:
            (goal,) = jobs_of(generate(judge_step, given(question)).first())
            try:
                judgement: Judgement = await Evaluation(self._run).value_of(goal)
            except (EmptyPool, PromptTooLong):
                self.unanswered += 1
                return None
        return Opinion(step, judgement.correct, judgement.reason, self._name)


def _questions(audit: TraceAudit) -> Iterator[tuple[str, str]]:
    """Each unchecked step, with the problem and its nearest ancestors. The gold answer is never shown."""
    steps: list[Node] = [n for n in support_of(audit.trace.graph) if isinstance(n.content, Step) or is_summary(n)]
    nearest: dict[str, list[int]] = {}
    for position, node in enumerate(steps):
        ancestors = {earlier for parent in node.parents for earlier in nearest.get(parent, ())}
        premises = heapq.nlargest(_MOST_PREMISES, ancestors)[::-1]
        nearest[node.id] = [*premises, position]
        if audit.status(node.id) == "unchecked" and statements_of(node).strip():
            known = "".join(f"\nStep {steps[each].id}: {statements_of(steps[each])}" for each in premises)
            problem = f"Problem: {audit.trace.problem}\n\n" if audit.trace.problem else ""
            yield node.id, f"{problem}Earlier steps:{known or ' none'}\n\nIs this step correct?\n{statements_of(node)}"
