"""Logs in the layouts of OpenCompass, evalscope, NeMo Skills, verifiers, tau-bench and HELM, and tool calls."""

import json
from pathlib import Path

import pytest
from support.logs import write
from support.places import shared

from thoughtdag import audit, compare, export, view

RIGHT, WRONG = r"So \boxed{4}.", r"So \boxed{5}."


def outcomes(*sources, **options):
    return [each.outcome for each in audit(*sources, **options).traces]


def predictions(*replies):
    prompt = [{"role": "HUMAN", "prompt": "Q"}]
    return {str(n): {"origin_prompt": prompt, "prediction": reply, "gold": "4"} for n, reply in enumerate(replies)}


def test_opencompass_in_shards_with_its_grades():
    write("out/predictions/tiny/gsm8k_0.json", predictions(RIGHT, WRONG))
    write("out/predictions/tiny/gsm8k_1.json", predictions(RIGHT))
    report = audit("out")
    assert [(each.trace.id, each.outcome) for each in report.traces] == [
        ("0", "correct"),
        ("1", "wrong"),
        ("2", "correct"),
    ]
    assert (report.traces[0].trace.labels, report.traces[0].trace.problem) == ({"model": "tiny", "task": "gsm8k"}, "Q")
    details = [{"example_abbr": f"gsm8k_{n}", "correct": [right]} for n, right in enumerate([True, False, False])]
    write("out/results/tiny/gsm8k.json", {"accuracy": 33.3, "details": details})
    assert (outcomes("out"), audit("out").summary.disagreements) == (["correct", "wrong", "wrong"], 1)


def test_evalscope_reads_each_sample_once():
    messages = [
        {"role": "user", "content": "Q"},
        {"role": "assistant", "content": "A poem about", "source": "generate"},
    ]
    reviews, predicted = [], []
    for index, (value, stop) in enumerate(
        [({"loose": 1, "strict": 1}, "stop"), ({"loose": 1, "strict": 0}, "max_tokens"), ({}, "stop")]
    ):
        score = {"score": {"value": value, "main_score_name": "strict"}, "group_id": index}
        reviews.append({"index": index, "target": None, "messages": messages, "sample_score": score})
        output = {"choices": [{"message": messages[1], "stop_reason": stop}]}
        predicted.append({"index": index, "model": "tiny", "model_output": output, "messages": messages})
    write("out/reviews/tiny/ifeval_default.jsonl", *reviews)
    write("out/predictions/tiny/ifeval_default.jsonl", *predicted)
    assert outcomes("out") == ["correct", "unfinished", "failed"]


def test_nemo_skills_seeds_are_samples():
    for seed, verdict in enumerate(["Yes", "No"]):
        row = {"problem": "Q", "expected_answer": "Paris", "generation": "The capital.", "predicted_answer": None}
        write(
            f"run/eval-results/hle/output-rs{seed}.jsonl",
            row | {"judgement": f"Reasoning: so.\n**Judgement:** {verdict}"},
        )
    summary = audit("run").summary
    assert (summary.problems, summary.pass_at_1.value, summary.pass_at_k[2].value) == (1, 0.5, 1)


def test_verifiers():
    call = json.dumps({"id": "1", "function": {"name": "guess", "arguments": '{"word": "crane"}'}})
    completion = [{"role": "assistant", "content": "", "tool_calls": [call]}, {"role": "tool", "content": "won"}]
    row = {
        "example_id": 0,
        "prompt": [{"role": "user", "content": "Play."}],
        "completion": completion,
        "task": "default",
    }
    write("run/results.jsonl", row | {"reward": 1.0}, row | {"reward": 0.2}, row | {"reward": 0, "error": "Timeout()"})
    write("run/metadata.json", {"env_id": "wordle", "model": "tiny", "rollouts_per_example": 3})
    first = audit("run").traces[0].trace
    assert (outcomes("run"), first.labels) == (["correct", "wrong", "failed"], {"model": "tiny", "task": "wordle"})
    assert first.graph["call1"].content.value == {"arguments": {"word": "crane"}, "result": "won"}
    nodes = [{"message": {"role": "user", "content": "Q"}}, {"message": {"role": "assistant", "content": RIGHT}}]
    trace = {"id": "t", "nodes": nodes, "ok": True, "rewards": {"a": {"score": 1, "weight": 0.5}, "b": {"score": 0.5}}}
    assert outcomes(
        write("traces.jsonl", {"env": {"id": "sums"}, "task": {"data": {"idx": 0}}, "traces": [trace]})
    ) == ["correct"]


