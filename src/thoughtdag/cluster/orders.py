"""`Order`: the settings of a run, which its submitter saves in the store for the workers."""

from dataclasses import asdict, dataclass, field
from typing import cast

from thoughtdag.engine.runtime.options import RunOptions
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.engine.runtime.storage.store import Store
from thoughtdag.errors import InputError
from thoughtdag.graph import Json, codec
from thoughtdag.graph.values import as_json
from thoughtdag.strategies.evals.reports import EvalTerms

FORMAT = "thoughtdag.order"
VERSION = 3
"""Version 3 adds `work`."""
_NAME = "order"


@dataclass(frozen=True)
class Order:
    """A run's settings. It only names the model: each worker has its own server address and key."""

    model: str | None
    seed: int
    max_requests: int | None
    max_tokens: int | None
    offline: bool
    timeout: float | None
    patience: float | None
    """Never None in version 1."""
    terms: EvalTerms | None = None
    size: int = 0
    """The number of its rows."""
    more: dict[str, Json] = field(default_factory=dict)
    """Further options by name: those of replies, prices and dollars."""
    work: dict[str, Json] = field(default_factory=dict)
    """What to do with each row, unless it is an eval: `each` names a flow, and `probe` has the probes' settings."""

    @classmethod
    def of(cls, model: str | None, settings: Settings, terms: EvalTerms | None = None, size: int = 0) -> "Order":
        if not isinstance(settings.model, str | None):
            kind = "A function" if callable(settings.model) else "A Model"
            raise InputError(f"{kind} cannot be sent to workers as the model. Name one, as in openai:NAME.")
        more = settings.reply_options | {"max_dollars": settings.max_dollars, "prices": as_json(settings.prices)}
        limits = settings.max_requests, settings.max_tokens, settings.offline, settings.timeout, settings.patience
        return cls(model, settings.seed, *limits, terms, size, more)

    def place(self, store: Store, run: str) -> None:
        """Save the order. A later one replaces it, which is how a budget is raised."""
        store.save_result(run, _NAME, {"format": FORMAT, "version": VERSION} | asdict(self))

    @classmethod
    def find(cls, store: Store, run: str) -> "Order | None":
        if (stored := store.result(run, _NAME)) is None:
            return None
        codec.check_format(stored, FORMAT, VERSION)
        return codec.decode(cls, stored)

    def options(self) -> RunOptions:
        return cast(RunOptions, self.more) | RunOptions(
            model=self.model,
            seed=self.seed,
            max_requests=self.max_requests,
            max_tokens=self.max_tokens,
            offline=self.offline,
            timeout=self.timeout,
            patience=self.patience,
        )
