"""`probe`: stop a model's thinking at several places, make it answer, and see where the answer settles."""

import bisect
import itertools
import json
import os
import re
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Unpack

from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.audits.outcomes import result_of
from thoughtdag.analysis.audits.steps import step_id
from thoughtdag.analysis.audits.suspects import problem_of
from thoughtdag.analysis.formats.trace_answers import row_of
from thoughtdag.analysis.graders import Grade, GraderChoice, grade, same_answer
from thoughtdag.analysis.readers.fields import FormatChoice, ReadOptions
from thoughtdag.analysis.readers.gold import GoldAnswers
from thoughtdag.analysis.stats.intervals import Estimate
from thoughtdag.analysis.stats.probes import Fall, Probe, ProbedTrace, curve_of, enough_at, stored_probes
from thoughtdag.analysis.thinking.steps import split_steps
from thoughtdag.auditing.sources import Entries, Source
from thoughtdag.common.output_files import check_output, replacing
from thoughtdag.common.strings import counted, money
from thoughtdag.common.threads import for_each, run_sync
from thoughtdag.engine.flows.evaluation import Evaluation
from thoughtdag.engine.flows.operators import gather, given
from thoughtdag.engine.flows.thoughts import at_least_one, jobs_of
from thoughtdag.engine.models import open_model
from thoughtdag.engine.models.base import estimate_tokens
from thoughtdag.engine.models.prices import TokenCounts
from thoughtdag.engine.runtime.options import RunOptions
from thoughtdag.engine.runtime.runs import Run, open_run
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.errors import InputError, ThoughtdagError
from thoughtdag.graph import Graph, Json, Message, Trace, codec
from thoughtdag.graph.records import Record
from thoughtdag.graph.usage import Usage
from thoughtdag.graph.values import digest
from thoughtdag.inputs.files import FilePath
from thoughtdag.strategies.evals.attempts import stops_everything
from thoughtdag.strategies.evals.probed_traces import asked_traces
from thoughtdag.strategies.probing import MOST_TOKENS, Stoppable, answers_at, drop_in

_MOST_CUTS = 1000


@dataclass(frozen=True)
class Probing:
    """The result of `probe`.

    Attributes:
        run: The run's id, which `view` draws.
        traces: The probes of each trace that has thinking, in the input's order.
        failures: The traces that could not be probed, with the reasons.
        written: How many chat records went to `output`.
        usage: What this invocation spent.
        seconds: How long it took.

    Example:
        >>> def model(text, messages):
        ...     return "25" if len(messages[-1]["reasoning_content"]) > 1000 else "33"
        >>> probing = probe("examples/logs/3b-thinking.jsonl", model=model, cuts=2)
        >>> {at: accuracy.value for at, accuracy in probing.curve.items()}, probing.enough_at
        ({0.0: 0.0, 0.5: 1.0, 1.0: 1.0}, 0.5)
    """

    run: str
    traces: list[ProbedTrace]
    failures: list[str]
    written: int
    usage: Usage
    seconds: float

    @property
    def curve(self) -> dict[float, Estimate]:
        """The accuracy at each share of the thinking. It is empty without gold answers."""
        return curve_of(self.traces)

    @property
    def enough_at(self) -> float | None:
        """The least share of the thinking from which on the accuracy is never below that of all of it."""
        return enough_at(self.curve)

    def to_json(self) -> Json:
        """The result as `thoughtdag probe --json` prints it."""
        settled = [trace.settled_at for trace in self.traces if trace.settled_at is not None]
        summary = {
            "curve": [{"at": at, "accuracy": e.value, "low": e.low, "high": e.high} for at, e in self.curve.items()],
            "enough_at": self.enough_at,
            "median_settled_at": statistics.median_low(settled) if settled else None,
            "lost_a_right_answer": [trace.id for trace in self.traces if trace.lost_a_right_answer],
            "answered": sum(trace.agrees is not None for trace in self.traces),
            "agreeing": sum(bool(trace.agrees) for trace in self.traces),
        }
        traces = [trace.to_json() for trace in self.traces]
        rest = {"failures": self.failures, "written": self.written, "usage": asdict(self.usage)}
        return {"run": self.run, "traces": traces, "summary": summary} | rest


