"""One turn of a conversation with a model: its request, its retries, and the tools that its replies call."""

import itertools
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

from thoughtdag.common.events import EventKind
from thoughtdag.common.strings import counted, shorten
from thoughtdag.common.threads import together
from thoughtdag.engine.flows.evaluation import Evaluation
from thoughtdag.engine.flows.jobs.base import Many, One
from thoughtdag.engine.flows.prompts import Prompt
from thoughtdag.engine.flows.stable_values import keep_defaults
from thoughtdag.engine.flows.tools import use_tool
from thoughtdag.engine.models.base import ChatRequest
from thoughtdag.engine.runtime.sampler import SampleOrder, Sampler
from thoughtdag.engine.runtime.samples import question_key, sample_key
from thoughtdag.errors import Paused, PromptTooLong
from thoughtdag.graph import Candidate, Edge, Message, Text, Thinking, ToolCall, Unparsable
from thoughtdag.graph.codec import first_problem
from thoughtdag.graph.samples import Sample
from thoughtdag.graph.values import as_json

_CAP_GROWTH = 4
_ROOM_TO_THINK = 4096
_HIGHEST_CAP = 32_768
_MOST_QUOTED = 2000
_WRITTEN_CALL = re.compile(
    r"<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|<function=|<｜tool▁calls▁begin｜>"
    r'|\A\W*name"\s*:\s*"[\w-]+"\s*,\s*"(?:arguments|parameters)"\s*:\s*\{'
)


