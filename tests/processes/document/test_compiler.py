import json
import re
from pathlib import Path

import pytest
from support.documents import block, compiled, condition, flow, gate, rule, saved, step
from support.places import ROOT, shared

from thoughtdag import InputError, processes
from thoughtdag.processes.document.compiler import is_process
from thoughtdag.processes.graphs import process_graph


def edges(*blocks):
    arrows = {"sequential": "->", "parallel": "=>", "join": ">>", "conditional": "?"}
    return {
        " ".join(filter(None, [edge.source, arrows[edge.type], edge.target, edge.condition]))
        for edge in compiled(*blocks).edges
    }


def test_onboarding_compiles_to_its_published_graph(cli):
    ran = cli("process", "compile", shared("cases/onboarding.lagom.md"), "--json")
    assert ran.json == json.loads(shared("cases/onboarding.dag.json").read_text())
    assert cli("process", "compile", shared("cases/onboarding.dag.json"), "--json").json == ran.json


def test_branches_run_in_order_and_join():
    found = edges(condition("c", "x", ["a", "b"], "e"), step("a"), step("b"), step("e"), step("z"))
    assert found == {"c ? a x", "a -> b", "c ? e !(x)", "b >> z", "e >> z"}


def test_a_missing_branch_leads_to_what_follows_also_from_inside_a_flow():
    found = edges(flow("f", "c", "b"), condition("c", "x", "a"), step("a"), step("b"), step("z"))
    assert found == {"f => c", "f => b", "c ? a x", "c ? z !(x)", "a >> z", "b >> z"}


def test_a_decision_has_an_edge_for_each_option():
    found = edges(block("decision", "d", options={"yes": "a", "sure": "a", "no": None}), step("a"), step("z"))
    assert found == {'d ? a steps["d"] == "yes"', 'd ? a steps["d"] == "sure"', 'd ? z steps["d"] == "no"', "a >> z"}


@pytest.mark.parametrize(
    ("targets", "expected"),
    [
        ("a", {"s -> f", "f => g", "g -> a", "f => b", "a >> z", "b >> z"}),
        ("f", {"s -> g", "g => a", "g => b", "a >> z", "b >> z"}),
        (["a", "b"], {"s -> g", "g -> f", "f => a", "f => b", "a >> z", "b >> z"}),
        (["z", "b"], {"s -> g", "g -> f", "f => a", "f => b", "a >> z", "b >> z"}),
        ("z", {"s -> f", "f => a", "f => b", "a >> g", "b >> g", "g -> z"}),
        (None, {"s -> f", "f => a", "f => b", "a >> z", "b >> z", "z -> g"}),
    ],
)
def test_a_gate_goes_before_what_it_applies_to(targets, expected):
    assert (
        edges(step("s"), flow("f", "a", "b"), step("a"), step("b"), step("z"), gate("g", appliesTo=targets)) == expected
    )


def test_guards_keep_their_order_and_may_guard_each_other():
    guards = [gate("g", appliesTo="a"), gate("h", appliesTo="a"), rule("r", "x", appliesTo="h")]
    assert edges(step("a"), *guards) == {"g -> r", "r -> h", "h -> a"}


def test_policies_appear_as_written_and_absent_fields_do_not():
    retry = {"maxAttempts": 3, "firstRetryInterval": "500ms", "backoffCoefficient": 1.5}
    approval = {"timeout": "1h30m", "escalateTo": "head", "onReject": "revise", "maxRevisions": 0}
    process = compiled(
        block("step", None, title="Écrire it, now!", retry=retry, timeout="5m", foreignField=1),
        gate("g", approvers=["lead"], **approval),
        step("own", requiresApproval=True),
        block("agent_action", "ignored"),
        block("skill", "kept", text="Be brief."),
    )
    assert process.to_json()["nodes"] == [
        {"id": "écrire-it-now", "elementType": "step", "label": "Écrire it, now!", "retry": retry, "timeout": "5m"},
        {"id": "g", "elementType": "approval_gate", "approval": approval},
        {"id": "own", "elementType": "step", "approval": {}},
    ]
    assert process.guidance_for("own") == ["Be brief."]


def test_json_gives_the_same_graph_and_errors_with_lines():
    elements = [{"type": "condition", "id": "c", "expression": "x", "thenBranch": "a"}, {"type": "step", "id": "a"}]
    document = {"kind": "LagomDocument", "sections": [{"title": "None"}, *({"elements": [e]} for e in elements)]}
    text = json.dumps(document, indent=1)
    assert processes.compile_text(text).to_json() == compiled(condition("c", "x", "a"), step("a")).to_json()
    with pytest.raises(InputError, match=r"line 19: unknown type stpe. Did you mean step\?"):
        processes.compile_text(text.replace('"step"', '"stpe"'))


