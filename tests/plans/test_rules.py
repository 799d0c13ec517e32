import itertools

import pytest

from thoughtdag import Refused
from thoughtdag.graph import Task
from thoughtdag.plans import Part, Plan, readiness, rules
from thoughtdag.plans.atoms import Atom, Decomposition
from thoughtdag.views.task_graphs import plan_graph


def parts(*ids, or_group=""):
    return [Part(id, f"Do {id}", or_group=or_group) for id in ids]


def test_children_inherit_dependencies_and_the_parent_resolves_by_itself(plan):
    plan.add("stock", "Buy stock")
    plan.add("shelves", "Fill the shelves", ["stock"])
    assert plan.decompose("shelves", parts("left", "right"))["inherited_deps"] == ["stock"]
    assert plan.resolve("stock", "40 boxes")["ready"] == ["left", "right"]
    plan.resolve("left", "Tea", ["tea.csv"])
    assert plan.resolve("right", "Jam", ["jam.csv", "tea.csv"])["resolved"] == ["right", "shelves"]
    assert plan.show()["bindings"]["shelves"] == {"summary": "Tea\nJam", "artifacts": ["tea.csv", "jam.csv"]}


def test_a_dependency_on_a_choice_gets_whichever_won(nested):
    nested.resolve("keys", "Keys made")
    change = nested.switch("payment", "invoice", "Fees")
    assert change["ready"] == ["invoice"]
    nested.resolve("invoice", "By post")
    context = nested.claim("launch", "one")["context"]
    assert (context["goal"], context["bindings"]) == (
        "Open the shop",
        {"invoice": {"summary": "By post", "artifacts": []}},
    )


def test_exhaustion_fails_the_enclosing_choice_and_at_last_stops_the_plan(nested):
    nested.resolve("keys", "Keys made")
    assert nested.fail("hosted", "Blocked")["switched"] == {"form": "embedded"}
    change = nested.fail("embedded", "Too slow")
    assert (change["ready"], change["reopened"], nested.read().bindings) == (["invoice"], ["keys"], {})
    assert nested.fail("invoice", "No printer")["ready"] == []
    shown = nested.show()
    assert (shown["control"]["status"], shown["control"]["stop_reason"]) == ("stopped", "payment")
    assert [turn["selected"] for turn in shown["trail"]] == ["embedded", None, "invoice", None]


@pytest.mark.parametrize(
    ("restart", "ready"),
    [
        (lambda plan: plan.switch("payment", "invoice"), ["invoice"]),
        (lambda plan: plan.switch("payment", "card"), ["keys", "hosted"]),
        (lambda plan: plan.switch("form", "embedded"), ["keys", "embedded"]),
        (lambda plan: plan.add("cash", "Take cash", or_group="payment"), ["cash"]),
        (lambda plan: plan.add("link", "Send a link", or_group="form"), ["keys", "link"]),
    ],
)
def test_a_switch_or_a_new_choice_restarts_an_exhausted_plan(nested, restart, ready):
    for id in ("hosted", "embedded", "invoice"):
        nested.fail(id, "No")
    with pytest.raises(Refused, match="'payment' has no choice left"):
        nested.resume()
    change = restart(nested)
    assert (change["ready"], change["stopped"], nested.read().control.stop_reason) == (ready, None, None)


def test_switching_reopens_only_what_rested_on_the_old_choice(nested):
    nested.add("party", "Celebrate", ["launch"])
    for id in ("keys", "hosted", "launch"):
        nested.resolve(id, "Done")
    nested.claim("party")
    assert nested.switch("form", "hosted")["reopened"] == []
    assert nested.switch("form", "embedded")["reopened"] == ["card", "launch", "party"]
    assert set(nested.read().bindings) == {"keys", "hosted"}
    assert nested.switch("form", "hosted")["ready"] == ["launch"]


