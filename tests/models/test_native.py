"""Anthropic, Google, Bedrock and OpenAI's Responses, each on a loopback server that speaks its protocol."""

import asyncio
import json
import os
import subprocess
import sys
import time
import warnings
from dataclasses import replace

import pytest
from support.clients import complete, with_defaults
from support.providers import REDACTED, SIGNATURE, Anthropic, Bedrock, Failure, Google, Responses, Turn
from support.scripted import Heard
from support.server import DROP, Response, error
from support.waiting import eventually

from thoughtdag import EmptyPool, InputError, Model, ModelError, Paused, PromptTooLong, Session, generate, given, prompt
from thoughtdag.errors import Declined

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

KEY = "environments-key"
PROVIDERS = [Anthropic, Google, Bedrock, Responses]


def only(*providers):
    return pytest.mark.parametrize("provider", providers, indirect=True)


@pytest.fixture(params=PROVIDERS)
def provider(request, monkeypatch, tmp_path):
    """The default model. Every provider's address is this server's, and no real key or profile can be found."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "GOOGLE_", "GEMINI_", "AWS_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    server = request.param()
    variables = {each.url_variable: server.url for each in PROVIDERS} | {each.key_variable: KEY for each in PROVIDERS}
    variables |= dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"], str(tmp_path / "no"))
    variables |= {"AWS_EC2_METADATA_DISABLED": "true", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_REGION": "us-east-1"}
    for name, value in (variables | {"AWS_ENDPOINT_URL": server.url, "THOUGHTDAG_MODEL": server.model}).items():
        monkeypatch.setenv(name, value)
    yield server
    server.close()


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def streams(request, provider):
    """A test of whole replies needs a cap: without one, the library streams Claude's all the same."""
    provider.refuses_streams = not request.param
    return request.param


@prompt(str)
def ask(topic):
    return topic


def one(asking=ask, topic="x", **options):
    return generate(asking, given(topic)).first().run(**options)


def said(heard):
    return [notice for notice in heard.notices if "list price" not in notice and "is deprecated" not in notice]


def at(body, path):
    for name in path.split("."):
        body = body.get(name) if isinstance(body, dict) else None
    return body


def events_of(thought):
    async def listen():
        async with Session() as session:
            stream = session.stream(thought)
            return [event async for event in stream], stream.result

    return asyncio.run(listen())


def test_each_sample_is_a_request_with_its_tokens_and_price(provider):
    result = generate(ask, given("the question"), n=2).run()
    assert result.value == ["hello", "hello"]
    assert (result.usage.requests, result.usage.input_tokens, result.usage.output_tokens) == (2, 2000, 200)
    each = {Anthropic: 0.0015, Google: 0.0024, Bedrock: 0.00495, Responses: 0.004}[type(provider)]
    assert result.usage.dollars == pytest.approx(2 * each)
    assert ["the question" in json.dumps(body) for body in provider.requests] == [True, True]
    assert KEY in provider.headers[0][provider.key_header]


def test_thinking_and_cached_tokens_come_through(provider):
    provider.script(Turn("hello", "let me see", cached=600, stored=200, thought=70))
    result = one(effort="low", max_output=4000)
    (sample,) = result.samples.values()
    assert (sample.text, sample.reasoning, sample.estimated) == ("hello", "let me see", False)
    thought = 0 if isinstance(provider, Bedrock) else 70  # its protocol has no such count
    usage = result.usage
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (1000, 600, 100)
    assert usage.reasoning_tokens == thought
    claude = (200 + 600 * 0.1 + 200 * 1.25 + 100 * 5) / 1e6
    dollars = {Anthropic: claude, Bedrock: 3.3 * claude, Google: 0.00159, Responses: 0.00265}[type(provider)]
    assert usage.dollars == pytest.approx(dollars)


def test_a_stream_gives_thinking_and_text_in_pieces(provider):
    provider.script(Turn("abcd", "wxyz", cached=600))
    events, result = events_of(generate(ask, given("x")).first())
    pieces = [("thinking", "wx"), ("thinking", "yz"), ("text", "ab"), ("text", "cd")]
    assert [(event.kind, event.text) for event in events] == [("started", ""), *pieces, ("finished", "abcd")]
    assert (result.usage.input_tokens, result.usage.cached_tokens, result.usage.output_tokens) == (1000, 600, 100)


