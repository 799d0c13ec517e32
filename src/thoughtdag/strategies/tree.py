"""Tree of Thoughts (Yao et al., 2023): a beam over scored partial solutions, with backtracking."""

from dataclasses import dataclass, replace
from functools import partial

from thoughtdag.analysis.formats.plain import read_steps
from thoughtdag.analysis.formats.trace_answers import answered
from thoughtdag.engine.flows.operators import flow, gather, generate, given
from thoughtdag.engine.flows.prompts import prompt
from thoughtdag.engine.flows.thoughts import Pool, Thought
from thoughtdag.graph import Trace
from thoughtdag.strategies.authors import node_of, with_authors
from thoughtdag.strategies.stepwise import concludes, one_step, rating, refutation, so_far

HOPELESS = 3
"""A path rated below this, out of ten, is a dead end."""


@dataclass(frozen=True)
class Path:
    problem: str
    steps: tuple[str, ...] = ()
    rating: float = 5
    replies: tuple[str, ...] = ()
    """The node that wrote each step."""


@prompt(str, parse=one_step, temperature=0.8)
def propose(path: Path) -> str:
    return (
        f"{so_far(path.problem, path.steps)}\n\nWrite only the next step, in one line. "
        'If nothing is left to work out, write "The answer is" and the answer.'
    )


@prompt(float, parse=rating, temperature=0.3, tries=2)
def rate(path: Path) -> str:
    return f"{so_far(path.problem, path.steps)}\n\nAre these steps right? Reply with one number, from 0 (no) to 10."


@prompt(str, parse=one_step, temperature=0.3)
def conclude(path: Path) -> str:
    return f'{so_far(path.problem, path.steps)}\n\nReply with "The answer is" and the answer, in one line.'


def tree(problem: Thought[str], *, branches: int = 3, beam: int = 2, rounds: int = 8) -> Thought[Trace]:
    @flow
    def search(found: Pool[Path], reserve: list[Thought[Path]], best: Thought[Path], left: int) -> Thought[Path]:
        alive = sorted((path for path in found if path.value.rating >= HOPELESS), key=lambda path: -path.value.rating)
        # With no live path at this level, the ones passed over earlier take its place: that is the backtracking.
        ranked = alive + reserve
        best = ranked[0] if ranked else best
        if is_whole(best.value):
            return best
        if not ranked or not left:
            return extend(best, generate(conclude, best).first())
        following = [gather(path) if is_whole(path.value) else expand(path, branches) for path in ranked[:beam]]
        return search(gather(*following, skip_lost=True), ranked[beam:], best, left - 1)

    start = problem.map(Path)
    return search(gather(start), [], start, rounds).map(as_trace)


def expand(path: Thought[Path], branches: int) -> Pool[Path]:
    def rated(longer: Thought[Path]) -> Thought[Path]:
        return longer.map(with_rating, gather(generate(rate, longer), given(5.0)).first())

    steps = distinct(generate(propose, path, n=branches)).each()
    return steps.for_each(lambda step: extend(path, step)).validate(holds).for_each(rated)


@flow
def distinct(steps: Pool[str]) -> Thought[list[str]]:
    firsts: dict[str, Thought[str]] = {}
    for step in steps:
        firsts.setdefault(step.value, step)
    return gather(*firsts.values())


@flow
def extend(path: Thought[Path], step: Thought[str]) -> Thought[Path]:
    return path.map(partial(extended, reply=node_of(step)), step)


def extended(path: Path, step: str, reply: str) -> Path:
    return replace(path, steps=(*path.steps, step), replies=(*path.replies, reply))


def with_rating(path: Path, rating: float) -> Path:
    return replace(path, rating=rating)


def holds(path: Path) -> bool:
    return not refutation(path.steps, path.problem)


def is_whole(path: Path) -> bool:
    return bool(path.steps) and concludes(path.steps[-1])


def as_trace(path: Path) -> Trace:
    trace = answered(read_steps(list(path.steps)))
    return with_authors(trace, dict(zip(trace.steps(), path.replies, strict=True)))