CALLS = {
    "openai": [
        {
            "role": "assistant",
            "content": "Looking.",
            "tool_calls": [{"id": "a", "function": {"name": "find", "arguments": '{"q": 1}'}}],
        },
        {"role": "tool", "tool_call_id": "a", "content": "four"},
    ],
    "anthropic": [
        {
            "role": "assistant",
            "content": [
                {"type": "text", "text": "Looking."},
                {"type": "tool_use", "id": "a", "name": "find", "input": {"q": 1}},
            ],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "four"}]},
    ],
}


@pytest.mark.parametrize("turns", CALLS.values(), ids=CALLS)
def test_tool_calls_and_their_results_are_nodes(cli, turns):
    write(
        "a.jsonl",
        {"messages": [{"role": "user", "content": "Q"}, *turns, {"role": "assistant", "content": RIGHT}], "gold": 4},
    )
    (found,) = audit("a.jsonl").traces
    assert ([node.id for node in found.trace.graph], found.outcome) == (["1", "call1", "2"], "correct")
    assert 'find({"q": 1}) → four' in cli("audit", "a.jsonl").out
    assert "Tool: find" in view("a.jsonl", output="page.html").read_text()
    for format in ("json", "dag-math", "mermaid", "graphviz", "diagram"):
        assert export("a.jsonl", to=format)


def test_a_run_that_ends_in_a_tool_call_has_finished_and_is_graded():
    messages = [{"role": "user", "content": "Q"}, *CALLS["openai"]]
    assert outcomes(write("a.jsonl", {"messages": messages, "ok": True}), grader=lambda reply, row: row["ok"]) == [
        "correct"
    ]
    submit = {"role": "assistant", "tool_calls": [{"id": "b", "function": "submit", "arguments": {"answer": "4"}}]}
    assert outcomes(write("a.jsonl", {"messages": [*messages, submit], "gold": 4})) == ["correct"]


@pytest.mark.parametrize(("group", "figure"), [("narrative_qa", 0.5), ("boolq", 1), ("mmlu", 0)])
def test_helm_goes_by_the_scenarios_main_metric(group, figure):
    instance = {"id": "1", "input": {"text": "Q"}, "references": [{"output": {"text": "red fox"}, "tags": ["correct"]}]}
    state = {"instance": instance, "result": {"success": True, "completions": [{"text": "a fox"}]}}
    stats = [
        {"name": {"name": name}, "mean": mean}
        for name, mean in (("exact_match", 0), ("quasi_exact_match", 1), ("f1_score", 0.5))
    ]
    write("run/scenario_state.json", {"adapter_spec": {"method": "generation"}, "request_states": [state]})
    write("run/run_spec.json", {"name": f"{group}:model=tiny", "scenario_spec": {}, "groups": [group]})
    Path("run/per_instance_stats.json").write_text(json.dumps([{"instance_id": "1", "stats": stats}]))
    assert audit("run").summary.recorded_pass_at_1 == figure


@pytest.mark.parametrize(("log", "share"), [("tau-bench", 0.49), ("evalscope", 0.925), ("lm-eval-cut", 0.64)])
def test_real_logs(log, share):
    assert audit(shared(f"data/logs/{log}"), checks=["none"], summary=True).summary.pass_at_1.value == share


def test_real_reviews_of_two_models():
    assert [len(task.systems) for task in compare(shared("data/logs/evalscope")).tasks] == [2, 2]
