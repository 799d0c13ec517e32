import json
from pathlib import Path

import pytest
from support.server import error
from support.waiting import eventually, is_alive

from thoughtdag import InputError


@pytest.fixture
def with_base_case(written):
    def write(base_case, **sections):
        return written(json.dumps({"objective": {"goal": "A menu", "base_case": base_case}, "atoms": []} | sections))

    return write


@pytest.mark.parametrize(
    ("value", "as_command", "as_not_command"),
    [
        ("true", True, False),
        ("echo no >&2; exit 3", False, True),
        ("no-such-program --version", False, False),
        ("true && no-such-program", False, False),
        ("./plain.txt", False, False),
        ("if then", False, False),
        ("kill -s KILL $$", False, False),
    ],
)
def test_commands(with_base_case, value, as_command, as_not_command):
    Path("plain.txt").touch()
    passed = [with_base_case({"type": type, "value": value}).verify().passed for type in ("command", "not_command")]
    assert passed == [as_command, as_not_command]
    assert not Path(".thoughtdag").exists()


def test_a_command_that_hangs_passes_neither_and_is_ended(with_base_case):
    check = {"type": "not_command", "value": "sleep 60 & echo $! > pid; wait", "timeout": 0.5}
    (result,) = with_base_case(check).verify().checks
    assert (result.passed, result.evidence) == (False, "timed out after 0.5 s")
    eventually(lambda: not is_alive(int(Path("pid").read_text())), 5)


@pytest.mark.parametrize(
    ("value", "exists"), [("out", True), ("**/*.js", True), ("out/[id].js", True), ("*.map", False)]
)
def test_files(with_base_case, value, exists):
    Path("out").mkdir()
    Path("out/[id].js").touch()
    assert [with_base_case({"type": t, "value": value}).verify().passed for t in ("file", "not_file")] == [
        exists,
        not exists,
    ]


def test_a_checklist_runs_in_order_and_only_when_asked(with_base_case, cli):
    build, built, absent = (
        {"type": "command", "value": "touch built"},
        *({"type": "file", "value": v} for v in ("built", "x")),
    )
    group = [{"item": "Builds", "check": build}, {"item": "Built", "check": built}]
    either = [{"item": "Absent", "check": absent}, {"item": "Built", "check": built}]
    plan = with_base_case({"checklist": [{"item": "All", "group": group}, {"item": "Either", "any_of": either}]})
    for command in ("show", "ready", "validate", "shrink"):
        assert cli("plan", command).status == 0
    assert not Path("built").exists()
    before, ran = plan.path.read_bytes(), cli("plan", "verify")
    assert (ran.status, plan.path.read_bytes()) == (0, before)
    assert "✓ Either (any one)\n  ✗ Absent\n    x does not exist\n" in ran.out
    with_base_case({"checklist": [{"item": "All", "group": either}]})
    ran = cli("plan", "verify", "--json")
    assert (ran.status, ran.json["passed"], ran.json["checks"][0]["checks"][1]["passed"]) == (1, False, True)


@pytest.mark.parametrize("holds", [True, False])
def test_a_judge_sees_results_and_artifacts_inside_the_folder(with_base_case, holds, tmp_path_factory):
    Path("menu.txt").write_text("Soup of the day")
    (outside := tmp_path_factory.mktemp("outside") / "notes.txt").write_text("Private")
    plan = with_base_case({"type": "assertion", "value": "There is soup"}, atoms=[{"id": "a"}])
    plan.resolve("a", "Wrote the menu", ["menu.txt", str(outside), "absent.txt"])
    asked = []
    result = plan.verify(model=lambda text: asked.append(text) or {"reason": "I looked", "holds": holds})
    assert (result.passed, result.checks[0].evidence) == (holds, "I looked")
    seen = [words in asked[0] for words in ("There is soup", "Wrote the menu", "Soup of the day", "Private")]
    assert seen == [True, True, True, False]


@pytest.mark.parametrize(("threshold", "passed"), [(4.25, True), (4.3, False)])
def test_a_rubric_is_a_weighted_mean(with_base_case, threshold, passed):
    rubric = [{"criterion": "Taste", "weight": 0.3, "levels": {"5": "Superb"}}, {"criterion": "Price", "weight": 0.1}]
    plan = with_base_case({"type": "quality", "rubric": rubric, "pass_threshold": threshold})
    assert plan.verify(model=lambda text: {"reason": "", "score": 5 if "Superb" in text else 2}).passed == passed


@pytest.mark.parametrize("response", ["Yes, it passes!", '{"reason": "", "score": 9}', error(401, "No key")])
def test_a_check_that_was_not_judged_has_not_passed(with_base_case, server, response):
    server.script(response)
    (result,) = with_base_case({"type": "quality", "criteria": "Reads well"}).verify().checks
    assert (result.passed, result.evidence.partition(":")[0]) == (False, "not judged")


@pytest.mark.parametrize(
    "base_case",
    [
        {"checklist": []},
        {"type": "file"},
        {"checklist": [{"item": "Vague"}]},
        {"type": "quality", "criteria": "x", "pass_threshold": 7},
    ],
)
def test_a_broken_base_case_is_an_error(with_base_case, base_case):
    with pytest.raises(InputError, match="line 1"):
        with_base_case(base_case).verify()


def test_without_a_base_case_every_atom_must_be_resolved(plan):
    assert not plan.verify().passed
    plan.add("a", "A")
    assert not plan.verify().passed
    plan.resolve("a", "Done")
    assert plan.verify().passed