SCHEMA_AT = {
    Anthropic: "output_config.format.schema",
    Google: "generationConfig.responseJsonSchema",
    Bedrock: "outputConfig.textFormat.structure.jsonSchema.schema",
    Responses: "text.format.schema",
}


def test_a_typed_reply_is_held_to_its_schema(provider):
    provider.script(Turn('{"value": [1, 2]}'))
    assert one(prompt(list[int], examples=[("an example", "its answer")])(ask.render)).value == [1, 2]
    (body,) = provider.requests
    assert "integer" in str(at(body, SCHEMA_AT[type(provider)]))
    assert [json.dumps(body).count(text) for text in ("Reply with JSON only", "an example", "its answer")] == [1, 1, 1]


@only(Anthropic, Bedrock)
def test_a_dict_is_not_held_to_a_schema_that_would_leave_it_empty(provider):
    provider.script(Turn('{"a": 1}'))
    assert one(prompt(dict[str, int])(ask.render)).value == {"a": 1}
    assert at(provider.requests[0], SCHEMA_AT[type(provider)]) is None


def test_a_refused_schema_is_left_out_and_that_is_said(provider):
    provider.script(Failure("invalid", "The schema is too complex."), Turn('{"value": 3}'))
    with Session(listener=(heard := Heard())) as session:
        asked = [generate(prompt(kind)(ask.render), given(kind.__name__)).first() for kind in (int, float)]
        values = [session.run(thought).value for thought in asked]
    assert values == [3, 3.0]
    assert [bool(at(body, SCHEMA_AT[type(provider)])) for body in provider.requests] == [True, False, True]
    assert said(heard).count(f"{provider.model}: it refused schema; leaving it out.") == 1


def look_up(word: str, book: str = "") -> str:
    """Find a word."""
    if word == "missing":
        raise KeyError(word)
    return f"the meaning of {word}"


@prompt(int, tools=[look_up], turns=2, effort="low", max_tokens=4000)
def research(topic):
    return topic


CALLS = [("look_up", {"word": "graph", "book": "b"}), ("look_up", {"word": "missing"})]
TOOL_LOOP = Turn("I will look.", "which word?", CALLS), Turn('{"value": 7}')


@pytest.mark.usefixtures("streams")
def test_a_tool_loop_gives_back_the_signed_turn_also_after_resuming(provider):
    provider.script(*TOOL_LOOP)
    assert one(research, store=":memory:").value == 7
    first, second = provider.requests
    assert "Find a word." in json.dumps(first)
    if isinstance(provider, Google):
        turn, results = second["contents"][1:]
        assert [part.get("thoughtSignature") for part in turn["parts"] if "functionCall" in part] == [SIGNATURE, None]
        assert [part["functionResponse"]["name"] for part in results["parts"]] == ["look_up", "look_up"]
        assert at(second, "toolConfig.functionCallingConfig.mode") == "NONE"
    elif isinstance(provider, Responses):
        thought, _, *calls, found, failed = second["input"][2:]
        assert thought == provider.whole(TOOL_LOOP[0])["output"][0]
        assert [item["call_id"] for item in (*calls, found, failed)] == ["call_0", "call_1"] * 2
        assert (second["tool_choice"], second["store"]) == ("none", False)
    else:
        turn, results = second["messages"][1:]
        whole = provider.whole(TOOL_LOOP[0])
        assert turn["content"] == (at(whole, "output.message") or whole)["content"]
        assert REDACTED in json.dumps(turn)
        failed = [part.get("is_error") or at(part, "toolResult.status") == "error" for part in results["content"]]
        assert failed == [False, True]
        assert second.get("additionalModelRequestFields", second)["tool_choice"] == {"type": "none"}
    assert "the meaning of graph" in json.dumps(second) and "KeyError" in json.dumps(second)

    provider.script(TOOL_LOOP[0], Failure("key"), TOOL_LOOP[1])
    with pytest.raises(ModelError):
        one(research)
    resumed = one(research)
    assert (resumed.value, resumed.usage.requests, resumed.usage.replayed) == (7, 1, 1)
    before, after = provider.requests[3:]
    assert json.dumps(after) == json.dumps(before)
    assert SIGNATURE in json.dumps(after)


