"""The rows of a report's table, with all that it needs to filter, search, sort and link them."""

import contextlib
import re
from collections import Counter
from pathlib import Path

from thoughtdag.analysis.maths import calculations
from thoughtdag.common.strings import money, printable, shorten
from thoughtdag.graph import Json
from thoughtdag.graph.node_text import as_text, text_of
from thoughtdag.graph.values import digest
from thoughtdag.views.pages.rich_text import rich_cell
from thoughtdag.views.subjects import Item
from thoughtdag.views.typesetting.spans import as_formula

MOST_SEARCHED = 10_000
"""Characters of one problem."""
_LONGEST_ANSWER = 1000
_NUMBER = re.compile(r"(?:\\?[$€£])? ?(-?(?:\d{1,3}(?:,\d{3})+|\d+)?\.?\d*)(?:\\?[%°]|\^\{?\\circ\}?| [a-zA-Z ]+)?")


class ReportRows:
    """A text that recurs, such as a problem or an answer, is kept once."""

    MOST = 10_000
    """Past this a trace counts in the figures, and is not listed."""

    def __init__(self) -> None:
        self.rows: list[dict[str, Json]] = []
        self._problems: dict[str, int] = {}
        self._answers: dict[str, int] = {}
        self._keys: dict[str, int] = {}
        self._copies: Counter[str] = Counter()

    @property
    def is_full(self) -> bool:
        return len(self.rows) >= self.MOST

    def add(self, item: Item, stored: tuple[int, int] | None, groups: dict[str, str]) -> None:
        audit, result = item.audit, item.row
        trace, reasons = audit.trace, item.has_reasoning
        row = {
            "id": printable(trace.id),
            "text": self._fingerprint(item),
            "isPlace": trace.id.startswith(f"{Path(trace.source).name}#") or None,
            "stored": stored,
            "groups": groups,
            "labels": printable(
                " ".join(shorten(as_text(each), 200) for each in trace.labels.values() if isinstance(each, str))
            ),
            "problem": _number_of(trace.problem, self._problems),
            "problemKey": _number_of(result.key, self._keys),
            "outcome": audit.outcome,
            "correct": result.correct,
            "recorded": audit.recorded if result.recorded is not None else None,
            "matches": result.matches,
            "score": result.score,
            "answer": _number_of(trace.answer, self._answers),
            "gold": _number_of(trace.gold, self._answers),
            "nodes": len(trace.graph) if reasons else len(item.record.graph if item.record else ()),
            "closeness": audit.closeness,
            "refuted": len(audit.refuted) + result.thinking.get("refuted", 0) if reasons else None,
            "unused": None if audit.closeness is None else len(audit.unused),
            "suspect": audit.suspect,
            "characters": None if item.record else audit.characters,
            "analyses": {printable(name): _plain(value) for name, value in result.analyses.items()} or None,
            "errors": result.errors,
            "tokens": result.paid_tokens,
            "dollars": result.dollars,
            "money": None if result.dollars is None else money(result.dollars),
        }
        self.rows.append({name: value for name, value in row.items() if value is not None})

    def to_json(self) -> dict[str, Json]:
        return {
            "rows": self.rows,
            "problems": [[rich_cell(text, 110), printable(text[:MOST_SEARCHED])] for text in self._problems],
            "answers": [_answer(shorten(text, _LONGEST_ANSWER)) for text in self._answers],
        }

    def notices(self, traces: int) -> list[str]:
        """What is left out, given how many traces there are."""
        listed, closed = len(self.rows), sum("stored" not in row for row in self.rows)
        notices = []
        if traces > listed:
            notices.append(f"The figures cover all {traces:,} traces, and the table {listed:,} of them.")
        if closed:
            notices.append(f"To keep this page small, {closed:,} of the listed traces cannot be opened in it.")
        if notices:
            notices = [" ".join([*notices, "See any one with `thoughtdag view SOURCE --id ID`."])]
        if long := sum(len(text) > MOST_SEARCHED for text in self._problems):
            notices.append(f"Of the {long:,} longest problems, the first {MOST_SEARCHED:,} characters are searched.")
        return notices

    def _fingerprint(self, item: Item) -> str:
        """Tells a trace from others of its id, and finds it where its id is only its place in a file."""
        trace = item.audit.trace
        written = [trace.output.thinking, trace.output.reply] if trace.output else []
        whose = [item.row.labels.get(name) for name in ("model", "strategy")]
        mark = digest(trace.problem, written or [text_of(node.content) for node in trace.graph], whose, length=8)
        self._copies[mark] += 1
        return mark if self._copies[mark] == 1 else f"{mark}-{self._copies[mark]}"


def _plain(value: Json) -> Json:
    return printable(value) if isinstance(value, str) else value


def _number_of(text: str | None, numbers: dict[str, int]) -> int | None:
    return numbers.setdefault(text, len(numbers)) if text else None


def _answer(text: str) -> Json:
    return [rich_cell(as_formula(text), 40), printable(text[:200]), _value(text) if len(text) < 200 else None]


def _value(answer: str) -> float | None:
    """What it is sorted by, if it is a number or arithmetic on numbers."""
    bare = re.sub(r"\{,\}|,\\!", ",", answer).replace("−", "-").strip()
    bare = re.sub(r"\A-\\?[$€£]", "-", bare)
    bare = bare[1:-1] if len(bare) > 2 and bare[0] == bare[-1] == "$" else bare
    with contextlib.suppress(ValueError, OverflowError):
        if number := _NUMBER.fullmatch(bare):
            return float(number[1].replace(",", ""))
        if not re.search(r"[a-zA-Z=,]", re.sub(r"\\(?:[dt]?frac|times|cdot)", "", bare)):
            return next((float(each.value) for each in calculations(f"${bare} = 0$")), None)
    return None
