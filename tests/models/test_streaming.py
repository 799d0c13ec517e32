"""Replies are streamed whether or not anyone watches, and an attempt that breaks off is paid for."""

import json
from dataclasses import replace

import pytest
from support.clients import complete
from support.scripted import Heard
from support.server import DROP, Response, completion, delta, deltas, error, events, question

from thoughtdag import ModelError, Session, generate, given, prompt
from thoughtdag.engine.models.base import TryAgain

MODEL = "openai:scripted"
TOOLS = ({"name": "look_up", "description": "", "parameters": {}},)


@prompt(str)
def ask(topic):
    return topic


def test_pieces_are_passed_on_and_counts_are_the_servers(server):
    server.script(deltas({"reasoning": "hm"}, {"content": "a\u2028"}, {"content": "\x85b"}))
    reply, sink = complete(MODEL)
    assert (sink.pieces, reply.completions[0].text) == (["hm", "a\u2028", "\x85b"], "a\u2028\x85b")
    assert reply.tokens[:3] == (10, 5, False)
    assert (server.requests[0]["stream"], server.requests[0]["stream_options"]) == (True, {"include_usage": True})


@pytest.mark.parametrize(
    ("response", "ping"), [(deltas({"content": "ok"}), b": still working\n\n"), (completion("ok"), b"\n")]
)
def test_pings_show_that_the_server_is_alive(server, response, ping):
    server.script(replace(response, pings=(ping,) * 6))
    reply, sink = complete(MODEL)
    assert (reply.completions[0].text, len(sink.signs) >= 3) == ("ok", True)
    assert sink.signs[-1] - sink.signs[0] >= 0.2


def test_a_stream_without_its_content_type_is_read(server):
    server.script(replace(deltas({"content": "ok"}), headers={"Content-Type": "text/plain"}))
    assert complete(MODEL)[0].completions[0].text == "ok"


WORDS = "word " * 400
CALL = {"choices": [{"delta": {"tool_calls": [{"index": 0, "function": {"name": "look_up", "arguments": WORDS}}]}}]}


@pytest.mark.parametrize(
    "broken",
    [
        events(delta(WORDS), done=False),
        events(CALL, done=False),
        replace(events(delta(WORDS), done=False), drops=True),
        events(delta(WORDS), {"error": {"code": 502, "message": "Provider disconnected"}}),
        events(delta(WORDS), {"error": {"code": 402, "message": "Insufficient credits"}}),
        events(delta(WORDS) | {"usage": {"prompt_tokens": 1014, "completion_tokens": 1}}, done=False),
        Response(f'data: {json.dumps(delta(WORDS))}\n\ndata: {{"cho\n\n', headers=events().headers),
    ],
)
def test_a_reply_that_breaks_off_comes_with_its_tokens(server, broken):
    server.script(broken)
    reply, _ = complete(MODEL, WORDS * 2, tools=TOOLS)
    assert (reply.completions, reply.tokens.output, reply.tokens.estimated) == ((), 500, True)
    assert reply.tokens.input == pytest.approx(1014, abs=5)
    assert isinstance(reply.failure, ModelError) or not reply.failure.aborted  # or it would be counted twice


@pytest.mark.parametrize(
    ("response", "aborted"),
    [
        (DROP, True),
        (replace(completion("ok"), drops=True), True),
        (events(done=False), True),
        (events({"error": {"code": 502, "message": "Provider disconnected"}}), True),
        (events({"error": {"code": 429, "message": "Slow down"}}), False),
        (error(503, "busy"), False),
    ],
)
def test_a_failure_before_any_reply_says_whether_the_server_took_the_request(server, response, aborted):
    server.script(response)
    with pytest.raises(TryAgain) as raised:
        complete(MODEL)
    assert raised.value.aborted == aborted


def test_a_broken_stream_is_asked_for_again(server):
    server.script(events(delta("lost"), done=False), deltas({"content": "a"}, {"content": "b"}))
    result = generate(ask, given("x")).first().run(listener=(heard := Heard(streams=True)))
    assert (result.value, heard.pieces, result.usage.output_tokens) == ("ab", ["lost", "a", "b"], 6)


def in_turn(count, listener=None):
    """Whether each of so many samples has an estimate for its counts."""
    with Session(listener=listener or Heard()) as session:
        results = [session.run(generate(ask, given(str(number)))) for number in range(count)]
    return [sample.estimated for result in results for sample in result.samples.values()]


@pytest.mark.parametrize(("field", "streams"), [("stream", False), ("stream_options", True)])
def test_a_server_may_refuse_a_stream_or_its_options(server, field, streams):
    server.respond = lambda body: error(400, f"{field} is not supported") if field in body else question(body)
    assert in_turn(2) == [False, False]
    assert ["stream" in body for body in server.requests] == [True, streams, streams]


@pytest.mark.parametrize(
    ("counts_whole", "watched", "streamed", "estimated"),
    [
        (True, False, [True, False, False], [True, False, False]),
        (True, True, [True, True, True], [True, True, True]),
        (False, False, [True, False, True], [True, True, True]),
    ],
)
def test_streams_are_given_up_only_for_better_counts(server, counts_whole, watched, streamed, estimated):
    whole, stream = completion("ok", usage=counts_whole), deltas({"content": "ok"}, usage=False)
    server.respond = lambda body: stream if "stream" in body else whole
    assert in_turn(3, Heard(watched)) == estimated
    assert ["stream" in body for body in server.requests] == streamed
