"""Extraction of the final mathematical answer from a reply or a gold answer."""

import re

from thoughtdag.analysis.graders.answers.boxes import CORRECTION
from thoughtdag.analysis.graders.answers.declarations import DeclaredAnswer, declarations
from thoughtdag.analysis.graders.answers.equality import is_value, plain_number, same_value
from thoughtdag.analysis.graders.answers.last_result import last_result
from thoughtdag.analysis.graders.answers.notation import BOUND, NEGATION, trimmed
from thoughtdag.analysis.graders.answers.numerals import plain_characters

_FILLER = re.compile(
    r"\A(?:[*_ ]*(?:probably|likely|most likely|maybe|perhaps|therefore|thus|indeed|simply|just|exactly"
    r"|clearly|actually"
    r"|definitely|certainly|obviously|still|also|either|equal to|then|of course|I think|around)\b,?)+ *",
    re.IGNORECASE,
)
_END_OF_SENTENCE = re.compile(r"(?<![.\d][.])(?<!\.)(?<!\bRs)(?<![ap]\.m)(?<!\bsq)\.[*\"]*(?:\s|$)|[。！？।]|\?|\n")
_EXCLAMATION = re.compile(r"(?<=[\w*$%])!+(?=[*\s]*\Z|\**\s+[A-Z\U0001f300-\U0001faff])")
_EXPLANATION = re.compile(
    r"(?:[:;,]| [-–]|(?<=[\d*$a-z]) ?\(|\s*—)\s*(?!(?:and|or|sqrt|sin|cos|tan|log|ln|pi)\b)(?=[^\W\d_]{2}"
    r"|[Ia] [a-z]|\Z)"
    r"|\s*—| (?:because|since|which|as|so|i\.e|when|where|if|after|given|not|and (?:that|this|it|I|we))\b"
    r"|(?:(?<=\d)|(?<=[a-z]{3})|(?<=\S\*))(?: \(|[:;] (?=[^=]*=|\d+ [a-z]{3}))|\",|\"\s*\}"
    r"| ?[\U0001f300-\U0001faff✅✓✔]|</"
)
_OTHER_GUESS = re.compile(
    r"[\s.,;$*(\\)\]?]*(?:(?:but|though|although|it|the answer|is|I guess|not sure,?)\s+)*"
    r"(?:(?:or|maybe|perhaps|possibly|alternatively|(?:could|might|may)(?: also)? be)(?: it is| it's| even)?,?\s+)+"
    r"[$*\\( ]*(?P<guess>-?\d[\d/]*(?:[.,]\d+)?\\?%?)[$*\\) ]*(?:[.,?!](?!\d)|\n|\Z|too|instead)",
    re.IGNORECASE,
)
_DENIED = re.compile(rf"(?:(?:\bnot|n['’]t)(?: be| equal to)?|answer is (?P<bound>{BOUND}))[\s$*\\(]*\Z", re.IGNORECASE)
_NAME_OF_BOX = re.compile(r"\b([a-z]) ?= ?\\boxed")
_DISOWNED = re.compile(r"[\s$*\\)]*(?:is|was|would be) (?:wrong|incorrect|not (?:right|correct|the answer))")
_NEGATION = re.compile(rf"(?:{NEGATION})(?![a-z]) ?", re.IGNORECASE)
_APPROXIMATE = re.compile(r"≈|\\approx|about|approx|roughly", re.IGNORECASE)
_EXCLAIMED = re.compile(r"\*\*!|!\*\*|\A\s*(?:[2-9]\d|\d{3,})!\s*\Z")  # a bare 5! is 120
_PROSE = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{2,}(?:[ ,]|! |['’]s )|\n|[Ѐ-ӿ֐-๿぀-鿿가-힣]")


def find_answer(text: str) -> str | None:
    r"""Extract the final mathematical answer from a solution or a reply.

    It is the last answer that the text declares: in a `\boxed{}`, in answer tags, or after a marker such as `####`
    or "the answer is". If none is declared, it is the text's last result.

    Args:
        text: The solution, in plain text, Markdown or LaTeX.

    Returns:
        The answer as text, or None if none is found. A bound or a hedge keeps its words, as in `less than 36`.

    Example:
        >>> find_answer(r"One side is \boxed{5}. Final answer: 30")
        '30'
    """
    text = plain_characters(text)
    found = declarations(text)
    if declared := declared_value(text, found):
        return declared
    words = trimmed(first_sentence(found[0].text)) if found else ""
    return words if words and not re.search(r"\d", words) else last_result(text) or words or None


def find_value(text: str, *, factorials: bool = False) -> str | None:
    """The mathematical answer of a bare value, a sentence or a whole solution.

    Args:
        text: A reply without its thinking, or a gold answer.
        factorials: Read "it is 5!" as a factorial, and not as an exclamation.
    """
    return locate_value(text, factorials=factorials)[0]


def locate_value(text: str, *, factorials: bool = False) -> tuple[str | None, bool]:
    """What `find_value` finds, and whether the text declares it."""
    text = plain_characters(text)
    found = declarations(text)
    if declared := declared_value(text, found, factorials=factorials):
        return declared, True
    if found and found[0].form == "label":
        return None, False
    return _undeclared_value(text, factorials), False


def _undeclared_value(text: str, factorials: bool) -> str | None:
    bare = trimmed(_EXCLAMATION.sub(".", text) if _EXCLAIMED.search(text[-40:]) and not factorials else text)
    if not _PROSE.search(bare) or is_value(bare):
        return bare or None
    first, _, below = text.strip().partition("\n")
    if re.fullmatch(r"-?\$?\d[\d,./]*%?", opening := trimmed(first)) and not CORRECTION.search(below):
        return opening if not re.match(r"\W*\d+\W*(?:\n|\Z)", below) else None  # a column of numbers is no answer
    return last_result(text)


def declared_value(text: str, found: list[DeclaredAnswer], *, factorials: bool = False) -> str | None:
    """The last of a text's declarations that holds a value, unless the text goes on to deny it."""
    denials: list[str] = []
    value: str | None
    for at, declaration in enumerate(found):
        if declaration.form == "box":
            value = _boxed(text, declaration)
        else:
            box = next((each for each in found[at:] if each.form == "box"), None)
            value = _stated(text, declaration, box, factorials)
        if value and _NEGATION.match(value):
            denials.append(value)
        elif value:
            return next((each for each in denials if same_value(value, _NEGATION.sub("", each, 1))), value)
    return denials[0] if denials else None


def first_sentence(text: str) -> str:
    return _END_OF_SENTENCE.split(text, maxsplit=1)[0]


def _boxed(text: str, box: DeclaredAnswer) -> str:
    first, *others = box.texts
    value = first if all(same_value(first, other) for other in others) else box.text
    names = _NAME_OF_BOX.findall(text, max(0, box.start - 10), box.end) if others else []
    if len(set(names)) == len(names) == len(box.texts):
        value = ", ".join(f"{name} = {each}" for name, each in zip(names, box.texts, strict=True))
    if denied := _DENIED.search(text[max(0, box.start - 50) : box.start]):
        return f"{denied['bound'] or 'not'} {value}"
    return f"not {value}" if _DISOWNED.match(text, box.end) else _with_other_guess(value, text, box.end)


def _stated(text: str, declaration: DeclaredAnswer, box: DeclaredAnswer | None, factorials: bool) -> str | None:
    """The value after a marker. Where it only repeats an earlier box in words or rounds it, the box stands."""
    line = declaration.text
    if plain_number(line) is not None:
        return _with_other_guess(line, text, declaration.end)
    if re.match(r".{0,400}?\\(?:boxed|fbox)", line) and box:
        return None
    sentence = first_sentence(line if factorials else _EXCLAMATION.sub(".", line))
    if box and _APPROXIMATE.search(sentence):
        return None
    if "\n" not in line and (value := _opening_value(_FILLER.sub("", sentence))):
        at = text.find(value, declaration.start, declaration.end)
        return _with_other_guess(value, text, at + len(value)) if at >= 0 else value
    if box and (declaration.form == "phrase" or re.search(rf"(?<![\d.]){re.escape(box.text)}(?!\.?\d)", line)):
        return None
    if declaration.form == "phrase" and not re.match(r"that\b|the\b|a total", line):
        return None
    return find_value(line) if "\n" in line else last_result(sentence) or last_result(line)


def _opening_value(sentence: str) -> str | None:
    """The value that a sentence opens with, without the explanation after it."""
    sentence = re.sub(r",? (?:or )?(?:maybe|perhaps|possibly) ", " or ", sentence)
    sentence = re.sub(r" if [^,;]*[,;] (?:otherwise|else|or|and) (?=-?\d)", " or ", sentence)
    cut = next((each for each in _EXPLANATION.finditer(sentence) if _is_balanced(sentence[: each.start()])), None)
    value = trimmed(sentence[: cut.start()] if cut and cut.start() else sentence)
    first, *others = re.split(r",? or ", value)
    if others and all(_APPROXIMATE.match(other) or same_value(trimmed(first), trimmed(other)) for other in others):
        value = trimmed(first)
    if is_value(value):
        return value
    # What cannot be read is still the answer, if it is no prose.
    return (
        value
        if re.search(r"[\d\\^=]", value) and not re.search(r"(?<![\\\w{])[^\W\d_]{3,}|^\W*[^\W\d_]{2}", value)
        else None
    )


def _is_balanced(text: str) -> bool:
    return sum(map(text.count, "([{")) <= sum(map(text.count, ")]}"))


def _with_other_guess(value: str, text: str, end: int) -> str:
    other = _OTHER_GUESS.match(text, end, end + 200)
    return f"{value} or {other['guess']}" if other and not same_value(value, other["guess"]) else value
