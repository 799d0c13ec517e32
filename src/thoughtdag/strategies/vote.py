"""Self-consistency: the commonest answer among several chains of thought."""

from thoughtdag.engine.flows.thoughts import Thought
from thoughtdag.graph import Trace
from thoughtdag.strategies.agreement import answer_of, same_answer, with_problem
from thoughtdag.strategies.cot import chains


def vote(problem: Thought[str], *, n: int = 5, examples: bool = False) -> Thought[Trace]:
    """With `examples`, the chains are the drafts that `checked` would get."""
    drawn = chains(problem, n, examples).for_each(lambda chain: chain.map(with_problem, problem))
    return drawn.vote(answer_of, same=same_answer)
