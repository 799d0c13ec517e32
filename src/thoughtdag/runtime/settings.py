"""The options that every run takes."""

from dataclasses import dataclass, field
from typing import TypedDict

from thoughtdag.errors import InputError
from thoughtdag.events import Listener
from thoughtdag.graph.values import unwrapped
from thoughtdag.models import ModelChoice
from thoughtdag.runtime.store import StoreChoice


class RunOptions(TypedDict, total=False):
    """The keyword arguments of `run`, `solve` and their like. docs/python.md explains each."""

    model: ModelChoice
    store: StoreChoice
    concurrency: int | None
    seed: int
    max_requests: int | None
    max_tokens: int | None
    offline: bool
    timeout: float | None
    patience: float | None
    listener: Listener


@dataclass(frozen=True)
class Settings:
    model: ModelChoice = None
    store: StoreChoice = None
    concurrency: int | None = None
    seed: int = 0
    max_requests: int | None = None
    max_tokens: int | None = None
    offline: bool = False
    timeout: float | None = None
    patience: float | None = None
    listener: Listener = field(default_factory=Listener)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, unwrapped(value))
        least = {"concurrency": 1, "max_requests": 0, "max_tokens": 0, "patience": 0, "timeout": 0.001}
        for name, bound in least.items():
            if (value := getattr(self, name)) is not None and not value >= bound:
                raise InputError(f"{name} must be at least {bound}, not {value}.")
