import pytest
from hypothesis import given, strategies as st

from thoughtdag import generate, given as given_thought, prompt
from thoughtdag.inputs.think_tags import opens_thinking, split_thinking


@pytest.mark.parametrize(
    "output",
    [
        "<think>Hm.</think>4",
        "Hm.\n</think>\n\n4",
        "Hm. </think> 4",
        "<think></think><think>Hm.</think>4",
        "[THINK]Hm.[/THINK]4",
        "<|begin_of_thought|>Hm.<|end_of_thought|><|begin_of_solution|>4<|end_of_solution|>",
        "<|channel>thought\nHm.<channel|>4<turn|>",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>4<|return|>",
        "analysisHm.assistantfinal4",
        "<think>Hm.</think>4<|im_end|>\n<|endoftext|>",
        "<think>Hm.</think>4</s>",
    ],
)
def test_thinking_is_split_from_the_reply(output):
    assert split_thinking(output)[:3] == ("Hm.", "4", False)


@pytest.mark.parametrize("output", ["<think>Hm.", "<|channel|>analysis<|message|>Hm.", "analysisHm.", "[THINK]Hm."])
def test_thinking_that_never_ends(output):
    assert split_thinking(output)[:3] == ("Hm.", "", True)


def test_the_prompt_may_open_the_thinking():
    assert (opens_thinking("assistant\n<think>\n"), opens_thinking("Use <think> tags.")) == (True, False)
    assert split_thinking("It is 4", opened=True)[:3] == ("It is 4", "", True)


def test_several_blocks():
    assert split_thinking("<think>a</think>So.\n<think>b</think> 4")[:2] == ("a\n\nb", "So.\n 4")


@pytest.mark.parametrize(
    "reply",
    [
        "Put your reasoning in <think> tags. The answer is 4.",
        "The `<think>` tag opens it, and `</think>` closes it.",
        "Models write between <think> and </think> tags.",
        "It ends with the </think> token.",
        "analysis shows that it is 4",
        "Strike it: <s>5</s> 4",
    ],
)
def test_a_tag_that_is_only_mentioned(reply):
    assert split_thinking(reply)[:3] == ("", reply, False)


def test_an_answer_tag_ends_thinking_whose_closing_tag_is_garbled():
    assert split_thinking("<think>Hm.\\end{think}<answer>4</answer>").reply == "<answer>4</answer>"


def test_an_invented_next_question_is_left_out_only_when_asked_and_after_an_answer():
    text = "#### 4\n\nQuestion: And 3 + 3?\n#### 6"
    assert (split_thinking(text, to_grade=True).reply, split_thinking(text).reply) == ("#### 4", text)
    assert split_thinking("So 3 * 5 = 15.\n\nQuestion: 2 + 2?\nAnswer: 4", to_grade=True).reply == "So 3 * 5 = 15."
    restated = "Let me see.\nProblem: 2 + 2\nThe answer is 4."
    assert split_thinking(restated, to_grade=True).reply == restated


PIECES = ["<think>", "</think>", "<|channel|>", "final", "<|message|>", "assistant", "<|end|>", " ", "\n", "`", "a"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.booleans())
def test_any_tags_in_any_order(output, opened):
    parts = split_thinking(output, opened=opened, to_grade=True)
    assert not (parts.unfinished and parts.reply)


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        (r'["2 \times 3"]', r"2 \times 3"),
        (r'["\frac{1}{2}"]', r"\frac{1}{2}"),
        (r'["if a:\n\ttext = 1"]', "if a:\n\ttext = 1"),
    ],
)
def test_a_typed_reply_reads_latex_as_a_trace_does(reply, value):
    ask = prompt(list[str])(lambda topic: topic)
    assert generate(ask, given_thought("x")).first().run(model=lambda _: reply).value == [value]


@pytest.mark.parametrize("tag", ["reasoning", "Thought", "scratchpad"])
def test_a_block_that_a_prompt_asked_for_reaches_the_program_and_not_the_grader(tag):
    output = f"<{tag}>5</{tag}>4"
    assert (split_thinking(output).reply, split_thinking(output, to_grade=True).reply) == (output, "4")


def test_a_reply_that_speaks_of_an_end_token_reaches_the_program_whole():
    assert split_thinking("A turn ends with <|im_end|> in ChatML.").reply == "A turn ends with <|im_end|> in ChatML."


@pytest.mark.parametrize(
    "more", ["\n\nProblem 2: 1 + 1?\n#### 2", "\n\n## Exercise\n1 + 1?\n#### 2", " Question: 1 + 1? 2"]
)
def test_forms_of_a_next_question(more):
    assert split_thinking(f"The answer is 4.{more}", to_grade=True).reply == "The answer is 4."
