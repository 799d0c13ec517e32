"""The MCP tools for plans. They leave out `verify`, `run` and setting a check, since those run commands."""

from typing import Annotated

from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel, ConfigDict, Field

from thoughtdag.errors import Refused
from thoughtdag.mcp_server.tools import Answer, not_standard_input, tool
from thoughtdag.plans import Part, PlanFile
from thoughtdag.plans.results import FINISHED, Finished, ready_report

StateFile = Annotated[str, Field(description="The plan's file. Leave it out for the default one.")]
AtomId = Annotated[str, Field(description="The atom's id.")]
Reason = Annotated[str, Field(description="Why, for whoever reads the plan next.")]
Holder = Annotated[str, Field(description="The name that you claimed it under. Refuses if another holds it now.")]
Force = Annotated[bool, Field(description="End the claim even if it is another's, as when that agent has left.")]
Description = Annotated[str, Field(description="The task, in enough detail for an agent that knows nothing else.")]
Needs = Annotated[tuple[str, ...], Field(description="The ids of the atoms that must be resolved first.")]
OrGroup = Annotated[
    str, Field(description="Atoms with the same group name are alternatives. The first is tried first.")
]


class Child(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: Annotated[str, Field(description="A new id, short and unique in the plan.")]
    description: Description
    depends_on: Needs = ()
    or_group: OrGroup = ""


def offer_plan_tools(server: MCPServer, default: str | None, run_checks: bool) -> None:
    def plan(state_file: str) -> PlanFile:
        chosen = PlanFile(state_file or default)
        not_standard_input(str(chosen.path))
        return chosen

    @tool(server)
    def plan_init(
        goal: Annotated[str, Field(description="What the plan is for.")],
        intent: Annotated[str, Field(description="Why it is wanted.")] = "",
        deliverables: Annotated[str, Field(description="What is to be handed over.")] = "",
        done: Annotated[str, Field(description="The definition of done, in words.")] = "",
        state_file: StateFile = "",
    ) -> Answer:
        """Start a plan with no atoms. Refused if the file exists: then use plan_shrink to see what is left."""
        return plan(state_file).init(goal, intent=intent, deliverables=deliverables, done=done)

    @tool(server)
    def plan_add(
        id: AtomId, description: Description, depends_on: Needs = (), or_group: OrGroup = "", state_file: StateFile = ""
    ) -> Answer:
        """Add an atom: one small task. Add its dependencies first.

        Depending on an alternative means depending on whichever of its group succeeds.
        A duplicate id, an unknown dependency or a cycle is refused.
        """
        return plan(state_file).add(id, description, depends_on, or_group)

    @tool(server)
    def plan_decompose(
        id: AtomId,
        children: Annotated[list[Child], Field(description="The smaller tasks. They may depend on each other.")],
        reason: Reason,
        state_file: StateFile = "",
    ) -> Answer:
        """Split an atom that is too large. The children inherit its dependencies.

        Your claim on it ends, and it resolves by itself when its children have. Claim a child next.
        """
        return plan(state_file).decompose(id, [Part(**child.model_dump()) for child in children], reason)

    @tool(server, reads_only=True)
    def plan_ready(state_file: StateFile = "") -> Answer:
        """List the ids of the atoms that can be worked on now. This reserves nothing: use plan_claim for that."""
        return ready_report(plan(state_file).read())

    @tool(server)
    def plan_claim(
        by: Annotated[str, Field(description="Your name, different from the other agents'.")],
        id: Annotated[str, Field(description="Leave it out for the first atom that is ready.")] = "",
        state_file: StateFile = "",
    ) -> Answer:
        """Take a ready atom before you work on it, so that no other agent does. Of several claimers, one wins.

        Returns atom_id and its context: the goal, its description, what its dependencies came to, what has
        failed before, notes from those who released it, and earlier results whose files may still be there.
        End each claim with plan_resolve, plan_fail, plan_decompose or plan_release.
        When no work is left, it returns finished: true, and no atom.
        """
        try:
            return plan(state_file).claim(id, by)
        except Finished:
            return {"success": True, "finished": True, "atom_id": None, "message": FINISHED}

    @tool(server)
    def plan_resolve(
        id: AtomId,
        summary: Annotated[str, Field(description="The result. It is all that later atoms will know of this one.")],
        artifacts: Annotated[tuple[str, ...], Field(description="The paths of the files that you made.")] = (),
        by: Holder = "",
        force: Force = False,
        state_file: StateFile = "",
    ) -> Answer:
        """Record that an atom is done. Returns the parents that resolved with it, and what is ready now."""
        file = plan(state_file)
        if file.read().atom(id).check_command and not run_checks:
            raise Refused(f"{id!r} has a check, and this server runs none. Use `thoughtdag plan resolve` in a shell.")
        return file.resolve(id, summary, artifacts, by=by, force=force)

    @tool(server, undoes=True)
    def plan_fail(
        id: AtomId, reason: Reason, by: Holder = "", force: Force = False, state_file: StateFile = ""
    ) -> Answer:
        """Record that an attempt did not work.

        In an alternative, this gives up that whole alternative, and selects the next. Its results go to the history.
        For a passing fault, such as the network, use plan_release with a note.
        Any other atom becomes ready again, and its third failure stops the plan.
        """
        return plan(state_file).fail(id, reason, by=by, force=force)

    @tool(server)
    def plan_release(
        id: AtomId,
        by: Holder = "",
        force: Force = False,
        note: Annotated[str, Field(description="For whoever claims it next: what is done, and what is not.")] = "",
        state_file: StateFile = "",
    ) -> Answer:
        """Give back a claim that you will not finish, or that a departed agent left. It counts as no failure."""
        return plan(state_file).release(id, by=by, note=note, force=force)

    @tool(server)
    def plan_edit(
        id: AtomId,
        description: Annotated[str, Field(description="The new description. Leave it out to keep it.")] = "",
        depends_on: Annotated[
            tuple[str, ...] | None, Field(description="All its dependencies; [] for none. Leave it out to keep them.")
        ] = None,
        state_file: StateFile = "",
    ) -> Answer:
        """Correct an atom's description or dependencies. Its children gain and lose dependencies with it."""
        return plan(state_file).edit(id, description or None, depends_on)

    @tool(server, undoes=True)
    def plan_drop(id: AtomId, state_file: StateFile = "") -> Answer:
        """Remove an atom that is not needed, with its children. Refused if it is claimed, or another depends on it."""
        return plan(state_file).drop(id)

    @tool(server, undoes=True)
    def plan_reopen(id: AtomId, reason: Reason, state_file: StateFile = "") -> Answer:
        """Make a resolved atom pending again, with its children and all that rested on it.

        Whoever claims one of them next gets your reason and its earlier result.
        """
        return plan(state_file).reopen(id, reason)

    @tool(server)
    def plan_stop(reason: Reason = "a stop was requested", state_file: StateFile = "") -> Answer:
        """Allow no new claims, by anyone, until plan_resume. What is claimed can still be finished."""
        return plan(state_file).stop(reason)

    @tool(server)
    def plan_resume(state_file: StateFile = "") -> Answer:
        """Allow claims again in a stopped plan. Read why it stopped first: a person may have wanted that."""
        return plan(state_file).resume()

    @tool(server, undoes=True)
    def plan_switch(
        group: Annotated[str, Field(description="The group's name.")],
        id: Annotated[str, Field(description="The alternative to select, which may be one that failed.")],
        reason: Reason,
        state_file: StateFile = "",
    ) -> Answer:
        """Select another alternative. Resolved work that rested on the old one is reopened."""
        return plan(state_file).switch(group, id, reason)

    @tool(server, reads_only=True)
    def plan_shrink(state_file: StateFile = "") -> Answer:
        """Get the remaining problem: the goal, the open atoms, and summaries of what is done. Start here."""
        return plan(state_file).shrink()

    @tool(server, reads_only=True)
    def plan_show(
        id: Annotated[str, Field(description="An atom, to get it alone, with its whole result.")] = "",
        state_file: StateFile = "",
    ) -> Answer:
        """Get the whole plan, with claims, alternatives, every result and the trail. plan_shrink is shorter."""
        return plan(state_file).show(id or None)

    @tool(server, reads_only=True)
    def plan_validate(state_file: StateFile = "") -> Answer:
        """Check the plan's file after it was edited directly. Returns errors and warnings with their lines."""
        return plan(state_file).validate()