@dataclass
class ModelTurn:
    """Gets the candidates for one request: samples, parses, and asks again for those that cannot be used.

    A retry's key is the first request's with the attempt's number, whatever the retry sends. A reply that calls tools
    leads to a further turn, for that candidate alone.
    """

    prompt: Prompt[Any, *tuple[Any, ...]]
    scope: str
    wanted: int
    """How many candidates the whole call asks for."""
    run: Evaluation
    sampler: Sampler
    values: list[Any]
    request: ChatRequest
    edges: tuple[Edge, ...]
    indices: range
    number: int = 1

    def __post_init__(self) -> None:
        self._found: dict[int, One] = {}
        self._next = dict.fromkeys(self.indices, self._first())
        """What to send for each candidate that is still wanted."""
        self._unusable: list[str] = []
        self._why_lost = self._last_refusal = ""

    async def pool(self) -> Many:
        tries, were_empty = self.prompt.tries, False
        for first in itertools.count(0, tries):
            before = len(self._unusable)
            try:
                for attempt in range(first, first + tries):
                    await self._attempt(attempt)
                    if not self._next:
                        return Many(self._candidates(), self._why_lost)
            except Paused:
                if not (first and self.run.run.settings.offline):
                    raise
                break
            # An earlier invocation's empty replies were the server's fault, which may have been mended since.
            latest = self._unusable[before:]
            were_empty = any(not self.run.ledger.samples[key].text.strip() for key in latest)
            if self._found or not were_empty or not self.sampler.new_empty_keys.isdisjoint(latest):
                break
        return self._give_up(were_empty)

    async def recorded(self) -> set[int]:
        """The candidates whose first attempt is recorded."""
        return await self.sampler.recorded(self._keyed(self._first()), self.indices, self._scope(0))

    def key(self, index: int) -> str:
        """That of a candidate's first attempt."""
        request, seed = self._keyed(self._first()), self.run.run.settings.seed
        return sample_key(question_key(self.sampler.model.identity, request, seed, self._scope(0)), index)

    def _scope(self, attempt: int) -> tuple[str, ...]:
        """The attempt is in it, or asking again would replay the reply that failed."""
        return *self.run.scope, self.scope, str(attempt)

    def _keyed(self, sent: ChatRequest) -> ChatRequest:
        return replace(self.request, tool_choice=self._first().tool_choice) if sent.tools else self.request

    def _first(self) -> ChatRequest:
        """The first attempt's request. A schema would keep the model from calling tools, so it waits for the answer."""
        if not self.request.tools:
            return self.request
        if self.number < self.prompt.turns:
            return replace(self.request, schema=None, grammar=None)
        return replace(self.request, tool_choice="none")

    async def _attempt(self, attempt: int) -> None:
        if not attempt:
            return await self._ask(list(self._next), attempt)
        batches: dict[tuple[object, ...], list[int]] = {}
        for index, sent in self._next.items():
            last = tuple(message.content for message in sent.messages[-2:])
            batches.setdefault((last, sent.max_tokens), []).append(index)
        await together(self._ask(indices, attempt) for indices in batches.values())
        return None

    async def _ask(self, indices: list[int], attempt: int) -> None:
        run, sent = self.run, self._next[indices[0]]
        emit = self._emit if run.emits_events else None
        order = SampleOrder(self._keyed(sent), sent, indices, self._scope(attempt), run.ledger, emit)
        try:
            keys = await self.sampler.draw(order)
        except PromptTooLong as error:
            if sent == self._first():
                size = f"about {sent.estimate_tokens():,} tokens"
                raise PromptTooLong(f"The prompt {self.prompt.name} is too long, at {size}. {error}") from error
            self._next |= dict.fromkeys(indices, self._first())  # there is no room for more than was first asked
            await self._ask(indices, attempt)
            return
        calling = []
        for index, key in zip(indices, keys, strict=True):
            ended: EventKind = "finished" if key in order.asked else "replayed"
            if run.ledger.samples[key].parts and self.number < self.prompt.turns:
                calling.append(self._call_tools(index, key, ended))
            else:
                await self._read(index, key, sent, ended)
        if calling:
            await together(calling)

    async def _read(self, index: int, key: str, sent: ChatRequest, ended: EventKind) -> None:
        run, prompt, messages = self.run, self.prompt, self.request.messages
        sample = run.ledger.samples[key]
        if sample.reasoning and sent.effort == "none":
            run.run.notice(
                f"{sample.model} produced thinking although its effort is none. Its server may need another --set."
            )
        try:
            if sample.cut_off and not prompt.accepts_cut_off:
                limit = "--max-output" if run.run.settings.max_output else "the limit of tokens"
                raise ValueError(f"it was cut off at {limit}")
            if sample.parts:
                raise ValueError(f"it still called tools in the last of its {prompt.turns} turns")
            if self._is_unread_call(sample):
                raise ValueError("it is a tool call in plain text, which the server did not take as one")
            value = prompt.reply.read(sample.text, may_be_empty=sample.cut_off)
        except ValueError as error:
            reason = first_problem(error)
            run.add(Unparsable(prompt.name, messages, key, sample.text, reason), self.edges, key)
            self._emit("failed", key, reason)
            self._unusable.append(key)
            self._last_refusal = f"{shorten(sample.text, 60)!r}, because {reason}"
            self._next[index] = self._retry(sent, sample, reason)
        else:
            if type(value) is not str:
                # The key of an unnamed model's sample may stand for another text in each run.
                await keep_defaults(value, key if self.sampler.model.is_named else key + sample.text, run.run.journal)
            content = Candidate(prompt.name, messages, key, sample.text, as_json(value))
            self._found[index] = One(value, run.add(content, self.edges, key))
            self._emit(ended, key, sample.text, value)
            del self._next[index]

    async def _call_tools(self, index: int, key: str, ended: EventKind) -> None:
        run, sample, messages = self.run, self.run.ledger.samples[key], self.request.messages
        del self._next[index]
        node = run.add(Candidate(self.prompt.name, messages, key, sample.text, None), self.edges, key)
        self._emit(ended, key, sample.text)
        calls = [part for part in sample.parts if isinstance(part, ToolCall)]
        used = await together(use_tool(run, self.prompt.toolbox, c, f"{key}.{n}", node) for n, c in enumerate(calls))
        conversation = (Message("assistant", sample.text, sample.parts), *(message for message, _ in used))
        request, edges = (
            replace(self.request, messages=messages + conversation),
            tuple(Edge(id, "result") for _, id in used),
        )
        following = replace(self, request=request, edges=edges, indices=range(index, index + 1), number=self.number + 1)
        if (pool := await following.pool()).members:
            (self._found[index],) = pool.members
        else:
            self._why_lost = pool.why_empty

    def _emit(self, kind: EventKind, key: str, text: str = "", value: Any = None) -> None:
        if self.run.emits_events:
            self.run.emit(kind, self.prompt.name, key, self.edges, self.values, text, value)

    def _retry(self, sent: ChatRequest, sample: Sample, reason: str) -> ChatRequest:
        if sample.cut_off:  # a limit that the user set is not ours to raise
            return replace(sent, max_tokens=self.run.run.settings.max_output or _raised_cap(sent.max_tokens, sample))
        prompt = self.prompt
        gives_feedback = prompt.reply.schema if prompt.feedback is None else prompt.feedback
        if sent.continues or not sample.text.strip() or not (gives_feedback or self._is_unread_call(sample)):
            return sent
        quoted = sample.text.strip()[-_MOST_QUOTED:]
        complaint = f"It could not be used: {shorten(reason, 400).rstrip('.')}. Reply again, with that corrected."
        if self._is_unread_call(sample):
            if sent.tool_choice is None:  # another sample may be read; to answer now would be to answer without it
                return sent
            complaint = "No more tools can be called. Answer now, from what they gave."
        if self.request.tools:
            thinking = (Thinking(sample.reasoning),) if sample.reasoning else ()  # DeepSeek wants it back
            turn = Message("assistant", quoted, (*thinking, Text(quoted)))
            conversation = (*self.request.messages, turn, Message("user", complaint))
            # Once it has used a tool, an answer is due, and is held to the schema. Before, it could only invent one.
            due = sent if self.number == 1 else replace(self.request, max_tokens=sent.max_tokens, tool_choice="none")
            return replace(due, messages=conversation)
        # In the last message, not in turns of its own: a function as the model may see no other.
        *opening, question = self.request.messages
        feedback = f"{question.content}\n\nYour last reply was:\n{quoted}\n\n{complaint}"
        return replace(sent, messages=(*opening, Message("user", feedback)))

    def _is_unread_call(self, sample: Sample) -> bool:
        return bool(self.request.tools and _WRITTEN_CALL.search(sample.text))

    def _candidates(self) -> tuple[One, ...]:
        return tuple(self._found[index] for index in sorted(self._found))

    def _give_up(self, were_empty: bool) -> Many:
        name, samples = self.prompt.name, counted(len(self._unusable), "sample")
        why = f"the prompt {name} got no usable reply in {samples}; the last was {self._last_refusal}"
        lost = f"{len(self._next):,} of {counted(self.wanted, 'candidate')}"
        self.run.run.notice(f"The prompt {name} gave up on {lost}. The last reply was {self._last_refusal}.", name)
        hint = "Running again asks again" if were_empty else "These replies are recorded; another seed draws new ones"
        return Many(self._candidates(), f"{why.rstrip('.')}. {hint}")


def _raised_cap(cap: int | None, sample: Sample) -> int | None:
    """`max_tokens` for the retry of a reply that was cut off.

    With no text yet, the model was still thinking and needs room. With text and no cap of ours, it ran on, and more
    room would not help.
    """
    if not sample.text.strip():
        wanted = max(_CAP_GROWTH * (cap or sample.output_tokens), _ROOM_TO_THINK)
    elif cap is None:
        return None
    else:
        wanted = _CAP_GROWTH * cap
    if cap is None and sample.output_tokens >= _HIGHEST_CAP:
        return None
    return max(cap or 0, min(wanted, _HIGHEST_CAP))


class Intercepting(Evaluation, ABC):
    """An evaluation that gets the candidates of each request in its own way, as an estimate and a revision do."""

    @abstractmethod
    async def candidates(self, turn: ModelTurn) -> Many: ...
