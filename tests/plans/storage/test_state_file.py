import difflib
import json
import os
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from hypothesis import example, given, strategies as st
from ruamel.yaml import YAML
from support.places import shared

from thoughtdag import InputError
from thoughtdag.plans import Part, PlanFile, rules
from thoughtdag.plans.storage.document import Document, new_file
from thoughtdag.plans.storage.file_access import is_plan

BY_HAND = """\
---
# The café's plan
objective: {goal: Open the café}
atoms:
- id: 007   # not seven
  description: >
    Sign the
    lease

- id: 1.10
  depends_on:
  - 007
  or_group: no
  owner: {name: 店長, shifts: [1, 2]}
- {id: null, or_group: no, status: "pending"}   # on one line
or_groups:
  no:
    failed:   # none yet
    choices:
      - 1.10
      - null
bindings: {}  # none yet
---

# Notes

---
atoms: in the body
"""


def changed_lines(before, after):
    return [line for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line[0] in "+-"]


def front_matter(text):
    return text.split("\n---\n")[0] + "\n"


def work_through(plan):
    plan.claim("007", "one")
    plan.resolve("007", "Signed\n  at noon\n", ["lease, final.pdf"], by="one")
    plan.decompose("1.10", [Part("a", "A"), Part("b", "B")], "Large")
    plan.resolve("a", "Done")
    plan.fail("b", "No: luck # at all")
    plan.claim("null", "two")
    plan.release("null", by="two")
    plan.switch("no", "1.10", "Again")
    plan.add("true", "Last", ["null"])
    shown = plan.show()
    return [shown[key] for key in ("states", "bindings", "or_groups", "decompositions")], shown["atoms"][1]


def test_the_reference_case(written):
    original = shared("cases/plan.md").read_text(encoding="utf-8")
    plan = written(original)
    assert plan.ready() == ["fetch-thumbs"]
    assert plan.validate() == {"valid": True, "errors": [], "warnings": [], "unread_keys": ["estimate"]}
    assert plan.fail("fetch-thumbs", "None there")["ready"] == ["resize-locally"]
    failed = plan.path.read_text(encoding="utf-8")
    *exact, timestamp = changed_lines(original, failed)
    assert timestamp.startswith('+     timestamp: "20')
    assert sorted(exact) == [
        "+       status: failed",
        "+     aot_loop:",
        "+     failed: [fetch-thumbs]",
        '+     reason: "fetch-thumbs failed: None there"',
        "+     selected: resize-locally",
        "+     selected: resize-locally",
        "+   - or_group: thumbnails",
        "+ trail:",
        "-     failed: []",
        "-     selected: fetch-thumbs",
        "- trail: []",
    ]
    change = plan.resolve("resize-locally", "Resized")
    assert (change["resolved"], change["ready"]) == (["resize-locally", "images"], ["publish"])
    changes = changed_lines(failed, plan.path.read_text(encoding="utf-8"))
    assert ([line for line in changes if line[0] == "-"], len(changes)) == (["-     status: pending"] * 2, 8)


def test_a_claim_and_its_release_leave_the_bytes_as_they_were(written):
    original = shared("cases/plan.md").read_bytes()
    plan = written(original)
    plan.release(plan.claim()["atom_id"])
    assert plan.path.read_bytes() == original


def test_what_a_person_wrote_survives(written):
    plan = written(BY_HAND)
    assert plan.ready() == ["007"]
    (states, *_), atom = work_through(plan)
    assert list(states) == ["007", "1.10", "null", "a", "b", "true"]
    assert atom["owner"] == {"name": "店長", "shifts": [1, 2]}
    after = plan.path.read_text(encoding="utf-8")
    assert [line for line in changed_lines(BY_HAND, after) if line[0] == "-"] == [
        "-     failed:   # none yet",
        "- bindings: {}  # none yet",
    ]
    assert "    failed: []   # none yet\n" in after
    assert "\nbindings:  # none yet\n" in after


@pytest.mark.parametrize(
    ("encoding", "mark", "newline"),
    [
        ("utf-8", "\ufeff", "\r\n"),
        ("utf-16-le", "\ufeff", "\r\n"),
        ("utf-16-be", "\ufeff", "\n"),
        ("utf-16-le", "", "\n"),
        ("utf-16-be", "", "\r\n"),
        ("utf-32-le", "\ufeff", "\n"),
        ("utf-32-be", "\ufeff", "\n"),
        ("gb18030", "", "\r\n"),
        ("utf-8", "", "\r"),
    ],
)
def test_encodings_and_line_ends_are_read_and_kept(written, encoding, mark, newline):
    clean = work_through(written(BY_HAND))
    # Two characters are too few to tell an encoding by.
    text = f"{BY_HAND}\n我们先签好租约，然后再装修店面，最后招聘店员并且开始营业。\n"
    plan = written((mark + text.replace("\n", newline)).encode(encoding))
    assert is_plan(plan.path)
    assert work_through(plan) == clean
    text = plan.path.read_bytes().decode(encoding)
    assert text.startswith(f"{mark}---{newline}# The café")
    assert not {"\r", "\n"} & set(text.replace(newline, ""))


