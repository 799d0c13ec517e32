"""Graph of Thoughts (Besta et al., 2024): several approaches, scored, aggregated and refined."""

from thoughtdag.analysis.audits import audit_trace
from thoughtdag.analysis.formats import read_reply
from thoughtdag.engine.flows.operators import aggregate, gather, generate, given, refine
from thoughtdag.engine.flows.prompts import prompt
from thoughtdag.engine.flows.thoughts import Thought
from thoughtdag.graph import Trace
from thoughtdag.strategies.agreement import support
from thoughtdag.strategies.cot import ENDING

APPROACHES = (
    "Work forward from what is given.",
    "Say what is asked for, and work out each thing that it needs.",
    "Name the unknowns, write equations, and solve them.",
)


def text_of(trace: Trace) -> str:
    return "\n".join(step.text for step in trace.steps().values())


@prompt(Trace, parse=read_reply, temperature=0.5)
def attempt(problem: str, approach: str) -> str:
    return f"{problem}\n{approach} {ENDING}"


@prompt(Trace, parse=read_reply, temperature=0.5)
def combine(problem: str, attempts: list[Trace]) -> str:
    shown = "".join(f"Attempt {n}:\n{text_of(trace)}\n\n" for n, trace in enumerate(attempts, 1))
    return f"Problem: {problem}\n\n{shown}Write one right solution from the sound parts of these. {ENDING}"


@prompt(Trace, parse=read_reply, temperature=0.5)
def improve(draft: Trace, problem: str) -> str:
    faults = " ".join(f"{each.message}." for each in audit_trace(draft).findings if each.severity == "error")
    return f"Problem: {problem}\n\nAttempt:\n{text_of(draft)}\n\n{faults} Write it again, corrected. {ENDING}"


def soundness(trace: Trace) -> float:
    """Zero for a solution with an answer and no refuted step."""
    return -len(audit_trace(trace).refuted) - (10 if trace.answer is None else 0)


def merit(trace: Trace, peers: list[Trace]) -> float:
    return soundness(trace) + support(trace, peers) / len(peers)


def graph(problem: Thought[str], *, n: int = 1, merges: int = 2, refinements: int = 2) -> Thought[Trace]:
    attempts = gather(*(generate(attempt, problem, given(approach), n=n) for approach in APPROACHES), skip_lost=True)
    merged = aggregate(combine, problem, attempts.score(merit, attempts).keep_best(2), n=merges)
    everything = gather(merged, attempts, skip_lost=True)
    best = everything.score(merit, everything).keep_best()
    return refine(improve, best, problem, n=refinements).score(soundness).keep_best(enough=0)
