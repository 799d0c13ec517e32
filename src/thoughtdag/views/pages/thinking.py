"""Serialisation of a trace's thinking to the JSON that the page's script draws."""

import bisect
from collections.abc import Iterator

from thoughtdag.analysis.audits import TraceAudit
from thoughtdag.analysis.audits.steps import StepAudit
from thoughtdag.analysis.audits.thinking import ThinkingAudit
from thoughtdag.analysis.stats.probes import probes_of
from thoughtdag.common.strings import printable, shorten
from thoughtdag.graph import Json
from thoughtdag.views.figures import describe_fall
from thoughtdag.views.pages.rich_text import rich_cell, rich_text
from thoughtdag.views.scenes.steps import describe_fate
from thoughtdag.views.terminal.thinking import story
from thoughtdag.views.typesetting.spans import as_formula

MOST_STEPS = 10_000
"""The most steps whose text is included. The strip and the episodes cover all steps."""

_GRADES = {True: ("good", " ✓", ", which is right"), False: ("bad", " ✗", ", which is wrong"), None: ("plain", "", "")}


def thinking_data(audit: TraceAudit) -> Json:
    thinking = audit.thinking
    assert thinking is not None
    steps, sentence = thinking.steps, story(audit, thinking)
    numbers = {step.id: at for at, step in enumerate(steps)}
    notices = [
        f"Of {len(steps):,} steps, the text of the first {MOST_STEPS:,} is here. "
        "`thoughtdag audit --id ID --steps` has all."
    ]
    return {
        "story": printable(sentence[0].upper() + sentence[1:] + "."),
        "characters": thinking.characters,
        "places": [round(place, 5) for place in thinking.places()],
        "kinds": [step.kind for step in steps],
        "steps": [_step(step, numbers) for step in steps[:MOST_STEPS]],
        "episodes": [
            {"kind": each.kind, "first": each.first, "last": each.last, "title": rich_cell(each.title, 120)}
            for each in thinking.episodes
        ],
        "marks": sorted(_marks(audit, thinking), key=lambda mark: mark["step"]),
        "notices": notices * (len(steps) > MOST_STEPS),
    }


def _step(step: StepAudit, numbers: dict[str, int]) -> Json:
    """Its text, its parents, whether a paragraph ends with it, and whether its calculations hold."""
    ends_a_line = "\n" in step.text[len(step.text.rstrip()) :]
    return [
        rich_text(step.text),
        [numbers[id] for id in step.parents],
        int(ends_a_line),
        int(step.status == "verified"),
    ]


def _marks(audit: TraceAudit, thinking: ThinkingAudit) -> Iterator[Json]:
    def mark(step: int, sort: str, symbol: str, tone: str, label: str, sentence: str = "") -> Json:
        words = {"label": rich_cell(label, 60), "told": rich_text(sentence or label)}
        return {"step": step, "sort": sort, "symbol": symbol, "tone": tone} | words

    history = thinking.history
    changes = [held.step for held in history.held]
    for each in (each for each in thinking.candidates if each.stated):
        answer = as_formula(shorten(each.answer, 200))
        tone, sign, verdict = _GRADES[history.held[bisect.bisect_right(changes, each.step) - 1].correct]
        found = mark(each.step, "answer", "◆", tone, answer + sign, f"answers {answer}{verdict}")
        yield found | {"isNews": each.step in changes}
    if history.first_step is not None:
        yield mark(history.first_step, "first", "★", "accent", "first writes the final answer")
    if history.is_left and history.left_step is not None:
        yield mark(history.left_step, "left", "↘", "bad", "leaves the right answer")
    for at, step in enumerate(thinking.steps):
        if step.status == "refuted" and step.fate:
            told = f"false, and {describe_fate(step.fate, step.corrected_at)}: {step.witness}"
            yield mark(at, "false", "✗", "bad" if step.fate == "carried" else "warn", f"false, {step.fate}", told)
        elif step.status == "refuted":
            yield mark(at, "false", "✗", "warn", "false", f"false: {step.witness}")
    if audit.parting and audit.parting.step < len(thinking.texts):
        yield mark(audit.parting.step, "suspect", "?", "warn", "suspect", f"suspect: it {audit.parting.reason}")
    if probed := probes_of(audit.trace):
        earlier = None
        for probe in probed.probes:
            tone, sign, verdict = _GRADES[probe.correct]
            answer = as_formula(shorten(probe.answer or "nothing", 200))
            told = f"stopped at {probe.at:.0%}, it answers {answer}{verdict}"
            last_given = min(max(0, probe.steps - 1), len(thinking.texts) - 1)
            yield mark(last_given, "probe", "▲", tone, answer + sign, told) | {"isNews": answer != earlier}
            earlier = answer
        if fall := probed.fall:
            yield mark(int(fall.step[1:]) - 1, "left", "↓", "bad", "the chance falls", describe_fall(fall))
    if (last := thinking.episodes[-1]).kind == "loop":
        yield mark(last.first, "loop", "↻", "warn", "loops from here", "from here on, it repeats itself")
