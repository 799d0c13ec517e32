"""Terminal output of thinking: a one-line summary or an outline of one trace, and the statistics of many."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from thoughtdag.analysis.audits import TraceAudit
from thoughtdag.analysis.audits.steps import StepAudit
from thoughtdag.analysis.audits.thinking import ThinkingAudit
from thoughtdag.analysis.stats.thinking_summary import ThinkingSummary
from thoughtdag.common.strings import counted, shorten
from thoughtdag.views.terminal.scores import table
from thoughtdag.views.terminal.widgets import Grid, inert

_KINDS = {"attempt": "", "change": "cyan", "check": "green", "opening": "dim", "closing": "dim", "loop": "yellow"}
_MOST_FALSE_STEPS = 3
_MOST_CAPS = 7


def story(audit: TraceAudit, thinking: ThinkingAudit) -> str:
    """What happened in a trace's thinking, in a line or two."""
    history, places, parts = thinking.history, thinking.places(), []
    if history.first_at is not None:
        parts.append(f"final answer first written at {history.first_at:.0%}")
    if history.right_step is not None:
        declared = f"declared the right answer at {places[history.right_step + 1]:.0%}"
        left = "in the reply" if history.left_step is None else f"at {places[history.left_step + 1]:.0%}"
        parts.append(f"{declared} and left it {left}" if history.is_left else declared)
    if (approaches := 1 + sum(each.kind == "change" for each in thinking.episodes)) > 1:
        parts.append(f"{approaches} approaches")
    parts += map(_fate, sorted(thinking.false_steps, key=lambda step: step.fate != "carried")[:_MOST_FALSE_STEPS])
    if (more := len(thinking.false_steps) - _MOST_FALSE_STEPS) > 0:
        parts.append(f"{more:,} more false")
    if audit.parting and audit.parting.step < len(thinking.texts):
        parts.append(f"suspect step {audit.suspect} at {places[audit.parting.step + 1]:.0%}")
    if thinking.loop_at is not None:
        parts.append(f"loops from {thinking.loop_at:.0%} on")
    return "; ".join(parts) or _last_declared(thinking)


def _last_declared(thinking: ThinkingAudit) -> str:
    if not thinking.history.held:
        return "no declared answer was found in it"
    last = thinking.history.held[-1]
    return f"last declares the answer {shorten(last.answer, 60)}, at {thinking.places()[last.step + 1]:.0%}"


def story_row(audit: TraceAudit, thinking: ThinkingAudit) -> tuple[Text, ...]:
    outcome = inert(audit.outcome or "", "green" if audit.correct else "red")
    size = inert(f"{thinking.characters:>7,}", "dim")
    return inert(shorten(audit.trace.id, 32), "bold"), outcome, size, inert(story(audit, thinking))


def outline(thinking: ThinkingAudit) -> Grid:
    """A line for each episode, and beneath it each change of answer and each false step."""
    places, steps = thinking.places(), thinking.steps
    events: list[tuple[int, Text]] = []
    for at, step in enumerate(steps):
        if step.status == "refuted":
            events.append((at, inert(f"✗ {_fate(step)}: {shorten(step.witness or '', 120)}", "red")))
    for held in thinking.history.held:
        verdict = {True: ", which is right", False: ", which is wrong", None: ""}[held.correct]
        events.append(
            (held.step, inert(f"→ {steps[held.step].id} answers {shorten(held.answer, 60)}{verdict}", "bold"))
        )
    if (first := thinking.history.first_step) is not None and all(held.step != first for held in thinking.history.held):
        events.append((first, inert(f"→ {steps[first].id} first writes the final answer", "bold")))
    rows = []
    for each in thinking.episodes:
        span = inert(f"{steps[each.first].id}–{steps[each.last].id}", "dim")
        rows.append((Text(f"{places[each.first]:4.0%}"), span, Text(each.kind, _KINDS[each.kind]), inert(each.title)))
        inside = sorted((event for event in events if each.first <= event[0] <= each.last), key=lambda event: event[0])
        rows += [(Text(f"{places[at]:4.0%}", "dim"), Text(), Text(), text) for at, text in inside[:8]]
        if len(inside) > 8:
            rows.append((Text(), Text(), Text(), Text(f"and {len(inside) - 8:,} more", "dim")))
    return Grid(rows)


def thinking_facts(summary: ThinkingSummary) -> dict[str, str]:
    counts = summary.counts
    false = [f"{counts[fate]:,} {fate}" for fate in ("corrected", "carried") if counts[fate]]
    facts = {
        "Thinking": f"{summary.characters:,} characters in {counted(summary.traces, 'trace')}. "
        "What follows is inferred from its words."
    }
    if summary.first_answer_at is not None:
        among = f"the median of the {summary.answered:,} where it was found"
        facts["Answer"] = f"first written at {summary.first_answer_at:.0%} ({among})"
    facts["Episodes"] = f"{counts['approaches']:,} approaches; {counted(counts['checks'], 'check')} of earlier results"
    facts["Thoughts"] = f"{counts['checked']:,} of {counted(counts['steps'], 'step')} could be checked"
    if counts["refuted"]:
        facts["Thoughts"] += f"; {counts['refuted']:,} false" + (f" ({', '.join(false)})" if false else "")
    if counts["loops"]:
        facts["Loops"] = f"in {counted(counts['loops'], 'trace')}, taking {summary.in_loops:.0%} of all the thinking"
    return facts


def caps_parts(summary: ThinkingSummary) -> Iterator[RenderableType]:
    caps = summary.caps[::-1][:: -(-len(summary.caps) // _MOST_CAPS) or 1][::-1]
    if len(caps) > 1:
        rows = table("cap on thinking, in characters", *(f"{cap.characters:,}" for cap in caps))
        rows.add_row("right, if cut off", *(f"{cap.finished:.0%}" for cap in caps))
        rows.add_row("thinking saved", *(f"{cap.thinking_saved:.0%}" for cap in caps))
        yield from ("", rows)


def _fate(step: StepAudit) -> str:
    if step.fate == "corrected":
        return f"false step {step.id} corrected" + (f" at {step.corrected_at}" if step.corrected_at != step.id else "")
    return f"false step {step.id} carried into the answer" if step.fate else f"false step {step.id}"
