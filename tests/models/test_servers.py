"""Servers that call themselves OpenAI-compatible, as they really behave."""

import socket
import threading
import time
from pathlib import Path

import pytest
from support.scripted import Heard
from support.server import DROP, Response, completion, error

from thoughtdag import (
    EmptyPool,
    InputError,
    ModelError,
    Paused,
    PromptTooLong,
    gather,
    generate,
    given,
    prompt,
)
from thoughtdag.graph import Unparsable


@prompt(str)
def ask(topic):
    return topic


@prompt(list[int], max_tokens=50, temperature=0.3)
def listing(topic):
    return topic


def one(**options):
    return generate(ask, given("x")).first().run(**options)


def test_samples_of_one_prompt_share_a_request_and_the_text_is_sent_as_it_is(server):
    server.respond = lambda body: [f"choice {n}" for n in range(body["n"])]
    result = generate(ask, given(" {x}\n"), n=3).run()
    assert result.value == ["choice 0", "choice 1", "choice 2"]
    assert [body["messages"] for body in server.requests] == [[{"role": "user", "content": " {x}\n"}]]
    assert (result.usage.requests, result.usage.samples, result.usage.output_tokens) == (1, 3, 6)
    assert (result.cost.input_tokens, result.cost.output_tokens) == (10, 6)


@pytest.mark.parametrize(
    ("refusal", "most", "requests"),
    [
        (None, 1, 6),
        (error(400, "'n' : number must be at most 1"), 1, 7),
        (error(400, "Field 'n': Value must be between 1 <= value <= 4, but got 6"), 4, 3),
        (error(400, "n_cmpl cannot be greater than the number of slots"), 4, 3),
        (error(500, "Only one completion choice is allowed"), 1, 7),
        (error(400, "Bad request"), 1, 7),
    ],
)
def test_n_is_met_by_further_requests_with_other_seeds(server, refusal, most, requests):
    def respond(body):
        n = body.get("n", 1)
        return refusal if refusal and n > most else [f"{body['seed']} {index}" for index in range(min(n, most))]

    server.respond = respond
    result = generate(ask, given("x"), n=6).run()
    assert len(set(result.value)) == result.usage.samples == 6
    assert len(server.requests) == result.usage.requests == requests


@pytest.mark.parametrize("parameter", ["max_tokens", "seed", "response_format"])
@pytest.mark.parametrize("in_array", [False, True])
def test_a_refused_parameter_is_replaced_or_dropped_once_and_said(server, parameter, in_array):
    refusal = {"error": {"message": f"Unsupported parameter: '{parameter}' is not supported with this model."}}
    server.respond = lambda body: Response([refusal] if in_array else refusal, 400) if parameter in body else "[1]"
    heard = Heard()
    first = generate(listing, given("x")).first()
    assert generate(listing, first.map(str)).first().run(listener=heard).value == [1]
    forms = 2 if parameter == "response_format" else 1  # a schema, then plain JSON
    assert sum(parameter in body for body in server.requests) == len(heard.notices) == forms
    assert parameter in heard.notices[0]
    assert server.requests[-1].get("max_completion_tokens") == (50 if parameter == "max_tokens" else None)


def test_a_limit_is_remembered_on_resuming(server):
    server.respond = lambda body: error(400, "no seed here") if "seed" in body else "ok"
    two = generate(ask, generate(ask, given("x")).first()).first()
    with pytest.raises(Paused):
        two.run(max_requests=2)
    assert two.run().usage.requests == 1


def test_a_schema_that_is_not_enforced_is_validated_here(server):
    server.script("Sure!", '["a"]', 'Here:\n```json\n{"value": [1, 2]}\n```')
    result = generate(listing, given("x")).first().run()
    assert result.value == [1, 2]
    assert sum(isinstance(node.content, Unparsable) for node in result.graph) == 2
    described = server.requests[0]["response_format"]["json_schema"]
    assert (described["strict"], described["schema"]["type"]) == (True, "object")


def test_asking_again_is_bounded(server):
    server.script("Sure!")
    with pytest.raises(EmptyPool, match=r"listing got no usable reply in 3 samples.*Sure!"):
        generate(listing, given("x")).first().run()
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    "response",
    [
        completion("[2]", reasoning_content="[1]"),
        completion("[2]", reasoning="[1]"),
        completion("<think>[1]</think>\n[2]"),
        completion("[1]</think>[2]"),
    ],
)
def test_reasoning_is_kept_apart(server, response):
    server.script(response)
    result = generate(listing, given("x")).first().run()
    assert result.value == [2]
    assert [sample.reasoning for sample in result.samples.values()] == ["[1]"]


