"""Editing, dropping and reopening, and the record that is kept of what was undone."""

import pytest

from thoughtdag import Refused
from thoughtdag.plans import Part


def needs(plan):
    return {id: atom.depends_on for id, atom in plan.read().atoms.items() if atom.depends_on}


def test_an_edit_changes_only_what_it_is_given(nested):
    assert nested.edit("launch", "Open the doors")["depends_on"] == ["card"]
    assert "launch" in nested.edit("launch", depends_on=[])["ready"]
    assert nested.read().atoms["launch"].description == "Open the doors"
    notes = [event["note"] for event in nested.show()["atom_history"]]
    assert notes == ["its description was: Launch", "it depended on: card"]


def test_descendants_gain_and_lose_dependencies_with_their_parent(plan):
    for id in ("old", "new", "job"):
        plan.add(id, id, ["old"] * (id == "job"))
    plan.decompose("job", [Part("a", "A"), Part("b", "B", ("a",))])
    plan.edit("job", depends_on=["new"])
    assert needs(plan) == {"job": ("new",), "a": ("new",), "b": ("a", "new")}
    change = plan.edit("b", depends_on=[])
    assert (change["depends_on"], change["warnings"]) == (["new"], ["'b' also depends on new, as its parent does."])


def test_editing_a_claimed_atom_warns(nested):
    nested.claim("keys", "ann")
    assert nested.edit("keys", "Other keys")["warnings"] == ["ann is working on 'keys' as it was before."]


def test_a_dropped_atom_takes_its_parts_and_leaves_its_record(nested):
    nested.resolve("keys", "Keys made", ["keys.env"])
    change = nested.drop("card")
    assert (change["dropped"], change["ready"]) == (["card", "keys", "hosted", "embedded"], ["invoice"])
    shown = nested.show()
    assert shown["or_groups"] == {"payment": {"choices": ["invoice"], "selected": "invoice", "failed": []}}
    assert (shown["decompositions"], shown["bindings"], needs(nested)) == ([], {}, {"launch": ("invoice",)})
    kept = {event["atom"]: event for event in shown["atom_history"]}["keys"]
    assert (kept["note"], kept["summary"], kept["artifacts"]) == ("Do keys", "Keys made", ["keys.env"])


def test_dropping_the_last_open_child_resolves_the_parent_and_the_only_child_frees_it(plan):
    for parent, children in (("p", "ab"), ("q", "c")):
        plan.add(parent, "Parent")
        plan.decompose(parent, [Part(id, id) for id in children])
    plan.resolve("a", "Done")
    assert (plan.drop("b")["resolved"], plan.drop("c")["ready"]) == (["p"], ["q"])


def test_dropping_an_exhausted_group_restarts_the_plan(plan):
    plan.add("only", "Try", or_group="way")
    assert plan.fail("only", "No")["stopped"]
    assert (plan.drop("only")["stopped"], plan.read().groups) == (None, {})


def test_dropping_keeps_the_comments_and_the_other_entries(written):
    plan = written("atoms:\n  # first\n  - id: a  # why\n    own: 1\n  - id: b\n    own: 2\n")
    plan.drop("a")
    assert plan.path.read_text().startswith("atoms:\n  # first\n  # why\n  - id: b\n    own: 2\n")


def test_reopening_undoes_what_rested_on_it_and_nothing_else(nested):
    nested.add("party", "Celebrate", ["launch"])
    for id in ("keys", "hosted", "launch"):
        nested.resolve(id, f"Did {id}", [f"{id}.txt"])
    nested.claim("party")
    change = nested.reopen("keys", "They leaked")
    assert (change["reopened"], change["ready"]) == (["card", "keys", "launch", "party"], ["keys"])
    assert list(nested.read().bindings) == ["hosted"]
    assert nested.claim("keys")["context"]["earlier"] == [
        {
            "atom_id": "keys",
            "summary": "Did keys",
            "artifacts": ["keys.txt"],
            "reason": "keys was reopened: They leaked",
        }
    ]
    nested.resolve("keys", "New keys")
    assert nested.claim("launch")["context"]["earlier"][0]["summary"] == "Did launch"


