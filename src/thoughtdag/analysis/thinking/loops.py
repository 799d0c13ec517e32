"""Detection of degenerate repetition: the point from which an output only repeats itself."""

import re
from collections import Counter

_LEAST_REPEATS = 4
_LEAST_CHARACTERS = 200
"""Less may be a row of dashes, or a list of equal numbers."""
_PROBE = 48
_MOST_PERIODS_TRIED = 40
_SENTENCE = re.compile(r"[^\n。？！.?!]*+(?:[.?!](?!\s)[^\n。？！.?!]*+)*+[\s。？！.?!]*")
_TAIL = 1500
_REPEATED_SHARE = 0.9


def loop_start(text: str) -> int | None:
    """The position from which a text only repeats itself, or None if its end is not a loop.

    Example:
        >>> loop_start("So x = 3. " + "Wait, no. " * 50), loop_start("So x = 3.")
        (8, None)
    """
    text = text.rstrip()
    starts = [start for start in (_periodic_from(text), _recurring_from(text)) if start is not None]
    return min(starts, default=None)


def _periodic_from(text: str) -> int | None:
    """Where a loop of exactly repeated characters starts, if there is one."""
    probe, end = text[-_PROBE:], len(text)
    for _ in range(_MOST_PERIODS_TRIED if len(text) >= _LEAST_CHARACTERS else 0):
        if (end := text.rfind(probe, 0, end - 1) + _PROBE) < _PROBE:
            return None
        period = len(text) - end
        start = len(text) - max(_LEAST_REPEATS * period, _LEAST_CHARACTERS)
        if start >= 0 and text[start + period :] == text[start:-period]:
            while start and text[start - 1] == text[start - 1 + period]:
                start -= 1
            return start
    return None


def _recurring_from(text: str) -> int | None:
    """Where a loop of repeated sentences, in whatever order, starts, if there is one."""
    if len(text) < _TAIL or text.count(text[-_PROBE // 2 :]) < 2:
        return None
    seen: Counter[str] = Counter()
    sentences = []
    for sentence in _SENTENCE.finditer(text):
        sentences.append((sentence.start(), len(sentence[0]), seen[words := sentence[0].strip()]))
        seen[words] += 1
    del sentences[-2:]  # the empty match at the end, and the sentence that was cut off
    tail = [(length, before) for start, length, before in sentences if start >= len(text) - _TAIL]
    repeated = sum(length for length, before in tail if before >= _LEAST_REPEATS - 2)
    if repeated < max(_TAIL / 2, _REPEATED_SHARE * sum(length for length, _ in tail)):
        return None
    # It starts where what follows is most clearly old: a new sentence weighs as much as four repeated ones.
    balance, best = 0, (0, len(text))
    for start, length, before in reversed(sentences):
        balance += length if before else -4 * length
        best = max(best, (balance, start))
    return best[1]
