"""The grader for class labels, yes and no, and other short answers in words."""

import re
from functools import lru_cache, partial
from typing import Any

from thoughtdag.analysis.graders.answers.boxes import CORRECTION
from thoughtdag.analysis.graders.answers.dates import is_date_or_span, same_date_or_span
from thoughtdag.analysis.graders.answers.declarations import MOST_CHARACTERS, declarations
from thoughtdag.analysis.graders.answers.notation import trimmed
from thoughtdag.analysis.graders.base import Grade, GraderRow, Stated
from thoughtdag.analysis.graders.gold import gold_texts, verdict_on
from thoughtdag.analysis.graders.markup import plain_text, words_of
from thoughtdag.analysis.graders.typed_values import reply_text

_TRUTHS = dict.fromkeys(("yes", "true", "yeah", "yep"), True) | dict.fromkeys(("no", "false", "nope"), False)
_TRUTH = re.compile(
    rf"[\W_]*({'|'.join(_TRUTHS)})(?:[*_\"']*(?:[ \t]*(?:[\n.,;:!(–—]|- |\Z))| (?=(?:it|I|because|since"
    rf"|they|there)\b))",
    re.IGNORECASE,
)
_CLOSING_TRUTH = re.compile(r"(?:\b(?:is|so|thus|hence|therefore|say)|[:,])[ *\"]+(yes|no|true|false)\W*\Z", re.I)
_FIELD = re.compile(
    r"(?:^[-*#> ]{0,4}|\")(?:final )?(?:label|category|class|classification|sentiment|intent|verdict"
    r"|decision|prediction)"
    r"[*\"]*:[* ]*(\S.*)",
    re.IGNORECASE | re.MULTILINE,
)
_END_OF_SENTENCE = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:St|Dr|Mr|Ms|Jr|Mt|vs))(?<!Mrs)"
    r"(?!(?<=Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|ept|Oct|Nov|Dec)\. \d)[.!。][*\"']*(?:\s+|\Z)|\n+"
)
_EXPLANATION = re.compile(
    r",? (?:because|since)\b|, (?:as|which|so|it|not|given|the (?:\w+ )+?(?:is|was|has))\b| [-–—] |—"
    r"|[;:] | \((?!or\b)|\"[,}]"
)
_FILLER = re.compile(r"\A(?:(?:probably|likely|clearly|therefore|definitely|simply|indeed|actually),? )+", re.I)
_COPULA = re.compile(r"\b(?:is|are|was|were|be|as|[Ii]t['’]s|under|say)\b:? ")
_DOUBT = re.compile(r"\b(?:not|no|non|never|neither|nor|or|\w+nt(?<=[sd]nt)|cannot|maybe|perhaps)\b")
_FUNCTION_WORDS = frozenset("the a an is are was were of to in it that because by with for".split())  # noqa: SIM905


def text(output: Any, row: GraderRow) -> Grade:
    reply = reply_text(output)
    golds = [gold_words(each) for each in gold_texts(row)]
    declared = declared_words(reply)
    if not golds:
        return Grade(declared or reply.strip() or None, None, "text", declared=bool(declared))
    whole = trimmed(plain_text(reply))
    if all(map(is_date_or_span, golds)):
        answer = declared or trimmed(re.split(r"(?<=[a-z\d]{2}[.!])\s+(?=[A-Z])|\n", whole)[-1]) or None
        correct = verdict_on(answer, golds, row, partial(same_date_or_span, problem=row["problem"]))
        return Grade(answer, correct, "text", declared=bool(declared))
    if any(words_of(whole) == words_of(gold) for gold in golds if len(whole) < 4 * len(gold) + 20):
        answer = whole or None
    elif all(_truth(gold) is not None for gold in golds):
        answer = _yes_or_no(plain_text(reply))
    else:
        answer = _words(reply, golds)
    return Grade(answer, verdict_on(answer, golds, row, same_words), "text", declared=bool(declared and answer))


@lru_cache(maxsize=1024)
def gold_words(gold: str) -> str:
    """A bare answer as it is, and a worked solution's answer."""
    truth = _TRUTH.match(gold)
    is_explained = truth and re.match(r"[.,] ", gold[truth.end(1) :]) and not re.match(r"\. \d", gold[truth.end(1) :])
    return declared_words(gold) or (truth[1] if truth and is_explained else trimmed(plain_text(gold))) or gold


def declared_words(reply: str) -> str | None:
    """All of the last answer that a reply declares."""
    found = declarations(reply)
    if not found:
        return None
    corrected = correction.start() if len(found) > 1 and (correction := CORRECTION.search(reply)) else len(reply)
    sure = [each for each in found if each.form != "phrase" or each.start > corrected]
    last = (sure or found)[0]
    last = next(each for each in found if each.start < last.end)  # "Final Answer: The answer is ..."
    stated = plain_text(last.text)
    return trimmed(_END_OF_SENTENCE.split(stated)[0] if last.form == "phrase" else stated) or None


