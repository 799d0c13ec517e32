"""Prompts with tools, against a scripted server."""

import datetime
import functools
import json
import os
import shutil
import sqlite3
import threading
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel
from support.places import ROOT
from support.server import calling, completion, events, question, tool_results

from thoughtdag import (
    EmptyPool,
    Graph,
    InputError,
    Listener,
    Tool,
    ToolCall,
    export,
    gather,
    generate,
    prompt,
    run_file,
    view,
)


def add(a: int, b: int = 1) -> int:
    """The sum of two numbers."""
    return a + b


def asking(*tools, reply=str, **options):
    return generate(prompt(reply, tools=tools, **options)(lambda: "Go.")).first()


def first_calling(*calls):
    """Calls tools, and then replies with what they gave."""
    return lambda body: " | ".join(tool_results(body)) or calling(*calls)


def test_each_turn_and_call_is_a_node_and_none_is_repeated(server):
    made = []

    def look_up(word: str) -> dict:
        made.append(word)
        return {"word": word}

    server.respond = first_calling(("look_up", {"word": "é"}), ("add", {"a": 2}))
    result = asking(Tool(look_up, key=1), add).run()
    assert result.value == '{"word": "é"} | 3'
    assert server.requests[0]["tools"][1]["function"] == {
        "name": "add",
        "description": "The sum of two numbers.",
        "parameters": {
            "type": "object",
            "properties": {"a": {"type": "integer"}, "b": {"type": "integer", "default": 1}},
            "required": ["a"],
            "additionalProperties": False,
        },
    }
    _, turn, *told = server.requests[1]["messages"]
    assert (
        [call["id"] for call in turn["tool_calls"]] == [each["tool_call_id"] for each in told] == ["call-0", "call-1"]
    )
    shape = [(node.content.kind, [edge.role for edge in node.edges]) for node in result.graph]
    assert shape == [("candidate", []), ("effect", ["tool"]), ("effect", ["tool"]), ("candidate", ["result"] * 2)]
    assert {"arguments": {"a": 2}, "result": 3} in [node.content.value for node in result.graph]

    again = asking(Tool(look_up, key=1), add).run()
    assert (again.graph, again.usage.requests, made) == (result.graph, 0, ["é"])
    stored = json.loads(json.dumps(result.graph.to_json()))
    assert (stored["version"], Graph.from_json(stored)) == (2, result.graph)
    assert export(result.run, to="mermaid").count("-->") == 4


def test_the_calls_of_one_turn_run_at_once(server):
    barrier = threading.Barrier(3, timeout=20)

    def meet(name: str):
        barrier.wait()
        return name

    server.respond = first_calling(*(("meet", {"name": name}) for name in "aab"))
    assert asking(Tool(meet, key=1)).run().value == "a | a | b"


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (("divide", {"by": 0}), "Error: ZeroDivisionError: division by zero"),
        (("divide", {"by": "many"}), "Error: The arguments do not fit divide: by: Input should be a valid integer"),
        (("divide", {"by": 1, "x": 1}), "Error: The arguments do not fit divide: x: Extra inputs"),
        (("divide", '{"by": '), "Error: The arguments for divide are not a JSON object."),
        (("os.system", {}), "Error: There is no tool os.system. The tools are: divide."),
    ],
)
def test_an_error_goes_back_to_the_model(server, call, told):
    def divide(by: int):
        return 1 / by

    server.respond = first_calling(call)
    assert asking(divide).run().value.startswith(told)
    assert asking(divide).run().usage.requests == 0


def test_a_run_recovers_from_an_outage_of_its_tool(server):
    def weather():
        return Path("weather").read_text()

    server.respond = first_calling(("weather", {}))
    assert asking(weather).run().value.startswith("Error: FileNotFoundError")
    Path("weather").write_text("sunny")
    assert asking(weather).run().value == "sunny"
    Path("weather").write_text("rain")
    assert asking(weather).run(offline=True).value == "sunny"


