import pytest
from support.logs import write
from support.places import shared

from thoughtdag import audit

LONG = " ".join(f"Then {n} + 1 = {n + 1}." for n in range(120))


def outcomes(*records, gold=4):
    return [each.outcome for each in audit(write("a.jsonl", *({"gold": gold} | each for each in records))).traces]


@pytest.mark.parametrize(
    ("record", "outcome"),
    [
        ({"response": "<think>5?</think>The answer is 4."}, "correct"),
        ({"response": "The answer is 5."}, "wrong"),
        ({"response": "I cannot tell."}, "no-answer"),
        ({"response": "<think>It is 4.</think>"}, "no-answer"),
        ({"response": r"<think>\boxed{4}, but"}, "unfinished"),
        ({"response": "The answer is 4", "finish_reason": "length"}, "unfinished"),
        ({"response": "", "reasoning_content": "It is 4", "finish_reason": "length"}, "unfinished"),
        ({"response": f"{LONG} So we take 4"}, "unfinished"),
        ({"response": f"{LONG} So we take 4", "finish_reason": "stop"}, "correct"),
        ({"response": "#### 4\n\nQuestion: And", "finish_reason": "length"}, "correct"),
        ({"response": "<think>It is 4. " + "Wait, no. " * 50}, "looping"),
        ({"response": "It is 4. " * 50, "finish_reason": "length"}, "looping"),
        ({"response": "<think>" + "Wait, no. " * 50 + "</think>The answer is 4."}, "correct"),
        ({"response": None, "error": "timeout"}, "failed"),
        ({"response": "Error: request timed out after 4 s"}, "failed"),
        ({"response": "The answer is 4", "finish_reason": "abort"}, "failed"),
        ({"response": '{"steps": [{"step_id": "x", "node": "4"}]}'}, "malformed"),
        ({"response": "The answer is 4.", "gold": None}, None),
        ({"response": "<think>It is", "gold": None}, "unfinished"),
    ],
)
def test_each_outcome(record, outcome):
    assert outcomes(record) == [outcome]


def test_an_unfinished_trace_has_no_answer_and_keeps_its_thinking():
    (found,) = audit(write("a.jsonl", {"response": r"<think>\boxed{4}, but", "gold": 4})).traces
    assert (found.trace.answer, found.correct, found.well_formed, found.characters) == (None, False, True, 21)
    assert found.trace.output.thinking == r"\boxed{4}, but"


def test_a_template_that_opens_the_thinking_is_learnt_from_the_models_other_replies():
    records = [{"response": LONG, "model": "a"}, {"response": "Hm.</think>4", "model": "a"}]
    records += [{"response": f"{LONG}\n\nThe answer is 4.", "model": "a"}, {"response": LONG, "model": "b"}]
    assert outcomes(*records, gold=120) == ["unfinished", "wrong", "wrong", "correct"]


def test_the_output_is_shared_out_in_tokens_where_the_log_has_them():
    records = [{"response": "4", "gold": 4, "output_tokens": 10}, {"response": "<think>abc", "gold": 4}]
    by_characters = audit(write("a.jsonl", *records)).summary
    by_tokens = audit(write("b.jsonl", records[0], records[1] | {"output_tokens": 30})).summary
    assert (by_characters.output_unit, by_characters.output_shares["unfinished"]) == ("characters", 10 / 11)
    assert (by_tokens.output_unit, by_tokens.output_shares["unfinished"]) == ("tokens", 0.75)


def test_many_undecided_answers_are_a_plain_warning():
    summary = audit(write("a.jsonl", *[{"response": "4", "gold": 4}] * 3), grader=lambda output, row: None).summary
    assert (summary.outcomes["undecided"], summary.pass_at_1.value) == (3, 0)
    assert "cannot be trusted: 3 of 3 answers are undecided" in summary.warnings[0]


def test_no_false_step_is_claimed_without_saying_how_many_were_checked(cli):
    write("a.jsonl", *[{"response": "It is four.", "gold": 4}] * 2)
    out = cli("audit", "a.jsonl").out
    assert ("with a false step" in out, "0 of 2 could be checked" in out) == (False, True)


def test_the_rows_that_the_harness_graded_otherwise(cli):
    replies = {"a": ("4.0", False), "b": ("5", True), "c": ("4", True)}
    write("a.jsonl", *({"id": id, "response": text, "gold": 4, "is_correct": c} for id, (text, c) in replies.items()))
    summary = cli("audit", "a.jsonl", "--json").json["summary"]
    assert (summary["disagreements"], [row["id"] for row in summary["disagreeing"]]) == (2, ["a", "b"])
    assert "differs on 2 of 3 rows: 1 right only for us, 1 only for the log" in " ".join(
        cli("audit", "a.jsonl").out.split()
    )


@pytest.mark.parametrize(
    ("model", "unfinished", "looping"),
    [("DeepSeek-R1", 1, 0), ("QwQ-32B", 3, 0), ("gpt-oss-120b", 0, 0), ("Qwen3-8B", 1, 6)],
)
def test_real_thinking(model, unfinished, looping):
    found = audit(shared(f"data/thinking/{model}.jsonl"), summary=True).summary.outcomes
    assert (found["unfinished"], found["looping"], found["malformed"]) == (unfinished, looping, 0)


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("Dividing both sides by", "unfinished"),
        ("We have 2x = 8, so x =", "unfinished"),
        (r"The sum is $1 + 3 = \boxed{4", "unfinished"),
        ("First add 1 and 3. That is 4. Now let me check this result once", "unfinished"),
        ("She has 4", "correct"),
        ("4 apples", "correct"),
        ("She pays $4", "correct"),
        ("1 + 3 = 4", "correct"),
        ("It takes a while. " * 120 + "\n\n4", "correct"),
    ],
)
def test_a_reply_is_unfinished_on_evidence(reply, outcome):
    assert audit(write("a.jsonl", {"response": reply, "gold": 4})).traces[0].outcome == outcome


def test_a_count_of_tokens_at_the_cap_is_evidence():
    rows = [{"response": "So 4.", "gold": 4, "completion_tokens": tokens, "max_tokens": 64} for tokens in (63, 64)]
    assert [each.outcome for each in audit(write("a.jsonl", *rows)).traces] == ["correct", "unfinished"]