def same_words(gold: str, answer: str) -> bool | None:
    """Whether two answers have the same words. None if one contains the other, or the gold is a rewordable sentence."""
    if len(answer) > 4 * len(gold) + MOST_CHARACTERS:
        return None if gold.casefold() in answer.casefold() else False
    wanted, given = (words_of(re.sub(r"-+>|=>|\\(?:to|rightarrow)\b", ",", each)) for each in (gold, answer))
    if not wanted or not given:
        return gold.strip() == answer.strip()
    if wanted == given or (_truth(gold) is not None and _truth(gold) is _truth(answer)):
        return True
    if re.search(r"[(\[{<]", gold + answer) and _bare(wanted) == _bare(given) and _bare(wanted):
        return True
    one, other = f" {' '.join(wanted)} ", f" {' '.join(given)} "
    if len(wanted) > 4 and len(_FUNCTION_WORDS.intersection(wanted)) > 1:
        return None
    if one in other:
        return None if not _DOUBT.search(other.replace(one, " ")) and (len(given) > 3 or gold[0].isupper()) else False
    return None if other in one and gold.istitle() and " " in gold else False


def _bare(words: tuple[str, ...]) -> tuple[str, ...]:
    return words[1:-1] if len(words) > 2 and words[0] + words[-1] in ("()", "[]", "{}", "<>") else words


def _truth(answer: str) -> bool | None:
    return _TRUTHS.get(answer.strip(" .").casefold())


def _yes_or_no(reply: str) -> str | None:
    """The reply's yes or no: from its last declared answer, else its opening word, else its closing one."""
    for declaration in declarations(reply):
        stated = _FILLER.sub("", declaration.text)
        if truth := _TRUTH.match(stated):
            return _unless_hedged(truth)
        if declaration.form != "phrase":
            closing = _CLOSING_TRUTH.search(_END_OF_SENTENCE.split(stated)[0])
            return closing[1] if closing else None
    last = reply.strip().rpartition("\n")[2][-300:]
    sentence = [*filter(None, _END_OF_SENTENCE.split(last))][-1:] or [""]
    closing = _TRUTH.match(re.sub(r"(?i)\A(?:so|thus|hence|therefore|actually|wait),? ", "", sentence[0]))
    if opening := _TRUTH.match(reply[:300]):
        if not closing or _truth(closing[1]) is _truth(opening[1]):
            return _unless_hedged(opening)
        return closing[1] if CORRECTION.search(reply, opening.end()) and "ait" in reply else None
    if closing:
        return _unless_hedged(closing)
    return (
        closing[1]
        if (closing := _CLOSING_TRUTH.search(last)) and not re.search(r"(?i)\bif\b|whether", sentence[0])
        else None
    )


def _unless_hedged(truth: re.Match[str]) -> str | None:
    rest = truth.string[truth.end(1) :]
    return (
        None
        if re.match(r"(?i)\W*(?:(?:or|and|maybe|perhaps)\W+)+(?:yes|no|true|false)\s*(?:[.!?)]|\Z)", rest)
        else truth[1]
    )


def _is_sure(clause: str) -> bool:
    return not _DOUBT.search(" ".join(words_of(clause))) and not re.search(r"(?i)\b(?:if|whether)\b|\?", clause)


def _words(reply: str, golds: list[str]) -> str | None:
    """The declared answer, else a line or the end of a sentence that is a gold one, else the reply."""

    def is_gold(candidate: str) -> bool:
        return any(same_words(gold, candidate) for gold in golds)

    fields = _FIELD.findall(reply)
    declared = declared_words(reply) or (fields[-1] if fields else None)
    text = plain_text(declared or reply).strip()
    sentences = [each for each in _END_OF_SENTENCE.split(text) if each.strip()]
    if not sentences:
        return None
    if declared or len(sentences) == 1 or isinstance(reply, Stated):
        places = sentences[:1]
    elif sum(len(each.split()) < 3 for each in sentences) > 1 or CORRECTION.search(text):
        places = []  # a list of labels is no answer
    else:
        places = [sentences[-1], *([sentences[0]] if len(sentences[0].split()) < 4 else [])]
    if len(sentences) > 1 and re.match(r"(?i)or\b|maybe|perhaps", sentences[1]):
        places = []
    for place in places:
        head, *rest = _EXPLANATION.split(place := _FILLER.sub("", place), maxsplit=1)
        candidates = [place] if rest and re.match(r"(?i)\W*(?:or|maybe|perhaps)\b", rest[0]) else [place, head]
        candidates += [head[each.end() :] for each in list(_COPULA.finditer(head))[-3:] if _is_sure(head[: each.end()])]
        if _is_sure(head):
            candidates += re.findall(r"\A(.+?) (?:is|was) the (?!wrong|least|opposite)", head)
            if head.count("**") == 2:
                candidates += re.findall(r"\*\*([^*]+)\*\*", head)
        if found := next(filter(is_gold, map(trimmed, candidates)), None):
            return found
    return trimmed(_EXPLANATION.split(places[0])[0] if declared and places else text) or None