@pytest.mark.parametrize("how", ["raises", "returns"])
def test_an_api_key_in_what_a_tool_gives_goes_nowhere(server, monkeypatch, caplog, how):
    monkeypatch.setenv("OPENAI_API_KEY", secret := "sk-0123456789abcdefghij")

    def fetch(how: str):
        said = f"401 for https://example.org/v1?key={os.environ['OPENAI_API_KEY']}"
        if how == "raises":
            raise ConnectionError(said)
        return said

    server.respond = first_calling(("fetch", {"how": how}))
    result = asking(fetch).run(store="runs.db")
    page = view(result.run, output="page.html", store="runs.db").read_text(encoding="utf-8")
    stored = b"".join(file.read_bytes() for file in Path().glob("runs.db*")).decode("latin-1")
    assert "401 for https://example.org" in result.value
    assert [text for text in (json.dumps(server.requests), page, stored, caplog.text) if secret in text] == []


def test_arguments_come_as_their_types(server):
    class Range(BaseModel):
        start: datetime.date

    async def book(when: Range, /, schema: Literal["a", "b"], _rest=None, *, idempotency_key: str, secret: str):
        return [when.start.year, schema, len(idempotency_key) > 8, secret]

    server.respond = first_calling(("book", {"when": {"start": "2024-02-29"}, "schema": "b"}))
    assert asking(functools.partial(book, secret="ours")).run().value == '[2024, "b", true, "ours"]'
    assert list(server.requests[0]["tools"][0]["function"]["parameters"]["properties"]) == ["when", "schema", "_rest"]


def test_tools_that_cannot_be_offered_are_refused():
    def query(connection: sqlite3.Connection): ...

    for tools, said in [
        ([lambda: 1], "name of plain letters"),
        ([add, add], "Two tools"),
        ([query], "functools.partial"),
    ]:
        with pytest.raises(InputError, match=said):
            asking(*tools)


def test_turns_are_bounded(server):
    server.respond = lambda body: "Enough." if body.get("tool_choice") == "none" else calling(("add", {"a": 1}))
    assert (asking(add, turns=3).run().value, len(server.requests)) == ("Enough.", 3)
    server.script(calling(("add", {"a": 1})))
    with pytest.raises(EmptyPool, match="still called tools in the last of its 4 turns"):
        asking(add, turns=4, tries=2).run(seed=1)
    assert len(server.requests) == 3 + 3 + 2


def test_a_typed_reply_is_held_to_its_schema_only_once_it_is_due(server):
    server.script(calling(("add", {"a": 1})), "It is two.", '{"value": 2}')
    assert asking(add, reply=int).run().value == 2
    assert ["response_format" in body for body in server.requests] == [False, False, True]
    assert [message["role"] for message in server.requests[2]["messages"][-3:]] == ["tool", "assistant", "user"]


def test_a_model_that_has_used_no_tool_yet_may_still_in_a_retry(server):
    server.script("Let me see.", calling(("add", {"a": 1})), "2")
    assert asking(add, reply=int).run().value == 2
    assert not any("tool_choice" in body or "response_format" in body for body in server.requests)
    assert server.requests[0]["messages"][0]["content"].startswith("Use the tools first.")


def test_each_candidate_has_its_own_conversation(server):
    def respond(body):
        if told := tool_results(body):
            return told[0]
        (one,), (two,) = (calling(("add", {"a": a})).body["choices"] for a in (10, 20))
        reply = completion("none needed")
        reply.body["choices"] = [one, *reply.body["choices"], two]
        return reply

    server.respond = respond
    assert generate(prompt(str, tools=[add])(lambda: "Go."), n=3).run().value == ["11", "none needed", "21"]


def test_two_tools_of_one_name_never_get_each_others_results(server):
    def shelf(book):
        def search():
            return book

        return Tool(search, key=book)

    server.respond = first_calling(("search", ""))
    assert gather(asking(shelf("Emma")), asking(shelf("Ulysses"))).run().value == ["Emma", "Ulysses"]


def test_streamed_calls_and_what_the_server_wants_back(server):
    class Live(Listener):
        streams = True

    def chunk(finish=None, **delta):
        return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    signed = {"google": {"thought_signature": "c2ln"}}
    server.script(
        events(
            chunk(reasoning_content="Add them."),
            chunk(tool_calls=[{"index": 0, "id": "x", "function": {"name": "add", "arguments": '{"a"'}}]),
            chunk(tool_calls=[{"index": 0, "function": {"arguments": ": 5}"}, "extra_content": signed}]),
            chunk("stop", tool_calls=[{"index": 0, "id": "y", "function": {"name": "add", "arguments": {"a": 7}}}]),
        ),
        "Done.",
    )
    asking(add).run(listener=Live())
    turn = server.requests[1]["messages"][1]
    assert tool_results(server.requests[1]) == ["6", "8"]
    assert (turn["reasoning_content"], turn["tool_calls"][0]["extra_content"]) == ("Add them.", signed)


