"""The ways in which thinking and science text write true things, and false things of the same shapes."""

import json
import random

import pytest
from hypothesis import given, strategies as st
from support.places import shared

from thoughtdag import audit, read_reply
from thoughtdag.analysis.maths import check_step, check_steps

# Each statement with a true and a false ending.
PAIRS = {
    "a unit's exponent": [
        (r"$300 + 150 = ", r"450\ \text{J K}^{-1}$", r"460\ \text{J K}^{-1}$"),
        (r"$k = 10/4 = ", r"2.5 \, \mathrm{s}^{-1}$", r"3.5 \, \mathrm{s}^{-1}$"),
        (r"$v = 18/3 = ", r"6 \mathrm{~m} \mathrm{~s}^{-1}$", r"8 \mathrm{~m} \mathrm{~s}^{-1}$"),
        (r"$3 \times 5 = ", r"15 \text{ cm}^{2}$", r"18 \text{ cm}^{2}$"),
        (r"$2 \times 8 = ", r"16 \text{ m}^4$", r"2 \text{ m}^4$"),
        (r"$4 \text{ cm}^{-3} \times 5 = ", r"20 \text{ cm}^{-3}$", r"25 \text{ cm}^{-3}$"),
        (r"$2 \cdot 4 = ", r"8\,\text{kg}\cdot\text{m}^2\,\text{s}^{-2}$", r"9\,\text{kg}\cdot\text{m}^2$"),
        ("20 mol⁻¹ + 5 mol⁻¹ = ", "25 mol⁻¹", "35 mol⁻¹"),
        ("40 kJ mol^-1 * 3 = ", "120 kJ mol^-1", "130 kJ mol^-1"),
        ("6 cm^(-1) * 2 = ", "12 cm^(-1)", "14 cm^(-1)"),
    ],
    "prefixes": [
        ("2 GHz / 500 MHz = ", "4", "7"),
        ("6 mm / 3 nm = ", "2 × 10^6", "3 × 10^6"),
        (r"$\frac{8 \text{ MJ}}{2 \text{ kJ}} = ", "4000$", "400$"),
        ("8.314 * 300 = ", "2.494 kJ", "2.794 kJ"),
        ("4 mA * 3 ohms = ", "0.012 volts", "0.015 volts"),
        ("3 kJ * 2 = ", "6 kJ", "6000 kJ"),
        ("12 megawatts / 4 kilowatts = ", "3000", "5000"),
    ],
    "labels": [
        ("Part 1 + Part 2 = $20 + 30 = ", "50$", "60$"),
        (r"Urn 1 + Urn 2 = \(4 \cdot 5 = ", r"20\)", r"25\)"),
        ("Cases 1 + 2 + 3 = 10 + 20 + 30 = ", "60", "70"),
        ("Row $3$ = $4 + 5 = ", "9$", "8$"),
        ("Then (1) + (2) = 7 + 8 = ", "15", "16"),
        ("Urn 1 + Urn 2 * 2 = 5 + 14 = ", "19", "21"),
    ],
    "flat subscripts": [
        ("So A3^2 = 5^2 = ", "25", "35"),
        ("theta1 + 30 = 45 + 30 = ", "75", "85"),
        ("Then a1 * 2 = 6 * 2 = ", "12", "14"),
        ("2x1 + 3x2 = 8 + 15 = ", "23", "25"),
        ("With x2 = 5, 3x2 = 10 + 5 = ", "15", "16"),
        ("a4 mod 100 = 251 mod 100 = ", "51", "41"),
    ],
    "running tallies": [
        ("11 + 20 + 35 = 11 + 20 = 31 + 35 = ", "66", "67"),
        ("$11 + 20 + 35 = 11 + 20 = 31 + 35 = ", "66$", "67$"),
        ("3+4+5+9 = 3+4 = 7, 5+9 = ", "14, so 21.", "15, so 22."),
        ("2*3*4*5 = 2*3 = 6, 6*4 = ", "24, 24*5 = 120", "28, 28*5 = 140"),
        ("10 + 20 + 30 + 40 = ", "30, 60, 100", "30."),
        ("12 + 15 + 20 = 27", ", plus 20 is 47.", "."),
        ("500 + 7 + 300 = 500 + 300 = 800", " + 7 = 807", "."),
        ("900 + 140 + 6 = 900 + 140", " is 1040, plus 6 is 1046.", "."),
        ("12*(30 + 4) = 12*30 = 360; 12*4 = ", "48.", "46."),
        ("800/96 = 800/32 = 25; 96/32 = ", "3.", "4."),
    ],
    "side calculations": [
        ("100 divided by 2^5=", "32 is 3 with remainder 4.", "36 is 2 with remainder 28."),
        ("(30+4)^2 = 900 + 2*30*4=", "240 + 4^2=16 => 1156", "280 + 4^2=16 => 1196"),
        ("100 - 5^2=25", " = 75", "."),
        ("10 + 3*4=12", ", so 22 in all.", " in all."),
        ("900 + 2*120=240 + 16 = ", "1156", "1166"),
        ("7 * 2^3=8", " gives 56", "."),
        ("3^2=9 + 4^2=", "16 = 25", "18 = 27"),
        ("500 ÷ 64 = 7, remainder 500 - 448 = ", "52", "62"),
        ("50 + sqrt(81)=9", " → 59", "."),
    ],
    "the start of a formula": [
        ("If x=2, y=3: xy(x+y) = 2*3*5 = ", "30.", "36."),
        ("With p=2, q=3, pq (p+q) = 6*5 = ", "30.", "36."),
        ("The j part: - (3*4 - 2) = ", "-10", "-11"),
        ("- 9 + 4 = ", "-5", "-6"),
        ("Next: - (x + 2) = -x - ", "2", "2 = -x - 3"),
        ("It is 5 *\n(3 + 4) = 5 * 7 = ", "35", "36"),
        ("So — $(3 + 4) = ", "-7$", "-8$"),
    ],
    "a number broken off": [
        ("30000 + 2500 + 81 = 32", ",? Again.", "."),
        ("30000 + 2500 + 81 = 32", ", 581", " pens"),
        ("30000 + 2500 + 81 = 32", ",... let me see", "0."),
        ("30000 + 2500 + 81 = 325", "... hmm", "."),
        ("30000 + 2500 + 81 = 33", ", wait, 32581", "581"),
        ("1200 * 1100 = 1,320", ",? Let me see.", "."),
        ("7 * 1.234 = 8", ".? Let me see.", "0."),
    ],
    "rounding beside a symbol": [
        (r"$v = \sqrt{2}\,u = ", r"1.4\,u$", r"1.7\,u$"),
        (r"$C = 2\pi r = ", "6.283 r$", "6.483 r$"),
        ("y = x/3 = ", "0.333x", "0.433x"),
        ("y = 1000x/3 = ", "333x", "343x"),
        (r"$E = \frac{5}{3} m c^2 = ", "1.6667 m c^2$", "1.7667 m c^2$"),
        (r"$\sqrt{2}\pi = ", r"1.4\pi$", r"1.6\pi$"),
        (r"$d = \sqrt{3} a + a = ", "2.732a$", "2.932a$"),
    ],
    "Chinese": [("所以，17 × 23 = ", "391。", "381。")],
}

