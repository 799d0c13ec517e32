"""`revise`: give one node of a run another value, and redo only what follows from it."""

import contextlib
import getpass
import inspect
import json
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Unpack

from thoughtdag.common.strings import iso_time
from thoughtdag.common.threads import run_sync
from thoughtdag.engine.flows.evaluation import Job
from thoughtdag.engine.flows.flow_files import NO_INPUT, goal_of
from thoughtdag.engine.flows.jobs.base import JobResult, Many, One
from thoughtdag.engine.flows.jobs.model_calls import ModelCall
from thoughtdag.engine.flows.jobs.model_turns import Intercepting, ModelTurn
from thoughtdag.engine.flows.origins import ORIGIN, Change, Origin
from thoughtdag.engine.flows.prompts import Prompt, prompt
from thoughtdag.engine.flows.running import Again, Result, identify, result_of
from thoughtdag.engine.flows.why import Basis, basis_of, find_node, record_of_flow
from thoughtdag.engine.models.function import name_of
from thoughtdag.engine.runtime.effects import Call
from thoughtdag.engine.runtime.options import RunOptions
from thoughtdag.engine.runtime.run_versions import note_version
from thoughtdag.engine.runtime.runs import Run, find_run, open_run, resources_for
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.engine.runtime.storage.store import open_store
from thoughtdag.errors import InputError, Paused
from thoughtdag.graph import Computed, Edge, Given, Json, Message
from thoughtdag.graph.codec import first_problem
from thoughtdag.graph.node_text import as_text, title_of
from thoughtdag.graph.records import Record
from thoughtdag.graph.values import as_json, digest
from thoughtdag.inputs.plugins import load

NO_VALUE: Any = object()


@dataclass(frozen=True)
class Revision:
    """The result of `revise`.

    Attributes:
        result: The new run's result, which can be revised in turn.
        before: The output of the run that was revised, as JSON.
        changed: The nodes that are new or have another value, each after its parents.

    Example:
        >>> revision = revise(given(2, name="guests").map(str).run(model=str), "guests", value=3)
        >>> revision.before, revision.value
        ('2', '3')
    """

    result: Result[Any]
    before: Json
    changed: list[Basis]

    @property
    def run(self) -> str:
        """The new run's id."""
        return self.result.run

    @property
    def value(self) -> Any:
        """The flow's new value."""
        return self.result.value

    def to_json(self) -> Json:
        """The revision as `thoughtdag revise --json` prints it."""
        values = {"value": as_json(self.value), "before": self.before}
        return {"run": self.run, **values, "changed": [e.id for e in self.changed], "usage": asdict(self.result.usage)}


def revise(
    run: str | Result[Any],
    node: str,
    *,
    value: Any = NO_VALUE,
    evidence: str | None = None,
    by: str | None = None,
    allow_effects: bool = False,
    **options: Unpack[RunOptions],
) -> Revision:
    """Give a node of a run another value, and redo what follows from it in a new run. The old run stays as it was.

    Args:
        run: A flow's result; or the id of a run that `run_file` or `thoughtdag run` made, or that this made from one.
        node: The node's id, the start of its id, or a name that only it has. `why` lists them.
        value: The new value. It must be of the old one's type.
        evidence: In place of `value`: a text, with which the model writes the new value.
        by: Who makes the change, for the record. By default, the user's login name.
        allow_effects: Make the side effects and tool calls that now have other arguments. Else one pauses the run.
        options: As for `Thought.run`. The model and the options of its replies are the old run's by default.

    Returns:
        The new result, and what has changed.

    Raises:
        InputError: There is no such run or node, the value does not fit, or the flow has been edited since.
        Paused: A side effect would follow, or a budget is spent.

    Example:
        >>> count = prompt(int)(lambda part: part)
        >>> parts = split(given("Peru is high. Chad is dry."), tokens=4)
        >>> result = parts.for_each(lambda part: generate(count, part).first()).reduce(sum).run(model=len)
        >>> revision = revise(result, "part 2", value="Chad.")
        >>> revision.before, revision.value, revision.result.usage.requests
        (26, 19, 1)
    """
    if (value is NO_VALUE) == (evidence is None):
        raise InputError("Give either the node's new value, or the evidence from which the model is to write one.")
    again, old = _from_result(run, options) if isinstance(run, Result) else _from_store(run, options)
    id = find_node(old.graph, node)
    name, new = title_of(old.graph[id].content), None if value is NO_VALUE else as_json(value)
    change = Change(id, name, new, evidence, by or getpass.getuser(), iso_time(time.time()))
    result = run_sync(_revised(again, old, change, allow_effects))
    before = [basis_of(old.graph, output).value for output in old.outputs]
    now = (basis_of(result.graph, each.id) for each in result.graph)
    changed = [each for each in now if each.id not in old.graph or basis_of(old.graph, each.id).value != each.value]
    return Revision(result, before[0] if len(before) == 1 else before or None, changed)