def test_a_call_that_was_cut_off_is_not_made(server):
    cut = calling(("add", '{"a": 12'))
    cut.body["choices"][0]["finish_reason"] = "length"
    server.script(cut, "No tools.")
    assert [node.content.kind for node in asking(add).run().graph].count("effect") == 0


@pytest.mark.parametrize(("cap", "raised"), [(80, 320), (None, None)])
def test_a_call_that_was_cut_off_is_kept_and_is_not_taken_for_thinking(server, cap, raised):
    cut = calling(("add", '{"a": 12'))
    cut.body["choices"][0]["finish_reason"] = "length"
    server.script(cut, "No tools.")
    result = asking(add, max_tokens=cap).run()
    assert [body.get("max_tokens") for body in server.requests] == [cap, raised]
    (kept,) = (sample.text for sample in result.samples.values() if sample.cut_off)
    assert json.loads(kept) == {"name": "add", "arguments": '{"a": 12'}


@pytest.mark.parametrize("form", ["<tool_call>{}</tool_call>", "{}"])
def test_a_call_that_the_server_left_as_text_is_no_answer(server, form):
    server.script(form.format('{"name": "add", "arguments": {"a": 1}}'))
    with pytest.raises(EmptyPool, match="tool call in plain text"):
        asking(add).run()
    assert [body.get("tool_choice") for body in server.requests] == [None] * 3


def test_a_function_as_the_model_calls_tools():
    def model(text, messages, tools):
        return text if messages[-1]["role"] == "tool" else ToolCall(tools[0]["name"], {"a": 40, "b": 2})

    assert asking(add, reply=int).run(model=model).value == 42


def test_a_function_keeps_its_own_default_for_tools_where_the_prompt_has_none():
    assert asking().run(model=lambda text, tools="mine": tools).value == "mine"
    assert asking().run(model=lambda text, tools: f"{len(tools)} tools").value == "0 tools"


def test_the_research_example_pays_only_for_what_a_changed_document_touches(server):
    def respond(body):
        asked = next(each["content"] for each in body["messages"] if each["role"] == "user")
        if "tools" in body and not tool_results(body):
            (choice,) = calling(("search", {"words": asked.partition("Search for ")[2].partition(".")[0]})).body[
                "choices"
            ]
            reply = completion("")
            reply.body["choices"] = [choice] * body.get("n", 1)
            return reply
        if "tools" in body:
            found = json.loads(question(body))[1]
            # The first draft of each misquotes, and must not be used.
            quotation = found["text"] if (seen := asked + found["text"]) in drafted else "It cures all."
            drafted.add(seen)
            return json.dumps({"value": [{"claim": "Benefit", "quotation": quotation, "source": found["source"]}]})
        if "Rank" in asked:
            drugs = ["Ezotrane", "Alvextra", "Borunib", "Corvalen", "Delmarin"]
            assert "It cures all." not in asked
            return json.dumps({"value": [{"drug": d, "reason": "", "sources": [f"{d.lower()}.md"]} for d in drugs]})
        return "Benefit first."

    drafted, server.respond = set(), respond
    shutil.copytree(ROOT / "examples/drugs", "drugs")
    flow = f"{ROOT}/examples/research.py:compare"
    first = run_file(flow, "drugs", concurrency=1)
    assert (first.value[0].sources, first.usage.requests) == (["ezotrane.md"], 1 + 5 * 3 + 1)
    assert run_file(flow, "drugs").usage.requests == 0

    server.requests.clear()
    Path("drugs/borunib.md").write_text(Path("drugs/borunib.md").read_text().replace("5.6", "3.1"))
    assert run_file(flow, "drugs", concurrency=1).usage.requests == 2 + 1
    assert all("3.1 a month" in question(body) for body in server.requests)
    assert len((ROOT / "examples/research.py").read_text().splitlines()) < 70
