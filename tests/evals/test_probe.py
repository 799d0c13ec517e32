"""Stopping a model's thinking, and making it answer."""

import json
import os
import re
from pathlib import Path

import pytest
from support.places import shared, unavailable
from support.server import completion, error

from thoughtdag import Listener, Model, ModelError, Paused, probe, read_traces, solve

STEPS = [f"Thought number {n} is here. " for n in range(10, 30)]
THINKING = "".join(STEPS).strip()


def write(*rows, name="log.jsonl"):
    base = {"problem": "What is 6 times 7?", "gold": "42", "response": f"<think>{THINKING}</think>The answer is 42."}
    Path(name).write_text("".join(json.dumps(base | {"id": f"s{n}"} | row) + "\n" for n, row in enumerate(rows)))
    return name


def steps_in(messages):
    return messages[-1].get("reasoning_content", "").count("Thought")


def settles_at_eight(text, messages):
    return "42" if steps_in(messages) >= 8 else "41"


class Notices(Listener):
    def __init__(self):
        self.said = []

    def notice(self, message):
        self.said.append(message)


def test_the_curve_and_where_the_answer_settles(cli):
    Path("model.py").write_text(
        "def model(text, messages):\n"
        "    return '42' if messages[-1]['reasoning_content'].count('Thought') >= 8 else 'The answer is 41.'\n"
    )
    printed = cli("probe", write({}), "--model", "model.py:model", "--json").json
    (trace,) = printed["traces"]
    assert [(each["at"], each["answer"], each["correct"]) for each in trace["probes"][3:5]] == [
        (0.3, "41", False),
        (0.4, "42", True),
    ]
    assert trace["settled_at"] == 0.4
    assert [point["accuracy"] for point in printed["summary"]["curve"]] == [0] * 4 + [1] * 7
    assert printed["usage"]["requests"] == 11
    assert "settles on 42 at 40%" in cli("probe", "log.jsonl", "--model", "model.py:model").out


def test_each_cut_is_at_the_end_of_a_step_and_follows_the_shorter_one():
    seen = []
    probe(write({}), model=lambda text, messages: seen.append(messages) or "42", cuts=4)
    assert [each[-1]["reasoning_content"] for each in seen] == ["".join(STEPS[:n]).strip() for n in (0, 5, 10, 15, 20)]
    assert [message["role"] for message in seen[0]] == ["user", "assistant"]


def test_a_right_answer_that_is_lost():
    log = write({"response": f"<think>{THINKING}</think>The answer is 40."})
    (trace,) = probe(log, model=lambda text, messages: "42" if steps_in(messages) < 15 else "40").traces
    assert (trace.lost_a_right_answer, trace.settled_at, trace.agrees) == (True, 0.8, True)


@pytest.mark.parametrize(
    ("written", "answer"),
    [("42}", "42"), ("42} apples, since", "42"), (r"\frac{84}{2}", r"\frac{84}{2}"), (r"\frac{84}{2", r"\frac{84}{2}")],
)
def test_the_answer_is_what_is_in_the_box(written, answer):
    (trace,) = probe(write({}), model=lambda text, messages: written, cuts=1).traces
    assert (trace.probes[-1].answer, trace.probes[-1].correct) == (answer, True)


def test_it_tells_its_cost_first_keeps_a_budget_and_resumes():
    model, notices = Model(settles_at_eight, name="ours", price=(1e5, 1e5)), Notices()
    with pytest.raises(Paused):
        probe(write({"model": "theirs"}), model=model, max_requests=4, listener=notices)
    assert "by theirs, and another model" in notices.said[0]
    assert re.search(r"takes 11 requests.*up to \$", notices.said[1])
    assert probe("log.jsonl", model=model).usage.requests == 7


def test_a_run_is_probed_with_the_messages_that_it_sent():
    sent = []

    def model(text, messages):
        sent.append(messages)
        return "42" if messages[-1]["role"] == "assistant" else f"<think>{THINKING}</think>The answer is 42."

    solved = solve("What is 6 times 7?", "cot", model=model)
    (trace,) = probe(solved.run, model=model, cuts=2).traces
    assert (trace.settled_at, trace.agrees, sent[-1][:-1]) == (0, True, sent[0])


def test_chat_records_are_the_right_traces_cut_where_they_settle():
    log = write({}, {"response": f"<think>{THINKING}</think>The answer is 40."})
    assert probe(log, model=settles_at_eight, output="short.jsonl").written == 1
    assert json.loads(Path("short.jsonl").read_text())["messages"] == [
        {"role": "user", "content": "What is 6 times 7?"},
        {"role": "assistant", "reasoning_content": "".join(STEPS[:8]).strip(), "content": "The answer is 42."},
    ]


