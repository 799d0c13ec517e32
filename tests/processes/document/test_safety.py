"""A gate never vanishes, a template is never taken for a name, and what is passed on keeps its spelling."""

import contextlib
import json
import re
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st
from support.documents import block, compiled, condition, evidence, gate, rule, saved, step, work

from thoughtdag import InputError, Refused, processes
from thoughtdag.processes.numbers import JSON_NUMBER, as_written, json_or_text

BODY = "id: g\napprovers: [lead]\n"
GATE = f"```lagom.approval_gate\n{BODY}```\n"


def tagged(tag):
    return f"```{tag}\n{BODY}```\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (textwrap.indent(GATE, "    "), "its fence is indented"),
        (textwrap.indent(GATE, "\t"), "its fence is indented"),
        (textwrap.indent(GATE, "\u00a0"), "its fence is indented"),
        (textwrap.indent(GATE.replace("```", "~~~"), "        "), "its fence is indented"),
        (textwrap.indent(GATE, ">     "), "Markdown sees no fence"),
        (textwrap.indent(GATE, "> " * 30), "Markdown sees no fence"),
        ("\u200b" + GATE, "Markdown sees no fence"),
        *[
            (tagged(tag), "its tag is")
            for tag in (
                "yaml lagom.approval_gate",
                "yaml:lagom.approval_gate",
                "lagon.approval_gate",
                "logam.approval_gate",
                "lgaom.approval-gate",
                "lagom_approval_gate",
                "{.lagom.approval_gate}",
                "approval_gate",
                "yaml approval_gate",
                "\u200blagom.approval_gate",
                "ｌａｇｏｍ.approval_gate",
                "lаgom.aproval_gate",
            )
        ],
        (GATE.replace("```", "``"), "a fence is three backticks"),
        (GATE.replace("```", "'''"), "a fence is three backticks"),
        (GATE.replace("```", "´´´"), "a fence is three backticks"),
        ("```lagom.approval_gate id: g```\n", "a fence is three backticks"),
        ("Then: " + GATE, "its fence does not start the line"),
        (tagged("yaml"), "it has an element's fields"),
        (tagged(""), "it has an element's fields"),
        ("```\nlagom.approval_gate\nid: g\n```\n", "it has an element's fields"),
        ("```yaml\ntype: approval_gate\nname: g\n```\n", "it has an element's fields"),
        (BODY, "it has an element's fields"),
        ("```lagom.approval_gate approvers: [lead]\nid: g\n```\n", "beside the tag"),
    ],
)
def test_what_looks_like_an_element_is_refused_with_its_line(text, cause):
    with pytest.raises(InputError, match=f"line 5: .*{re.escape(cause)}"):
        compiled(step("a"), text, "\n", step("pay"))


@pytest.mark.parametrize("opening", ["````text\n", "~~~\n", "<!-- a note\n", "<pre>\n", "Some prose\n    "])
def test_a_gate_is_not_swallowed_by_what_stands_before_it(opening):
    with pytest.raises(InputError, match="line 6: this block would be lost"):
        compiled(step("pay"), opening, GATE)


@pytest.mark.parametrize(
    "prose",
    [
        "A gate is a ```lagom.approval_gate``` block, or `lagom.approval_gate` for short.",
        "`lagom.step` blocks follow.",
        '```sh title="expense.lagom.md"\nthoughtdag process run expense.lagom.md\n```',
        "```yaml\nid: build\nrun: make\nshell: bash\n```",
        "```flow\nst=>start: Start\n```",
        "```logo\nforward 10\n```",
        f"~~~markdown\n{textwrap.indent(GATE, '    ')}~~~",
        "    an indented example",
    ],
)
def test_other_markdown_is_let_be(prose):
    assert list(compiled(prose, "\n\n", step("a")).nodes) == ["a"]


@pytest.mark.parametrize("text", [textwrap.indent(GATE, "> "), "1. First\n\n" + textwrap.indent(GATE, "    ")])
def test_a_gate_in_a_quotation_or_a_list_is_a_gate(text):
    assert list(compiled(text, "\n", step("pay")).nodes) == ["g", "pay"]


SLIPS = ["", " ", "    ", "\t", "\n", "`", "```", "~~~", ">", "- ", "#", "<b>", "yaml ", "\\", "x", "\r", "\u200b"]


@settings(max_examples=400)
@given(st.integers(0, len(GATE)), st.integers(0, 3), st.sampled_from(SLIPS))
def test_no_slip_of_the_hand_loses_a_gate(at, cut, slip):
    with contextlib.suppress(InputError):
        process = compiled(step("a"), GATE[:at], slip, GATE[at + cut :], "\n", step("pay"))
        assert [node.type for node in process.nodes.values()] == ["step", "approval_gate", "step"]


