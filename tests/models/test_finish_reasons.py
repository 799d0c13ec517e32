"""A server's failure is never an answer, and what it says of a failure is heeded."""

import asyncio

import pytest
from pydantic import BaseModel
from support.scripted import Heard
from support.server import Response, completion, delta, error, events, question

from thoughtdag import EmptyPool, ModelError, Paused, gather, generate, given, prompt
from thoughtdag.engine.models.server_errors import Refusal
from thoughtdag.engine.runtime import slots


@prompt(str)
def ask(topic):
    return topic


def one(**options):
    return generate(ask, given("x")).first().run(**options)


def with_error(response, position=0):
    response.body["choices"][position]["error"] = {"code": 502, "message": "Provider disconnected"}
    return response


PART, WHOLE = "The answer is 39", "The answer is 391"
BROKEN = [completion(PART, finish=end) for end in ("error", "abort", "insufficient_system_resource", "tool_calls", "?")]


@pytest.mark.parametrize(
    "broken", [*BROKEN, with_error(completion(PART)), events(delta(PART, "error"), delta("", "stop"))]
)
def test_an_abnormal_ending_is_retried_and_paid_for_but_never_replayed(server, broken):
    server.script(broken)
    with pytest.raises(ModelError, match=r"after 3 attempts.*(finish_reason|Provider disconnected)"):
        one()
    server.script(broken, WHOLE)
    result = one()
    assert (result.value, result.usage.samples, one(offline=True).value) == (WHOLE, 1, WHOLE)
    assert result.usage.output_tokens >= 8


@pytest.mark.parametrize("finish", ["stop", "STOP", "eos", "eos_token", "stop_sequence", "end_turn", None])
def test_a_normal_ending_is_whole(server, finish):
    server.script(completion(WHOLE, finish=finish))
    assert one().value == WHOLE


def test_one_broken_choice_is_asked_for_alone_and_teaches_nothing(server):
    server.script(with_error(completion("a", PART, "b"), 1), "c")
    assert generate(ask, given("x"), n=3).run().value == ["a", "b", "c"]
    generate(ask, given("y"), n=3).run()
    assert [body.get("n", 1) for body in server.requests] == [3, 1, 3]


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (completion(None, refusal="I cannot help with locks."), "I cannot help with locks"),
        (events({"choices": [{"delta": {"refusal": "No locks."}}]}, delta("", "stop")), "No locks"),
        (completion(PART, finish="content_filter"), "content_filter"),
    ],
)
def test_a_refusal_is_reported_in_its_words_at_once(server, response, words):
    server.script(response, WHOLE)
    with pytest.raises(ModelError, match=words) as raised:
        one()
    assert raised.value.of_one_request
    assert (len(server.requests), one().value) == (1, WHOLE)


def test_empty_replies_are_asked_for_again_by_the_next_invocation(server):
    server.script("")
    for asked in (3, 6):
        with pytest.raises(EmptyPool, match="Running again asks again"):
            one()
        assert len(server.requests) == asked
    with pytest.raises(EmptyPool):
        one(offline=True)
    server.script(WHOLE)
    assert [one().value, one().value, one(offline=True).value, len(server.requests)] == [WHOLE] * 3 + [7]


class Person(BaseModel):
    age: int


def test_a_reply_that_fails_validation_is_told_why(server):
    server.script(['{"age": "old"}', '{"age": 1}', "{}"], '{"age": 2}')
    people = generate(prompt(Person)(ask.render), given("Who?"), n=3)
    assert [person.age for person in people.run().value] == [2, 1, 2]
    missing, wrong = sorted(map(question, server.requests[1:]), key=len)
    assert (wrong.startswith("Who?"), '"old"' in wrong, "age: Input should be a valid integer" in wrong) == (True,) * 3
    assert "age: Field required" in missing
    assert people.run(offline=True).usage.replayed == 5


@pytest.mark.parametrize("feedback", [None, True])
def test_the_reasons_of_parse_are_passed_on_if_wanted(server, feedback):
    server.script("seven", "7")
    generate(prompt(int, parse=int, feedback=feedback)(ask.render), given("x")).run()
    assert ("invalid literal" in question(server.requests[1])) == bool(feedback)


@pytest.mark.parametrize(
    ("cut_off", "cap"),
    [
        (completion(PART, finish="length"), 1200),
        (completion("", finish="length", reasoning_content="Hmm"), 4096),
        (completion("<think>Hmm"), 4096),
    ],
)
def test_a_retry_raises_the_cap(server, cut_off, cap):
    server.script(cut_off, WHOLE)
    assert generate(prompt(str, max_tokens=300)(ask.render), given("x")).run().value == [WHOLE]
    assert [body["max_tokens"] for body in server.requests] == [300, cap]


