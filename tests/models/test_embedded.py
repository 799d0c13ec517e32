"""What the embedded models' client does with a reply. test_real_models.py runs the models themselves."""

import pytest

from thoughtdag import ToolCall
from thoughtdag.engine.models.base import ChatRequest, Completion
from thoughtdag.engine.models.embedded import with_bare_call
from thoughtdag.graph import Thinking

CALL = '{"name": "is_open", "arguments": {"shop": "bakery"}}'
TOOLS = ({"name": "is_open", "description": "", "parameters": {}},)


def test_a_call_without_its_tags_is_a_call():
    read = with_bare_call(Completion(f"\n{CALL}\n", "I must ask."), ChatRequest((), tools=TOOLS))
    thinking, call = read.parts
    assert (read.text, thinking) == ("", Thinking("I must ask."))
    assert call == ToolCall("is_open", {"shop": "bakery"}, call.id)
    assert len(call.id) == 9


@pytest.mark.parametrize(
    "completion",
    [
        Completion(CALL, cut_off=True),
        Completion(f"You could send {CALL}"),
        Completion(CALL.replace("is_open", "is_shut")),
        Completion('{"name": "is_open", "arguments": "none"}'),
        Completion('{"name": "is_open", "arguments": {}, "result": true}'),
        Completion('["name", "arguments"]'),
        Completion("[" * 100_000),
    ],
)
def test_any_other_reply_stays_text(completion):
    assert with_bare_call(completion, ChatRequest((), tools=TOOLS)) is completion


@pytest.mark.parametrize("asked", [ChatRequest(()), ChatRequest((), tools=TOOLS, tool_choice="none")])
def test_nothing_is_called_where_no_tool_may_be(asked):
    assert with_bare_call(Completion(CALL), asked) == Completion(CALL)
