"""Choosing the column that holds the replies, in a file of no known tool, from its first records."""

import re
from collections.abc import Iterator, Sequence

from thoughtdag.analysis.readers.fields import USUAL_NAMES, ReadOptions
from thoughtdag.common.strings import plain_name, shorten
from thoughtdag.graph import Json
from thoughtdag.inputs.rows import Fields
from thoughtdag.inputs.think_tags import marks_an_answer

_LONG_TEXT = 200
_SENTENCE = 40
_OF_A_MODEL = re.compile(r"response|output|completion|generat(?:ion|ed)|prediction|reply|(?:model|llm)answer")
_ALSO_A_REFERENCE = ("solution", "solutions", "trace", "text")
"""Data sets give these names to their own texts too."""
_NOT_A_REPLY = re.compile(r"prompt|instruction|context|passage|expected|reference|gold|target|system")


class Columns:
    """A file's columns of text that have no usual name."""

    def __init__(self, head: Sequence[Fields], reading: ReadOptions) -> None:
        self._head, self._reading = head, reading
        usual = {plain_name(name) for meaning in USUAL_NAMES for name in reading.names(meaning)}
        self._unknown: dict[str, str] = {}
        """The longest text in each."""
        for fields in head:
            for name, cell in fields.items():
                if isinstance(cell, str) and plain_name(name) not in usual:
                    self._unknown[name] = max(self._unknown.get(name, ""), cell, key=len)
        self.rivals: list[str] = []
        """The columns that could each be the reply, where nothing says which."""
        self.replies = self._replies()

    def unread(self) -> list[str]:
        """The columns of long text that are not read."""
        return [name for name, text in self._unknown.items() if len(text) > _LONG_TEXT and name not in self.replies]

    def with_text(self) -> str:
        """Every path to a text in the first records, with the longest first."""
        found = sorted((each for fields in self._head for each in _text_paths(fields)), key=lambda each: -len(each[1]))
        return shorten(", ".join(dict.fromkeys(path for path, _ in found)), 300) or "none"

    def _replies(self) -> tuple[str, ...]:
        names = self._reading.names("solution")
        sure = [*self._reading.names("steps"), *(name for name in names if name not in _ALSO_A_REFERENCE)]
        if "solution" in self._reading.fields or any(fields.name_of(*sure) for fields in self._head):
            return names
        others = {name: text for name, text in self._unknown.items() if not _NOT_A_REPLY.search(plain_name(name))}
        named = [name for name, text in others.items() if _OF_A_MODEL.search(plain_name(name)) and text.strip()]
        if len(named) > 1:  # as with `llm_response` beside `response_time`
            named = [name for name in named if _is_prose(others[name])] or named
        weak = list(dict.fromkeys(filter(None, (fields.name_of(*_ALSO_A_REFERENCE) for fields in self._head))))
        if len(named) == 1 and (_is_prose(others[named[0]]) or not weak):
            return (named[0],)
        prose = [name for name, text in others.items() if _is_prose(text)]
        if named or (weak and prose):
            self.rivals = list(dict.fromkeys([*named, *prose, *weak]))
        return names


def _is_prose(text: str) -> bool:
    return " " in text.strip() and (len(text) > _SENTENCE or marks_an_answer(text))


def _text_paths(value: Json, path: str = "", depth: int = 6) -> Iterator[tuple[str, str]]:
    """Each path to a text inside a value, as `Fields.find` takes it, with that text."""
    if isinstance(value, str) and value.strip():
        yield path, value
    elif depth and isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value[:1]):
            yield from _text_paths(inner, f"{path}.{key}".lstrip("."), depth - 1)
