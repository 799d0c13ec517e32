"""Random documents, against a reading of the document that knows nothing of edges."""

import asyncio
import graphlib
import json
import random
from collections import Counter

import pytest
from support.documents import Desk, block, compiled, condition, flow, gate, rule, step, work

from thoughtdag import processes

VARIABLES = {"yes": True, "no": False}


class Document:
    def __init__(self, seed):
        self.choose = random.Random(seed)
        self.blocks, self.reached, self.choices, self.guards, self.members = {}, set(), {}, {}, {}
        self.sequence(3, True, least=2)
        blocks, targets = list(self.blocks.values()), list(self.blocks)
        for number in range(self.choose.randint(0, 3)):
            id, chosen = f"guard{number}", self.choose.sample(targets, self.choose.randint(1, 2))
            self.guards[id] = chosen
            guard = self.choose.choice([gate(id, appliesTo=chosen), rule(id, "yes", appliesTo=chosen)])
            blocks.insert(self.choose.randint(0, len(blocks)), guard)
            targets.append(id)
        self.text = "".join(blocks)

    def sequence(self, depth, reached, least=0):
        return [self.element(depth, reached) for _ in range(self.choose.randint(least, least + 2))]

    def element(self, depth, reached):
        id = f"n{len(self.blocks)}"
        self.blocks[id] = ""
        if reached:
            self.reached.add(id)
        simple = ["work", "work", "manual", "own gate", "gate", "evidence"]
        branches = []
        match self.choose.choice(simple + ["condition", "flow", "decision"] * depth):
            case "condition":
                test = self.choose.choice(list(VARIABLES))
                branches.append(self.sequence(depth - 1, reached and VARIABLES[test], 1))
                branches.append(self.sequence(depth - 1, reached and not VARIABLES[test]))
                self.blocks[id] = condition(id, test, *branches)
            case "flow":
                branches = [[self.element(depth - 1, reached)] for _ in range(self.choose.randint(1, 3))]
                self.blocks[id] = flow(id, *(member for (member,) in branches))
            case "decision":
                self.choices[id] = self.choose.choice("ab")
                branches = [self.sequence(depth - 1, reached and name == self.choices[id]) for name in "ab"]
                self.blocks[id] = block("decision", id, options=dict(zip("ab", branches, strict=True)))
            case kind:
                leaves = {"manual": step(id), "gate": gate(id), "evidence": block("evidence", id)}
                self.blocks[id] = leaves.get(kind) or work(id, requiresApproval=kind == "own gate")
        self.members[id] = [member for branch in branches for member in branch]
        return id

    def within(self, id):
        return {id}.union(*map(self.within, self.members.get(id, ())))


@pytest.mark.parametrize("seed", range(40))
def test_each_node_runs_once_or_is_skipped(seed):
    document = Document(seed)
    process = compiled(document.text)
    dag = process.to_json()
    assert dag == compiled(document.text).to_json() == processes.compile_text(json.dumps(dag)).to_json()
    graphlib.TopologicalSorter({id: process.parents(id) for id in process.nodes}).prepare()

    desk = Desk()
    processes.create(process, VARIABLES, run_id="r", **desk.options)
    while (status := asyncio.run(asyncio.wait_for(processes.advance("r", **desk.options), 60))).status != "completed":
        assert status.requests, "the run waits, and for nobody"
        for request in document.choose.sample(status.requests, document.choose.randint(1, len(status.requests))):
            if request.kind == "approval":
                desk.answer("approve", request.node)
            else:
                desk.answer("complete", request.node, output=document.choices.get(request.node))

    history = processes.history("r")
    done = {id for id, state in status.nodes.items() if state == "done"}
    assert done - set(document.guards) == document.reached & set(process.nodes)
    assert Counter(e.node for e in history if e.event in ("done", "skipped")) == Counter(list(process.nodes))
    assert sorted(desk.calls) == sorted(id for id in done if process.nodes[id].work.kind == "tool")

    began = {event.node: at for at, event in reversed(list(enumerate(history)))}
    ended = {event.node: at for at, event in enumerate(history)}
    assert all(ended[edge.source] < began[edge.target] for edge in process.edges)
    for guard, targets in document.guards.items():
        for id in done & set().union(*map(document.within, targets)):
            assert guard in done and ended[guard] < began[id]

    fates = processes.dry_run(process, VARIABLES).nodes
    assert {id for id in fates if fates[id] == "runs"} <= done <= {id for id in fates if fates[id] != "skipped"}
    assert document.choices or "maybe" not in fates.values()
