"""One file, shared with the AoT Loop plugin, whose scripts read and write it line by line."""

import contextlib

import pytest
import yaml
from hypothesis import given, strategies as st

from thoughtdag import InputError
from thoughtdag.plans import Part
from thoughtdag.plans.storage.document import Document

THEIRS = """---
control:
  stop_reason: "{0}"
atoms:
  - id: A1
    description: "{0}"
    status: resolved
  - id: A2
decompositions:
  - parent: A2
    children: []
    reason: "{0}"
bindings:
  A1:
    summary: "{0}"
    artifacts:
      - "{0}"
trail:
  - or_group: g
    selected: A1
    reason: "{0}"
corrections: []
---
"""


def between(plan, first, last):
    text = plan.path.read_text(encoding="utf-8")
    return text[text.index(f"\n{first}") + 1 : text.index(f"\n{last}")].split("\n")


@pytest.mark.parametrize(
    "text",
    ['Added the "login" form', '"Quoted"', r"C:\photos\raw", r"C:\temp\new", "ends in \\", 'It\'s "so": \\d+ #1'],
)
def test_text_that_they_put_in_quotes_unescaped_is_read_as_it_was_given(written, text):
    plan = written(THEIRS.format(text))
    assert [each.split(":")[0] for each in plan.validate()["warnings"]] == [
        f"aot-state.md, line {n}" for n in (3, 6, 12, 15, 17, 21)
    ]
    plan.claim("A2")
    data = next(yaml.safe_load_all(plan.path.read_text()))
    assert data["bindings"]["A1"] == {"summary": text, "artifacts": [text]}
    texts = [data["control"]["stop_reason"], data["atoms"][0]["description"], data["trail"][0]["reason"]]
    assert (texts, plan.validate()["warnings"]) == ([text] * 3, [])


@pytest.mark.parametrize("escaped", [r"say \"hi\"", r"C:\\temp", r"caf\u00e9\tbar", 'a"  # or "b'])
def test_text_that_is_escaped_stays_yaml(written, escaped):
    now, text = written(THEIRS.format(escaped)).read(), yaml.safe_load(f'"{escaped}"')
    assert (now.atoms["A1"].description, now.bindings["A1"].summary) == (text, text)


def test_the_escapes_of_the_first_release_stay_yaml(written):
    plan = written('atoms: [{id: a}]\nbindings:\n  a:\n    summary: "Plan B:\\n\\tgo"\n    artifacts: []\n')
    assert plan.read().bindings["a"].summary == "Plan B:\n\tgo"


@given(st.text("\"'\\ #:nC\n-[", max_size=12))
def test_no_text_in_their_quotes_gives_more_than_an_error(text):
    with contextlib.suppress(InputError):
        assert "A1" in Document(THEIRS.format(text).encode(), "plan.md").plan.atoms


def test_a_new_plan_has_what_their_gate_wants_and_room_for_their_atoms(plan):
    objective = plan.show()["objective"]
    assert all(objective[key] for key in ("goal", "background_intent", "deliverables", "definition_of_done"))
    assert "base_case" in objective
    assert between(plan, "atoms", "decompositions") == ["atoms:"]
    plan.add("a", "A")
    plan.drop("a")
    assert between(plan, "atoms", "decompositions") == ["atoms:"]


def test_atoms_that_they_added_below_empty_brackets_are_read(written):
    plan = written('atoms: []\n\n  - id: A1\n    description: "One"\n    status: pending\ntrail: []\n')
    assert plan.claim()["atom_id"] == yaml.safe_load(plan.path.read_text())["atoms"][0]["id"] == "A1"


def test_each_value_is_written_where_and_how_they_look_for_it(plan):
    plan.add("a", "One\nstatus: resolved")
    plan.add("b", 'Say "hi"', ["a"])
    plan.add("c", "Last")
    plan.resolve("a", "One\nTwo", ["a.ts", "b.ts"])
    plan.resolve("b", 'It\'s "so"')
    plan.resolve("c", r"In: C:\temp")
    assert [line.strip() for line in between(plan, "atoms", "decompositions") if "description" in line] == [
        r'description: "One\nstatus: resolved"',
        "description: 'Say \"hi\"'",
        "description: Last",
    ]
    # They read keys at 2 and 4 spaces and text at 6, and see no line at 5.
    assert between(plan, "bindings", "trail") == [
        "bindings:",
        *("  a:", "    summary:", "     |-", "      One", "      Two"),
        *("    artifacts:", "      - a.ts", "      - b.ts"),
        *("  b:", "    summary:", "     |-", '      It\'s "so"'),
        *("  c:", r"    summary: 'In: C:\temp'"),
    ]


def test_the_last_status_line_of_a_failed_choice_and_its_parts_is_not_pending(nested):
    def last_statuses():
        entries = "\n".join(between(nested, "atoms", "decompositions")).split("- id: ")[1:]
        return {entry.split()[0]: entry.rpartition("status: ")[2].split()[0] for entry in entries}

    nested.fail("keys", "No")
    assert [id for id, status in last_statuses().items() if status == "pending"] == ["invoice", "launch"]
    assert {atom["status"] for atom in nested.show()["atoms"]} == {"pending"}
    nested.switch("payment", "card")
    assert set(last_statuses().values()) == {"pending"}


def test_a_section_that_we_add_is_followed_by_another(written):
    plan = written("atoms:\n  - id: a\ncorrections: []\n")
    plan.decompose("a", [Part("b", "B")])
    plan.resolve("b", "Done")
    assert list(yaml.safe_load(plan.path.read_text())) == ["atoms", "decompositions", "bindings", "corrections"]
