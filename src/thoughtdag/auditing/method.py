"""`Method`, the configuration of an audit: its grader, checks and analyses, and whether thinking is examined."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from thoughtdag.auditing.analyses import ANALYSES, Analysis, AnalysisChoice, find_analysis
from thoughtdag.auditing.checks import CRITIC, MATH, NONE, Check, CheckChoice, find_check
from thoughtdag.auditing.outcomes import LOG
from thoughtdag.errors import InputError
from thoughtdag.graders import Grader, GraderChoice, find_grader
from thoughtdag.graph import Json
from thoughtdag.strings import counted

if TYPE_CHECKING:
    from thoughtdag.models import ModelChoice
    from thoughtdag.runtime.runs import Run
    from thoughtdag.runtime.settings import Settings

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
    runs: "tuple[Run, ...]" = ()
    """Where the calls to a model are recorded, while the method is open."""

    def __post_init__(self) -> None:
        for name in ("checks", "analyses"):
            given = getattr(self, name)
            object.__setattr__(
                self, name, (given,) if isinstance(given, str) or callable(given) else tuple(given or ())
            )
        # A wrong name stops the work before it starts.
        if not self.grades_by_model:
            self.found_grader  # noqa: B018
        if not self._critic:
            self.found_checks  # noqa: B018
        self.found_analyses  # noqa: B018

    @property
    def grades_by_model(self) -> bool:
        return _asks(self.grader, _MODEL)

    @property
    def asks_a_model(self) -> bool:
        return self.grades_by_model or bool(self._critic) or any(map(_is_prompt, self.found_analyses.values()))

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
        return Method(checks=[each for each in self.checks if not _asks(each, CRITIC)], thinking=False)

    @contextlib.contextmanager
    def opened(
        self, settings: "Settings", title: str, identity: Json, critic: "ModelChoice" = None
    ) -> Iterator["Method"]:
        """The method with all that asks a model started, each in a run that `title` and `identity` name."""
        if not self.asks_a_model:
            yield self
            return
        from anyio.from_thread import start_blocking_portal

        from thoughtdag.auditing.critic import Critic
        from thoughtdag.auditing.model_grader import ModelGrader
        from thoughtdag.auditing.questions import Question
        from thoughtdag.runtime.runs import open_run

        with contextlib.ExitStack() as stack:
            portal, runs = stack.enter_context(start_blocking_portal()), list["Run"]()

            def run(kind: str, model: "ModelChoice") -> "Run":
                own = replace(settings, model=model or settings.model)
                opening = portal.wrap_async_context_manager(open_run(kind, title, identity, own))
                runs.append(stack.enter_context(opening))
                return runs[-1]

            grader, asker = self.grader, None
            if self._critic:
                asker = Critic(run("audit", critic or self._critic.partition(":")[2]), portal)
            if self.grades_by_model:
                grader = ModelGrader(run("grade", str(grader).partition(":")[2]), portal)
            checks = [each for each in self.checks if not _asks(each, CRITIC)]
            analyses: list[Any] = list(self.found_analyses.values())
            if any(map(_is_prompt, analyses)):
                asking = run("analysis", None)
                analyses = [Question(each, asking, portal) if _is_prompt(each) else each for each in analyses]
            yield Method(grader, [*checks, *filter(None, [asker])], self.thinking, analyses, tuple(runs))
            if asker and asker.unanswered:
                settings.listener.notice(f"The critic gave no usable opinion of {counted(asker.unanswered, 'step')}.")

    @property
    def _critic(self) -> str:
        return next((str(each) for each in self.checks if _asks(each, CRITIC)), "")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Method, (self.grader, self.checks, self.thinking, self.analyses)


def _asks(choice: object, name: str) -> bool:
    """Whether a choice is `name`, alone or with a model, as in `critic` and `critic:openai:NAME`."""
    return isinstance(choice, str) and choice.partition(":")[0] == name


def _is_prompt(analysis: object) -> bool:
    return hasattr(analysis, "render") and hasattr(analysis, "request")
