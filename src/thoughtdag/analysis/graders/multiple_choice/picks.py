"""Deciding which options a reply finally picks, from its declared answers and weaker cues."""

import re
from collections.abc import Iterator

from thoughtdag.analysis.graders.answers.declarations import DeclaredAnswer, declarations
from thoughtdag.analysis.graders.answers.extraction import declared_value, first_sentence
from thoughtdag.analysis.graders.markup import plain_text, words_of
from thoughtdag.analysis.graders.multiple_choice.choices import Options, option_named
from thoughtdag.analysis.graders.multiple_choice.cues import Pick, Weight, cued_picks, is_finished
from thoughtdag.analysis.graders.multiple_choice.letters import opening_labels
from thoughtdag.analysis.graders.multiple_choice.mentions import DENIED, REJECTION, SENTENCE_END, mentions

_MOST_DECLARATIONS = 8
_LONE_OPTION = re.compile(r"(?:\w* ?(?:=+>|→|⇒))?[ *(]*(?P<label>[A-Z])[*).]*(?:(?<=[).]) (?P<text>.+))?")
_LISTED = re.compile(r"\W*[A-Z](?:[.):]|\W*\Z)")
_COPULA = re.compile(r"(?:\b(?:is|are|was|be|equals|get|choose|pick)\b|[=≈]|\\approx):? *")
_OTHER_GUESS = re.compile(r"[\s*.,(?]*(?:or|maybe|perhaps|(?:but )?it (?:could|might) (?:also )?be)\b", re.IGNORECASE)
_CHANGE_OF_MIND = re.compile(
    r"(?i:\b(?:wait|oops|sorry|correction:|on second thought|scratch that|I made a mistake))|Actually,"
)


def picked(reply: str, options: Options) -> tuple[tuple[str, ...], bool]:
    """The labels of the options that a reply settles on, and whether it declares them.

    There are none if it names no option, hedges, or denies its own pick.
    """
    text = plain_text(reply).strip()
    if not re.fullmatch(r"\W*\w\W*", text[:20]) and (label := option_named(text, options)):
        return (label,), True
    found = declarations(text)
    picks = [pick for declaration in found[:_MOST_DECLARATIONS] for pick in _declared(text, declaration, options)]
    picks += _alone_on_last_line(text, options)
    settled = max((pick.position for pick in picks if pick.weight is Weight.DECLARED), default=None)
    if settled is None or _CHANGE_OF_MIND.search(text, settled):
        picks += cued_picks(text, options)
    best = None
    for pick in sorted(picks):
        if not best or pick.weight >= best.weight or _CHANGE_OF_MIND.search(text, best.position, pick.position):
            best = pick
    if best is None:
        has_box = any(each.form == "box" for each in found)
        return () if has_box else _concluded(text, options), False
    is_denied = len(best.names) == 1 and re.search(
        rf"answer (?:is not|isn['’]t|cannot be) [*(]*{best.names[0]}\b", text[best.position :]
    )
    if is_denied or not best.names:
        return (), False
    return best.names, best.weight >= Weight.CHOSEN or any(each.start == best.position for each in found)


def _declared(text: str, declaration: DeclaredAnswer, options: Options) -> Iterator[Pick]:
    start = declaration.start
    if DENIED.search(text[max(0, start - 30) : start].rstrip("$")):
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


def _alone_on_last_line(text: str, options: Options) -> Iterator[Pick]:
    """A last line that is only a letter, or a letter with its option's text, unless it ends a list of options."""
    above, _, line = text.rpartition("\n")
    lone = _LONE_OPTION.fullmatch(line[:2000])
    if not lone or (options and lone["label"] not in options) or _LISTED.match(above.rstrip().rpartition("\n")[2]):
        return
    label = lone["label"]
    is_in_a_review = re.search(rf"(?m)^\W*{chr(ord(label) - 1)}[.):]", above) and f"\n{label}" not in above
    if not lone["text"] or (option_named(lone["text"], options) == label and not is_in_a_review):
        yield Pick(len(text) - len(line), Weight.DECLARED, (label,))


def _names_in(stated: str, options: Options) -> tuple[str, ...] | None:
    """The labels in a declaration: at its start, as in `B) 12`, or beside the option's text, as in `12 (option B)`."""
    if len(stated) > 5 and re.search(r"\b[A-Za-z]\b", stated[:12]) and (label := option_named(stated, options)):
        return (label,)  # E. coli
    if labels := opening_labels(stated, options):
        return labels.names
    if re.match(r"\W*(?:not|isn|cannot|neither)", stated, re.IGNORECASE):
        other = re.search(r"(?:\bbut|\bit is|\bit['’]s) ", stated)
        return labels.names if other and (labels := opening_labels(stated, options, start=other.end())) else None
    kept = [each for each in mentions(stated, options) if not each.is_rejected]
    # In "**A** is the ketone (D)" only the last is a label.
    closing = [each for each in kept if len(kept) == 1 or not re.match(r"\s*\w", stated[each.end :])]
    named = {each.names for each in kept if each.is_announced} or {each.names for each in closing}
    return named.pop() if len(named) == 1 else None


def _has_other_guess(text: str, declaration: DeclaredAnswer, named: set[tuple[str, ...]], options: Options) -> bool:
    labels = None if declaration.form == "box" else opening_labels(text, options, start=declaration.start)
    guess = _OTHER_GUESS.match(text, labels.end if labels else declaration.end)
    other = guess and opening_labels(text, options, start=guess.end())
    return bool(other and other.names not in named)


def _concluded(text: str, options: Options) -> tuple[str, ...]:
    """The option that a finished last sentence states, as "So the gas is nitrogen" does."""
    sentences = [each for each in SENTENCE_END.split(text[-600:]) if re.search(r"\w", each)]
    if not sentences or REJECTION.search(last := sentences[-1]) or text.endswith("?"):
        return ()
    if len(sentences) > 1 and not is_finished(text):
        return ()
    endings = [last[copula.end() :] for copula in _COPULA.finditer(last)][-4:]
    label = next(filter(None, (option_named(ending, options) for ending in endings)), None) or _contained(last, options)
    return (label,) if label else ()


def _contained(sentence: str, options: Options) -> str | None:
    """The one option whose words are in a sentence that denies nothing. A number in a sentence may be anything."""
    words = f" {' '.join(words_of(sentence))} "
    inside = {label: own for label, text in options.items() if f" {(own := ' '.join(words_of(text)))} " in words}
    longest = [label for label, own in inside.items() if sum(own in other for other in inside.values()) == 1]
    if len(longest) != 1 or not re.search(r"[^\W\d]{3}", inside[longest[0]]):
        return None
    rest = words.replace(inside[longest[0]], " ")
    return None if REJECTION.search(rest) or re.search(r" (?:or|no|isnt|than) ", rest) else longest[0]
