"""The audit of one trace's thinking: its steps, its episodes, how its answer changed, and its false steps."""

import bisect
import functools
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from thoughtdag.analysis.audits.checks import Check, StepVerdicts, check_texts
from thoughtdag.analysis.audits.steps import Fates, StepAudit, reply_fates, step_audits, step_id
from thoughtdag.analysis.graders import GraderRow
from thoughtdag.analysis.thinking.answer_history import History, history_of
from thoughtdag.analysis.thinking.candidates import CandidateAnswer, candidates_of
from thoughtdag.analysis.thinking.episodes import Episode, episodes_of
from thoughtdag.analysis.thinking.kinds import Kind, kinds_of
from thoughtdag.analysis.thinking.loops import loop_start
from thoughtdag.analysis.thinking.parents import infer_parents
from thoughtdag.analysis.thinking.steps import LONGEST, split_steps
from thoughtdag.graph import Finding, Json, Trace
from thoughtdag.graph.findings import finding


@dataclass(frozen=True)
class ThinkingAudit:
    r"""The analysis of a trace's thinking, made with no model. All but the checks' verdicts is inferred from the text.

    Steps are referred to by their positions in `steps`.

    Attributes:
        episodes: Runs of steps with one purpose, each with `kind`, `title`, `first` and `last`.
        candidates: The answers that the thinking declares, each with its `step` and `answer`.
        history: Where the final answer was first written (`first_step`), and where a right one was declared
            (`right_step`) and then given up (`left_step`).
        loop_at: The share of the characters before the thinking starts to repeat itself until its end, if it does.

    Example:
        >>> reply = read_reply("<think>6 * 7 = 41.\n\nWait, 6 * 7 = 42.</think>The answer is 42.")
        >>> [(step.id, step.fate) for step in audit(reply).traces[0].thinking.refuted]
        [('t1', 'corrected')]
    """

    texts: tuple[str, ...] = field(repr=False)
    kinds: tuple[Kind, ...] = field(repr=False)
    checked: tuple[StepAudit, ...] = field(repr=False)
    """The steps that have a verdict, without their parents, which take long to infer and are seldom asked for."""
    episodes: tuple[Episode, ...]
    candidates: tuple[CandidateAnswer, ...]
    history: History
    loop_at: float | None

    @property
    def characters(self) -> int:
        """The length of the thinking."""
        return self.history.characters

    @property
    def first_answer_at(self) -> float | None:
        """The share of the characters up to where the final answer is first written."""
        return self.history.first_at

    @functools.cached_property
    def steps(self) -> tuple[StepAudit, ...]:
        """The steps, with the ids t1, t2 and so on. Joined, their texts give back the thinking."""
        checked = {step.id: step for step in self.checked}
        ids = [step_id(position) for position in range(len(self.texts))]
        steps = []
        for id, text, kind, own in zip(ids, self.texts, self.kinds, infer_parents(self.texts, self.kinds), strict=True):
            step = checked.get(id) or StepAudit(id, "thinking", text, kind, (), inferred=True, status="unchecked")
            steps.append(replace(step, parents=tuple(ids[at] for at in own)))
        return tuple(steps)

    @property
    def refuted(self) -> tuple[StepAudit, ...]:
        """The steps that a check found false."""
        return tuple(step for step in self.steps if step.status == "refuted") if self.false_steps else ()

    @functools.cached_property
    def false_steps(self) -> tuple[StepAudit, ...]:
        return tuple(step for step in self.checked if step.status == "refuted")

    def counts(self) -> dict[str, int]:
        """What a summary adds up."""
        fates, kinds = [step.fate for step in self.false_steps], [episode.kind for episode in self.episodes]
        return {
            "characters": self.characters,
            "steps": len(self.texts),
            "checked": len(self.checked),
            "refuted": len(fates),
            "corrected": fates.count("corrected"),
            "carried": fates.count("carried"),
            "approaches": 1 + kinds.count("change"),
            "checks": kinds.count("check"),
            "right_answers_left": int(self.history.is_left),
            "loops": int(self.loop_at is not None),
        }

    def places(self) -> list[float]:
        """Where each step starts, as a share of the characters; and last, 1."""
        ends = itertools.accumulate(map(len, self.texts), initial=0)
        return [end / max(1, self.characters) for end in ends]

    def findings(self, trace: Trace) -> Iterator[Finding]:
        """Thinking may be wrong on the way, so a false step is an error only if it reaches the answer."""
        for step in self.false_steps:
            if step.fate == "carried":
                message = f"{step.witness}, and the answer rests on it"
                yield finding("false-statement", message, step.id, trace.line, step.text)
            else:
                what = f"corrected at step {step.corrected_at}" if step.corrected_at else "not seen to reach the answer"
                yield finding("false-thought", f"{step.witness}; it is {what}", step.id, trace.line, step.text)
        if trace.output and len(trace.output.thinking) > LONGEST:
            yield finding(
                "long-thinking", f"Only the first {LONGEST:,} characters of thinking were examined.", line=trace.line
            )

    def to_json(self) -> Json:
        """The analysis as `thoughtdag audit --json` prints it, with steps referred to by their ids."""
        places, history = self.places(), self.history

        def named(position: int | None) -> str | None:
            return None if position is None else step_id(position)

        return {
            "steps": len(self.texts),
            "characters": self.characters,
            "inferred": True,
            "first_answer_at": self.first_answer_at,
            "first_answer_step": named(history.first_step),
            "right_answer_step": named(history.right_step),
            "right_answer_left_step": named(history.left_step),
            "loop_at": self.loop_at,
            "episodes": [
                {"kind": each.kind, "title": each.title, "first": named(each.first), "last": named(each.last)}
                | {"start": places[each.first], "end": places[each.last + 1]}
                for each in self.episodes
            ],
            "candidates": [
                {"step": named(each.step), "at": places[each.step + 1], "answer": each.answer, "stated": each.stated}
                for each in self.candidates
            ],
            "checked": len(self.checked),
            "refuted": [
                {name: step.to_json()[name] for name in ("id", "witness", "check", "fate", "corrected_at")}
                for step in self.false_steps
            ],
        }


