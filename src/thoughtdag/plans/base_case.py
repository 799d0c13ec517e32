"""Parse a plan's base case: the checks that decide whether its goal is met. Nothing is run here."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from thoughtdag.plans.storage.fields import PlanFields
from thoughtdag.plans.storage.yaml_tree import Unreadable

Kind: TypeAlias = Literal["command", "not_command", "file", "not_file", "assertion", "quality"]
_KINDS: tuple[Kind, ...] = get_args(Kind)

CHECK_SECONDS = 120.0
PASS_THRESHOLD = 3.0


@dataclass(frozen=True, slots=True)
class Criterion:
    text: str
    weight: float = 1.0


@dataclass(frozen=True, slots=True)
class BaseCheck:
    item: str
    type: Kind
    value: str
    timeout: float = CHECK_SECONDS
    rubric: tuple[Criterion, ...] = ()
    pass_threshold: float = PASS_THRESHOLD
    scope: tuple[str, ...] = ()
    """Glob patterns of the files that the model judge reads."""


@dataclass(frozen=True, slots=True)
class Checklist:
    item: str
    type: Literal["group", "any_of"]
    entries: "tuple[BaseCheck | Checklist, ...]"


def read_base_case(root: PlanFields) -> Checklist | None:
    section = root.within("objective").within("base_case")
    if not section.nodes:
        return None
    if section.node("checklist"):
        return Checklist("base case", "group", _entries(section, "checklist"))
    return Checklist("base case", "group", (_check(section, ""),))


def _entries(holder: PlanFields, key: str) -> tuple[BaseCheck | Checklist, ...]:
    if not (entries := holder.each(key)):
        raise Unreadable(f"{key} is empty, so it would check nothing.", holder.position)
    return tuple(map(_entry, entries))


def _entry(entry: PlanFields) -> BaseCheck | Checklist:
    item = entry.text("item")
    if sum(entry.node(key) is not None for key in ("check", "group", "any_of")) != 1:
        raise Unreadable("a checklist's entry needs one of check, group and any_of.", entry.position)
    if entry.node("check"):
        return _check(entry.within("check"), item)
    kind: Literal["group", "any_of"] = "group" if entry.node("group") else "any_of"
    return Checklist(item or kind, kind, _entries(entry, kind))


def _check(check: PlanFields, item: str) -> BaseCheck:
    kind = check.word("type", _KINDS)
    listed = (node := check.node("criteria")) is not None and isinstance(node.value, list)
    criteria = "; ".join(check.names("criteria")) if listed else check.text("criteria")
    value = (check.text("value") or (criteria if kind in ("assertion", "quality") else "")).strip()
    rubric = tuple(map(_criterion, check.each("rubric"))) if kind in ("assertion", "quality") else ()
    if not value and not rubric:
        needed = "criteria or a rubric" if kind == "quality" else "a value"
        raise Unreadable(f"a check of type {kind} needs {needed}.", check.position)
    if rubric and not any(criterion.weight for criterion in rubric):
        raise Unreadable("a rubric needs a weight above 0.", check.position)
    if not rubric and (kind == "quality" or (kind == "assertion" and check.node("pass_threshold"))):
        rubric = (Criterion(value),)
    timeout, threshold = (
        check.number("timeout", CHECK_SECONDS, 0.001),
        check.number("pass_threshold", PASS_THRESHOLD, 1, 5),
    )
    return BaseCheck(item or value or kind, kind, value, timeout, rubric, threshold, check.names("scope"))


def _criterion(entry: PlanFields) -> Criterion:
    levels = entry.within("levels")
    lines = [entry.name("criterion"), entry.text("description"), *(f"{n}: {levels.text(n)}" for n in levels.nodes)]
    return Criterion("\n".join(filter(None, lines)), entry.number("weight", 1))
