"""Cutting a long input into parts, and gathering parts into groups, so that an edit moves only what is near it."""

import hashlib
import itertools
import re
from collections.abc import Sequence
from typing import TypeVar

from thoughtdag.graph.node_text import as_text
from thoughtdag.graph.values import as_json

T = TypeVar("T")

BYTES_A_TOKEN = 4
"""As in `estimate_tokens`."""

# Where a text may be cut, from the best place to the worst. White space stays with the piece before it.
_BREAKS = (
    re.compile(r"\n\s*\n(?=#{1,6} )"),
    re.compile(r"\n[^\S\n]*+\n\s*+"),
    re.compile(r"""[.!?]["”’)*]*+\s++(?![a-z])|[。！？]["”’」）]*+\s*+|\n(?![a-z])\s*+"""),
    re.compile(r"\n\s*+|[,;:]\s++|[，；：、]"),
    re.compile(r"\s++"),
)
_HEADING = re.compile(r"#{1,6} [^\n]*\s*")


def size_of(value: object) -> int:
    """In bytes."""
    text = value if isinstance(value, str) else as_text(as_json(value)) + ", "
    return len(text.encode(errors="replace"))


def chance_of(before: str, after: str) -> bytes:
    """A number that depends only on what is on either side of a boundary."""
    return hashlib.blake2b(f"{before}\0{after}".encode(errors="replace"), digest_size=8).digest()


def grouped(
    sizes: Sequence[int], ranks: Sequence[object], most_size: int, most_count: float = float("inf")
) -> list[range]:
    """Join neighbours while they fit, at the boundaries of lowest rank first. `ranks` has one for each boundary.

    Filling each group from the left would move every later boundary after an insertion. Here a boundary's fate
    depends on its rank and its neighbours', and so on the content near it.
    """
    totals = list(itertools.accumulate(sizes, initial=0))
    starts, ends = list(range(len(sizes))), list(range(len(sizes)))  # Of the group that ends, or starts, at each.
    is_kept = [True] * len(ranks)
    for boundary in sorted(range(len(ranks)), key=ranks.__getitem__):  # type: ignore[arg-type]
        first, last = starts[boundary], ends[boundary + 1]
        if totals[last + 1] - totals[first] <= most_size and last - first < most_count:
            ends[first], starts[last], is_kept[boundary] = last, first, False
    cuts = [0, *(boundary + 1 for boundary, kept in enumerate(is_kept) if kept), len(sizes)]
    return list(itertools.starmap(range, itertools.pairwise(cuts)))


def parts_of_text(text: str, tokens: int) -> list[str]:
    """Parts of at most so many tokens, which joined give the text back. A paragraph that fits is never cut."""
    most = tokens * BYTES_A_TOKEN
    pieces = _pieces(text, most, 0, 0)
    texts = [piece for piece, _ in pieces]
    ranks = [
        # A heading is joined to what follows it before anything else is.
        (-len(_BREAKS) - 1 if _HEADING.fullmatch(before) else -level, chance_of(before, after))
        for (before, level), (after, _) in itertools.pairwise(pieces)
    ]
    return ["".join(texts[group.start : group.stop]) for group in grouped(list(map(size_of, texts)), ranks, most)]


def _pieces(text: str, most: int, level: int, level_of_end: int) -> list[tuple[str, int]]:
    """The text in pieces that fit, each with the level of the break that ends it."""
    if size_of(text) <= most:
        return [(text, level_of_end)]
    if level < len(_BREAKS):
        cuts = [match.end() for match in _BREAKS[level].finditer(text) if match.end() < len(text)]
    else:
        step = most if text.isascii() else most // 4  # No character has more bytes.
        cuts = list(range(step, len(text), step))
    pieces = []
    for start, end in itertools.pairwise([0, *cuts, len(text)]):
        pieces += _pieces(text[start:end], most, level + 1, level if end < len(text) else level_of_end)
    return pieces


def parts_of_list(items: Sequence[T], tokens: int) -> list[list[T]]:
    """Runs of whole items. An item that is too long by itself is a part of its own."""
    texts = [as_text(as_json(item)) for item in items]
    ranks = list(itertools.starmap(chance_of, itertools.pairwise(texts)))
    groups = grouped(list(map(size_of, items)), ranks, tokens * BYTES_A_TOKEN)
    return [list(items[group.start : group.stop]) for group in groups]


def halved(items: Sequence[T], most: int) -> list[list[T]]:
    """The list, halved until each part has at most so many items."""
    if len(items) <= most:
        return [list(items)]
    return halved(items[: len(items) // 2], most) + halved(items[len(items) // 2 :], most)