@pytest.mark.parametrize(
    "section",
    [
        {"Elements": [{"type": "approval_gate", "id": "g"}]},
        {"type": "lagom.approval_gate", "id": "g"},
        {"elements": [{"type": "step", "id": "a", "children": [{"type": "approval_gate", "id": "g"}]}]},
    ],
)
def test_a_misplaced_gate_in_json_is_refused(section):
    paying = {"elements": [{"type": "step", "id": "pay", "tool": "t", "inputMap": {"x": {"type": "step"}}}]}
    assert list(processes.compile_text(json.dumps({"kind": "LagomDocument", "sections": [paying]})).nodes) == ["pay"]
    with pytest.raises(InputError, match="this approval_gate would be lost"):
        processes.compile_text(json.dumps({"kind": "LagomDocument", "sections": [section, paying]}))


def test_templates_name_approvers_owners_and_escalation_and_fill_what_is_shown(desk):
    desk.options["tools"]["find"] = lambda: {"manager": "lead", "heads": ["head", "deputy"]}
    policy = {"approvers": ["{{steps.find.manager}}"], "escalateTo": "{{steps.find.heads}}", "timeout": "1h"}
    blocks = (
        "---\ntitle: Claim of {{who}}\n---\n",
        step("find", tool="find"),
        step("ask", owner="{{who}}"),
        gate("g", title="Pay {{who}}?", description="Asked of {{steps.find.manager}}", **policy),
        work("pay"),
    )
    assert desk.run(*blocks, variables={"who": "clerk"}).requests[0].who == ("clerk",)
    with pytest.raises(Refused, match=r"lead may not answer ask\. It is for clerk"):
        desk.answer("complete", "ask")
    (request,) = desk.then("complete", "ask", "Clerk").requests
    assert (request.who, request.process, request.title) == (("lead",), "Claim of clerk", "Pay clerk?")
    assert request.notes == {"description": "Asked of lead"}
    with pytest.raises(Refused, match="is a template"):
        desk.answer("approve", "g", "{{steps.find.manager}}")
    desk.pass_hours(1)
    assert desk.resume().requests[0].who == ("head", "deputy")
    assert (desk.then("approve", "g", "deputy").status, desk.calls) == ("completed", ["pay"])


@pytest.mark.parametrize("nobody", [None, "", " ", [], [""], {"name": "lead"}, False])
@pytest.mark.parametrize("own", [False, True])
def test_a_template_that_names_nobody_opens_the_gate_to_nobody(desk, nobody, own):
    policy = {"approvers": "{{boss}}"}
    blocks = [work("g", approval=policy)] if own else [gate("g", **policy), work("pay")]
    assert "{{boss}} must name somebody" in desk.run(*blocks, variables={"boss": nobody}).error
    with pytest.raises(Refused):
        desk.answer("approve", "g")
    assert (desk.resume(retry=True).status, desk.calls) == ("failed", [])


def test_a_gate_that_lacked_a_variable_still_waits_once_it_has_it(desk, caplog):
    assert desk.run(gate("g", title="Pay {{amount}}"), work("pay")).status == "failed"
    assert "g reads amount, which is not defined" in caplog.text
    assert (desk.resume(retry=True, variables={"amount": 5}).requests[0].title, desk.calls) == ("Pay 5", [])


def test_a_name_that_was_filled_in_is_not_filled_in_again(desk):
    desk.run(gate("g", approvers="{{boss}}"), variables={"boss": "{{me}}", "me": "clerk"})
    with pytest.raises(Refused, match="clerk may not"):
        desk.answer("approve", "g", "clerk")


@pytest.mark.parametrize(
    "element",
    [
        step("{{x}}"),
        step("a", tool="{{x}}"),
        step("a", tool="t", inputMap={"deep": [{"{{x}}": 1}]}),
        step("a", prompt="p", strategy="{{x}}"),
        step("a", timeout="{{x}}"),
        step("a", retry={"maxAttempts": "{{x}}"}),
        step("a", requiresApproval="{{x}}"),
        step("a", output=["{{x}}"]),
        rule("a", 'name == "{{x}}"'),
        block("decision", "a", options=["{{x}}"]),
        block("decision", "a", options={"{{x}}": None}),
        evidence("a", ["{{x}}"]),
        evidence("a", {"n": {"type": "number", "max": "{{x}}"}}),
        gate("a", appliesTo="{{x}}"),
        gate("a", sendBackTo="{{x}}"),
        gate("a", onReject="{{x}}"),
        gate("a", approvers="{{x}"),
        gate("a", approvers="{x}"),
        gate("a", approvers="{{steps.later}}"),
        gate("a", escalateTo="{{steps.absent}}"),
    ],
)
def test_a_template_that_cannot_work_is_refused(element):
    with pytest.raises(InputError, match=r"line \d"):
        compiled(element, step("later"))


