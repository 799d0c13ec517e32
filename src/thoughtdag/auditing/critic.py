"""The model critic: a check that asks a model about unchecked steps. Its opinions refute nothing."""

import heapq
from collections.abc import Iterator, Sequence

from anyio.from_thread import BlockingPortal
from pydantic import BaseModel

from thoughtdag.analysis.graders import GraderRow
from thoughtdag.common.threads import for_each
from thoughtdag.engine.flows.evaluation import Evaluation
from thoughtdag.engine.flows.operators import generate, given
from thoughtdag.engine.flows.prompts import prompt
from thoughtdag.engine.flows.thoughts import jobs_of
from thoughtdag.engine.runtime.runs import Run
from thoughtdag.errors import EmptyPool, PromptTooLong
from thoughtdag.graph import Opinion

_MOST_PREMISES = 12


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


class Critic:
    """A blocking check, which many threads call at once. It skips thinking, too long to be worth a request a step."""

    __name__ = "critic"

    def __init__(self, run: Run, portal: BlockingPortal) -> None:
        self._run, self._portal = run, portal
        self.unanswered = 0

    def __call__(self, steps: Sequence[str], row: GraderRow) -> list[Opinion | None]:
        opinions = self._portal.call(self._ask, _questions(steps, row)) if row["part"] == "reply" else {}
        return [opinions.get(id) for id in row["ids"]]

    async def _ask(self, questions: Iterator[tuple[str, str]]) -> dict[str, Opinion]:
        opinions = {}

        async def ask(asked: tuple[str, str]) -> None:
            id, question = asked
            (goal,) = jobs_of(generate(judge_step, given(question)).first())
            try:
                judgement: Judgement = await Evaluation(self._run).value_of(goal)
            except (EmptyPool, PromptTooLong):
                self.unanswered += 1
            else:
                opinions[id] = Opinion(id, judgement.correct, judgement.reason, self._run.sampler.model.name)

        await for_each(questions, ask, at_once=self._run.sampler.concurrency)
        return opinions


def _questions(steps: Sequence[str], row: GraderRow) -> Iterator[tuple[str, str]]:
    """Each unchecked step, with the problem and its nearest ancestors. The gold answer is never shown."""
    ids, nearest = row["ids"], list[list[int]]()
    problem = f"Problem: {row['problem']}\n\n" if row["problem"] else ""
    for position, step in enumerate(steps):
        parents = row["parents"][position] if row["parents"] else range(max(0, position - 1), position)
        premises = heapq.nlargest(_MOST_PREMISES, {each for parent in parents for each in nearest[parent]})[::-1]
        nearest.append([*premises, position])
        if row["statuses"][position] == "unchecked" and step.strip():
            known = "".join(f"\nStep {ids[each]}: {steps[each]}" for each in premises)
            yield ids[position], f"{problem}Earlier steps:{known or ' none'}\n\nIs this step correct?\n{step}"
