"""Parse one block of a document into an element, with its references to other elements."""

import json
import re
import unicodedata
from dataclasses import dataclass, replace

from thoughtdag.common.strings import plain_name
from thoughtdag.graph import Json
from thoughtdag.processes.definition import Guidance
from thoughtdag.processes.document import fields as read
from thoughtdag.processes.document.blocks import BlockFields, Place
from thoughtdag.processes.document.fields import Form
from thoughtdag.processes.document.policies import APPROVAL_FIELDS, gate_approval, own_approval, retry_policy
from thoughtdag.processes.document.schema_syntax import output_schema, required_schema
from thoughtdag.processes.elements import (
    CommandStep,
    Condition,
    Decision,
    Element,
    Evidence,
    ManualStep,
    ModelStep,
    NoWork,
    Rule,
    ToolStep,
    Work,
    negation,
)
from thoughtdag.processes.expressions import Reads, reads_of
from thoughtdag.processes.numbers import as_written, plain
from thoughtdag.processes.schemas import Schema
from thoughtdag.processes.templates import has_template, reads_in

_NOTES = ("owner", "description", "system", "requiredEntity")
COMMON_FIELDS = ("id", "title", "retry", "timeout", "approval", "requiresApproval", *_NOTES)
NODE_TYPES = {
    "step": ("tool", "inputMap", "run", "prompt", "strategy", "output"),
    "condition": ("expression", "thenBranch", "elseBranch"),
    "decision": ("options", "prompt"),
    "evidence": ("requires",),
    "flow": ("parallel",),
    "approval_gate": ("appliesTo", *APPROVAL_FIELDS),
    "policy_rule": ("expression", "appliesTo"),
}
GUIDANCE_TYPES = ("skill", "instruction")
TYPES = {plain_name(type): type for type in (*NODE_TYPES, *GUIDANCE_TYPES, "agent_action")}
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


def declare(type: str, fields: BlockFields, *, bare: bool = False, prose: str = "") -> Declaration:
    """Parse an element's fields. With `bare` it is a ProcessDAG node, whose structure comes from the edges."""
    known = [name for name in dict.fromkeys((*COMMON_FIELDS, *NODE_TYPES[type])) if not (bare and name in _STRUCTURE)]
    form = Form(fields, f"this {type}", known, _ANY_TYPES_FIELDS)
    title = form.get("title", read.template) if fields.get("title") != "" else None
    id = form.get("id", _id) or re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", title or "").lower()).strip("-")
    if not id:
        raise form.place.error(f"this {type} needs an id, or a title to make one from.")
    is_gate = type == "approval_gate"
    element = Element(
        id=id,
        type=type,
        work=_work(type, id, form, bare),
        line=form.place.line,
        title=title,
        retry=form.get("retry", retry_policy),
        timeout=None if is_gate else form.get("timeout", read.time_limit),
        approval=gate_approval(form) if is_gate else own_approval(form),
        notes={name: form.need(name, _note) for name in _NOTES if name in form},
        owners=form.get("owner", _owners) or (),
        output=_output(form),
    )
    if element.output and element.output.files and not element.needs_person:
        raise form.at("output").error("only a person can give a file. Have this step give its path, as text.")
    if element.approval or element.needs_person:
        element = replace(element, prose=prose)
    return Declaration(element, form, () if bare else _branches(element, form), form.get("appliesTo", read.texts) or ())


def guidance_from(block: Json, place: Place) -> Guidance:
    """Parse a skill or an instruction. These have no fixed fields, so whatever they hold is passed on."""
    try:
        if not isinstance(block, BlockFields):
            return Guidance(_note(block or ""))
        prose = ("title", "text", "content", "body", "description", "instruction", "instructions")
        said = {key: _note(item) for key, item in block.items() if key not in ("id", "appliesTo") and item is not None}
    except ValueError as error:
        raise place.error(f"{error}.") from None
    targets = Form(block, "this block", ["appliesTo"], ()).get("appliesTo", read.texts) or ()
    return Guidance("\n".join(note if key in prose else f"{key}: {note}" for key, note in said.items()), targets)


def option_condition(decision: str, option: str) -> str:
    return f"steps[{json.dumps(decision, ensure_ascii=False)}] == {json.dumps(option, ensure_ascii=False)}"


def reads_by(work: Work) -> Reads:
    match work:
        case Condition(str(expression)) | Rule(str(expression)):
            return reads_of(expression)
        case ToolStep(_, template) | CommandStep(template) | ModelStep(template) | Decision(_, template):
            return reads_in(template)
    return Reads()


def expression(value: Json) -> str:
    if has_template(read.text(value)):
        raise ValueError("an expression takes no {{template}}. Write the name alone, without braces or quotes")
    reads_of(read.text(value))
    return read.text(value)


def _id(value: Json) -> str:
    if not (id := read.literal(value)).isprintable() or len(id) > 200:
        raise ValueError("it must be one line of at most 200 characters")
    return id


def _note(value: Json) -> str:
    reads_in(note := ", ".join(map(as_written, value)) if isinstance(value, list) else as_written(value).strip())
    return note


def _owners(value: Json) -> tuple[str, ...]:
    return () if value == "" else read.people(value)


def _output(form: Form) -> Schema | None:
    required = form.get("requires", required_schema) or Schema()
    is_typed = any(each not in (Schema(), Schema("file")) for each in required.fields.values())
    return required if is_typed else form.get("output", output_schema)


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
            return Decision(options, form.get("prompt", read.template))
        case "evidence":
            required = form.get("requires", required_schema) or Schema()
            values = tuple(name for name, each in required.fields.items() if each.type != "file")
            return Evidence(values, tuple(required.files))
    return NoWork()


def _step(form: Form) -> Work:
    if len(ways := [name for name in ("tool", "run", "prompt") if name in form]) > 1:
        raise form.at(ways[1]).error(f"a step has one of tool, run and prompt, and this has {' and '.join(ways)}.")
    for detail, way in (("inputMap", "tool"), ("strategy", "prompt")):
        if detail in form and way not in form:
            raise form.at(detail).error(f"{detail} goes with {way}, which this step lacks.")
    if "tool" in form:
        return ToolStep(form.need("tool", read.literal), form.get("inputMap", _inputs) or {})
    if "run" in form:
        return CommandStep(form.need("run", _arguments))
    if "prompt" in form:
        return ModelStep(form.need("prompt", read.template), form.get("strategy", read.literal))
    return ManualStep()


def _inputs(value: Json) -> Json:
    reads_in(inputs := plain(read.mapping(value)))
    pending = [inputs]
    for each in pending:  # grows as it is walked
        if isinstance(each, dict) and any(map(has_template, each)):
            raise ValueError("a {{template}} is filled in only in a value, not in a key")
        pending += each.values() if isinstance(each, dict) else each if isinstance(each, list) else ()
    return inputs


def _arguments(value: Json) -> tuple[str, ...]:
    if not isinstance(value, list) or not value:
        raise ValueError('expected a list of arguments, as in [echo, "{{name}}"]. No shell splits a command')
    reads_in(arguments := tuple(map(read.verbatim, value)))
    return arguments


def _options(value: Json) -> dict[str, tuple[str, ...]]:
    if not value:
        raise ValueError("there are none")
    if isinstance(value, list):
        return dict.fromkeys(map(read.literal, value), ())
    return {read.literal(name): read.texts(branch) for name, branch in read.mapping(value).items()}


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
