"""Tables from the plain-text, Unicode and LaTeX spellings of each sign to the one that the parser uses."""

from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["number", "letter", "function", "sign", "relation", "unit", "word", "break", "unknown"]

TRIGONOMETRIC = frozenset({"sin", "cos", "tan", "cot", "sec", "csc"})
INVERSE_TRIGONOMETRIC = frozenset({"arcsin", "arccos", "arctan"})
FUNCTIONS = TRIGONOMETRIC | INVERSE_TRIGONOMETRIC | {"sqrt", "cbrt", "log", "ln", "exp", "gcd", "lcm"}
BRACKETED_FUNCTIONS = frozenset({"min", "max", "abs", "floor", "ceil"})
"""Ordinary words, unless a bracket follows."""

CLOSING = {"(": ")", "[": "]", "{": "}", "⦃": "⦄", "⌊": "⌋", "⌈": "⌉", "⟦": "⟧"}
"""⦃ ⦄ stand for the braces of a set, and ⟦ ⟧ for the ends of a matrix."""

OPERATORS = frozenset({"+", "-", "*", "/", "÷", "^", "±", "mod"})

_GREEK = {
    "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "varepsilon": "ε", "zeta": "ζ",
    "eta": "η", "theta": "θ", "kappa": "κ", "lambda": "λ", "mu": "μ", "nu": "ν", "xi": "ξ", "pi": "π", "rho": "ρ",
    "sigma": "σ", "tau": "τ", "phi": "φ", "varphi": "φ", "chi": "χ", "psi": "ψ", "omega": "ω", "Delta": "Δ",
    "ell": "ℓ", "infty": "∞",
}  # fmt: skip

_SPELLINGS: dict[Kind, dict[str, str]] = {
    "sign": {
        **dict.fromkeys("+^_!()[]{}&'", ""),
        "-": "− –",
        "*": r"× · ⋅ ∙ ✕ \times \cdot",
        "/": "⁄ ∕",
        "÷": r"\div",
        "±": r"\pm",
        "%": r"\%",
        "°": r"\degree",
        "$": r"\$ € £ ¥ ₹",
        "|": r"\lvert \rvert \vert",
        "⦃": r"\{ \lbrace",
        "⦄": r"\} \rbrace",
        "⌊": r"\lfloor",
        "⌋": r"\rfloor",
        "⌈": r"\lceil",
        "⌉": r"\rceil",
        "∪": r"\cup",
        "∠": r"\angle",
        "…": r"... \ldots \cdots \dots",
        "mod": r"\mod \bmod \pmod",
        "choose": r"\choose",
    },
    "relation": {
        "=": "== ＝",
        "≈": r"\approx \simeq ~=",
        "≠": r"\neq \ne !=",
        "<": r"\lt",
        ">": r"\gt",
        "≤": r"\le \leq \leqslant <= ⩽",
        "≥": r"\ge \geq \geqslant >= ⩾",
        "≡": r"\equiv",
        "∣": r"\mid",
        "∤": r"\nmid",
        "∈": r"\in",
    },
    "function": {
        **{name: f"\\{name}" for name in FUNCTIONS},
        "sqrt": r"\sqrt √",
        "cbrt": "∛",
        "\\min": "",
        "\\max": "",
        "\\frac": r"\dfrac \tfrac \cfrac",
        "\\binom": r"\dbinom \tbinom",
        "\\sum": "",
        "\\prod": "",
    },
    "break": {
        **dict.fromkeys(',;:.?"“”#•`—', ""),
        **dict.fromkeys("，；：。？", ""),
        "⇒": r"\Rightarrow \implies \Longrightarrow \iff \Leftrightarrow \Longleftrightarrow => ⟹ ⇔",
        "→": r"-> \rightarrow \longrightarrow \to",
        "∴": r"\therefore",
        "\\quad": r"\qquad",
        "\\\\": "",
    },
    "letter": {"π": "pi", "∞": ""},
}

SIGNS: dict[str, tuple[Kind, str]] = {
    **{f"\\{name}": ("letter", letter) for name, letter in _GREEK.items()},
    **{
        spelling: (kind, sign.removeprefix("\\") if kind == "function" else sign)
        for kind, signs in _SPELLINGS.items()
        for sign, others in signs.items()
        for spelling in (sign, *others.split())
    },
}

LAYOUT = frozenset(
    {
        *(r"\left", r"\right", r"\big", r"\Big", r"\bigg", r"\Bigg", r"\bigl", r"\bigr", r"\Bigl", r"\Bigr"),
        *(r"\displaystyle", r"\textstyle", r"\limits", r"\,", r"\;", r"\:", r"\!", "\\ ", "~"),
        *(r"\boxed", r"\fbox", r"\mathbf", r"\boldsymbol", r"\text", r"\textbf", r"\mathrm"),
    }
)
"""Commands that change how a formula looks and not what it says."""

FULL_WIDTH = str.maketrans("０１２３４５６７８９．＋－＊／＝％", "0123456789.+-*/=%")
"""As East Asian keyboards type them. One character stays one, so positions hold."""
