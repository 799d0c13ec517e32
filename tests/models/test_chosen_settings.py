"""A server's refusal may cost us a default, but never a setting that the user chose."""

import pytest
from support.clients import with_defaults
from support.scripted import Heard
from support.server import error

from thoughtdag import ModelError, Paused, Session, generate, given, prompt

FIELDS = {
    "temperature": ["temperature"],
    "seed": ["seed"],
    "stop": ["stop"],
    "max_tokens": ["max_tokens", "max_completion_tokens"],
}


@prompt(str, temperature=0.5, stop="END", max_tokens=50)
def chosen(topic):
    return topic


def refuse(server, fields):
    def respond(body):
        sent = [field for field in fields if field in body]
        return error(400, f"Unsupported parameter: '{sent[0]}'") if sent else "Answer: 4"

    server.respond = respond


@pytest.mark.parametrize("setting", FIELDS)
def test_a_default_is_dropped_and_a_later_choice_is_refused(server, setting):
    refuse(server, FIELDS[setting])
    with Session(listener=(heard := Heard())) as session:
        for topic in "ab":
            session.run(generate(with_defaults, given(topic)))
        assert len(heard.notices) == len(server.requests) - 2 == len(FIELDS[setting])
        assert "leaving it out" in heard.notices[-1]
        with pytest.raises(ModelError, match=f"the {setting} that you set .*Unsupported.*--set {setting}=null"):
            session.run(generate(chosen, given("c")), seed=1)
        assert session.run(generate(chosen, given("c")), seed=1, extra_body={setting: None}).usage.requests == 1


@pytest.mark.parametrize("setting", FIELDS)
def test_a_refused_choice_stores_no_sample(server, setting):
    refuse(server, FIELDS[setting])
    with pytest.raises(ModelError, match=setting) as raised:
        generate(chosen, given("x"), n=2).run(seed=1)
    assert not raised.value.of_one_request
    with pytest.raises(Paused):
        generate(chosen, given("x"), n=2).run(seed=1, offline=True)


def test_a_limit_that_is_restored_on_resuming_drops_no_choice(server):
    refuse(server, ["temperature"])
    both = generate(chosen, generate(with_defaults, given("x")).first())
    with pytest.raises(Paused):
        both.run(max_requests=2)
    with pytest.raises(ModelError, match="the temperature that you set"):
        both.run()


def test_the_command_shows_how_to_keep_a_seed_for_new_samples(server, cli):
    refuse(server, ["seed"])
    solve = "solve", "2+2?", "--strategy", "direct", "--seed"
    refused = cli(*solve, "1")
    assert (refused.status, "--set seed=null" in " ".join(refused.err.split())) == (1, True)
    assert [cli(*solve, seed, "--set", "seed=null").status for seed in "121"] == [0, 0, 0]
    assert len(server.requests) == 3


def test_a_cap_that_is_too_large_is_never_moved_to_a_field_that_the_server_ignores(server):
    refusal = error(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 40]")
    server.respond = lambda body: refusal if body.get("max_tokens", 0) > 40 else "ok"
    with Session(listener=(heard := Heard())) as session:
        session.run(generate(with_defaults, given("x")))
        assert heard.notices == ["openai:scripted refused max_tokens=50; leaving it out."]
        with pytest.raises(ModelError, match=r"the max_tokens that you set .*valid range"):
            session.run(generate(chosen, given("y")))
        session.run(generate(chosen, given("y")), max_output=40)
    assert [body.get("max_tokens") for body in server.requests] == [50, None, 50, 40]
    assert not any("max_completion_tokens" in body for body in server.requests)


def test_a_field_that_is_refused_only_in_a_stream_is_kept(server):
    server.respond = lambda body: error(400, "stop is not supported when streaming") if "stream" in body else "ok"
    generate(chosen, given("x")).run()
    assert server.requests[-1]["stop"] == ["END"]