TRUE = [
    "So m = 3 + 5 / 2 = (3 + 5)/2 = 4.",
    "2 GB / 512 MB = 4",
    "2 gigabytes / 512 megabytes = 4",
    "13*17 = 13*10 = 130, 13*7 = 91, total 221",
    "47*12 = 470, plus 94 = 564",
    "5! = 5*4 = 20*3 = 60*2 = 120",
    "3 + 4 = 2 * 7 = 14",
    r"$\frac12 + \frac13 = \frac56 + \frac16 = 1$",
    "1000 mod 2^8=256 is 232",
    "Cases 1, 2 + 3 = 30",
    r"$p = 2.5 \times 0.75\, mc = 1.9\, mc$",
    "So AP = AD + DB^2/DA = (AD^2 + DB^2)/DA.",
    r"$T = 25^\circ \text{C} = 25 + 273 = 298 \text{ K}$",
    "E = 2 kJ + 500 J = 2500 J",
    r"$E = 2\,kJ + 500\,J = 2.5\,kJ$",
    "2 atm / 101325 Pa = 2",
    r"$3\,\mu\text{F} / 2\,\text{nF} = 1500$",
    "5 μs / 2 ns = 2500",
    r"$4\ \text{k}\Omega \times 2\ \text{A} = 8000\ \text{V}$",
    r"$e^{0.5 + 0.1} = 1.6487 e^{0.1}$",
    "Here log base 2 of (4^3) = 6.",
    "So 07 is a two-digit number here.",
    "We have b - 3 ≥ 0 and b + 3 ≥ 0 => b ≥ 3 and b ≥ -3.",
    "所以，3 + 4 = 8，矛盾。",
]


def both_ways(text):
    return [check_step(text).status, check_steps([text], alone=True)[0].status]


@pytest.mark.parametrize(("start", "true", "false"), [pair for kind in PAIRS.values() for pair in kind])
def test_the_true_form_is_left_alone_and_the_false_one_refuted(start, true, false):
    assert "refuted" not in both_ways(start + true)
    assert check_step(start + false).status == "refuted"


@pytest.mark.parametrize("text", TRUE)
def test_what_is_true_is_not_refuted(text):
    assert "refuted" not in both_ways(text)


def test_the_reference_statements_are_not_refuted():
    lines = shared("cases/true-statements.jsonl").read_text(encoding="utf-8").splitlines()
    assert [step for line in lines if "refuted" in both_ways(step := json.loads(line)["step"])] == []


@pytest.mark.parametrize(
    "text", ["A = (8 + 5 + 3) = (16 + 3) = 19", "B = (4 + 6 - 2 + 1) = (4 + 6 + 1) = (9 + 2) = 11"]
)
def test_a_term_counted_twice_or_dropped_in_a_rewriting_is_no_tally(text):
    assert both_ways(text) == ["refuted", "refuted"]


