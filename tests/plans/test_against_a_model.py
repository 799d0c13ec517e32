"""Random operations, through the file's text, against the rules written as plainly as they can be."""

import copy

import pytest
from hypothesis import settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from thoughtdag import Refused
from thoughtdag.plans import Part, readiness, rules
from thoughtdag.plans.storage.document import Document, new_file


class No(Exception):
    pass


def require(condition):
    if not condition:
        raise No


class Model:
    """Recursive and slow, and it shares no code with the rules."""

    def __init__(self):
        self.status, self.needs, self.parent, self.group, self.failures = {}, {}, {}, {}, {}
        self.selected, self.failed, self.stopped = {}, set(), False

    def choices(self, group):
        return [id for id in self.status if self.group[id] == group]

    def rivals(self, id):
        return self.choices(self.group[id]) if self.group[id] else [id]

    def children(self, id):
        return [child for child in self.status if self.parent[child] == id]

    def lineage(self, id):
        return [id, *self.lineage(self.parent[id])] if id else []

    def under(self, id):
        return [each for each in self.status if id in self.lineage(each)]

    def choices_around(self, id):
        return [each for each in self.lineage(id) if self.group[each]]

    def counted(self, id):
        return self.selected[self.group[id]] if self.group[id] else id

    def live(self, id):
        return all(self.counted(each) == each for each in self.lineage(id))

    def awaited(self, id):
        return self.needs[id] + self.children(id)

    def free(self, id):
        return all(self.status.get(self.counted(each)) == "resolved" for each in self.awaited(id))

    def ready(self):
        return [id for id, status in self.status.items() if status == "pending" and self.live(id) and self.free(id)]

    def waits_for(self, id, goal, seen):
        following = {rival for each in self.awaited(id) for rival in self.rivals(each)} - seen
        seen |= following
        return goal in following or any(self.waits_for(each, goal, seen) for each in following)

    def exhausted(self):
        return [id for id in self.status if self.counted(id) is None and self.live(self.parent[id])]

    def add(self, id, needs, group, parent=None):
        require(id not in self.status and all(each in self.status for each in needs))
        parent = parent or next((self.parent[each] for each in self.choices(group) if group), None)
        needs = needs + self.needs.get(parent, [])
        self.status[id], self.needs[id], self.group[id], self.parent[id] = "pending", needs, group, parent
        require(not self.waits_for(id, id, set()))
        require(all(c in self.lineage(id) for each in needs for c in self.choices_around(self.parent[each])))
        if group and self.selected.setdefault(group, id) is None:
            self.switch(group, id)

    def decompose(self, id, children, group):
        require(self.status[id] != "resolved")
        self.status[id] = "pending"
        for child in children:
            self.add(child, self.needs[id], group, id)

    def claim(self, id):
        require(id in self.ready() and not self.stopped)
        self.status[id] = "in_progress"

    def release(self, id):
        require(self.status[id] == "in_progress")
        self.status[id] = "pending"

    def resolve(self, id):
        require(id in self.ready() or self.status[id] == "in_progress")
        self.status[id] = "resolved"

    def fail(self, id):
        if self.choices_around(id) and self.live(id):
            return self.give_up(self.choices_around(id))
        require(id in self.ready() or self.status[id] == "in_progress")
        self.status[id], self.failures[id] = "pending", self.failures.get(id, 0) + 1
        self.stopped |= self.failures[id] >= 3
        return None

    def give_up(self, choices):
        if not choices:
            self.stopped = True
            return
        self.failed.add(choices[0])
        self.status |= dict.fromkeys(self.under(choices[0]), "pending")
        following = next((each for each in self.rivals(choices[0]) if each not in self.failed), None)
        self.select(self.group[choices[0]], following)
        if following is None:
            self.give_up(choices[1:])

    def switch(self, group, id):
        require(self.group[id] == group)
        was_exhausted = self.exhausted()
        for choice in self.choices_around(id):
            if choice != id and self.counted(choice) is not None:
                break
            self.failed.discard(choice)
            self.select(self.group[choice], choice)
        if was_exhausted and not self.exhausted():
            self.stopped = False

    def select(self, group, id):
        old, self.selected[group] = self.selected[group], id
        if old != id:
            self.status |= {each: "pending" for each in self.under(old) if self.status[each] == "in_progress"}
            self.reopen(self.choices(group))
        for inner in self.under(id):
            if self.counted(inner) is None:
                self.failed -= set(self.rivals(inner))
                self.selected[self.group[inner]] = self.rivals(inner)[0]

    def reopen(self, changed):
        for id in self.status:
            if self.status[id] != "pending" and set(changed) & set(self.awaited(id)):
                self.status[id] = "pending"
                self.reopen(self.rivals(id) if self.counted(id) == id else [])

    def resume(self):
        require(not self.exhausted())
        self.stopped = False

    def settle(self):
        while done := [id for id in self.ready() if self.children(id)]:
            self.status[done[0]] = "resolved"