def probe(
    *sources: Source,
    cuts: int = 10,
    rollouts: int | None = None,
    output: FilePath | None = None,
    limit: int | None = None,
    id: str | None = None,
    answers: FilePath | None = None,
    grader: GraderChoice = "auto",
    format: FormatChoice = None,
    fields: Mapping[str, str] | None = None,
    workers: "Workers | None" = None,
    **options: Unpack[RunOptions],
) -> Probing:
    """Stop a model's thinking at several places and make it answer there. The same call again resumes the run.

    Args:
        sources: Logs, folders or runs' ids, whose traces have thinking. `model` should be the one that wrote them.
        cuts: Probe at 0, 1/cuts, 2/cuts and so on to 1 of the thinking, each at the nearest end of a step.
        rollouts: For each trace that is not right, also have the model finish the thinking so many times from a cut,
            and bisect for the step across which the chance of a right answer falls.
        output: A JSON Lines file for chat records: the right traces, with their thinking cut where it has settled.
        limit: Probe only the first so many traces that have thinking.
        id: Probe only the trace with this id.
        answers, grader, format, fields: As for `audit`.
        workers: Set by `cluster.probe`, to do the traces elsewhere.
        options: As for `Thought.run`.

    Returns:
        Each trace's probes, and the curve of accuracy against thinking.

    Raises:
        InputError: A source cannot be read or has no thinking, or `output` cannot be written.
        ModelError: The model cannot continue a reply that has been begun.
        Paused: A budget is spent or, offline, a sample is not recorded.

    Example:
        >>> def model(text, messages):
        ...     return "25" if len(messages[-1]["reasoning_content"]) > 1000 else "33"
        >>> probe("examples/logs/3b-thinking.jsonl", model=model, cuts=4).traces[0].settled_at
        0.25
    """
    settings, reading = Settings(**options), ReadOptions.of(format, fields)
    if at_least_one(cuts, "cuts") > _MOST_CUTS:
        raise InputError(f"cuts can be at most {_MOST_CUTS:,}, not {cuts:,}.")
    if (method := Method(grader)).asks_a_model:
        raise InputError("probe cannot grade with a model. Choose another grader.")
    if output is not None:
        check_output(output, [*sources, answers])
    golds = GoldAnswers.read(answers, reading, settings.listener.notice)
    found = asked_traces(Entries(sources, reading, settings.store, skip=answers), reading)
    jobs, left_out = [], 0
    for trace, question in (each for each in found if id in (None, each[0].id)):
        if question and trace.output and trace.output.thinking.strip():
            jobs.append(
                Prober(golds.joined(trace), question, cuts, rollouts and at_least_one(rollouts, "rollouts"), method)
            )
        else:
            left_out += 1
        if len(jobs) == limit:
            break
    if not jobs:
        which = f"with the id {id!r}" if id else "there"
        raise InputError(
            f"No trace {which} has both thinking and the problem that was asked. See --field problem=NAME."
        )
    if left_out:
        settings.listener.notice(f"Leaving out {counted(left_out, 'trace')} with no thinking, or no problem.")
    title = " ".join(source.id if isinstance(source, Trace) else os.fspath(source) for source in sources)
    started = time.monotonic()
    title = f"probe: {title}"
    _say_if_another_model(settings, jobs)
    run, outcomes, usage = workers(title, jobs, settings) if workers else run_sync(_probe_all(title, jobs, settings))
    records = [job.chat_record(each) for job, each in zip(jobs, outcomes, strict=True) if isinstance(each, ProbedTrace)]
    lines = [json.dumps(record) + "\n" for record in records if record and output is not None]
    if output is not None:
        with replacing(output) as file:
            file.write("".join(lines).encode())
    return Probing(
        run=run,
        traces=[each for each in outcomes if isinstance(each, ProbedTrace)],
        failures=[each for each in outcomes if isinstance(each, str)],
        written=len(lines),
        usage=usage,
        seconds=time.monotonic() - started,
    )


