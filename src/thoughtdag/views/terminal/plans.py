"""Terminal output of a plan: its tree of atoms, and the results of its base case's checks."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from thoughtdag.common.strings import shorten
from thoughtdag.plans import Checked, Plan, briefings, readiness
from thoughtdag.plans.readiness import State
from thoughtdag.plans.structure import AnyOf
from thoughtdag.views.terminal.widgets import inert

_LOOKS: dict[State, tuple[str, str]] = {
    "resolved": ("✓", "green"),
    "in progress": ("◐", "yellow"),
    "ready": ("●", "bold cyan"),
    "blocked": ("○", ""),
    "failed": ("✗", "red"),
    "not selected": ("·", "dim"),
}
_WIDEST_RAIL = 36


class PlanView:
    """The tree of atoms, each with its state and what it waits for. Alternatives stand under their group."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._states = plan, readiness.states(plan)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if self._plan.goal:
            yield inert(self._plan.goal.strip(), "bold")
        for unit, rail, below in self._outline():
            heading, *details = self._group(unit) if isinstance(unit, AnyOf) else self._atom(unit)
            room = max(20, options.max_width - len(below))
            lines = [line for text in (heading, *details) for line in text.wrap(console, room)]
            for position, line in enumerate(lines):
                row = Text.assemble((below if position else rail, "dim"), line)
                row.rstrip()
                yield row
        yield Text()
        yield self._footer()

    def _outline(self) -> Iterator[tuple[str | AnyOf, str, str]]:
        """Each row, with the rail before its first line and before its others."""
        pending: list[tuple[str | AnyOf, str, bool]] = []

        def expect(units: list[str | AnyOf], rail: str) -> None:
            pending.extend((unit, rail, not position) for position, unit in enumerate(reversed(units)))

        expect(self._under(None), "")
        while pending:
            unit, rail, last = pending.pop()
            inner, onward = self._under(unit), rail + ("   " if last else "│  ")
            yield unit, rail + ("└─ " if last else "├─ "), onward + ("│ " if inner else "  ")
            expect(inner, onward[-_WIDEST_RAIL:])

    def _under(self, unit: str | AnyOf | None) -> list[str | AnyOf]:
        shape = self._plan.shape
        if isinstance(unit, AnyOf):
            return list(shape.choices[unit.group])
        ids = (
            [id for id in self._plan.atoms if id not in shape.parent] if unit is None else shape.children.get(unit, [])
        )
        return list(dict.fromkeys(map(shape.unit, ids)))

    def _group(self, unit: AnyOf) -> list[Text]:
        exhausted = self._plan.groups[unit.group].chosen is None
        return [Text.assemble("◇ one of ", inert(unit.group, "bold"), ("  no choice left" if exhausted else "", "red"))]

    def _atom(self, id: str) -> list[Text]:
        atom, state = self._plan.atoms[id], self._states[id]
        sign, style = _LOOKS[state]
        note: str = state
        if state == "blocked":
            note = f"waits for {', '.join(readiness.blockers(self._plan, id))}"
        elif state == "in progress" and atom.claimed_by:
            note = f"in progress: {atom.claimed_by}" + (f", since {atom.claimed_at}" if atom.claimed_at else "")
        lines = [Text.assemble((f"{sign} ", style), inert(id, "bold"), "  ", inert(note, style or "dim"))]
        if atom.description.strip():
            lines.append(inert(atom.description.strip(), "dim" if state in ("failed", "not selected") else ""))
        if state == "resolved" and (binding := self._plan.bindings.get(id)):
            if binding.summary or binding.artifacts:
                lines.append(inert(f"→ {_result(binding.summary, binding.artifacts)}", "dim"))
        elif state == "failed" and (reason := readiness.why_failed(self._plan, id)):
            lines.append(inert(shorten(reason, 200), "red"))
        elif atom.attempts and state != "resolved":
            lines.append(inert(f"attempt {atom.attempts} failed: {shorten(atom.last_failure, 200)}", "red"))
        if atom.check_command and state != "resolved":
            lines.append(inert(f"check: {shorten(atom.check_command, 200)}", "dim"))
        return lines if state == "resolved" else [*lines, *self._record(id, state)]

    def _record(self, id: str, state: State) -> Iterator[Text]:
        """The latest note, and the latest result that was undone."""
        for note in briefings.notes(self._plan, id)[-1:]:
            yield inert(f"note: {shorten(note, 200)}", "dim")
        for result in briefings.earlier(self._plan, id)[-1:]:
            if result["summary"] or result["artifacts"]:
                yield inert(f"earlier: {_result(result['summary'], result['artifacts'])}", "dim")
            if state in readiness.OPEN:
                yield inert(shorten(result["reason"], 200), "dim")

    def _footer(self) -> Text:
        counts = Counter(self._states.values())
        tally = ", ".join(f"{counts[state]} {state}" for state in _LOOKS if counts[state]) or "No atoms yet"
        if why := readiness.why_stopped(self._plan):
            return Text.assemble(f"{tally}. ", inert(f"Stopped: {why}.", "bold red"))
        return Text(f"{tally}. Completed." if self._plan.control.status == "completed" else f"{tally}.")


def _result(summary: str, artifacts: Sequence[str]) -> str:
    return shorten(summary, 200) + (f" ({', '.join(artifacts)})" if artifacts else "")


def checklist(result: Checked, indent: str = "") -> Iterator[Text]:
    """The checks inside a result, one under another."""
    for check in result.checks:
        sign, style = _LOOKS["resolved" if check.passed else "failed"]
        yield Text.assemble(
            indent, (f"{sign} ", style), inert(check.item), (" (any one)" if check.type == "any_of" else "", "dim")
        )
        yield from (inert(f"{indent}  {line}", "dim") for line in check.evidence.splitlines())
        yield from checklist(check, f"{indent}  ")