def _from_result(result: Result[Any], options: RunOptions) -> tuple[Again, Record]:
    if result.again is None:
        raise InputError("This result is a copy, which has lost its flow. Run the flow again, and revise that result.")
    again = replace(result.again, settings=replace(result.again.settings, **options))
    return again, Record(result.graph, result.outputs, result.samples)


def _from_store(run: str, options: RunOptions) -> tuple[Again, Record]:
    with contextlib.closing(open_store(options.get("store"), create=False)) as store:
        run = find_run(store, run).run
        record, stored = record_of_flow(store, run), store.result(run, ORIGIN)
    if stored is None or not (origin := Origin.from_json(stored)).flow:
        raise InputError(
            f"Run {run} does not say where its flow is, as one that `thoughtdag run` makes does. "
            "In Python, run the flow again, which replays it, and give revise() the result."
        )
    given = {name: value for name, value in options.items() if value is not None}
    if not (given.get("model") or origin.options["model"]):
        raise InputError(f"The model of run {run} was a Python object. Name it again, with --model or model=.")
    goal, _ = run_sync(goal_of(load(origin.flow), origin.inputs[0] if origin.inputs else NO_INPUT, origin.flow))
    if origin.version and identify(goal)[3] != origin.version.definition:
        raise InputError(f"A prompt or an input of {origin.flow} has changed since run {run}. Run it again first.")
    return Again(goal, Settings(**origin.options | given), origin), record  # type: ignore[arg-type]


async def _revised(again: Again, old: Record, change: Change, allow_effects: bool) -> Result[Any]:
    settings, base = again.settings, again.origin.version
    assert base is not None
    # The family stays, so that a side effect whose arguments are as they were is not made again.
    id = digest(base.run, change.node, change.value, change.evidence, change.by, length=len(base.run))
    version = replace(base, run=id)
    origin = replace(again.origin, version=version, changes=(*again.origin.changes, change))
    async with resources_for(settings) as resources:
        note_version(await resources.store(), version)
        title = f"{change.name} of run {base.run}, revised by {change.by}"
        async with open_run("flow", title, None, replace(settings, resources=resources), id=id) as run:
            run.adopt(old.samples)
            await run.save(ORIGIN, origin.to_json())
            evaluation = _Revising(run, origin.changes, allow_effects)
            result = await result_of(evaluation, replace(again, origin=origin))
            if change.node not in evaluation.applied:
                raise InputError(
                    f"The node {change.name} has no value that the flow uses, or the flow no longer makes it."
                )
            for earlier in (each for each in origin.changes if each.node not in evaluation.applied):
                run.notice(
                    f"The revision of {earlier.name} by {earlier.by} is dropped, "
                    "because its node has been computed again."
                )
    return replace(result, usage=run.usage)