def test_the_command_puts_its_settings_on_the_wire(provider, cli):
    provider.script(Turn("Answer: 4"))
    options = "--effort", "low", "--max-output", "5000", "--set", "custom=1"
    ran = cli("solve", "2+2?", "--strategy", "direct", *options, "--json")
    assert (ran.status, ran.json["answer"], ran.json["usage"]["dollars"] > 0) == (0, "4", True)
    expected = {
        Anthropic: {"max_tokens": 5000, "thinking.budget_tokens": 2048, "custom": 1},
        Google: {
            "generationConfig.maxOutputTokens": 5000,
            "generationConfig.thinkingConfig": {"thinking_level": "LOW", "include_thoughts": True},
            "custom": 1,
        },
        Bedrock: {
            "inferenceConfig.maxTokens": 5000,
            "additionalModelRequestFields.thinking.budget_tokens": 2048,
            "additionalModelRequestFields.custom": 1,
        },
        Responses: {"max_output_tokens": 5000, "reasoning.effort": "low", "reasoning.summary": "auto", "custom": 1},
    }[type(provider)]
    assert {path: at(provider.requests[0], path) for path in expected} == expected


def test_with_no_effort_thinking_is_off(provider):
    one(effort="none", listener=(heard := Heard()))
    path, expected = {
        Anthropic: ("thinking", None),
        Google: ("generationConfig.thinkingConfig", {"thinking_level": "MINIMAL"}),
        Bedrock: ("additionalModelRequestFields.thinking.type", "disabled"),
        Responses: ("reasoning.effort", "none"),
    }[type(provider)]
    assert at(provider.requests[0], path) == expected
    assert ["cannot stop thinking" in notice for notice in said(heard)] == [True] * isinstance(provider, Google)


@pytest.mark.parametrize(
    ("provider", "path"),
    [(Google, "generationConfig.temperature"), (Bedrock, "inferenceConfig.temperature"), (Responses, "temperature")],
    indirect=["provider"],
)
def test_a_temperature_is_sent_where_the_model_takes_one(provider, path):
    one(model=provider.model.replace("gemini-3.5-flash", "gemini-3-flash-preview"), effort="none", temperature=0)
    assert at(provider.requests[0], path) == 0


def test_a_temperature_that_the_model_rules_out_is_refused_if_it_is_the_users(provider):
    """Gemini 3.5 ignores it, Anthropic's API has none, and the other two take none while they think."""
    with Session(listener=(heard := Heard()), effort="high") as session:
        session.run(generate(with_defaults, given("x"), n=3), extra_body={"stop": None, "max_tokens": None})
        assert ["takes no temperature" in notice for notice in said(heard)] == [True]
        with pytest.raises(ModelError, match=r"does not take the temperature that you set.*--set temperature=null"):
            session.run(generate(ask, given("x")), temperature=0.3)
        assert len(provider.requests) == 3
        session.run(generate(ask, given("x")), temperature=0.3, extra_body={"temperature": None})
    assert "temperature" not in json.dumps(provider.requests)
    with pytest.raises(UserWarning):  # the user's own filters still hold
        warnings.warn("the user's own", stacklevel=1)


@only(Anthropic)
@pytest.mark.parametrize("field", ["temperature", "top_p"])
def test_a_field_that_the_library_would_take_out_is_refused(provider, field):
    with pytest.raises(ModelError, match=f"does not take the {field}"):
        one(extra_body={field: 0.5})
    assert provider.requests == []


def test_a_stop_is_sent_or_refused(provider):
    stopping = prompt(str, stop="END")(ask.render)
    if isinstance(provider, Responses):  # it has no such field
        with pytest.raises(ModelError, match="does not take the stop"):
            one(stopping)
        assert provider.requests == []
    else:
        one(stopping)
        assert '["END"]' in json.dumps(provider.requests[0])


