import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, strategies as st

from thoughtdag import InputError, Reward, closeness_reward, compute_score, correctness_reward, refuted_reward


def reply(answer, *, linked=True, true=True, parent=1):
    steps = [
        {"step_id": 1, "direct_dependent_steps": None, "node": f"2 + 2 = {4 if true else 5}"},
        {"step_id": 2, "direct_dependent_steps": [parent] if linked else None, "node": f"The answer is {answer}."},
    ]
    return json.dumps({"steps": steps})


def test_each_part_has_its_weight():
    completions = [reply(4), reply(4, linked=False), reply(4, true=False), reply(9), reply(4, parent=2), "A: 4", ""]
    assert Reward()(completions, [4] * 7) == [1.25, 1, 1.125, 0, 1, 1, 0]


def test_the_way_trl_calls_it():
    chat = {
        "prompts": [[{"role": "user", "content": "Q"}]],
        "completions": [[{"role": "assistant", "content": reply(4)}]],
    }
    reward = pickle.loads(pickle.dumps(Reward()))
    assert reward(**chat, completion_ids=[[1]], trainer_state=None, solution=["So \\boxed{4}."]) == [1.25]
    assert Reward(column="label")(**chat, answer=["9"], label=["4"]) == [1.25]
    assert reward.__name__ == "thoughtdag"
    with pytest.raises(InputError, match="no gold answers"):
        reward(**chat)


@given(st.floats(0, 10), st.floats(0, 10), st.floats(0, 10))
def test_the_worst_right_answer_beats_the_best_wrong_one(correct, closeness, refuted):
    if correct <= closeness + refuted:
        with pytest.raises(InputError, match="outweigh"):
            Reward(correct, closeness, refuted)
    else:
        worst = ["2 + 2 = 5, so the answer is 4", reply(4, true=False, parent=7), reply(4, true=False, linked=False)]
        *right, wrong = Reward(correct, closeness, refuted)([*worst, reply(9)], [4] * 4)
        assert min(right) >= wrong


def test_threads_agree():
    completions = [reply(number, true=number % 3 == 0) for number in range(40)]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(Reward().score, completions, [4] * 40)) == Reward()(completions, [4] * 40)


@pytest.mark.parametrize(
    ("completion", "most"),
    [
        ("@node id=1 role=proposer\n2 + 2 = 4. The answer is 4.", 1),
        (json.dumps({"steps": [{"step_id": 1, "direct_dependent_steps": None, "node": "The answer is 9."}]}), 0),
        (r"\boxed{1} \boxed{2} \boxed{3} \boxed{4}", 0),
        ("The answer is not 4.", 0),
        ("The answer is 4. " + "wait " * 5000, 0),
        ("The answer is 4.\n" + "wait " * 5000 + "Done.", 0),
        (r"<think>\boxed{4}", 0),
    ],
    ids=range(7),
)
def test_cheats_earn_no_more_than_honesty(completion, most):
    assert Reward().score(completion, 4) == most


def test_thinking_that_the_prompt_opened_must_be_closed():
    completions, prompt = [r"So \boxed{4}, unless", r"Hm.</think>\boxed{4}"], "user\nQ\nassistant\n<think>\n"
    prefilled = [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "<think>"}]
    assert Reward()(completions, [4, 4], prompts=[prompt] * 2) == [0, 1]
    assert Reward()(completions, [4, 4], prompts=[prefilled] * 2) == [0, 1]
    assert Reward(thinking=True)(completions, [4, 4]) == [0, 1]
    assert Reward()([[{"role": "assistant", "content": "", "reasoning_content": r"\boxed{4}"}]], [4]) == [0]


@pytest.mark.parametrize("field", ["reasoning_content", "thinking"])
def test_a_parsed_message_with_empty_thinking_has_closed_it(field):
    right = {"role": "assistant", "content": r"\boxed{4}"}
    unfinished = {"role": "assistant", "content": "", field: r"\boxed{4}"}
    completions = [[right | {field: ""}], [right | {field: "Hm."}], [unfinished], [right]]
    assert Reward(thinking=True)(completions, [4] * 4) == [1, 1, 0, 0]


def test_hiding_the_arithmetic_does_not_beat_a_slip_in_it():
    completions = ["2 + 2 = 4\nThe answer is 4.", "2 + 2 = 5\nThe answer is 4.", "The answer is 4.", "The answer is 4."]
    assert Reward()(completions, [4] * 4, prompts=["Q", "Q", "Q", "R"]) == [1, 0.875, 0.875, 1]


def test_a_missing_gold_answer_gives_none():
    assert Reward()(["4"] * 4, answer=["4", None, "", float("nan")]) == [1, None, None, None]
    assert Reward().score("4", None) is None


def test_the_parts_are_functions_of_their_own():
    batch = {"prompts": ["P", "Q", "R"], "completions": [reply(4), reply(4, true=False), reply(9)], "answer": [4] * 3}
    expected = [[1, 1, 0], [1, 1, 0], [0, -0.5, 0]]
    parts = pickle.loads(pickle.dumps(Reward().parts()))
    assert [part(**batch, log_metric=print) for part in parts] == expected
    assert [part(**batch) for part in (correctness_reward, closeness_reward, refuted_reward)] == expected
    assert len({part.__name__ for part in parts}) == 3


def test_a_grader_of_ones_own_sees_the_row_and_needs_no_gold():
    reward = Reward(grader=lambda output, row: len(output) / row["longest"])
    assert reward(["<think>Hm.</think>ab", "abcd"], longest=[4, 4]) == [0.5, 1]


def test_the_way_verl_calls_it():
    call = {"data_source": "quiz", "ground_truth": "B", "extra_info": {"question": "Which?\nA. 5\nB. 8", "index": 3}}
    assert compute_score(solution_str=r"\boxed{8}", **call, reward_router_address=None) == 1
    assert compute_score(solution_str=r"\boxed{8}", **call, thinking=True) == 0
    assert compute_score("sums", "4", {"ground_truth": "4"}) == 1