def test_the_third_failure_stops_the_plan(plan):
    plan.add("sign", "Paint the sign")
    for reason in ("Rain", "Wind"):
        assert plan.fail("sign", reason)["stopped"] is None
    assert plan.claim()["context"]["failures"] == ["Wind"]
    assert plan.fail("sign", "Snow")["stopped"] == "sign failed 3 times"
    with pytest.raises(Refused, match="stopped: sign failed 3 times"):
        plan.claim()
    plan.resume()
    assert plan.claim()["atom_id"] == "sign"


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda plan: plan.add("keys", "Again"), "already has an atom 'keys'"),
        (lambda plan: plan.add("new", "", ["nowhere"]), "'nowhere', which is not an atom"),
        (lambda plan: plan.add("new", "", ["new"]), "cycle.*new → new"),
        (lambda plan: plan.add("cash", "", ["launch"], "payment"), "cycle.*the group payment"),
        (lambda plan: plan.add("new", "", ["keys"]), "'keys', a part of the choice 'card'"),
        (lambda plan: plan.add("", ""), "id must be one line"),
        (lambda plan: plan.add("new", "half a pair: \ud800"), "valid Unicode"),
        (lambda plan: plan.decompose("keys", [Part("a", "", ("card",))]), "cycle"),
        (lambda plan: plan.decompose("keys", parts("a", "a")), "already has an atom 'a'"),
        (lambda plan: plan.decompose("keys", parts("a", or_group="form")), "has choices outside 'keys'"),
        (lambda plan: plan.decompose("keys", []), "at least one child"),
        (lambda plan: plan.resolve("launch", ""), "waits for card"),
        (lambda plan: plan.resolve("card", ""), "waits for keys, hosted"),
        (lambda plan: plan.resolve("invoice", ""), "not selected"),
        (lambda plan: plan.fail("embedded", ""), "not selected"),
        (lambda plan: plan.claim("kyes"), "no atom 'kyes'. Did you mean keys"),
        (lambda plan: plan.release("keys"), "not claimed"),
        (lambda plan: plan.switch("pay", "card"), "no group 'pay'"),
        (lambda plan: plan.switch("payment", "keys"), "not a choice in 'payment'"),
        (lambda plan: plan.init("Another"), "exists already"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(nested, change, named):
    before = nested.path.read_bytes()
    with pytest.raises(Refused, match=named):
        change(nested)
    assert nested.path.read_bytes() == before


def test_a_named_worker_cannot_finish_what_has_passed_to_another(nested):
    nested.claim("keys", "one")
    nested.release("keys", force=True)
    nested.claim("keys", "two")
    for finish in (nested.resolve, nested.fail):
        with pytest.raises(Refused, match="claimed by two"):
            finish("keys", "Late", by="one")
    assert nested.resolve("keys", "Done", by="two")["resolved"] == ["keys"]


def test_shrinking_gives_open_atoms_and_summaries(nested):
    nested.resolve("keys", "Keys made")
    left = nested.shrink()
    assert [(atom["id"], atom["alternatives"]) for atom in left["atoms"]] == [
        ("card", ["invoice"]),
        ("hosted", ["embedded"]),
        ("launch", []),
    ]
    nested.resolve("hosted", "Form up")
    left = nested.shrink()
    assert [(atom["id"], atom["depends_on"]) for atom in left["atoms"]] == [("launch", [])]
    assert left["bindings"] == {"card": {"summary": "Keys made\nForm up", "artifacts": []}}


def test_a_plan_as_a_graph(nested):
    nested.fail("hosted", "Blocked")
    nested.claim("keys", "one")
    graph = plan_graph(nested.read())
    assert set(graph.edges()) == {
        *((choice, "or:form", "or") for choice in ("hosted", "embedded")),
        *((choice, "or:payment", "or") for choice in ("card", "invoice")),
        *((part, "card", "and") for part in ("keys", "or:form")),
        ("or:payment", "launch", "needs"),
    }
    assert graph["keys"].content == Task("Do keys", "atom", "in progress", {"claimed by": "one"})
    states = [graph[id].content.state for id in ("hosted", "or:form", "invoice", "launch")]
    assert states == ["failed", "blocked", "not selected", "blocked"]
    assert graph["hosted"].content.facts == {"last failure": "hosted failed: Blocked"}


def test_a_graph_shows_as_ready_only_what_can_be_claimed(nested):
    def having(state):
        return sorted(node.id for node in plan_graph(nested.read()) if node.content.state == state)

    assert having("ready") == ["hosted", "keys"]
    nested.stop("Lunch")
    assert (having("ready"), having("stopped")) == ([], ["hosted", "keys"])
    nested.resolve("keys", "Keys made", ["keys.env"])
    for id in ("hosted", "embedded"):
        nested.fail(id, "No")
    assert having("failed") == ["card", "embedded", "hosted", "or:form"]
    facts = {node.id: node.content.facts for node in plan_graph(nested.read())}
    assert facts["card"]["last failure"] == "embedded failed: the group form has no choice left"
    assert (facts["or:form"], facts["keys"]["earlier artifacts"]) == ({"last failure": "no choice is left"}, "keys.env")


def test_depth_is_no_limit():
    ids = [f"a{n}" for n in range(5000)]
    splits = tuple(Decomposition(parent, (child,)) for parent, child in itertools.pairwise(ids))
    deep = Plan(atoms={id: Atom(id) for id in ids}, decompositions=splits)
    assert readiness.ready(deep) == ids[-1:]
    assert rules.resolve(deep, ids[-1], "Done").bindings["a0"].summary == "Done"
    assert plan_graph(deep).depth() == 4999
