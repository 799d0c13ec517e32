"""Normalisation of an answer's LaTeX and wording into the notation that the parser reads."""

import re
from collections.abc import Callable

from thoughtdag.analysis.graders.answers.numerals import in_digits, plain_characters, plain_numbers
from thoughtdag.analysis.maths.grammar.spellings import SIGNS

_BOUNDS = {
    "≠": r"not(?: equal to)?|isn['’]t|can(?:not|['’]t) be|never|anything (?:but|except)|far from|不是|other than"
    r"|different from|≠|\\neq?\b|!=",
    "≤": r"at most|no more than|up to|less than or equal to|≤|<=|\\leq?(?![a-z])",
    "≥": r"at least|no (?:less|fewer) than|(?:greater|more) than or equal to|≥|>=|\\geq?(?![a-z])",
    "<": r"(?:less|fewer|smaller|lower) than|under|below|almost|nearly|<|\\lt\b",
    ">": r"(?:more|greater|larger|bigger|higher) than|over|above|exceeds|>|\\gt\b",
}
NEGATION = _BOUNDS["≠"]
BOUND = "|".join(_BOUNDS.values())
"""Patterns for what may stand before a number that is not the answer."""
_OPENING_BOUNDS = [(sign, re.compile(rf"\A(?:{words})(?![a-z]) ?", re.I)) for sign, words in _BOUNDS.items()]

_WRAPPED = re.compile(r"\$\$?([^$]+)\$\$?|\\\(((?:(?!\\\)).)+)\\\)|\\\[((?:(?!\\\]).)+)\\\]", re.DOTALL)
_TEXT = r"\\(?:text(?:bf|it|rm|normal)?|math(?:rm|bf|it)|mbox|operatorname) ?"
_POWER = r"(?:\^\{?-?\d\}?|[⁻¹²³]+)"
_UNIT = re.compile(
    rf"(?<=[\d}})iπ])(?: |\\ )*((?:(?:\\mu ?)?{_TEXT}\{{(?:[A-Za-zμ°Å /.·]|\\cdot"
    rf"|{_POWER})+\}}{_POWER}?(?:[ /]|\\cdot)*+)++"
    r"|\\Omega|Ω)\Z"
)
_ANY_CONSTANT = (
    r"(?<=[A-Za-z])[ ,]*(?:\\q?quad ?)?(?:\\text\{)?[ ,(]*"
    r"(?:for (?:any|some|an arbitrary) (?:real )?(?:constant|number)|where)"
    r"[ }]*[A-Za-z](?: ?(?:\\text\{)? ?is (?:an?|any) (?:arbitrary |real )*(?:constant|number))?[)}]*\Z"
)
_GLUED = re.compile(r"\\(leq|geq|le|ge|pi|omega|theta|alpha|beta|lambda|sigma|tau|cdot|times|sin|cos|ln)([a-gi-z])\b")
_COMMAS = re.compile(r"(?<![\d,.])\d+(?:\.\d+)?(?:,\d+(?:\.\d+)?)+")
_THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")

