"""The real command, through the SDK's own client."""

import asyncio
import contextlib
import json
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from thoughtdag import processes
from thoughtdag.plans import PlanFile

pytestmark = pytest.mark.slow


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    async def refused(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text


@contextlib.asynccontextmanager
async def agent(*arguments):
    server = StdioServerParameters(command=sys.executable, args=["-m", "thoughtdag", "mcp", *arguments], cwd=Path.cwd())
    async with Client(stdio_client(server)) as client:
        yield Agent(client)


def test_two_agents_work_one_plan():
    async def work():
        async with agent("--state-file", "site.md") as one, agent("--state-file", "site.md") as two:
            assert "plan init" in await one.refused("plan_ready")
            await one("plan_init", goal="Publish the site")
            await one("plan_add", id="text", description="Write\nthe text")
            await one("plan_add", id="host", description="Find a host")
            await two("plan_add", id="007", description="Publish", depends_on=["text", "host"])
            claims = await asyncio.gather(one("plan_claim", by="one"), two("plan_claim", by="two"))
            assert sorted(claim["atom_id"] for claim in claims) == ["host", "text"]
            assert "claimed already" in await two.refused("plan_claim", by="two", id="text")
            ways = [{"id": id, "description": id, "or_group": "where"} for id in ("cdn", "vps")]
            assert (await two("plan_decompose", id="host", children=ways, reason="Two ways"))["ready"] == ["cdn"]
            assert (await two("plan_fail", id="cdn", reason="No quota"))["switched"] == {"where": "vps"}
            assert (await two("plan_resolve", id="vps", summary="null"))["resolved"] == ["vps", "host"]
            await one("plan_release", id="text", force=True)
            await one("plan_resolve", id="text", summary='["a", 1]', artifacts=["index.md"])
            bindings = (await one("plan_claim", by="one"))["context"]["bindings"]
            assert [each["summary"] for each in bindings.values()] == ['["a", 1]', "null"]
            assert (await two("plan_switch", group="where", id="cdn", reason="Raised"))["reopened"] == ["host", "007"]
            assert (await one("plan_ready"))["ready"] == ["cdn"]
            assert list((await one("plan_shrink"))["bindings"]) == ["text"]
            assert (await one("plan_validate"))["valid"]
            assert await two("plan_show") == PlanFile("site.md").show()
            assert "not a file" in await one.refused("plan_ready", state_file="-")

    asyncio.run(work())


def test_every_tool_is_described_and_none_runs_a_command():
    PlanFile().init("A goal", check="touch ran")

    async def work():
        async with agent() as call:
            tools = (await call.client.list_tools()).tools
            await call("plan_add", id="a", description="$(touch ran)")
            await call("plan_resolve", id="a", summary="`touch ran`")
            for name in ("plan_show", "plan_validate", "plan_shrink", "plan_ready"):
                await call(name)
            return tools

    tools = asyncio.run(work())
    assert not Path("ran").exists()
    for tool in tools:
        parameters = tool.input_schema["properties"]
        assert tool.description and all("description" in parameter for parameter in parameters.values()), tool.name
        assert not {"run", "verify", "approve", "reject"} & set(tool.name.split("_"))
        assert tool.name != "process_resume"
        assert not {"command", "check", "exec"} & set(parameters)


def test_an_agent_corrects_a_plan():
    plan = PlanFile()
    plan.init("A goal")
    for id in "abc":
        plan.add(id, "Wrong")

    async def work():
        async with agent() as call:
            assert (await call("plan_edit", id="b", depends_on=["a"]))["ready"] == ["a", "c"]
            assert (await call("plan_edit", id="b", description="null"))["depends_on"] == ["a"]
            assert "needed by b" in await call.refused("plan_drop", id="a")
            assert (await call("plan_edit", id="b", depends_on=[]))["depends_on"] == []
            assert (await call("plan_drop", id="a"))["dropped"] == ["a"]
            await call("plan_claim", id="b", by="one")
            assert "claim of one" in (await call("plan_resolve", id="b", summary="Made", force=True))["warnings"][0]
            assert (await call("plan_reopen", id="b", reason="Badly"))["reopened"] == ["b"]
            await call("plan_claim", id="b", by="one")
            await call("plan_release", id="b", by="one", note="Half")
            await call("plan_stop", reason="Lunch")
            assert "Lunch" in await call.refused("plan_claim", by="two")
            await call("plan_resume")
            return (await call("plan_claim", by="two"))["context"]

    context = asyncio.run(work())
    assert (context["description"], context["notes"], context["earlier"][0]["summary"]) == (
        "null",
        ["one: Half"],
        "Made",
    )


def test_every_tool_refuses_an_unknown_argument():
    plan = PlanFile()
    plan.init("A goal")
    plan.add("a", "A")
    before = plan.path.read_bytes()

    async def work():
        async with agent() as call:
            tools = (await call.client.list_tools()).tools
            assert {"audit", "process_inbox", "plan_ready"} <= {tool.name for tool in tools}
            for tool in tools:
                assert tool.input_schema["additionalProperties"] is False
                assert f"{tool.name} has no argument 'colour'" in await call.refused(tool.name, colour="red")
            assert "Did you mean depends_on?" in await call.refused(
                "plan_add", id="b", description="B", dependsOn=["a"]
            )
            child = {"id": "b", "description": "B", "dependsOn": ["a"]}
            assert "dependsOn" in await call.refused("plan_decompose", id="a", children=[child], reason="Size")

    asyncio.run(work())
    assert plan.path.read_bytes() == before


def test_audit():
    rows = [{"problem": "Add.", "solution": f"2 + 3 = {6 if n == 55 else 5}\nThe answer is 5."} for n in range(60)]
    Path("many.jsonl").write_text("\n".join(map(json.dumps, rows)))

    async def work():
        async with agent() as call:
            (trace,) = (await call("audit", text="4 * 6 = 24\n24 - 5 = 18\nThe answer is 18.", gold="19"))["traces"]
            assert (trace["refuted"], trace["correct"]) == (["2"], False)
            many = await call("audit", sources=["many.jsonl"])
            assert (many["summary"]["traces"], many["left_out"], many["traces"][-1]["refuted"]) == (60, 10, ["1"])
            assert "either" in await call.refused("audit")
            assert "not a file" in await call.refused("audit", sources=["-"])

    asyncio.run(work())


def test_an_agent_does_a_manual_step_but_neither_approves_nor_runs_the_next():
    blocks = {"step": "id: call", "step ": "id: after\nrun: [touch, ran]", "approval_gate": "id: review"}
    Path("p.lagom.md").write_text("".join(f"```lagom.{kind}\n{body}\n```\n\n" for kind, body in blocks.items()))
    processes.run("p.lagom.md", run_id="r", store="runs.db")

    async def work():
        async with agent("--store", "runs.db") as call:
            assert [(each["run"], each["node"]) for each in (await call("process_inbox"))["inbox"]] == [("r", "call")]
            await call("process_complete", run="r", step="call", by="agent", output={"reached": True})
            assert (await call("process_status", run="r"))["nodes"]["after"] == "pending"
            await asyncio.to_thread(processes.resume, "r", store="runs.db")
            assert (await call("process_status", run="r"))["outputs"]["call"] == {"reached": True}
            assert "needs approval" in await call.refused("process_complete", run="r", step="review", by="agent")

    asyncio.run(work())
    assert Path("ran").exists()


def test_a_missing_extra_prints_its_install_command(cli, monkeypatch):
    for name in list(sys.modules):
        if name.startswith(("mcp.", "thoughtdag.mcp_server.")):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "mcp", None)
    ran = cli("mcp")
    assert (ran.status, 'pip install ".[mcp]"' in ran.err) == (2, True)


def test_a_check_runs_only_where_it_is_allowed_and_a_finished_plan_is_no_error():
    plan = PlanFile()
    plan.init("Publish the site")
    plan.add("text", "Write the text", check="touch checked")

    async def work():
        async with agent() as careful, agent("--run-checks") as trusted:
            await careful("plan_claim", by="one")
            assert "runs none" in await careful.refused("plan_resolve", id="text", summary="Done", by="one")
            assert "--" not in await trusted.refused("plan_resolve", id="text", summary="Done")
            assert not await asyncio.to_thread(Path("checked").exists)
            assert (await trusted("plan_resolve", id="text", summary="Done", by="one"))["finished"]
            assert (await careful("plan_claim", by="one"))["finished"]
            assert (await careful("plan_ready"))["finished"]

    asyncio.run(work())
    assert Path("checked").exists()
