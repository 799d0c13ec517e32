"""Segmentation of thinking into episodes: attempts, checks and changes of approach."""

import bisect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypeAlias

from thoughtdag.errors import InputError
from thoughtdag.thinking.candidates import CandidateAnswer
from thoughtdag.thinking.kinds import Kind
from thoughtdag.thinking.titles import title_of
from thoughtdag.thinking.turn_words import Turn, turn_of

EpisodeKind: TypeAlias = Literal["opening", "attempt", "check", "change", "closing"]

SHORTEST = 3
"""The fewest steps from one turn to the next."""
MOST = 36
"""A long trace has at most about so many turns, which keeps its outline short."""
LONGEST_CHECK = 20
"""The most steps of a check that interrupts the work."""

_VALUE = re.compile(r"[=≈] ?([^=≈\n,;，。]{3,60}?)(?=[=≈\n,;，。]|\.(?!\d)| [a-z]{2}|\Z)")
_LONG_NUMBER = re.compile(r"\d[\d,]+[1-9]")


@dataclass(frozen=True, slots=True)
class Episode:
    """Steps in a row that serve one purpose."""

    kind: EpisodeKind
    """An attempt begins or resumes the work. A change is an attempt by another approach."""
    first: int
    last: int
    abandoned: bool
    """The thinking turned to another approach, and shows no sign of using this one."""
    title: str


def episodes_of(steps: Sequence[str], kinds: Sequence[Kind], candidates: Sequence[CandidateAnswer]) -> list[Episode]:
    """An outline that covers the steps in order, with no gap.

    Args:
        steps: The steps of the thinking.
        kinds: From `kinds_of`.
        candidates: From `candidates_of`.

    Example:
        >>> steps = ["Add the areas. ", "4 + 8 = 12. ", "The answer is 12. ", "Verify by subtraction. ", "12 - 8 = 4."]
        >>> kinds = ["planning", "reasoning", "conclusion", "planning", "reasoning"]
        >>> answers = [CandidateAnswer(2, "12")]
        >>> [(each.kind, each.first, each.title) for each in episodes_of(steps, kinds, answers)]
        [('attempt', 0, 'Add the areas'), ('check', 3, 'Verify by subtraction')]
    """
    if len(steps) != len(kinds):
        raise InputError(f"There are {len(steps)} steps and {len(kinds)} kinds. Give one kind for each step.")
    if not steps:
        return []
    turns = [*map(turn_of, steps, kinds)]
    starts = _starts(steps, kinds, turns, candidates)
    spans = [(starts[first], range(first, end)) for first, end in pairwise([*sorted(starts), len(steps)])]
    abandoned = _abandoned(steps, turns, candidates, spans)
    return [
        Episode(
            kind,
            span[0],
            span[-1],
            span in abandoned,
            title_of(steps[span.start : span.stop], kinds[span.start : span.stop]),
        )
        for kind, span in spans
    ]


