"""Telling those who took part in a run that it has ended or failed, through its `notify` command."""

import contextlib
from collections.abc import Callable

from thoughtdag.common.strings import sentence
from thoughtdag.common.threads import in_thread
from thoughtdag.engine.runtime.storage.store import Entry, Store
from thoughtdag.errors import InputError
from thoughtdag.graph.usage import Usage
from thoughtdag.processes import event_log
from thoughtdag.processes.answers.inbox_links import Links
from thoughtdag.processes.answers.outcomes import ENDINGS, answered_by, leading_to, outcome_for, participants, title_for
from thoughtdag.processes.execution.step_attempts import StepError, send_notice
from thoughtdag.processes.state import RunState


async def tell_of_ending(store: Store, state: RunState, now: float, warn: Callable[[str], object]) -> None:
    """Run the command once for this ending, and then record that: after a crash, twice is better than never."""
    if not state.start.notify or state.status not in ENDINGS:
        return
    key = event_log.key(state.run, "told", state.status, [state.nodes[id].events for id in state.failures])
    if await in_thread(lambda: store.read([key])):
        return
    people, links = participants(state), {}
    with contextlib.suppress(InputError):  # Without the extra there is no inbox to link to.
        links = await in_thread(lambda: Links(store).for_people(people, now))
    seen_by_all = set(state.nodes).intersection(*(leading_to(state, answered_by(state, each)) for each in people))
    message = {
        "event": state.status,
        "run": state.run,
        "process": title_for(state, state.process.title, seen_by_all),
        "who": people,
        "outcomes": {person: outcome_for(state, person) for person in people},
        "links": links,
        "error": " ".join(f"{id}: {event.details['error']}" for id, event in state.failures.items()) or None,
    }
    facts = {"event": state.status, "run": state.run, "gate": "", "kind": "ending", "deadline": ""}
    facts |= {"approvers": ",".join(people), "link": next(iter(links.values())) if len(links) == 1 else ""}
    try:
        await send_notice(state, facts, message)
    except StepError as error:
        warn(f"The --notify command failed for the end of run {state.run}: {sentence(str(error))}")
    await in_thread(lambda: store.write(state.run, [Entry(key, "told", now)], Usage()))
