"""Size limits that cut a scene down to what Graphviz lays out quickly, with notices of what was left out."""

from collections import defaultdict
from dataclasses import replace

from thoughtdag.views.scenes.scene import Scene

MOST_CARDS = 800
"""The most cards that are drawn at once."""
MOST_FOLDED = 5000
MOST_LINKS = 4000


def within_limits(scene: Scene) -> Scene:
    """The whole scene, else the derivation, else the cards nearest to the start. Folded cards do not count."""
    shown = {id for id, card in scene.cards.items() if card.host is None}
    total, notices = len(scene.cards), []
    if len(shown) > MOST_CARDS:
        derivation = {id for id in shown if scene.cards[id].in_derivation}
        too_many = f"This graph has {total:,} nodes, and at most {MOST_CARDS} are drawn."
        if scene.start and derivation and len(derivation | {scene.start}) <= MOST_CARDS:
            shown = derivation | {scene.start}
            notices.append(f"{too_many} This is the answer's derivation.")
        else:
            centre = scene.start or next(iter(scene.cards))
            shown = _nearest(scene.folded(), centre)
            notices.append(f"{too_many} These are the nearest to {scene.cards[centre].heading}.")
    folded = [id for id, card in scene.cards.items() if card.host in shown]
    if len(folded) > MOST_FOLDED:
        notices.append(f"Of {len(folded):,} folded nodes, the first {MOST_FOLDED:,} are included.")
    elif folded and not can_unfold(scene):
        notices.append(f"With {total:,} nodes, this graph stays folded. A node's details list what is behind it.")
    return _with_fewer_links(scene.only(shown.union(folded[:MOST_FOLDED]), *notices))


def can_unfold(scene: Scene) -> bool:
    has_folded = any(card.host for card in scene.cards.values())
    return has_folded and not scene.notices and len(scene.cards) <= MOST_CARDS and len(scene.links) <= MOST_LINKS


def _nearest(scene: Scene, centre: str) -> set[str]:
    neighbours = defaultdict(list)
    for link in scene.links:
        neighbours[link.child].append(link.parent)
        neighbours[link.parent].append(link.child)
    found, seen = [centre], {centre}
    for id in found:  # grows as it is walked
        fresh = [other for other in dict.fromkeys(neighbours[id]) if other not in seen]
        seen.update(fresh)
        found += fresh
        if len(found) >= MOST_CARDS:
            break
    return set([*found, *(id for id in scene.cards if id not in seen)][:MOST_CARDS])


def _with_fewer_links(scene: Scene) -> Scene:
    drawn = scene.folded().links
    if len(drawn) <= MOST_LINKS:
        return scene
    position = {id: number for number, id in enumerate(scene.cards)}
    dropped = set(sorted(drawn, key=lambda link: position[link.child] - position[link.parent])[MOST_LINKS:])
    notice = f"Of {len(drawn):,} edges, the {MOST_LINKS:,} shortest are drawn."
    links = [link for link in scene.links if link not in dropped]
    return replace(scene, links=links, notices=(*scene.notices, notice))