picks = st.integers(0, 99)


class Operations(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.model, self.document = Model(), Document(new_file("Any goal", None), "plan.md")

    def both(self, name, *arguments, real):
        model = copy.deepcopy(self.model)
        try:
            getattr(model, name)(*arguments)
        except No:
            with pytest.raises(Refused):
                real(self.document.plan)
        else:
            model.settle()
            self.model, self.document = model, self.document.holding(real(self.document.plan))

    def atom(self, pick):
        """Mostly one that can be worked on, or the plan would seldom move."""
        busy = [id for id, status in self.model.status.items() if status == "in_progress"]
        among = (pick < 70 and busy + self.model.ready()) or list(self.model.status)
        return among[pick % len(among)]

    def any_of(self, among, pick):
        return list(among)[pick % len(among)]

    @initialize()
    def start(self):
        for needs, group in (([], 0), ([], 0), ([0], 99)):
            self.add(needs, group, False)

    @rule(needs=st.lists(picks, max_size=2), group=picks, reuse=st.sampled_from([False] * 9 + [True]))
    def add(self, needs, group, reuse):
        id = "0" if reuse else str(len(self.model.status))
        needs = [self.any_of(self.model.status, pick) for pick in needs]
        name = self.any_of([*self.model.selected, f"g{id}"], group) if group < 50 else ""
        self.both("add", id, needs, name, real=lambda plan: rules.add(plan, id, "Task", needs, name))

    @rule(pick=picks, width=st.integers(1, 2), alternatives=st.booleans())
    def decompose(self, pick, width, alternatives):
        id, children = self.atom(pick), [str(len(self.model.status) + n) for n in range(width)]
        group = f"g{children[0]}" * alternatives
        parts = [Part(child, "Part", or_group=group) for child in children]
        self.both("decompose", id, children, group, real=lambda plan: rules.decompose(plan, id, parts))

    @rule(pick=picks, name=st.sampled_from(["claim", "resolve", "resolve", "fail"]))
    def work(self, pick, name):
        id = self.atom(pick)
        self.both(name, id, real=lambda plan: getattr(rules, name)(plan, id, "Some\ntext"))

    @rule(pick=picks)
    def resolve(self, pick):
        self.work(pick, "resolve")

    @rule(pick=picks)
    def release_or_resume(self, pick):
        id = self.atom(pick)
        self.both("release", id, real=lambda plan: rules.release(plan, id))
        self.both("resume", real=rules.resume)

    @rule(group=picks, choice=picks)
    def switch(self, group, choice):
        name = self.any_of(self.model.selected, group)
        id = self.any_of(self.model.choices(name) if choice < 90 else self.model.status, choice)
        self.both("switch", name, id, real=lambda plan: rules.switch(plan, name, id, "Why not"))

    @invariant()
    def they_agree(self):
        plan, model = self.document.plan, self.model
        assert {id: atom.status for id, atom in plan.atoms.items()} == model.status
        assert {name: group.selected for name, group in plan.groups.items()} == model.selected
        assert {id for group in plan.groups.values() for id in group.failed} == model.failed
        assert set(plan.bindings) == {id for id, status in model.status.items() if status == "resolved"}
        assert (readiness.ready(plan), plan.control.status == "stopped") == (model.ready(), model.stopped)

    @invariant()
    def there_is_no_cycle(self):
        assert not any(self.model.waits_for(id, id, set()) for id in self.document.plan.atoms)

    @invariant()
    def nothing_starts_before_its_dependencies(self):
        plan = self.document.plan
        started = [id for id, atom in plan.atoms.items() if atom.status != "pending" and self.model.live(id)]
        assert all(self.model.free(id) for id in (*started, *readiness.ready(plan)))

    @invariant()
    def open_work_can_go_on(self):
        plan = self.document.plan
        left = [atom.status for id, atom in plan.atoms.items() if atom.status != "resolved" and self.model.live(id)]
        if (left or self.model.exhausted()) and plan.control.status != "stopped":
            assert readiness.ready(plan) or "in_progress" in left


TestOperations = Operations.TestCase
TestOperations.settings = settings(max_examples=40, stateful_step_count=40)
