"""Self-consistency: the commonest answer among several chains of thought."""

from thoughtdag.flows.operators import generate
from thoughtdag.flows.thoughts import Thought
from thoughtdag.graph import Trace
from thoughtdag.strategies.agreement import answer_of, same_answer, with_problem
from thoughtdag.strategies.cot import think


def vote(problem: Thought[str], *, n: int = 5) -> Thought[Trace]:
    chains = generate(think, problem, n=n).for_each(lambda chain: chain.map(with_problem, problem))
    return chains.vote(answer_of, same=same_answer)
