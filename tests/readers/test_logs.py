"""Each tool's log, in the shapes that its source writes."""

import json
import zipfile
from pathlib import Path

import pandas
import pytest
from hypothesis import given, strategies as st
from support.logs import write
from support.places import shared

from thoughtdag import InputError, audit
from thoughtdag.analysis.readers.logs.inspect_archives import zipfile as zstd_zipfile
from thoughtdag.inputs import files

RIGHT, WRONG = "2 + 2 = 4. The answer is 4.", "The answer is 5."
DATE = "2026-01-02T03-04-05.6"


def seen(*sources, **options):
    return [(each.trace.id, each.outcome, each.recorded) for each in audit(*sources, **options).traces]


def lm_eval_row(id, replies, score, filter="strict", **more):
    doc = {"question": f"Q{id}", "solution": RIGHT}
    arguments = {"gen_args_0": {"arg_0": "Q", "arg_1": {"until": []}}}
    row = {"doc_id": id, "doc": doc, "target": "4", "arguments": arguments, "resps": [replies], "filter": filter}
    return row | {"metrics": ["exact_match"], "exact_match": score} | more


def inspect_sample(id, epoch, content, value, stop="stop", **more):
    message = {"role": "assistant", "content": content, "source": "generate"}
    output = {"choices": [{"message": message, "stop_reason": stop}], "usage": {"output_tokens": 7}}
    sample = {"id": id, "epoch": epoch, "input": "Q", "target": "4", "messages": [message], "output": output}
    return sample | {"scores": {"match": {"value": value}}} | more


def completion(text, finish="stop", **message):
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    return {"object": "chat.completion", "model": "m", "choices": [choice], "usage": {"completion_tokens": 9}}


INSPECT = {"version": 2, "status": "success", "eval": {"model": "m", "task": "t", "config": {"epochs": 2}}, "plan": {}}
SAMPLES = [
    inspect_sample(1, 1, [{"type": "reasoning", "reasoning": r"\boxed{5}?"}, {"type": "text", "text": RIGHT}], "C"),
    inspect_sample(1, 2, "attachment://a", "P", attachments={"a": WRONG}),
    inspect_sample(10, 1, "The answer is 4", "I", stop="max_tokens"),
    inspect_sample(10, 2, "", "I", error={"message": "timeout"}, scores=None),
]
HELM = {
    "adapter_spec": {"method": "generation", "model": "m"},
    "request_states": [
        {
            "instance": {
                "id": "id1",
                "input": {"text": "Q"},
                "references": [{"output": {"text": "4"}, "tags": ["correct"]}],
            },
            "result": {"success": True, "completions": [{"text": RIGHT, "finish_reason": {"reason": "stop"}}]},
        }
    ],
}
GYM = {
    "name": "sums",
    "total_examples": 2,
    "results": [
        {"question": "P", "expected_answer": "4", "completions": [{"full_model_response": RIGHT, "score": 1.0}] * 2},
        {"question": "Q", "expected_answer": "4", "mean_score": 0.0, "error": "timeout", "completions": []},
    ],
}
QWEN = {"idx": 3, "question": "Q", "gt": "4", "solution": RIGHT, "code": [WRONG, RIGHT], "pred": ["5", "4"]}
QWEN |= {"score": [False, True], "pred_score": [[0.9], [0.1]]}
VERL = {"input": "system\nBe brief.\nuser\nQ\nassistant\n<think>\n", "gts": "4", "score": -1.0, "step": 20}
LIGHTEVAL = {
    "doc": {"id": "7", "query": "Q", "choices": ["4"], "gold_index": 0},
    "model_response": {"text": [RIGHT], "output_tokens": [[1, 2, 3]], "reasonings": ["Hm."]},
    "metric": {"maj@n": 0.0, "extractive_match": 1.0},
}