@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        ([step("a"), block("stepp", "b")], "line 5: unknown type lagom.stepp. Did you mean lagom.step?"),
        ([step("a"), step("a")], "line 6: duplicate id 'a': line 1"),
        ([condition("c", "x", "paay"), step("pay")], "line 4: unknown target 'paay': no element has that id. Did you"),
        ([step("a"), step("b"), condition("c", "x", "a")], "line 12: there is a cycle: a -> b -> c -> a."),
        ([flow("f", "g"), flow("g", "f")], "there is a cycle: g -> f -> g"),
        ([gate("g", appliesTo="g")], "line 1: there is a cycle: g -> g"),
        ([flow("f", "a"), flow("g", "a"), step("a")], "line 8: a has two owners, f and g"),
        ([condition("c", "x", "g"), gate("g", appliesTo="z"), step("z")], "line 10: g has two owners"),
        ([gate("g", onReject="revise"), step("a")], "line 3: g has onReject: revise, but no step directly before"),
        ([step("a", requireApproval=True)], "line 3: this step has no field requireApproval. Did you mean requiresA"),
        ([step("a", appliesTo="b")], "line 3: this step has no field appliesTo"),
        ([step("a", timeout=30)], "line 3: timeout: '30' is not a duration"),
        ([step("a", retry={"maxAttempts": 0})], "line 3: maxAttempts: expected a number of at least 1"),
        ([step("a", run="echo hi")], "line 3: run: expected a list"),
        ([step("a", run=["true"], tool="t")], "one of tool, run and prompt"),
        ([step("a", run=["echo", "{{a +}}"])], "line 3: run: `a +` is not a CEL expression"),
        ([rule("r", "x > 50k")], "line 3: expression: `x > 50k` is not a CEL expression"),
        ([step("look"), rule("r", 'steps["loko"].ok')], "line 5: unknown target 'loko'"),
        ([gate("g", onReject="revize")], "Did you mean revise?"),
        (["---\na: 1\n---\n```lagom.step\nid: a\ntitle: b: c\n```"], "line 6: this is not YAML"),
        (["```lagom.step\nid: a\nid: b\n```"], "line 3: id is given twice"),
        (["```lagom.step\nid: a\nrun: [echo, {{x}}]\n```"], "line 3: a key must be text. A value that starts with {{"),
        (["```lagom.step\nid: !!python/name:os.getcwd a\n```"], "line 2: the YAML tag"),
        (["```lagom.step\nowner: x\n```"], "line 1: this step needs an id, or a title"),
        ([step("a"), "```sh\nls\n\n", gate("g")], "line 8: this block would be lost, because the fence before"),
        ([step("a"), "<details>\n", gate("g")], "line 6: this block would be lost, because no empty line"),
        (["# Only prose"], "has no process elements"),
        (['{"nodes": [{"id": "a",\n"elementType": }]}'], "line 2: this is not JSON"),
        (
            ['{"nodes": [{"id": "a", "elementType": "step"}], "edges": [{"from": "a", "to": "a", "type": "join"}]}'],
            "there is a cycle: a -> a",
        ),
    ],
)
def test_a_fault_is_refused_with_its_line(blocks, message):
    with pytest.raises(InputError, match=re.escape(message)):
        compiled(*blocks)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
MERGE_BOMB = "a0: &a0 {x: 1}\n" + "".join(f"a{n}: &a{n} {{<<: [{f'*a{n - 1}, ' * 9}]}}\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"```lagom.step\nid: a\n{BOMB}```", "aliases make this block too large"),
        (f"```lagom.step\nid: a\n{MERGE_BOMB}```", "aliases make this block too large"),
        (f"---\n{BOMB}---\n{step('a')}", "aliases make this block too large"),
        ("```lagom.step\nid: a\nx: &x [*x]\n```", "nested too deeply"),
        (f"```lagom.step\nx: {'[' * 50_000}\n```", "nested too deeply"),
        ('{"nodes": ' + "[" * 50_000, "nested too deeply"),
        (step("a", title="x" * 300_000), "too large"),
        (step("a") * 20_001, "20,000 elements"),
        ("x" * 4_000_001, "4 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_bombs_and_oversized_documents_are_refused(cli, text, message):
    ran = cli("process", "compile", saved(text))
    assert ran.status == 2
    assert message in ran.err


def test_a_modest_alias_is_fine():
    process = compiled("```lagom.step\nid: a\ntool: t\ninputMap: {x: &v [1, true, '2'], y: *v}\n```")
    assert process.nodes["a"].work.inputs == {"x": [1, True, "2"], "y": [1, True, "2"]}


def test_nesting_has_no_limit():
    flows = [flow(f"f{n}", f"f{n + 1}") for n in range(3000)]
    assert len(compiled(*flows, step("f3000"), step("z")).edges) == 3001


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_document_as_other_editors_save_it(encoding):
    clean = ROOT / "examples/refund.lagom.md"
    text = "\n" + clean.read_text().replace("```lagom.step", "``` Lagom.Step").replace("appliesTo", "applies_to")
    Path("saved.md").write_text(text, encoding=encoding, newline="\r\n")
    assert processes.compile("saved.md").to_json() == processes.compile(clean).to_json()
    assert processes.compile("saved.md").front_matter["owner"] == "customer-support"
    assert is_process("saved.md")


def test_an_example_inside_another_fence_is_not_an_element():
    assert list(compiled(f"````markdown\n{step('shown')}````\n<!--\n{step('hidden')}-->\n", step("real")).nodes) == [
        "real"
    ]


def test_other_files_are_not_processes():
    assert not any(map(is_process, [ROOT / "pyproject.toml", ROOT, "absent.lagom.md"]))


def test_a_document_as_a_graph_of_tasks():
    graph = process_graph(compiled(condition("c", "x", "a"), step("a", title="A"), gate("g", appliesTo="c")))
    assert list(graph.edges()) == [("g", "c", "sequential"), ("c", "a", "conditional: x")]
    assert (graph["a"].content.label, graph["c"].content.facts) == ("A", {"expression": "x"})


def test_a_slug_is_the_same_however_its_accents_are_encoded():
    assert list(compiled(step(None, title="Cafe\u0301 order")).nodes) == ["caf\u00e9-order"]


@pytest.mark.parametrize("key", ["reviewers", "approved_by", "who"])
def test_a_gate_whose_people_stand_under_another_name_is_refused(cli, key):
    step = "```lagom.step\nid: pay\ntool: pay\n```\n"
    Path("p.lagom.md").write_text(f"{step}```lagom.approval_gate\nid: gate\nappliesTo: pay\n{key}: [lead]\n```\n")
    assert f"no field {key}" in cli("process", "compile", "p.lagom.md").err
