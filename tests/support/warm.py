"""Imported before forking runners, so that none of them spends its time building parsers."""

from thoughtdag import processes
from thoughtdag.cli import progress  # noqa: F401
from thoughtdag.cli.commands import process  # noqa: F401
from thoughtdag.graph import codec
from thoughtdag.processes import event_log, expressions
from thoughtdag.views.terminal import processes as terminal  # noqa: F401

expressions.holds("true", {})
codec.decode(
    event_log.Start,
    event_log.start_entry("", event_log.Start(processes.Process("", {}, ()), {}, 0, "", "", None, (), None, 0)).value,
)