class Prober:
    """The work on one trace."""

    def __init__(
        self, trace: Trace, question: tuple[Message, ...], cuts: int, rollouts: int | None, method: Method
    ) -> None:
        stoppable = Stoppable(question, tuple(split_steps(trace.output.thinking if trace.output else "")))
        _, own, _, _ = result_of(trace, method.found_grader, None, method.grader)
        self.trace, self.stoppable = replace(trace, answer=own.answer), stoppable
        self._row, self._grader, self._correct = row_of(self.trace), method.found_grader, own.correct
        self.rollouts = rollouts if own.correct is False and trace.gold is not None else None
        self.ends = list(itertools.accumulate(map(len, stoppable.steps), initial=0))
        self.cuts = {round(cut / cuts, 6): self._nearest_end(self.ends[-1] * cut / cuts) for cut in range(cuts + 1)}
        """How many steps come before each share."""

    def to_json(self) -> Json:
        return {"trace": self.trace.to_json(), "question": list(map(codec.encode, self.stoppable.question))}

    @classmethod
    def from_json(cls, row: Json, cuts: int, rollouts: int | None, grader: str) -> "Prober":
        trace, question = Trace.from_json(row["trace"]), codec.decode(tuple[Message, ...], row["question"])
        return cls(trace, question, cuts, rollouts, Method(grader))

    def _nearest_end(self, position: float) -> int:
        after = min(bisect.bisect_left(self.ends, position), len(self.ends) - 1)
        return min(max(0, after - 1), after, key=lambda steps: abs(self.ends[steps] - position))

    def _grade(self, reply: str) -> Grade:
        return grade(reply, self._row, self._grader)

    def _are_same(self, one: str | None, other: str | None) -> bool:
        return one is not None and other is not None and same_answer(one, other, self._row)

    async def probed(self, run: Run) -> ProbedTrace:
        distinct = sorted(set(self.cuts.values()))
        replies = await Evaluation(run).value_of(*jobs_of(answers_at(given(self.stoppable), distinct, gather())))
        grades = dict(zip(distinct, map(self._grade, replies), strict=True))
        is_graded = self.trace.gold is not None or any(each.correct is not None for each in grades.values())
        probes = tuple(
            Probe(at, steps, grades[steps].answer, bool(grades[steps].correct) if is_graded else None)
            for at, steps in self.cuts.items()
        )
        settled = list(itertools.takewhile(lambda each: self._are_same(each.answer, probes[-1].answer), probes[::-1]))
        return ProbedTrace(
            id=self.trace.id,
            problem=problem_of(self.trace),
            answer=self.trace.answer,
            correct=self._correct,
            probes=probes,
            settled_at=settled[-1].at if settled else None,
            agrees=None if self.trace.answer is None else self._are_same(self.trace.answer, probes[-1].answer),
            fall=await self._fall(run, self.rollouts) if self.rollouts else None,
        )

    async def _fall(self, run: Run, rollouts: int) -> Fall | None:
        goal = drop_in(given(self.stoppable), rollouts, lambda reply: bool(self._grade(reply).correct))
        if (drop := await Evaluation(run).value_of(*jobs_of(goal))) is None:
            return None
        text = self.stoppable.steps[drop.step].strip()
        return Fall.counted(step_id(drop.step), text, before=drop.before, after=drop.after, rollouts=rollouts)

    def chat_record(self, probed: ProbedTrace) -> Json:
        """A right trace with its thinking cut where the answer has settled on the right one. Otherwise None."""
        if not (probed.correct and probed.probes[-1].correct and probed.settled_at is not None and self.trace.output):
            return None
        thinking = "".join(self.stoppable.steps[: self.cuts[probed.settled_at]]).strip()
        reply = {"role": "assistant", "reasoning_content": thinking, "content": self.trace.output.reply.strip()}
        asked = [{"role": message.role, "content": message.content} for message in self.stoppable.question]
        return {"id": probed.id, "messages": [*asked, reply]}


