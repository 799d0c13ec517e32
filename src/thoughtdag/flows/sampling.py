"""The one job through which a model's text enters a graph."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from thoughtdag.errors import Paused, PromptTooLong
from thoughtdag.flows.jobs import Job, Many, One, Outcome, edges_from, values_of
from thoughtdag.flows.prompts import Prompt
from thoughtdag.flows.stability import keep_defaults
from thoughtdag.graph import Candidate, Edge, Json, Message, Unparsable
from thoughtdag.graph.codec import first_problem
from thoughtdag.graph.values import as_json
from thoughtdag.models.base import Request
from thoughtdag.runtime.samples import Sample
from thoughtdag.text import counted, shorten
from thoughtdag.threads import together

if TYPE_CHECKING:
    from thoughtdag.flows.evaluation import Evaluation

_CAP_GROWTH = 4
_ROOM_TO_THINK = 4096
_HIGHEST_CAP = 32_768
_MOST_QUOTED = 2000


@dataclass(eq=False)
class Draw(Job):
    role: str
    prompt: Prompt[Any, *tuple[Any, ...]]
    inputs: Sequence[Job]
    indices: range
    scope: str = ""
    _waves: list[Job] = field(default_factory=list, init=False)

    def describe(self) -> Json:
        return [self.prompt.name, self.role, len(self.indices), self.scope]

    def builders(self) -> Sequence[object]:
        return (self.prompt,)

    def waves(self) -> Sequence[Job]:
        """Draws of 1, 2, 4 and so on. They have the same keys as one draw of all."""
        if not self._waves:
            sizes = (2**power for power in range(len(self.indices).bit_length()))
            self._waves = [replace(self, indices=self.indices[size - 1 : 2 * size - 1]) for size in sizes]
        return self._waves

    async def perform(self, run: "Evaluation", inputs: list[Outcome]) -> Many:
        for parent in inputs:
            if isinstance(parent, Many):
                parent.required()
        request = self.prompt.request(*values_of(inputs))
        return await _Attempts(self, run, request, self._edges(inputs)).pool()

    def _edges(self, inputs: list[Outcome]) -> tuple[Edge, ...]:
        if self.role in ("generate", "aggregate"):
            return edges_from(inputs, self.role)
        # Only the first parent is what is refined, repaired or judged.
        return edges_from(inputs[:1], self.role) + edges_from(inputs[1:], "context")


class _Attempts:
    """One draw's way to its candidates. A retry has the first request's key with its number, whatever it sends."""

    def __init__(self, draw: Draw, run: "Evaluation", request: Request, edges: tuple[Edge, ...]) -> None:
        self._draw, self._run, self._request, self._edges = draw, run, request, edges
        self._found: dict[int, One] = {}
        self._next = dict.fromkeys(draw.indices, request)
        """What to send for each candidate that is still wanted."""
        self._unusable: list[str] = []
        self._last_refusal = ""

    async def pool(self) -> Many:
        prompt, sampler = self._draw.prompt, self._run.run.sampler
        were_empty = False
        for first in itertools.count(0, prompt.tries):
            before = len(self._unusable)
            try:
                for attempt in range(first, first + prompt.tries):
                    await self._attempt(attempt)
                    if not self._next:
                        return Many(tuple(self._found[index] for index in self._draw.indices))
            except Paused:
                if not (first and self._run.run.settings.offline):
                    raise
                break
            # An earlier invocation's empty replies were the server's fault, which may have been mended since.
            latest = self._unusable[before:]
            were_empty = any(not self._run.ledger.samples[key].text.strip() for key in latest)
            if self._found or not were_empty or not sampler.drawn.isdisjoint(latest):
                break
        return self._shortfall(were_empty)

    async def _attempt(self, attempt: int) -> None:
        if not attempt:
            return await self._ask(list(self._next), attempt)
        batches: dict[tuple[object, ...], list[int]] = {}
        for index, sent in self._next.items():
            batches.setdefault((sent.messages[-1].content, sent.max_tokens), []).append(index)
        await together(self._ask(indices, attempt) for indices in batches.values())
        return None

    async def _ask(self, indices: list[int], attempt: int) -> None:
        sent = self._next[indices[0]]
        try:
            # The attempt is in the scope, or asking again would replay the reply that failed.
            keys = await self._run.draw(self._request, indices, (self._draw.scope, str(attempt)), sent)
        except PromptTooLong:
            if sent is self._request:
                raise
            self._next |= dict.fromkeys(indices, self._request)  # there is no room for more than was first asked
            await self._ask(indices, attempt)
            return
        for index, key in zip(indices, keys, strict=True):
            await self._read(index, key, sent)

    async def _read(self, index: int, key: str, sent: Request) -> None:
        run, prompt, messages = self._run, self._draw.prompt, self._request.messages
        sample = run.ledger.samples[key]
        try:
            if sample.cut_off:
                raise ValueError("it was cut off at the limit of tokens")
            value = prompt.reply.read(sample.text)
        except ValueError as error:
            reason = first_problem(error)
            run.add(Unparsable(prompt.name, messages, key, sample.text, reason), self._edges)
            self._unusable.append(key)
            self._last_refusal = f"{shorten(sample.text, 60)!r}, because {reason}"
            self._next[index] = self._retry(sent, sample, reason)
        else:
            if type(value) is not str:
                await keep_defaults(value, key, run.run.journal)
            content = Candidate(prompt.name, messages, key, sample.text, as_json(value))
            self._found[index] = One(value, run.add(content, self._edges))
            del self._next[index]

    def _retry(self, sent: Request, sample: Sample, reason: str) -> Request:
        if sample.cut_off:
            return replace(sent, max_tokens=_raised_cap(sent.max_tokens, sample))
        prompt = self._draw.prompt
        if not sample.text.strip() or not (prompt.reply.schema if prompt.feedback is None else prompt.feedback):
            return sent
        # In the last message, not in turns of its own: a function as the model may see no other.
        *opening, question = self._request.messages
        feedback = (
            f"{question.content}\n\nYour last reply was:\n{sample.text.strip()[-_MOST_QUOTED:]}\n\n"
            f"It could not be used: {shorten(reason, 400).rstrip('.')}. Reply again, with that corrected."
        )
        return replace(sent, messages=(*opening, Message("user", feedback)))

    def _shortfall(self, were_empty: bool) -> Many:
        name, samples = self._draw.prompt.name, counted(len(self._unusable), "sample")
        why = f"the prompt {name} got no usable reply in {samples}; the last was {self._last_refusal}"
        lost = f"{len(self._next):,} of {counted(len(self._draw.indices), 'candidate')}"
        self._run.run.notice(f"The prompt {name} gave up on {lost}. The last reply was {self._last_refusal}.", name)
        hint = "Running again asks again" if were_empty else "These replies are recorded; another seed draws new ones"
        return Many(tuple(self._found[index] for index in sorted(self._found)), f"{why.rstrip('.')}. {hint}")


def _raised_cap(cap: int | None, sample: Sample) -> int | None:
    """A model that was cut off before it began its reply was thinking. Without a cap of ours, any other ran on."""
    if not sample.text.strip():
        wanted = max(_CAP_GROWTH * (cap or sample.output_tokens), _ROOM_TO_THINK)
    elif cap is None:
        return None
    else:
        wanted = _CAP_GROWTH * cap
    if cap is None and sample.output_tokens >= _HIGHEST_CAP:
        return None
    return max(cap or 0, min(wanted, _HIGHEST_CAP))