# In this order: what is written, and what it is read as.
_REWRITES: list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (
            r"\\(?:left|right)(?:\.|(?![a-z]))|\\(?:displaystyle|checkmark|rm|bf)\b|\\[hv]?(?:phantom|space)\{[^{}]*\}",
            "",
        ),
        (r"(?<=\d)\\,(?=\d{3})|,\\! ?(?=\d{3})|\\!", ""),
        (r"(?<!\\)\\[,;: ]|~(?!=)", " "),
        (_ANY_CONSTANT, ""),
        (r"\A +|[ ,;.]+\Z(?<!\.\.\.)", ""),
        (rf"{_TEXT}\{{([^{{}}^]*\d[^{{}}]*| ?(?:or|and|to|not|[a-z]+ than|at least|at most|or [a-z]+) ?)\}}", r" \1 "),
        (rf"\A{_TEXT}\{{([^{{}}]*)\}}\Z", r"\1"),
        (r" {2,}", " "),
        (r"\A | \Z", ""),
        (_GLUED.pattern, lambda glued: glued[0] if glued[0] in SIGNS else f"\\{glued[1]} {glued[2]}"),
        (r"(?s)\\begin\{(?:array\} ?\{[lcr| ]*|(?:small|B)?matrix)\}", r"\\begin{pmatrix}"),
        (r"\\end\{(?:array|(?:small|B)?matrix)\}", r"\\end{pmatrix}"),
        (r"(?s)\A\| ?\\begin\{pmatrix\}(.*)\\end\{pmatrix\} ?\|\Z", r"\\begin{vmatrix}\1\\end{vmatrix}"),
        (r"\\\\\[\d\w*\]", r"\\\\"),
        (r"\A\[(\[[^][]+\](?:, ?\[[^][]+\])+)\]\Z", lambda rows: _matrix(rows[1])),
        (r"\{([^{}]+)\\over\b([^{}]+)\}|\A([^{}]+)\\over\b([^{}]+)\Z", r"\\frac{\1\3}{\2\4}"),
        (r"\\?\b(sin|cos|tan)h ?(?:\(([^()]+)\)|(\w)\b)", lambda call: _hyperbolic(call[1], call[2] or call[3])),
        (r"(?<=[)\]]) ?U ?(?=[(\[])", r"\\cup "),
        (r" ?或者? ?| \| (?=-?[\d.]+\Z)", " or "),
        (r"(?<=\d) ?[和、] ?", ", "),
        (r"(?<=\d)(?:\^\{?)?(?:st|nd|rd|th)\}?\Z", ""),
        (r"\A<([\d.]+)>\Z|\A'([^']+)'\Z|\A(\d+)\.\.\.\Z", r"\1\2\3"),
        (r"\A\](?=[^][]*,)", "("),
        (r"(?<=[^][ ,]) ?\[\Z", ")"),
        (r"\\langle|⟨", "("),
        (r"\\rangle|⟩", ")"),
        (r"\^\{?\\prime\}?", "'"),
        (r"\\dot\{(\w)\}", r"\1'"),
        (r"\\(?:vec|hat|boldsymbol|mathbf) ?\{([A-Za-z])\}", r" \1"),
        (r"(?<=\d)\{,\}(?=\d{1,2}(?!\d))", "."),
        (r"(?<![\d.])(\d*\.\d*?)(\d{1,6}?)\2{2,}(?:\.\.\.|…|\\l?dots)", r"\1\\overline{\2}"),
        (r"(?<=\d) ?x ?(?=10\^)", r"\\times "),
        (r"(?i)(?<=\d) ?(?:\\text\{ ?)?(?:percent|per cent)\b\}?", "%"),
        (r"(?<=\d) ?(?:°|\^\{?\\circ\}?) ?(?:[CF]|\\(?:text|mathrm)\{ ?[CF]\})\Z", "°"),
        (r"\A(?:\\text\{ ?)?(?:Rs\.?|USD|US\$|EUR|INR|R\$) ?\}? ?(?=\d)", ""),
        (r"(?<=\d) ?[€£¥₹]\Z", ""),
        (r"(?<=\d)\\?\$\Z", ""),
        (r"(?<=\d) ?[万萬만]", r"\\times 10^4"),
        (r"(?<=\d) ?[亿億]", r"\\times 10^8"),
        (r"(?<=[\d%}]) ?(?:[Ѐ-ӿ֐-๿぀-鿿가-힣][^\d或不以]*|[^\W\d_]*[à-öø-ÿ][^\W\d_]{2,})\Z", ""),
        (r"(?i)\bmph\b", "miles per hour"),
        (r"(?i)\bk(?:m?ph)\b", "km per hour"),
        (r"(?i)\A(?:\\(?:emptyset|varnothing)|∅|\{\}|(?:the )?empty set|no (?:real )?solutions?)\Z", r"\\{\\}"),
        (
            r"(?i)\A(?:\\mathbb\{R\}|ℝ|R|all real numbers) ?(?:\\setminus|\\backslash|∖|-|\\|,? except(?: for)?)"
            r" ?(?:\\?\{|x ?= ?)?(-?[\d./]+)(?:\\?\})?\Z",
            r"x ≠ \1",
        ),
        (r"(?i)(?:\\mathbb\{R\}|ℝ|\Aall real numbers)\Z", r"(-\\infty, \\infty)"),
        (r"(?i)\binf(?:inity)?\b", r"\\infty"),
        (r"\A\{((?:[^{}]|\{[^{}]*\})*[,|](?:[^{}]|\{[^{}]*\})*)\}\Z", r"\\{\1\\}"),
        (r"\A\\\{ ?([a-z])(?: ?\\in ?\\mathbb\{R\})? ?(?:\||:|\\mid) ?(.*(?:[<>≤≥]|\\[lg]e).*)\\\}\Z", r"\2"),
        (r"(?i)\A(?:between (\S+) and|(?:from )?(\$?[\d.,]+) to) (\S+)\Z", r"[\1\2, \3]"),
        (r"(?i)\A(.{1,40}?)(?:,? or (?:more|greater|higher|above)| at least|(?<=\d)\+)\Z", r"≥ \1"),
        (r"(?i)\A(.{1,40}?)(?:,? or (?:less|fewer|lower|below)| at most)\Z", r"≤ \1"),
        (r"(?i)\A(?:≈|\\approx|\\sim\b|about|approximately|roughly) ?", ""),
    )
]


