import json

import pytest

FRUIT = "How much fruit is in 3 bags of 4 pears and 2 boxes of 5 figs?"
SLIP = "Pears: 3 * 4 = 14\nFigs: 2 * 5 = 10\nAlso 6 + 1 = 7\nAll: 14 + 10 = 24\nThe answer is 24."


def test_the_graph_as_people_see_it(cli, server):
    server.script(SLIP)
    ran = cli("solve", FRUIT)
    assert ran.status == 0
    assert "… Figs: 2 * 5 = 10" in ran.err
    drawing, facts = ran.out.split("\n\n")
    assert [line[:12].rstrip() for line in drawing.split("\n")[:10:2]] == [
        "●       1  P",
        "│ ●     2  F",
        "│ │ ●   3  A",
        "●─┤     4  A",
        "● │     5  T",
    ]
    assert "✗ refuted: 3 * 4 is 12, not 14 · from the problem · replaced by 1.1" in drawing
    assert "✓ verified · from 1, 2 · rests on a refuted step" in drawing
    assert "not whether the problem was understood" in " ".join(facts.split())
    for fact in (
        "Answer     22",
        "0.75, unused steps: 3",
        "10 tokens in",
        "0 of 2 drafts reached this answer as written, and 2 only after repair",
    ):
        assert fact in facts
    assert "2 samples from the journal" in cli("solve", FRUIT).out
    assert len(server.requests) == 1


def test_json_has_the_fixed_keys(cli, server):
    server.script(SLIP)
    ran = cli("solve", "-", "--strategy", "cot", "--json", stdin="\ufeffFruit?\r\n".encode())
    assert server.requests[0]["messages"][-1]["content"].startswith("Fruit?\nThink")
    assert (ran.status, ran.json["strategy"], ran.json["answer"]) == (1, "cot", "24")
    assert list(ran.json["usage"]) == [
        *("requests", "samples", "input_tokens", "output_tokens", "replayed"),
        *("cached_tokens", "reasoning_tokens", "dollars"),
    ]
    audit = ran.json["audit"]
    assert (audit["refuted"], audit["closeness"], audit["closed"], audit["unused"]) == (["1"], None, None, [])
    assert {"id", "problem_id", "format", "nodes", "edges", "well_formed", "answer", "correct"} <= set(audit)
    assert {"code", "severity", "message", "node", "line"} <= set(audit["findings"][0])


def test_dag_math_reports_a_malformed_reply_unrepaired(cli, server):
    step = {"step_id": 1, "edge": "why", "direct_dependent_steps": [1], "node": "The final answer is 3."}
    server.script(json.dumps({"steps": [step]}))
    ran = cli("solve", "x", "--strategy", "dag-math", "--json")
    assert (ran.status, ran.json["audit"]["well_formed"], len(server.requests)) == (1, False, 1)
    assert "response_format" in server.requests[0]


def test_model_text_cannot_drive_the_terminal(cli, server):
    server.script("[bold]\x1b[2J\x1b]0;title\x07 [/nothing]\nThe answer is 1.")
    ran = cli("solve", "x")
    assert "[bold]" in ran.out
    assert "\x1b" not in ran.out + ran.err


def test_a_budget_pauses_with_status_3_and_resumes(cli, server):
    server.script(SLIP)
    paused = cli("solve", "x", "--max-requests", "0", "--json")
    assert (paused.status, paused.json["success"]) == (3, False)
    assert "--max-requests" in paused.json["error"]
    assert [run["status"] for run in cli("runs", "--json").json["runs"]] == ["paused"]
    assert cli("solve", "x", "--json").json["run"] == paused.json["run"]
    assert f"{paused.json['run']}  completed" in cli("runs").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["solve", " "], "problem is empty"),
        (["solve"], "Missing argument"),
        (["solve", "x", "--strategy", "cott"], "Did you mean cot?"),
        (["solve", "x", "--concurrency", "0"], "--concurrency"),
        (["solve", "x", "--model", "gpt-4"], "openai:NAME"),
        (["solv"], "solve"),
    ],
)
def test_an_error_is_one_message(cli, server, arguments, cause):
    plain, as_json = cli(*arguments), cli(*arguments, "--json")
    assert (plain.status, plain.out, plain.err.count("\n")) == (2, "", 1)
    assert cause in plain.err
    assert (as_json.status, as_json.json["success"]) == (2, False)
    assert cause in as_json.json["error"]