@pytest.mark.parametrize(
    "response",
    [completion(None, reasoning_content="[1]"), completion("<think>[1]"), completion("[1]", finish="length")],
)
def test_reasoning_alone_or_a_cut_off_reply_is_never_the_answer(server, response):
    server.script(response, "[2]")
    result = generate(listing, given("x")).first().run()
    assert (result.value, result.cost.samples) == ([2], 2)


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": None}, {"prompt_tokens": 9, "completion_tokens": 4}])
def test_missing_or_partial_usage_is_an_estimate(server, usage):
    server.script(completion(*["one two three four"] * 3, usage=usage))
    result = generate(ask, given("x"), n=3).run()
    assert all(sample.estimated for sample in result.samples.values())
    assert result.usage.output_tokens >= 12


@pytest.mark.parametrize(
    "failure",
    [error(429, "slow down"), error(503, "busy"), DROP, Response("<html>", 502), Response("<html>"), Response({})],
)
def test_a_passing_failure_is_retried_and_never_replayed(server, failure):
    server.script(failure, failure, "ok")
    assert (one().value, len(server.requests)) == ("ok", 3)
    assert one().usage.replayed == 1


def test_retry_after_is_honoured(server):
    times = []
    server.respond = lambda body: (
        times.append(time.monotonic()) or (error(429, "wait", {"Retry-After": "0.3"}) if len(times) == 1 else "ok")
    )
    one()
    assert times[1] - times[0] >= 0.3


def test_overload_lowers_the_concurrency(server):
    def respond(body):
        if server.active > 2:
            return error(429, "two at a time")
        time.sleep(0.02)
        return "ok"

    server.respond = respond
    result = gather(*(generate(ask, given(str(n))) for n in range(60))).run(concurrency=32)
    assert len(result.value) == 60
    assert len(server.requests) < 60 + 32 + 60  # without lowering, every free slot would be refused again and again


def test_gives_up_with_the_reason(server):
    server.script(error(500, "the GPU fell over"))
    with pytest.raises(ModelError, match=r"Gave up .* the GPU fell over"):
        one(patience=0.1)
    server.script(error(429, "come back tomorrow", {"Retry-After": "86400"}))
    with pytest.raises(ModelError, match=r"after 1 attempt.*86,400 s"):
        one()


def test_a_hang_times_out(server):
    release = threading.Event()
    server.respond = lambda body: release.wait(20) and "late"
    with pytest.raises(ModelError, match=r"nothing came for 0\.2 s"):
        one(timeout=0.2)
    release.set()


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        (error(401, "Incorrect API key provided"), ModelError),
        (error(404, "The model `scripted` does not exist"), ModelError),
        (error(429, "You exceeded your current quota", code="insufficient_quota"), ModelError),
        (error(400, "This model's maximum context length is 8 tokens; lower max_tokens"), PromptTooLong),
        (error(400, "request exceeds the available context size"), PromptTooLong),
    ],
)
def test_a_lasting_failure_stops_at_once(server, response, kind):
    server.script(response)
    with pytest.raises(kind, match=response.body["error"]["message"]):
        generate(listing, given("x"), n=2).run()
    assert len(server.requests) == 1


def test_an_unreachable_server_is_named(monkeypatch):
    with socket.socket() as ours:  # bound, so that nothing else can be there, but not listening
        ours.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{ours.getsockname()[1]}/v1"
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        with pytest.raises(ModelError, match=f"cannot reach {url}"):
            one(model="openai:any")


def test_keys_reach_the_server_and_nothing_else(server, monkeypatch):
    key = "sk-very-secret-0123456789"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    server.script(error(500, f"bad {key}"), error(401, f"Incorrect API key provided: {key}"))
    with pytest.raises(ModelError) as raised:
        one()
    assert server.headers[0]["Authorization"] == f"Bearer {key}"
    assert key not in str(raised.value)
    assert all(key.encode() not in file.read_bytes() for file in Path(".thoughtdag").iterdir())


@pytest.mark.parametrize("model", ["gpt-4", "openai:", "local:no slash", "local:absent.gguf"])
def test_a_bad_model_name_is_refused_before_anything_is_stored(model):
    with pytest.raises(InputError):
        one(model=model)
    assert not Path(".thoughtdag").exists()