def alone(*steps):
    return [check.status for check in check_steps(steps, alone=True)]


@pytest.mark.parametrize(
    "text",
    [
        "So 17 * 23 = 381. ",
        "The total is $12 × 4 = $46.",
        r"\[ x = \frac{3}{4} + \frac{1}{4} = \frac{4}{8} \]",
        "Sum=1+1+4+6=13",
        "- **Total**: 1,200 + 3,400\n= 4,700 pens",
        "所以，√16 + 2² = 9。",
        "2024 = 2^{10} + 2^9",
        "(4 × 10^8) / (2 × 10^2) = 2 × 10^4",
    ],
)
def test_a_false_calculation_that_is_all_numbers_is_refuted_alone(text):
    assert alone(text) == ["refuted"]


@pytest.mark.parametrize(
    "text", ["x = 3, so 2x = 8.", "(x + 1)^2 = x^2 + 1", "91 is prime.", "4^5 = 5^4", "x^2 + 1 = 5 + 1"]
)
def test_nothing_else_is_refuted_alone(text):
    assert alone(text) == ["unchecked"]


@given(st.integers(2, 999), st.sampled_from("+-*/"), st.integers(2, 999), st.integers(0, 3))
def test_the_quick_look_agrees_with_the_exact_check(first, sign, second, error):
    result = {"+": first + second, "-": first - second, "*": first * second, "/": first}[sign]
    text = f"So {first * second if sign == '/' else first} {sign} {second} = {result + error}."
    assert both_ways(text) == ["refuted" if error else "verified"] * 2


@pytest.mark.parametrize(
    "steps",
    [
        ["The rate is 8 × 10^6 / 2 × 10^3 = 4 × 10^3."],
        ["All of this is modulo 11.", *["Go on."] * 80, "3 - 7 = 7"],
        ["5 + 6 = 3", "7 + 7 = 6", "4 * 5 = 4"],
        ["We need n ≡ 2 mod 5³=125."],
        ["In quarters: 3*25 = 3 coins."],
        ["2 * 3 = 360", "4 + 1 = 300"],
        ["Assume they meet.", "Then 3 + 4 = 0.", "So 7 = 0.", "That is absurd."],
        ["1.1^3 = 1.1 * 1.1 = 1.21, times 1.1 = 1.331."],
        ["x² + 8² = (16 - x)²"],
        ["So (2 kπ) = 2*4.5 = 9."],
        ["Is 6 * 7 = 41?"],
    ],
)
def test_what_one_reading_or_one_convention_makes_true_is_not_refuted(steps):
    assert "refuted" not in [*alone(*steps), *(check.status for check in check_steps(steps))]


def test_the_reference_thinking_is_not_refuted():
    for line in shared("cases/true-thinking.jsonl").read_text(encoding="utf-8").splitlines():
        text = json.loads(line)["text"]
        found = audit(read_reply(f"<think>{text}</think>Done."), read_reply(text)).traces
        assert [step.witness for each in found for step in each.steps if step.status == "refuted"] == []


def test_a_slip_in_the_third_digit_of_decimals_is_a_warning():
    slip, error = check_step("3.142 * 7.250 = 22.91"), check_step("3.142 * 7.250 = 25.91")
    assert (slip.status, len(slip.warnings), error.status) == ("unchecked", 1, "refuted")


def test_a_slip_that_is_taken_back_is_refuted_alone_but_a_contradiction_is_not():
    assert alone("17 * 23 = 381.", "Wait, that is wrong.")[0] == "refuted"
    assert alone("Then 2 * 3 + 1 = 8.", "That is a contradiction.")[0] == "unchecked"


def test_a_modulus_named_nearby_excuses_a_residue_only():
    assert alone("Work modulo 7.", "3^4 = 4", "3^4 = 88", "3^4 = 5")[1:] == ["unchecked", "refuted", "refuted"]


def test_a_refuted_step_gives_its_false_values():
    step = "First 17 * 23 = 381, and the sum of 4 and 5 is 10."
    found = [(each.stated, each.true, step[each.start : each.end]) for each in check_step(step).false_values]
    assert found == [(381, 391, "381"), (10, 9, "10")]


def test_the_step_that_only_meets_a_contradiction_is_not_blamed():
    start = ["Let a = 3b.", "We write another equation: a + b = 20."]
    end = ["Substituting, we get 3b + b + 2 = 20. So b = 4.5.", "Substituting, a = 3 * 4.5."]
    assert [bool(check.witness) for check in check_steps(start + end)] == [False, False, True, False]
    start[1] = "However, a + b = 20."  # the first equation is now out of sight
    assert check_steps(start + end)[-1].witness == ""


def test_spliced_statements_never_raise():
    texts = [start + end for kind in PAIRS.values() for start, *ends in kind for end in ends] + TRUE
    choice = random.Random(0)
    for _ in range(600):
        first, second = choice.sample(texts, 2)
        text = first[: choice.randrange(len(first) + 1)] + second[choice.randrange(len(second)) :]
        assert set(both_ways(text)) <= {"verified", "refuted", "unchecked"}
