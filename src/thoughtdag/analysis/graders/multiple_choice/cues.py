"""Phrases and layouts by which a reply picks an option without saying "the answer is"."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from thoughtdag.analysis.graders.multiple_choice.choices import Options
from thoughtdag.analysis.graders.multiple_choice.letters import Labels, opening_labels
from thoughtdag.analysis.graders.multiple_choice.mentions import (
    MOST_PICKS,
    REJECTION,
    SENTENCE_END,
    is_supposed,
    mentions,
)

_CHOSEN = re.compile(
    r"\b(?:(?:I|we)(?:['’](?:d|ll|m)| \w+){0,2} (?:pick|choose|select|go with|going with|opt for|say"
    r"|vote for|lean towards?)"
    r"|(?:^|(?<=[.,] )|(?<=so ))(?:pick|choose|select)|(?:my|our|the) (?:\w+ )?(?:choice|pick|option"
    r"|selection|guess)(?: is|:)"
    r"|(?:correct|right|best|closest|nearest|matching|appropriate|accurate|suitable|likely|plausible|consistent)"
    r"(?: \w+){0,2}? (?:one|match|statement|option|choice|answer|response|description|explanation)s?"
    r"(?: [^.\n:]{1,80}?)?(?: (?:is|are|would be)|[*]*:)|^\W{0,4}(?:choice|option|selection|conclusion|result)[*]*:"
    r"|the (?:closest|nearest|best) is)(?![a-z])",
    re.IGNORECASE | re.MULTILINE,
)
_PRAISED = re.compile(
    r"(?<![\w(])(?P<labels>\(?[A-Z]\)?(?:[*]*(?:,|,? and|,? or) [*]*\(?[A-Z]\)?){0,9})(?:[*]*| \([^()\n]{1,80}\)[*]*)"
    r" (?:is|are|must be|seems|would be) (?:therefore |thus |indeed |clearly )?[*]*(?:(?:the|my|our) (?:only |most )?)?"
    r"(?:(?:correct|right|best|closest|appropriate|final|(?<=the )(?:incorrect"
    r"|false)(?= one)) ?)*(?<=[ t])(?:(?P<noun>answer|choice|option|one)s?\b|(?<=correct)"
    r"|(?<=right)|(?<=best)|(?<=correct )|(?<=right ))(?! ?(?:only )?(?:if|when|in that|about|but))"
)
_RIGHT_IN_CHINESE = re.compile(r"(?<![A-Za-z])([A-J](?:[、和]?[A-J])*) ?(?:选?项)?[都均]?是?(?:正确|对的|符合题意)")
_TICK = re.compile(r"[✅✔✓]|(?:[-–—:(→.]|\bis) ?[*]*[Cc]orrect\b(?! (?:only|if|but|in|that))")
_LONE = re.compile(r"\s*\*\*\(?[A-Z]\)?\.?\*\*\.?\s*")
_CLOSING_LETTER = re.compile(
    r"(?:\b(?:is|be|leaves|(?i:so|thus|hence|therefore))|it['’]s)[,:]? (?=[*(]*[A-Z][*).!]*\Z)"
)
_ONLY = re.compile(r"\b[Oo]nly [*]*(\(?[A-Z]\)?)[*]* (?:satisf|meets|fits|matches|works|remains|holds)[^.\n]*\.?\Z")
_OTHERS = re.compile(r"(?i)\b(?:other|remaining) (?:options|choices|answers)\b|why not\b")
_MOST_LINES = 200


class Weight(IntEnum):
    """How strong a cue is. A later, weaker pick replaces an earlier one only after the reply corrects itself."""

    MENTION = 1
    VALUE = 2
    CHOSEN = 3
    DECLARED = 4


class Pick(NamedTuple):
    position: int
    weight: Weight
    names: tuple[str, ...]


def cued_picks(text: str, options: Options) -> list[Pick]:
    return [
        pick
        for find in (_chosen, _praised, _praised_in_chinese, _in_lines, _in_passing)
        for pick in find(text, options)
    ]


def is_finished(text: str) -> bool:
    return text.endswith(tuple(".!。*])$"))


def _chosen(text: str, options: Options) -> Iterator[Pick]:
    """As in "I would pick B", and a closing "so it is B"."""
    for cue in list(_CHOSEN.finditer(text))[-MOST_PICKS:]:
        is_denied = re.search(r"(?i)\bnot\b|n['’]t|never|wrong|incorrect (?:one|option|choice|answer)", cue[0][:25])
        labels = opening_labels(text, options, start=cue.end())
        if labels and not is_denied and not is_supposed(text, cue.start()):
            yield Pick(cue.end(), Weight.CHOSEN, labels.names)
    if (only := _ONLY.search(text, max(0, len(text) - 200))) and not REJECTION.search(only[0]):
        yield from (Pick(only.start(), Weight.VALUE, each.names) for each in [opening_labels(only[1], options)] if each)
    if cue_at_end := _CLOSING_LETTER.search(text, max(0, len(text) - 30)):
        is_denied = REJECTION.search(SENTENCE_END.split(text[-200 : cue_at_end.end() - len(text)])[-1])
        if not is_denied and (labels := opening_labels(text, options, start=cue_at_end.end())):
            yield Pick(cue_at_end.end(), Weight.VALUE, labels.names)


def _praised(text: str, options: Options) -> Iterator[Pick]:
    """As in "(B) is the best choice". Where several are merely called correct, they are being reviewed."""
    correct = []
    for praise in list(_PRAISED.finditer(text))[-MOST_PICKS:]:
        start = praise.start()
        is_denied = re.search(r"(?i)(?:nor|neither|not)\W+(?:option )?\Z", text[max(0, start - 20) : start])
        if is_denied or is_supposed(text, start) or not (labels := opening_labels(praise["labels"], options)):
            continue
        if praise["noun"]:
            yield Pick(start, Weight.CHOSEN, labels.names)
        else:
            correct.append(Pick(start, Weight.VALUE, labels.names))
    if len({pick.names for pick in correct}) == 1:
        yield correct[-1]


def _praised_in_chinese(text: str, options: Options) -> Iterator[Pick]:
    """A Chinese reply judges each option in turn, as in "A错误，C正确". It picks all that it calls right."""
    found = list(_RIGHT_IN_CHINESE.finditer(text))
    names = {name for each in found for name in re.findall("[A-J]", each[1]) if not options or name in options}
    if names:
        yield Pick(found[-1].start(), Weight.CHOSEN, tuple(sorted(names)))


def _in_lines(text: str, options: Options) -> Iterator[Pick]:
    """A line such as `**B. 12**` that opens or closes the reply, stands alone, or is the only one ticked in a list."""
    lines = [line for line in text.splitlines() if re.search(r"\w", line)]
    listed = [(line, labels.names) for line in lines[-_MOST_LINES:] if (labels := _line_label(line, options))]
    names = [each for _, each in listed]
    if lines and (first := _line_label(lines[0], options)):
        opens_a_review = first.names in (("A",), ("1",)) and len(lines[0].strip(" *().")) > 1 and len(set(names)) > 1
        if not opens_a_review or names.count(first.names) > 1 or _OTHERS.search(text, 0, 2000):
            yield Pick(0, Weight.VALUE, first.names)
    if len(lines) > 1 and (last := _line_label(lines[-1], options)):
        is_new = len(set(names)) == 1 or last.names in names[:-1] or re.search(r"(?:is|be|:)\W*\Z", lines[-2][-20:])
        if is_new and not REJECTION.search(lines[-1][last.end :][:40]):
            yield Pick(len(text) - len(lines[-1]), Weight.VALUE, last.names)
    if len(ticked := {each for line, each in listed if _is_ticked(line)}) == 1 < len(set(names)):
        yield Pick(0, Weight.VALUE, ticked.pop())
    if len(lone := {each for line, each in listed if _LONE.fullmatch(line)}) == 1:
        yield Pick(0, Weight.MENTION, lone.pop())


def _in_passing(text: str, options: Options) -> Iterator[Pick]:
    """A mention counts where it is tied to a result, is in bold in the last line, or is the only option named."""
    every = mentions(text, options)
    kept = [each for each in every if not each.is_rejected]
    last_line = text.rfind("\n") + 1
    tied = [each for each in kept if each.is_tied]
    closing = [each for each in tied if text.count("\n", each.start) < 3]
    bold = [each for each in kept if each.start > last_line + 4 and "**" in text[each.start - 2 : each.start + 2]]
    only = [each for each in kept if each.is_announced or not SENTENCE_END.search(text, each.end, len(text) - 3)]
    groups = [(closing, Weight.CHOSEN), (tied, Weight.MENTION)]
    if is_finished(text):
        groups += [(bold, Weight.MENTION), (only if len({each.names for each in every}) == 1 else [], Weight.MENTION)]
    for group, weight in groups:
        if len({each.names for each in group}) == 1:
            yield Pick(group[-1].start, weight, group[-1].names)
            return


def _line_label(line: str, options: Options) -> Labels | None:
    if not re.match(r"[^\w|]{0,12}_*(?:Option )?(?:[A-Za-z]|\d\d?\W*\Z|[A-J]+\W*\Z)", line):
        return None
    labels = opening_labels(line, options)
    if not labels or re.match(r" (?:is|would|does|fails|cannot)\b|[一-鿿]", rest := line[labels.end :]):
        return None
    return labels if line[labels.end - 1] in ")*" or not re.match(r" (?!because|since)[a-z]", rest) else None


def _is_ticked(line: str) -> bool:
    return bool(_TICK.search(line)) and not re.search(r"(?i)\b(?:not|incorrect|false)\b|n['’]t|❌", line)
