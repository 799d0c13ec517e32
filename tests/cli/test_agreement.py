"""What every command does alike."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from support.places import ROOT
from support.surface import commands, flags

COMMANDS = dict(commands())
LEAVES = [path for path, command in COMMANDS.items() if not hasattr(command, "list_commands")]
REFUND = "examples/refund.lagom.md --tools examples/refund_tools.py --var order=A-1001 --var amount=900 --run-id r"
COLOUR = r"\x1b\[(?:\d+;)*[349]\d[;m]"
TOUR = [
    "solve 'A crate holds 4 rows of 6 jars. How many are there?'",
    "audit examples/traces.jsonl",
    "eval examples/problems.csv --strategy cot,checked,dag-math",
    "runs",
    "plan init --goal Ship",
    "plan add a --description 'Write the pages, and read them through once more before they go out'",
    "plan show",
    f"process run {REFUND}",
    "process history r",
]


@pytest.fixture
def examples(server):
    server.script("4 * 6 = 26\nThe answer is 26.")
    shutil.copytree(ROOT / "examples", "examples")


@pytest.mark.parametrize("path", COMMANDS)
@pytest.mark.parametrize("columns", [60, 100])
def test_help_fits_and_leaves_nothing_out(cli, monkeypatch, path, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    ran = cli(*path.split()[1:], "--help")
    *lines, example = ran.out.splitlines()
    assert (ran.status, example.strip().startswith(f"Example: {path}")) == (0, True)
    assert [line for line in lines if len(line) > columns or "None" in line] == []
    # Click ends the first line with a space when the usage goes on below it.
    assert [line for line in lines[1:] if line.endswith(" ")] == []
    assert [word for word in flags(COMMANDS[path]) if word not in "/*" and word.rstrip("=") not in ran.out] == []


@pytest.mark.parametrize("group", [[], ["plan"], ["process"]])
def test_no_summary_is_cut_short(cli, monkeypatch, group):
    monkeypatch.setenv("COLUMNS", "80")
    assert "..." not in cli(*group, "--help").out.partition("Commands:")[2]


@pytest.mark.parametrize("path", LEAVES)
def test_each_example_is_a_valid_command(path):
    arguments = shlex.split(COMMANDS[path].epilog.removeprefix(f"\b\nExample: {path}"))
    assert COMMANDS[path].make_context(path, arguments).args == []


@pytest.mark.parametrize("path", COMMANDS)
def test_a_usage_error_is_one_message(cli, path):
    ran = cli(*path.split()[1:], "--nonsense")
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert f"`{path} --help`" in ran.err
    ran = cli(*path.split()[1:], "--json", "--nonsense")
    assert (ran.status, ran.err, ran.json["success"]) == (2, "", False)


@pytest.mark.parametrize("path", ["plan", "process"])
def test_a_group_alone_shows_its_help(cli, path):
    assert cli(path) == cli(path, "--help")


def test_commands_share_their_flags():
    taken = {path: set(flags(COMMANDS[path])) for path in LEAVES}
    assert [path for path in taken if "--json=" not in taken[path]] == ["thoughtdag mcp"]
    limits = {"--concurrency=", "--seed=", "--max-requests=", "--max-tokens=", "--offline=", "--store="}
    assert [path for path in taken if {"--model=", "--critic="} & taken[path] and not limits <= taken[path]] == []
    assert [path for path in taken if "--format=" in taken[path] and "--field=" not in taken[path]] == []


@pytest.mark.parametrize("columns", [40, 100])
def test_output_in_a_pipe_is_plain_and_whole(cli, examples, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    for command in TOUR:
        ran = cli(*shlex.split(command))
        assert ran.out, ran.err
        assert [line for line in ran.out.splitlines() if line.endswith(" ") or "\x1b" in line] == [], command
    assert "thoughtdag process approve r sign-off --by finance-lead" in cli("process", "inbox").out


def test_no_color_is_heeded(cli, examples, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert re.search(COLOUR, cli("audit", "examples/traces.jsonl").out)
    monkeypatch.setenv("NO_COLOR", "1")
    for command in TOUR:
        ran = cli(*shlex.split(command))
        assert not re.search(COLOUR, ran.out + ran.err), command


@pytest.mark.parametrize("command", ["solve 2+2", "eval examples/problems.csv"])
def test_what_a_strategy_prints_is_not_the_result(cli, examples, command):
    Path("loud.py").write_text("def loud(problem):\n    print('thinking')\n    return problem.map(len)\n")
    ran = cli(*command.split(), "--strategy", "loud.py:loud", "--json")
    assert ("run" in ran.json, "thinking" in ran.err) == (True, True)


def test_every_reader_takes_field_names_alike(cli, server):
    server.script("The answer is 7.")
    Path("own.csv").write_text("nr;frage;weg;antwort\nq1;Was ist 3 + 4?;3 + 4 = 7;7\n")
    names = ["--field", "problem=frage", "--field", "gold=antwort", "--field", "problem_id=nr"]
    assert cli("eval", "own.csv", *names, "--strategy", "cot", "--json").json["results"][0]["pass_at_1"] == 1
    names += ["--field", "solution=weg"]
    assert cli("audit", "own.csv", *names, "--json").json["summary"]["pass_at_1"] == 1
    assert cli("annotate", "own.csv", *names, "--keep-steps", "-o", "out.jsonl", "--json").json["annotated"] == 1


def test_a_narrow_terminal_breaks_no_id(cli, examples, monkeypatch):
    cli("process", "run", *REFUND.replace("900", "100").split())
    monkeypatch.setenv("COLUMNS", "36")
    for command in ("status", "history"):
        assert "tell-warehouse" in cli("process", command, "r").out


def test_audit_does_not_take_a_plan_or_a_process_for_reasoning(cli, examples):
    cli("plan", "init", "--goal", "Ship")
    for file, advice in (("aot-state.md", "plan validate"), ("examples/refund.lagom.md", "process compile")):
        ran = cli("audit", file)
        assert (ran.status, advice in ran.err) == (2, True)
        assert cli("audit", file, "--format", "plain").status == 0