class _Revising(Intercepting):
    """An evaluation in which some nodes are followed at once by their revisions."""

    def __init__(self, run: Run, changes: Sequence[Change], allow_effects: bool) -> None:
        super().__init__(run)
        self._changes = {change.node: change for change in changes}
        self._allow_effects = allow_effects
        self.applied: set[str] = set()

    async def candidates(self, turn: ModelTurn) -> Many:
        pool = await turn.pool()
        return replace(pool, members=tuple([await self._latest(member, turn) for member in pool.members]))

    async def effect(self, call: Call, make: Callable[[str], Awaitable[Json]]) -> tuple[str, Json]:
        async def ask_first(key: str) -> Json:
            raise Paused(
                f"Paused: the revision would call {name_of(call.function)}, which has side effects, with new "
                "arguments. To allow that, run it again with --allow-effects (in Python, allow_effects=True)."
            )

        return await super().effect(call, make if self._allow_effects else ask_first)

    async def _perform(self, job: Job, inputs: list[JobResult]) -> JobResult:
        work = job.perform(self, inputs)
        outcome = await work if inspect.isawaitable(work) else work
        if isinstance(outcome, One):
            return await self._latest(outcome)
        return replace(outcome, members=tuple([await self._latest(member) for member in outcome.members]))

    async def _latest(self, member: One, turn: ModelTurn | None = None) -> One:
        while change := self._changes.get(member.node):
            self.applied.add(change.node)
            edges = [Edge(member.node, "revise")]
            if change.evidence is None:
                value = _typed(change, member.value, turn)
            else:
                written = await self._rewritten(member, change.evidence, turn)
                value = written.value
                edges.append(Edge(written.node, "context"))
            content = Computed(f"{change.name.partition(', revised by')[0]}, revised by {change.by}", as_json(value))
            member = One(value, self.add(content, tuple(edges)))
        return member

    async def _rewritten(self, member: One, evidence: str, turn: ModelTurn | None) -> One:
        """A reply is asked for again in its own conversation, and read as it was before."""

        def with_evidence(draft: Any, evidence: str) -> list[Message]:
            shown = getattr(self._graph[member.node].content, "reply", None) or as_text(as_json(draft))
            if turn is None:
                ask = "Revise the value as far as the evidence requires. Reply with the whole revised value only."
                return [Message("user", f"Value:\n{shown}\n\nNew evidence:\n{evidence}\n\n{ask}")]
            question = turn.request.messages[-1]
            ask = "Reply again in the same form, taking the evidence into account."
            text = f"{question.content}\n\nYour reply was:\n{shown}\n\nNew evidence:\n{evidence}\n\n{ask}"
            return [Message("user", text)]

        asked: Prompt[Any, *tuple[Any, ...]]
        asked = replace(turn.prompt, render=with_evidence) if turn else prompt(_type_of(member.value))(with_evidence)
        parents: list[JobResult] = [member, One(evidence, self.add(Given(evidence, "evidence")))]
        pool = await ModelCall("refine", asked, (), range(1)).perform(self, parents)
        return pool.required()[0]


def _typed(change: Change, old: Any, turn: ModelTurn | None) -> Any:
    """The user's JSON as the type that the flow expects there."""
    from pydantic import PydanticUserError, TypeAdapter

    declared = turn.prompt.reply.kind if turn else None
    try:
        return TypeAdapter(declared or _type_of(old)).validate_json(json.dumps(change.value), strict=True)
    except PydanticUserError as error:
        raise InputError(f"{change.name} holds a {type(old).__name__}, which cannot be given as JSON.") from error
    except ValueError as error:
        raise InputError(f"The value does not fit {change.name}: {first_problem(error)}.") from error


def _type_of(value: Any) -> Any:
    """The type of a value, with that of its items where they are objects of one class."""
    if type(value) in (list, dict):
        kinds = set(map(type, value.values() if isinstance(value, dict) else value))
        item = kinds.pop() if len(kinds) == 1 and kinds.isdisjoint({int, float, str, bool, type(None)}) else Any
        if isinstance(value, list):
            return list[item]  # type: ignore[valid-type]
        keys = set(map(type, value))
        return dict[keys.pop() if len(keys) == 1 else str, item]  # type: ignore[misc]
    return Any if value is None else int | float if type(value) in (int, float) else type(value)