def audit_thinking(
    trace: Trace, text: str, reply: Mapping[str, StepVerdicts], checks: Mapping[str, Check], row: GraderRow
) -> tuple[ThinkingAudit, Fates]:
    """The thinking's audit, and the fates of the false steps of both parts, since a false value may reach the reply."""
    texts = split_steps(text[:LONGEST])
    steps = {step_id(position): step for position, step in enumerate(texts)}
    kinds, candidates = kinds_of(texts), candidates_of(texts, row, trace.answer)
    start = loop_start(text)
    episodes = episodes_of(texts, kinds, candidates, None if start is None else _step_at(texts, start))
    checked = check_texts(steps, checks, {**row, "part": "thinking", "parents": None})
    fates = reply_fates(trace, reply, before=(steps, checked))
    judged = {
        id: kind for id, kind in zip(steps, kinds, strict=True) if id in checked and checked[id].status != "unchecked"
    }
    found = ThinkingAudit(
        texts=tuple(texts),
        kinds=tuple(kinds),
        checked=step_audits(
            "thinking", {id: steps[id] for id in judged}, [*judged.values()], [()] * len(judged), checked, fates
        ),
        episodes=tuple(episodes),
        candidates=tuple(candidates),
        history=history_of(texts, candidates, row, trace.answer),
        loop_at=None if start is None else start / len(text),
    )
    return found, fates


def _step_at(steps: list[str], position: int) -> int:
    """The step that starts nearest to this character."""
    starts = list(itertools.accumulate(map(len, steps[:-1]), initial=0))
    after = bisect.bisect_left(starts, position)
    return min(range(max(0, after - 1), min(after + 1, len(starts))), key=lambda step: abs(starts[step] - position))
