"""The pages of the manual, and the examples in them."""

import re
import shlex
from dataclasses import dataclass

from support.places import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"^(`{3,})(\S*)\n(.*?)^\1$", re.DOTALL | re.MULTILINE)


def fenced(page):
    """The language and the text of each block."""
    return [(language, text) for _, language, text in FENCED.findall(page.read_text(encoding="utf-8"))]


def blocks(page, language):
    return [text for each, text in fenced(page) if each == language]


@dataclass
class Command:
    words: list
    shown: str = ""
    """The output that the page shows. A line `…` stands for any lines."""


def commands(page):
    """In an `sh` block each line is a command. In a `console` block, those without `$` are output."""
    found = []
    for language, text in fenced(page):
        if language not in ("sh", "console"):
            continue
        for line in text.replace("\\\n", "").splitlines():
            if language == "sh" or line.startswith("$ "):
                found.append(Command(shlex.split(line.removeprefix("$ "), comments=True)))
            else:
                found[-1].shown += f"{line}\n"
    return found
