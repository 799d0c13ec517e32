"""The answer alone, with no reasoning: the cheapest baseline."""

from dataclasses import replace

from thoughtdag.analysis.formats import read_reply
from thoughtdag.engine.flows.operators import generate
from thoughtdag.engine.flows.prompts import prompt
from thoughtdag.engine.flows.thoughts import Thought
from thoughtdag.graph import Trace


def read_answer(reply: str) -> Trace:
    trace = read_reply(reply)
    return replace(trace, answer=trace.answer or reply.strip())


@prompt(Trace, parse=read_answer, temperature=0.5)
def answer(problem: str) -> str:
    return f"{problem}\nReply with the answer only, and no working."


def direct(problem: Thought[str]) -> Thought[Trace]:
    return generate(answer, problem).first()
