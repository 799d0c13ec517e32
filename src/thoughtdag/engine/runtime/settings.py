"""`Settings`: a run's options, with what it shares with the other runs of its session."""

from dataclasses import dataclass

from thoughtdag.engine.runtime.options import Options
from thoughtdag.engine.runtime.resources import Resources


@dataclass(frozen=True)
class Settings(Options):
    resources: Resources | None = None
