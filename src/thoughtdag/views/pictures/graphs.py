"""The picture of one trace, run, plan or process: its problem, its graph and a legend."""

from collections import Counter
from dataclasses import dataclass

from matplotlib.figure import Figure

from thoughtdag.common.events import Listener
from thoughtdag.common.strings import printable, shorten
from thoughtdag.views.pictures.canvas import INK, RULE, SOFT, STRONG, TONES, paper, saved
from thoughtdag.views.pictures.frames_and_arrows import Pen
from thoughtdag.views.pictures.labels import Lettering
from thoughtdag.views.scenes.layout import Box, Layout, Size, lay_out
from thoughtdag.views.scenes.limits import within_limits
from thoughtdag.views.scenes.scene import Card, Scene
from thoughtdag.views.scenes.styles import Look
from thoughtdag.views.subjects import Subject
from thoughtdag.views.typesetting.lines import Block
from thoughtdag.views.typesetting.spans import Span, spans_of, verbatim

_MARGIN, _NARROWEST, _WIDEST_TEXT = 28, 660, 900
_ROOM, _SIDE, _END, _HEADING, _GAP = 280, 15, 9, 18, 10
_SAMPLE, _LEGEND_ROW = 30, 25


def subject_picture(subject: Subject, kind: str, listener: Listener) -> bytes:
    scene = within_limits(subject.scenes[0])
    behind, scene = Counter(card.host for card in scene.cards.values()), scene.folded()
    texts = [subject.title, subject.problem[:2000], *subject.facts.values(), *(link.label for link in scene.links)]
    texts += [card.heading + card.text[:2000] + card.note for card in scene.cards.values()]
    with paper(printable("".join(texts)), listener):
        return saved(_Picture(subject, scene, behind).figure(), kind)


@dataclass(frozen=True)
class _Face:
    """The text of a card, broken into lines."""

    heading: Block
    tags: list[tuple[Block, str]]
    text: Block
    note: Block

    @property
    def size(self) -> Size:
        top = self.heading.width + sum(tag.width + _GAP for tag, _ in self.tags)
        note = self.note.height + 9 if self.note.lines else 0
        return max(top, self.text.width, self.note.width) + 2 * _SIDE, _HEADING + self.text.height + note + 2 * _END


