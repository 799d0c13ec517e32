"""`estimate`: what a flow would cost, found by running it on recorded replies, and on stand-ins for the rest."""

import inspect
import math
import statistics
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

from thoughtdag.common.events import Listener
from thoughtdag.common.threads import run_sync
from thoughtdag.engine.flows.evaluation import Job
from thoughtdag.engine.flows.flow_files import NO_INPUT, goal_of
from thoughtdag.engine.flows.jobs.base import JobResult, Many, One, edges_from
from thoughtdag.engine.flows.jobs.effects import Perform
from thoughtdag.engine.flows.jobs.functions import Expand, FanOut
from thoughtdag.engine.flows.jobs.long_inputs import Reduce, Split
from thoughtdag.engine.flows.jobs.model_calls import ModelCall
from thoughtdag.engine.flows.jobs.model_turns import Intercepting, ModelTurn
from thoughtdag.engine.flows.jobs.scores import Scoring, Validating
from thoughtdag.engine.flows.jobs.selection import KeepBest
from thoughtdag.engine.flows.prompts import Prompt
from thoughtdag.engine.flows.running import identify
from thoughtdag.engine.flows.stand_ins import LIST_ITEMS, stand_in
from thoughtdag.engine.models.function import name_of
from thoughtdag.engine.models.prices import TokenCounts
from thoughtdag.engine.runtime.effects import Call
from thoughtdag.engine.runtime.options import RunOptions
from thoughtdag.engine.runtime.resources import Resources
from thoughtdag.engine.runtime.run_versions import RunVersion, family_of
from thoughtdag.engine.runtime.runs import Run, resources_for
from thoughtdag.engine.runtime.sampler import Sampler
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.engine.runtime.storage.store import RunInfo
from thoughtdag.errors import Paused
from thoughtdag.graph import Candidate, Computed, Content, Edge, Json
from thoughtdag.graph.values import as_json
from thoughtdag.inputs.plugins import load

_TEXT_TOKENS, _VALUE_TOKENS = 250, 50
"""The length that is assumed of a reply with no cap: in words, and as JSON."""
_MOST_DEPTH = 200
"""How many calls deep a flow is followed on stand-ins alone. One that loops until a reply is good would never end."""


@dataclass(frozen=True)
class CostEstimate:
    """What running a flow would cost, beyond what the journal has.

    Attributes:
        requests, samples: How many would be asked for, if every reply can be used at the first try.
        input_tokens, output_tokens: Their tokens, at four bytes a token.
        dollars: None if a model's price is unknown.
        replayed: How many samples the journal has.
        assumptions: What was assumed where the cost or the graph depends on replies, in sentences.

    Example:
        >>> estimate(generate(prompt(str, max_tokens=20)(lambda: "Name a bird."), n=3), model=str).output_tokens
        60
    """

    requests: int
    samples: int
    input_tokens: int
    output_tokens: int
    dollars: float | None
    replayed: int
    assumptions: list[str]


def estimate(
    flow: object, input: Any = NO_INPUT, *, each: Iterable[Any] | None = None, **options: Unpack[RunOptions]
) -> CostEstimate:
    """Count the requests, tokens and dollars that a flow would take. No model is asked, and no side effect is made.

    Functions given to `map` and `flow` do run, on recorded replies or else on stand-ins of the right type.

    Args:
        flow: A thought, a function that returns one, or `FILE.py:NAME`.
        input: The function's input, as for `run_file`.
        each: In place of `input`, many of them, as for `Session.map`.
        options: As for `Thought.run`.

    Returns:
        The counts, less what the journal has, and what was assumed.

    Raises:
        InputError: The flow cannot be loaded, or the input does not fit it.

    Example:
        >>> count = prompt(int)(lambda part: part)
        >>> parts = split(given("Peru is high. Chad is dry."), tokens=4)
        >>> estimate(parts.for_each(lambda part: generate(count, part, n=2).vote()).reduce(sum), model=len).samples
        4
    """
    name, found = (flow, load(flow)) if isinstance(flow, str) else (name_of(flow), flow)
    return run_sync(_estimate(found, [input] if each is None else each, name, Settings(**options)))


