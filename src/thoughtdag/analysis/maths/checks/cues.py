"""Cue words between two equations, which show whether the second derives from the first or starts a new case."""

import re
from dataclasses import dataclass
from functools import cached_property

_REACH = 400

_BRANCHES = re.compile(
    r"""\b(?:or|cases?|if|suppos\w+|assum\w+|try\w*|test\w*|check\w*|verify\w*|when|(?:an)?other(?!\ equation)\w*
            |similarly|likewise
            |alternativ\w+|instead|however|but|consider|example|guess\w*|possib\w+|choos\w+|pick|either|again
            |intercepts?|equation\ of
            |re-?(?:evaluat|examin|calculat|consider|visit)\w*|correct\w*|mistake|adjust\w*|scenario|option)\b
       |\b(?:for|at|with|set|take|taking|setting|put|putting)[\ :]*\Z""",
    re.VERBOSE,
)
_REWRITES = re.compile(
    r"""simplif|expand|rearrang|combin\w+\ (?:like\ |the\ )?terms|factor(?:ing|s\ (?:as|to|into)|ed|\ out|iz|\ the)
       |rewrit|distribut|isolat|cross.multipl|(?:both|each)\ sides?|(?:multiply|divid)\w*\ (?:through|by)|solv\w+\ for
       |complet\w+\ the\ square|\\(?:long)?rightarrow|\\implies|\\iff|[⇒⟹→]|=>""",
    re.VERBOSE,
)
_DERIVES = re.compile(
    r"\b(?:so|thus|therefore|hence|then|gives?|giving|get|obtain|yields?|implies|means|becomes|leads|solv\w+"
    r"|substitut\w+|plug\w*|find|follows|results?)\b"
)
_USES_MORE = re.compile(
    r"""substitut|plug|\bus(?:e|ing)\b(?!\ (?:the\ )?(?:factor|distrib|cross|quadratic))|since|because|given
       |know|recall|\bfrom\ (?!both|each)|equations|original|compar
       |equat(?:e|ing)|(?:first|second|third|last|previous)\ (?:equation|one|part|term|factor)|equation\ \(?\d|\(\d\)
       |coefficient|identity|\balso\b|derivative|differentiat|integrat|modul|\blet""",
    re.VERBOSE,
)
_MENTIONS = re.compile(
    r"""(?:\b(?:into|in|of|from|let|set|given|where|and|that|equation|line|solve|solving|since|because|as|substitut\w+(?!\w*,)
              |plug\w*|us(?:e|ing)|need|want|to|satisf\w+|condition|formula|know|have\ the\ \w+)|\A\ *[,;])[\ ,]*\Z""",
    re.VERBOSE,
)
_CONCLUDES = re.compile(
    r"\b(?:simplif\w+|reduc\w+|leads?|\w+ed) (?:\w+ )?(?:to|as)[ :]*\Z"
    r"|(?:implies|means|find|see) that *\Z|writ\w+ [a-z ]{0,25}as[ :]*\Z"
)
_SUBSTITUTES = re.compile(r"(?:substitut|plug)[^.]*\Z")
_ALTERNATIVE = re.compile(r"\b(?:or|either)[ \\]*\Z")
_EXPANDS = re.compile(
    r"expand|expansion|factor(?:ed|ing|iz|s\b)|written as|rewrite|complet\w+ the square|partial fraction|division"
    r"|identity"
)
_NAMES_EQUATION = re.compile(r"equation|sides?\b|solv|\bset|\blet |substitut|condition")
_POSES = re.compile(
    r"equation|both sides|solv|\bset|\blet|such that|theorem|equat|equal|substitut|given|condition|must"
)


@dataclass(frozen=True)
class Cue:
    words: str
    recent: str = ""
    """`words`, preceded by those before the last statement, which may have been only a part of the sentence."""

    @cached_property
    def branches(self) -> bool:
        """A new case or attempt begins: what held before may not hold now."""
        return bool(_BRANCHES.search(self.words))

    @property
    def is_silent(self) -> bool:
        return not re.sub(r"step \d+|[\s.:\\&]", "", self.words)

    @cached_property
    def derives(self) -> bool:
        """The equation is said to follow from what came before; it is not merely quoted or posed."""
        words = self.words[-_REACH:]
        if _MENTIONS.search(words[-30:]) and not _CONCLUDES.search(words[-40:]):
            return False
        return self.is_silent or bool(_DERIVES.search(words) or _REWRITES.search(words))

    @cached_property
    def rewrites(self) -> bool:
        """The equation is said to be the one before it in another form."""
        words = self.words
        return len(words) < _REACH // 2 and bool(_REWRITES.search(words)) and self.derives and not self.uses_more

    @property
    def substitutes(self) -> bool:
        return (
            bool(_SUBSTITUTES.search(self.words) or (self.words.strip(" ,:") and _SUBSTITUTES.search(self.recent)))
            and self.derives
        )

    @property
    def is_alternative(self) -> bool:
        return bool(_ALTERNATIVE.search(self.words[-20:]))

    @property
    def uses_more(self) -> bool:
        return bool(_USES_MORE.search(self.words))

    @property
    def expands(self) -> bool:
        """An expression is about to be put into another form."""
        return bool(_EXPANDS.search(self._sentence))

    @property
    def poses(self) -> bool:
        """An equation is being set up."""
        return bool((_NAMES_EQUATION if self.expands else _POSES).search(self._sentence))

    @property
    def _sentence(self) -> str:
        return self.words[-_REACH:].rstrip(" .").rpartition(". ")[2]
