"""The plan runner's logic, as pure functions: apply a worker's reply, claim the next atoms, and stop."""

from collections.abc import Collection

from thoughtdag.errors import Refused
from thoughtdag.plans import rules
from thoughtdag.plans.execution.worker_results import Failed, Later, Resolved, Split, WorkerReply
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.readiness import dead_ends, each_ready, next_iteration, open_atoms

STOP_REQUESTED = "a stop was requested"


def holds(plan: Plan, id: str, name: str) -> bool:
    return id in plan.atoms and (plan.atoms[id].status, plan.atoms[id].claimed_by) == ("in_progress", name)


def without_claims(plan: Plan, ids: Collection[str]) -> Plan:
    for id in ids:
        plan = rules.release(plan, id)
    return plan


def begun(plan: Plan) -> Plan:
    """The plan at the start of a run: a stop is lifted, unless a person asked for it or no choice is left."""
    if asked_to_stop(plan) or dead_ends(plan):
        return plan
    draft = rules.resume(plan)
    draft.steer(status="running")
    return draft


def with_reply(plan: Plan, id: str, reply: WorkerReply, at: str) -> tuple[Plan, WorkerReply]:
    """Apply a reply. Returns the plan and the effective reply: an invalid decomposition counts as a failure."""
    if isinstance(reply, Resolved):
        return rules.resolve(plan, id, reply.summary, reply.artifacts, at), reply
    if isinstance(reply, Later):
        return rules.release(plan, id), reply
    if isinstance(reply, Split):
        try:
            return rules.decompose(plan, id, reply.parts, reply.reason, at), reply
        except Refused as error:
            reply = Failed(f"the worker's decomposition was refused: {error}")
    draft = rules.fail(plan, id, reply.reason, at)
    draft.steer(stall_count=plan.control.stall_count + 1)
    if draft.control.stall_count >= plan.limits.max_stall_count:
        draft = stopped(draft, f"max_stall_count was reached: {draft.control.stall_count} failed attempts in a row")
    return draft, reply


def with_claims(
    plan: Plan, name: str, runner: str, free: int, skipped: Collection[str], at: str
) -> tuple[Plan, list[str]]:
    """The plan with up to `free` ready atoms claimed, and their ids."""
    if asked_to_stop(plan):
        plan = stopped(plan, STOP_REQUESTED)
    if plan.control.status == "stopped":
        return plan, []
    claimed: list[str] = []
    for id in each_ready(plan):
        if len(claimed) >= free:
            break
        if id not in skipped and (iteration := next_iteration(plan, id)) <= plan.limits.max_iterations:
            plan = rules.claim(plan, id, name, at)
            plan.amend(id, runner=runner, iteration=iteration)
            plan.steer(iteration=max(iteration, plan.control.iteration))
            claimed.append(id)
    return plan, claimed


def asked_to_stop(plan: Plan) -> bool:
    return plan.control.stop_requested or plan.control.redirect_requested


def stopped(plan: Plan, reason: str) -> Plan:
    """The plan, stopped. One that is stopped already keeps its reason."""
    draft = plan.draft()
    if plan.control.status != "stopped":
        draft.steer(status="stopped", stop_reason=reason)
    return draft


def concluded(plan: Plan, failure: str | None) -> Plan:
    """The plan after its base case was checked. Work that was added meanwhile keeps it running."""
    if open_atoms(plan):
        return plan
    if failure:
        return stopped(plan, failure)
    draft = plan.draft()
    draft.steer(status="completed", stop_reason=None)
    return draft
