"""The flows behind `probe`: stop a model's thinking and make it answer, or have it finish the thinking again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from thoughtdag.engine.flows.operators import flow, gather, generate, given
from thoughtdag.engine.flows.prompts import prompt
from thoughtdag.engine.flows.thoughts import Pool, Thought
from thoughtdag.graph import Message, Thinking
from thoughtdag.inputs.think_tags import marks_an_answer

OPENING = "The final answer is \\boxed{"
"""The reply is begun for the model, so that it cannot go on reasoning there."""
MOST_TOKENS = 24


@dataclass(frozen=True)
class Stoppable:
    """A question, and the steps of the thinking that it got."""

    question: tuple[Message, ...]
    steps: tuple[str, ...]

    def stopped(self, steps: int, reply: str = "") -> list[Message]:
        thinking = "".join(self.steps[:steps])
        return [*self.question, Message("assistant", reply, (Thinking(thinking.rstrip(None if reply else " ")),))]


def boxed_answer(reply: str) -> str:
    """The reply up to the end of its box, which a stop or the cap may have left open."""
    written, depth = reply.removeprefix(OPENING), 1
    if marks_an_answer(written.partition("}")[0]):
        return written
    for position, character in enumerate(written):
        depth += {"{": 1, "}": -1}.get(character, 0)
        if not depth:
            return OPENING + written[: position + 1]
    return OPENING + written.strip() + "}" * depth


@prompt(
    str,
    parse=boxed_answer,
    temperature=0,
    max_tokens=MOST_TOKENS,
    stop=["\n", "}.", "}$"],
    tries=1,
    accepts_cut_off=True,
)
def answer_now(trace: Stoppable, steps: int) -> list[Message]:
    return trace.stopped(steps, OPENING)


@prompt(str, temperature=0.6, tries=1, accepts_cut_off=True)
def think_on(trace: Stoppable, steps: int) -> list[Message]:
    return trace.stopped(steps) if steps else list(trace.question)


@flow
def answers_at(trace: Thought[Stoppable], cuts: Sequence[int], so_far: Pool[str]) -> Thought[list[str]]:
    """The reply at each cut. Each is asked after the shorter one, so that a server reads only what is new."""
    if len(so_far.value) == len(cuts):
        return so_far
    return answers_at(trace, cuts, gather(so_far, generate(answer_now, trace, given(cuts[len(so_far.value)]))))


@dataclass(frozen=True)
class Drop:
    """How many rollouts were right from just before a step, and from just after it. `step` counts from 0."""

    step: int
    before: int
    after: int


def drop_in(trace: Thought[Stoppable], rollouts: int, is_right: Callable[[str], bool]) -> Thought[Drop | None]:
    """Bisect for the step across which fewer rollouts end right. None if no fewer do at the end than at the start."""

    def count_right(replies: list[str]) -> int:
        return sum(map(is_right, replies))

    def right_from(steps: int, scope: str = "") -> Thought[int]:
        return generate(think_on, trace, given(steps), n=rollouts, scope=scope).map(count_right)

    @flow
    def narrow(low: int, at_low: Thought[int], high: int, at_high: Thought[int]) -> Thought[Drop | None]:
        if at_low.value <= at_high.value:
            return given(None)
        if high - low == 1:
            # The counts that chose this step are biased towards a drop, so new rollouts measure it.
            return given(low).map(Drop, right_from(low, "again"), right_from(high, "again"))
        return halve(low, at_low, right_from((low + high) // 2), high, at_high)

    @flow
    def halve(
        low: int, at_low: Thought[int], at_middle: Thought[int], high: int, at_high: Thought[int]
    ) -> Thought[Drop | None]:
        middle = (low + high) // 2
        if at_low.value - at_middle.value > at_middle.value - at_high.value:
            return narrow(low, at_low, middle, at_middle)
        return narrow(middle, at_middle, high, at_high)

    @flow
    def whole(known: Thought[Stoppable]) -> Thought[Drop | None]:
        steps = len(known.value.steps)
        return narrow(0, right_from(0), steps, right_from(steps))

    return whole(trace)