def test_lm_eval_reads_each_document_once_and_finds_its_model():
    rows = [lm_eval_row(0, [WRONG], 0), lm_eval_row(1, [RIGHT], 0)]
    log = write(f"samples_sums_{DATE}.jsonl", *rows, *(row | {"filter": "loose", "exact_match": 1} for row in rows))
    write(f"results_{DATE}.json", {"results": {}, "configs": {}, "versions": {}, "model_name": "m"})
    assert seen(log) == seen(".") == [("0", "wrong", False), ("1", "correct", False)]
    report = audit(log)
    assert report.traces[0].trace.labels == {"task": "sums", "model": "m"}
    assert "Under loose, the harness gives 100.0%" in report.files[0].notes[0]


def test_lm_eval_repeats_are_samples():
    assert seen(write("s.jsonl", lm_eval_row(0, [RIGHT, WRONG], 1))) == [
        ("0/1", "correct", True),
        ("0/2", "wrong", None),
    ]


def test_a_log_likelihood_task_has_no_reasoning():
    row = lm_eval_row(0, [["-1.5", "False"]], 0, arguments={"gen_args_0": {"arg_0": "Q", "arg_1": " A"}})
    with pytest.raises(InputError, match=r"log-likelihood task.*no reasoning"):
        audit(write("s.jsonl", row))


def test_a_log_of_one_sample_is_a_run_of_its_own_and_not_a_sample_of_its_folder():
    logs = [write(name, INSPECT | {"samples": SAMPLES[:1]}) for name in ("a.json", "b.json")]
    assert list(audit(*logs).summary.groups["file"]) == logs


@pytest.mark.parametrize("form", ["json", "deflate", "zstd"])
def test_inspect(form):
    name = write("log.json", INSPECT | {"samples": SAMPLES}) if form == "json" else "log.eval"
    if form != "json":
        method = zstd_zipfile.ZIP_ZSTANDARD if form == "zstd" else zipfile.ZIP_DEFLATED
        with zstd_zipfile.ZipFile(name, "w", method) as archive:
            for sample in reversed(SAMPLES):
                archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
            archive.writestr("header.json", json.dumps(INSPECT))
    expected = [
        ("1/1", "correct", True),
        ("1/2", "wrong", False),
        ("10/1", "unfinished", False),
        ("10/2", "failed", None),
    ]
    assert seen(name) == expected
    report = audit(name)
    assert (report.summary.recorded_pass_at_1, report.traces[0].tokens) == (0.375, 7)
    assert report.traces[0].trace.output.thinking == r"\boxed{5}?"


def test_an_archive_that_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(files, "LARGEST_UNPACKED", 1 << 20)
    with zipfile.ZipFile("log.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", json.dumps(INSPECT))
        archive.writestr("samples/1_epoch_1.json", " " * (2 << 20))
    with pytest.raises(InputError, match="unpacks to too much"):
        audit("log.eval")
    Path("cut.eval").write_bytes(Path("log.eval").read_bytes()[:200])
    with pytest.raises(InputError, match="not a whole archive"):
        audit("cut.eval")


def test_lighteval_in_both_layouts():
    folder = Path(f"details/org/m/{DATE}")
    folder.mkdir(parents=True)
    pandas.DataFrame([LIGHTEVAL]).to_parquet(folder / f"details_math|0_{DATE}.parquet")
    (found,) = audit("details").traces
    assert (found.trace.id, found.outcome, found.recorded, found.tokens) == ("7", "correct", True, 3)
    assert found.trace.labels == {"model": "org/m", "task": "math|0"}
    flat = {"example": "Q", "predictions": [WRONG], "gold": ["4"], "metrics": {"em": 0}}
    for row in (flat, {name: str(cell) for name, cell in flat.items()}):
        pandas.DataFrame([row]).to_parquet("flat.parquet")
        assert seen("flat.parquet") == [("flat.parquet#1", "wrong", False)]


def test_helm_with_the_grades_beside_it():
    write("run/scenario_state.json", HELM)
    assert seen("run") == [("id1", "correct", None)]
    stats = [{"name": {"name": "exact_match"}, "mean": 0}, {"name": {"name": "final_number_exact_match"}, "mean": 1}]
    write("run/per_instance_stats.json", [{"instance_id": "id1", "train_trial_index": 0, "stats": stats}])
    assert seen("run") == seen(*Path("run").iterdir()) == [("id1", "correct", True)]
    with pytest.raises(InputError, match="replies are in its scenario_state"):
        audit("run/per_instance_stats.json")


