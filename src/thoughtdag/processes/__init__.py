"""lagom.md processes: a document becomes a graph, and the graph runs durably. See docs/processes.md."""

from thoughtdag.processes.answers import approve, cancel, complete, reject
from thoughtdag.processes.attachments import Attachment
from thoughtdag.processes.definition import Process
from thoughtdag.processes.documents import compile, compile_text
from thoughtdag.processes.links import link
from thoughtdag.processes.log import Event
from thoughtdag.processes.preview import Preview, dry_run
from thoughtdag.processes.reports import Status, history, inbox, status
from thoughtdag.processes.requests import Request
from thoughtdag.processes.running import advance, resume, resume_due, run
from thoughtdag.processes.starting import create

__all__ = [
    "Attachment",
    "Event",
    "Preview",
    "Process",
    "Request",
    "Status",
    "advance",
    "approve",
    "cancel",
    "compile",
    "compile_text",
    "complete",
    "create",
    "dry_run",
    "history",
    "inbox",
    "link",
    "reject",
    "resume",
    "resume_due",
    "run",
    "status",
]
