"""OpenRouter, DeepSeek and OpenAI, each as a loopback server that enforces the service's own rule."""

import json

import pytest
from support.server import Response, calling, completion, deltas, error, tool_results

from thoughtdag import ModelError, Paused, PromptTooLong, generate, given, prompt


def look_up(word: str) -> str:
    """Find a word."""
    return f"the meaning of {word}"


@prompt(int, tools=[look_up])
def research(topic):
    return topic


def one(asking=research, **options):
    return generate(asking, given("x")).first().run(**options)


CALL = {"index": 0, "id": "call-0", "function": {"name": "look_up", "arguments": '{"word": "graph"}'}}
SEVEN = '{"value": 7}'


def detail(kind, **fields):
    return {"type": f"reasoning.{kind}", "index": 0, **fields}


DETAILS = [
    detail("text", text="Which word?", signature="first"),
    detail("text", text="Graph."),
    detail("summary", summary="It looks a word up."),
    detail("encrypted", id="call-0", data="sealed"),
    detail("encrypted", id="call-1", data="sealed too"),
]
PIECES = [
    detail("text", text="Which "),
    detail("text", text="word?"),
    detail("text", signature="first"),
    DETAILS[1],
    detail("summary", summary="It looks "),
    detail("summary", summary="a word up."),
    *DETAILS[3:],
]


def from_provider(status, raw):
    return error(status, "Provider returned error", code=status, metadata={"raw": raw, "provider_name": "Google"})


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        (calling(("look_up", {"word": "graph"}), reasoning="Which word?", reasoning_details=DETAILS), DETAILS),
        (calling(("look_up", {"word": "graph"}), reasoning=None, reasoning_details=DETAILS[3:]), DETAILS[3:]),
        (deltas(*({"reasoning_details": [p]} for p in PIECES), {"tool_calls": [CALL]}, finish="tool_calls"), DETAILS),
    ],
    ids=["whole", "sealed only", "streamed"],
)
def test_openrouter_gets_its_reasoning_details_back_also_after_resuming(server, first, expected):
    def respond(body):
        if not tool_results(body):
            return first
        is_signed = body["messages"][-2].get("reasoning_details") == expected
        return SEVEN if is_signed else from_provider(400, "Function call is missing a thought_signature.")

    server.respond = respond
    with pytest.raises(Paused):
        one(max_requests=1)
    assert (one().value, len(server.requests)) == (7, 2)


@pytest.mark.parametrize(
    ("raw", "kind"),
    [
        ("The tool has no name.", ModelError),
        (json.dumps({"error": {"code": 400, "message": "The tool has no name."}}, indent=2), ModelError),
        ({"error": {"message": "The tool has no name. The prompt is too long."}}, PromptTooLong),
    ],
)
@pytest.mark.parametrize("status", [400, 200])
def test_openrouters_error_is_in_its_providers_words(server, raw, kind, status):
    server.script(Response(from_provider(400, raw).body, status))
    with pytest.raises(kind, match="400: Google: The tool has no name"):
        one()


def test_a_key_in_the_providers_words_is_hidden(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    server.script(from_provider(401, json.dumps({"error": {"message": "Wrong key sk-very-secret"}})))
    with pytest.raises(ModelError, match=r"Wrong key \[hidden\]"):
        one()


def deepseek(server, *replies):
    """In a request with tools, each assistant turn must have `reasoning_content`."""
    left = list(replies)

    def respond(body):
        turns = [message for message in body["messages"] if message["role"] == "assistant"]
        if "tools" in body and not all(isinstance(turn.get("reasoning_content"), str) for turn in turns):
            return error(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
        return left.pop(0)

    server.respond = respond


def sent_back(server):
    return [turn.get("reasoning_content") for turn in server.requests[-1]["messages"] if turn["role"] == "assistant"]


@pytest.mark.parametrize(
    "call",
    [
        calling(("look_up", {"word": "graph"}), reasoning_content=""),
        deltas({"reasoning_content": ""}, {"reasoning_content": None, "tool_calls": [CALL]}, finish="tool_calls"),
    ],
)
@pytest.mark.parametrize("thinking", ["", "Seven, I think."])
def test_deepseek_gets_reasoning_back_with_a_call_and_in_a_retry(server, call, thinking):
    deepseek(server, call, completion("seven", reasoning_content=thinking), SEVEN)
    assert (one().value, len(server.requests), sent_back(server)) == (7, 3, ["", thinking])


def test_deepseek_gets_it_in_a_retry_before_any_call(server):
    deepseek(server, completion("seven", reasoning_content="Hm."), SEVEN)
    assert (one().value, len(server.requests), sent_back(server)) == (7, 2, ["Hm."])


def test_deepseek_gets_it_with_examples_once_it_asks(server):
    deepseek(server, SEVEN)
    assert one(prompt(int, tools=[look_up], examples=[("a", "1")])(research.render)).value == 7
    assert (len(server.requests), sent_back(server)) == (2, [""])


def test_a_server_that_sends_no_reasoning_gets_none(server):
    server.script(calling(("look_up", {"word": "graph"})), "<think>Hm.</think>seven", SEVEN)
    assert (one().value, sent_back(server)) == (7, [None, None])


def test_writing_to_openais_cache_has_its_own_price(server):
    details = {"cached_tokens": 100, "cache_write_tokens": 800}
    usage = {"prompt_tokens": 1000, "completion_tokens": 10, "prompt_tokens_details": details}
    server.script(completion(SEVEN, usage=usage))
    dollars = one(model="openai:gpt-5.6-cyber").usage.dollars
    assert dollars == pytest.approx((100 * 12.5 + 100 * 1.25 + 800 * 15.625 + 10 * 75) / 1e6)
