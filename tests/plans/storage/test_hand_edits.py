"""What a person writes into the file is heeded, refused or named."""

import pytest

from thoughtdag import InputError


@pytest.mark.parametrize(
    "key", ["depend_on", "depends", "dependencies", "depends_upon", "deps", "needs", "requires", "after", "blocked-by"]
)
@pytest.mark.parametrize("rest", ["", "    depends_on: []\n"])
def test_another_word_for_depends_on_is_an_error(written, key, rest):
    plan = written(f"atoms:\n  - id: a\n  - id: b\n    {key}: [a]\n{rest}")
    message = f"aot-state.md, line 4: Write the key {key!r} as 'depends_on', or else rename it."
    assert plan.validate()["errors"] == [message]
    with pytest.raises(InputError, match="as 'depends_on'"):
        plan.ready()


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("atoms: [{id: a, depend_on: [nowhere]}]", "depends_on"),
        ("atoms: [{id: a, staus: resolved}]", "status"),
        ("atoms: [{id: a, or_groups: g}]", "or_group"),
        ("atoms: [{id: a}]\ndecomposition: [{parent: a}]", "decompositions"),
        ("atoms: [{id: a}, {id: b}]\ndecompositions: [{parent: a, childen: [b]}]", "children"),
        ("atoms: [{id: a}]\nor_groups: {g: {choice: [a]}}", "choices"),
    ],
)
def test_a_misspelt_key_that_decides_what_is_ready_is_an_error(written, text, meant):
    (error,) = written(text).validate()["errors"]
    assert f"as {meant!r}" in error


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("atoms: [{id: a, dependencies: [lodash]}]", "'dependencies' has no effect. Did you mean depends_on?"),
        ("atoms: [{id: a}, {id: b, follows: a}]", "'follows' has no effect. Did you mean depends_on?"),
        ("atoms: [{id: a, group: frontend}]", "Did you mean or_group?"),
        ("atoms: [{id: a, stats: 12}]", "Did you mean status?"),
        ("atoms: [{id: a, descripton: A}]", "Did you mean description?"),
        ("atoms: [{id: a}]\nobjective: {constraints: {max_iteration: 3}}", "Did you mean max_iterations?"),
        ("atoms: [{id: a}, {id: b, decomposed_from: a}]", "is no child in decompositions"),
        ("atoms: [{id: a}]\nbindings: {a: {summary: Done}}", "has a binding, but is pending"),
    ],
)
def test_what_may_be_a_slip_is_a_warning(written, text, warning):
    plan = written(text)
    (found,) = plan.validate()["warnings"]
    assert (warning in found, "a" in plan.ready()) == (True, True)


def test_ones_own_keys_are_named_and_no_more(written):
    found = written("history: long\natoms: [{id: a, note: x, deploy: y, owner: z}]").validate()
    assert found == {"valid": True, "errors": [], "warnings": [], "unread_keys": ["history", "note", "deploy", "owner"]}


def test_children_wait_for_what_their_ancestors_depend_on(written):
    plan = written(
        "atoms: [{id: first}, {id: p, depends_on: [first]}, {id: c}, {id: g}]\n"
        "decompositions: [{parent: p, children: [c]}, {parent: c, children: [g]}]\n"
    )
    assert plan.ready() == ["first"]
    assert plan.resolve("first", "Done")["ready"] == ["g"]
    assert list(plan.claim("g")["context"]["bindings"]) == ["first"]


@pytest.mark.parametrize(("needs", "ready"), [("c, d", ["c", "d"]), ("review", ["c"])])
def test_a_parent_may_depend_on_its_children_or_on_what_follows_one(written, needs, ready):
    plan = written(
        f"atoms: [{{id: p, depends_on: [{needs}]}}, {{id: c}}, {{id: d}}, {{id: review, depends_on: [c]}}]\n"
        "decompositions: [{parent: p, children: [c, d]}]\n"
    )
    assert (plan.ready(), plan.run("true").ending) == (ready, "completed")


def test_atoms_that_are_each_others_parents_are_a_cycle(written):
    plan = written(
        "atoms: [{id: a}, {id: b}, {id: p, depends_on: [a]}, {id: c}]\n"
        "decompositions: [{parent: a, children: [b]}, {parent: b, children: [a]}, {parent: p, children: [c]}]\n"
    )
    assert "There is a cycle" in plan.validate()["errors"][0]
