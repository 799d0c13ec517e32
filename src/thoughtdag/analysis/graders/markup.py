"""Stripping LaTeX formatting and typography from text, for comparing words and finding option letters."""

import re
import unicodedata

from thoughtdag.analysis.graders.answers.numerals import plain_characters

_STYLED = re.compile(r"\\(?:text(?:bf|it|rm|tt|sf|normal)?|math(?:rm|bf|it|sf)|boldsymbol|mbox|emph|bm) ?\{([^{}]*)\}")
_SPACING = re.compile(r"\\(?:q?quad|displaystyle|[lL]arge|bf|rm)\b|(?<!\\)\\[ ,;:!]|~|&nbsp;")
_DELIMITER = re.compile(r"\\[()]|\\(?:left|right)(?=[()])|(?<!\\)\$(?![\d$])(?<!\$\$)|</?(?:b|strong|em|i|u)>")
# A sign is a word where it changes the meaning: C++, -5, 3.5, x < y.
_WORD = re.compile(r"(?:(?<![\w)])-(?=\d))?[^\W_]+(?:(?<=\d)[./:](?=\d)[^\W_]+)*(?:-(?!\S))?|[+#<>=≠≤≥^%√()\[\]{}/]")
_ARTICLES = ("the", "a", "an")


def plain_text(text: str) -> str:
    """Without font commands, spacing commands and inline delimiters. Boxes and Markdown stay."""
    text = plain_characters(text)
    if "\\" in text:
        text = _SPACING.sub(" ", _STYLED.sub(r"\1", _STYLED.sub(r"\1", text)))
    return re.sub(r"[ \t]{2,}", " ", _DELIMITER.sub("", text))


def words_of(text: str) -> tuple[str, ...]:
    """The words, without case, accents, punctuation or an opening article."""
    text = unicodedata.normalize("NFKD", text.replace("−", "-").replace("&", " and ")).casefold()
    words = _WORD.findall(re.sub(r"[\u0300-\u036f'’]|(?<=\b[a-z])\.(?=[a-z]\b)", "", text))
    return tuple(words[1:] if len(words) > 1 and words[0] in _ARTICLES and len(words[1]) > 1 else words)
