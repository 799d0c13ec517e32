"""Durable workflows with human approval, written as lagom.md documents. See docs/processes.md."""

from thoughtdag.processes.answers.attachments import Attachment
from thoughtdag.processes.answers.inbox_links import link
from thoughtdag.processes.answers.requests import Request
from thoughtdag.processes.answers.submission import approve, cancel, complete, reject
from thoughtdag.processes.definition import Process
from thoughtdag.processes.document.compiler import compile, compile_text
from thoughtdag.processes.event_log import Event
from thoughtdag.processes.execution.dry_run import Preview, dry_run
from thoughtdag.processes.execution.runner import advance, resume, resume_due, run
from thoughtdag.processes.execution.start import create
from thoughtdag.processes.queries import Status, history, inbox, status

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
