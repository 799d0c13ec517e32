"""Start the parts of an audit that ask a model: its grader, its critic and its questions. Each becomes a callable."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from thoughtdag.analysis.audits.checks import CRITIC
from thoughtdag.analysis.audits.method import Method, asks, is_prompt
from thoughtdag.common.strings import counted
from thoughtdag.engine.models import ModelChoice
from thoughtdag.engine.runtime.runs import Run, open_run
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.graph import Json


@contextlib.contextmanager
def models_started(
    method: Method, settings: Settings, title: str, identity: Json, critic: ModelChoice = None
) -> Iterator[tuple[Method, list[Run]]]:
    """The method with its models started, and the runs that record their calls. `title` and `identity` name those."""
    runs: list[Run] = []
    if not method.asks_a_model:
        yield method, runs
        return
    from anyio.from_thread import start_blocking_portal

    from thoughtdag.auditing.critic import Critic
    from thoughtdag.auditing.model_grader import ModelGrader
    from thoughtdag.auditing.questions import Question

    with contextlib.ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())

        def run(kind: str, model: ModelChoice) -> Run:
            own = replace(settings, model=model or settings.model)
            opening = portal.wrap_async_context_manager(open_run(kind, title, identity, own))
            runs.append(stack.enter_context(opening))
            return runs[-1]

        grader, asker = method.grader, None
        checks = [each for each in method.checks if not asks(each, CRITIC)]
        if method.critic:
            asker = Critic(run("audit", critic or method.critic.partition(":")[2]), portal)
            checks.append(asker)
        if method.grades_by_model:
            grader = ModelGrader(run("grade", str(grader).partition(":")[2]), portal)
        analyses: list[Any] = list(method.found_analyses.values())
        if any(map(is_prompt, analyses)):
            asking = run("analysis", None)
            analyses = [Question(each, asking, portal) if is_prompt(each) else each for each in analyses]
        at_once = 2 * max(each.sampler.concurrency for each in runs)
        yield Method(grader, checks, method.thinking, analyses, at_once), runs
        if asker and asker.unanswered:
            settings.listener.notice(f"The critic gave no usable opinion of {counted(asker.unanswered, 'step')}.")