async def _estimate(flow: object, inputs: Iterable[Any], name: str, settings: Settings) -> CostEstimate:
    tally, quiet = _Tally(), replace(settings, offline=True, listener=_Quiet())
    async with resources_for(quiet) as resources:
        for input in inputs:
            goal, about = await goal_of(flow, input, name)
            run = await _unrecorded_run(goal, about, quiet, resources)
            evaluation = _Estimating(run, tally)
            try:
                await evaluation.value_of(goal)
            finally:
                await run.close(abandon=True)
            tally.replayed.update(evaluation.ledger.samples)
        return await tally.total()


async def _unrecorded_run(goal: Job, about: Json, settings: Settings, resources: Resources) -> Run:
    """A run that finds the journal's replies and side effects, and is not itself entered in the store."""
    endpoint = resources.endpoint(settings.model)
    family = family_of("flow", [identify(goal)[0], about], endpoint.client.identity, settings)
    return Run(
        RunInfo(family, "", ""), RunVersion(family, family), await resources.store(), endpoint, settings, resources
    )


class _Quiet(Listener):
    def notice(self, message: str) -> None:
        """What happens to stand-ins is no news."""


@dataclass(frozen=True)
class _Asked:
    prompt: str
    sampler: Sampler
    samples: int
    input_tokens: int
    reply_tokens: int
    is_capped: bool


@dataclass
class _Tally:
    asked: list[_Asked] = field(default_factory=list)
    keys: set[str] = field(default_factory=set)
    """Those of the samples that are counted, so that a request that is made twice is counted once."""
    replayed: set[str] = field(default_factory=set)
    lengths: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    """The tokens of each prompt's recorded replies."""
    assumptions: set[str] = field(default_factory=set)

    async def total(self) -> CostEstimate:
        requests = read = written = 0
        prices: list[float | None] = []
        means = {prompt: math.ceil(statistics.fmean(lengths)) for prompt, lengths in self.lengths.items() if lengths}
        for each in self.asked:
            tokens = means.get(each.prompt, each.reply_tokens)
            why = "as its recorded ones have" if each.prompt in means else "its cap" if each.is_capped else "a guess"
            self.assumptions.add(f"A reply to {each.prompt} has {tokens:,} tokens: {why}.")
            batches = math.ceil(each.samples / each.sampler.model.batch_size(each.samples))
            counts = TokenCounts(batches * each.input_tokens, each.samples * tokens)
            requests, read, written = requests + batches, read + counts.input, written + counts.output
            price = await each.sampler.price()
            prices.append(price(counts) if price else None)
        known = [price for price in prices if price is not None]
        return CostEstimate(
            requests=requests,
            samples=sum(each.samples for each in self.asked),
            input_tokens=read,
            output_tokens=written,
            dollars=round(math.fsum(known), 12) if len(known) == len(prices) else None,
            replayed=len(self.replayed),
            assumptions=sorted(self.assumptions),
        )