class _Picture:
    def __init__(self, subject: Subject, scene: Scene, behind: Counter[str | None]) -> None:
        self._subject, self._scene, self._behind = subject, scene, behind
        self._large, self._body, self._small = Lettering(14), Lettering(12.5), Lettering(10.5)
        self._faces = {id: self._face(card) for id, card in scene.cards.items()}

    def figure(self) -> Figure:
        subject, scene = self._subject, self._scene
        layout = lay_out(scene, self._sizes(), self._label_size)
        width = max(layout.width, _NARROWEST)
        room = min(width, _WIDEST_TEXT)
        title = self._large.block(spans_of(subject.problem) or [Span("bold", printable(subject.title))], room, 8)
        facts = self._small.block(self._facts(room), room, 5)
        top = title.height + 6 + facts.height + 14
        legend = self._legend(width)
        bottom = top + 24 + layout.height + 24
        height = bottom + max((y + _LEGEND_ROW for _, y, _, _ in legend), default=-24)
        figure = Figure(figsize=((width + 2 * _MARGIN) / 72, (height + 2 * _MARGIN) / 72))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-_MARGIN, width + _MARGIN), ylim=(height + _MARGIN, -_MARGIN))
        axes.set_axis_off()
        pen = self._pen = Pen(axes)
        self._large.write(axes, title, 0, 0, INK)
        self._small.write(axes, facts, 0, title.height + 6, SOFT)
        pen.rule(0, width, top, RULE)
        self._draw_graph(layout, (width - layout.width) / 2, top + 24)
        if legend:
            pen.rule(0, width, bottom, RULE)
        for x, y, sign, words in legend:
            self._draw_key(x, bottom + 12 + y, sign, words)
        return figure

    def _sizes(self) -> dict[str, Size]:
        """Cards of nearly one width get the same, so that they stand in columns."""
        sizes = {id: face.size for id, face in self._faces.items()}
        usual = max((width for width, _ in sizes.values() if width <= _ROOM + 2 * _SIDE), default=0)
        return {id: (max(width, usual), height) for id, (width, height) in sizes.items()}

    def _facts(self, room: float) -> list[Span]:
        """A fact goes to the next line whole."""
        spans: list[Span] = []
        used = 0.0
        for label, fact in self._subject.facts.items():
            if label != "Run":
                value = [Span("bold", span.text) if span.kind == "prose" else span for span in spans_of(fact)]
                whole = [Span("prose", f"{label} "), *value, Span("prose", "     ")]
                width = self._small.block(whole, room, 1).width
                spans += whole if used + width <= room else [Span("prose", "\n"), *whole]
                used = used + width if used + width <= room else width
        return spans + [Span("prose", f"\n{printable(notice)}") for notice in self._scene.notices]

    def _face(self, card: Card) -> _Face:
        room, lines = (190, 2) if card.raw else (_ROOM if len(card.text) < 200 else 400, 14)
        tags = [(look.tag, TONES[look.tone]) for look in card.looks]
        if self._behind[card.id]:
            tags.append((f"+{self._behind[card.id]} folded", SOFT))
        return _Face(
            self._bold(shorten(card.heading, 36)),
            [(self._bold(tag), colour) for tag, colour in tags],
            self._body.block(verbatim(card.text[:2000]) if card.raw else spans_of(card.text[:2000]), room, lines),
            self._small.block(spans_of(card.note), room, 4),
        )

    def _bold(self, text: str) -> Block:
        return self._small.block([Span("bold", printable(text))], _WIDEST_TEXT, 1)

    def _label(self, label: str) -> Block:
        return self._small.block(verbatim(label), 220, 3)

    def _label_size(self, label: str) -> Size:
        return self._label(label).width + 16, self._label(label).height + 5

    def _draw_graph(self, layout: Layout, left: float, top: float) -> None:
        pen = self._pen
        for route in layout.routes:
            pen.arrow([(x + left, y + top) for x, y in route.points], route.link.kind, faint=route.direct)
            if route.label:
                pen.label(box := route.label._replace(x=route.label.x + left, y=route.label.y + top))
                self._small.write(pen.axes, self._label(route.link.label), box.x + 8, box.y + 2.5, STRONG)
        for id, box in layout.boxes.items():
            self._draw_card(self._scene.cards[id], box._replace(x=box.x + left, y=box.y + top))

    def _draw_card(self, card: Card, box: Box) -> None:
        pen, face, framing = self._pen, self._faces[card.id], card.framing
        pen.frame(box, framing, strong=card.in_derivation, stacked=bool(self._behind[card.id]))
        left, right, y = box.x + _SIDE, box.x + box.width - _SIDE, box.y + _END
        self._small.write(pen.axes, face.heading, left, y, SOFT)
        x = right + _GAP
        for tag, colour in reversed(face.tags):
            x -= tag.width + _GAP
            self._small.write(pen.axes, tag, x, y, colour)
        is_set_aside = framing is not None and framing.frame == "dotted"
        self._body.write(pen.axes, face.text, left, y + _HEADING, SOFT if is_set_aside else INK)
        if face.note.lines:
            colour, y = TONES[framing.tone] if framing else SOFT, y + _HEADING + face.text.height + 4
            pen.rule(left, right, y, colour + "50")
            self._small.write(pen.axes, face.note, left, y + 4, colour)

    def _legend(self, width: float) -> list[tuple[float, float, Look | str, Block]]:
        """Each key with its place, in as many columns as fit."""
        keys: list[tuple[Look | str, list[Span]]] = [
            (look, [Span("bold", look.name), Span("prose", f"  {look.meaning}")]) for look in self._scene.looks()
        ]
        keys += [(kind, verbatim(meaning)) for kind, meaning in self._scene.lines().items()]
        blocks = [(sign, self._small.block(spans, width, 1)) for sign, spans in keys]
        column = max((block.width for _, block in blocks), default=0) + _SAMPLE + 34
        columns = max(1, int((width + 24) // column))
        rows = -(-len(blocks) // columns)
        column = min(width / columns, column + 60)
        return [(n // rows * column, n % rows * _LEGEND_ROW, *key) for n, key in enumerate(blocks)]

    def _draw_key(self, x: float, y: float, sign: Look | str, words: Block) -> None:
        pen = self._pen
        if isinstance(sign, Look):
            if sign.frame:
                pen.frame(Box(x, y, _SAMPLE, 18), sign)
            symbol = self._bold(sign.symbol)
            shift = 2.5 * (sign.frame == "striped")
            self._small.write(pen.axes, symbol, x + shift + (_SAMPLE - symbol.width) / 2, y + 1.5, TONES[sign.tone])
        else:
            pen.arrow([(x + step, y + 9) for step in (0, 7, 14, _SAMPLE - 8)], sign)
        self._small.write(pen.axes, words, x + _SAMPLE + 9, y + 1.5, SOFT)
