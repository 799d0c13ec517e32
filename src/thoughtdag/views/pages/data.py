"""Serialisation of one trace, run, plan or process to the JSON that the page's script draws."""

from dataclasses import asdict

from thoughtdag.common.strings import counted, printable, shorten
from thoughtdag.graph import Json
from thoughtdag.views.pages.card_sizes import card_size, label_size
from thoughtdag.views.pages.rich_text import rich, rich_text
from thoughtdag.views.pages.thinking import thinking_data
from thoughtdag.views.scenes.calls import duration
from thoughtdag.views.scenes.layout import Size, lay_out
from thoughtdag.views.scenes.limits import can_unfold, within_limits
from thoughtdag.views.scenes.scene import Card, Scene
from thoughtdag.views.scenes.timeline import Timeline
from thoughtdag.views.subjects import Subject
from thoughtdag.views.typesetting.spans import spans_of, verbatim

_MOST_FINDINGS, _MOST_BARS = 200, 3000


def subject_data(subject: Subject) -> Json:
    findings = subject.findings[:_MOST_FINDINGS]
    return {
        "title": printable(subject.title),
        "problem": rich_text(subject.problem),
        "facts": [[label, rich_text(fact)] for label, fact in subject.facts.items()],
        "findings": [[each.severity, each.code, each.node, rich_text(each.message)] for each in findings],
        "moreFindings": len(subject.findings) - len(findings),
        "scenes": [_scene(within_limits(scene)) for scene in subject.scenes],
        "story": [[printable(each.heading), rich_text(each.text), each.node, each.tone] for each in subject.story],
        "thinking": subject.audit_with_thinking and thinking_data(subject.audit_with_thinking),
        "timeline": _timeline(subject.timeline) if subject.timeline and subject.timeline.calls else None,
    }


def _scene(scene: Scene) -> Json:
    hosts = {card.host for card in scene.cards.values()}
    raw_texts: dict[str, int] = {}  # the samples of one call share a prompt
    cards, sizes = [], {}
    for id, card in scene.cards.items():
        text, note = verbatim(card.text) if card.raw else spans_of(card.text), spans_of(card.note)
        sizes[id] = card_size(card, text, note, id in hosts)
        cards.append(_card(card, raw_texts) | {"text": rich(text), "note": rich(note)})
    return {
        "name": scene.name,
        "start": scene.start,
        "notices": scene.notices,
        "looks": {look.name: asdict(look) for look in scene.looks()},
        "lines": scene.lines(),
        "cards": cards,
        "rawTexts": list(raw_texts),
        "links": [[link.parent, link.child] for link in scene.links if link.kind != "replaced"],
        "layout": _layout(scene.folded(), sizes),
        "unfolded": _layout(scene, sizes) if can_unfold(scene) else None,
    }


def _card(card: Card, raw_texts: dict[str, int]) -> dict[str, Json]:
    passages = [
        [
            each.label,
            raw_texts.setdefault(printable(each.text), len(raw_texts)) if each.raw else rich_text(each.text),
        ]
        for each in card.passages
    ]
    return {
        "id": card.id,
        "heading": printable(shorten(card.heading, 120)),
        "looks": [look.name for look in card.looks],
        "derivation": card.in_derivation,
        "raw": card.raw,
        "host": card.host,
        "facts": [[printable(label), printable(fact)] for label, fact in card.facts.items()],
        "passages": passages,
    }


def _layout(scene: Scene, sizes: dict[str, Size]) -> Json:
    layout = lay_out(scene, sizes, label_size)
    routes = [
        {
            "ends": [route.link.parent, route.link.child],
            "kind": f"{route.link.kind} direct" if route.direct else route.link.kind,
            "points": [round(value) for point in route.points for value in point],
            "label": route.label and [printable(route.link.label), *map(round, route.label)],
        }
        for route in layout.routes
    ]
    boxes = [[id, *map(round, box)] for id, box in layout.boxes.items()]
    return {"width": round(layout.width), "height": round(layout.height), "boxes": boxes, "routes": routes}


def _timeline(timeline: Timeline) -> Json:
    calls = timeline.calls
    critical, total = [call for call in calls if call.critical], max(call.end for call in calls)
    summary = (
        f"{counted(len(calls), 'call')} in {duration(total)}. "
        f"The critical path has {len(critical):,}, which took {duration(sum(call.seconds for call in critical))}."
    )
    if timeline.paused:
        summary += f" Pauses of {duration(timeline.paused)} are cut out."
    if len(calls) > _MOST_BARS:
        calls = sorted(calls, key=lambda call: (call.critical, call.seconds), reverse=True)[:_MOST_BARS]
        summary += f" Only {_MOST_BARS:,} are drawn: the critical, then the longest."
    bars = [
        {
            "prompt": printable(call.prompt),
            "title": f"{printable(call.prompt)}: {counted(len(call.nodes), 'sample')} in {duration(call.seconds)}",
            "start": round(call.start, 4),
            "seconds": round(call.seconds, 4),
            "lane": call.lane,
            "critical": call.critical,
            "nodes": call.nodes,
        }
        for call in calls
    ]
    return {"summary": summary, "seconds": total, "calls": bars}
