"""Parsing option labels as replies write them, such as `(B)`, `**B.**` and `A, C and D`."""

import re
from typing import NamedTuple

from thoughtdag.analysis.graders.multiple_choice.choices import Options

_FILLER = (
    r"(?:the|most|likely|probably|therefore|thus|clearly|indeed|definitely|actually|still|then|simply|either|both|maybe"
    r"|I (?:think|believe)(?: it is| it's)?|perhaps|letter|options?|choices?|answer|statements?"
    r"|alternative|sequence|structure|letra|number|la|opci[oó]n|die|l'option|вариант|选项)"
)
_OPENING = re.compile(rf"(?:[\s*_`\"'“‘$>#【✅✔→:,{{•]|- |\[(?=\")|\\\[|\\boxed|{_FILLER}(?![a-z]))*+", re.IGNORECASE)
_LABEL = re.compile(
    r"(?P<open>[(\[<])?[*_ \"']*(?P<name>[A-Za-z]|\d\d?)(?![A-Za-z\d])[*_`\"'”’$}]*(?P<close> ?[)\]>])?[*_]*"
)
_JOIN = re.compile(
    r" ?(?:[,;/&+、和] ?(?:and |or )?|\(?(?:and|or|und|oder|或)\b ?|,? ?(?:but |though )?(?:it )?(?:could"
    r"|might) (?:also )?be )"
    r"(?:(?:maybe|perhaps|possibly) )?(?:(?:option|choice) )?",
    re.IGNORECASE,
)
_AFTER_A_LABEL = re.compile(
    r"\s*\Z|[.:,;!?](?![\w])|[.:](?=[A-Z\d])|\s*[–—→⇒。\n✅✔(]\s?(?<![\w][(])| -+ |\s*\\\]|\s*<[/e]|,?[぀-鿿가-힣]"
    r"| (?:because|since|as|which|is (?:the )?(?:correct|right|best|answer|true)|with|based|given|here"
    r"|for|due|only|and|but|so)\b"
)
_OPTION_TEXT = (
    r" [*]*(?:[A-Z\d\\]|(?!(?:[a-z]*s|are|or|can|cannot|will|would|could|must|should|may|might|to|in)\b)[a-z])"
)
_HEDGE = re.compile(r"\bor\b|\boder\b|/|或|could|might|maybe|perhaps", re.IGNORECASE)
_OWN_TEXT = re.compile(r"\.?[^\n.;]{1,60}?(?=,? (?:or|and) \(?[A-Z][).] |, \(?[A-Z][).] )")


class Labels(NamedTuple):
    names: tuple[str, ...]
    """Empty for a hedge, such as "A or B"."""
    end: int


def opening_labels(text: str, options: Options, *, start: int = 0) -> Labels | None:
    """The labels that a text opens with, as in `**(B)** 12` and `A, C and D`.

    Args:
        text: Without LaTeX formatting, as `plain_text` gives it.
        options: If there are none, A to K are labels.
        start: Where to begin.
    """
    opening = _OPENING.match(text, start, start + 100)
    position = opening.end() if opening else start
    if run := re.match(r"[A-J](?: ?[A-J]){1,5}(?=[*}.\s]*(?:\Z|[。<(]|,?[一-鿿]))", text[position : position + 20]):
        letters = list(run[0].replace(" ", ""))
        is_labels = letters == sorted(set(letters)) and all(_is_known(each, options) for each in letters)
        return Labels(tuple(letters), position + run.end()) if is_labels else None
    is_announced = bool(re.search(r"(?i)(?:option|choice|letter)s?\W*\Z", text[start:position]))
    found: list[re.Match[str]] = []
    while (label := _LABEL.match(text, position)) and _is_known(label["name"].upper(), options) and len(found) < 26:
        found.append(label)
        own = _OWN_TEXT.match(text, label.end()) if label["close"] or text.startswith(". ", label.end()) else None
        join = _JOIN.match(text, label.end()) or (own and _JOIN.match(text, own.end()))
        if not join or (own and not _JOIN.match(text, label.end()) and not _is_own_text(own[0], label, options)):
            break
        position = join.end()
        # In "A. 4, B. 7 is odd" the second option is only spoken of.
        listed = own and re.match(r"([A-Z])[.)] ([^,\n]+)", text[position : position + 100])
        if listed and re.search(r" (?:is|are|was) ", listed[2].replace(options.get(listed[1], ""), "")):
            break
    # In "B, A is too small" and "C, I think" the second letter begins a sentence.
    while found and not _is_label(found[-1], options, is_announced and len(found) == 1, alone=len(found) == 1):
        found.pop()
    if not found:
        return None
    names = tuple(sorted({label["name"].upper() for label in found}))
    is_hedge = len(names) > 1 and _HEDGE.search(text, found[0].end(), found[-1].start())
    return Labels(() if is_hedge else names, found[-1].end())


def _is_known(name: str, options: Options) -> bool:
    return name in options if options else name in "ABCDEFGHIJK"


def _is_own_text(text: str, label: re.Match[str], options: Options) -> bool:
    """Whether "(A) 5 or (B) 8" names two options, and not one whose text is "both (B) and (C)"."""
    own = options.get(label["name"].upper())
    return text.strip(" *.") == own if own else not re.search(r"(?i)both|neither|either|\([A-Z]\)", text)


def _is_label(label: re.Match[str], options: Options, is_announced: bool, *, alone: bool) -> bool:
    """Whether a letter is a label, and not an article, a variable, or the start of `D-glucose`."""
    name, rest = label["name"], label.string[label.end() : label.end() + 80]
    if label["open"] and not label["close"]:
        return bool(re.match(r"[:.] ", rest))
    if re.match(r" ?(?:=|≈|\\approx|\^|_\w)|[-+/]\w", rest) and not (label["close"] and rest[0] in " -+"):
        return False
    if not alone and re.match(r" (?:is|was|would|fails|does|has|gives|seems)\b", rest):
        return False
    if name.isdigit() and re.match(r"[.,]\d", rest):
        return False
    if label["close"] or _AFTER_A_LABEL.match(rest) or (name.isupper() and label[0].endswith(("*", "}"))):
        return True
    if not alone:
        return bool(re.match(r" (?:are|respectively|both)\b", rest))
    own = options.get(name.upper(), "")
    if own and rest.strip(" *").casefold().startswith(own[:20].casefold()):
        return True
    if rest[:1] != " " or name.islower() or is_announced:
        return rest[:1] == " " and is_announced
    opens_an_option = any(text.startswith(name + rest[:4]) for text in options.values())  # B cells
    return (
        name.isalpha()
        and not opens_an_option
        and bool(re.match(r" [*]*[A-Z\d\\]" if name in "AI" else _OPTION_TEXT, rest))
    )