def test_a_raised_cap_that_does_not_fit_the_context_is_taken_back(server):
    server.script(completion(PART, finish="length"), error(400, "maximum context length is 512"), WHOLE)
    assert generate(prompt(str, max_tokens=300)(ask.render), given("x")).run().value == [WHOLE]
    assert [body["max_tokens"] for body in server.requests] == [300, 1200, 300]


def gemini(period):
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": f"RequestsPer{period}"}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "9s"},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    return Response([{"error": {"code": 429, "message": message, "details": details}}], 429)


@pytest.fixture
def waits(monkeypatch):
    """The long waits that were asked for. None of them passes."""
    asked, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda time: sleep(time if time < 1 else asked.append(time) or 0))
    monkeypatch.setattr(slots.Slots, "overloaded", lambda *arguments: None)
    return asked


@pytest.mark.parametrize(
    ("limit", "seconds"), [(error(429, "Slow down", {"Retry-After": "60"}), 60), (gemini("Minute"), 9)]
)
def test_a_stated_wait_is_kept_and_shown(server, waits, cli, limit, seconds):
    server.script(limit, WHOLE, limit)
    heard = Heard()
    assert (one(listener=heard).value, waits) == (WHOLE, [seconds])
    assert f"waiting {seconds} s" in heard.notices[0]
    ran = cli("solve", "x", "--strategy", "cot", "--patience", "5")
    assert (ran.status, "Raise --patience" in ran.err, waits) == (1, True, [seconds])


def test_a_daily_quota_is_not_waited_for(server, waits):
    server.script(gemini("Day"))
    with pytest.raises(ModelError, match="tomorrow"):
        one()
    assert waits == []


@pytest.mark.parametrize(
    ("message", "headers", "seconds"),
    [
        ("", {"retry-after-ms": "1500", "retry-after": "2"}, 1.5),
        ("x" * 500 + " Please retry in 9.5s.", {}, 9.5),
        ("Please try again in 1m20s", {}, 80),
        ("Please try again in 250ms.", {}, 0.25),
        ("Please retry after 6 seconds.", {}, 6),
        ("Please try again later", {}, None),
    ],
)
def test_a_wait_is_read_wherever_it_is_stated(message, headers, seconds):
    assert Refusal.read(429, {"error": {"message": message}}, headers).retry_after == seconds


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "The response was filtered: choice 0", code="content_filter", param="prompt"),
        error(400, "That is not allowed here", code="odd_request"),
        error(400, "Bad request"),
    ],
)
def test_an_unrelated_400_fails_only_its_request(server, refusal):
    server.respond = lambda body: refusal if question(body) == "bad" else "ok"
    topic = ["bad"]
    asking = generate(ask, given(0).map(lambda _: topic[0]), n=5)
    with pytest.raises(ModelError, match="400") as raised:
        asking.run()
    assert raised.value.of_one_request
    topic[0] = "good"
    assert (asking.run().usage.requests, server.requests[-1]["n"]) == (1, 5)


def test_thinking_that_shows_only_in_the_total_is_counted(server):
    server.script(completion(WHOLE, usage={"prompt_tokens": 20, "completion_tokens": 10, "total_tokens": 4030}))
    assert one().usage.tokens == 4030
    with pytest.raises(Paused, match="4,030 tokens"):
        generate(ask, generate(ask, given("y")).first()).run(max_tokens=1000)


@pytest.mark.parametrize("reply", ["Ask me anything.", events(delta("Ask me anything.", "stop"))])
def test_a_reply_that_holds_the_key_is_not_edited(server, monkeypatch, reply):
    monkeypatch.setenv("OPENAI_API_KEY", "anything")
    server.script(reply)
    assert one().value == "Ask me anything."


def test_an_address_may_have_a_query(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/?api-version=2024-10-21")
    one()
    assert server.paths == ["/v1/chat/completions?api-version=2024-10-21"]


def test_only_openai_gets_openais_headers(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    monkeypatch.setenv("OPENAI_ORG_ID", "private-org")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "private-project")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: private-token\nAuthorization: Bearer private-key")
    for model in ("ollama:small", "openai:large"):
        gather(generate(ask, given("x"))).run(model=model)
    assert "private" not in str(server.headers[0])
    assert server.headers[1]["OpenAI-Organization"] == "private-org"
