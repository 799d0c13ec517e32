"""Incremental writes: a plan's YAML split into entries, so that a change's cost does not grow with the file.

The entries that change are put together as a small plan. That is patched and read back as a whole file would be,
and its entries then take the place of the old ones.
"""

import contextlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from thoughtdag.plans.plan import Plan
from thoughtdag.plans.storage.fields import PlanFields
from thoughtdag.plans.storage.plugin_lines import mended
from thoughtdag.plans.storage.sections import HISTORY, read_plan, sections_of
from thoughtdag.plans.storage.yaml_patches import rewritings
from thoughtdag.plans.storage.yaml_tree import Unreadable, YamlNode, parse

_Keys: TypeAlias = Mapping[str, Sequence[Any]]
"""For each long section, some of its entries in order: by id or name, or else by position."""

_LOGS = {"decompositions": "decompositions", "trail": "trail", HISTORY: "history"}
"""The sections that a run only adds to, and their names in a plan."""


class _Section(NamedTuple):
    head: str
    entries: dict[Any, str]
    """Each with what follows it: comments, a comma, and for the last one the end of the section."""


Layout: TypeAlias = dict[str, _Section]


def layout_of(yaml: str, root: YamlNode, plan: Plan) -> Layout | None:
    """Split the YAML into entries. None where an entry cannot be parsed alone, as with aliases."""
    if "\r" in yaml or ("*" in yaml and any(node.style == "alias" for node in root.walk())):
        return None
    return _cut(yaml, root, {"atoms": list(plan.atoms), **_positions(plan, Plan())})


def yaml_of(layout: Layout) -> str:
    return "".join(head + "".join(entries.values()) for head, entries in layout.values())


def changed(layout: Layout, old: Plan, new: Plan) -> Layout | None:
    """Update the layout from `old` to `new`. None if that needs the whole file, as when an atom is dropped."""
    logs = [(getattr(old, name), getattr(new, name)) for name in _LOGS.values()]
    if any(now[: len(was)] != was for was, now in (*logs, (list(old.atoms), list(new.atoms)))):
        return None
    keys = _touched(layout, old, new)
    shown = {name: [key for key in keys.get(name, ()) if key in section.entries] for name, section in layout.items()}
    excerpt = "".join(head + "".join(entries[key] for key in shown[name]) for name, (head, entries) in layout.items())
    before, after = sections_of(_part(old, keys)), sections_of(_part(new, keys))
    with contextlib.suppress(Unreadable):
        root = parse(excerpt)
        yaml = next(rewritings(excerpt, root, before, after)) if root else ""
        if not mended(yaml)[1] and (root := parse(yaml)) and sections_of(read_plan(PlanFields(root, ""))[0]) == after:
            return (patch := _cut(yaml, root, keys)) and _merged(layout, patch, shown)
    return None


def _cut(yaml: str, root: YamlNode, keys: _Keys) -> Layout | None:
    if root.inherited or not isinstance(root.value, dict):
        return None
    layout = {}
    starts = [0, *((node.key or node).start for node in list(root.value.values())[1:]), len(yaml)]
    for (name, node), (start, end) in zip(root.value.items(), itertools.pairwise(starts), strict=True):
        entries: dict[Any, YamlNode] = {}
        if name in ("or_groups", "bindings") and isinstance(node.value, dict):
            entries = node.value
        elif name in ("atoms", *_LOGS) and isinstance(node.value, list):
            entries = dict(zip(keys[name], node.items(), strict=False))
        cuts = [cut for entry in entries.values() if (cut := _start_of(entry, node, yaml)) is not None]
        if len(cuts) < len(entries) or (entries and node.inherited):
            return None
        head, *texts = (yaml[a:b] for a, b in itertools.pairwise([start, *cuts, end]))
        layout[name] = _Section(head, dict(zip(entries, texts, strict=True)))
    return layout


def _start_of(entry: YamlNode, section: YamlNode, yaml: str) -> int | None:
    """The offset of an entry's text. None if a part of it, such as its dash, is set apart from it."""
    first = (entry.key or entry).start
    if section.style == "flow":
        return None if yaml[max(0, first - 80) : first].rstrip().endswith("?") else first
    line = yaml.rfind("\n", 0, first) + 1
    return line if yaml[line:first].strip() == ("" if entry.key else "-") else None


def _touched(layout: Layout, old: Plan, new: Plan) -> _Keys:
    """The entries to patch: those that differ, each section's last, and those needed to parse them."""
    written = {name: layout[name].entries if name in layout else {} for name in ("atoms", "or_groups", "bindings")}
    atoms = _differing(old.atoms, new.atoms, written["atoms"])
    groups = _differing(old.groups, new.groups, written["or_groups"])
    groups |= {new.shape.group_of[id] for id in atoms if id in new.shape.group_of}
    atoms |= {id for name in groups for id in new.shape.choices.get(name, ())}
    bindings = _differing(old.bindings, new.bindings, written["bindings"])
    if gone := old.bindings.keys() - new.bindings.keys():  # the comments of an entry that goes pass to the one above
        bindings |= {above for above, id in itertools.pairwise(written["bindings"]) if id in gone}
    return {
        "atoms": [id for id in new.atoms if id in atoms],
        "or_groups": [name for name in written["or_groups"] | new.groups if name in groups],
        "bindings": [id for id in written["bindings"] | new.bindings if id in bindings],
        **_positions(new, old),
    }


def _differing(old: Mapping[str, object], new: Mapping[str, object], written: dict[Any, str]) -> set[str]:
    """The changed keys and the last one. Identity is quick, and the rules keep unchanged records."""
    last = itertools.islice(reversed(written), 1)
    return {*[key for key, record in new.items() if old.get(key) is not record], *(old.keys() - new.keys()), *last}


def _positions(plan: Plan, since: Plan) -> _Keys:
    return {key: range(max(0, len(getattr(since, name)) - 1), len(getattr(plan, name))) for key, name in _LOGS.items()}


def _part(plan: Plan, keys: _Keys) -> Plan:
    def some(records: Mapping[str, Any], section: str) -> dict[str, Any]:
        return {key: records[key] for key in keys[section] if key in records}

    logs = {name: getattr(plan, name)[keys[key][0] :] if keys[key] else () for key, name in _LOGS.items()}
    atoms, groups, bindings = some(plan.atoms, "atoms"), some(plan.groups, "or_groups"), some(plan.bindings, "bindings")
    return replace(plan, atoms=atoms, groups=groups, bindings=bindings, **logs)  # type: ignore[arg-type]


def _merged(layout: Layout, patch: Layout, shown: _Keys) -> Layout:
    merged = {}
    for name, (head, fresh) in patch.items():
        entries = layout[name].entries | fresh if name in layout else fresh
        for key in set(shown.get(name, ())) - fresh.keys():
            del entries[key]
        merged[name] = _Section(head, entries)
    return merged