def _starts(
    steps: Sequence[str], kinds: Sequence[Kind], turns: Sequence[Turn | None], candidates: Sequence[CandidateAnswer]
) -> dict[int, EpisodeKind]:
    """The first step and the kind of each episode."""
    shortest = max(SHORTEST, len(steps) // MOST)
    settled = _settled(candidates, len(steps))
    work = _start_of_work(kinds)
    closing = _start_of_closing(kinds, candidates, settled)
    starts: dict[int, EpisodeKind] = {0: "opening"}
    starts[work] = "attempt"
    taken = [work]
    for _, step, kind, room in sorted(_boundaries(steps, kinds, turns, settled, shortest)):
        place = bisect.bisect(taken, step)
        neighbours = taken[max(0, place - 1) : place + 1]
        if work < step < closing - 1 and all(abs(step - other) >= room for other in neighbours):
            taken.insert(place, step)
            starts[step] = kind
    for start, end in pairwise([*taken, closing]):
        # Before there is an answer, a check is an interruption, and the work goes on after it.
        if starts[start] == "check" and start < settled:
            resumed = _end_of_check(steps, kinds, turns, start)
            if resumed <= min(end - SHORTEST, settled):
                starts[resumed] = "attempt"
    if work < closing < len(steps):
        starts[closing] = "closing"
    return starts


def _boundaries(
    steps: Sequence[str], kinds: Sequence[Kind], turns: Sequence[Turn | None], settled: int, shortest: int
) -> Iterator[tuple[int, int, EpisodeKind, int]]:
    """The rank, step and kind of each possible start, and the room that it needs on either side. Low ranks go first."""
    checked = False
    passages = set()
    for step, turn in enumerate(turns):
        # A loop stays one episode.
        if turn in (None, "impasse") or (passage := tuple(steps[step : step + SHORTEST])) in passages:
            continue
        passages.add(passage)
        opens_paragraph = not steps[step - 1].endswith((" ", "。"))
        if step > settled:
            # Whatever follows the last answer, by any approach, only tests it.
            if turn in ("check", "change") or (turn != "onward" and opens_paragraph):
                rank = 0 if not checked else 2 if turn in ("check", "change") else 4
                yield rank, step, "check", 1 if not checked else shortest if rank == 2 else 3 * shortest
                checked = True
        elif turn == "check":
            if _end_of_check(steps, kinds, turns, step) - step >= max(SHORTEST, shortest // 2):
                yield 3, step, "check", shortest
        elif turn == "change" or (turn == "alternative" and "impasse" in turns[max(0, step - 3) : step]):
            yield 1, step, "change", shortest
        elif turn == "alternative" and opens_paragraph and kinds[step] == "planning":
            yield 4, step, "change", 2 * shortest
        elif turn == "onward" and kinds[step] == "planning":
            yield 5, step, "attempt", max(2 * shortest, LONGEST_CHECK)


def _settled(candidates: Sequence[CandidateAnswer], count: int) -> int:
    """The step at which the last answer was first reached, or the last step."""
    return next((each.step for each in candidates if each.answer == candidates[-1].answer), count - 1)


def _start_of_work(kinds: Sequence[Kind]) -> int:
    """After the steps that restate the problem, if there are a few."""
    first = next((step for step, kind in enumerate(kinds) if kind in ("reasoning", "fact", "example", "conclusion")), 0)
    restated = [step for step in range(first) if kinds[step] == "restatement"]
    return restated[-1] + 1 if len(restated) > 1 else 0


def _start_of_closing(kinds: Sequence[Kind], candidates: Sequence[CandidateAnswer], settled: int) -> int:
    """The last steps, where they only give again an answer that was reached before."""
    start = len(kinds)
    answers = {each.step for each in candidates if each.step > settled + SHORTEST}
    for step in range(len(kinds) - 1, settled, -1):
        if step in answers:
            start = step
        elif start - step > 2:
            break
    return start


def _end_of_check(steps: Sequence[str], kinds: Sequence[Kind], turns: Sequence[Turn | None], start: int) -> int:
    """The first step that moves on, or follows a verdict. Failing that, the first that plans something else."""
    span = range(start + 2, min(start + LONGEST_CHECK, len(steps)))
    for step in span:
        after_verdict = kinds[step - 1] == "reflection" and steps[step - 1].endswith("\n") and turns[step - 1] is None
        if turns[step] in ("onward", "change") or (
            after_verdict and turns[step] is None and kinds[step] != "reflection"
        ):
            return step
    return next((step for step in span[2:] if kinds[step] == "planning" and turns[step] != "check"), span.stop)


def _abandoned(
    steps: Sequence[str],
    turns: Sequence[Turn | None],
    candidates: Sequence[CandidateAnswer],
    spans: Sequence[tuple[EpisodeKind, range]],
) -> set[range]:
    """Attempts that a change follows, and whose values do not return.

    Models often call a calculation messy and then use it, so words alone do not decide.
    """
    attempts = [(kind, span) for kind, span in spans if kind in ("attempt", "change")]
    left = [(span, after.start) for (_, span), (kind, after) in pairwise(attempts) if kind == "change"]
    if not left:
        return set()
    values = [*map(_values, steps)]
    last_use = {value: step for step, found in enumerate(values) for value in found}
    answered = {each.step: each.answer for each in candidates}
    abandoned, seen, done = set(), set[str](), 0
    for span, change in left:
        seen.update(*values[done : span.start])
        done = span.start
        own = set[str]().union(*values[span.start : span.stop]) - seen
        reused = sum(last_use[value] >= change for value in own)
        answers = {answered[step] for step in span if step in answered}
        gave_up = "impasse" in turns[max(span.start, change - 4) : change + 1] or bool(answers)
        unused = reused <= len(own) // 4 if gave_up else len(own) >= 5 and not reused
        latest = own & set[str]().union(*values[max(span.start, span.stop - 6) : span.stop])
        goes_on = any(latest & found for found in values[change : change + LONGEST_CHECK])
        if unused and not goes_on and not (answers and candidates[-1].answer in answers):
            abandoned.add(span)
    return abandoned


def _values(step: str) -> set[str]:
    """The right sides of its equations, and its longer numbers."""
    if "=" not in step:
        return set()
    return {value.replace(" ", "") for value in _VALUE.findall(step)}.union(_LONG_NUMBER.findall(step))