@pytest.mark.parametrize("fatal", [1, 7, 20])
def test_rollouts_find_the_step_across_which_the_chance_falls(fatal):
    def model(text, messages):
        return f"More.</think>The answer is {42 if steps_in(messages) < fatal else 40}."

    probing = probe(write({"response": f"<think>{THINKING}</think>The answer is 40."}), model=model, cuts=1, rollouts=8)
    fall = probing.traces[0].fall
    assert (fall.step, fall.before.value, fall.after.value, fall.drop.low > 0) == (f"t{fatal}", 1, 0, True)
    assert probing.usage.samples <= 2 + 8 * 9


def test_there_is_no_fall_where_the_model_never_had_a_chance():
    log = write({"response": f"<think>{THINKING}</think>The answer is 40."})
    assert probe(log, model=lambda text, messages: "40", cuts=1, rollouts=4).traces[0].fall is None


def scripted_server(reads_field, echoes=False):
    """It goes on with the last message. Like SGLang, it may drop `reasoning_content`; like llama.cpp, it may echo."""

    def respond(body):
        last = body["messages"][-1]
        assert (body["continue_final_message"], body["add_generation_prompt"]) == (True, False)
        seen = (last.get("reasoning_content", "") if reads_field else "") + last["content"]
        new = " harbor" if "pepper" in seen else " cello" if "violin" in seen else "42}" if "17" in seen else "41}"
        if echoes:
            return completion(last["content"] + new, reasoning_content=last["reasoning_content"])
        return completion(new, finish="length")

    return respond


@pytest.mark.parametrize("kind", [(True, False), (True, True), (False, False)], ids=["vLLM", "llama.cpp", "SGLang"])
def test_each_kind_of_server_gets_the_thinking(server, kind):
    server.respond = scripted_server(*kind)
    probing = probe(write({}))
    assert probing.traces[0].settled_at == 0.4
    assert probing.usage.input_tokens == 10 * len(server.requests)


@pytest.mark.parametrize("response", [completion("The list is: one, two."), error(400, "Prefill is not supported.")])
def test_a_server_that_does_not_continue_is_refused(server, response):
    server.script(response)
    with pytest.raises(ModelError, match="cannot continue its own thinking"):
        probe(write({}))


@pytest.mark.parametrize("model", ["anthropic:claude-sonnet-4-5", lambda text: "42"])
def test_a_model_that_cannot_be_given_thinking_is_refused(model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "unused")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
    with pytest.raises(ModelError, match="cannot continue"):
        probe(write({}), model=model)


def test_a_log_with_no_thinking_is_refused(cli):
    assert "has both thinking and" in cli("probe", write({"response": "42"})).err


SECRET = {
    "problem": "What is the secret number?",
    "gold": "7351",
    "response": f"<think>{THINKING} The secret number is 7351. The final answer is 7351.</think>The answer is 7351.",
}


@pytest.mark.slow
def test_a_real_llama_server_continues():
    if not os.environ.get("LLAMA_SERVER_URL"):
        unavailable("LLAMA_SERVER_URL is not set; .ci/run starts such a server")
    probing = probe(write(SECRET), model=Model("openai:small", base_url=os.environ["LLAMA_SERVER_URL"]), cuts=2)
    assert [each.correct for each in probing.traces[0].probes] == [False, False, True]
    assert probing.usage.requests == 3


def test_the_embedded_model_reads_the_thinking_about_once(small_model):
    thinking = " ".join(f"Thought number {n} is here." for n in range(100)) + " The final answer is 7351."
    rows = [SECRET | {"response": f"<think>{name}. {thinking}</think>7351"} for name in ("First", "Second")]
    probing = probe(write(*rows), model=small_model)
    assert [trace.probes[-1].correct for trace in probing.traces] == [True, True]
    # The probes hold five and a half times the thinking.
    assert probing.usage.input_tokens - probing.usage.cached_tokens < 1.5 * probing.usage.input_tokens / 5.5


def test_a_function_that_replays_published_probes_gives_their_curve():
    """This tests the mechanism only: no model is asked."""
    log = shared("data/thinking/Gemma-4-probed.jsonl")
    rows = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()][:40]
    for number, row in enumerate(rows):
        row["prompt"] = f"{number} {row['prompt']}"
    Path("log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    lengths = [len(trace.output.thinking) for trace in read_traces("log.jsonl")]

    def replay(text, messages):
        number = int(text.split()[0])
        return rows[number]["probes"][round(10 * len(messages[-1]["reasoning_content"]) / lengths[number])]

    probing = probe("log.jsonl", model=replay)
    ours = [sum(trace.probes[cut].correct for trace in probing.traces) for cut in range(11)]
    assert ours == pytest.approx([sum(row["probes"][cut] == row["gold"] for row in rows) for cut in range(11)], abs=1)
