"""Segmentation of thinking into episodes: attempts, checks and changes of approach."""

import bisect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypeAlias

from thoughtdag.analysis.thinking.candidates import CandidateAnswer
from thoughtdag.analysis.thinking.fitted.chinese import glossed
from thoughtdag.analysis.thinking.kinds import Kind
from thoughtdag.analysis.thinking.titles import title_of
from thoughtdag.errors import InputError

TurnKind: TypeAlias = Literal["check", "change", "alternative", "doubt", "impasse", "onward"]
"""An alternative may be only a passing thought, and a doubt may lead to a check. A change is announced as one."""

_READ = 200
_WAY = r"(?:approach|way|method|strategy|idea|angle|route|tack|perspective|thought|attempt|possibility|plan)"
# These three open with a space, which is found several times faster than the edge of a word.
_CHECK = re.compile(
    r" (?:double[- ]?check|cross[- ]?(?:check|verify)|sanity|re-?(?:check|verify|examine|calculate|compute|count)"
    r"|to be (?:sure|safe|thorough|certain)|make sure (?:that )?(?:i|we|there|this|that|it)\b"
    r"|just to (?:check|confirm|make sure)"
    r"|(?:verify|confirm|verification|validate)\b|check(?:ing)?\b(?! *:? *(?:for|which|the next|case)\b)"
    r"|(?:go|run) (?:through|over) .{0,30}again|did i (?:miss|make))"
)
_CHANGE = re.compile(
    rf" (?:(?:another|different|alternative|alternate|better|simpler|easier|smarter|new) (?:\w+ )?{_WAY}"
    r"|start(?:ing)? (?:over|again|afresh)|from scratch|step back|differently|rethink|revisit|reconsider"
    r"|try something else|try again)"
)
_ALTERNATIVE = re.compile(r"\W*+(?:(?:but|or|wait|hmm|so)\W+)*(?:alternatively|instead\b|or (?:maybe|perhaps)|back to)")
_METHOD = re.compile(
    r"\b(?:us(?:e|ing)|try|consider|think|let|apply|express|substitut|parametri|model|set up|look|write|work)"
)
_DOUBT = r"\W*+(?:(?:but|however|hmm)\W+)?(?:wait|hold on|hang on)|\W*+(?:but|however)\W+(?:is|are|could|what if)\b"
_IMPASSE = re.compile(
    r" (?:complicated|messy|too (?:complex|hard|tedious|difficult|involved|time)|tedious|stuck|dead end"
    r"|in circles|nowhere"
    r"|(?:not|\w+n't) (?:seem to |really )?(?:work|help|lead|useful|right\b)|not sure how|(?:is|was"
    r"|be) (?:wrong|incorrect|flawed))"
)
_ONWARD = r"\W*+(?:(?:so|okay|ok|alright|good|great)\W+)?(?:now|next|moving on|finally|anyway|continuing|proceeding)\b"
_OPENING = re.compile(f"(?P<alternative>{_ALTERNATIVE.pattern})|{_DOUBT}|(?P<onward>{_ONWARD})")
EpisodeKind: TypeAlias = Literal["opening", "attempt", "check", "change", "closing", "loop"]

SHORTEST = 3
"""The fewest steps from one turn to the next."""
MOST = 36
"""A long trace has at most about so many turns, which keeps its outline short."""
LONGEST_CHECK = 20
"""The most steps of a check that interrupts the work."""


@dataclass(frozen=True, slots=True)
class Episode:
    """Steps in a row that serve one purpose."""

    kind: EpisodeKind
    """An attempt begins or resumes the work. A change is an attempt by another approach."""
    first: int
    last: int
    title: str


