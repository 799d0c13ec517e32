"""A `@prompt` as an analysis: a question that a model is asked about every trace, through the journal."""

import inspect
from typing import Any

from anyio.from_thread import BlockingPortal

from thoughtdag.analysis.audits.trace_audit import TraceAudit
from thoughtdag.common.strings import shorten
from thoughtdag.engine.flows.evaluation import Evaluation
from thoughtdag.engine.flows.operators import generate, given
from thoughtdag.engine.flows.prompts import Prompt
from thoughtdag.engine.flows.thoughts import jobs_of
from thoughtdag.engine.runtime.runs import Run
from thoughtdag.errors import EmptyPool, ModelError, PromptTooLong
from thoughtdag.graph import Finding
from thoughtdag.graph.values import as_json

_QUOTATIONS = ("quote", "quotation", "evidence")


class Question:
    """A blocking analysis, which many threads call at once. A reply that cannot be used raises ValueError."""

    def __init__(self, prompt: Prompt[Any, Any], run: Run, portal: BlockingPortal) -> None:
        self.name = prompt.name
        self._prompt, self._run, self._portal = prompt, run, portal
        first = next(iter(inspect.signature(prompt.render).parameters.values()), None)
        self._takes_text = first is not None and (first.annotation in (str, "str") or first.name == "text")

    def __call__(self, audit: TraceAudit) -> Any:
        output, steps = audit.trace.output, [step.text for step in audit.trace.steps().values()]
        text = "\n\n".join(filter(None, [output.thinking if output else "", *steps]))
        if not text:
            return None
        reply = as_json(self._portal.call(self._ask, text if self._takes_text else audit.trace))
        if not isinstance(reply, dict):
            return reply
        quotation = next((reply.pop(name) for name in _QUOTATIONS if name in reply), None)
        value = next(iter(reply.values()), True if quotation else None)
        if not quotation or value is False:
            return value
        wanted = _plain(str(quotation).strip().strip('"“”'))
        if not wanted or wanted not in _plain(f"{text} {output.reply if output else ''}"):
            raise ValueError(f"it quotes {shorten(str(quotation), 80)!r}, which is not in the trace")
        if value is not True:
            return value
        step = next((step.id for step in audit.steps if wanted[:40] in _plain(step.text)), None)
        message = f"{self._run.sampler_for(self._prompt.model).model.name} says so, and quotes this."
        return Finding(self.name, "note", message, step, text=shorten(str(quotation), 160))

    async def _ask(self, subject: object) -> Any:
        try:
            return await Evaluation(self._run).value_of(*jobs_of(generate(self._prompt, given(subject)).first()))
        except (EmptyPool, PromptTooLong) as error:
            raise ValueError(str(error)) from None
        except ModelError as error:
            if error.of_one_request:
                raise ValueError(str(error)) from None
            raise


def _plain(text: str) -> str:
    return " ".join(text.split())