@pytest.mark.parametrize(
    ("provider", "setting", "field"),
    [
        (Google, "seed", "seed"),
        (Google, "max_tokens", "maxOutputTokens"),
        (Bedrock, "temperature", "temperature"),
        (Bedrock, "stop", "stopSequences"),
        (Anthropic, "stop", "stop_sequences"),
        (Responses, "max_tokens", "max_output_tokens"),
    ],
    indirect=["provider"],
)
def test_a_setting_that_the_server_refuses_is_dropped_only_if_it_is_our_default(provider, setting, field):
    refusal = Failure("invalid", f"This model does not support {field}.")
    provider.respond = lambda body: refusal if f'"{field}"' in json.dumps(body) else Turn("hello")
    chosen = generate(prompt(str, temperature=0.5, stop="END", max_tokens=50)(ask.render), given("y")).first()
    others = dict.fromkeys({"temperature", "stop", "max_tokens"} - {setting})
    with Session(listener=(heard := Heard())) as session:
        assert session.run(generate(with_defaults, given("x")).first(), extra_body=others).value == "hello"
        assert said(heard) == [f"{provider.model}: it refused {setting}; leaving it out."]
        with pytest.raises(ModelError, match=f"the {setting} that you set .*support {field}.*--set {setting}=null"):
            session.run(chosen, seed=1, extra_body=others)
        assert session.run(chosen, seed=1, extra_body=others | {setting: None}).value == "hello"


@only(Anthropic, Bedrock, Responses)
def test_where_a_protocol_has_no_seed_it_only_selects_new_samples(provider):
    one(seed=1)
    one(seed=2, extra_body={"seed": None})
    assert (len(provider.requests), "seed" in json.dumps(provider.requests)) == (2, False)


@only(Anthropic, Bedrock)
@pytest.mark.parametrize(
    ("cap", "budget", "notice"), [(None, 16384, ""), (3000, 2048, "asking for low"), (500, None, "leaving it out")]
)
def test_claudes_budget_for_thinking_is_below_the_limit(provider, cap, budget, notice):
    one(effort="high", max_output=cap, listener=(heard := Heard()))
    (body,) = provider.requests
    assert at(body.get("additionalModelRequestFields", body), "thinking.budget_tokens") == budget
    assert (body.get("max_tokens") or at(body, "inferenceConfig.maxTokens")) == (cap or 64000)
    assert [notice in each for each in said(heard)] == [True] * bool(notice)


@pytest.mark.parametrize(
    ("provider", "model", "effort", "notice"),
    [
        (Responses, "openai-responses:gpt-4.1", "high", "not known to take an effort"),
        (Bedrock, "bedrock:amazon.nova-lite-v1:0", "high", "not known to take an effort"),
    ],
    indirect=["provider"],
)
def test_an_effort_that_cannot_be_had_is_said(provider, model, effort, notice):
    assert one(model=model, effort=effort, listener=(heard := Heard())).value == "hello"
    assert [notice in each for each in said(heard)] == [True]
    with pytest.raises(ModelError, match=r"none, minimal, low.*not utmost"):
        one(model=model, effort="utmost")


@only(Responses)
def test_a_null_takes_a_field_out(provider):
    one(temperature=0.3, effort="none", extra_body={"temperature": None})
    assert "temperature" not in provider.requests[0]


@only(Responses)
def test_an_organisation_that_may_have_no_summary_goes_without(provider):
    provider.script(error(400, "Your organization must be verified.", param="reasoning.summary"), Turn("hello"))
    assert one(effort="low", listener=(heard := Heard())).value == "hello"
    assert [at(body, "reasoning.summary") for body in provider.requests] == ["auto", None]
    assert "refused summary" in said(heard)[0]


@pytest.mark.usefixtures("streams")
@pytest.mark.parametrize("ending", ["cut", "odd"])
def test_a_reply_that_is_not_whole_is_paid_for_and_asked_for_again(provider, ending):
    provider.script(Turn("half", ending=ending), Turn("whole"))
    result = one(prompt(str, max_tokens=50)(ask.render))
    assert (result.value, result.usage.output_tokens, len(provider.requests)) == ("whole", 200, 2)
    assert [sample.cut_off for sample in result.samples.values()].count(True) == (ending == "cut")


