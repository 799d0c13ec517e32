"""Why a request takes no answer, in words for the person who opened it: no ids, no commands and no paths."""

from datetime import datetime

from thoughtdag.errors import Refused, ThoughtdagError
from thoughtdag.processes.answers.approvers import is_among, meant_for
from thoughtdag.processes.answers.outcomes import ENDINGS, leading_to, outcome_for, title_for
from thoughtdag.processes.state import OPEN, RunState

CHANGED = "This request has changed since you opened it, so your answer was not recorded. Look at it again."
_DONE = {"approved": "approved", "rejected": "rejected", "answered": "answered", "corrected": "answered"}


def local_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().strftime("%a %d %b %Y, %H:%M %Z")


def why_closed(state: RunState, id: str, person: str) -> str:
    node, element = state.nodes[id], state.process.nodes[id]
    name = f"“{title_for(state, element.title, leading_to(state, [id]))}”" if element.title else "This request"
    answer = next((event for event in reversed(state.history) if event.node == id and event.event in _DONE), None)
    ending = f" {outcome_for(state, person)}" if state.status in ENDINGS else ""
    if node.stage == "skipped":
        return f"{name} is no longer needed: the process has taken another branch.{ending}"
    if node.stage == "pending" and not ending:
        return f"{name} has been taken back, since the work before it is being done again. You will be asked again."
    if node.stage in OPEN and not ending:
        return f"{name} has gone on to {', '.join(meant_for(state, id))}."
    if answer and answer.by and node.stage not in (*OPEN, "pending", "expired"):
        who = "you" if is_among(person, [answer.by]) else answer.by
        return f"{name} was already {_DONE[answer.event]} by {who}, on {local_time(answer.at)}.{ending}"
    if any(event.node == id and event.event in ("expired", "error") for event in state.history):
        return f"{name} was not answered in time.{ending}"
    return f"{name} takes no answer now.{ending}"


def why_not_recorded(error: ThoughtdagError) -> str:
    """For a form that comes back with no field to mark."""
    if "redo" in error.details:
        return "A later step has already run with the old answer. To have it run a second time, tick the box below."
    if isinstance(error, Refused):
        return "The answer is the same as before, or it has been used and can no longer be corrected."
    return "A file could not be read, or a value has the wrong type. Give it again."
