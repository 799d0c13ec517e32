"""The tokenizer of Diagram of Thought: role tags, records and free text, from chunks of any size."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from thoughtdag.inputs.latex_json import end_of_value

_ROLE = r"problem|proposer|critic|summari[sz]er"
_TOKEN = re.compile(
    rf"(?:\*\*|__|`)?\\?<(?P<closing>/?)(?P<role>{_ROLE})(?:[ _]?\d+| [a-z]+=[^<>]{{0,80}})?\\?>(?::?(?:\*\*|__|`))?:?"
    r"|(?<![\w@])`?@(?P<record>node|edge|status|prop|entails|eq)\b"
    r"""(?P<fields>(?:[ \t,]++[a-z]++ ?= ?["']?[^\s@,;"'`<*{]*+["']?)*+)(?:`|\*\*)?"""
    r"|<eos>",
    re.IGNORECASE,
)
_HEADING = re.compile(
    rf"[ \t]*+(?:(?:[-*>]|\d+\.|#+) +)?(?P<bold>\*\*|__)?(?P<role>{_ROLE})(?: \d+| ?\([^()]{{0,40}}\))?"
    r"(?::(?:\*\*|__)?|(?:\*\*|__):?|(?<=[a-z\d)])(?P<alone>\s*$))",
    re.IGNORECASE,
)
_FIELD = re.compile(r"""([a-z]+) ?= ?["']?([^\s,"']*)""", re.IGNORECASE)
_PAYLOAD = re.compile(r"\s*\{")
_MENTION = re.compile(r"\b(?:the|an?|as|from|by|to|of|and|or|my|our|each) $", re.IGNORECASE)
_DECORATION = re.compile(r"[\s*_#>`+•;,|-]*+(?:\d+[.)]\s*)?")
_FENCE = re.compile(r"\s*```\w*\s*")
_RAW = re.compile(r"(?:^(Problem|Justification|Answer): )?@@len=(\d{1,15})@@")


@dataclass(frozen=True, slots=True)
class Tag:
    role: str
    line: int


@dataclass(frozen=True, slots=True)
class TaggedRecord:
    name: str
    fields: dict[str, str]
    payload: str
    """The JSON of a @prop."""
    written: str
    line: int


@dataclass(frozen=True, slots=True)
class FreeText:
    text: str
    line: int
    raw: bool = False
    label: str = ""
    """For a raw block that is not a node's own text: Problem, Justification or Answer."""


@dataclass(frozen=True, slots=True)
class BadBlock:
    code: str
    message: str
    line: int


Token: TypeAlias = Tag | TaggedRecord | FreeText | BadBlock


class Tokenizer:
    """Yields tokens when their line ends, so they do not depend on where the chunks do."""

    def __init__(self) -> None:
        self._line = 1
        self._unfinished: list[str] = []
        self._block: _Block | None = None
        self._started = False

    def feed(self, chunk: str) -> Iterator[Token]:
        *lines, rest = chunk.split("\n")
        for line in lines:
            whole, self._unfinished = "".join([*self._unfinished, line, "\n"]), []
            yield from self._tokens(whole)
            self._line += 1
        self._unfinished.append(rest)

    def close(self) -> Iterator[Token]:
        yield from self._tokens("".join(self._unfinished))
        if block := self._block:
            yield from block.tokens()
        self._unfinished, self._block = [], None

    def _tokens(self, line: str) -> Iterator[Token]:
        position = 0
        while True:
            if self._block:
                position = self._block.take(line, position)
                if self._block.wanted > 0:
                    return
                yield from self._block.tokens()
                self._block = None
            header = _RAW.search(line, position) if "@@" in line else None
            yield from self._outside_blocks(line[position : header.start() if header else None], position == 0)
            if not header:
                return
            self._block, position = _Block(int(header[2]), header[1] or "", self._line), header.end()

    def _outside_blocks(self, text: str, starts_line: bool) -> Iterator[Token]:
        position = 0
        if starts_line and (heading := _HEADING.match(text)) and self._is_tag(heading):
            yield self._tag(heading["role"])
            position = heading.end()
        searched = position
        while match := _TOKEN.search(text, searched):
            searched = match.end()
            if _is_mention(match, position):
                continue
            yield from self._between(text[position : match.start()])
            if match["record"]:
                record, searched = self._record(match)
                yield record
            elif match["role"] and not match["closing"]:
                yield self._tag(match["role"])
            position = searched
        if position:
            yield from self._between(text[position:])
        elif text and not _FENCE.fullmatch(text):
            yield FreeText(text, self._line)

    def _between(self, text: str) -> Iterator[FreeText]:
        """What stands beside a tag or a record is text, unless it is a bullet or its like. A last "7." is no bullet."""
        if not _DECORATION.fullmatch(text) or (text.strip()[:1].isdigit() and text.endswith("\n")):
            yield FreeText(text, self._line)

    def _is_tag(self, heading: re.Match[str]) -> bool:
        if heading["alone"] is not None and "#" not in heading[0]:
            return False
        return heading["role"].lower() != "problem" or not self._started

    def _tag(self, role: str) -> Tag:
        self._started = True
        return Tag(plain_role(role), self._line)

    def _record(self, match: re.Match[str]) -> tuple[TaggedRecord, int]:
        self._started = True
        text, name, end, payload = match.string, match["record"].lower(), match.end(), ""
        if name == "prop" and _PAYLOAD.match(text, end):
            end = end_of_value(text, end) or len(text)
            payload = text[match.end() : end]
        fields = {key.lower(): value.lower().rstrip(".") for key, value in _FIELD.findall(match["fields"])}
        return TaggedRecord(name, fields, payload, text[match.start() : end].strip("`* \n"), self._line), end


def plain_role(role: str) -> str:
    return role.lower().replace("summariser", "summarizer")


def _is_mention(match: re.Match[str], since: int) -> bool:
    """Prose may speak of "the <critic>" or of "an @edge"."""
    text = match.string
    if match["record"]:
        return not match["fields"] and not _DECORATION.fullmatch(text, since, match.start())
    before = text[max(since, match.start() - 8) : match.start()]
    is_opening = bool(match["role"]) and not match["closing"]
    return is_opening and bool(_MENTION.search(before)) and "@node" not in text[match.end() : match.end() + 7]


class _Block:
    """Raw text of a stated number of bytes."""

    def __init__(self, length: int, label: str, line: int) -> None:
        self.wanted = self._length = length
        self._label, self._line = label, line
        self._pieces: list[str] = []

    def take(self, line: str, position: int) -> int:
        data = line[position : position + self.wanted].encode("utf-8", "surrogatepass")
        end = min(self.wanted, len(data))
        while end < len(data) and data[end] & 0xC0 == 0x80:  # finish the character
            end += 1
        self._pieces.append(data[:end].decode("utf-8", "surrogatepass"))
        self.wanted -= end
        return position + len(self._pieces[-1])

    def tokens(self) -> Iterator[Token]:
        yield FreeText("".join(self._pieces), self._line, True, self._label)
        header = f"@@len={self._length}@@"
        if self.wanted > 0:
            yield BadBlock("cut-off", f"The text stops {self.wanted:,} bytes before the end of {header}.", self._line)
        elif self.wanted < 0:
            yield BadBlock("bad-record", f"{header} ends inside a character. It counts UTF-8 bytes.", self._line)
