"""Numbers in replies that are not in English. Babel knows how each language writes them."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache

# The word for "answer" declares a reply's language.
ANSWER_WORDS = {
    "antwort": "de",
    "respuesta": "es",
    "réponse": "fr",
    "reponse": "fr",
    "resposta": "pt",
    "risposta": "it",
    "antwoord": "nl",
    "odpowiedź": "pl",
    "cevap": "tr",
    "yanıt": "tr",
    "jawaban": "id",
    "jawabannya": "id",
    "jawapan": "ms",
    "đáp án": "vi",
    "jibu": "sw",
    "svar": "sv",
    "ответ": "ru",
    "відповідь": "uk",
    "απάντηση": "el",
    "उत्तर": "hi",
    "উত্তর": "bn",
    "الإجابة": "ar",
    "الجواب": "ar",
    "תשובה": "he",
}
FOREIGN_VERBS = "ist|lautet|es|est|é|è|is|adalah|là|är|это|равен|هي|هو"

_ANSWER_WORD = re.compile(rf"(?<!\w)({'|'.join(ANSWER_WORDS)})(?![a-z])", re.IGNORECASE)
_DECLARED_WITH_WORDS = re.compile(
    rf"{_ANSWER_WORD.pattern}(?: \w+)?(?: (?:{FOREIGN_VERBS})|:)"
    r" (?!(?:also|somit|daher|donc|de|entonces|portanto|quindi|итого|rs|rp)\W*\Z)(?:[^\W\d]+ ){1,3}[*$]*\Z",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"(?<!\w)(?:nicht|keine?|niet|nie|pas|no es|no son|non è|non sono|não|inte|bukan|tidak|không|değil(?:dir)?|не|δεν"
    r"|sio|siyo|(?:mehr|weniger) als|(?:más|menos|mais|plus|moins) de|mindestens|höchstens|больше|меньше)(?!\w)"
    r"|नहीं|নয়|ليس|ไม่ใช่|ではな|ではあり|じゃな|아니|아닙|不是|不等于|以上|以下|未満|超过|至少|最多",
    re.IGNORECASE,
)
_ENGLISH = re.compile(
    r"\b(?:the|is|are|of|and|answer|has|have|it|we|she|they|for|each|with|that|than)\b", re.IGNORECASE
)
_NEARBY = 200
_NUMERAL = re.compile(r"(?<![\d.,])\d{1,30}(?:[.,]\d{1,30}){0,9}")


def verdict_in_language(reply: str, answer: str, gold: str, same: Callable[[str, str], bool | None]) -> bool | None:
    """Compare an answer with the gold one, as the reply's language writes numbers.

    Args:
        reply: The text in which the answer was found.
        answer: As it was extracted.
        gold: One gold answer, in English notation.
        same: Compares the gold answer with an answer.

    Returns:
        None where words that may deny, bound or scale the number stand beside it.
    """
    if reply.isascii() and _ENGLISH.search(reply[-_NEARBY:]) and not _ANSWER_WORD.search(reply[-_NEARBY:]):
        return same(gold, answer)
    at = reply.rfind(answer)
    numeral = _NUMERAL.search(answer)
    if at < 0 or not numeral:
        return same(gold, answer)
    at += numeral.start()
    before = re.split(r"[.!?,;] |[\n。，]", reply[max(0, at - 80) : at])[-1]
    after = re.split(r"[.!?,;](?: |\Z)|[\n。，।]", reply[at + len(numeral[0]) :][:40])[0]
    if _ENGLISH.search(before + after):
        return same(gold, answer)
    word = _ANSWER_WORD.search(reply[-2000:])
    language = ANSWER_WORDS.get(word[1].lower()) if word else None
    verdict = same(gold, _in_english(answer, language) if language and numeral[0] != gold else answer)
    if re.search(r"[^\W\d]{2}", before + after) and not _ENGLISH.search(reply):
        if (scale := _scale(after)) and same(gold, f"{_in_english(numeral[0], language or 'en')} * {scale}"):
            verdict = True
        elif (scale and same(gold, numeral[0])) or (
            not language and re.fullmatch(r"[1-9]\d{0,2}\.\d\d0", numeral[0]) and numeral[0] != gold
        ):
            verdict = verdict and None
    return verdict and None if _DENIAL.search(before + " " + after) or _DECLARED_WITH_WORDS.search(before) else verdict


def _in_english(answer: str, language: str) -> str:
    """`70.000,5` as `70000.5`. What the language would not write, such as `3.14` in German, stays."""
    from babel.numbers import NumberFormatError, parse_decimal

    def plain(numeral: re.Match[str]) -> str:
        with suppress(NumberFormatError):
            return f"{parse_decimal(numeral[0], language, strict=True):f}"
        return numeral[0]

    return _NUMERAL.sub(plain, answer) if re.fullmatch(r"[^\d(\[{]*[\d.,]+\D*", answer) else answer


def _scale(after: str) -> int | None:
    """A million for "Millionen"."""
    word = re.match(r"[*} ]+([^\s\d.,*]{3,})", after)
    return _scales().get(word[1].casefold()) if word else None


@cache
def _scales() -> dict[str, int]:
    from babel import Locale

    scales = {}
    for language in sorted(set(ANSWER_WORDS.values())):
        for patterns in Locale(language).compact_decimal_formats["long"].values():
            for size, pattern in patterns.items():
                if word := re.fullmatch(r"0\s(\S+)", pattern.pattern):
                    scales[word[1].casefold()] = int(size)
    return scales | {"mio": 10**6, "mrd": 10**9}