def trimmed(text: str) -> str:
    """The text without the emphasis, formula delimiters and full stop around it."""
    text = re.sub(r"(?<![\w)])\*\*|\*\*(?![\w(])", "", text).strip(' \t\r\n*`"“”«»✅')
    text = (text if text.endswith("...") else text.removesuffix(".")).strip(' *_`"“”«»。')
    wrapped = _WRAPPED.fullmatch(text)
    return (wrapped[1] or wrapped[2] or wrapped[3]).strip().removesuffix(".").strip() if wrapped else text


def normalised(answer: str) -> str:
    r"""The same answer in plainer notation.

    Example:
        >>> normalised("less than twelve"), normalised("{2,3,5}")
        ('x < 12', '\\{2, 3, 5\\}')
    """
    text = plain_numbers(in_digits(" ".join(plain_characters(answer).split())))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    for sign, bound in _OPENING_BOUNDS:
        text = bound.sub(f"x {sign} ", text)
    return _with_one_unit(_with_items_apart(text))


def _matrix(rows: str) -> str:
    cells = (row.replace(",", "&") for row in re.findall(r"\[([^][]+)\]", rows))
    return "\\begin{pmatrix}" + "\\\\".join(cells) + "\\end{pmatrix}"


def _hyperbolic(name: str, argument: str) -> str:
    odd, even = (f"(e^{{{argument}}} {sign} e^{{-({argument})}})" for sign in "-+")
    return f"({even if name == 'cos' else odd} / {even if name == 'tan' else 2})"


def _with_items_apart(text: str) -> str:
    """In `(1,103,105)` and `27,54,108` no comma marks thousands."""
    is_tight_list = ", " not in text and bool(re.match(r"(?:\w ?(?:=|\\in) ?)?(?:[(\[]|\\\{)", text))
    return _COMMAS.sub(
        lambda run: run[0] if _THOUSANDS.fullmatch(run[0]) and not is_tight_list else run[0].replace(",", ", "), text
    )


def _with_one_unit(text: str) -> str:
    r"""`\mathrm{m}\,\mathrm{s}^{-1}` as words, so that no power of a unit falls on the number."""
    if not (found := _UNIT.search(text, max(0, len(text) - 120))):
        return text
    unit = re.sub(rf"{_TEXT}|\\cdot|[{{}}.·°]", " ", found[1].replace("\\mu", "micro").replace("/", " per "))
    unit = re.sub(r"(\w+) *(?:\^ *-\d|⁻.)", r"per \1", unit)
    words = re.findall(r"[^\W\d¹²³]+", unit.replace("\\Omega", "ohm").replace("Ω", "ohm"))
    if words in ([], ["e"], ["i"]):
        return text
    power = re.search(r"[23²³]", unit) if "per" not in words else None
    return f"{text[: found.start()]} \\text{{{' '.join(words)}}}" + (f"^{int(power[0] in '3³') + 2}" if power else "")
