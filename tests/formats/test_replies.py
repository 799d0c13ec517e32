import json

import pytest

from thoughtdag.analysis.formats import read_reply
from thoughtdag.analysis.formats.plain import read_text

STEPS = [
    {"step_id": 1, "edge": "Given.", "direct_dependent_steps": None, "node": "There are 4 rows."},
    {"step_id": 2, "edge": "By Step 1.", "direct_dependent_steps": [1], "node": "4 * 6 = 24"},
    {"step_id": 5, "edge": "By Step 2.", "direct_dependent_steps": [2], "node": "The final answer is 24."},
]
REPLY = json.dumps({"steps": STEPS})


def outline(trace):
    return [(node.id, node.content.justification, node.content.text, node.parents) for node in trace.graph]


def codes(trace):
    return [finding.code for finding in trace.findings]


@pytest.mark.parametrize(
    "reply",
    [
        REPLY.replace('"node"', '"text"').replace('"edge"', '"thinking"'),
        REPLY.replace('"node"', '"Node"').replace('"edge"', '"Edge"').replace("direct_dependent_steps", "Parents"),
        f"Here is \\frac{{1}}{{2}} of it:\n```json\n{json.dumps({'steps': STEPS}, indent=2)}\n```\nSo \\boxed{{24}}.",
        f'<think>Perhaps {{"steps": [{{"step_id": 9}}]}}</think>{REPLY}',
        f'The format is {{"steps": []}}, so: {REPLY}',
        json.dumps(STEPS),
        REPLY.replace("null", "[]"),
    ],
)
def test_spellings_and_wrappings(reply):
    trace = read_reply(reply)
    assert (outline(trace), trace.answer, trace.findings) == (outline(read_reply(REPLY)), "24", ())


def test_ids_as_text():
    trace = read_reply(REPLY.replace("[1]", '["Step 1"]').replace(": 5,", ': "5",'))
    assert (outline(trace), codes(trace), trace.well_formed) == (outline(read_reply(REPLY)), ["id-as-text"], True)


@pytest.mark.parametrize("latex", [r"\{1\}", r"\boxed{2}", r"\frac12", r"2 \times 3", r"\right)", r"1 \neq 2"])
def test_single_backslashes_are_recovered_with_a_warning(latex):
    trace = read_reply(REPLY.replace("4 * 6 = 24", latex))
    assert (trace.graph["2"].content.text, codes(trace), trace.well_formed) == (latex, ["latex-recovered"], True)


def test_proper_json_is_left_alone():
    text = "\\frac{1}{2}\nu = 3\ne^x\to"
    trace = read_reply(REPLY.replace('"4 * 6 = 24"', json.dumps(text)))
    assert (trace.graph["2"].content.text, trace.findings) == (text, ())


def test_a_cut_off_reply_keeps_its_whole_steps():
    trace = read_reply(REPLY[:-30])
    assert (list(trace.steps()), codes(trace), trace.well_formed) == (["1", "2"], ["cut-off"], False)


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("[1]", "[2]", "bad-parent"),
        ("[1]", "[5]", "bad-parent"),
        ("[1]", "[true]", "bad-parent"),
        (": 5,", ": 2,", "bad-id"),
        (": 5,", ": 0,", "bad-id"),
        (": 5,", ": 2.5,", "bad-id"),
        ("}]}", "}, 7]}", "bad-step"),
        (', "node": "4 * 6 = 24"', "", "bad-step"),
        ("}]}", "},]}", "bad-json"),
    ],
)
def test_breaches(old, new, code):
    trace = read_reply(REPLY.replace(old, new))
    assert (codes(trace), trace.well_formed) == ([code], False)


def test_a_finding_has_the_line_of_its_step():
    reply = "<think>\n\n</think>\n" + REPLY.replace("[2]", "[7]").replace("}, ", "},\n")
    assert [(found.node, found.line, found.text) for found in read_reply(reply).findings] == [("5", 6, "[7]")]


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("So:\n1. a\n\nb\n2) c", ["So:\na\n\nb", "c"]),
        ("**Step 1:** a\n1. x\n2. y\n### Step 2: b", ["a\n1. x\n2. y", "b"]),
        ("a\nb\n\nc", ["a\nb", "c"]),
        ("a\r\nb", ["a", "b"]),
        ("a $$1 +\n\n2$$\nb", ["a $$1 +\n\n2$$", "b"]),
        ("\\[\n1. \n2. \n\\]\nb", ["\\[\n1. \n2. \n\\]", "b"]),
        ("\\begin{align*}\nx\\\\\ny\n\\end{align*}\nb", ["\\begin{align*}\nx\\\\\ny\n\\end{align*}", "b"]),
        ("$x\n+ 1$\nb", ["$x\n+ 1$", "b"]),
        ("It is $5\nand 2*3=$<<2*3=6>>6\nor $7", ["It is $5", "and 2*3=$<<2*3=6>>6", "or $7"]),
        ("2 + 3\n= 5\nb", ["2 + 3\n= 5", "b"]),
        ("\\[ never closed\nb", ["\\[ never closed", "b"]),
    ],
)
def test_a_text_is_split_into_steps(text, steps):
    assert [step.text for step in read_text(text).steps().values()] == steps
