"""Ollama's /api/chat, on a loopback server that cuts the context as Ollama does unless it is told not to."""

import json

import pytest
from support.scripted import Heard
from support.server import Response, Server

from thoughtdag import Listener, ModelError, PromptTooLong, Session, generate, given, prompt
from thoughtdag.engine.models import open_model

CONTEXT = 100


def lines(*chunks):
    text = "".join(json.dumps(chunk, ensure_ascii=False) + "\n" for chunk in chunks)
    return Response(text, headers={"Content-Type": "application/x-ndjson"})


class Ollama(Server):
    """A word is a token. `respond` gives the pieces of the message, a token each."""

    def handle(self, body, headers):
        if self.paths[-1] != "/api/chat":
            return Response("404 page not found", 404)
        pieces = super().handle(body, headers)
        if isinstance(pieces, Response):
            return pieces
        options = body.get("options", {})
        read, context = sum(len(each["content"].split()) for each in body["messages"]), options.get("num_ctx", CONTEXT)
        if read > context and body.get("truncate") is False:
            return Response({"error": "the input length exceeds the context length"}, 400)
        room = context - read if body.get("shift") is False else len(pieces)
        written = pieces[: min(room, options.get("num_predict", room))]
        end = {"done": True, "done_reason": "stop" if written == pieces else "length"}
        end |= {"message": {"content": ""}, "prompt_eval_count": min(read, context), "eval_count": len(written)}
        return lines(*({"message": {"role": "assistant", "content": ""} | p, "done": False} for p in written), end)


@pytest.fixture
def ollama(monkeypatch):
    server = Ollama()
    server.script(({"thinking": "Hm."}, {"content": "a\x85"}, {"content": "b"}))
    monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://").removesuffix("/v1"))
    monkeypatch.setenv("THOUGHTDAG_MODEL", "ollama:llama3.2:1b")
    yield server
    server.close()


@prompt(str)
def ask(topic):
    return topic


def one(asking=ask, topic="x", **options):
    return generate(asking, given(topic)).first().run(**options)


def test_each_sample_is_a_streamed_request_with_no_key(ollama, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret-0123456789")
    result = generate(ask, given("two words"), n=2).run(listener=(heard := Heard(streams=True)))
    assert (result.value, sorted(heard.pieces)) == (["a\x85b"] * 2, ["a\x85", "a\x85", "b", "b"])
    samples = {(s.reasoning, s.input_tokens, s.output_tokens, s.estimated) for s in result.samples.values()}
    assert samples == {("Hm.", 2, 3, False)}
    assert [body["model"] for body in ollama.requests] == ["llama3.2:1b"] * 2
    assert len({body["options"]["seed"] for body in ollama.requests}) == 2
    assert "secret" not in str(ollama.headers[0])


@pytest.mark.parametrize("host", ["", "127.0.0.1", "http://127.0.0.1:11434/", "http://127.0.0.1:11434/v1"])
def test_its_samples_keep_their_keys(monkeypatch, host):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert open_model("ollama:small", Listener()).identity == "ollama:small@http://127.0.0.1:11434/v1"


def test_settings_go_where_ollama_reads_them(ollama):
    ollama.script(({"content": '{"value": 3}'},))
    fields = {"top_p": 0.5, "seed": None, "keep_alive": "1h", "options": {"num_ctx": 999}}
    one(prompt(int, stop="END")(ask.render), temperature=0, max_output=50, effort="none", extra_body=fields)
    (body,) = ollama.requests
    assert body["options"] == {"temperature": 0, "stop": ["END"], "num_predict": 50, "top_p": 0.5, "num_ctx": 999}
    assert (body["think"], body["keep_alive"], body["format"]["type"]) == (False, "1h", "object")


def test_a_prompt_that_does_not_fit_is_an_error_that_shows_the_way_on(ollama):
    with pytest.raises(PromptTooLong, match=r"OLLAMA_CONTEXT_LENGTH.*--set num_ctx="):
        one(topic="word " * 200)
    assert one(topic="word " * 200, extra_body={"num_ctx": 300}).value == "a\x85b"


@pytest.mark.parametrize("cap", [None, 500])
def test_thinking_that_fills_the_context_is_an_error_and_is_counted(ollama, cap):
    ollama.script(({"thinking": "Hm. "},) * 200 + ({"content": "What was the question?"},))
    with Session() as session:
        with pytest.raises(PromptTooLong, match="full after 1 tokens of prompt and 99 of reply"):
            session.run(generate(ask, given("x")), max_output=cap)
        assert (session.usage.output_tokens, session.usage.samples, len(ollama.requests)) == (99, 0, 1)


def test_a_reply_that_ends_at_its_cap_is_asked_for_with_more_room(ollama):
    assert one(prompt(str, max_tokens=2)(ask.render)).value == "a\x85b"
    assert [body["options"]["num_predict"] for body in ollama.requests] == [2, 8]


def look_up(word: str) -> str:
    """Find a word."""
    return f"the meaning of {word}"


def test_a_tool_loop_ends_with_no_tools_on_offer(ollama):
    calls = [{"function": {"name": "look_up", "arguments": {"word": word}}} for word in ("a", "b")]
    calling = {"thinking": "Hm."}, *({"tool_calls": [call]} for call in calls)
    ollama.respond = lambda body: calling if "tools" in body else ({"content": "done"},)
    assert one(prompt(str, tools=[look_up], turns=2)(ask.render)).value == "done"
    turn, *results = ollama.requests[1]["messages"][-3:]
    assert (turn["thinking"], [call["function"] for call in turn["tool_calls"]]) == (
        "Hm.",
        [c["function"] for c in calls],
    )
    assert [(each["tool_name"], each["content"]) for each in results] == [("look_up", look_up(w)) for w in "ab"]


@pytest.mark.parametrize("end", [(), ({"error": "an error was encountered while running the model"},)])
def test_a_stream_that_breaks_off_is_never_the_answer(ollama, end):
    ollama.script(lines({"message": {"content": "half"}, "done": False}, *end), ({"content": "whole"},))
    result = one()
    assert (result.value, result.usage.output_tokens) == ("whole", 2)


def test_an_error_is_in_ollamas_words(ollama):
    ollama.script(Response({"error": "model 'llama3.2:1b' not found"}, 404))
    with pytest.raises(ModelError, match=r"404: model .* not found"):
        one()
