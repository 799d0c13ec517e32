import json
from pathlib import Path

import pytest

from thoughtdag import InputError, given, solve
from thoughtdag.auditing.sources import read_traces
from thoughtdag.graph import Score, Validity

STEP = {"step_id": 1, "edge": "", "direct_dependent_steps": None, "node": "The answer is 4."}


def read(content, name="traces.json", **options):
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1), encoding="utf-8")
    return list(read_traces(name, **options))


@pytest.mark.parametrize(
    ("record", "format"),
    [
        ({"problem_text": "Q", "ground_truth_answer": 4, "final_answer": "So it is 4.", "steps": [STEP]}, "dag-math"),
        ({"Question": "Q", "Gold": "4", "Response": json.dumps({"steps": [STEP]})}, "dag-math"),
        ({"problem": "Q", "gold": "4", "response": {"steps": [STEP]}}, "dag-math"),
        ({"input": "Q", "target": "4", "steps": ["2 + 2 = 4", "", "The answer is 4"]}, "plain"),
        ({"question": "Q", "ground_truth": "2 + 2 = 4\n#### 4", "solution": "A: 9", "response": "A: 4"}, "plain"),
        ({"gold": 4, "messages": [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "4"}]}, "plain"),
        ({"problem": "Q", "gold": "4", "solution": "<proposer>2 + 2<summarizer>The answer is 4"}, "diagram"),
    ],
)
def test_usual_fields(record, format):
    (trace,) = read(record)
    assert (trace.format, trace.problem, trace.gold, trace.answer, trace.well_formed) == (format, "Q", "4", "4", True)


def test_other_fields_are_named():
    record = {"steps": 2, "out": {"words": "A: 4"}, "label": "4"}
    with pytest.raises(InputError, match="--field solution=NAME"):
        read(record)
    (trace,) = read(record, fields={"solution": "out.words", "gold": "label"})
    assert (trace.answer, trace.gold) == ("4", "4")


def test_several_solutions_in_one_record():
    traces = read([{"id": 7, "small": {"solution": "A: 1"}, "large": {"solution": "A: 2"}}, {"responses": ["3", "4"]}])
    assert [(trace.id, trace.answer, trace.labels.get("model")) for trace in traces] == [
        ("7/small", "1", "small"),
        ("7/large", "2", "large"),
        ("traces.json#2/1", "3", None),
        ("traces.json#2/2", "4", None),
    ]


def test_a_bare_list_of_steps_is_one_trace():
    steps = [STEP, STEP | {"step_id": 2, "direct_dependent_steps": [2]}]
    (trace,) = read(steps)
    assert [(found.code, found.line) for found in trace.findings] == [("bad-parent", 9)]
    (trace,) = read(json.dumps(steps)[:-20])
    assert (len(trace.graph), [found.code for found in trace.findings]) == (1, ["cut-off"])


@pytest.mark.parametrize("cell", ['"[""a"", ""b""]"', "\"['a', 'b']\"", '"a\nb"'])
def test_steps_in_a_cell(cell):
    (trace,) = read(f"problem,steps\nQ,{cell}\n", "traces.csv")
    assert [step.text for step in trace.steps().values()] == ["a", "b"]


def test_a_cut_off_record_keeps_its_problem_and_its_whole_steps():
    line = json.dumps({"problem_id": "p", "gold": 4, "steps": [STEP, STEP | {"step_id": 2}]})
    cut, whole = read(f"{line[:-20]}\n{line}\n", "traces.jsonl")
    assert (cut.problem_id, cut.gold, len(cut.graph), cut.well_formed, whole.line) == ("p", "4", 1, False, 2)


def test_format_overrides_the_content():
    assert read("<proposer> is a tag", "reply.txt", format="plain")[0].format == "plain"
    assert not read("Words.", "reply.txt", format="dag-math")[0].well_formed


@pytest.mark.parametrize(
    "text", ["Sure, here it is.\nSolution:\nA: 4", "#### 4", "# 4", "[Step 1] A: 4", "\n" * 50_000 + "= 4"], ids=len
)
def test_prose_is_not_taken_for_records(text):
    (trace,) = read(text, "reply")
    assert (trace.format, trace.well_formed) == ("plain", True)


def test_a_json_file_of_words_is_refused():
    with pytest.raises(InputError, match="is not JSON"):
        read("Internal server error")


def test_graph_of_thoughts_output_gets_no_edges():
    thoughts = [{"original": "[2, 1]", "current": "[1, 2]"}, {"original": "[2, 1]", "current": "[2]"}]
    (trace,) = read(
        [
            {"operation": "generate", "thoughts": thoughts},
            {"operation": "score", "thoughts": thoughts, "scored": [True, False], "scores": [0, 0]},
            {"operation": "ground_truth_evaluator", "thoughts": thoughts[:1], "problem_solved": [True]},
            {"prompt_tokens": 10, "completion_tokens": 5, "cost": 0.1},
        ]
    )
    assert (len(trace.graph), list(trace.graph.edges()), trace.answer, trace.solved) == (5, [], "[1, 2]", True)
    assert list(trace.graph.all_marks()) == [Score("2.1", 0, "score"), Validity("3.1", True, "ground truth")]
    assert trace.labels["cost"] == 0.1


def test_a_folder_goes_on_past_a_bad_file():
    Path("out/.hidden").mkdir(parents=True)
    for name, content in {
        "a.txt": "A: 1",
        "b.json": "",
        "c.md": "A: 3",
        "README.md": "x",
        ".hidden/d.txt": "x",
    }.items():
        Path("out", name).write_text(content)
    traces = list(read_traces("out"))
    assert [(trace.id, trace.well_formed) for trace in traces] == [("a.txt", True), ("b.json", False), ("c.md", True)]


def test_runs_by_the_start_of_their_id():
    solved = solve("Q", "cot", model=lambda _: "The answer is 4.").run
    (trace,) = read_traces(solved[:6])
    assert (trace.id, trace.answer, trace.labels) == (solved, "4", {"strategy": "cot"})
    ran = given(1).map(str).run(model=str)
    assert next(read_traces(ran.run)).graph == ran.graph


@pytest.mark.parametrize(
    ("name", "cause"), [("no.json", "no file or folder"), ("abc123", "folder or run"), (".", "no .json")]
)
def test_a_wrong_name_is_refused_before_any_work(name, cause):
    with pytest.raises(InputError, match=cause):
        read_traces(name)