def episodes_of(
    steps: Sequence[str], kinds: Sequence[Kind], candidates: Sequence[CandidateAnswer], loop: int | None = None
) -> list[Episode]:
    """An outline that covers the steps in order, with no gap.

    Args:
        steps: The steps of the thinking.
        kinds: From `kinds_of`.
        candidates: From `candidates_of`.
        loop: The step from which the thinking only repeats itself, if it does. The rest is then one episode.

    Example:
        >>> steps = ["Add the areas. ", "4 + 8 = 12. ", "The answer is 12. ", "Verify by subtraction. ", "12 - 8 = 4."]
        >>> kinds = ["planning", "reasoning", "conclusion", "planning", "reasoning"]
        >>> answers = [CandidateAnswer(2, "12")]
        >>> [(each.kind, each.first, each.title) for each in episodes_of(steps, kinds, answers)]
        [('attempt', 0, 'Add the areas'), ('check', 3, 'Verify by subtraction')]
    """
    if len(steps) != len(kinds):
        raise InputError(f"There are {len(steps)} steps and {len(kinds)} kinds. Give one kind for each step.")
    end = len(steps) if loop is None else loop
    starts = _starts(steps[:end], kinds[:end], [each for each in candidates if each.step < end]) if end else {}
    if end < len(steps):
        starts[end] = "loop"
    return [
        Episode(starts[first], first, after - 1, title_of(steps[first:after], kinds[first:after]))
        for first, after in pairwise([*sorted(starts), len(steps)])
    ]


def _starts(
    steps: Sequence[str], kinds: Sequence[Kind], candidates: Sequence[CandidateAnswer]
) -> dict[int, EpisodeKind]:
    """The first step and the kind of each episode."""
    turns = [*map(turn_of, steps, kinds)]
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
    steps: Sequence[str], kinds: Sequence[Kind], turns: Sequence[TurnKind | None], settled: int, shortest: int
) -> Iterator[tuple[int, int, EpisodeKind, int]]:
    """The rank, step and kind of each possible start, and the room that it needs on either side. Low ranks go first."""
    passages = set()
    for step, turn in enumerate(turns):
        # A passage that is repeated starts no new episode.
        if turn in (None, "impasse") or (passage := tuple(steps[step : step + SHORTEST])) in passages:
            continue
        passages.add(passage)
        opens_paragraph = not steps[step - 1].endswith((" ", "。"))
        if turn == "check" and step > settled:
            yield 2, step, "check", shortest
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
    """The step at which the last answer was first written, or the last step."""
    return next((each.step for each in candidates if each.answer == candidates[-1].answer), count - 1)


def _start_of_work(kinds: Sequence[Kind]) -> int:
    """After the steps that restate the problem, if there are a few."""
    first = next((step for step, kind in enumerate(kinds) if kind in ("reasoning", "fact", "example", "conclusion")), 0)
    restated = [step for step in range(first) if kinds[step] == "restatement"]
    return restated[-1] + 1 if len(restated) > 1 else 0


def _start_of_closing(kinds: Sequence[Kind], candidates: Sequence[CandidateAnswer], settled: int) -> int:
    """The last steps, where they only give again an answer that was written before."""
    start = len(kinds)
    answers = {each.step for each in candidates if each.step > settled + SHORTEST}
    for step in range(len(kinds) - 1, settled, -1):
        if step in answers:
            start = step
        elif start - step > 2:
            break
    return start


def _end_of_check(steps: Sequence[str], kinds: Sequence[Kind], turns: Sequence[TurnKind | None], start: int) -> int:
    """The first step that moves on, or follows a verdict. Failing that, the first that plans something else."""
    span = range(start + 2, min(start + LONGEST_CHECK, len(steps)))
    for step in span:
        after_verdict = kinds[step - 1] == "reflection" and steps[step - 1].endswith("\n") and turns[step - 1] is None
        if turns[step] in ("onward", "change") or (
            after_verdict and turns[step] is None and kinds[step] != "reflection"
        ):
            return step
    return next((step for step in span[2:] if kinds[step] == "planning" and turns[step] != "check"), span.stop)


def turn_of(step: str, kind: Kind) -> TurnKind | None:
    """The turn that the step's opening announces, if any. A check, change or impasse needs a plan or reflection.

    Example:
        >>> turn_of("Let me double-check that sum.", "planning")
        'check'
    """
    text = " " + glossed(step[:_READ]).lower().replace("’", "'").replace("*", " ")
    if kind in ("planning", "reflection"):
        if kind == "planning" and _CHECK.search(text):
            return "check"
        if _CHANGE.search(text):
            return "change"
        if _IMPASSE.search(text) and not _ALTERNATIVE.match(text):
            return "impasse"
    if not (opening := _OPENING.match(text)):
        return None
    if opening["alternative"] and _METHOD.search(text):
        return "alternative"
    return "onward" if opening["onward"] else "doubt"