class _Estimating(Intercepting):
    def __init__(self, run: Run, tally: _Tally) -> None:
        super().__init__(run)
        self._tally = tally
        self._unknown: dict[str, int] = {}
        """The nodes whose values are stand-ins or come from them, each with the number of such calls behind it."""

    def add(self, content: Content, edges: tuple[Edge, ...] = (), key: str = "") -> str:
        return self._inheriting(super().add(content, edges, key), edges)

    def _add_piece(self, content: Content, edges: tuple[Edge, ...], name: str) -> str:
        return self._inheriting(super()._add_piece(content, edges, name), edges)

    def _inheriting(self, id: str, edges: tuple[Edge, ...]) -> str:
        if depth := self._depth(edges):
            self._unknown.setdefault(id, depth)
        return id

    def _depth(self, edges: tuple[Edge, ...]) -> int:
        return max((self._unknown.get(edge.parent, 0) for edge in edges), default=0)

    async def candidates(self, turn: ModelTurn) -> Many:
        prompt, depth = turn.prompt, self._depth(turn.edges)
        recorded = set() if depth else await turn.recorded()
        if len(recorded) == len(turn.indices):
            try:
                pool = await turn.pool()
            except Paused:  # A retry or a later turn is still to be asked.
                recorded = set()
            else:
                samples = filter(None, (self.ledger.samples.get(self.request_or_value(each)) for each in pool.members))
                self._tally.lengths[prompt.name] += [sample.output_tokens for sample in samples]
                return pool
        if prompt.tools:
            self._tally.assumptions.add(f"{prompt.name} calls no tools. Each turn that does is another request.")
        # Two stand-ins may be equal where the replies will not be, so a request that holds one is told by its nodes.
        place = "".join(edge.parent for edge in turn.edges) if depth else ""
        keys = {index: turn.key(index) for index in turn.indices}
        missing = {key + place for index, key in keys.items() if index not in recorded} - self._tally.keys
        self._tally.keys |= missing
        cap = turn.request.max_tokens
        tokens = cap or (_VALUE_TOKENS if turn.request.schema else _TEXT_TOKENS)
        if missing:
            read = turn.request.estimate_tokens()
            self._tally.asked.append(_Asked(prompt.name, turn.sampler, len(missing), read, tokens, bool(cap)))
        value, members = stand_in(prompt, turn.request.schema, min(tokens, _TEXT_TOKENS)), []
        for key in keys.values():
            node = self.add(Candidate(prompt.name, (), key, "", as_json(value)), turn.edges, key)
            self._unknown[node] = depth + 1
            members.append(One(value, node))
        return Many(tuple(members))

    async def effect(self, call: Call, make: Callable[[str], Awaitable[Json]]) -> tuple[str, Json]:
        if not (recorded := await self.run.journal.read([call.key])):
            raise Paused("An estimate makes no side effect.")
        return call.key, recorded[call.key]

    async def _perform(self, job: Job, inputs: list[JobResult]) -> JobResult:
        edges, name = edges_from(inputs, "estimate"), job.describe()[0] if job.inputs else ""
        if depth := self._depth(edges):
            self._assume(job, name)
            if isinstance(job, Validating) and not isinstance(job.judge, Prompt):
                return inputs[0]
        try:
            if depth > _MOST_DEPTH and isinstance(job, Expand):
                raise RecursionError
            work = job.perform(self, inputs)
            outcome = await work if inspect.isawaitable(work) else work
        except Exception as error:
            if not (depth or isinstance(job, Perform) or isinstance(error, Paused)):
                raise
            return self._unfollowed(job, inputs, edges)
        if isinstance(job, Scoring) and isinstance(outcome, Many):  # So that `keep_best` never stops at a stand-in.
            members = (
                replace(each, score=-math.inf) if each.node in self._unknown else each for each in outcome.members
            )
            return replace(outcome, members=tuple(members))
        if isinstance(job, KeepBest | Reduce) and self._depth(edges_from([outcome], "")):
            self._assume(job, job.describe()[0])
        return outcome

    def _assume(self, job: Job, name: str) -> None:
        said = None
        if isinstance(job, Expand):
            said = f"The flow {name} takes the same branches on real replies as on placeholders."
        elif isinstance(job, FanOut | Split):
            said = f"A list that a model writes has {LIST_ITEMS} items, and a text is as long as its placeholder."
        elif isinstance(job, Validating):
            said = f"Every candidate passes the check {name}."
        elif isinstance(job, KeepBest) and job.enough is not None:
            said = "keep_best(enough=) draws every candidate. It may stop sooner."
        elif isinstance(job, Reduce) and job.tokens:
            said = f"The replies that {name} merges are as long as their placeholders. Longer ones need more merges."
        self._tally.assumptions.update(filter(None, [said]))

    def _unfollowed(self, job: Job, inputs: list[JobResult], edges: tuple[Edge, ...]) -> JobResult:
        """The outcome of a job that could not be done on stand-ins. Nothing is known of its value."""
        name = job.describe()[0]
        if isinstance(job, Scoring) and isinstance(pool := inputs[0], Many):
            return replace(pool, members=tuple(replace(each, score=-math.inf) for each in pool.members))
        if isinstance(job, ModelCall):
            sampler = self.run.sampler_for(job.prompt.model)
            self._tally.asked.append(_Asked(name, sampler, len(job.indices), _TEXT_TOKENS, _TEXT_TOKENS, False))
            self._tally.assumptions.add(f"{name} cannot be written from placeholders, and has {_TEXT_TOKENS} tokens.")
        elif isinstance(job, Perform):
            self._tally.assumptions.add(f"{name} is not called, so nothing is known of its result.")
        elif job.builders() or isinstance(job, FanOut | Split):
            self._tally.assumptions.add(
                f"{name} cannot be followed without replies. Its further calls are not counted."
            )
        node = self.add(Computed(name, None), edges)
        self._unknown.setdefault(node, 1)
        return Many((One(None, node),), are_parts=True)  # A pool of one serves every kind of job that may follow.