@pytest.mark.parametrize("drops", [False, True])
def test_a_stream_that_breaks_off_is_paid_for_and_asked_for_again(provider, drops):
    broken = replace(provider.streamed(Turn("word " * 400, ending="broken")), drops=drops)
    provider.script(broken, Turn("whole"))
    result = one(topic="word " * 800)
    assert (result.value, len(provider.requests)) == ("whole", 2)
    assert (result.usage.input_tokens, result.usage.output_tokens) == (2000, 600)


def test_pings_and_the_pieces_of_a_call_show_that_the_server_is_alive(provider):
    stream = provider.streamed(Turn(calls=CALLS[:1]))
    pings = () if isinstance(provider, Bedrock) else (b"\n",) * 6  # its protocol has none
    provider.script(replace(stream, pings=pings))
    _, sink = complete(provider.model, tools=({"name": "look_up", "description": "", "parameters": {}},))
    assert sink.pieces == []
    assert len(sink.signs) >= 3
    assert sink.signs[-1] - sink.signs[0] >= 0.04 * len(pings)
    assert "x-server-timeout" not in provider.headers[0]


@only(Bedrock)
def test_a_role_that_may_not_stream_gets_whole_replies(provider):
    denied = {"message": "User is not authorized to perform: bedrock:InvokeModelWithResponseStream"}
    provider.script(Response(denied, 403, {"x-amzn-ErrorType": "AccessDeniedException"}), Turn("hello"))
    assert one(max_output=50).value == "hello"
    assert [path.rpartition("/")[2] for path in provider.paths] == ["converse-stream", "converse"]


@only(Anthropic)
@pytest.mark.usefixtures("streams")
def test_a_paused_turn_is_continued_and_paid_for_once(provider):
    def respond(body):
        so_far = [block["text"] for message in body["messages"][1:] for block in message["content"]]
        return Turn("abc"[len(so_far)], ending="paused" if len(so_far) < 2 else "whole")

    provider.respond = respond
    result = one(max_output=1000)
    assert (result.value, result.usage.input_tokens, result.usage.output_tokens) == ("abc", 3000, 300)
    assert [message["role"] for message in provider.requests[-1]["messages"]] == ["user", "assistant"]


@only(Anthropic)
def test_a_turn_that_always_pauses_ends_at_its_cap_or_fails(provider):
    provider.script(Turn("more", ending="paused"))
    with pytest.raises(EmptyPool, match="cut off"):
        one(prompt(str, tries=1)(ask.render), max_output=250)
    assert len(provider.requests) == 3
    with pytest.raises(ModelError, match="still pausing its turn after 10 continuations"):
        one()


@only(Responses)
def test_writing_to_openais_cache_has_its_own_price(provider):
    provider.script(Turn("hello", stored=800))
    dollars = one(model="openai-responses:gpt-5.6-cyber").usage.dollars
    assert dollars == pytest.approx((200 * 12.5 + 800 * 15.625 + 100 * 75) / 1e6)


def test_unsigned_thinking_is_not_sent_back_in_a_retry(provider):
    provider.script(Turn("no number", "my private thought"), TOOL_LOOP[1])
    assert one(research).value == 7
    retry = json.dumps(provider.requests[1])
    assert ("no number" in retry, "my private thought" in retry) == (True, False)


@only(Anthropic)
def test_a_listeners_error_is_not_taken_for_the_servers(provider):
    class Broken(Heard):
        def text(self, sample, piece):
            raise TypeError("the listener's own")

    with pytest.raises(TypeError, match="the listener's own"):
        one(listener=Broken(streams=True))
    assert len(provider.requests) == 1


@only(Anthropic)
def test_the_tokens_of_a_stream_that_ends_in_an_error_count(provider):
    begun = provider.streamed(Turn("half", ending="broken"))
    begun.body += f"event: error\ndata: {json.dumps(provider.failure('down', '').body)}\n\n"
    provider.script(begun, Turn("whole"))
    result = one()
    assert (result.value, result.usage.input_tokens) == ("whole", 2000)


@pytest.mark.usefixtures("streams")
def test_a_refusal_or_a_filter_fails_that_request_and_is_paid_for(provider):
    provider.script(Turn("I cannot.", ending="filtered"))
    with Session() as session:
        with pytest.raises(Declined):
            session.run(generate(ask, given("x")).first(), max_output=1000)
        assert (session.usage.output_tokens, len(provider.requests)) == (100, 1)


