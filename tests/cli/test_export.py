import json
import re
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from support.places import ROOT

from thoughtdag import Graph, export, given, read_reply, read_traces
from thoughtdag.graph import Edge, Node, Task

EXAMPLE = ROOT / "examples" / "traces.jsonl"
SCHEMA = ROOT / "docs" / "export.schema.json"
HOSTILE = '"]; click n1 call x() <img src=x onerror=y> `a` %%{init}%% \\N &lt; \x1b'
PLAN = Graph(
    [
        Node("a b", Task(HOSTILE, "step", "done", {"owner": "ops"})),
        Node('"', Task("B", "gate", "", {}), (Edge("a b", HOSTILE),)),
    ]
)


def outlines(cli, source):
    keys = ("id", "problem_id", "nodes", "edges", "closeness", "unused", "answer", "gold", "refuted")
    return [[trace[key] for key in keys] for trace in cli("audit", source, "--json").json["traces"]]


@pytest.mark.parametrize("to", ["json", "dag-math", "diagram"])
def test_a_file_of_many_reads_back(cli, to):
    ran = cli("export", EXAMPLE, "--to", to, "-o", "out")
    assert (ran.status, ran.out, outlines(cli, "out")) == (0, "", outlines(cli, EXAMPLE))
    assert "1 trace could be read only in part" in ran.err


def test_our_json_is_lossless():
    Path("out.json").write_text(export(EXAMPLE))
    assert list(read_traces("out.json")) == list(read_traces(EXAMPLE))


def test_a_run_exports_its_steps_or_its_calls(cli, server):
    server.script("3 * 4 = 14\nThe answer is 14.")
    run = cli("solve", "What is 3 * 4?", "--json").json["run"]
    cli("export", run, "-o", "run.json")
    assert outlines(cli, "run.json") == outlines(cli, run)
    assert "step 1 · replaced · refuted" in cli("export", run, "--to", "mermaid").out
    assert "work_out" in cli("export", "run.json", "--to", "graphviz", "--calls").out
    assert cli("export", "run.json", "--json").json == json.loads(Path("run.json").read_text())


@pytest.mark.parametrize("to", ["json", "dag-math", "diagram"])
def test_a_run_without_a_trace_exports_its_calls(cli, to):
    run = given(2).map(str).run(model=str).run
    cli("export", run, "--to", to, "-o", "out")
    (trace,) = cli("audit", "out", "--json").json["traces"]
    assert (trace["nodes"], trace["edges"], trace["well_formed"]) == (2, 1, True)


def test_the_published_schema_is_current_and_fits(cli, server):
    schema = cli("export", "--schema").json
    assert schema == json.loads(SCHEMA.read_text()), "run: thoughtdag export --schema > docs/export.schema.json"
    server.script("3 * 4 = 14\nThe answer is 14.")
    diagram = read_reply("@node id=1 role=proposer @node id=2 role=critic @edge src=1 dst=2 kind=critique")
    validator = jsonschema.Draft202012Validator(schema)
    for source in (EXAMPLE, PLAN, diagram, cli("solve", "x", "--json").json["run"]):
        validator.validate(json.loads(export(source)))
    assert not validator.is_valid(json.loads(export(PLAN).replace('"label"', '"title"')))


def test_text_stays_text_in_mermaid():
    lines = export(PLAN, "mermaid").splitlines()
    text = r'(?:[^"<>`%\\\x1b]|<br/>)+'
    assert re.fullmatch(rf'  n1\["{text}"\]:::good', lines[1])
    assert re.fullmatch(rf'  n1 -->\|"{text}"\| n2', lines[3])


def test_text_stays_text_in_graphviz():
    bare = re.sub(r'"(?:[^"\\]|\\.)*"', "Q", export(PLAN, "graphviz")).splitlines()
    assert bare[2:] == ["  Q [label=Q, fillcolor=Q];", "  Q [label=Q];", "  Q -> Q [label=Q];", "}"]


def test_text_stays_text_in_graphml():
    root = ElementTree.fromstring(export(PLAN, "graphml"))
    (edge,) = root.findall(".//{*}edge")
    assert (edge.get("source"), edge.get("target"), edge[0].text) == ("a b", '"', HOSTILE.replace("\x1b", "\ufffd"))
    ids = [node.get("id") for node in ElementTree.fromstring(export(EXAMPLE, "graphml")).findall(".//{*}node")]
    assert len(set(ids)) == len(ids) == 21


def test_one_trace_of_many_as_one_json_document(cli):
    document = cli("export", EXAMPLE, "--id", "jars/3", "--to", "mermaid", "--json").json
    assert document["text"].count("-->") == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([EXAMPLE, "--to", "png"], "The formats are"),
        ([EXAMPLE, "--id", "none"], "no trace with the id"),
        ([EXAMPLE, "--calls"], "is not a run"),
        (["-", "--to", "mermaid"], "stdin, line 1: The JSON stops"),
    ],
)
def test_a_failure_leaves_the_output_alone(cli, arguments, cause):
    Path("out").write_text("kept")
    ran = cli("export", *arguments, "-o", "out", stdin=b'{"a": ')
    assert (ran.status, cause in ran.err, Path("out").read_text()) == (2, True, "kept")


def test_a_plan_and_a_process_are_exported_as_their_tasks(cli):
    cli("plan", "init", "--goal", "Ship")
    cli("plan", "add", "build", "--description", "Build it")
    cli("plan", "add", "test", "--description", "Test it", "--depends-on", "build")
    nodes = cli("export", "aot-state.md", "--to", "json").json["nodes"]
    assert {node["id"]: node["state"] for node in nodes}.items() >= {"build": "ready", "test": "blocked"}.items()
    assert "not reasoning" in cli("export", "aot-state.md", "--to", "dag-math").err

    Path("a.lagom.md").write_text("```lagom.step\nid: ask\n```\n```lagom.step\nid: file\n```\n")
    assert "-->" in cli("export", "a.lagom.md", "--to", "mermaid").out
    run = cli("process", "run", "a.lagom.md", "--json").json["run"]
    assert [node["state"] for node in cli("export", run, "--to", "json").json["nodes"]] == ["waiting", "pending"]


def test_an_export_to_a_table_names_the_command_that_writes_one(cli):
    assert "audit --table FILE.csv" in cli("export", ROOT / "examples" / "traces.jsonl", "--to", "csv").err