def test_qwen_math_reads_the_replies_and_not_the_reference():
    assert seen(write("q.jsonl", QWEN)) == [("3/1", "wrong", False), ("3/2", "correct", True)]
    assert audit("q.jsonl").summary.best_of_k[2].value == 0
    pandas.DataFrame([QWEN]).to_csv("q.csv", index=False)
    assert seen("q.csv") == seen("q.jsonl")


def test_a_named_field_overrides_a_reader():
    assert seen(write("q.jsonl", QWEN), fields={"gold": "pred"}) == [
        ("3/1", "correct", False),
        ("3/2", "correct", True),
    ]
    assert [each[1] for each in seen("q.jsonl", fields={"solution": "solution"})] == ["correct"]


def test_reasoning_gym():
    expected = [("1/1", "correct", True), ("1/2", "correct", True), ("2", "failed", False)]
    whole = {"metadata": {"model": "m"}, "categories": [{"datasets": [GYM]}]}
    assert seen(write("one.json", GYM)) == seen(write("all.json", whole)) == expected
    assert (audit("all.json").summary.recorded_pass_at_1, audit("all.json").summary.bounds) == (1, (0.5, 1))


def test_verl_whose_prompt_opens_the_thinking():
    log = write("20.jsonl", VERL | {"output": f"Hm.</think>{RIGHT}", "score": 1.0}, VERL | {"output": RIGHT})
    assert [each[1:] for each in seen(log)] == [("correct", True), ("unfinished", False)]
    first = audit(log).traces[0].trace
    assert (first.problem, first.labels) == ("Q", {"model": "step 20"})


def test_trl_as_parquet_and_as_a_wandb_table():
    chat = {"prompt": [{"role": "user", "content": "Q"}], "completion": [{"role": "assistant", "content": RIGHT}]}
    frame = pandas.DataFrame([{"step": 1, **chat, "format_reward": 0.0, "accuracy_reward": 1.0, "advantage": 0.0}])
    frame.to_parquet("c.parquet")
    frame.to_json("c.table.json", orient="split", index=False)
    answers = write("gold.jsonl", {"question": "Q", "answer": 4})
    assert [seen(name, answers=answers)[0][1:] for name in ("c.parquet", "c.table.json")] == [("correct", True)] * 2


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_batches_are_joined_by_custom_id(api):
    asked = {"messages": [{"role": "user", "content": "Q"}]}
    if api == "openai":
        bodies = [completion(RIGHT), completion(RIGHT, "length")]
        results = [{"response": {"status_code": 200, "body": body}, "error": None} for body in bodies]
        results.insert(0, {"response": None, "error": {"message": "expired"}})
    else:
        content = [{"type": "thinking", "thinking": WRONG}, {"type": "text", "text": RIGHT}]
        messages = [{"type": "message", "content": content, "stop_reason": why} for why in ("end_turn", "max_tokens")]
        results = [
            {"result": {"type": "expired"}},
            *({"result": {"type": "succeeded", "message": m}} for m in messages),
        ]
    write("b/out.jsonl", *({"custom_id": id} | result for id, result in zip("abc", results, strict=True)))
    write("b/in.jsonl", *({"custom_id": id, "body" if api == "openai" else "params": asked} for id in "cba"))
    Path("gold.csv").write_text("custom_id,answer\nc,4\nb,4\na,4\n")
    expected = [("a", "failed", None), ("b", "correct", None), ("c", "unfinished", None)]
    assert seen("b/out.jsonl", answers="gold.csv") == seen("b", answers="gold.csv") == expected
    report = audit("b/out.jsonl")
    assert ({each.trace.problem for each in report.traces}, report.summary.systems) == ({"Q"}, 1)


def test_responses_alone_and_in_a_field():
    answered = {"type": "message", "content": [{"type": "output_text", "text": RIGHT}]}
    responses = [
        completion(RIGHT, reasoning_content=WRONG),
        completion("The answer is 4", "content_filter"),
        completion(None, refusal="No."),
        {"object": "response", "status": "completed", "output": [{"type": "reasoning", "summary": []}, answered]},
    ]
    expected = ["correct", "failed", "failed", "correct"]
    assert [each[1] for each in seen(write("a.jsonl", *(r | {"gold": 4} for r in responses)))] == expected
    assert [each[1] for each in seen(write("b.jsonl", *({"response": r, "gold": 4} for r in responses)))] == expected


