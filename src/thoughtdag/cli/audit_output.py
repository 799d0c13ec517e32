"""The text and JSON output of `audit`. It is buffered in a file until the end, so a failure prints no part of it."""

import json
import shutil
import sys
from typing import IO

from rich.console import Console
from rich.text import Text

from thoughtdag.analysis.audits import TraceAudit
from thoughtdag.auditing.audit import AuditReport
from thoughtdag.cli.output import print_json, show
from thoughtdag.common.strings import shorten
from thoughtdag.views.terminal.audits import MOST_ERRORS_SHOWN, finding_text, summary_parts
from thoughtdag.views.terminal.problems import problem_parts
from thoughtdag.views.terminal.scores import files_read
from thoughtdag.views.terminal.traces import TraceView, facts_about, step_lines
from thoughtdag.views.terminal.widgets import Grid, inert, labelled

_MOST_NODES_DRAWN = 200
_MOST_STORIES = 20
_MOST_WRONG_NAMED = 8


class JsonOutput:
    def __init__(self, held: IO[str], steps: bool) -> None:
        self._held, self._steps, self._traces = held, steps, 0

    def add(self, audit: TraceAudit) -> None:
        opening = ",\n    " if self._traces else '{\n  "traces": [\n    '
        self._held.write(opening + json.dumps(audit.to_json(steps=self._steps)))
        self._traces += 1

    def finish(self, report: AuditReport) -> None:
        if not self._traces:
            return print_json(report.to_json())
        _print_held(self._held)
        return print("\n  ]," + json.dumps(report.to_json(), indent=2).removeprefix("{"))


class TextOutput:
    """Prints an audit for people. One trace is drawn, with its findings; many give their first errors and a summary."""

    def __init__(self, held: IO[str], list_all: bool, steps: bool) -> None:
        screen = Console()
        self._console = Console(file=held, force_terminal=screen.is_terminal, no_color=screen.no_color, soft_wrap=True)
        self._held, self._list_all, self._steps = held, list_all, steps
        self._first: TraceAudit | None = None
        self._stories: list[tuple[Text, ...]] = []
        self._errors = 0
        self._wrong: dict[str, None] = {}

    def add(self, audit: TraceAudit) -> None:
        self._first = self._first or audit
        if audit.outcome == "wrong" and len(self._wrong) <= _MOST_WRONG_NAMED:
            self._wrong[shorten(audit.trace.id, 40)] = None
        if self._steps:
            for line in step_lines(audit):
                self._console.print(line)
        for found in audit.findings:
            self._errors += found.severity == "error"
            is_shown = found.severity == "error" and self._errors <= MOST_ERRORS_SHOWN
            if self._list_all or is_shown or found.code == "critic-doubt":
                self._console.print(finding_text(audit.trace, found))
        if audit.thinking and (self._list_all or len(self._stories) < _MOST_STORIES):
            from thoughtdag.views.terminal.thinking import story_row

            self._stories.append(story_row(audit, audit.thinking))

    def finish(self, report: AuditReport) -> None:
        if any(file.format not in ("text", "run") or file.notes for file in report.files):
            show(files_read(report.files), "")
        if report.graph:
            show(*problem_parts(report.graph))
            return _print_held(self._held) if self._list_all or self._steps else None
        first = self._first
        if first and report.summary.traces == 1 and len(first.trace.graph) <= _MOST_NODES_DRAWN and not self._steps:
            return _draw(first)
        if self._held.tell():
            _print_held(self._held)
            print()
        if self._stories and report.summary.thinking:
            more = report.summary.thinking.traces - len(self._stories)
            hint = "--id ID gives the outline of one trace."
            if more:
                hint = f"--all lists the other {more:,}. {hint}"
            show(Grid(self._stories), inert(hint, "dim"), "")
        return show(*summary_parts(report.summary, all_listed=self._list_all), *self._wrong_ids())

    def _wrong_ids(self) -> list[Text | str]:
        if not self._wrong:
            return []
        ids = ", ".join(list(self._wrong)[:_MOST_WRONG_NAMED])
        more = " and others" if len(self._wrong) > _MOST_WRONG_NAMED else ""
        return ["", inert(f"Wrong: {ids}{more}. --id ID shows one trace.", "dim")]


def _draw(audit: TraceAudit) -> None:
    facts = facts_about(audit)
    if audit.thinking:
        from thoughtdag.views.terminal.thinking import outline, story

        size = f"{audit.thinking.characters:,} characters in {len(audit.thinking.steps):,} steps"
        show(inert(f"Thinking, {size}, as inferred from its words", "bold"), outline(audit.thinking), "")
        facts["Thinking"] = story(audit, audit.thinking)
    if audit.trace.graph:
        show(TraceView(audit), "")
    findings = [found for found in audit.findings if found.code != "false-thought"]  # the outline has those
    for found in findings:
        Console().print(finding_text(audit.trace, found), soft_wrap=True)
    if audit.trace.graph or audit.well_formed:
        show(*([""] if findings else []), labelled(facts))


def _print_held(held: IO[str]) -> None:
    held.seek(0)
    shutil.copyfileobj(held, sys.stdout)
