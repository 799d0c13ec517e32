import shlex
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def do(cli):
    return lambda line, **more: cli("plan", *shlex.split(line), **more)


def test_the_json_that_programs_rely_on(do):
    def answers(line, **expected):
        ran = do(f"{line} --state-file plans/site.md --json")
        assert (ran.status, {key: ran.json[key] for key in expected}) == (0, expected)
        return ran.json

    answers("init --goal Site --check 'test -e aot'", success=True)
    answers("add text --description Write", success=True, atom_id="text", depends_on=[])
    answers("add host --description Host --depends-on ' text, '", depends_on=["text"])
    split = "decompose host --children cdn,vps --descriptions 'A CDN, cheap|||A server' --reason Ways --or-group where"
    answers(split, success=True, parent="host", children=["cdn", "vps"], inherited_deps=["text"])
    answers("ready", ready=["text"])
    answers("claim --by one", success=True, atom_id="text")
    answers("release text --note Half --by one", success=True, warnings=[])
    answers("add typo --description Oops --depends-on text")
    answers("edit typo --description Better", success=True, atom_id="typo", depends_on=["text"])
    answers("edit typo --depends-on ''", depends_on=[], ready=["text", "typo"])
    answers("drop typo", success=True, dropped=["typo"])
    answers("resolve text --summary Draft")
    answers("reopen text --reason Short", success=True, reopened=["text"])
    answers("resolve text --summary Written --artifacts a.md,b.md", success=True)
    assert answers("claim cdn")["context"]["bindings"] == {
        "text": {"summary": "Written", "artifacts": ["a.md", "b.md"]}
    }
    answers("fail cdn --reason Quota", success=True, ready=["vps"])
    answers("switch where cdn --reason Raised", success=True, or_group="where", selected="cdn")
    answers("stop", stopped="a stop was requested")
    answers("resume", stopped=None)
    answers("validate", valid=True)
    assert [atom["id"] for atom in answers("shrink")["atoms"]] == ["host", "cdn"]
    answers("run --exec 'touch aot'", success=True, status="completed", resolved=["cdn"])
    answers("verify", passed=True)
    shown = answers("show", or_groups={"where": {"choices": ["cdn", "vps"], "selected": "cdn", "failed": []}})
    assert shown.keys() >= {"objective", "control", "atoms", "decompositions", "bindings", "trail", "corrections"}


def test_show_draws_the_tree(do):
    do("init --goal 'Open the shop'")
    do("add stock --description 'Buy [bold]stock'")
    do("add pay --description 'Take money'")
    do("decompose pay --children card,cash --descriptions 'Cards|||Cash' --reason Ways --or-group how")
    do("add open --description - --depends-on stock,pay", stdin=b"Unlock\nthe door\n")
    do("resolve stock --summary '40 boxes' --artifacts list.csv")
    assert do("fail card --reason 'No reader'").out == "Failed card.\nSelected: cash in how\nReady: cash\n"
    assert do("show").out.splitlines() == [
        "Open the shop",
        "├─ ✓ stock  resolved",
        "│    Buy [bold]stock",
        "│    → 40 boxes (list.csv)",
        "├─ ○ pay  waits for cash",
        "│  │ Take money",
        "│  └─ ◇ one of how",
        "│     ├─ ✗ card  failed",
        "│     │    Cards",
        "│     │    card failed: No reader",
        "│     └─ ● cash  ready",
        "│          Cash",
        "└─ ○ open  waits for pay",
        "     Unlock",
        "     the door",
        "",
        "1 resolved, 1 ready, 2 blocked, 1 failed.",
    ]


def test_a_claim_and_the_tree_tell_what_came_before(do, plan):
    plan.add("a", "Write")
    plan.resolve("a", "4 pages", ["a.md"])
    assert do("reopen a --reason 'Too few'").out == "Reopened a.\nReady: a\n"
    do("claim --by ann")
    assert "Warning: This ended the claim of ann on 'a'" in do("release a --force --note -", stdin=b"Half done\n").err
    assert do("claim").out.splitlines()[3:] == [
        "Note: Half done",
        "Earlier, a: 4 pages (a.md)",
        "  Undone because a was reopened: Too few",
    ]
    shown = [line.strip() for line in do("show").out.splitlines()]
    assert shown[3:6] == ["note: Half done", "earlier: 4 pages (a.md)", "a was reopened: Too few"]
    assert do("edit a").status == 2


def test_text_cannot_drive_the_terminal(do):
    do("init --goal 'Goal\x1b[2J'")
    do("add a --description 'Task\x1b]0;title\x07'")
    for line in ("ready", "show", "shrink", "claim", "release a", r"""run --exec 'printf "\033[31mred"'"""):
        ran = do(line)
        assert (ran.status, "\x1b" in ran.out + ran.err) == (0, False)
    assert "Started a\nResolved a: " in ran.err


def test_exit_statuses(do):
    missing = do("add a --description A --json")
    assert (missing.status, "plan init" in missing.json["error"], list(Path().iterdir())) == (2, True, [])
    do("init --goal Goal")
    assert do("claim --json").json == {"success": False, "error": "No atom is ready. None is in progress."}
    do("add a --description A")
    assert (
        do("add a --description A").status == do("decompose a --children x,y --descriptions X --reason R").status == 1
    )
    for atom, status in (("{id: a, depends_on: [a]}", 1), ("{id: a, status: done}", 1), ("{id: a", 2)):
        Path("aot-state.md").write_text(f"atoms: [{atom}]")
        assert (do("validate").status, do("ready").status) == (status, 2)


@pytest.mark.parametrize("line", ["add a", "add --description A", "run --seed x", "run --concurrency 0", "redy"])
def test_usage_is_checked(do, plan, line):
    ran = do(line)
    assert (ran.status, "--help" in ran.err) == (2, True)


def test_a_plan_can_be_read_from_standard_input(do):
    assert do("ready --state-file - --json", stdin=b"atoms: [{id: a}]").json == {"ready": ["a"]}
    assert "cannot be changed" in do("claim --state-file -", stdin=b"atoms: [{id: a}]").err


def test_ready_loads_nothing_heavy(plan):
    plan.add("a", "A")
    program = "from thoughtdag.cli.commands.plan import app; app(['ready', '--state-file', 'aot-state.md'])"
    ran = subprocess.run([sys.executable, "-X", "importtime", "-c", program], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert (ran.stdout, loaded & {"asyncio", "filelock", "pydantic", "rich", "thoughtdag.runtime"}) == ("a  A\n", set())
