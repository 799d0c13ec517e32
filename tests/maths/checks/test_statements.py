"""One step at a time: what is verified, what is refuted, and what must be left alone."""

import pytest

from thoughtdag.analysis.maths import check_step

# Each statement with a right and a wrong ending.
PAIRS = [
    ("3 * 4 = ", "12", "14"),
    ("She pays $12 x 3 = $", "36.", "38."),
    ("In all 1,200 + 3,400 = ", "4,600 pens.", "4,700 pens."),
    ("3 apples + 4 apples = ", "7 apples", "8 apples"),
    ("495 students * $15/student = $", "7425", "7455"),
    ("600 inches / 30 inches/day = ", "20 days", "25 days"),
    ("4 feet - 40 inches = ", "8 inches", "12 inches"),
    ("He would need 16 * 8.25 = ", "132 spoons", "135 spoons"),
    ("6 times 7 equals ", "42", "43"),
    ("20% of 50 = ", "10", "12"),
    ("20% of 50 is ", "10.", "12."),
    ("15/60 * 100 = ", "25%", "35%"),
    ("2 1/2 + 1 1/4 = ", "3 3/4", "3 1/4"),
    ("½ + ¼ = ", "¾", "⅔"),
    ("3² + 4² = ", "5²", "6²"),
    ("√144 − 2 × 3 = ", "6", "7"),
    ("2**10 = ", "1024", "1000"),
    ("**Total:** 5 + 6 = ", "**11**", "**12**"),
    ("- 8 - 3 = ", "5", "6"),
    ("He has <<2*6=", "12>>12 eggs", "14>>14 eggs"),
    ("He has 2*6 = <<2*6=12>>", "12 eggs", "14 eggs"),
    ("A = (-8 - -1 + -3) = (-8 + 1 - 3) = ", "-10.", "-9."),
    ("(since 7 * 8 = ", "56)", "54)"),
    ("Total = 10 + 20. Total = ", "30.", "35."),
    (r"$\frac12 + \dfrac{1}{3} = ", r"\frac56$", r"\frac25$"),
    (r"\[ 3 \text{ m} \times 4 \text{ m} = ", r"12 \text{ m}^2 \]", r"14 \text{ m}^2 \]"),
    (r"\begin{align*} s &= 2 \cdot 3 \\ &= ", r"6 \end{align*}", r"5 \end{align*}"),
    (r"\[ 2 \cdot 3 + 1 \] \[ = ", r"\boxed{7} \]", r"\boxed{8} \]"),
    (r"$\sqrt{8} + \sqrt{2} = ", r"3\sqrt{2}$", r"\sqrt{10}$"),
    (r"$\sqrt[3]{-27} = ", "-3$", "3$"),
    (r"$\frac{5!}{2!3!} = \binom{5}{2} = ", "10$", "20$"),
    ("C(52, 5) = ", "2598960", "2598690"),
    (r"$0.\overline{3} + 1 = ", r"\frac{4}{3}$", r"\frac{13}{10}$"),
    (r"$\left\lfloor \frac{17}{5} \right\rfloor + |-2| = ", "5$", "6$"),
    (r"$\gcd(12, 18) = ", "6$", "3$"),
    (r"$\log_2 32 = ", "5$", "4$"),
    (r"$\sum_{k=1}^{10} k^2 = ", "385$", "355$"),
    (r"$\sin 30^\circ + \cos(\pi/3) = ", "1$", r"\sqrt{3}$"),
    (r"$\tan \frac{\pi}{3} = ", r"\sqrt{3}$", r"\frac{1}{\sqrt{3}}$"),
    ("$(1 + 2i)(3 - i) = ", "5 + 5i$", "1 + 5i$"),
    ("$i^2 = ", "-1$", "1$"),
    (r"$7^{1000001} \equiv ", r"7 \pmod{10}$", r"3 \pmod{10}$"),
    ("17 mod 5 = ", "2", "3"),
    ("17 ÷ 5 = 3 remainder ", "2", "4"),
    ("$1011_2 + 1 = ", "12$", "19$"),
    ("$2^{10} ", r"> 10^3$", r"\le 10^3$"),
    (r"$\sqrt{2} + 1 = ", "2.414$", "2.732$"),
    ("(x + 1)^2 = ", "x^2 + 2x + 1", "x^2 + 1"),
    ("Factoring, $x^2 - 5x + 6 = ", "(x - 2)(x - 3)$.", "(x - 2)(x - 4)$."),
    ("$y = 2(a + b) - a = ", "a + 2b$", "a + b$"),
    ("2(x + 3) = ", "2x + 6", "2x + 5"),
    ("We get $3(n + 1) - n$, which simplifies to ", "$2n + 3$.", "$4n + 3$."),
    ("So 91 is ", "not prime.", "prime."),
    ("Since 21 is ", "divisible by 3, we stop.", "not divisible by 3, we stop."),
    ("The remainder when 100 is divided by 7 is ", "2.", "3."),
    ("The prime factorization of 360 is ", r"$2^3 \cdot 3^2 \cdot 5$.", r"$2^2 \cdot 3^2 \cdot 5$."),
    ("The least common multiple of 4 and 6 is ", "12.", "24."),
]

