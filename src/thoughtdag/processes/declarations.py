"""One block of a document as an element, with the other elements that it names."""

import json
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from thoughtdag.graph import Json
from thoughtdag.graph.labels import as_text
from thoughtdag.processes import fields as read
from thoughtdag.processes.blocks import Fields, Place
from thoughtdag.processes.definition import Guidance
from thoughtdag.processes.elements import (
    Approval,
    Command,
    Condition,
    Decision,
    Element,
    Evidence,
    Manual,
    Passage,
    Question,
    Retry,
    Rule,
    Tool,
    Work,
    negation,
)
from thoughtdag.processes.expressions import Reads, reads_of
from thoughtdag.processes.fields import Form
from thoughtdag.processes.templates import reads_in

_NOTES = ("owner", "description", "system", "requiredEntity")
_COMMON = ("id", "title", "retry", "timeout", "approval", "requiresApproval", *_NOTES)
_APPROVAL = ("approvers", "timeout", "escalateTo", "onReject", "maxRevisions")
_RETRY = ("maxAttempts", "firstRetryInterval", "backoffCoefficient", "maxRetryInterval")
NODE_TYPES = {
    "step": ("tool", "inputMap", "run", "prompt", "strategy"),
    "condition": ("expression", "thenBranch", "elseBranch"),
    "decision": ("options", "prompt"),
    "evidence": ("requires",),
    "flow": ("parallel",),
    "approval_gate": ("appliesTo", *_APPROVAL),
    "policy_rule": ("expression", "appliesTo"),
}
GUIDANCE_TYPES = ("skill", "instruction")
_ANY_TYPES_FIELDS = {name for names in NODE_TYPES.values() for name in names}
_STRUCTURE = ("thenBranch", "elseBranch", "options", "parallel", "appliesTo")


@dataclass(frozen=True, slots=True)
class Branch:
    members: tuple[str, ...]
    place: Place
    conditions: tuple[str | None, ...] = (None,)
    """One for each edge into it: several options may share a branch."""


@dataclass(frozen=True, slots=True)
class Declaration:
    element: Element
    form: Form
    branches: tuple[Branch, ...]
    targets: tuple[str, ...]
    """What a gate or a rule applies to."""


def declare(type: str, fields: Fields, *, bare: bool = False) -> Declaration:
    """With `bare`, it is a node of a ProcessDAG, whose edges say all that there is to say of structure."""
    known = [name for name in dict.fromkeys((*_COMMON, *NODE_TYPES[type])) if not (bare and name in _STRUCTURE)]
    form = Form(fields, f"this {type}", known, _ANY_TYPES_FIELDS)
    title = form.get("title", read.text) if fields.get("title") != "" else None
    id = form.get("id", _id) or re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", title or "").lower()).strip("-")
    if not id:
        raise form.place.error(f"this {type} needs an id, or a title to make one from.")
    is_gate = type == "approval_gate"
    element = Element(
        id,
        type,
        _work(type, id, form, bare),
        form.place.line,
        title,
        form.get("retry", _retry),
        None if is_gate else form.get("timeout", read.time_limit),
        _gate(form) if is_gate else _own_approval(form),
        {name: form.need(name, _note) for name in _NOTES if name in form},
    )
    return Declaration(element, form, () if bare else _branches(element, form), form.get("appliesTo", read.texts) or ())


def guidance_from(block: Json) -> Guidance:
    """Their fields are not ours to know, so whatever they hold is passed on."""
    if not isinstance(block, Fields):
        return Guidance(_note(block or ""))
    targets = Form(block, "this block", ["appliesTo"], ()).get("appliesTo", read.texts) or ()
    prose = ("title", "text", "content", "body", "description", "instruction", "instructions")
    said = {key: value for key, value in block.items() if key not in ("id", "appliesTo") and value is not None}
    return Guidance("\n".join(_note(v) if k in prose else f"{k}: {_note(v)}" for k, v in said.items()), targets)


def option_condition(decision: str, option: str) -> str:
    return f"steps[{json.dumps(decision, ensure_ascii=False)}] == {json.dumps(option, ensure_ascii=False)}"


def reads_by(work: Work) -> Reads:
    match work:
        case Condition(str(expression)) | Rule(str(expression)):
            return reads_of(expression)
        case Tool(_, template) | Command(template) | Question(template) | Decision(_, template):
            return reads_in(template)
    return Reads()


def expression(value: Json) -> str:
    reads_of(read.text(value))
    return read.text(value)


def _id(value: Json) -> str:
    if not (id := read.text(value)).isprintable() or len(id) > 200:
        raise ValueError("it must be one line of at most 200 characters")
    return id


def _note(value: Json) -> str:
    return ", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value).strip()


def _template(reader: Callable[[Json], Any]) -> Callable[[Json], Any]:
    def checked(value: Json) -> Any:
        reads_in(template := reader(value))
        return template

    return checked


