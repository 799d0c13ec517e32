from pathlib import Path

import pytest
from support.logs import write

from thoughtdag import audit, read_traces


def test_the_report_opens_with_the_fields_that_were_taken(cli):
    write("a.jsonl", *[{"ID": n, "Question": "Q", "Model Output": "4", "ground_truth": 4} for n in (1, 2)])
    opening = " ".join(cli("audit", "a.jsonl").out.split()[:24])
    assert opening.startswith("Read a.jsonl as records, 2 traces: reply from Model Output")
    assert ("gold from ground_truth" in opening, "id from ID" in opening) == (True, True)


@pytest.mark.parametrize(
    ("record", "note"),
    [
        ({"response": "A: 4", "attempt": "Well. " * 50}, "Long text that was not read: attempt"),
        ({"response": "A: 4", "answer": "4"}, "--field gold=answer"),
    ],
)
def test_a_doubtful_choice_of_field_is_said(record, note):
    assert note in " ".join(audit(write("a.jsonl", record)).files[0].notes)


@pytest.mark.parametrize(
    ("record", "answers"),
    [
        ({"output": ["So \\boxed{1}.", "So \\boxed{2}."]}, ["1", "2"]),
        ({"solution": ["The answer is 1.", "The answer is 2."]}, ["1", "2"]),
        ({"question": "How many?", "response": ["I get 1.", "I get 2."]}, ["1", "2"]),
        ({"response": ["First, 1 + 1 = 2.", "The answer is 2."]}, ["2"]),
        ({"solution": ["First, 1 + 1 = 2.", "Then 2 + 1 = 3."]}, ["3"]),
        ({"completions": [{"text": "1"}, {"text": "2"}]}, ["1", "2"]),
    ],
)
def test_a_list_of_whole_replies_is_samples(record, answers):
    assert [trace.answer for trace in read_traces(write("a.jsonl", record))] == answers


def test_each_sample_gets_its_own_grade_and_score():
    record = {"question": "Q", "gold": 1, "responses": ["1", "2"], "is_correct": [True, False], "reward": [0.2, 0.7]}
    summary = audit(write("a.jsonl", record)).summary
    assert (summary.recorded_pass_at_1, summary.disagreements, summary.best_of_k[2].value) == (0.5, 0, 0)


def test_a_field_may_be_a_path():
    name = write("a.jsonl", {"out": {"choices": [{"message": {"content": "1"}}]}, "resps": [["2"], ["3"]]})
    for path, answers in {"out.choices.0.message.content": ["1"], "resps.*.0": ["2", "3"]}.items():
        assert [trace.answer for trace in read_traces(name, fields={"solution": path})] == answers


def test_an_object_for_a_reply_is_an_error_that_lists_the_texts(cli):
    write("a.jsonl", *[{"response": {"result": {"words": "The answer is 4."}}, "gold": 4}] * 2)
    ran = cli("audit", "a.jsonl", "--json")
    assert (ran.status, "hold text are: response.result.words" in ran.json["error"]) == (2, True)


def test_solution_is_the_reply_only_where_no_other_column_could_be(cli):
    row = {"problem": "2 + 2?", "solution": "Adding the two numbers gives 4. The answer is 4.", "gold": 4}
    assert audit(write("a.jsonl", row)).traces[0].outcome == "correct"
    assert audit(write("a.jsonl", row | {"llm_response": "The answer is 5."})).traces[0].outcome == "wrong"
    ran = cli("audit", write("a.jsonl", row | {"small": "The answer is 5."}))
    assert (ran.status, "small, solution" in ran.err) == (2, True)


@pytest.mark.parametrize("gold", ["n/a", "N/A", "#N/A", "#DIV/0!", "#WERT!", "NaN"])
def test_what_stands_for_no_value_is_no_gold_answer(gold):
    assert audit(write("a.jsonl", {"response": "The answer is 4.", "gold": gold})).summary.scored == 0


def test_a_folder_lists_the_files_that_it_does_not_read():
    write("logs/a.jsonl", {"response": "4", "gold": 4})
    Path("logs/b.pickle").write_bytes(b"\x80")
    assert {Path(file.name).name: file.format for file in audit("logs").files} == {
        "a.jsonl": "records",
        "b.pickle": None,
    }


def test_ids_match_however_a_spreadsheet_wrote_them():
    Path("gold.csv").write_text("id,answer\n1.0,4\n1.10,5\n")
    name = write("a.jsonl", *({"problem_id": id, "response": "4"} for id in (1, "1.10", "1.1")))
    assert [each.correct for each in audit(name, answers="gold.csv").traces] == [True, False, None]


def test_repeated_ids_are_reported(cli):
    write("a.jsonl", *({"id": id, "response": "4"} for id in (1, 2, 1.0)))
    assert "Repeated ids: 1, such as '1'" in cli("audit", "a.jsonl").out


def test_a_file_of_something_else_in_a_folder_is_passed_over_aloud(cli):
    write("out/a.jsonl", *[{"response": "4", "gold": 4}] * 2)
    write("out/config.json", {"learning_rate": 0.1})
    ran = cli("audit", "out")
    assert (ran.status, "config.json: has no field" in ran.out, "100.0%" in ran.out) == (0, True, True)


@pytest.mark.parametrize("gold", ["", "NaN", "#N/A", "#DIV/0!", float("nan")])
def test_a_cell_without_a_value_is_no_gold_answer(gold):
    (trace,) = audit(write("a.jsonl", {"question": "How many?", "response": "The answer is 2.", "gold": gold})).traces
    assert (trace.outcome, trace.trace.gold) == (None, None)


def test_a_row_of_totals_is_not_a_wrong_answer():
    Path("a.csv").write_text("id;question;gold;response\n1;Q;1 250,5;1250.5\nTotal;;1 250,5;\n")
    summary = audit("a.csv").summary
    assert (summary.scored, summary.lost, summary.pass_at_1.value) == (1, 1, 1)
