"""The option that a reply picks."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from thoughtdag.graders.letters import Labels, opening_labels
from thoughtdag.graders.markup import plain_text, words_of
from thoughtdag.graders.options import Options, option_named
from thoughtdag.maths.answers import declared_value, first_sentence
from thoughtdag.maths.declarations import CORRECTION, Declaration, declarations

_MOST_PICKS = 60

_NAME = r"(?:[A-Z]|\d\d?)(?![\w])"
_MENTION = re.compile(
    rf"\b(?i:options?|choices?|answer|alternative|letter)[*_ :]{{1,6}}(?=[(\[]?[*_]*{_NAME}|\([a-z]\))"
    r"|(?<![\w)\]}])(?=\([A-Z]\)|\*\*\(?[A-Z](?:[).:]|\*\*| [-–—] | \())|选项? ?(?=[A-Z])"
)
_CHOSEN = re.compile(
    r"\b(?:(?:I|we)(?:['’](?:d|ll|m)| \w+){0,2} (?:pick|choose|select|go with|going with|opt for|say|vote for|lean towards?)"
    r"|(?:^|(?<=[.,] )|(?<=so ))(?:pick|choose|select)|(?:my|our|the) (?:\w+ )?(?:choice|pick|option|selection|guess)(?: is|:)"
    r"|(?:correct|right|best|closest|nearest|matching|appropriate|accurate|suitable|likely|plausible|consistent)"
    r"(?: \w+){0,2}? (?:one|match|statement|option|choice|answer|response|description|explanation)s?"
    r"(?: [^.\n:]{1,80}?)?(?: (?:is|are|would be)|[*]*:)|^\W{0,4}(?:choice|option|selection|conclusion)[*]*:)(?![a-z])",
    re.IGNORECASE | re.MULTILINE,
)
_PRAISED = re.compile(
    r"(?<![\w(])(?P<labels>\(?[A-Z]\)?(?:[*]*(?:,|,? and|,? or) [*]*\(?[A-Z]\)?){0,9})(?:[*]*| \([^()\n]{1,80}\)[*]*)"
    r" (?:is|are|must be|seems|would be) (?:therefore |thus |indeed |clearly )?[*]*(?:(?:the|my|our) (?:only |most )?)?"
    r"(?:(?:correct|right|best|closest|appropriate|final) ?)*(?<=[ t])(?:(?P<noun>answer|choice|option|one)s?\b|(?<=correct)"
    r"|(?<=right)|(?<=best)|(?<=correct )|(?<=right ))(?! ?(?:only )?(?:if|when|in that|about|but))"
)
_LINK = re.compile(
    r"(?:correspond\w* (?:\w+ )?to|match\w*|is|are|namely|i\.e\.,?|gives?|in|as|with|to|leaves|so|thus|hence|therefore"
    r"|[(→⇒–—]|arrow|\d(?= ?\Z))[\s,:*(]*(?:the )?(?:answer )?\Z",
    re.IGNORECASE,
)
_REJECTION = re.compile(
    r"\b(?:not|incorrect|wrong|false|cannot|neither|nor|unlike|rule[sd]? out|eliminat\w+|reject\w*|trap|distractor|tempting"
    r"|fails?|too|rather than|instead of|except|if|would|other)\b|n['’]t|[❌✗✘]",
    re.IGNORECASE,
)
_DENIED = re.compile(r"(?:\bnot|n['’]t|rather than|instead of)(?: be)?[ *(]*(?:option|choice)?[ *(]*\Z", re.IGNORECASE)
_SUPPOSED = re.compile(r"\b(?:if|unless|whether|suppose|might think|tempting)\b[^.,]*\Z", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<!\b[A-Za-z])[.!?。][*]*(?:\s|\Z)|(?<=[ (*][A-Z])\.\s(?=[A-Z][a-z]* [a-z]|Option)|\n")
_OTHER_GUESS = re.compile(r"[\s*.,(]*(?:or|maybe|perhaps|(?:but )?it (?:could|might) (?:also )?be)\b", re.IGNORECASE)
_TICK = re.compile(r"[✅✔✓]|(?:[-–—:(→.]|\bis) ?[*]*[Cc]orrect\b(?! (?:only|if|but|in|that))")
_COPULA = re.compile(r"(?:\b(?:is|are|was|be|equals|get|choose|pick|leaves)\b|it['’]s|[=≈]|\\approx):? *")


class Weight(IntEnum):
    """A later pick takes the place of a heavier one only after a correction."""

    MENTION = 1
    VALUE = 2
    CHOSEN = 3
    DECLARED = 4


class Pick(NamedTuple):
    position: int
    weight: Weight
    names: tuple[str, ...]


def picked(reply: str, options: Options) -> tuple[str, ...]:
    """The labels of the options that a reply settles on. Empty if it names none, hedges, or denies its own pick."""
    text = plain_text(reply).strip()
    if not re.fullmatch(r"\W*\w\W*", text[:20]) and (label := option_named(text, options)):
        return (label,)
    found = declarations(text)
    picks = [pick for declaration in found for pick in _declared(text, declaration, options)]
    settled = max((pick.position for pick in picks if pick.weight is Weight.DECLARED), default=None)
    if settled is None or CORRECTION.search(text, settled):
        picks += [*_chosen(text, options), *_mentioned(text, options)]
    best = None
    for pick in sorted(picks):
        if not best or pick.weight >= best.weight or CORRECTION.search(text, best.position, pick.position):
            best = pick
    if best is None:
        return () if any(each.form == "box" for each in found) else _concluded(text, options)
    is_denied = len(best.names) == 1 and re.search(
        rf"answer (?:is not|isn['’]t|cannot be) [*(]*{best.names[0]}\b", text[best.position :]
    )
    return () if is_denied else best.names


def _declared(text: str, declaration: Declaration, options: Options) -> Iterator[Pick]:
    start = declaration.start
    if _DENIED.search(text[max(0, start - 30) : start].rstrip("$")):
        return
    names = [_names_in(each, options) for each in declaration.texts]
    if named := {each for each in names if each is not None}:
        is_hedge = len(named) > 1 and not re.search(r"\}[\s$*]*(?:,|and)", text[start : declaration.end])
        is_hedge |= len(named) > 1 and bool(re.search(r"\b(?:or|maybe|perhaps)\b", text[start : declaration.end]))
        is_hedge |= _has_other_guess(text, declaration, named, options)
        yield Pick(start, Weight.DECLARED, () if is_hedge else tuple(sorted({name for each in named for name in each})))
    elif options and text[max(0, start - 3) : start] != "A: ":
        value = declared_value(text, [declaration])
        texts = declaration.text, first_sentence(declaration.text), value or ""
        label = next(filter(None, (option_named(each, options) for each in texts)), None)
        if label or (declaration.form == "label" and (label := _contained(texts[1], options))):
            yield Pick(start, Weight.CHOSEN if declaration.form == "label" else Weight.VALUE, (label,))


def _names_in(stated: str, options: Options) -> tuple[str, ...] | None:
    """The labels in a declaration: at its start, as in `B) 12`, or beside the option's text, as in `12 (option B)`."""
    if len(stated) > 5 and re.search(r"\b[A-Za-z]\b", stated[:12]) and (label := option_named(stated, options)):
        return (label,)  # E. coli
    if labels := opening_labels(stated, options):
        return labels.names
    if re.match(r"\W*(?:not|isn|cannot|neither)", stated, re.IGNORECASE):
        other = re.search(r"(?:\bbut|\bit is|\bit['’]s) ", stated)
        return labels.names if other and (labels := opening_labels(stated, options, start=other.end())) else None
    mentions = [
        (mention, labels) for mention, labels in _mentions(stated, options) if not _is_rejected(mention, labels)
    ]
    named = {labels.names for mention, labels in mentions if mention[0]} or {
        labels.names for _, labels in mentions if not re.match(r"[-‑]|\s*\w", stated[labels.end :]) or len(mentions) == 1
        if stated[labels.end : labels.end + 1] != "-"
    }  # fmt: skip
    return named.pop() if len(named) == 1 else None