def _work(type: str, id: str, form: Form, bare: bool) -> Work:
    match type:
        case "step":
            return _step(form)
        case "condition":
            return Condition(None if bare else form.need("expression", expression))
        case "policy_rule":
            return Rule(form.get("expression", expression) if bare else form.need("expression", expression))
        case "decision":
            names = () if bare else form.need("options", _options)
            options = {name: option_condition(id, name) for name in names}
            return Decision(options, form.get("prompt", _template(read.text)))
        case "evidence":
            return form.get("requires", _requirements) or Evidence()
    return Passage()


def _step(form: Form) -> Work:
    if len(ways := [name for name in ("tool", "run", "prompt") if name in form]) > 1:
        raise form.at(ways[1]).error(f"a step has one of tool, run and prompt, and this has {' and '.join(ways)}.")
    for detail, way in (("inputMap", "tool"), ("strategy", "prompt")):
        if detail in form and way not in form:
            raise form.at(detail).error(f"{detail} goes with {way}, which this step lacks.")
    if "tool" in form:
        inputs = form.get("inputMap", _template(read.mapping)) or {}
        return Tool(form.need("tool", read.text), json.loads(json.dumps(inputs)))
    if "run" in form:
        return Command(form.need("run", _template(_arguments)))
    if "prompt" in form:
        return Question(form.need("prompt", _template(read.text)), form.get("strategy", read.text))
    return Manual()


def _arguments(value: Json) -> tuple[str, ...]:
    if not isinstance(value, list) or not value:
        raise ValueError('expected a list of arguments, as in [echo, "{{name}}"]. No shell splits a command')
    return tuple(map(read.verbatim, value))


def _options(value: Json) -> dict[str, tuple[str, ...]]:
    if not value:
        raise ValueError("there are none")
    if isinstance(value, list):
        return dict.fromkeys(read.texts(value), ())
    return {read.text(name): read.texts(branch) for name, branch in read.mapping(value).items()}


def _requirements(value: Json) -> Evidence:
    items = value if isinstance(value, list) else [value]
    files = [Form(item, "a requirement", ["file"], None) for item in items if isinstance(item, Fields)]
    values = read.texts([item for item in items if not isinstance(item, Fields)])
    return Evidence(values, tuple(file.need("file", read.text) for file in files))


def _retry(value: Json) -> Retry:
    form = Form(read.mapping(value), "retry", _RETRY, None)
    return Retry(
        form.need("maxAttempts", read.count(1)),
        form.get("firstRetryInterval", read.duration),
        form.get("backoffCoefficient", read.number(1)),
        form.get("maxRetryInterval", read.duration),
    )


def _approval(form: Form) -> Approval:
    return Approval(
        form.get("approvers", read.texts) or (),
        form.get("timeout", read.time_limit),
        form.get("escalateTo", lambda value: read.texts(value) if isinstance(value, list) else read.text(value)),
        form.get("onReject", read.one_of("abort", "revise", "escalate")),
        form.get("maxRevisions", read.count(0)),
    )


def _own_approval(form: Form) -> Approval | None:
    def policy(value: Json) -> Approval | None:
        if isinstance(value, Fields):
            return _approval(Form(value, "approval", _APPROVAL, None))
        return Approval() if read.boolean(value) else None

    return form.get("approval", policy) or form.get("requiresApproval", policy)


def _gate(form: Form) -> Approval:
    """A document gives a gate's policy directly, and a ProcessDAG under `approval`."""
    direct = _approval(form)
    given = {name: value for name in direct.__slots__ if (value := getattr(direct, name)) not in (None, ())}
    return replace(_own_approval(form) or direct, **given)


def _branches(element: Element, form: Form) -> tuple[Branch, ...]:
    match element.work:
        case Condition(str(test)):
            sides = {"thenBranch": test, "elseBranch": negation(test)}
            if not any(side in form for side in sides):
                raise form.place.error("this condition needs thenBranch or elseBranch.")
            return tuple(
                Branch(form.get(side, read.texts) or (), form.at(side), (when,)) for side, when in sides.items()
            )
        case Decision(conditions):
            shared: dict[tuple[str, ...], list[str]] = {}
            for name, members in form.need("options", _options).items():
                shared.setdefault(members, []).append(conditions[name])
            return tuple(Branch(members, form.at("options"), tuple(when)) for members, when in shared.items())
    if element.type == "flow":
        return tuple(Branch(members, form.at("parallel")) for members in form.need("parallel", _lanes))
    return ()


def _lanes(value: Json) -> list[tuple[str, ...]]:
    lanes = [read.texts(lane) for lane in (value if isinstance(value, list) else [value])]
    if not lanes or not all(lanes):
        raise ValueError("expected a list of ids")
    return lanes