NOT_FALSE = [
    r"\[ \frac{1}{2} = \frac{3}{6}, \quad -\frac{1}{3} = -\frac{2}{6} \]",
    r"\[ 7 \quad -\frac{1}{3} = -\frac{2}{6} \]",
    "Let a = 1 and b = 2.\n\\[ 2a + b = 4 \\]\n\\[ + \\quad 3a - b = 1 \\]",
    r"\[ p + q + r + s = \frac{2}{\frac{1}{p q r s}} \] Simplifying: \[ p + q + r + s = \frac{2pqrs}{1} \]",
    "\\[ \\text{Ways} = 6 \\times 5 \\times 4 \\]\n\\[ \\text{Ways} = 6 \\times 5 = 30 \\]\n\\[ 30 \\times 4 = 120 \\]",
    "We have 7 * 8 = 54. " + "We carry that along. " * 12 + "Oops, that product is 56.",
    "So x = 1 and y = 5. The equation of the second line is: \\[ y - 0 = 2(x - 0) \\]",
    "10/3 = 3.33",
    "2/3 = 0.66",
    "2/3 = 0.666...",
    "100 / 7 = 14 boxes, rounded down",
    "3.33 * 3 = 10",
    "π ≈ 3.14 and 49 × 21 ≈ 1000",
    "1/3 = 33.3%",
    "0.10 * 7 = <<0.10*7=0.7000000000000001>>0.70",
    "√2 * 70 = 98.7",
    "3/14 hours = 3/14 * 60",
    "She filled 1/4 of the tank = 18000 / 4 = 4500 gallons",
    "17 / 5 = 3 R 2",
    "17 ÷ 5 = 3 with a remainder of 2",
    "2 hours = 120 minutes",
    r"$2 \text{ hours} = 120 \text{ minutes}$",
    "2 hours * 3 = 360 minutes",
    "1 hour + 30 minutes = 1.5 hours",
    "1 day + 2 hours = 10 hours of work",
    "3 * 2 dozen = 72 eggs",
    "1.5 million * 2 = 3,000,000",
    "2 adults + 3 children = $50",
    "3 boxes = 36 eggs",
    "4 quarters + 2 dimes = $1.20",
    "$50 + 10% = $55",
    "In binary, 101 + 11 = 1000.",
    "$101_2 + 11_2 = 1000_2$",
    "Working modulo 7, 5 * 3 = 1.",
    "3:45 + 0:30 = 4:15",
    "11 + 3 = 2 pm",
    "The ratio is 2:3 = 4:6.",
    "3,5 + 1 = 4,5",
    "2x + 1 = 7",
    "x^2 + 2x = 3x + 6",
    "Solve (x + 1)^2 = x^2 + 25.",
    "(x + 1)^2 = x^2 + 25, so x = 12.",
    "2xy + 3 = 7",
    "$2i + 1 = 7$",
    "x = x + 1",
    "Then 0 = 1, a contradiction.",
    "So $2(3) + 1 = 8$, which is false.",
    "Suppose that 2 + 2 = 5.",
    "Is 2 + 2 = 5? No.",
    "Half of 10 + 2 = 7",
    "Her age - 3 + 4 = 20",
    "Twice 3 + 4 = 10",
    "3 + 6 = 3 squared",
    "Day 2 = 3 * 4",
    "x = 3 * 4 = 12 (3 * 4)",
    "6 ÷ 2/3 = 9",
    "6/2(1 + 2) = 1",
    "sin 30 = 1/2",
    r"$\log 8 = 3$",
    r"$\arctan(-1) = \frac{3\pi}{4}$",
    "For x < 0, |x| = -x.",
    "Define a * b = a + 2b. Then 3 * 4 = 11.",
    r"So $\sqrt{-1}$ is not prime.",
    "A number that ends in 4 is not prime.",
    "The sum of the digits of 12 is odd.",
    r"$\sqrt{10^{200} + 1} > 10^{100}$",
    r"$e^{-200} > 0$",
    "",
]


@pytest.mark.parametrize(("start", "right", "wrong"), PAIRS)
def test_the_true_form_is_verified_and_the_false_one_refuted(start, right, wrong):
    assert check_step(start + right).status == "verified"
    refuted = check_step(start + wrong)
    assert refuted.status == "refuted"
    assert refuted.witness and "\n" not in refuted.witness


@pytest.mark.parametrize("text", NOT_FALSE)
def test_what_may_be_rightly_meant_is_not_refuted(text):
    assert check_step(text).witness == ""


@pytest.mark.parametrize(
    ("text", "witness"),
    [
        ("Pears: 3 * 4 = 14", "3 * 4 is 12, not 14"),
        ("2.25 * $35 = $80", "2.25 * $35 is 78.75, not $80"),
        ("2 + 3 * 4 = 5 * 4 = 20", "2 + 3 * 4 is 14, but 5 * 4 is 20"),
        ("(x + 1)^2 = x^2 + 1", "(x + 1)^2 = x^2 + 1 is false: at x = 8 the sides are 81 and 65"),
        ("First, 91 is prime.", '"91 is prime" is false: 91 is 7 * 13'),
    ],
)
def test_a_witness_gives_the_statement_and_the_values(text, witness):
    assert check_step(text).witness == witness


def test_a_running_tally_is_a_warning_and_its_arithmetic_is_still_checked():
    tally = check_step("2 + 3 = 5 × 2 = 10")
    assert tally.status != "refuted"
    assert "running tally" in tally.warnings[0]
    assert check_step("2 + 3 = 5 × 2 = 11").witness == "5 × 2 is 10, not 11"


def test_a_step_is_not_verified_while_one_of_its_calculations_is_in_doubt():
    assert check_step("1 + 1 = 2, and 9^{9^{9^9}} = 7.").status == "unchecked"