def _has_other_guess(text: str, declaration: Declaration, named: set[tuple[str, ...]], options: Options) -> bool:
    labels = None if declaration.form == "box" else opening_labels(text, options, start=declaration.start)
    guess = _OTHER_GUESS.match(text, labels.end if labels else declaration.end)
    other = guess and opening_labels(text, options, start=guess.end())
    return bool(other and other.names not in named)


def _chosen(text: str, options: Options) -> Iterator[Pick]:
    """As in "I would pick B" and "(B) is correct". Where several are called correct, they are only being reviewed."""
    for cue in list(_CHOSEN.finditer(text))[-_MOST_PICKS:]:
        is_denied = re.search(r"(?i)\bnot\b|n['’]t|never|wrong|incorrect (?:one|option|choice|answer)", cue[0][:25])
        if not is_denied and not _is_supposed(cue) and (labels := opening_labels(text, options, start=cue.end())):
            yield Pick(cue.end(), Weight.CHOSEN, labels.names)
    praised = []
    for praise in list(_PRAISED.finditer(text))[-_MOST_PICKS:]:
        if not _is_supposed(praise) and (labels := opening_labels(praise["labels"], options)):
            if re.search(
                r"(?i)(?:nor|neither|not)\W+(?:option )?\Z", text[max(0, praise.start() - 20) : praise.start()]
            ):
                continue
            pick = Pick(praise.start(), Weight.CHOSEN if praise["noun"] else Weight.VALUE, labels.names)
            if praise["noun"]:
                yield pick
            else:
                praised.append(pick)
    if len({pick.names for pick in praised}) == 1:
        yield praised[-1]


