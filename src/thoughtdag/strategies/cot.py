"""One chain of thought in plain text: the baseline."""

from thoughtdag.analysis.formats import read_reply
from thoughtdag.engine.flows.operators import flow, generate
from thoughtdag.engine.flows.prompts import prompt
from thoughtdag.engine.flows.thoughts import Pool, Thought
from thoughtdag.graph import Trace
from thoughtdag.strategies.drafts import draft_prompt
from thoughtdag.strategies.problem_kinds import kind_of_problem

ENDING = 'Think step by step, and end with "The answer is" and the answer.'


@prompt(Trace, parse=read_reply, temperature=0.5)
def think(problem: str) -> str:
    return f"{problem}\n{ENDING}"


def cot(problem: Thought[str], *, examples: bool = False) -> Thought[Trace]:
    """With `examples`, it is asked as `checked` asks, so that the two differ by the checking alone."""
    return chains(problem, 1, examples).first()


def chains(problem: Thought[str], n: int, examples: bool) -> Pool[Trace]:
    return drafts(problem, n).each() if examples else generate(think, problem, n=n)


@flow
def drafts(problem: Thought[str], n: int) -> Thought[list[Trace]]:
    return generate(draft_prompt(kind_of_problem(problem.value)) or think, problem, n=n)
