"""One flow over many inputs: `Session.map` and `run --each`."""

import json
from pathlib import Path

import pandas
import pytest
from support.server import error, question

from thoughtdag import InputError, Listener, ModelError, Session, Thought, generate, given, prompt, run_file, runs

FLOW = """
from thoughtdag import generate, given, prompt

@prompt(str)
def ask(text):
    return str(text)

def one(text):
    return generate(ask, text).first()

def two(name: str, times: int):
    return generate(ask, given(name * times)).first()
"""


@prompt(str)
def ask(text):
    return text


@pytest.fixture(autouse=True)
def filtering(server):
    Path("flow.py").write_text(FLOW)
    filtered = error(400, "Flagged.", code="content_filter")
    server.respond = lambda body: filtered if question(body) == "bad" else question(body).upper()


def test_one_failure_is_that_inputs_result(server):
    heard = []

    class Watching(Listener):
        def progress(self, task, done, total):
            heard.append((done, total))

    words = ["bad" if number == 100 else f"w{number}" for number in range(200)]
    with Session(listener=Watching()) as session:
        results = session.map(lambda word: generate(ask, word).first(), iter(words))
    failure = results.pop(100)
    assert (type(failure), [result.value for result in results]) == (
        ModelError,
        [w.upper() for w in words if w != "bad"],
    )
    assert heard == [(done, 200) for done in range(1, 201)]
    assert [(info.run, info.title) for info in runs(status="failed")] == [(failure.details["run"], "<lambda>: bad")]


def test_inputs_are_handed_over_as_the_command_does():
    def flow(word: Thought[str], times: int = 1):
        return generate(ask, given(1 / times).map(lambda _, text: text * times, word)).first()

    with Session() as session:
        results = session.map(flow, ["a", {"word": "b", "times": "2"}, 5, {"word": "c", "times": 0}])
        assert [result.value for result in results[:2]] == ["A", "BB"]
        assert [type(each) for each in results[2:]] == [InputError, ZeroDivisionError]
        assert session.map(flow, pandas.DataFrame({"word": ["d"], "times": [3]}))[0].value == "DDD"
        assert session.map(flow, []) == []
        with pytest.raises(InputError, match="list of inputs"):
            session.map(flow, "abc")


def test_each_gives_a_line_an_input_and_resumes(cli, server):
    Path("in.jsonl").write_text('"a"\n"bad"\n\n{"text": "c"}\n{"text": \n')
    ran = cli("run", "flow.py:one", "--each", "in.jsonl")
    lines = [json.loads(line) for line in ran.out.splitlines()]
    assert [(line["line"], line.get("value"), "error" in line) for line in lines] == [
        (1, "A", False),
        (2, None, True),
        (4, "C", False),
        (5, None, True),
    ]
    assert (ran.status, "4 inputs: 2 done, 2 failed" in ran.err) == (1, True)
    assert lines[0]["run"] == run_file("flow.py:one", "a").run
    server.respond = lambda body: "mended"
    again = cli("run", "flow.py:one", "--each", "in.jsonl", "--json").json
    assert ([each.get("value") for each in again["results"]], again["usage"]["requests"]) == (
        ["A", "mended", "C", None],
        1,
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", "name,times\na,2\nb,3\n"),
        ("in.csv", "\ufeffOrders\r\n\r\nName;Times;Note\r\na;2;x\r\n;;\r\nb;3;y\r\n"),
        ("in.json", '[{"name": "a", "times": 2}, ["b", 3]]'),
        ("in.jsonl", '["a", 2]\n["b", 3]\n'),
        ("in.jsonl", '{"id": 1, "name": "a", "times": 2}\n{"Name": "b", "TIMES": 3}\n'),
        ("in.txt", '{"name": "a", "times": 2}\n{"name": "b", "times": 3}\n'),
    ],
)
def test_each_reads_files_as_they_are_saved(cli, name, content):
    Path(name).write_text(content, encoding="utf-8", newline="")
    results = cli("run", "flow.py:two", "--each", name, "--json").json["results"]
    assert [result["value"] for result in results] == ["AA", "BBB"]


def test_a_row_with_other_keys_goes_whole_only_to_a_parameter_that_takes_it(cli, server):
    Path("typed.py").write_text(
        "from thoughtdag import Thought\n"
        "def text(notes: Thought[str]): return notes\n"
        "def whole(notes: Thought[dict]): return notes\n"
    )
    Path("in.jsonl").write_text('{"id": 1, "notes": "a"}\n{"id": 2, "problem": "b"}\n')
    named, unnamed = cli("run", "typed.py:text", "--each", "in.jsonl", "--json").json["results"]
    assert named["value"] == "a"
    assert "no key notes, only id, problem" in unnamed["error"]
    whole, _ = cli("run", "typed.py:whole", "--each", "in.jsonl", "--json").json["results"]
    assert whole["value"] == {"id": 1, "notes": "a"}


def test_each_pauses_at_a_budget_for_the_whole_file(cli, server):
    ran = cli("run", "flow.py:one", "--each", "-", "--max-requests", "2", "--json", stdin=b'"a"\n"b"\n"c"\n"d"\n')
    assert (ran.status, ran.json["paused"], len(server.requests)) == (3, 2, 2)


@pytest.mark.parametrize(("content", "said"), [("", "has no inputs"), ("plain words\nmore\n", "has no record of JSON")])
def test_each_refuses_a_file_without_inputs(cli, content, said):
    Path("in.txt").write_text(content)
    ran = cli("run", "flow.py:one", "--each", "in.txt")
    assert (ran.status, said in ran.err) == (2, True)


def test_runs_are_found_by_status_and_text(cli):
    for text in ("Invoice 17", "bad", "invoice 18"):
        cli("run", "flow.py:one", "--input", json.dumps(text))
    cli("run", "flow.py:two", "--input", '{"name": "Lisbon", "times": 2}')

    def titles(*flags):
        return sorted(info["title"] for info in cli("runs", "--json", *flags).json["runs"])

    assert titles("--search", "INVOICE") == ["flow.py:one: Invoice 17", "flow.py:one: invoice 18"]
    assert titles("--status", "failed") == titles("--search", "flagged") == ["flow.py:one: bad"]
    assert titles("--status", "completed,paused", "--search", "two lisbon") == ["flow.py:two: Lisbon, 2"]
    assert cli("runs", "--search", "nothing").out == "No run matches.\n"
    assert "Choose from running" in cli("runs", "--status", "done").err