Workers = Callable[[str, list[Prober], Settings], tuple[str, list[ProbedTrace | str], Usage]]
"""From a title and the traces to the run's id, what came of each trace, and what was spent."""


def identity_of(jobs: list[Prober]) -> Json:
    return [digest(job.trace.id, job.trace.gold, job.stoppable.steps, list(job.cuts), job.rollouts) for job in jobs]


async def probed_or_why(run: Run, number: int, job: Prober) -> ProbedTrace | str:
    """Probe one trace, and save it with its probes, for the page."""
    try:
        probed = await job.probed(run)
    except ThoughtdagError as error:
        if stops_everything(error):
            raise
        return f"{job.trace.id}: {error}"
    trace = replace(job.trace, row=job.trace.row | stored_probes(probed))
    await run.save(f"{number:09}", Record(Graph(), (), {}, trace).to_json())
    return probed


async def _probe_all(title: str, jobs: list[Prober], settings: Settings) -> tuple[str, list[ProbedTrace | str], Usage]:
    outcomes: dict[int, ProbedTrace | str] = {}
    async with open_run("probe", title, identity_of(jobs), settings) as run:
        run.notice(await _cost(run, jobs))

        async def work(number: int) -> None:
            outcomes[number] = await probed_or_why(run, number, jobs[number])
            settings.listener.progress("Traces", len(outcomes), len(jobs))

        settings.listener.progress("Traces", 0, len(jobs))
        await for_each(range(len(jobs)), work, at_once=run.sampler.model.prompts_cached or run.sampler.concurrency)
    return run.id, [outcomes[number] for number in sorted(outcomes)], run.usage


def _say_if_another_model(settings: Settings, jobs: Sequence[Prober]) -> None:
    def plain(name: str) -> str:
        return re.sub(r"[\W_]", "", name.rpartition("/")[2]).lower()

    ours = open_model(settings.model, settings.listener).name
    named = dict.fromkeys(str(job.trace.labels.get("model") or "") for job in jobs)
    if others := [
        name for name in named if plain(name) not in plain(ours) and plain(ours.partition(":")[2]) not in plain(name)
    ]:
        settings.listener.notice(
            f"The thinking is by {', '.join(others[:3])}, and another model, {ours}, is asked. "
            "The probes therefore do not show what the original model would have answered."
        )


async def _cost(run: Run, jobs: Sequence[Prober]) -> str:
    """What it costs at most, before the journal's replies are taken off."""
    requests = read = once = 0
    for job in jobs:
        question = sum(estimate_tokens(message.content) for message in job.stoppable.question)
        lengths = [question + job.ends[steps] // 4 for steps in set(job.cuts.values())]
        requests, read, once = requests + len(lengths), read + sum(lengths), once + max(lengths)
    written = requests * MOST_TOKENS
    said = (
        f"Probing {counted(len(jobs), 'trace')} takes {counted(requests, 'request')}: about {read:,} tokens in, "
        f"or {once:,} where the server keeps what it has read, and at most {written:,} out."
    )
    if bisected := [job for job in jobs if job.rollouts]:
        finishes = [(job.rollouts or 0) * (4 + len(job.stoppable.steps).bit_length()) for job in bisected]
        half = sum(count * job.ends[-1] // 8 for count, job in zip(finishes, bisected, strict=True))
        said += f" Rollouts add up to {sum(finishes):,} samples, of about {half:,} tokens in and as many out."
        read, written = read + half, written + half
    price = await run.sampler.price()
    dollars = price(TokenCounts(read, written)) if price else 0
    return f"{said} That is up to {money(dollars)}." if dollars else said
