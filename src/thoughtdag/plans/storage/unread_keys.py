"""Find a state file's unknown keys, and tell the user's own from misspellings of ours."""

import difflib
import functools
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from thoughtdag.common.strings import plain_name
from thoughtdag.plans.storage.fields import PlanFields
from thoughtdag.plans.storage.sections import FOR_PLUGIN, HISTORY, VERSION_KEY
from thoughtdag.plans.storage.yaml_tree import YamlNode

_KNOWN = {
    place: frozenset(keys.split())
    for place, keys in {
        "": f"{VERSION_KEY} objective control atoms decompositions or_groups bindings trail {HISTORY} corrections",
        "objective": "goal base_case background_intent deliverables definition_of_done constraints",
        "constraints": "max_iterations max_parallel_agents max_stall_count",
        "control": "status iteration stall_count prev_pending_count stop_requested stop_reason redirect_requested",
        "atoms": "id description status depends_on or_group claimed_by claimed_at runner attempts last_failure "
        f"iteration check_command decomposed_from {FOR_PLUGIN}",
        "decompositions": "parent children reason timestamp",
        "or_groups": "choices selected failed",
        "bindings": "summary artifacts",
    }.items()
}
_DECISIVE = ("depends_on", "or_group", "status", "decompositions", "children", "or_groups", "choices", "selected")
"""Misspelling one of these is an error, since work would start that should not."""
_FOR_DEPENDS_ON = re.compile(
    r"deps?|depend\w*|needs?|requires?|prereq\w*|after|blocked(?:by|on)|blockers|waits?(?:for|on)"
)


class UnreadKey(NamedTuple):
    key: str
    position: int
    meant: str | None
    """The key of ours that it resembles."""
    is_error: bool
    names_atoms: bool


def unread_keys(root: PlanFields, ids: Collection[str]) -> Iterator[UnreadKey]:
    for place, nodes in _mappings(root):
        if _KNOWN[place].issuperset(nodes):
            continue
        for key in [key for key in nodes if key not in _KNOWN[place]]:
            node, meant = nodes[key], meant_by(key, _KNOWN[place])
            names_atoms = place == "atoms" and any(name in ids for name in _names(node))
            if meant == "depends_on":
                is_error = names_atoms or (_is_misspelt(key, meant) and not _is_set(nodes.get(meant)))
            else:
                meant = None if _is_set(nodes.get(meant or "")) else meant
                is_error = meant in _DECISIVE and not _may_be_a_word_of_its_own(key, meant, node)
            yield UnreadKey(key, (node.key or node).start, meant, is_error, names_atoms)


@functools.lru_cache(1024)
def meant_by(key: str, known: frozenset[str] | tuple[str, ...]) -> str | None:
    """The known key of which this one is a misspelling, or another word for it."""
    if "depends_on" in known and _FOR_DEPENDS_ON.fullmatch(plain_name(key)):
        return "depends_on"
    return next((each for each in sorted(known) if _is_misspelt(key, each)), None)


def _may_be_a_word_of_its_own(key: str, meant: str | None, node: YamlNode) -> bool:
    """Whether a near match may be the user's own key, such as `group: frontend` or `stats: 12`."""
    if meant == "status":
        return plain_name(str(node.value)[:20]) not in ("pending", "inprogress", "resolved")
    return plain_name(key) == "group"


def _is_misspelt(key: str, known: str) -> bool:
    return len(key) < 40 and bool(difflib.get_close_matches(plain_name(key), [plain_name(known)], cutoff=0.8))


def _mappings(root: PlanFields) -> Iterator[tuple[str, dict[str, YamlNode]]]:
    yield "", root.nodes
    yield "objective", root.within("objective").nodes
    yield "constraints", root.within("objective").within("constraints").nodes
    yield "control", root.within("control").nodes
    for place in ("atoms", "decompositions", "or_groups", "bindings"):
        section = node.value if (node := root.node(place)) else []
        for entry in section.values() if isinstance(section, dict) else section:
            if isinstance(entry, YamlNode) and isinstance(entry.value, dict):
                yield place, entry.entries()


def _names(node: YamlNode) -> list[str]:
    if isinstance(node.value, str):
        return [name.strip() for name in node.value.split(",")]
    return [item.value for item in node.value if isinstance(item, YamlNode) and isinstance(item.value, str)]


def _is_set(node: YamlNode | None) -> bool:
    return node is not None and not node.is_null and bool(node.value)
