"""`why` and `revise`."""

from pathlib import Path

import pytest
from pydantic import BaseModel

from thoughtdag import InputError, Paused, flow, gather, generate, given, perform, prompt, revise, runs, why

FLOW = """
from thoughtdag import Thought, generate, prompt, split

@prompt(int)
def count(part):
    return f"Count: {part}"

def total(text: Thought[str]):
    return split(text, tokens=4).for_each(lambda part: generate(count, part).first()).reduce(sum)

def model(text):
    return "100" if "New evidence" in text else len(text.split()) - 1

model.model_name = "words"
"""
SENT = []


@pytest.fixture
def first(cli):
    Path("own.py").write_text(FLOW)
    return cli(
        "run", "own.py:total", "--input", '"Peru is high. Chad is dry."', "--model", "own.py:model", "--json"
    ).json


def test_why_goes_down_to_the_passage(cli, first):
    nodes = cli("why", first["run"], "--json").json["nodes"]
    assert sorted((node["name"], str(node["value"])) for node in nodes) == [
        ("count", "3"),
        ("count", "3"),
        ("given", "Peru is high. Chad is dry."),
        ("part 1", "Peru is high. "),
        ("part 2", "Chad is dry."),
        ("sum", "6"),
    ]
    reply = next(node for node in nodes if node["name"] == "count")
    behind = cli("why", first["run"], reply["id"][:8], "--json").json["nodes"]
    assert [node["id"] for node in behind[1:]] == [*reply["parents"], reply["id"]]
    assert "Chad is dry." in cli("why", first["run"]).out
    assert "2 nodes are named 'count'" in cli("why", first["run"], "count").err


def test_the_command_redoes_only_what_follows_in_a_new_run(cli, first):
    second = cli("revise", first["run"], "part 2", "--value", '"Chad is hot and dry."', "--by", "editor", "--json").json
    assert (second["value"], second["usage"]["requests"], len(second["changed"])) == (8, 1, 3)
    assert "part 2, revised by editor" in cli("why", second["run"]).out
    assert runs()[0].title == f"part 2 of run {first['run']}, revised by editor"
    assert cli("why", first["run"], "--json").json["nodes"][-1]["value"] == 6
    nodes = cli("why", second["run"], "--json").json["nodes"]
    reply = next(node["id"] for node in nodes if node["value"] == 3)
    third = cli("revise", second["run"], reply, "--evidence", "It is a hundred.", "--json").json
    assert (third["value"], third["usage"]["requests"]) == (105, 1)


def test_what_cannot_be_revised_is_named(cli, first):
    assert "does not fit sum" in cli("revise", first["run"], "sum", "--value", '"six"').err
    assert "Give either" in cli("revise", first["run"], "sum").err
    Path("own.py").write_text(FLOW.replace("Count:", "Count the words:"))
    assert "has changed since" in cli("revise", first["run"], "sum", "--value", "7").err


def test_a_value_that_is_given_inside_a_flow_keeps_its_ancestry():
    @flow
    def lengths(text):
        return gather(*(given(word, name=f"word {word}").map(len) for word in text.value.split()))

    result = lengths(given("an owl", name="sentence")).map(sum).run(model=str)
    assert [node.name for node in why(result, "word owl")] == ["sentence", "word owl"]
    assert revise(result, "sentence", value="an old owl").value == 8


class Bird(BaseModel):
    legs: int


def test_a_value_takes_the_type_of_its_prompt():
    result = (
        generate(prompt(Bird)(lambda: "A bird?")).first().map(lambda bird: bird.legs).run(model=lambda _: {"legs": 2})
    )
    revision = revise(result, why(result)[0].id, value={"legs": 3})
    assert (revision.value, revision.result.usage.requests) == (3, 0)


def send(amount):
    SENT.append(amount)


def test_a_side_effect_that_would_follow_again_needs_the_users_word():
    SENT.clear()
    result = gather(perform(send, given(40, name="amount")), perform(send, given(1))).run(model=str)
    with pytest.raises(Paused, match="would call send"):
        revise(result, "amount", value=4000)
    assert sorted(SENT) == [1, 40]
    for _ in range(2):
        revise(result, "amount", value=4000, allow_effects=True)
    assert sorted(SENT) == [1, 40, 4000]


def test_a_run_that_was_built_in_python_says_how_to_revise_it():
    result = given(1, name="one").map(str).run(model=str)
    with pytest.raises(InputError, match=r"give revise\(\) the result"):
        revise(result.run, "one", value=2)
