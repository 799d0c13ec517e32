"""The prompts for a draft solution, one for each kind of mathematical problem, and how a draft is read."""

from collections.abc import Callable
from dataclasses import replace

from thoughtdag.analysis.formats import read_reply
from thoughtdag.analysis.graders import find_answer
from thoughtdag.engine.flows.prompts import Prompt, prompt
from thoughtdag.graph import Trace
from thoughtdag.strategies.problem_kinds import ProblemKind
from thoughtdag.strategies.step_parents import linked

# The examples are short, since the embedded model reads a prompt only twice as fast as it writes. With a single one
# it drifts out of their form, and with labels in place of sentences it loops.
_WORD_PROBLEMS = (
    (
        "A baker makes 6 trays of 12 rolls, keeps 8 and sells the rest in bags of 4. How many bags does she sell?",
        "She makes 6 * 12 = 72 rolls.\nShe has 72 - 8 = 64 to sell.\nThat is 64 / 4 = 16 bags.\nThe answer is 16.",
    ),
    (
        "Omar has 30 stamps. Lena has 5 fewer than twice as many. How many do they have together?",
        "Twice Omar's is 2 * 30 = 60.\nLena has 60 - 5 = 55.\nTogether they have 30 + 55 = 85.\nThe answer is 85.",
    ),
)
_EQUATION = (
    "Solve 3(x - 2) = x + 10.",
    "Expanding gives 3x - 6 = x + 10.\nSubtracting x gives 2x - 6 = 10.\nAdding 6 gives 2x = 16.\nSo x = 8.\n"
    "The answer is 8.",
)
_WITH_OPTIONS = (
    "A coat costs $80 and is sold at 15% off. What is its price?\nA. 12\nB. 65\nC. 68\nD. 92",
    "The discount is 80 * 0.15 = 12.\nThe price is 80 - 12 = 68.\nThe answer is C. 68",
)


def work_out(problem: str) -> str:
    return problem


def read_solution(reply: str) -> Trace:
    draft = read_reply(reply)
    if errors := [finding.message for finding in draft.findings if finding.severity == "error"]:
        raise ValueError(errors[0])
    if find_answer(reply) is None and draft.answer in (None, reply.strip()):
        raise ValueError("it states no answer")
    return draft


def read_calculations(reply: str) -> Trace:
    return linked(read_solution(reply))


def _drafting(line: str, parse: Callable[[str], Trace], *examples: tuple[str, str]) -> Prompt[Trace, str]:
    system = f'Solve the problem with one {line} in each line. End with "The answer is".'
    return prompt(Trace, parse=parse, system=system, examples=examples, examples_if_thinking=False, temperature=0.5)(
        work_out
    )


_PROMPTS = {
    "arithmetic": _drafting("calculation", read_calculations, *_WORD_PROBLEMS),
    "algebra": _drafting("equation", read_solution, _EQUATION),  # each follows from the last, whatever numbers it has
    "choice": _drafting("calculation", read_calculations, _WITH_OPTIONS),
}


def draft_prompt(kind: ProblemKind, examples: bool = True) -> Prompt[Trace, str] | None:
    """None for prose, which has no form to keep to."""
    found = _PROMPTS.get(kind)
    return found if examples or found is None else replace(found, examples=())
