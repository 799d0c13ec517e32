"""String helpers for messages and names: shortening, plurals, suggestions, times and money."""

import difflib
import itertools
import math
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import PurePath

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text with its control characters replaced, so that it is safe to print to a terminal."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n")).expandtabs(4)


def shorten(text: str, width: int = 80) -> str:
    """One line of at most `width` characters."""
    line = " ".join(text[: width * 8].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def plain_name(name: str) -> str:
    """A name normalised for matching: `Problem ID`, `problemId` and `problem_id` give the same."""
    return re.sub(r"[\W_]+", "", name).lower()


def sentence(message: str) -> str:
    return message if message.endswith((".", "?", "!")) else f"{message}."


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    return "".join(f" Did you mean {match}?" for match in difflib.get_close_matches(word, list(known), 1, cutoff))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def without_shared_folders(paths: Sequence[str]) -> list[str]:
    parts = [PurePath(path).parts for path in paths]
    is_shared = (len(set(names)) == 1 for names in zip(*(each[:-1] for each in parts), strict=False))
    shared = sum(itertools.takewhile(bool, is_shared))
    return ["/".join(each[shared:]) or path for each, path in zip(parts, paths, strict=True)]


def money(dollars: float) -> str:
    """Dollars to the cent or, for a small amount, to two significant digits."""
    places = 2 if not 0 < dollars < 0.1 else 1 - math.floor(math.log10(dollars))
    return f"${dollars:,.{places}f}"


def first_of(items: Sequence[str], most: int, separator: str = ", ") -> str:
    """The first few items in one line, which ends in an ellipsis if there are more."""
    return separator.join([*items[:most], "…"] if len(items) > most else items)
