"""The state machine of a process's nodes. Each transition records one event, so a crash falls between two."""

import asyncio
from collections.abc import Awaitable, Sequence

from thoughtdag.common.strings import sentence
from thoughtdag.engine.runtime.runs import Run
from thoughtdag.errors import Paused
from thoughtdag.graph import Json
from thoughtdag.processes import event_log
from thoughtdag.processes.answers.approvers import named_by
from thoughtdag.processes.answers.requests import request_of
from thoughtdag.processes.document.references import resting_on
from thoughtdag.processes.durations import seconds
from thoughtdag.processes.elements import Approval, Condition, Decision, Element, NoWork, Rule
from thoughtdag.processes.event_log import Event
from thoughtdag.processes.execution.conditions import check_rules, judge
from thoughtdag.processes.execution.step_attempts import StepError, Worker, most_at_once
from thoughtdag.processes.expressions import ExpressionError
from thoughtdag.processes.queries import Clock
from thoughtdag.processes.state import OPEN, WORKING, RunState
from thoughtdag.processes.templates import fill_text


class Transitions:
    def __init__(self, run: Run, state: RunState, worker: Worker, clock: Clock) -> None:
        self._run, self._state, self._worker, self._clock = run, state, worker, clock
        self._room = asyncio.Semaphore(most_at_once())
        self.paused: Paused | None = None

    def may_move(self, id: str) -> bool:
        """Whether a node may advance. After a failure, or where work is being sent back, only running steps do."""
        state, node = self._state, self._state.nodes[id]
        if state.end or node.stage in WORKING:
            return not state.end
        if state.failures or id in (gates := state.sending_back()):
            return False
        held = (state.process.after(state.nodes[gate].last.details["to"]) for gate in gates)
        return node.stage in ("rejected", "expired") or not any(id in ids for ids in held)

    def next(self, element: Element) -> Awaitable[None]:
        """Make the next transition of a node whose inputs are settled, and which has no more reason to wait."""
        node = self._state.nodes[element.id]
        match (last := node.last).event:
            case "pending" if not self._state.is_reached(element.id):
                return self.record(element.id, "skipped")
            case "pending" if node.kept:
                return self._finish(element, node.kept["output"], as_before=True)
            case "pending" | "retried" | "approved" | "error" if breach := self._breach(element):
                return self.record(element.id, "failed", error=breach)
            case "pending" | "retried" if element.approval and not node.approved:
                return self._open(element.id, element.approval, "opened")
            case "opened" | "escalated":
                return self.record(element.id, "expired", deadline=last.details["deadline"])
            case "rejected" | "expired" if element.approval:
                return self._after_refusal(element.id, element.approval, last)
            case "asked":
                return self._attempt_failed(element, f"timed out: nobody completed it within {element.timeout}")
            case "answered" | "corrected":
                return self._finish(element, last.details["output"])
        return self._begin(element, last)

    def _breach(self, element: Element) -> str:
        """Why a rule forbids the node to start, if one does. A rule's own node speaks for itself."""
        try:
            if not isinstance(element.work, Rule):
                check_rules(self._state, element.id)
        except ExpressionError as error:
            return sentence(str(error))
        return ""

    async def record(self, id: str, event: str, **details: Json) -> None:
        await self.write(self._state.next_key(id), Event(event, self._clock(), id, None, details))

    async def write(self, key: str, event: Event) -> None:
        """Write an event and apply it. If somebody else wrote under this key first, apply theirs instead."""
        stored = await self._run.journal.write([event_log.event_entry(key, event)])
        self.adopt(key, stored[key])

    def adopt(self, key: str, stored: Json) -> None:
        if key != self._state.end_key or not self._state.end:
            self._state.apply(event_log.read_event(stored))

    async def announce(self, id: str) -> None:
        """Run the `notify` command, then record that: after a crash, twice is better than never."""
        node, now, details = self._state.nodes[id], self._clock(), {}
        try:
            async with self._room:
                await self._worker.notify(node.stage, request_of(self._state, id, now), now)
        except StepError as error:
            details = {"error": sentence(str(error))}
            self._run.settings.listener.notice(f"The --notify command failed for {id}: {details['error']}")
        key = event_log.key(self._state.run, "notified", id, node.events)
        await self.write(key, Event("notified", self._clock(), id, None, details))

    async def send_back(self) -> bool:
        """Act on a rejection that names a step, now that nothing is under way. Whether there was one."""
        state = self._state
        if state.end or state.failures or not (gates := state.sending_back()):
            return False
        target, comment = (state.nodes[gates[0]].last.details[name] for name in ("to", "comment"))
        later = [id for id in resting_on(state.process, target) if id != gates[0]]
        for id in later:
            if state.nodes[id].stage in OPEN:
                await self.record(id, "withdrawn")
        if any(state.nodes[id].stage == "rejected" and id not in state.sending_back() for id in later):
            return True  # that rejection may abort the run, so it comes first
        begun = [id for id in later if state.nodes[id].stage != "pending" or state.nodes[id].attempt]
        again = [target, *(id for id in later if state.nodes[id].attempt)]
        reset = [id for id in begun if id not in again]
        await self.record(gates[0], "revised", to=target, again=again[::-1], reset=reset, comment=comment)
        return True

    async def _open(self, id: str, approval: Approval, event: str) -> None:
        who = approval.who_may_answer(escalated=event == "escalated" or self._state.nodes[id].escalated)
        await self._ask_people(id, event, "approvers", who, deadline=self._deadline(approval.timeout))

    async def _ask_people(self, id: str, event: str, role: str, who: Sequence[str], **details: Json) -> None:
        """Open a request to people, or fail the node if a template in its text has no value."""
        state = self._state
        try:
            people = named_by(who, names := state.names())
            if state.start.version > 1:
                for text in state.process.nodes[id].texts:
                    fill_text(text, names)
        except ExpressionError as error:
            return await self.record(id, "failed", error=sentence(str(error)))
        return await self.record(id, event, **{role: list(people)}, **details)

    async def _after_refusal(self, id: str, approval: Approval, last: Event) -> None:
        state, rejected = self._state, last.event == "rejected"
        node, comment = state.nodes[id], last.details.get("comment", "")
        revises = approval.revises and not approval.send_back_to  # with sendBackTo, the rejection has named a step
        if rejected and revises and approval.has_revisions_left(node.revisions_asked):
            again = state.process.sent_back_by(id, ran=lambda earlier: earlier in state.outputs)
            if again:
                return await self.record(id, "revised", again=again, comment=comment)
        escalates = not rejected or approval.revises or approval.on_reject == "escalate"
        if escalates and approval.escalate_to and not node.escalated:
            return await self._open(id, approval, "escalated")
        why = f"rejected by {last.by}" if rejected else f"timed out: nobody answered within {approval.timeout}"
        if rejected and approval.revises:
            why += ", with no revision left"
        return await self.record(id, "refused", error=sentence(f"{why}: {comment}" if comment else why))

    async def _begin(self, element: Element, last: Event) -> None:
        state, id = self._state, element.id
        if isinstance(element.work, NoWork):
            await self._finish(element, _approval_in(state, id))
        elif isinstance(element.work, Condition | Rule):
            try:
                value, taken = judge(state.process, element, state.names())
            except ExpressionError as error:  # it would come out the same, so it is not retried
                await self.record(id, "failed", error=sentence(str(error)))
            else:
                await self.record(id, "done", output=value, taken=taken)
        elif element.needs_person:
            attempt, deadline = state.nodes[id].attempt + 1, self._deadline(element.timeout)
            await self._ask_people(id, "asked", "owners", element.owners, attempt=attempt, deadline=deadline)
        else:
            async with self._room:
                await self._attempt(element, again=last.event in (*WORKING, "paused"))

    async def _attempt(self, element: Element, *, again: bool) -> None:
        """An attempt that was cut short is made again under its own number, so a crash uses none up."""
        state, id = self._state, element.id
        for key, stored in (await self._run.journal.read([state.end_key])).items():
            self.adopt(key, stored)
        if not self.may_move(id):
            return
        # The store checks the lease at this write, so a runner that was taken over gets no further.
        await self.record(id, "restarted" if again else "started", attempt=state.nodes[id].attempt + (not again))
        try:
            output = await self._worker.attempt(element)
        except StepError as error:
            await self._attempt_failed(element, str(error))
        except Paused as pause:
            self.paused = pause
            await self.record(id, "paused", reason=str(pause))
        else:
            await self._finish(element, output)

    async def _finish(self, element: Element, output: Json, **details: Json) -> None:
        taken = {"taken": [element.work.options[output]]} if isinstance(element.work, Decision) else {}
        await self.record(element.id, "done", output=output, **taken, **details)

    async def _attempt_failed(self, element: Element, reason: str) -> None:
        node = self._state.nodes[element.id]
        details = {"attempt": node.attempt, "error": sentence(reason)}
        wait = element.retry.wait_after(node.attempt - node.forgiven) if element.retry else None
        if wait is None:
            await self.record(element.id, "failed", **details)
        else:
            await self.record(element.id, "error", **details, retry_at=self._clock() + wait)

    def _deadline(self, timeout: str | None) -> float | None:
        return self._clock() + seconds(timeout) if timeout else None


def _approval_in(state: RunState, id: str) -> Json:
    """A gate's output. Its approval need not be its last event, since a rule may have held it up."""
    if not state.nodes[id].approved:
        return None
    event = next(each for each in reversed(state.history) if each.node == id and each.event == "approved")
    return {"by": event.by, "comment": event.details["comment"]}
