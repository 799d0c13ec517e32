"""The step at which a wrong solution leaves the right ones for good. It is found by counting, and is no refutation."""

from collections import Counter
from dataclasses import dataclass

from thoughtdag.analysis.thinking.quantities import rounded
from thoughtdag.analysis.thinking.results import SMALL, StepResult, Working
from thoughtdag.common.strings import counted, shorten

_EVERYDAY = frozenset({1, 100})


@dataclass(frozen=True, slots=True)
class Suspect:
    step: int
    reason: str
    """Such as "computes 26; 0 of the 3 right samples do"."""
    value: str | None = None
    """The result that turns off, if it is one."""
    counterpart: float | None = None
    """The size of the result that right solutions compute at that point."""


class RightSolutions:
    """The numbers of a problem's right samples, and of its worked reference."""

    def __init__(self) -> None:
        self.samples = 0
        self.has_reference = False
        self.computing: Counter[float] = Counter()
        """How many of the samples compute each result."""
        self.results: dict[float, StepResult] = {}
        self.stated: set[float] = set()
        """Every number that one of them brings in, by a calculation or not."""
        self.answers: set[float] = set()

    def add(self, working: Working, *, is_reference: bool = False) -> None:
        for result in working.results:
            self.results.setdefault(result.size, result)
        self.stated |= {value for value, step in working.first_stated.items() if step >= 0}
        self.answers |= {working.results[position].size for position in working.answers}
        if is_reference:
            self.has_reference = True
        else:
            self.samples += 1
            self.computing.update({result.size for result in working.results})

    def none_does(self) -> str:
        if not self.samples:
            return "the reference does not"
        said = "the right sample does not" if self.samples == 1 else f"0 of the {self.samples:,} right samples do"
        return f"{said}, nor does the reference" if self.has_reference else said

    def who_ends(self) -> str:
        if not self.samples:
            return "the reference ends"
        return f"{counted(self.samples, 'right sample')} {'ends' if self.samples == 1 else 'end'}"

    def who_computes(self, size: float) -> str:
        if not (count := self.computing[size]):
            return "the reference computes"
        if self.samples == 1:
            return "the right sample computes"
        return f"{counted(count, 'right sample')} {'computes' if count == 1 else 'compute'}"


def suspect_step(
    working: Working, right: RightSolutions, steps: int, *, is_thinking: bool = False, refuted: int | None = None
) -> Suspect | None:
    """Find the first number that no right solution has, and from which no right result is computed later.

    Args:
        working: The wrong solution's numbers.
        right: The solutions to count in.
        steps: How many steps it has.
        is_thinking: Thinking tries many things, so there only the results behind the answer count.
        refuted: The first step that is known to be false and to count. No other step is then suspected.

    Example:
        >>> from thoughtdag.analysis.thinking.results import working_of
        >>> right = RightSolutions()
        >>> right.add(working_of(["4 * 6 = 24, and 24 - 5 = 19."]))
        >>> suspect_step(working_of(["4 + 6 = 10.", "10 - 5 = 5."]), right, steps=2).reason
        'computes 10; the right sample does not. It computes 24: 4 * 6 = 24'
    """
    if not right.results:
        return None
    results, known = working.results, right.stated | right.results.keys()
    if refuted is not None:
        false = next((each for each in results if each.step == refuted and each.size not in right.results), None)
        return _computes(false, results, right) if false else None
    given = {value for value, step in working.first_stated.items() if step < 0}
    right_results = right.results.keys() - given
    # A small number may be a right result by chance, so to reach one does not show that the way there was sound.
    sound = working.behind(at for at, each in enumerate(results) if each.size in right_results and each.size > SMALL)
    candidates = working.behind(working.answers) if is_thinking else set(range(len(results)))
    astray = [results[at] for at in sorted(candidates - sound)]

    # A reply repeats its thinking, so the step is the one that first computes such a result.
    strays = {_likeness(result) for result in astray if result.size not in known}
    first = next((result for result in results if _likeness(result) in strays), None)
    found = [_computes(first, results, right)] if first else []
    excused = known | given | _EVERYDAY | {result.size for result in results}
    for operand in {each for result in astray for each in result.operands} - excused:
        is_a_percentage = rounded(100 * operand) in known or rounded(100 * operand) in given
        if not is_a_percentage and not (is_thinking and operand <= SMALL):
            found.append(Suspect(working.first_stated[operand], f"uses {operand:.12g}; {right.none_does()}"))
    if found:
        return min(found, key=lambda suspect: (suspect.step, suspect.value is None, suspect.reason))
    return None if is_thinking else _stops_short(working, right, steps)


def after_the_last_right_result(working: Working, right: RightSolutions) -> Suspect | None:
    """The result from which on a solution computes nothing that a right one does."""
    results = working.results
    last = max((at for at, each in enumerate(results) if each.size in right.results), default=-1)
    if not right.results or last + 1 == len(results):
        return None
    leaving = _likeness(results[last + 1])
    return _computes(next(each for each in results if _likeness(each) == leaving), results, right)


def _computes(result: StepResult, own: list[StepResult], right: RightSolutions) -> Suspect:
    reason = f"computes {result.text}; {right.none_does()}"
    had = {each.size for each in own if each.step <= result.step}
    operands = set(result.operands)

    def closeness(other: StepResult) -> tuple[int, int]:
        """One small number in common is chance."""
        common = operands.intersection(other.operands)
        return len(common) if len(common) > 1 or max(common, default=0) > SMALL else 0, right.computing[other.size]

    theirs = max((each for each in right.results.values() if each.size not in had), key=closeness, default=None)
    if theirs is None or not closeness(theirs)[0]:
        return Suspect(result.step, reason, result.text)
    is_alone = right.samples + right.has_reference == 1
    who = "It computes" if is_alone else right.who_computes(theirs.size).capitalize()
    instead = f"{who} {theirs.text}: {shorten(theirs.calculation, 100)}"
    return Suspect(result.step, f"{reason}. {instead}", result.text, theirs.size)


def _stops_short(working: Working, right: RightSolutions, steps: int) -> Suspect | None:
    """All that it computes is on a right road, but it does not go on to the end."""
    lacking = [right.results[size] for size in sorted(right.answers) if working.first_stated.get(size, -1) < 0]
    if not (working.results and lacking):
        return None
    last, end = working.results[-1], lacking[0]
    reason = f"stops at {last.text}; {right.who_computes(end.size)} {end.text}: {shorten(end.calculation, 100)}"
    return Suspect(min(last.step + 1, steps - 1), reason, counterpart=end.size)


def _likeness(result: StepResult) -> object:
    """What makes two results of one solution the same. For a small number, the value alone is not enough."""
    return result.value if result.size > SMALL else (result.value, frozenset(result.operands))
