"""`Origin`: how a run's flow can be loaded and run again, and the revisions that the run was made with."""

from dataclasses import asdict, dataclass, field, replace

from thoughtdag.engine.models import model_name
from thoughtdag.engine.runtime.run_versions import RunVersion
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.graph import Json, codec

FORMAT = "thoughtdag.origin"
VERSION = 1
ORIGIN = "origin"
"""Its name among a run's results."""


@dataclass(frozen=True)
class Change:
    """One revision of one node."""

    node: str
    name: str
    value: Json
    evidence: str | None
    """If there is any, the model writes the new value."""
    by: str
    at: str


@dataclass(frozen=True)
class Origin:
    flow: str = ""
    """`FILE.py:NAME` with the file's whole path. Empty for a flow that was built in Python."""
    inputs: tuple[Json, ...] = ()
    """Its input, if it has one."""
    version: RunVersion | None = None
    options: dict[str, Json] = field(default_factory=dict)
    """The model's name, and the options that change its replies."""
    changes: tuple[Change, ...] = ()

    def of_run(self, version: RunVersion, settings: Settings) -> "Origin":
        options = {"model": model_name(settings.model), "seed": settings.seed} | settings.reply_options
        return replace(self, version=version, options=options)

    def to_json(self) -> Json:
        return {"format": FORMAT, "version": VERSION, "origin": asdict(self)}

    @classmethod
    def from_json(cls, stored: Json) -> "Origin":
        codec.check_format(stored, FORMAT, VERSION)
        return codec.decode(cls, stored.get("origin"))
