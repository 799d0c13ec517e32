"""The gold answer's type decides how an answer is compared with it."""

import pytest

from thoughtdag import grade

PRIMES = "Select all of the even numbers.\nA. 4\nB. 7\nC. 10\nD. 15"
CHINESE = "下列哪些是偶数？\nA. 4\nB. 7\nC. 10\nD. 15"

QUANTITIES = [
    ("3 m/s^2", r"\boxed{3\,\mathrm{m\,s^{-2}}}", True),
    ("3 m/s^2", r"\boxed{3\ \text{m}/\text{s}^2}", True),
    ("3 m/s^2", "The answer is 3 m/s.", False),
    ("3 m/s^2", "The answer is 3 meters per second squared.", True),
    ("72 km/h", "The answer is 20 m/s.", True),
    ("250 mV", r"\boxed{0.25\text{ V}}", True),
    ("250 mV", r"\boxed{250\text{ V}}", False),
    ("5 mW", "The answer is 5 MW.", False),
    ("2.2 kΩ", r"\boxed{2200\,\Omega}", True),
    (r"4.7 \mu F", r"\boxed{4.7\times 10^{-6}\ \mathrm{F}}", True),
    ("100 °C", "The answer is 212 °F.", True),
    ("100 °C", "The answer is 100 K.", False),
    ("100 °C", r"\boxed{100^\circ\text{F}}", False),
    ("100 °C", "The answer is 100 degrees Celsius.", True),
    ("100 °C", "The answer is 100.", True),
    ("1.5 kJ", "The answer is 1500 Joules.", True),
    ("1.5 kJ", "The answer is 1.5 kN.", False),
    ("1 atm", "The answer is 101325 Pa.", True),
    ("2 L", "The answer is 2000 cm³.", True),
    ("8.3 J/(mol K)", r"\boxed{8.3\ \mathrm{J\,mol^{-1}\,K^{-1}}}", True),
    ("£20", "The answer is $20.", False),
    ("£20", "The answer is 20 pounds.", True),
    ("20 euros", "The answer is €20.", True),
    ("$1.50", "The answer is 150 cents.", True),
    (r"36\pi", "The answer is 36π cm³.", True),
    (r"36\pi", r"\boxed{36\pi h}", False),
    (r"4\sqrt{3}", r"\boxed{4\sqrt{3}\ \mathrm{m/s}}", True),
    ("6.6e-34", "The answer is 6.6 × 10⁻³⁴ J·s.", True),
    ("3e8", r"\boxed{3 \times 10^{8}\ \mathrm{m\,s^{-1}}}", True),
    ("3", "The answer is 3 million.", None),
]
DATES_AND_SPANS = [
    ("July 20, 1969", "The answer is 20th July 1969.", True),
    ("July 20, 1969", "The answer is 07/20/1969.", True),
    ("July 20, 1969", "They landed on July 20, 1969.", True),
    ("July 20, 1969", "The answer is July 21, 1969.", False),
    ("July 20, 1969", "The answer is July 1969.", False),
    ("July 20, 1969", "The answer is not July 20, 1969.", False),
    ("1969-07-02", "The answer is Jul. 2, 1969.", True),
    ("1969-07-02", "The answer is February 7, 1969.", False),
    ("05/06/2021", "Answer: 05/06/2021", True),
    ("05/06/2021", "Answer: 06/05/2021", False),
    ("05/06/2021", "Answer: May 6, 2021", None),
    ("753 BCE", "The answer is 753 B.C.", True),
    ("753 BC", "The answer is 753 AD.", False),
    ("AD 79", "The answer is 79 CE.", True),
    ("1939-1945", "The answer is 1939–45.", True),
    ("1939-1945", "It lasted between 1939 and 1945.", True),
    ("1939-1945", "The answer is 1861-1867.", False),
    ("4-2", "The answer is 4:2.", True),
    ("4-2", "The answer is 2-4.", False),
    ("4-2", "The answer is 2.", False),
    ("10-15 minutes", "The answer is 10 to 15 minutes.", True),
    ("10-15 minutes", "The answer is 10 to 15 hours.", None),
]
LANGUAGES = [
    ("42", "คำตอบคือ ๔๒", True),
    ("42", "సమాధానం ౪౨.", True),
    ("120003000", "答案是1亿2000万3000。", True),
    ("35000", "정답은 3만 5000원입니다.", True),
    ("8500", "La respuesta es 8.500 euros.", True),
    ("8.5", "La respuesta es 8.500 euros.", False),
    ("2.5", "La réponse est 2,5 litres.", True),
    ("3.14", "Die Antwort ist 3.14.", True),
    ("12", "Die Antwort lautet also 12 Äpfel.", True),
    ("9", "Er verdient 9.000 Euro.", None),
    ("12", "La respuesta no es 12.", None),
    ("12", "La réponse n'est pas 12.", None),
    ("12", "Die Antwort ist mehr als 12.", None),
    ("12", "Ответ: не 12.", None),
    ("12", "答えは12ではありません。", None),
    ("7", "Die Antwort ist 7 Milliarden.", None),
    ("7", "La respuesta es 7 millones.", None),
    ("7000000", "Die Antwort ist 7 Millionen.", True),
    ("4575000", "The answer is ₹45,75,000.", True),
]
FORMS_AND_SEQUENCES = [
    ("2 × 2 × 5", "<answer>5 * 2^2</answer>", True),
    ("2 × 2 × 5", "<answer>20 = 2 × 2 × 5</answer>", True),
    ("2 × 2 × 5", "<answer>4 × 5</answer>", False),
    ("2^2 * 5", "<answer>20</answer>", False),
    ("(1 + 2) * 8", "<answer>8 * (2 + 1)</answer>", True),
    ("2^{10}", r"\boxed{1024}", True),
    (r"3 \times 10^2", r"\boxed{300}", True),
    ("COLD,CORD,WORD,WARD", "<answer>COLD -> CORD -> WORD -> WARD</answer>", True),
    ("COLD,CORD,WORD,WARD", "<answer>COLD, WORD, CORD, WARD</answer>", False),
    ("ant bee cat", "The answer is:\n1) ant\n2) bee\n3) cat", True),
    ("ant bee cat", "The answer is:\n1) bee\n2) ant\n3) cat", False),
    ("Nf3+ ((", "<answer>Nf3+ ((</answer>", True),
    ("['1/2']", r"\boxed{0.5}", True),
    ("['1/2']", r"\boxed{2}", False),
    (r"x \neq -1", r"\boxed{\mathbb{R} - \{-1\}}", True),
    ("y = x^2 + C", r"\boxed{y = x^2 + C, \text{ where } C \text{ is a constant}}", True),
    ("1.41", r"\boxed{\sqrt{2}\approx1.41}", True),
]