@pytest.mark.parametrize(
    "text",
    [
        "\n\n" + BY_HAND,
        "# A title\n\n" + BY_HAND,
        f"```yaml\n{front_matter(BY_HAND)}```\n",
        BY_HAND.replace("\n- ", "\r\n- "),
        front_matter(BY_HAND).removeprefix("---\n").rstrip(),
        json.dumps(yaml.load(front_matter(BY_HAND).replace("failed: ", "failed: []"), yaml.BaseLoader), indent=1)
        .replace('"1",\n', "1,\n")
        .replace('"2"\n', "2\n"),
        BY_HAND.replace("  depends_on:\n  - 007", "  depends_on: 007").replace('"pending"', "Pending"),
        BY_HAND.replace("atoms:\n", "first: &first [007]\natoms:\n-\n", 1).replace(":\n  - 007", ": *first"),
        BY_HAND.replace("failed: ", "failed: &none []").replace("bindings: {}", "also: *none\nbindings:"),
        BY_HAND.replace("atoms:\n", "usual: &usual {status: pending}\natoms:\n", 1).replace(
            "  or_group: no\n", "  or_group: no\n  <<: *usual\n"
        ),
        BY_HAND.replace("# none yet\n---", "\n                # deep\n---"),
    ],
    ids=["blank", "title", "fenced", "mixed ends", "bare", "json", "loose", "alias", "anchor", "merge", "comment"],
)
def test_other_ways_of_writing_it_give_the_same(written, text):
    clean = work_through(written(BY_HAND))
    (*sections,), atom = work_through(written(text))
    assert (sections, atom["owner"]) == (clean[0], clean[1]["owner"])


@pytest.mark.parametrize("indent", [2, 4])
@pytest.mark.parametrize("flow", [True, False, None])
@pytest.mark.parametrize("quotes", [None, '"'])
def test_a_file_that_another_program_laid_out_can_be_changed(written, indent, flow, quotes):
    plan = written(BY_HAND)
    work_through(plan)
    plan.claim("a", "one")
    plan.resolve("b", "Two\nlines")
    laid_out = yaml.safe_dump(
        plan.show(), default_flow_style=flow, default_style=quotes, indent=indent, width=30, sort_keys=False
    )
    plan.fail("a", "No", by="one")
    expected = plan.read()
    plan = written(laid_out)
    plan.fail("a", "No", by="one")
    assert replace(plan.read(), trail=(), history=()) == replace(expected, trail=(), history=())  # those have times


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_mark_right_before_the_yaml_stays(written, encoding):
    written("\ufeffatoms:\n  - id: a\n".encode(encoding)).edit("a", "é")
    assert (
        Path("aot-state.md").read_bytes().decode(encoding).startswith("\ufeffatoms:\n  - id: a\n    description: é\n")
    )


def test_an_old_windows_file_becomes_utf8_when_it_must(written):
    plan = written("atoms:\n  - id: café\n".encode("cp1252"))
    plan.add("b", "thé")
    assert "thé".encode("cp1252") in plan.path.read_bytes()
    plan.add("c", "茶")
    assert plan.ready() == ["café", "b", "c"]


@pytest.mark.parametrize(
    "bindings",
    [
        "bindings:\n  a:  # one\n    # two\n    summary: 'not # this'  # three\n",
        "bindings: {a: {summary: 'not # this'  # one\n  # two\n }, # three\n }\n",
    ],
)
def test_comments_outlive_what_they_stood_beside(written, bindings):
    plan = written("atoms:\n- {id: a, status: resolved, or_group: g}\n- {id: b, or_group: g}\n" + bindings)
    plan.fail("a", "Wrong")
    text = plan.path.read_text()
    assert [word in text for word in ("# one", "# two", "# three")] == [True, True, True]
    assert text.count("# this") == 1  # in the history
    assert yaml.safe_load(text)["bindings"] == {}


TRICKY = [
    "no",
    "1.10",
    "007",
    "1e3",
    "0o7",
    "_1",
    "~",
    "=",
    "<<",
    "2024-01-02",
    "1:30",
    "a: b",
    "a #b",
    "[a]",
    "---",
    "é",
    "C:\\",
    "new",
]
texts = st.text() | st.lists(st.sampled_from([*TRICKY, *"\n\n \t\r'\"\\\x85\u2028\ufeff😀"])).map("".join)


