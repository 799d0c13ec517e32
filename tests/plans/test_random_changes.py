"""Every kind of change at random, in files of several layouts."""

import random

import pytest

from thoughtdag import Refused
from thoughtdag.plans import Part, corrections, readiness, rules
from thoughtdag.plans.storage.document import Document, new_file

FILES = [
    new_file("A goal", None),
    b"# one\natoms:  # two\n- id: x  # three\n  or_group: g\n\n# four\n- {id: y, or_group: g}\n- id: z\n"
    b"or_groups:\n  h: {choices: [z]}\nbindings:\n  # five\nown: [1]\n",
    b"atoms:\n    -   id: x\n        status: resolved\n    -   id: y\n        status: resolved\n"
    b"bindings:\n    x:  # one\n        summary: >\n            X\n"
    b"    # two\n    y: {summary: Y}\n# three\ncorrections:\n",
    b'{"atoms": [{"id": "x"}, {"id": "y"}], "bindings": {}, "own": 1}',
    b"  atoms: [  # one\n    {id: x},  # two\n    {id: y},\n  ]\n  bindings: {}\n",
]
TEXTS = ["Plain", "Two\nlines", "Ends\n", 'It\'s "so"', " odd\t", "C:\nnew ", ""]


def change(choose, plan, fresh):
    def any_atom():
        return choose.choice([*plan.atoms, *readiness.ready(plan)] or ["none"])

    id, text, group = any_atom(), choose.choice(TEXTS), choose.choice(["", "", "g", fresh])
    needs = [any_atom() for _ in range(choose.randrange(3))]
    return choose.choice(
        [
            *[lambda: rules.add(plan, fresh, text, needs, group)] * 2,
            *[lambda: rules.resolve(plan, id, text, [fresh])] * 4,
            lambda: rules.decompose(plan, id, [Part(fresh + n, text, or_group=group) for n in "ab"]),
            lambda: rules.claim(plan, id, "one"),
            lambda: rules.release(plan, id, text),
            lambda: rules.fail(plan, id, text),
            lambda: rules.switch(plan, plan.shape.group_of.get(id, "g"), id, text),
            lambda: rules.resume(plan),
            lambda: corrections.edit(plan, id, text, needs),
            lambda: corrections.drop(plan, id),
            lambda: corrections.reopen(plan, id, text),
        ]
    )()


def artifacts(plan):
    return {path for record in (*plan.bindings.values(), *plan.history) for path in record.artifacts}


@pytest.mark.parametrize("seed", range(10))
def test_changing_some_entries_equals_changing_the_whole_file_and_loses_nothing(seed):
    choose, start = random.Random(seed), FILES[seed % len(FILES)]
    document = Document(start, "plan.md")
    for step in range(70):
        try:
            plan = change(choose, document.plan, f"a{step}")
        except Refused:
            continue
        whole = document.rewritten(plan)
        assert artifacts(document.plan) <= artifacts(plan)
        document = document.holding(plan)
        assert (document.data.decode(), document.plan) == (whole.data.decode(), whole.plan)
        assert whole.plan == plan
        states = readiness.states(plan)
        started = [id for id, state in states.items() if state in ("resolved", "in progress")]
        assert not any(readiness.blockers(plan, id) for id in started)
        if (readiness.open_atoms(plan) or readiness.dead_ends(plan)) and plan.control.status != "stopped":
            assert {"ready", "in progress"} & set(states.values())
    assert document.data.count(b"#") == start.count(b"#")
