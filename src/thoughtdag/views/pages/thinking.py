"""Serialisation of a trace's thinking to the JSON that the page's script draws."""

import bisect
from collections.abc import Iterator

from thoughtdag.auditing import TraceAudit
from thoughtdag.auditing.steps import StepAudit
from thoughtdag.auditing.thinking import ThinkingAudit
from thoughtdag.graph import Json
from thoughtdag.strings import printable, shorten
from thoughtdag.views.pages.rich_text import rich_cell, rich_text
from thoughtdag.views.scenes.steps import describe_fate
from thoughtdag.views.terminal.thinking import story
from thoughtdag.views.typesetting.spans import as_formula

MOST_STEPS = 10_000
"""The most steps whose text is included. The strip and the episodes cover all steps."""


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
            {"kind": each.kind, "first": each.first, "last": each.last, "abandoned": each.abandoned}
            | {"title": rich_cell(each.title, 120)}
            for each in thinking.episodes
        ],
        "marks": sorted(_marks(thinking), key=lambda mark: mark["step"]),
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


def _marks(thinking: ThinkingAudit) -> Iterator[Json]:
    def mark(step: int, sort: str, symbol: str, tone: str, label: str, sentence: str = "") -> Json:
        words = {"label": rich_cell(label, 60), "told": rich_text(sentence or label)}
        return {"step": step, "sort": sort, "symbol": symbol, "tone": tone} | words

    history = thinking.history
    changes = [held.step for held in history.held]
    for each in thinking.candidates:
        answer = as_formula(shorten(each.answer, 200))
        correct = history.held[bisect.bisect_right(changes, each.step) - 1].correct if each.stated else None
        tone, verdict = {True: ("good", ", which is right"), False: ("bad", ", which is wrong"), None: ("plain", "")}[
            correct
        ]
        sentence = (
            f"answers {answer}{verdict}" if each.stated else f"reaches {answer}, which is later given as an answer"
        )
        sign = {True: " ✓", False: " ✗", None: ""}[correct]
        found = mark(
            each.step,
            "answer" if each.stated else "reached",
            "◆" if each.stated else "◇",
            tone,
            answer + sign,
            sentence,
        )
        yield found | {"isNews": each.step in changes or each.step == history.first_step}
    if history.first_step is not None:
        yield mark(history.first_step, "first", "★", "accent", "first reaches the final answer")
    if history.left_step is not None:
        yield mark(history.left_step, "left", "↘", "bad", "leaves the right answer")
    for at, step in enumerate(thinking.steps):
        if step.status == "refuted":
            fate = describe_fate(step.fate, step.corrected_at)
            tone = "bad" if step.fate == "carried" else "warn"
            yield mark(at, "false", "✗", tone, f"false, {step.fate}", f"false, and {fate}: {step.witness}")
    if thinking.loop_at is not None:
        at = bisect.bisect_right(thinking.places()[1:-1], thinking.loop_at)
        yield mark(at, "loop", "↻", "warn", "loops from here", "from here on, it repeats itself")