def test_the_notify_command_takes_no_template(desk):
    with pytest.raises(InputError, match="--notify takes no"):
        desk.run(gate("g"), notify="mail {{approvers}}")


NOTE = [sys.executable, "-Sc", "import sys; open('got', 'w').write('|'.join(sys.argv[1:]))"]


@pytest.mark.parametrize("text", ["3.10", "1234e56", "19.90", "1E5", "-0", "0.1234567890123456789012", "1e999", "007"])
def test_a_number_reaches_the_next_command_as_it_was_spelled(cli, text):
    holes = ["{{y}}", "{{steps.a}}", "v{{steps.a}}", "{{true ? y : 1}}", '{{"v" + string(y)}}']
    file = saved(step("a", run=[sys.executable, "-Sc", f"print({text!r})"]), gate("g"), step("b", run=NOTE + holes))
    cli("process", "run", file, "--var", f"y={text}", "--run-id", "r")
    cli("process", "approve", "r", "g", "--by", "lead")
    assert cli("process", "resume", "r").status == 0
    assert Path("got").read_text().split("|") == [text, text, f"v{text}", text, f"v{text}"]


def test_spelling_survives_nesting_answers_and_tools_and_the_number_still_counts(cli):
    Path("tools.py").write_text(
        "def pay(amount, label: str, fixed, code):\n    return [amount, amount * 2, label, f'{fixed}', code]\n"
    )
    paying = "```lagom.step\nid: t\ntool: pay\ntimeout: 1m\n"
    paying += 'inputMap: {amount: "{{steps.e.cost}}", label: "{{y.n[0]}}", fixed: 3.10, code: 01234}\n```\n'
    last = step("b", run=[*NOTE, "{{steps.t}}", "{{y}}"])
    file = saved(evidence("e", ["cost"]), rule("r", "steps.e.cost == 19.9 && y.n[0] < 2"), paying, last)
    cli("process", "run", file, "--var", 'y={"n": [1.50]}', "--run-id", "r", "--tools", "tools.py")
    cli("process", "complete", "r", "e", "--by", "x", "--output", '{"cost": 19.90}')
    assert cli("process", "resume", "r").status == 0
    assert Path("got").read_text() == '[19.90, 39.8, "1.50", "3.10", "01234"]|{"n": [1.50]}'
    assert '"cost": 19.90' in cli("process", "status", "r", "--json").out
    assert '{"cost": 19.90}' in cli("process", "history", "r").out


def test_a_json_documents_arguments_keep_their_spelling():
    dag = '{"nodes": [{"id": "a", "elementType": "step", "run": ["echo", 3.10, 1234e56]}]}'
    assert processes.compile_text(dag).nodes["a"].work.arguments == ("echo", "3.10", "1234e56")


@given(st.from_regex(JSON_NUMBER, fullmatch=True))
def test_any_number_is_written_as_it_was_read(text):
    assert as_written(json_or_text(text)) == text
    assert as_written(json_or_text(f'{{"n": [{text}]}}')) == f'{{"n": [{text}]}}'


def test_yaml_is_read_as_version_1_2():
    text = "```lagom.step\nid: a\ntool: t\ninputMap: {a: no, b: 1e3, c: 1:30, d: http://x/?y=1, e: 0x10, f: ~}\n```"
    assert compiled(text).nodes["a"].work.inputs == {
        **{"a": "no", "b": 1000, "c": "1:30", "d": "http://x/?y=1", "e": 16, "f": None}
    }


def test_arguments_need_no_more_quotes_than_in_a_shell():
    process = compiled('```lagom.step\nid: a\nrun: [x, host:, :old,\n\ta?=b]\nretry: {"maxAttempts":2}\n```')
    assert process.nodes["a"].work.arguments == ("x", "host:", ":old", "a?=b")


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"[]{}:,-?&*!|>'\"#%\n\t\0 a1", "\\U", "FFFFFFFF", "<<", "\n  ", "type", "file"])))
def test_any_block_is_read_or_refused(pieces):
    for field in ("step\ntool: t\ninputMap", "step\noutput", "evidence\nrequires", "approval_gate\nescalateTo"):
        with contextlib.suppress(InputError):
            assert "a" in compiled(f"```lagom.{field}: {''.join(pieces)}\nid: a\n```").nodes


def test_history_hides_only_a_gates_output(cli):
    file = saved(condition("c", "true", "s"), step("s"), gate("g"))
    cli("process", "run", file, "--run-id", "r")
    cli("process", "complete", "r", "s", "--by", "x", "--output", '{"by": "post", "comment": "sent"}')
    cli("process", "resume", "r")
    cli("process", "approve", "r", "g", "--by", "lead", "--comment", "Fine.")
    cli("process", "resume", "r")
    shown = cli("process", "history", "r").out
    assert (shown.count('"by": "post"'), shown.count("Fine.")) == (2, 1)
