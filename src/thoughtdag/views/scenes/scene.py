"""The data model of a scene: a card for each node of a graph, and an arrow for each edge."""

from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from thoughtdag.views.scenes.styles import LINES, ORDER, Look

LinkKind: TypeAlias = Literal["plain", "derivation", "main", "follows", "replaced", "choice", "untaken"]


@dataclass(frozen=True, slots=True)
class Passage:
    """A longer text among a card's details. Prompts and replies are `raw`: they are shown as they were sent."""

    label: str
    text: str
    raw: bool = False


@dataclass(frozen=True, slots=True)
class Card:
    id: str
    heading: str
    text: str
    looks: tuple[Look, ...] = ()
    """The first that has a frame gives the card its frame."""
    note: str = ""
    """A line under the text, such as the witness of a refutation."""
    in_derivation: bool = False
    raw: bool = False
    """Whether the text is data, in which a dollar sign begins no formula."""
    host: str | None = None
    """The card behind which this one is folded until asked for."""
    facts: dict[str, str] = field(default_factory=dict)
    passages: tuple[Passage, ...] = ()

    @property
    def framing(self) -> Look | None:
        return next((look for look in self.looks if look.frame), None)


@dataclass(frozen=True, slots=True)
class Arrow:
    parent: str
    child: str
    kind: LinkKind = "plain"
    label: str = ""


@dataclass(frozen=True)
class Scene:
    name: str
    cards: dict[str, Card]
    """By id, parents first."""
    links: list[Arrow]
    start: str | None = None
    """The card to open on."""
    notices: tuple[str, ...] = ()

    def folded(self) -> "Scene":
        return self.only({id for id, card in self.cards.items() if card.host is None})

    def only(self, ids: set[str], *notices: str) -> "Scene":
        cards = {id: card for id, card in self.cards.items() if id in ids}
        links = [link for link in self.links if link.parent in ids and link.child in ids]
        return Scene(self.name, cards, links, self.start if self.start in ids else None, self.notices + notices)

    def looks(self) -> list[Look]:
        """The looks in use, for a legend. One that is only ever a tag has no frame here."""
        used = dict.fromkeys(look for card in self.cards.values() for look in card.looks)
        framing = {card.framing for card in self.cards.values()}
        ordered = sorted(used, key=lambda look: ORDER.index(look) if look in ORDER else len(ORDER))
        return [look if look in framing else replace(look, frame=None) for look in ordered]

    def lines(self) -> dict[str, str]:
        used: set[str] = {link.kind for link in self.links}
        return {kind: meaning for kind, meaning in LINES.items() if kind in used}
