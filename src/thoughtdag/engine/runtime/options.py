"""The options of a run, and their validation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypedDict

from thoughtdag.common.events import Listener
from thoughtdag.engine.models import ModelChoice
from thoughtdag.engine.models.base import ChatRequest
from thoughtdag.engine.models.prices import own_price
from thoughtdag.engine.runtime.storage.store import StoreChoice
from thoughtdag.errors import InputError
from thoughtdag.graph import Json
from thoughtdag.graph.values import as_json, unwrapped

ANY_MODEL = "*"
"""In `prices`: every model that has no price under its own name."""

_REPLY_OPTIONS = ("temperature", "max_output", "effort", "extra_body")
_OUR_FIELDS = {"model", "messages", "n", "stream", "tools"}
_LEAST = {
    "concurrency": 1,
    "max_requests": 0,
    "max_tokens": 0,
    "max_dollars": 0,
    "max_output": 1,
    "temperature": 0,
    "patience": 0,
    "timeout": 0.001,
}


class CallOptions(TypedDict, total=False):
    """The options that may differ between the runs of one session."""

    model: ModelChoice
    seed: int
    temperature: float | None
    max_output: int | None
    effort: str | None
    extra_body: Mapping[str, Json] | None
    max_requests: int | None
    max_tokens: int | None
    max_dollars: float | None
    offline: bool
    timeout: float | None
    patience: float | None
    listener: Listener


class RunOptions(CallOptions, total=False):
    """The keyword arguments of `run`, `solve`, `Session` and their like. `Thought.run` explains each."""

    store: StoreChoice
    concurrency: int | None
    prices: Mapping[str, Sequence[float]] | None


@dataclass(frozen=True)
class Options:
    model: ModelChoice = None
    store: StoreChoice = None
    concurrency: int | None = None
    seed: int = 0
    temperature: float | None = None
    max_output: int | None = None
    effort: str | None = None
    extra_body: Mapping[str, Json] | None = None
    max_requests: int | None = None
    max_tokens: int | None = None
    max_dollars: float | None = None
    prices: Mapping[str, Sequence[float]] | None = None
    offline: bool = False
    timeout: float | None = None
    patience: float | None = None
    listener: Listener = field(default_factory=Listener)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, unwrapped(value))
        for name, bound in _LEAST.items():
            if (value := getattr(self, name)) is not None and not value >= bound:
                raise InputError(f"{name} must be at least {bound}, not {value}.")
        object.__setattr__(self, "temperature", None if self.temperature is None else float(self.temperature))
        object.__setattr__(self, "effort", checked_effort(self.effort))
        object.__setattr__(self, "extra_body", checked_fields(self.extra_body))
        if not isinstance(self.prices or {}, Mapping):
            raise InputError('prices is a price by each model\'s name, as in {"openai:NAME": (0.15, 0.60)}.')
        for price in (self.prices or {}).values():
            own_price(price)

    @property
    def reply_options(self) -> dict[str, Json]:
        """The options that change a model's replies, where they are set. They go into the run's id."""
        return {name: value for name in _REPLY_OPTIONS if (value := getattr(self, name)) is not None}

    def without_reply_options(self) -> Self:
        return replace(self, temperature=None, max_output=None, effort=None, extra_body=None)

    def applied_to(self, request: ChatRequest) -> ChatRequest:
        """The request with the run's reply options in place of its prompt's."""
        changes = self.reply_options
        if not changes and not self.seed:
            return request
        given = {"temperature": self.temperature, "max_tokens": self.max_output, "seed": self.seed or None}
        changes["chosen"] = request.chosen | {name for name, value in given.items() if value is not None}
        changes["max_tokens"] = changes.pop("max_output", request.max_tokens)
        changes["extra_body"] = (request.extra_body or {}) | changes.get("extra_body", {}) or None
        return replace(request, **changes)


def checked_effort(effort: str | None) -> str | None:
    """Servers differ in the levels that they know, so any word is passed on."""
    if effort is not None and not (isinstance(effort, str) and effort.strip().isalpha()):
        raise InputError(f"effort is a word such as none, low, medium or high, not {effort!r}.")
    return effort and effort.strip().lower()


def checked_fields(fields: Mapping[str, Json] | None) -> dict[str, Json] | None:
    if not isinstance(fields or {}, Mapping):
        raise InputError("extra_body is a dict of further fields for each request.")
    if ours := sorted(_OUR_FIELDS.intersection(fields or ())):
        raise InputError(f"The field {ours[0]} of a request is written by thoughtdag, and cannot be set.")
    return as_json(fields) or None