@only(Google)
def test_a_blocked_prompt_is_declined(provider, streams):
    body = {"promptFeedback": {"blockReason": "OTHER"}, "usageMetadata": {"promptTokenCount": 9}}
    provider.script(Response(f"data: {json.dumps(body)}\n\n" if streams else body))
    with pytest.raises(Declined, match="other"):
        one()


def test_every_attempt_is_the_runtimes_and_waits_as_it_is_told(provider):
    script, times = (
        [Response({"candidates": 3, "content": 3, "output": 3}), Failure("down"), DROP, Failure("busy"), Turn("hello")],
        [],
    )
    provider.respond = lambda body: times.append(time.monotonic()) or script.pop(0)
    result = one()
    assert (result.value, result.usage.requests, len(provider.requests)) == ("hello", 5, 5)
    assert times[-1] - times[-2] >= 0.3


@pytest.mark.usefixtures("streams")
def test_a_wrong_key_stops_the_run_and_is_not_quoted(provider):
    provider.script(Failure("key", f"It was {KEY}."))
    with pytest.raises(ModelError, match=rf"It was \[hidden\].*Check {provider.key_variable}") as raised:
        one(max_output=1000)
    assert (raised.value.of_one_request, len(provider.requests)) == (False, 1)


def test_a_prompt_that_is_too_long_is_not_sent_again(provider):
    provider.script(Failure("long"))
    with pytest.raises(PromptTooLong):
        one()
    assert len(provider.requests) == 1


def test_a_server_that_is_not_there_is_tried_three_times(provider):
    provider.close()
    with pytest.raises(ModelError, match=f"3 attempts: cannot reach {provider.url}"):
        one()


@pytest.mark.parametrize("key", [None, "the-models-key"])
def test_a_server_of_ones_own_gets_nothing_of_the_environments(provider, monkeypatch, key):
    for name in ("ANTHROPIC_AUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "AWS_SESSION_TOKEN", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", f"x-gateway: {KEY}")
    one(model=Model(provider.model, base_url=provider.url, api_key=key))
    (headers,) = provider.headers
    assert KEY not in str(headers) + provider.paths[0]
    assert (headers.get(provider.key_header) or "").removeprefix("Bearer ") == (key or "")


def test_samples_are_known_by_their_address_and_replay_without_a_key(provider, monkeypatch):
    one()
    monkeypatch.delenv(provider.key_variable)
    assert one(offline=True).value == "hello"
    with pytest.raises(Paused):
        one(offline=True, model=Model(provider.model, base_url=f"{provider.url}/other"))
    with pytest.raises(InputError, match=f"needs .*{provider.key_variable}"):
        one(topic="another")
    with pytest.raises(InputError, match="no password") as raised:
        one(model=Model(provider.model, base_url=provider.url.replace("//", f"//user:{KEY}@")))
    assert KEY not in str(raised.value)


@only(Bedrock)
def test_bedrock_needs_a_region_and_a_profile_that_exists(provider, monkeypatch):
    monkeypatch.delenv("AWS_REGION")
    with pytest.raises(InputError, match="AWS_REGION"):
        one()
    monkeypatch.setenv("AWS_PROFILE", "nobody")
    with pytest.raises(InputError, match="nobody"):
        one()


def test_closing_a_session_ends_its_connections(provider):
    ended = []
    provider._http.shutdown_request = lambda connection: ended.append(connection.close())
    with Session() as session:
        session.run(generate(ask, given("x")).first())
    eventually(lambda: ended)
    assert len(ended) == 1


@only(Anthropic)
def test_without_the_extra_each_provider_says_how_to_get_it(provider):
    program = f"""
import sys
sys.modules["pydantic_ai"] = None
from thoughtdag import InputError, solve
for model in {[each.model for each in PROVIDERS]}:
    try:
        solve("2+2?", "direct", model=model)
    except InputError as error:
        print(error)
"""
    lines = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.splitlines()
    assert [line.partition(" needs the native extra")[0] for line in lines] == [each.model for each in PROVIDERS]