def _mentioned(text: str, options: Options) -> Iterator[Pick]:
    """A label in passing counts where it is the only one, opens or closes the reply, or is tied to a result."""
    mentions = list(_mentions(text, options))
    kept = [(mention, labels) for mention, labels in mentions if not _is_rejected(mention, labels)]
    lines = [line for line in text.splitlines() if re.search(r"\w", line)]
    listed = [labels.names for line in lines[-200:] if (labels := _line_label(line, options))]
    if lines and (first := _line_label(lines[0], options)) and (len(set(listed)) == 1 or _stands_apart(text, lines)):
        yield Pick(0, Weight.VALUE, first.names)
    if len(lines) > 1 and (last := _line_label(lines[-1], options)):
        is_new = len(set(listed)) == 1 or last.names in listed[:-1] or re.search(r"(?:is|be|:)\W*\Z", lines[-2])
        if is_new and not _REJECTION.search(lines[-1][last.end :][:40]):
            yield Pick(len(text) - len(lines[-1]), Weight.VALUE, last.names)
    ticked = {labels.names for line in lines[-200:] if _is_ticked(line) and (labels := _line_label(line, options))}
    if len(ticked) == 1 < len(set(listed)):
        yield Pick(0, Weight.VALUE, ticked.pop())
    tied = [(mention, labels) for mention, labels in kept if _is_tied(mention)]
    closing = [(mention, labels) for mention, labels in tied if text.count("\n", mention.start()) < 3]
    for group in (closing, tied, kept if len({labels.names for _, labels in mentions}) == 1 else []):
        if len({labels.names for _, labels in group}) == 1:
            mention, labels = group[-1]
            if group is closing or group is tied or (_is_finished(text) and (mention[0] or len(text) - mention.start() < 300)):
                yield Pick(mention.start(), Weight.CHOSEN if group is closing else Weight.MENTION, labels.names)
            return


