"""Temperature, reply length, effort and further fields, from Python and from each command."""

from pathlib import Path

import pytest
from support.server import completion, error

from thoughtdag import EmptyPool, InputError, ModelError, generate, prompt

FLAGS = ["--temperature", "0.3", "--max-output", "77", "--effort", "High", "--set", "top_p=0.5", "--set", 'user="a"']
SENT = {"temperature": 0.3, "max_tokens": 77, "reasoning_effort": "high", "top_p": 0.5, "user": "a"}


def asking(**options):
    return generate(prompt(str, **options)(lambda: "Go.")).first()


@pytest.mark.parametrize(
    "command",
    [
        ["solve", "How many is 1 + 1?"],
        ["solve", "[2, 1]", "--task", "sort", "--strategy", "direct"],
        ["run", "flow.py:go"],
        ["eval", "data.jsonl", "--strategy", "cot,vote"],
        ["annotate", "data.jsonl", "-o", "out.jsonl"],
        ["audit", "data.jsonl", "--grader", "model"],
    ],
    ids=lambda command: " ".join(command[:3]),
)
def test_each_command_sends_them_in_place_of_its_own(cli, server, command):
    server.script("1 + 1 = 2\nThe answer is 2.")
    Path("flow.py").write_text("from thoughtdag import *\ngo = generate(prompt(str, temperature=1)(lambda: 'Go.'))")
    Path("data.jsonl").write_text(
        '{"problem": "How many?", "solution": "1 + 1 = 2\\nSo 2 + 0 = 2.", "gold": "two of them"}'
    )
    cli(*command, *FLAGS)
    assert server.requests and all(SENT.items() <= body.items() for body in server.requests)


def test_a_process_keeps_them_for_its_later_steps(cli, server):
    steps = ["id: wait", "id: write\nprompt: Write."]
    Path("p.lagom.md").write_text("".join(f"```lagom.step\n{step}\n```\n\n" for step in steps))
    cli("process", "run", "p.lagom.md", "--run-id", "r", *FLAGS)
    cli("process", "complete", "r", "wait", "--by", "clerk")
    assert cli("process", "resume", "r").status == 0
    assert server.requests and all(SENT.items() <= body.items() for body in server.requests)


def test_they_are_in_the_key_and_in_the_runs_id(server):
    choices = [{}, {"temperature": 0}, {"max_output": 9}, {"effort": "low"}, {"extra_body": {"top_k": 1}}]
    assert len({asking().run(**options).run for options in choices}) == len(server.requests) == 5
    assert asking().run(temperature=0.0).usage.requests == asking(effort="low").run().usage.requests == 0


def test_a_runs_fields_join_its_prompts_and_null_takes_one_out(server):
    asking(extra_body={"top_k": 1, "top_p": 1}).run(extra_body={"top_p": 0.5, "seed": None})
    assert {name: server.requests[0].get(name) for name in ("top_k", "top_p", "seed")} == {
        "top_k": 1,
        "top_p": 0.5,
        "seed": None,
    }


def test_effort_none_reaches_a_chat_template_and_is_checked(server, caplog):
    server.respond = lambda body: (
        error(400, "Unknown field chat_template_kwargs") if "chat_template_kwargs" in body else "<think>Hm.</think>Yes"
    )
    asking().run(effort="none")
    assert server.requests[0]["chat_template_kwargs"] == {"enable_thinking": False}
    assert server.requests[1]["reasoning_effort"] == "none"
    assert "produced thinking although its effort is none" in caplog.text


@pytest.mark.parametrize("options", [{"effort": "high"}, {"extra_body": {"seed": 5}}])
def test_what_the_user_asked_for_by_name_is_not_dropped(server, options):
    server.script(error(400, f"Unsupported parameter: {'reasoning_effort' if 'effort' in options else 'seed'}"))
    with pytest.raises(ModelError, match="Unsupported parameter"):
        asking().run(**options)
    assert len(server.requests) == 1


def test_the_users_cap_is_never_raised(server):
    server.script(completion("The answer", finish="length"))
    with pytest.raises(EmptyPool, match="cut off at --max-output"):
        asking(max_tokens=500).run(max_output=10)
    assert {body["max_tokens"] for body in server.requests} == {10}


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--set", "top_p"], "FIELD=JSON"),
        (["--set", "user=ann"], "Text needs quotes"),
        (["--set", "messages=[]"], "cannot be set"),
        (["--effort", "3"], "such as none, low"),
        (["--price", "1"], "two amounts"),
        (["--price", "1,nan"], "two amounts from zero up"),
    ],
)
def test_a_bad_flag_is_named(cli, server, flags, said):
    ran = cli("solve", "How many?", *flags)
    assert (ran.status, said in ran.err, server.requests) == (2, True, [])


def test_a_bad_option_is_refused():
    with pytest.raises(InputError, match="max_output must be at least 1"):
        asking().run(max_output=0)
