"""Reward functions for reinforcement learning and search, with the signatures that TRL and verl expect."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

from thoughtdag.analysis.audits.checks import NONE, CheckChoice
from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.audits.outcomes import needs_gold
from thoughtdag.analysis.audits.trace_auditor import audit_trace
from thoughtdag.analysis.graders import GraderChoice
from thoughtdag.analysis.readers.base import Generation
from thoughtdag.analysis.readers.cells import options_in
from thoughtdag.analysis.readers.chat_templates import with_open_thinking
from thoughtdag.analysis.readers.entries import TraceEntry
from thoughtdag.analysis.readers.fields import USUAL_NAMES, ReadOptions
from thoughtdag.analysis.readers.messages import chat_in, is_open, of_chat, problem_in
from thoughtdag.analysis.thinking.loops import loop_start
from thoughtdag.auditing.asking import models_started
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.errors import InputError
from thoughtdag.graph import Trace
from thoughtdag.graph.node_text import as_text
from thoughtdag.graph.values import as_json
from thoughtdag.inputs.rows import Fields

_GOLD_COLUMNS = (*USUAL_NAMES["gold"], "answer", "solution")
_LAST_WORDS = 100
"""A loop still costs the reward if only this many characters follow it."""


class _Parts(NamedTuple):
    correctness: float
    closeness: float
    refuted: float | None
    """None where no step could be checked."""


@dataclass(frozen=True)
class Reward:
    """A reward function for TRL's `reward_funcs`, which pays for right answers and penalises false steps.

    The reward is `correct` × right + `closeness` × right × closeness − `refuted` × the share of refuted steps.
    It keeps no state, so threads and processes can share one.

    Args:
        correct: The weight of a right answer. It must exceed the other two together.
        closeness: The weight of a right answer's closeness: the share of its steps that later ones name as parents.
        refuted: The weight of false steps.
        column: The data set's column of gold answers, if it has an unusual name.
        grader: A grader's name, or a function of the output and the row.
        thinking: The chat template opens `<think>`, so a completion that does not close it is unfinished.
        checks: More checks of each step, whose refutations count as the mathematical one's do.

    Raises:
        InputError: A weight is negative or not finite, `correct` is too small, or a grader or a check is unknown.

    Example:
        >>> Reward()(["The answer is 24.", "The answer is not 24."], gold=[24, 24])
        [1.0, 0.0]
    """

    correct: float = 1.0
    closeness: float = 0.25
    refuted: float = 0.25
    column: str | None = None
    grader: GraderChoice = "auto"
    thinking: bool = False
    checks: Sequence[CheckChoice] = ()

    __name__ = "thoughtdag"  # TRL logs a reward under its function's name

    def __post_init__(self) -> None:
        if not all(math.isfinite(weight) and weight >= 0 for weight in (self.correct, self.closeness, self.refuted)):
            raise InputError("A reward's weights must be finite, and none may be negative.")
        if self.correct <= self.closeness + self.refuted:
            raise InputError("correct must outweigh closeness + refuted, or a wrong answer could outscore a right one.")
        self._method  # noqa: B018 (a wrong name stops the training before it starts)

    def __call__(
        self, completions: Sequence[Any], gold: Sequence[Any] | None = None, **columns: Any
    ) -> list[float | None]:
        """Give one reward for each completion, or None where its gold answer is missing.

        Args:
            completions: Strings, or lists of chat messages.
            gold: One gold answer for each. By default, a column with a usual name, such as `answer`.
            columns: The data set's other columns, and `prompts`, as TRL passes them.

        Returns:
            The rewards. A completion with no checkable step gets the worst false-step penalty of its prompt's others.

        Raises:
            InputError: The grader needs gold answers and there are none, or they are not one a completion.
        """
        return [
            each
            and self.correct * each.correctness + self.closeness * each.closeness - self.refuted * (each.refuted or 0)
            for each in self._measure(completions, gold, columns, bool(self.closeness or self.refuted))
        ]

    def score(self, completion: str, gold: object, problem: str = "") -> float | None:
        r"""Give the reward of one completion.

        Args:
            completion: What the model wrote.
            gold: The gold answer.
            problem: The question or the whole prompt, for its options if it is multiple choice.

        Returns:
            The reward, or None if the gold answer is missing.

        Example:
            >>> Reward().score("6 * 7 = 41\nThe answer is 41.", gold=42)
            -0.125
        """
        return self([completion], prompts=[problem], **{self.column or "gold": [gold]})[0]

    def parts(self) -> list["RewardPart"]:
        """Correctness, closeness and refuted steps as three unweighted functions, for a trainer to weigh and log."""
        return [RewardPart(self, name) for name in ("correctness", "closeness", "refuted")]

    @cached_property
    def _method(self) -> Method:
        return Method(self.grader, self.checks, thinking=False)

    @cached_property
    def _unchecked(self) -> Method:
        return replace(self._method, checks=[NONE])

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # a file's function is loaded anew

    def _measure(
        self, completions: Sequence[Any], gold: Sequence[Any] | None, columns: Mapping[str, Any], steps: bool
    ) -> list[_Parts | None]:
        written = self._generations(completions, gold, columns)
        traces = [TraceEntry(each).trace(ReadOptions()) for each in with_open_thinking(written)]
        with models_started(self._method if steps else self._unchecked, Settings(), "rewards", "rewards") as (
            method,
            _,
        ):
            found = [_parts_of(trace, method) for trace in traces]
        # Showing no work must not beat showing it with a slip, so it costs what the prompt's worst completion pays.
        worst: defaultdict[str, float] = defaultdict(float)
        for trace, each in zip(traces, found, strict=True):
            worst[trace.problem] = max(worst[trace.problem], (each and trace.problem and each.refuted) or 0)
        return [
            each._replace(refuted=worst[trace.problem]) if each and each.refuted is None else each
            for trace, each in zip(traces, found, strict=True)
        ]

    def _generations(
        self, completions: Sequence[Any], gold: Sequence[Any] | None, columns: Mapping[str, Any]
    ) -> list[Generation]:
        names = (self.column,) if self.column else _GOLD_COLUMNS
        golds = Fields(columns, gold=gold).find(*names)
        if golds is None and (self._method.grades_by_model or needs_gold(self._method.found_grader)):
            raise InputError(f"There are no gold answers. Pass {' or '.join(names[:2])}=, or name them with column=.")
        size = len(completions)
        if isinstance(completions, str) or isinstance(golds, str) or (golds is not None and len(golds) != size):
            raise InputError("Give a list of completions, and a list with one gold answer for each.")
        lists = {name: list(each) for name, each in columns.items() if _is_a_column(each, size)}
        found = []
        for at, (completion, answer) in enumerate(
            zip(completions, [None] * size if golds is None else golds, strict=True)
        ):
            row = Fields({name: each[at] for name, each in lists.items()})
            chat, prompt = chat_in(completion), row.get("prompts")
            written = of_chat(chat) if chat else Generation(as_text(completion or ""))
            found.append(
                replace(
                    written,
                    problem=problem_in(prompt),
                    gold=None if answer != answer else as_json(answer),  # NaN is an empty cell
                    choices=options_in(row.find("choices", "options")),
                    opened=(self.thinking or is_open(prompt)) and not _has_thinking_apart(chat),
                    row=row,
                    line=at + 1,
                )
            )
        return found


@dataclass(frozen=True)
class RewardPart:
    """One part of a reward, unweighted: correctness and closeness are from 0 to 1, and refuted from −1 to 0."""

    reward: Reward
    part: str

    @property
    def __name__(self) -> str:
        return f"thoughtdag_{self.part}"

    def __call__(
        self, completions: Sequence[Any], gold: Sequence[Any] | None = None, **columns: Any
    ) -> list[float | None]:
        sign = -1 if self.part == "refuted" else 1
        measured = self.reward._measure(completions, gold, columns, steps=self.part != "correctness")
        return [each and 0.0 + sign * getattr(each, self.part) for each in measured]


def correctness_reward(completions: Sequence[Any], **columns: Any) -> list[float | None]:
    """Reward a right answer with 1 and any other with 0. For TRL's `reward_funcs`.

    Args:
        completions: Strings, or lists of chat messages.
        columns: The data set's columns, with the gold answers under a usual name such as `gold` or `answer`.

    Returns:
        One reward a completion, or None where its gold answer is missing.

    Raises:
        InputError: No column has one gold answer for each completion.

    Example:
        >>> correctness_reward(["It is 4.", "It is 4."], answer=["4", None])
        [1.0, None]
    """
    return RewardPart(Reward(), "correctness")(completions, **columns)


def closeness_reward(completions: Sequence[Any], **columns: Any) -> list[float | None]:
    """Reward a right answer with the share of its steps that later ones name as parents. For TRL's `reward_funcs`.

    Args:
        completions: Strings, or lists of chat messages, in DAG-MATH or as a Diagram of Thought.
        columns: The data set's columns, with the gold answers under a usual name such as `gold` or `answer`.

    Returns:
        From 0 to 1 for each, or None where its gold answer is missing. It is 0 for a wrong answer, and unless the
        completion is a well-formed graph in which some step that could be checked is used.

    Raises:
        InputError: No column has one gold answer for each completion.

    Example:
        >>> reply = '''{"steps": [{"step_id": 1, "node": "6 * 7 = 42", "direct_dependent_steps": []},
        ...     {"step_id": 2, "node": "The answer is 42.", "direct_dependent_steps": [1]}]}'''
        >>> closeness_reward([reply, "The answer is 42."], gold=[42, 42])
        [1.0, 0.0]
    """
    return RewardPart(Reward(), "closeness")(completions, **columns)


def refuted_reward(completions: Sequence[Any], **columns: Any) -> list[float | None]:
    r"""Penalise a completion by the share of its steps that are refuted. For TRL's `reward_funcs`.

    Args:
        completions: Strings, or lists of chat messages.
        columns: The data set's columns, with the gold answers under a usual name such as `gold` or `answer`.

    Returns:
        From −1 to 0 for each, or None where its gold answer is missing. One with no checkable step gets the lowest
        among those with the same entry in `prompts`, so that hiding the work does not pay.

    Raises:
        InputError: No column has one gold answer for each completion.

    Example:
        >>> refuted_reward(["6 * 7 = 41\nThe answer is 41.", "6 * 7 = 42\nThe answer is 42."], gold=[42, 42])
        [-0.5, 0.0]
    """
    return RewardPart(Reward(), "refuted")(completions, **columns)


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    *,
    grader: GraderChoice = "auto",
    thinking: bool = False,
    **others: Any,
) -> float:
    """Score one answer, with the signature of verl's custom reward function.

    Args:
        data_source: The data set's name, which the grader sees in the row.
        solution_str: The model's output.
        ground_truth: The gold answer. verl has no way to skip a row, so without one the score is 0.
        extra_info: The row's other columns. Its `question` or `problem` gives any multiple-choice options.
        grader, thinking: As for `Reward`, from verl's `reward_kwargs`.
        others: Whatever else verl passes, which is ignored.

    Returns:
        1 for a right answer and else 0, or the grader's own score if it gives a number.

    Example:
        >>> compute_score("gsm8k", "So it is 18.", "18")
        1.0
    """
    row = Fields(extra_info or {}, data_source=data_source)
    gold = Fields(ground_truth).find("ground_truth", "target") if isinstance(ground_truth, dict) else None
    row |= {"prompts": row.find(*USUAL_NAMES["problem"]), "gold": ground_truth if gold is None else gold}
    correctness = RewardPart(Reward(grader=grader, thinking=thinking), "correctness")
    return correctness([solution_str], **{name: [value] for name, value in row.items()})[0] or 0.0


def _has_thinking_apart(chat: list[Any] | None) -> bool:
    """Whether a parser has put the last message's thinking in a field, even an empty one. The rest is then a reply."""
    last = chat[-1] if chat else {}
    return any(isinstance(last.get(name), str) for name in ("reasoning_content", "reasoning", "thinking"))


def _is_a_column(value: object, size: int) -> bool:
    return isinstance(value, list | tuple) and len(value) == size


def _parts_of(trace: Trace, method: Method) -> _Parts | None:
    # Unlike the audit, this credits a right answer in a malformed trace.
    audit = audit_trace(replace(trace, findings=()), method)
    audit.raise_if_grader_failed()
    if audit.correct is None and audit.outcome != "undecided":
        return None
    right = float(bool(audit.correct)) if audit.score is None else audit.score
    if trace.output and loop_start(trace.output.reply[:-_LAST_WORDS]) is not None:
        right = 0.0
    statuses = {id: audit.status(id) for id in trace.steps()}
    # A graph of one step is closed by definition. Credit needs a step that could be checked, and then used.
    is_derived = any(status != "unchecked" and trace.graph.children(id) for id, status in statuses.items())
    closeness = (audit.closeness or 0.0) if trace.well_formed and is_derived and right == 1 else 0.0
    shows_work = audit.refuted or "verified" in statuses.values()
    return _Parts(right, closeness, len(audit.refuted) / max(len(audit.refuted), len(statuses)) if shows_work else None)
