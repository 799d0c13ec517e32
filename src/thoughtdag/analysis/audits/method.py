"""`Method`, the configuration of an audit: its grader, checks and analyses, and whether thinking is examined."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from thoughtdag.analysis.audits.analyses import ANALYSES, Analysis, AnalysisChoice, find_analysis
from thoughtdag.analysis.audits.checks import CRITIC, MATH, NONE, Check, CheckChoice, find_check
from thoughtdag.analysis.audits.outcomes import LOG
from thoughtdag.analysis.graders import Grader, GraderChoice, find_grader
from thoughtdag.errors import InputError

_MODEL = "model"


@dataclass(frozen=True)
class Method:
    """The grader and checks of an audit. If they are names, not functions, it can be sent to a worker process."""

    grader: GraderChoice = "auto"
    checks: Sequence[CheckChoice] = ()
    """Run after the check of mathematics. "none" drops that, and any listed before it."""
    thinking: bool = True
    """Whether to look inside the thinking."""
    analyses: Sequence[AnalysisChoice] = ()
    at_once: int = 0
    """How many traces to audit at a time, where the time goes on waiting for a model."""

    def __post_init__(self) -> None:
        for name in ("checks", "analyses"):
            given = getattr(self, name)
            object.__setattr__(
                self, name, (given,) if isinstance(given, str) or callable(given) else tuple(given or ())
            )
        # A wrong name stops the work before it starts.
        if not self.grades_by_model:
            self.found_grader  # noqa: B018
        if not self.critic:
            self.found_checks  # noqa: B018
        self.found_analyses  # noqa: B018

    @property
    def grades_by_model(self) -> bool:
        return asks(self.grader, _MODEL)

    @property
    def asks_a_model(self) -> bool:
        return self.grades_by_model or bool(self.critic) or any(map(is_prompt, self.found_analyses.values()))

    @property
    def can_be_sent(self) -> bool:
        return all(isinstance(each, str) for each in (self.grader, *self.checks, *self.analyses))

    @functools.cached_property
    def found_grader(self) -> Grader:
        if self.grades_by_model:
            raise InputError("A model cannot be the grader here. Use it in audit, compare, eval or Reward.")
        return find_grader("auto" if self.grader == LOG else self.grader)

    @functools.cached_property
    def found_checks(self) -> dict[str, Check]:
        found: dict[str, Check] = {}
        for choice in (MATH, *self.checks):
            if choice == NONE:
                found.clear()
                continue
            name, check = find_check(choice)
            is_taken = found.get(name, check) is not check  # as for two lambdas
            found[f"{name} {len(found) + 1}" if is_taken else name] = check
        return found

    @functools.cached_property
    def found_analyses(self) -> dict[str, Analysis]:
        found = dict(ANALYSES)
        for name, analysis in map(find_analysis, self.analyses):
            is_taken = found.get(name, analysis) is not analysis
            found[f"{name} {len(found) + 1}" if is_taken else name] = analysis
        return found

    def without_a_model(self) -> "Method":
        """With only the checks that can refute a step. A critic gives opinions."""
        return Method(checks=[each for each in self.checks if not asks(each, CRITIC)], thinking=False)

    @property
    def critic(self) -> str:
        return next((str(each) for each in self.checks if asks(each, CRITIC)), "")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Method, (self.grader, self.checks, self.thinking, self.analyses)


def asks(choice: object, name: str) -> bool:
    """Whether a choice is `name`, alone or with a model, as in `critic` and `critic:openai:NAME`."""
    return isinstance(choice, str) and choice.partition(":")[0] == name


def is_prompt(analysis: object) -> bool:
    return hasattr(analysis, "render") and hasattr(analysis, "request")
