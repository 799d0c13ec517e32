"""The MCP tool that audits reasoning traces. It calls no model."""

from dataclasses import replace
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from pydantic import Field

from thoughtdag.analysis.audits import TraceAudit
from thoughtdag.analysis.formats import read_reply
from thoughtdag.auditing import audit as auditing
from thoughtdag.errors import InputError
from thoughtdag.mcp_server.tools import Answer, not_standard_input, tool

MOST_TRACES = 50
"""The limit for one tool result, which has to fit an agent's context."""


def offer_audit_tools(server: MCPServer, store: str | None) -> None:
    @tool(server, reads_only=True)
    def audit(
        text: Annotated[
            str, Field(description="One solution: plain steps on separate lines, DAG-MATH or a Diagram of Thought.")
        ] = "",
        problem: Annotated[str, Field(description="The problem that `text` solves.")] = "",
        gold: Annotated[str, Field(description="The right answer to it, if you know it.")] = "",
        sources: Annotated[tuple[str, ...], Field(description="Instead of `text`: files, folders or run ids.")] = (),
        answers: Annotated[str, Field(description="A file of right answers for `sources`, by problem id.")] = "",
    ) -> Answer:
        """Check mathematical reasoning exactly, without a model: false calculations, unused steps, broken structure.

        Each trace has `refuted`, the steps with a false statement, and `findings`, which say what is wrong and where.
        A step that is not refuted may still be wrong: the check cannot tell whether the problem was read rightly.
        At most 50 traces are listed, in order. Past that, those with errors are preferred; `summary` covers all.
        """
        if bool(text.strip()) == bool(sources):
            raise InputError("Give either `text` or `sources`.")
        faulty: list[tuple[int, Answer]] = []
        sound: list[tuple[int, Answer]] = []

        def keep(audited: TraceAudit) -> None:
            kept = faulty if any(finding.severity == "error" for finding in audited.findings) else sound
            if len(kept) < MOST_TRACES:
                kept.append((len(faulty) + len(sound), audited.to_json()))

        given = [] if sources else [replace(read_reply(text), problem=problem, gold=gold or None)]
        gold_file = not_standard_input(answers) if answers else None
        files = map(not_standard_input, sources)
        summary = auditing.audit(*given, *files, answers=gold_file, summary=True, each=keep, store=store).summary
        traces = [trace for _, trace in sorted([*faulty, *sound][:MOST_TRACES])]
        return {"traces": traces, "left_out": summary.traces - len(traces), "summary": summary.to_json()}