def test_every_turn_of_a_transcript_counts():
    turns = [
        ("user", "Q"),
        ("assistant", r"3 * 3 = 10, so \boxed{10}."),
        ("tool", "9 + 9 = 1"),
        ("assistant", "It is 4."),
    ]
    messages = [{"role": role, "content": content} for role, content in turns]
    calling = [*messages[:3], {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]}]
    whole, cut = audit(write("t.jsonl", {"messages": messages, "gold": 4}, {"messages": calling, "gold": 4})).traces
    assert (whole.outcome, whole.refuted, whole.trace.problem, cut.outcome) == ("correct", ("1",), "Q", "no-answer")


def test_a_broken_line_in_a_log_is_a_malformed_trace():
    Path("q.jsonl").write_text(f"{{oops\n{json.dumps(QWEN)}\n{json.dumps(QWEN)[:50]}")
    assert [each[1] for each in seen("q.jsonl")] == ["malformed", "wrong", "correct", "malformed"]


def test_a_reader_of_ones_own(monkeypatch):
    Path("mine.py").write_text(
        "from thoughtdag import Generation\n"
        "def read(log):\n"
        "    if log.has('said'):\n"
        "        yield from (Generation(row.fields['said'], gold=4, id='x') for row in log.rows())\n"
    )
    assert seen(write("m.jsonl", {"said": RIGHT}), format="mine.py:read") == [("x", "correct", None)]
    write("mine-1.dist-info/METADATA")
    Path("mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    Path("mine-1.dist-info/entry_points.txt").write_text("[thoughtdag.readers]\nmine = mine:read\n")
    monkeypatch.syspath_prepend(Path.cwd())
    assert audit("m.jsonl").files[0].format == "mine"
    with pytest.raises(InputError, match="not in the format helm"):
        audit("m.jsonl", format="helm")


def paths_in(value, path=()):
    yield path
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from paths_in(inner, (*path, key))


@pytest.mark.slow
@pytest.mark.parametrize(
    "record",
    [lm_eval_row(0, [RIGHT], 1), INSPECT | {"samples": SAMPLES}, HELM, GYM, QWEN, VERL | {"output": RIGHT}, LIGHTEVAL],
    ids=["lm-eval", "inspect", "helm", "gym", "qwen", "verl", "lighteval"],
)
@given(data=st.data(), junk=st.sampled_from([None, 3, "x", [], {}, [None], {"a": 1}, True]))
def test_any_value_anywhere_gives_a_report_or_a_message(record, data, junk):
    damaged = inner = json.loads(json.dumps(record))
    *path, last = data.draw(st.sampled_from(list(paths_in(record))[1:]))
    for key in path:
        inner = inner[key]
    inner[last] = junk
    try:
        assert json.dumps(audit(write("log.jsonl", damaged)).to_json(), allow_nan=False)
    except InputError as error:
        assert "log.jsonl" in str(error)


@pytest.mark.parametrize(
    ("name", "traces", "recorded"),
    [
        ("lm-eval", 10, 0),
        ("helm", 10, 0.1),
        ("inspect/data_arc_qwen.json", 3, 1 / 3),
        ("inspect/mmlu-summary-choices.eval", 1, 0),
        ("openai-batch", 20, None),
        ("qwen-math/eight-samples.jsonl", 440, 384 / 440),
        ("qwen-math/base/minerva_math.jsonl", 138, 37 / 138),
        ("reasoning-gym/step-400.json", 2000, 0.144),
    ],
)
@pytest.mark.slow
def test_real_logs(name, traces, recorded, monkeypatch):
    monkeypatch.setattr("thoughtdag.analysis.audits.trace_auditor.check_trace", lambda *_: {})  # for speed
    summary = audit(shared(f"data/logs/{name}"), summary=True).summary
    assert (summary.traces, summary.malformed, summary.recorded_pass_at_1) == (traces, 0, pytest.approx(recorded))
