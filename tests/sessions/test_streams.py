"""The events of a run."""

import asyncio
import threading

import pytest
from hypothesis import given as for_all, strategies as st
from support.server import calling, delta, error, events, tool_results

from thoughtdag import InputError, ModelError, Session, generate, given, perform, prompt, runs
from thoughtdag.engine.models.base import ChatRequest
from thoughtdag.engine.models.chat_replies import ReplyBuilder
from thoughtdag.graph import Message


@prompt(str)
def ask(topic):
    return topic


def streamed(thought):
    async def main():
        async with Session() as session:
            stream = session.stream(thought)
            return [event async for event in stream], stream.result

    return asyncio.run(main())


def test_events_name_their_node_prompt_and_inputs(server):
    thought = {"choices": [{"index": 0, "delta": {"reasoning_content": "Hm."}}]}
    server.script(events(thought, delta("Hel"), delta("lo", "stop")))
    goal = perform(str.upper, generate(ask, given("greet")).first())
    heard, result = streamed(goal)
    assert [(each.kind, each.name, each.inputs, each.text, each.value) for each in heard] == [
        ("started", "ask", ("greet",), "", None),
        ("thinking", "ask", ("greet",), "Hm.", None),
        ("text", "ask", ("greet",), "Hel", None),
        ("text", "ask", ("greet",), "lo", None),
        ("finished", "ask", ("greet",), "Hello", "Hello"),
        ("started", "upper", ("Hello",), "", None),
        ("finished", "upper", ("Hello",), "", "HELLO"),
    ]
    assert [result.graph[each.node].content.kind for each in heard] == ["candidate"] * 5 + ["effect"] * 2
    assert all((each.run, each.parents) == (result.run, result.graph.parents(each.node)) for each in heard)
    again, replayed = streamed(goal)
    assert [(each.kind, each.node) for each in again] == [("replayed", heard[0].node), ("replayed", heard[-1].node)]
    assert replayed.graph == result.graph == goal.run().graph


def test_failures_that_pass_and_replies_that_cannot_be_used(server):
    server.script(error(500, "Busy"), "many", "3")
    heard, result = streamed(generate(prompt(int)(lambda: "Count.")).first())
    ends = [each for each in heard if each.kind != "text"]
    assert [each.kind for each in ends] == ["started", "failed", "started", "failed", "started", "finished"]
    assert ("Busy" in ends[1].text, "JSON" in ends[3].text) == (True, True)
    assert [result.graph[each.node].content.kind for each in ends] == ["unparsable"] * 4 + ["candidate"] * 2


def test_the_runs_error_comes_after_its_events(server):
    server.script(error(401, "No key"))
    heard = []

    async def main():
        async with Session() as session:
            stream = session.stream(generate(ask, given("x")))
            with pytest.raises(ModelError, match="No key"):
                async for event in stream:
                    heard.append(event.kind)
            with pytest.raises(InputError, match="no result"):
                _ = stream.result

    asyncio.run(main())
    assert heard == ["started", "failed"]


def test_tool_calls_are_events(server):
    def double(number: int):
        return 2 * number

    server.respond = lambda body: "8" if tool_results(body) else calling(("double", {"number": 4}))
    heard, result = streamed(generate(prompt(int, tools=[double])(lambda: "Twice 4?")).first())
    assert [(e.kind, e.inputs, e.value) for e in heard if e.name == "double"] == [
        ("started", ({"number": 4},), None),
        ("finished", ({"number": 4},), 8),
    ]
    assert {each.node for each in heard} == {node.id for node in result.graph}


def test_leaving_the_stream_stops_the_run(server):
    release = threading.Event()
    server.respond = lambda body: release.wait(30) and "late"

    async def main():
        async with Session() as session:
            async for _ in session.stream(generate(ask, given("x"))):
                break
            while (await asyncio.to_thread(runs))[0].status == "running":  # noqa: ASYNC110
                await asyncio.sleep(0.01)

    asyncio.run(asyncio.wait_for(main(), 20))
    release.set()
    assert runs()[0].status == "interrupted"


@for_all(st.text("ab< \n", max_size=20), st.text("ab< \n", max_size=20), st.booleans(), st.data())
def test_a_think_block_is_thinking_however_the_stream_is_cut(thinking, reply, thinks, data):
    whole = f"<think>{thinking}</think>{reply}" if thinks else reply
    cuts = sorted(data.draw(st.lists(st.integers(0, len(whole)), max_size=12)))
    heard = {"text": "", "thinking": ""}

    class Output:
        def __getattr__(self, kind):
            return lambda position, piece: heard.update({kind: heard[kind] + piece})

    builder = ReplyBuilder("m", ChatRequest((Message("user", "x"),)), 1, Output())
    for start, end in zip([0, *cuts], [*cuts, len(whole)], strict=True):
        builder.add(delta(whole[start:end]))
    builder.add(delta("", "stop"))
    assert heard == {"text": reply, "thinking": thinking if thinks else ""}