def _line_label(line: str, options: Options) -> Labels | None:
    """The label of a line such as `**B. 12**`."""
    if not re.match(r"[\W_]*(?:Option )?(?:[A-Za-z]|\d\d?\W*\Z|[A-J]+\W*\Z)", line) or line.lstrip().startswith("|"):
        return None
    labels = opening_labels(line, options)
    if not labels or re.match(r" (?:is|would|does|fails|cannot)\b", rest := line[labels.end :]):
        return None
    return labels if line[labels.end - 1] in ")*" or not re.match(r" (?!because|since)[a-z]", rest) else None


def _is_ticked(line: str) -> bool:
    return bool(_TICK.search(line)) and not re.search(r"(?i)\b(?:not|incorrect|false)\b|n['’]t|❌", line)


def _is_finished(text: str) -> bool:
    return bool(re.search(r"[.!。*\])$]\Z", text[-1:]))


def _stands_apart(text: str, lines: list[str]) -> bool:
    """Whether the first line is an answer, and not the start of a review of each option."""
    return len(lines[0].strip(" *().")) == 1 or not re.match(r"\W*(?:Option )?[Aa1]\b", text)


def _mentions(text: str, options: Options) -> Iterator[tuple[re.Match[str], Labels]]:
    end = 0
    for mention in list(_MENTION.finditer(text))[-_MOST_PICKS:]:
        if mention.end() >= end and (labels := opening_labels(text, options, start=mention.start())):
            end = labels.end
            if text[end : end + 1] != "-":  # (R)-limonene
                yield mention, labels


def _is_tied(mention: re.Match[str]) -> bool:
    before = mention.string[max(0, mention.start() - 40) : mention.start()]
    link = _LINK.search(before)
    return bool(link and not before[link.start() - 1 : link.start()].isalpha())


def _is_supposed(cue: re.Match[str]) -> bool:
    return bool(_SUPPOSED.search(cue.string[max(0, cue.start() - 80) : cue.start()].rpartition("\n")[2]))


def _is_rejected(mention: re.Match[str], labels: Labels) -> bool:
    text = mention.string
    before = _SENTENCE_END.split(text[max(0, mention.start() - 200) : mention.start()])[-1]
    after = _SENTENCE_END.split(text[labels.end : labels.end + 200])[0]
    return bool(
        _DENIED.search(before)
        or _is_supposed(mention)
        or re.search(
            r"(?i)\b(?:unlike|rule[sd]? out|eliminat\w+|reject\w*|neither|nor|(?:not|n['’]t) match)\b[^,;]*\Z", before
        )
        or _REJECTION.search(re.split(r"[,;]| because| since", after)[0])
    )


def _concluded(text: str, options: Options) -> tuple[str, ...]:
    """The option that a finished last sentence comes to, as in "So the gas is nitrogen." """
    sentences = [each for each in _SENTENCE_END.split(text[-600:]) if re.search(r"\w", each)]
    if not sentences or _REJECTION.search(last := sentences[-1]) or text.endswith("?"):
        return ()
    if len(sentences) > 1 and not _is_finished(text):
        return ()
    for copula in list(_COPULA.finditer(last))[-4:]:
        rest = last[copula.end() :]
        is_a_letter = re.fullmatch(r"\W*[A-Z]\W*", rest) and copula[0][0].isalpha()
        if is_a_letter and (labels := opening_labels(rest, options)):
            return labels.names
        if label := option_named(rest, options):
            return (label,)
    return (label,) if (label := _contained(last, options)) else ()


def _contained(sentence: str, options: Options) -> str | None:
    """The one option whose words are in a sentence that denies nothing. A number in a sentence may be anything."""
    words = f" {' '.join(words_of(sentence))} "
    inside = {label: own for label, text in options.items() if f" {(own := ' '.join(words_of(text)))} " in words}
    longest = [
        label for label, own in inside.items() if not any(own != other and own in other for other in inside.values())
    ]
    if len(longest) != 1 or not re.search(r"[^\W\d]{3}", inside[longest[0]]):
        return None
    rest = words.replace(inside[longest[0]], " ")
    return None if _REJECTION.search(rest) or re.search(r" (?:or|no|isnt|than) ", rest) else longest[0]
