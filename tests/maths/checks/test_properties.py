"""Generated statements, whose values are worked out here and not by the code under test; and generated noise."""

import math
from fractions import Fraction

from hypothesis import assume, given, settings, strategies as st

from thoughtdag.analysis.graders import compare_answers, find_answer
from thoughtdag.analysis.maths import calculations, check_step, check_steps, numbers

seeded = settings(max_examples=120, derandomize=True, deadline=None, database=None)

STYLES = [
    {"around": "{}", "group": "({})", "*": "{} * {}", "/": "{} / {}", "-": "{} - {}", "^": "{}^2", "√": "sqrt({})"},
    {"around": "{}", "group": "({})", "*": "{} × {}", "/": "{} ÷ {}", "-": "{} − {}", "^": "{}²", "√": "√({})"},
    {
        "around": r"\( {} \)",
        "group": r"\left({}\right)",
        "*": r"{} \cdot {}",
        "/": r"\frac{{{}}}{{{}}}",
        "-": "{}-{}",
        "^": "{}^{{2}}",
        "√": r"\sqrt{{{}}}",
    },
]


@st.composite
def expressions(draw, style, depth=3, x=None):
    """Text and its exact value. With `x`, the text may use that variable."""
    kind = draw(st.sampled_from("n.!x" + "++--**/^√" * depth))
    if kind in "n.!x":
        number = draw(st.integers(0, 5000))
        if kind == "x" and x is not None:
            return "x", Fraction(x)
        if kind == "!":
            return f"{number % 8}!", Fraction(math.factorial(number % 8))
        return (f"{number / 100:.2f}", Fraction(number, 100)) if kind == "." else (f"{number:,}", Fraction(number))
    (left, a), (right, b) = (draw(expressions(style, depth - 1, x)) for _ in range(2))
    left, right = style["group"].format(left), style["group"].format(right)
    if kind == "^":
        return style["^"].format(left), a * a
    if kind == "√":
        return style["√"].format(style["^"].format(left)), abs(a)
    if kind == "+" or (kind == "/" and not b):
        return f"{left} + {right}", a + b
    return style[kind].format(left, right), a - b if kind == "-" else a * b if kind == "*" else a / b


@st.composite
def statements(draw):
    style = draw(st.sampled_from(STYLES))
    text, value = draw(expressions(style))
    sentence = draw(st.sampled_from(["{}", "So {}.", "Step 2: we get {}, as wanted.", "- {}\n"]))
    return (lambda rest: sentence.format(style["around"].format(f"{text} {rest}"))), value


@seeded
@given(statements(), st.integers(0, 4))
def test_a_true_statement_is_never_refuted(statement, places):
    ending_in, value = statement
    assert check_step(ending_in(f"= {value}")).status == "verified"
    assume(abs(value) < 10**9)
    for rest in (f"= {float(value):.{places}f}", f"≈ {float(value):.{places}f}", f"< {math.floor(value) + 1}"):
        assert check_step(ending_in(rest)).witness == ""


@seeded
@given(statements(), st.integers(2, 9))
def test_a_false_statement_is_never_verified(statement, factor):
    ending_in, value = statement
    assume("." not in ending_in("").rstrip("."))  # decimals may have been rounded
    assert check_step(ending_in(f"= {(math.ceil(abs(value)) + 2) * factor}")).status != "verified"


@seeded
@given(st.data(), st.sampled_from(STYLES), st.integers(-20, 20))
def test_true_statements_about_a_known_value_are_never_refuted(data, style, x):
    drawn = [data.draw(expressions(style, 2, x)) for _ in range(3)]
    steps = [f"Let x = {x}.", *("Then " + style["around"].format(f"{text} = {value}") for text, value in drawn)]
    assert [check.witness for check in check_steps(steps) if check.witness] == []


@seeded
@given(*[st.integers(-9, 9).filter(bool)] * 4)
def test_true_algebra_is_never_refuted(a, b, c, d):
    product, expanded = f"({a}x {b:+})({c}x {d:+})", f"{a * c}x^2 {a * d + b * c:+}x {b * d:+}"
    steps = [f"{product} = {expanded}", f"Set {expanded} = 0.", f"Factoring, {product} = 0.", f"So {a}x = {-b}."]
    checks = check_steps([*steps, f"Thus x = {Fraction(-b, a)}."])
    assert checks[0].status == "verified"
    assert [check.witness for check in checks if check.witness] == []


PIECES = r"""0 1 2 7 12 0.5 1,000 1e9 x y i e f C a_ ' + - * / ^ _ ! % = = = < ≤ ≈ ≠ ≡ ( ) [ ] { } | , . : $ $$
    \( \) \[ \] \frac \sqrt \binom \sin \log \gcd \sum_{k=1}^ \pmod \pm \pi \infty \mid \text{m} \text{ \boxed{ \{ \}
    \\ & ² ½ √ ° << >> \begin{pmatrix} \end{pmatrix} \overline{3} \lfloor \rfloor #### of times hours remainder is
    prime so or simplifies""".split()  # noqa: SIM905
noise = st.lists(st.sampled_from([*PIECES, " ", " ", "\n"]) | st.characters(), max_size=25).map("".join)


@settings(seeded, max_examples=400)
@given(noise, noise)
def test_any_text_gets_a_verdict(first, second):
    for check in check_steps([first, second], problem=second):
        assert (check.status == "refuted") == bool(check.witness)
    assert compare_answers(first, second) in (True, False, None)
    assert find_answer(first) != ""
    for number in [*numbers(first), *(calculation.stated for calculation in calculations(first))]:
        assert 0 <= number.start < number.end <= len(first)
