"""The node types of a process (steps, conditions, gates, ...), and their retry and approval policies."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from thoughtdag.graph import Json
from thoughtdag.processes.durations import LONGEST, seconds
from thoughtdag.processes.schemas import Schema

DEFAULT_REVISIONS = 3


@dataclass(frozen=True, slots=True)
class Retry:
    """A retry policy. Fields that the document left out are None, so that the ProcessDAG leaves them out too."""

    max_attempts: int
    first_retry_interval: str | None = None
    backoff_coefficient: float | None = None
    max_retry_interval: str | None = None

    def wait_after(self, failures: int) -> float | None:
        """Seconds until the next attempt, or None if there is to be none."""
        if failures >= self.max_attempts:
            return None
        longest = seconds(self.max_retry_interval) if self.max_retry_interval else LONGEST
        try:
            growth = float(self.backoff_coefficient or 2) ** (failures - 1)
        except OverflowError:
            growth = LONGEST
        return min(seconds(self.first_retry_interval or "1s") * growth, longest)


@dataclass(frozen=True, slots=True)
class Approval:
    approvers: tuple[str, ...] = ()
    timeout: str | None = None
    escalate_to: str | tuple[str, ...] | None = None
    on_reject: Literal["abort", "revise", "escalate"] | None = None
    max_revisions: int | None = None
    send_back_to: tuple[str, ...] = ()

    @property
    def revises(self) -> bool:
        """Whether a rejection that names no step sends the work back."""
        return self.on_reject == "revise" or (self.on_reject is None and bool(self.send_back_to))

    def who_may_answer(self, *, escalated: bool) -> tuple[str, ...]:
        """The approvers, or after an escalation those named for it. Empty means anybody."""
        if not escalated or not self.escalate_to:
            return self.approvers
        return (self.escalate_to,) if isinstance(self.escalate_to, str) else self.escalate_to

    def has_revisions_left(self, so_far: int) -> bool:
        return so_far < (DEFAULT_REVISIONS if self.max_revisions is None else self.max_revisions)


@dataclass(frozen=True, slots=True)
class ToolStep:
    name: str
    inputs: dict[str, Json]
    kind: Literal["tool"] = "tool"


@dataclass(frozen=True, slots=True)
class CommandStep:
    arguments: tuple[str, ...]
    kind: Literal["command"] = "command"


@dataclass(frozen=True, slots=True)
class ModelStep:
    """A step that a model does."""

    prompt: str
    strategy: str | None = None
    kind: Literal["model"] = "model"


@dataclass(frozen=True, slots=True)
class ManualStep:
    kind: Literal["manual"] = "manual"


@dataclass(frozen=True, slots=True)
class Condition:
    expression: str | None
    """None in a bare ProcessDAG, where each edge has its own."""
    kind: Literal["condition"] = "condition"


@dataclass(frozen=True, slots=True)
class Decision:
    options: dict[str, str]
    """Each option's name, and the condition on the edges that it takes."""
    prompt: str | None = None
    kind: Literal["decision"] = "decision"


@dataclass(frozen=True, slots=True)
class Evidence:
    values: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    kind: Literal["evidence"] = "evidence"


@dataclass(frozen=True, slots=True)
class Rule:
    expression: str | None
    """A bare ProcessDAG may lack it. It then compiles, and cannot be run."""
    kind: Literal["rule"] = "rule"


@dataclass(frozen=True, slots=True)
class NoWork:
    """A flow or a gate, which has no work of its own."""

    kind: Literal["passage"] = "passage"


Work: TypeAlias = ToolStep | CommandStep | ModelStep | ManualStep | Condition | Decision | Evidence | Rule | NoWork


@dataclass(frozen=True, slots=True)
class Element:
    id: str
    type: str
    work: Work
    line: int
    title: str | None = None
    retry: Retry | None = None
    timeout: str | None = None
    approval: Approval | None = None
    notes: dict[str, str] = field(default_factory=dict)
    """What is shown: owner, description, system and requiredEntity."""
    owners: tuple[str, ...] = ()
    """The only people who may complete it. Empty in version 1 of the log, where the owner is only shown."""
    output: Schema | None = None
    prose: str = ""
    """The Markdown around it, if a person has to act on it."""

    @property
    def schema(self) -> Schema | None:
        """The type of its output. Evidence that declares no types needs only its fields' names."""
        if self.output or not isinstance(self.work, Evidence) or self.work == Evidence():
            return self.output
        fields = dict.fromkeys(self.work.values, Schema()) | dict.fromkeys(self.work.files, Schema("file"))
        return Schema("object", fields=fields)

    @property
    def texts(self) -> tuple[str, ...]:
        """The templates that are filled in for a person who has to act on it."""
        if not (self.approval or self.needs_person):
            return ()
        gate = self.approval or Approval()
        return (self.title or "", *self.notes.values(), *gate.approvers, *gate.who_may_answer(escalated=True))

    @property
    def does_work(self) -> bool:
        """Whether the run does it with a tool, a command or a model."""
        return isinstance(self.work, ToolStep | CommandStep) or bool(self.prompt)

    @property
    def is_guard(self) -> bool:
        return self.type in ("approval_gate", "policy_rule")

    @property
    def prompt(self) -> str | None:
        return self.work.prompt if isinstance(self.work, ModelStep | Decision) else None

    @property
    def needs_person(self) -> bool:
        return isinstance(self.work, ManualStep | Evidence | Decision) and not self.prompt


def negation(expression: str) -> str:
    return f"!({expression})"