@given(id=st.sampled_from(TRICKY), text=texts)
@example(id="no", text="one\n---\n  two\n\nthree")
def test_any_text_survives_for_any_reader(id, text):
    document = Document(new_file(text, None), "plan.md")
    for change in (lambda p: rules.add(p, id, text, or_group=id), lambda p: rules.resolve(p, id, text, [text])):
        document = document.holding(change(document.plan))
    matter = front_matter(document.data.decode())
    for read in (yaml.safe_load(matter), YAML(typ="safe", pure=True).load(matter), document.sections()):
        assert (read["objective"]["goal"], read["atoms"][0]["description"]) == (text, text)
        assert (read["bindings"], read["or_groups"][id]["choices"]) == (
            {id: {"summary": text, "artifacts": [text]}},
            [id],
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: this is not a plan"),
        ("# Notes\n\nJust prose.\n", "this is not a plan"),
        ("---\ntitle: A post\n---\n", "has no `atoms`"),
        ('---\natoms:\n  - id: a\n    description: "say "hi" now\n---\n', "line 4: this is not YAML"),
        ("atoms:\n  - id: a\n    depends-on: [b]\n", "line 3: write the key 'depends-on' as 'depends_on'"),
        ("atoms:\n  - id: a\n    status: done\n", "line 3: status must be one of pending, in_progress, resolved"),
        ("atoms:\n  - id: a\n    id: b\n", "line 3: the key 'id' is there twice"),
        ("atoms:\n  - description: a\n", "line 2: each entry of atoms needs its 'id'"),
        ("atoms:\n\t- id: a\n", "line 2: .*not tabs"),
        ("atoms: a\n", "atoms must be a list"),
        ("atoms:\n  - id: a\n  - id: a\n", "line 3: The id 'a' is there twice"),
        ("atoms:\n  - {id: a, depends_on: [b]}\n  - {id: b, depends_on: [a]}\n", "cycle.*a → b → a"),
        ("atoms: []\nobjective: {constraints: {max_parallel_agents: 0}}", "line 2: max_parallel_agents must be"),
        ("atoms: []\nthoughtdag_plan: 2\n", "newer thoughtdag"),
        ("atoms: []\nx: \x00\n", "line 2: YAML cannot hold the character"),
        ("atoms: " + "[" * 5000, "nested more than 100 deep|nesting depth"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "more than 5,000,000",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_file_is_explained_and_left_alone(written, text, message):
    plan = written(text)
    with pytest.raises(InputError, match=message):
        plan.add("new", "New")
    assert plan.path.read_bytes() == text.encode()


def test_validation_lists_errors_and_warnings(written):
    found = written("atoms:\n- {id: a, depends_on: [x]}\n- id: a\nobjective: {base_case: {type: url}}\n").validate()
    assert [error.split(":")[0] for error in found["errors"]] == [f"aot-state.md, line {n}" for n in (3, 2, 4)]
    plan = written("atoms: [{id: a}, {id: b}]\nor_groups:\n  g: {choices: [a, ghost, b], selected: a}\n")
    warning = "aot-state.md, line 3: The choice 'ghost' of the group 'g' names no atom."
    assert plan.validate() == {"valid": True, "errors": [], "warnings": [warning]}
    assert plan.fail("a", "No")["ready"] == ["b"]


def test_a_parent_whose_children_were_resolved_by_hand_is_resolved(written):
    atoms = "atoms: [{id: p}, {id: c, status: resolved}, {id: z, depends_on: [p]}]\n"
    plan = written(atoms + "decompositions: [{parent: p, children: [c]}]\n")
    plan.claim("z")
    assert yaml.safe_load(plan.path.read_text())["atoms"][0] == {"id": "p", "status": "resolved"}


def test_the_plugins_file_comes_first(plan):
    PlanFile(".claude/aot-loop-state.md").init("The plugin's")
    assert PlanFile().read().goal == "The plugin's"


def test_a_link_stays_a_link_and_the_mode_stays(plan):
    plan.path.chmod(0o640)
    Path("link.md").symlink_to(plan.path)
    PlanFile("link.md").add("a", "A")
    assert (Path("link.md").is_symlink(), plan.ready(), plan.path.stat().st_mode & 0o777) == (True, ["a"], 0o640)


def test_a_write_that_fails_leaves_the_old_file(plan, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", full)
        with pytest.raises(InputError, match=r"Cannot write aot-state\.md: No space left"):
            plan.add("a", "A")
    assert (plan.ready(), list(Path().glob("*.new"))) == ([], [])


def test_other_files_are_not_plans(written):
    assert not any(
        is_plan(written(text).path) for text in ("", "---\na: 1\n---\natoms: []\n", '{"steps": []}', b"\xff\xfe\x00")
    )
    assert not is_plan("absent.md")
    assert not is_plan(".")
