"""What a person who took part in a run may be told of it: its title as they saw it, and how it has ended."""

from thoughtdag.processes.answers.approvers import is_among
from thoughtdag.processes.state import RunState
from thoughtdag.processes.templates import fill_known, without_holes

ENDINGS = ("completed", "aborted", "cancelled", "failed")


def participants(state: RunState) -> list[str]:
    """Those who have answered a request of the run."""
    return list({event.by.casefold(): event.by for event in state.history if event.by and event.node}.values())


def answered_by(state: RunState, person: str) -> list[str]:
    events = (event for event in state.history if event.by and is_among(person, [event.by]))
    return list(dict.fromkeys(event.node for event in events if event.node))


def leading_to(state: RunState, nodes: list[str]) -> set[str]:
    """These nodes, and all that come before them. Nothing else of a run is shown to those who answer them."""
    return set(nodes).union(*map(state.process.before, nodes))


def title_for(state: RunState, text: str, visible: set[str]) -> str:
    outputs = {id: output for id, output in state.outputs.items() if id in visible}
    return without_holes(fill_known(text, state.names(outputs=outputs)))


def outcome_for(state: RunState, person: str) -> str:
    """In a sentence or two. A rejection's reason is given only to those whose answers it was about."""
    if state.status == "completed":
        return "It was completed."
    if state.status == "cancelled" and (end := state.end):
        comment = end.details.get("comment")
        return "It was cancelled" + (f" by {end.by}" if end.by else "") + (f": {comment}" if comment else ".")
    if state.status not in ENDINGS:
        return "It is still under way."
    own = set(answered_by(state, person))
    for id, event in state.failures.items():
        if event.event == "refused" and own & leading_to(state, [id]):
            reason = event.details["error"]
            return f"It {'was ' if reason.lower().startswith('rejected') else ''}{reason[0].lower()}{reason[1:]}"
    if state.status == "aborted":
        return "It was ended in another part of the process."
    return "It has stopped, because a step failed. Whoever runs the process can fix that."
