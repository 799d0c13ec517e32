"""Logs that lm-eval and Inspect AI write themselves, against a server on loopback."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import pytest
from support.logs import write
from support.places import unavailable
from support.server import Response, completion, question

from thoughtdag import audit

pytestmark = pytest.mark.slow

PROBLEMS = [{"question": f"What is {n} + {n}?", "answer": str(2 * n)} for n in (1, 2, 3, 4)]
TASK = """
task: sums
dataset_path: json
dataset_kwargs: {data_files: {test: sums.jsonl}}
test_split: test
output_type: generate_until
doc_to_text: "{{question}}"
doc_to_target: "{{answer}}"
generation_kwargs: {until: ["Q:"]}
metric_list: [{metric: exact_match, aggregation: mean, higher_is_better: true}]
filter_list:
  - {name: strict, filter: [{function: regex, regex_pattern: 'answer is (\\d+)'}, {function: take_first}]}
  - {name: whole, filter: [{function: take_first}]}
"""
INSPECT = """
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import match
from thoughtdag import inspect_scorer

samples = json_dataset("sums.jsonl", FieldSpec(input="question", target="answer"))
task = Task(samples, scorer=[match(numeric=True), inspect_scorer()], epochs=2)
for format in ("eval", "json"):
    (log,) = eval(task, model="openai-api/local/tiny", log_dir=format, log_format=format, display="none")
    print(*(score.metrics["accuracy"].value for score in log.results.scores))
"""


@pytest.fixture
def run(server, monkeypatch):
    def respond(body):
        n = int(question(body).split()[2])
        reply = completion(f"{n} + {n} = {2 * n}. The answer is {2 * n + (n == 3)}.", reasoning_content="Hm.").body
        reply["usage"]["total_tokens"] = 20
        return Response(reply | {"id": "1", "object": "chat.completion", "created": 0, "model": "tiny"})

    server.respond = respond
    write("sums.jsonl", *PROBLEMS)
    settings = {"LOCAL_BASE_URL": server.url, "LOCAL_API_KEY": "x", "HF_HOME": "cache", "HF_HUB_OFFLINE": "1"}
    for name, value in (settings | {"XDG_DATA_HOME": str(Path.cwd()), "XDG_CACHE_HOME": str(Path.cwd())}).items():
        monkeypatch.setenv(name, value)

    def started(module, *arguments):
        if not importlib.util.find_spec(module):
            unavailable(f"{module} is not installed: it is in the group harnesses")
        ran = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    return started


def test_lm_eval(run, server):
    Path("sums.yaml").write_text(TASK)
    model = ["--model", "local-chat-completions", "--model_args", f"model=tiny,base_url={server.url}/chat/completions"]
    flags = ["--tasks", "sums.yaml", "--apply_chat_template", "--log_samples", "--output_path", "out"]
    run("lm_eval", "-m", "lm_eval", *model, *flags)
    (results,) = Path("out").rglob("results_*.json")
    report = audit("out")
    assert report.summary.recorded_pass_at_1 == json.loads(results.read_text())["results"]["sums"]["exact_match,strict"]
    assert [each.outcome for each in report.traces] == ["correct", "correct", "wrong", "correct"]
    assert (report.traces[0].trace.problem, report.traces[0].trace.labels["model"]) == ("What is 1 + 1?", "tiny")


def test_inspect(run):
    Path("task.py").write_text(INSPECT)
    accuracies = [line.split() for line in run("inspect_ai", "task.py").splitlines()[-2:]]
    for format, (accuracy, by_our_scorer) in zip(("eval", "json"), accuracies, strict=True):
        report = audit(format)
        summary, first = report.summary, report.traces[0]
        assert (summary.traces, summary.problems, summary.disagreements) == (8, 4, 0)
        assert summary.recorded_pass_at_1 == summary.pass_at_1.value == float(accuracy) == float(by_our_scorer) == 0.75
        assert (first.trace.output.thinking, first.tokens) == ("Hm.", 9)


AGENT = """
from inspect_ai import Epochs, Task, eval
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match
from thoughtdag import inspect_scorer

for format in ("eval", "json"):
    replies = [ModelOutput.for_tool_call("mockllm/model", "submit", {"answer": answer}) for answer in "45"]
    for reply in replies:
        reply.usage = ModelUsage(output_tokens=5)
    samples, scorers = [Sample("2 + 2?", target="4")], [match(), inspect_scorer()]
    task = Task(samples, solver=react(), scorer=scorers, epochs=Epochs(2, "max"))
    model = get_model("mockllm/model", custom_outputs=replies)
    (log,) = eval(task, model, log_dir=format, log_format=format, display="none")
    assert log.results, log.error.traceback
    print(*(score.metrics["accuracy"].value for score in log.results.scores))
"""


def test_an_inspect_agent_and_its_reducer(run):
    Path("agent.py").write_text(AGENT)
    assert run("inspect_ai", "agent.py").split()[-4:] == ["1.0"] * 4
    for format in ("eval", "json"):
        report = audit(format)
        assert sorted(each.outcome for each in report.traces) == ["correct", "wrong"]
        assert (report.summary.recorded_pass_at_1, report.summary.pass_at_1.value) == (1, 0.5)