def test_reopening_a_parent_reopens_its_children_and_a_completed_plan(nested):
    assert nested.run("echo done").ending == "completed"
    assert nested.reopen("card", "Wrong bank")["ready"] == ["keys", "hosted"]
    assert nested.read().control.status == "running"


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda plan: plan.edit("kyes", "X"), "Did you mean keys"),
        (lambda plan: plan.edit("launch", depends_on=["nowhere"]), "'nowhere', which is not an atom"),
        (lambda plan: plan.edit("card", depends_on=["launch"]), "cycle"),
        (lambda plan: plan.edit("launch", depends_on=["keys"]), "a part of the choice 'card'"),
        (lambda plan: plan.edit("keys", depends_on=["sign"]), "'keys' is resolved, so it cannot wait for sign"),
        (lambda plan: plan.edit("card", depends_on=["sign"]), "'keys' is resolved"),
        (lambda plan: plan.edit("hosted", depends_on=["sign"]), "Release it first"),
        (lambda plan: plan.drop("card"), "'hosted' is claimed by ann"),
        (lambda plan: plan.drop("launch"), "needed by party"),
        (lambda plan: plan.reopen("launch", "Why"), "not resolved: it is pending"),
    ],
)
def test_a_refused_correction_changes_nothing(nested, change, named):
    nested.add("sign", "Paint the sign")
    nested.add("party", "Celebrate", ["launch"])
    nested.resolve("keys", "Done")
    nested.claim("hosted", "ann")
    before = nested.path.read_bytes()
    with pytest.raises(Refused, match=named):
        change(nested)
    assert nested.path.read_bytes() == before


def test_a_result_that_backtracking_undoes_goes_to_whoever_comes_next(nested):
    nested.resolve("keys", "Keys made\nin the vault", ["keys.env"])
    nested.fail("card", "flaky network")
    result = {
        "atom_id": "keys",
        "summary": "Keys made\nin the vault",
        "artifacts": ["keys.env"],
        "reason": "card failed: flaky network",
    }
    assert nested.claim("invoice")["context"]["earlier"] == [result]
    nested.switch("payment", "card", "It is back")
    assert nested.claim("keys")["context"]["earlier"] == [result]


def test_a_result_that_a_switch_undoes_is_kept_too(nested):
    for id in ("keys", "hosted", "launch"):
        nested.resolve(id, f"Did {id}")
    nested.switch("form", "embedded", "Faster")
    assert [(event.atom, event.summary, event.note) for event in nested.read().history] == [
        ("launch", "Did launch", "form was switched to embedded: Faster")
    ]


def test_notes_reach_the_next_claimer_and_the_parts(plan):
    plan.add("a", "A")
    for name in ("ann", "bob"):
        plan.claim("a", name)
        plan.release("a", by=name, note=f"{name} was here")
    plan.decompose("a", [Part("b", "B")])
    assert plan.claim("b")["context"]["notes"] == ["ann: ann was here", "bob: bob was here"]


@pytest.mark.parametrize("command", [["resolve", "--summary", "Done"], ["fail", "--reason", "No"], ["release"]])
@pytest.mark.parametrize("name", [[], ["--by", "bob"]])
def test_anothers_claim_is_ended_only_by_force(plan, cli, command, name):
    plan.add("a", "A")
    plan.claim("a", "ann")
    before = plan.path.read_bytes()
    refused = cli("plan", *command, "a", *name, "--json")
    assert (refused.status, "claimed by ann" in refused.json["error"], plan.path.read_bytes()) == (1, True, before)
    assert "the claim of ann" in cli("plan", *command, "a", *name, "--force", "--json").json["warnings"][0]


def test_resolving_anothers_claim_by_force_gives_them_no_credit(plan):
    for id in "abc":
        plan.add(id, id)
    plan.claim("a", "ann")
    plan.claim("b")
    plan.resolve("a", "Done", force=True)
    assert "ann" not in plan.path.read_text()
    assert plan.resolve("b", "Done")["warnings"] == plan.resolve("c", "Done", by="bob")["warnings"] == []
    assert [bool(atom.claimed_by) for atom in plan.read().atoms.values()] == [False, True, True]