@pytest.mark.parametrize(("gold", "reply", "verdict"), QUANTITIES + DATES_AND_SPANS + LANGUAGES + FORMS_AND_SEQUENCES)
def test_an_answer_is_compared_within_the_gold_answer_s_type(gold, reply, verdict):
    assert grade(reply, {"gold": gold}).correct is verdict


@pytest.mark.parametrize(
    ("problem", "gold", "reply", "verdict"),
    [
        ("A ball of mass m falls with acceleration g. Find the force.", "3mg", r"\boxed{3}", False),
        ("A ball of mass $m$ falls. Give the force in terms of $m$ and $g$.", "3mg", r"\boxed{3gm}", True),
        ("What is the dose?", "3mg", r"\boxed{3}", True),
        ("Give the date as DD/MM/YYYY.", "05/06/2021", "Answer: 5 June 2021", True),
        ("Give the date as MM/DD/YYYY.", "05/06/2021", "Answer: 5 June 2021", False),
        ("Sort 9, 2 and 5.", "2, 5, 9", "Answer: 9, 5, 2", False),
        ("Find the roots.", "2, 5, 9", "Answer: 9, 5, 2", True),
        (PRIMES, "AC", "Answer:\nA. 4\nC. 10", True),
        (PRIMES, "A", "The answers are:\nA) 4\nC) 10", False),
        (PRIMES, "A", "Answer: A. 4\nB. 7 is odd.", True),
        (CHINESE, "AC", "【答案】 AC <eoa>", True),
        (CHINESE, "A", "【答案】 AC <eoa>", False),
        (CHINESE, "AC", "所以选A、C。", True),
        (CHINESE, "AC", "A正确；B错误；C正确；D错误。", True),
        (CHINESE, "AC", "答案为：AC", True),
        (CHINESE, "B", "B项不正确。", False),
        (CHINESE, "B", "不选B。", False),
        (CHINESE, "C", "排除A和B，应选C项。", True),
    ],
)
def test_the_problem_can_tell_the_type(problem, gold, reply, verdict):
    assert grade(reply, {"problem": problem, "gold": gold}).correct is verdict
