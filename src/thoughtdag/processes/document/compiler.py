"""Read a `.lagom.md`, a `.lagom.json` or a bare ProcessDAG, and compile it."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from thoughtdag.processes.document.lookalikes import is_element

if TYPE_CHECKING:
    from markdown_it.token import Token

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from thoughtdag.common.strings import plain_name, suggestion
from thoughtdag.errors import InputError
from thoughtdag.graph import Json
from thoughtdag.graph.values import as_json
from thoughtdag.inputs.encodings import encoding_of, read_text
from thoughtdag.processes.definition import Process
from thoughtdag.processes.document import lookalikes
from thoughtdag.processes.document.bare_dag import bare_graph
from thoughtdag.processes.document.blocks import BlockFields, Place, YamlReader, read_json
from thoughtdag.processes.document.element_reader import (
    GUIDANCE_TYPES,
    NODE_TYPES,
    TYPES,
    Declaration,
    declare,
    guidance_from,
)
from thoughtdag.processes.document.graph_builder import Derivation, by_id, check_known
from thoughtdag.processes.document.references import check_references

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
LARGEST_DOCUMENT = 4_000_000
"""Bytes."""
MOST_ELEMENTS = 20_000
_MOST_LINES = 250_000

_Block: TypeAlias = tuple[str, Json, Place, str]
"""An element's type, its fields, where it is, and the prose around it."""
_FRONT_MATTER = re.compile(r"(\s*)---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_SIGNS = re.compile(r'(?:```|~~~) ?lagom\.|"kind"\s*:\s*"LagomDocument"|"elementType"\s*:', re.IGNORECASE)


def compile(file: str | os.PathLike[str]) -> Process:
    """Compile a process document into its graph. Nothing in the document is executed.

    Args:
        file: A `.lagom.md`, a `.lagom.json` or a bare ProcessDAG. `-` reads standard input.

    Returns:
        The process, which `run`, `create` and `dry_run` accept in place of a path.

    Raises:
        GraphError: The document is invalid. The message gives the line.
        InputError: The file is unreadable, too large, or has no process elements.

    Example:
        >>> [node["id"] for node in processes.compile("examples/notice.lagom.md").to_json()["nodes"]]
        ['draft', 'fit-to-post', 'review', 'post']
    """
    name = os.fspath(file)
    too_large = InputError(f"{name} is too large for a process: the limit is {LARGEST_DOCUMENT // 10**6} MB.")
    if os.path.isfile(name) and Path(name).stat().st_size > LARGEST_DOCUMENT:  # noqa: PTH113
        raise too_large
    if len(text := read_text(name)) > LARGEST_DOCUMENT:
        raise too_large
    return compile_text(text, "standard input" if name == "-" else name)


def compile_text(text: str, name: str = "the document") -> Process:
    r"""Compile a process document that is given as a string.

    Args:
        text: Markdown or JSON.
        name: What error messages call the document.

    Returns:
        The process.

    Raises:
        GraphError: The document is invalid. The message gives the line.
        InputError: It is too large, or has no process elements.

    Example:
        >>> processes.compile_text("```lagom.step\nid: pack\n```").to_json()
        {'nodes': [{'id': 'pack', 'elementType': 'step'}], 'edges': []}
    """
    is_json = name.lower().endswith(".json") or re.match(r'\s*\{\s*["}]', text)
    return _from_json(text, name) if is_json else _from_markdown(text, name)


def is_process(file: str | os.PathLike[str]) -> bool:
    """Whether a file's name, or its first 64 kB, say that it is a process."""
    path = Path(file)
    try:
        with path.open("rb") as opened:
            head = opened.read(1 << 16)
        if path.name.lower().endswith((".lagom.md", ".lagom.json")):
            return True
        return path.suffix.lower() != ".jsonl" and bool(_SIGNS.search(head.decode(encoding_of(head), "ignore")))
    except (OSError, ValueError):
        return False


def _from_markdown(text: str, name: str) -> Process:
    from markdown_it import MarkdownIt

    lines = (text := re.sub(r"\r\n?", "\n", text).removeprefix("\ufeff")).split("\n")
    if len(lines) - 1 > _MOST_LINES:
        raise InputError(f"{name} is too large for a process: the limit is {_MOST_LINES:,} lines.")
    yaml = YamlReader()
    front_matter: dict[str, Json] = {}
    if (head := _FRONT_MATTER.match(text)) and not _SIGNS.search(head[2]):
        found = yaml.read(head[2], Place(name, head[1].count("\n") + 1), typed=True)
        front_matter = as_json(found) if isinstance(found, dict) else {}
        text = "\n" * head[0].count("\n") + text[head.end() :]
    tokens = MarkdownIt("commonmark").disable(["inline", "reference"]).parse(text)
    fences = list(filter(lookalikes.is_element, tokens))
    _check_count(len(fences), name)
    lookalikes.check_markdown(lines, tokens, name)
    prose = prose_by_line(text.split("\n"), tokens)

    def blocks() -> Iterator[_Block]:
        for fence in fences:
            place, (tag, *rest) = Place(name, (fence.map or [0])[0] + 1), fence.info.split()
            type = _type(tag[len("lagom.") :], place, "lagom.")
            if any(word.endswith(":") for word in rest):
                raise place.error("a field beside the tag would be lost. Put it on a line of its own.")
            yield type, yaml.read(fence.content, place), place, prose[place.line]

    heading = next((tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"), "")
    return _derived(blocks(), name, front_matter, heading)


def _from_json(text: str, name: str) -> Process:
    document = read_json(text, name)
    if isinstance(document, BlockFields) and "nodes" in document and "sections" not in document:
        return _from_dag(document, name)
    if not isinstance(document, BlockFields) or plain_name(str(document.get("kind"))) != "lagomdocument":
        raise Place(name, 1).error('a process in JSON has "kind": "LagomDocument", or else "nodes" and "edges".')
    elements = list(_elements(document))
    _check_count(len(elements), name)
    lookalikes.check_json(document, (fields for fields, _ in elements))
    blocks = ((_take_type(fields, "type"), fields, fields.place, prose) for fields, prose in elements)
    return _derived(blocks, name, as_json({key: value for key, value in document.items() if key != "sections"}))


def _elements(section: BlockFields) -> Iterator[tuple[BlockFields, str]]:
    prose = "\n\n".join(text for key in ("description", "content") if isinstance(text := section.get(key), str))
    yield from ((fields, prose) for fields in _objects(section, "elements"))
    for inner in _objects(section, "sections"):
        yield from _elements(inner)


def _from_dag(document: BlockFields, name: str) -> Process:
    nodes = _objects(document, "nodes")
    _check_count(len(nodes), name)
    lookalikes.check_json(document, nodes)
    declarations = []
    for fields in nodes:
        if (type := _take_type(fields, "elementType")) not in NODE_TYPES:
            raise fields.place.error(f"a {type} is not a node.")
        if "label" in fields:
            fields["title"] = fields.pop("label")
        declarations.append(declare(type, fields, bare=True))
    declared = by_id(declarations)
    return _checked(Process(Path(name).name, *bare_graph(declared, _objects(document, "edges"))), declared, name)


def _derived(blocks: Iterable[_Block], name: str, front_matter: Json, heading: str = "") -> Process:
    declarations, guidance = [], []
    for type, block, place, prose in blocks:
        if type in GUIDANCE_TYPES:
            guidance.append((guidance_from(block, place), place))
        elif type in NODE_TYPES:
            if not isinstance(block, BlockFields):
                raise place.error(f"this {type} must hold fields, such as `id: NAME`.")
            declarations.append(declare(type, block, prose=prose))
    declared = by_id(declarations)
    derivation = Derivation(declared)
    for each, place in guidance:
        check_known(each.applies_to, declared, place)
    spread = tuple(replace(each, applies_to=derivation.within(each.applies_to)) for each, _ in guidance if each.text)
    title = str(front_matter.get("title") or heading or Path(name).name)
    return _checked(Process(title, *derivation.graph(), spread, front_matter, derivation.governed()), declared, name)


def _checked(process: Process, declared: dict[str, Declaration], name: str) -> Process:
    if not process.nodes:
        raise InputError(f"{name} has no process elements. A step is a fenced block tagged lagom.step.")
    check_references(process, declared)
    return process


def _objects(parent: BlockFields, key: str) -> list[BlockFields]:
    items = parent.get(key) or []
    if not isinstance(items, list) or not all(isinstance(item, BlockFields) for item in items):
        raise parent.place.error(f'"{key}" must be a list of objects.')
    return items


def _take_type(fields: BlockFields, key: str) -> str:
    if not isinstance(written := fields.pop(key, None), str):
        raise fields.place.error(f'this element needs "{key}", such as "step".')
    return _type(written.lower().removeprefix("lagom."), fields.place)


def _type(written: str, place: Place, prefix: str = "") -> str:
    if type := TYPES.get(plain_name(written)):
        return type
    known = {type: prefix + type for type in TYPES.values()}
    hint = suggestion(written.lower(), known, 0.5).replace("mean ", f"mean {prefix}")
    raise place.error(f"unknown type {prefix}{written}.{hint or ' The types are ' + ', '.join(known.values()) + '.'}")


def _check_count(elements: int, name: str) -> None:
    if elements > MOST_ELEMENTS:
        raise InputError(f"{name} is too large for a process: the limit is {MOST_ELEMENTS:,} elements.")


def prose_by_line(lines: Sequence[str], tokens: Sequence["Token"]) -> dict[int, str]:
    """For the line on which each element opens, the Markdown that belongs to it.

    That is what stands before it, back to a heading or to the last element. The last element under a heading also
    has what follows it there.
    """
    landmarks = [token for token in tokens if is_element(token) or token.type == "heading_open"]
    marks = [(token.map[0], token.map[1], token) for token in landmarks if token.map]
    prose, start = {}, 0
    for index, (first, end, token) in enumerate(marks):
        if is_element(token):
            following, _, next_token = marks[index + 1] if index + 1 < len(marks) else (len(lines), 0, None)
            after = [] if next_token and is_element(next_token) else lines[end:following]
            text = _COMMENT.sub("", "\n".join([*lines[start:first], *after]))
            prose[first + 1] = re.sub(r"\n{3,}", "\n\n", text).strip("\n").rstrip()
        start = end if is_element(token) or token.tag == "h1" else first  # the title is shown already
    return prose
