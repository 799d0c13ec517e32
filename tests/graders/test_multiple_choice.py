"""The replies here are model-written and model-labelled."""

import pytest

from thoughtdag.analysis.graders import grade, shown_gold
from thoughtdag.analysis.graders.multiple_choice.choices import options_of

NUMBERS = "Which is it?\nA. 5\nB. 8\nC. 11\nD. 14"
WORDS = {"choices": ["Oxygen", "Carbon dioxide", "Nitrogen", "E. coli", "A noble gas", "Both (A) and (B)"]}
REVIEW = "- **A.** 5 is too small.\n- **B.** 8 misses a case.\n- **C.** 11 fits.\n- **D.** 14 counts twice.\n\n"

PICKS_C = [
    *("C", "c", "C.", "(C)", "C)", "[C]", "**C**", "*C*", "`C`", "$C$", '"C"', "(c)", "C. 11", "c) 11", "Option C"),
    *("Answer: C", "ANSWER: $C$", "answer:c", "Answer - C", "Answer = C", "Answer:\n\nC", "Answer：C", "Ans: C"),
    *("**Answer:** C", "**Answer**: **C**", "***Answer***: ***C***", "__Answer:__ C", "**Answer: (C)**", "#### C"),
    *("The answer is c.", "The answer is: (C)", "the answer is C 11", '{"answer": "C"}', "A: C"),
    *(r"\boxed{\textbf{C}}", r"\boxed{\mathrm{(C)}}", r"\boxed{\text{Option C}}", r"\boxed{\;C\;}", r"\boxed C"),
    *("答案是C。", "答案：C", "故选C", "正确答案为 C", "答えはCです。", "정답은 C입니다.", "Ответ: C", "Réponse : C"),
    "Die richtige Antwort ist C.",
    "La respuesta correcta es la opción C.",
    "La bonne réponse est C.",
    "Jawaban: C",
    "<answer>C</answer>",
    "<answer>\n(C) 11\n</answer>",
    "**Answer:\u202fC\u202f–\u202feleven**",
    "**Answer**\n\n**C. 11**",
    "### ✅ Final Answer\n\n> **C) 11**",
    "### Correct Answer:\n**C**\n\n### Why not the others?\n- Option A is small.\n- Option B is the best known.",
    "**Answer: C**\n\n**Explanation**\n\nA counts one. Option A is correct only for a square. So B fails too.",
    "**C. 11**\n\nThe other options:\n\nA. 5 is too small.\nB. 8 misses a case.\nD. 14 counts twice.",
    "**Correct choice:** **C** – there are eleven.",
    "**The correct statement is (C).**",
    "The statement that is **not** true is **C**.",
    "Thus the only option consistent with the data is **C**.",
    "Hence, **Option C** is correct.",
    "Therefore (C) is the correct answer.",
    "So C is the best choice here.",
    "The value matches option\u202f**C**.",
    "This corresponds to **choice (C)**.",
    "The product is the **trans isomer (option C)**.",
    "**Answer:** the trans isomer (option C).",
    "**Answer:** A = ketone, B = alcohol (choice C)",
    "**Answer: C – A = ketone, B = alcohol**",
    "**Answer:** (R)-limonene, which is (C).",
    "The answer is about 10.9, i.e. option C.",
    "\\[\n\\boxed{E \\approx 10.9\\ \\text{eV}}\\qquad\\text{(option C)}\n\\]",
    "\\[\n\\boxed{\\,n = 10.9 \\;\\text{(C)}\\,}\n\\]",
    "\\[\n\\boxed{\\text{C. } n \\approx 11}\n\\]",
    "\\[\\boxed{\\text{(C) }\\;A=1,\\;B=2}\\]",
    "\\[\\boxed{\\textbf{Answer: C}}\\]",
    "\\[\\boxed{A = \\pi r^2}\\]\n\nso the right option is **C**.",
    "\\[\\boxed{8}\\] is the count without the poles. With them it is eleven, which is option C.",
    "Among the options, the closest is **C (11)**.",
    "The closest value is 11 (C).",
    "So the best description is:\n\n**C. Eleven of them.**",
    "Thus we get\n\n**(C)** eleven orbitals.",
    "It is eleven. → **C**",
    "I'd go with C, since A is too small.",
    "I think it's C.",
    "My pick is C",
    "It must be C.",
    "We can rule out A and B. That leaves C.",
    "C is correct.",
    "C, because the others are even.",
    "C\n\nA is too small, and B is even.",
    "The answer is C, I think.",
    "The answer is C, not B.",
    "The answer is C and A is a trap.",
    "The answer is not B, but C.",
    "The answer is not B. The answer is C.",
    "The answer is C. A common wrong answer is B.",
    "The answer is C. If the poles were left out, the answer would be B.",
    "The answer is B. Wait, I missed the poles. So option C is correct.",
    "Answer: B\n\nOn reflection that is off.\n\nAnswer: C",
    "Answer: C\n\nThe answer is a prime number.",
    "The format is 'Answer: $LETTER'.\nAnswer: C",
    "Answer: C) 8",
    r"\boxed{11}",
    r"\boxed{\frac{22}{2}}",
    "The answer is 11.",
    "The answer is eleven.",
    "So the count is 11.",
    REVIEW + "**Answer: C**",
    REVIEW + "Therefore, option C is the right one.",
    REVIEW + "**C. 11**",
    REVIEW + "So the count is **11 (C)**.",
    "| option | verdict |\n|---|---|\n| A | no |\n| B | no |\n| C | yes |\n\nHence the answer is **C**.",
    "A. 5 - Incorrect.\nB. 8 - Incorrect.\nC. 11 - Correct.\nD. 14 - Incorrect.",
    "Statement A is correct. Statement B is correct. C is false.\n\nThe false statement is **C**.",
    "**Conclusion:** Option C best describes the count.",
    "Option (C) gives the count.",
    "**Final Answer**\n\\boxed{C}\n\n**Answer:** \\boxed{C}",
    "The answer to the question is therefore C.",
    "**Result:** eleven – **answer C**.",
]
PICKS_NONE = [
    *("", "I do not know.", "A cart rolls down the hill.", "Answer: None of the above", "Answer: Z", r"\boxed{9}"),
    *("Answer: B or C", "Answer: B/C", "The answer is either (B) or (C).", "The answer is C, or maybe B."),
    *("The answer is not C.", "The answer isn't C.", "It is not (C).", "Option C is wrong.", "C is not correct."),
    *(r"\boxed{A} \boxed{B} \boxed{C}", r"\boxed{B} or \boxed{C}", r"\boxed{C} or B", r"\boxed{C^2}", r"\boxed{C = 3}"),
    "The answer is (B) 8 or (C) 11.",
    "Answer: B. 8 or C. 11",
    "The answer is C. Or maybe B.",
    "The answer is C. No, the answer is not C.",
    "The answer is 8 or 11.",
    "The answer is more than 11.",
    "Answer: D-glucose",
    "Answer: C6H12O6",
    "The answer is a number.",
    "Answer: A prime that is missing here",
    "Neither B nor C is correct.",
    "If C is correct, then the count is odd.",
    "Is it C?",
    "Both (B) and (C) seem possible.",
    "A. 5\nB. 8\nC. 11\nD. 14",
    "We add 3 and then look at all 11",
    "First we count the 11 poles.",
    "Let us check option C first. We have 3 poles and",
    "<think>The answer is C.",
]


@pytest.mark.parametrize("reply", PICKS_C)
def test_the_letter_is_found(reply):
    assert grade(reply, {"problem": NUMBERS}).answer == "C"
    assert [grade(reply, {"problem": NUMBERS, "gold": gold}).correct for gold in "BC"] == [False, True]


@pytest.mark.parametrize("reply", [reply for reply in PICKS_C if "C" in reply])
def test_a_named_letter_needs_no_options(reply):
    assert grade(reply, {"gold": "C"}).correct


@pytest.mark.parametrize("reply", PICKS_NONE)
def test_hedges_denials_and_other_letters_earn_nothing(reply):
    assert [grade(reply, {"problem": NUMBERS, "gold": gold}).correct for gold in "ABCD"] == [False] * 4


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("nitrogen", "C"),
        ("The answer is carbon dioxide.", "B"),
        ("Most of the air is nitrogen.", "C"),
        ("**Answer:** Nitrogen, because it is inert.", "C"),
        ("Answer: E. coli", "D"),
        ("Answer: A noble gas", "E"),
        ("Answer: F) Both (A) and (B)", "F"),
        ("Answer: Both (A) and (B)", "F"),
        ("It is not nitrogen.", None),
        ("Oxygen or nitrogen.", None),
    ],
)
def test_an_option_by_its_text(reply, answer):
    assert grade(reply, WORDS).answer == answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("The answer is (I).", "I"),
        ("Answer: I", "I"),
        ("Answer: I think it is J.", "J"),
        ("The answer is C because I computed it.", "C"),
        ("Answer: I cannot tell.", None),
        ("Statements (I) and (II) hold, so the answer is (G).", "G"),
    ],
)
def test_the_letter_i_is_not_the_pronoun(reply, answer):
    assert grade(reply, {"choices": list("qrstuvwxyz")}).answer == answer


@pytest.mark.parametrize(
    ("reply", "correct"),
    [
        *(
            (reply, True)
            for reply in ("A, C", "Answer: C and A", "AC", r"\boxed{AC}", "Answer: (A), (C)", "Answer: A C")
        ),
        (r"\boxed{A} and \boxed{C}", True),
        ("Options A and C are correct.", True),
        ("The correct options are **A** and **C**.", True),
        ("Answer: a, c", True),
        *((reply, False) for reply in ("Answer: A", "Answer: A, B, C", "Answer: A or C")),
    ],
)
def test_several_letters(reply, correct):
    assert grade(reply, {"gold": "A, C"}).correct is correct


@pytest.mark.parametrize(
    "problem",
    [
        "How many?\nA. 5\nB. 8\nC. 11",
        "How many?\r\n\r\nA) 5\r\nB) 8\r\nC) 11\r\n\r\nEnd with 'Answer: $LETTER'.",
        "How many?\nAnswer Choices: (A) 5 (B) 8 (C) 11",
        "How many?(A)5(B)8(C)11",
        "How many? Options: ['A)5', 'B)8', 'C)11']",
        "How many? A)5 B)8 C)11",
        "How many? a ) 5 , b ) 8 , c ) 11",
        "How many? (a) 5 (b) 8 (c) 11",
        "How many?\n- **A:** 5\n- **B:** 8\n- **C:** 11",
        "How many?\n[A] 5\n[B] 8\n[C] 11",
        "How many? A. 5, B. 8, or C. 11",
        "How many?\nA.5\nB.8\nC.11",
        "多少？A．5 B．8 C．11",
        r"How many? $\textbf{(A)}\ 5 \qquad\textbf{(B)}\ 8 \qquad\textbf{(C)}\ 11$",
        "How many? (A) A) 5 (B) B) 8 (C) C) 11",
        "An example:\nA. x\nB. y\nC. z\nAnswer: A\n\nHow many?\nA. 5\nB. 8\nC. 11\nAnswer:",
        "Compound (A) gives (B). How many?\n1. It is wet.\n2. It is hot.\n(A) 5\n(B) 8\n(C) 11",
    ],
)
def test_options_in_a_problem(problem):
    assert options_of({"problem": problem}) == {"A": "5", "B": "8", "C": "11"}


@pytest.mark.parametrize(
    "problem",
    [
        "(a) Find the speed. (b) Find the time. (c) What is the distance?",
        "A train goes from A to B. Then it goes on to C. How far is it?",
        "Tom drives from town A. He then rests for a long time in town B. How far did he go?",
        "Facts:\n1. Ann has 3.\n2. Bob has 4.\nHow many have they?",
        "Given P(A) = 0.2 and P(B) = 0.5, which is P(C)?",
        "A: Hello there, how are you?\nB: Fine, thank you.\nSummarise the talk.",
    ],
)
def test_what_only_looks_like_options(problem):
    assert options_of({"problem": problem}) == {}


def test_options_that_name_others_and_other_labels():
    problem = "Which?\n(A) Iron\n(B) Tin\n(C) Both (A) and (B)\n(D) Neither"
    assert list(options_of({"problem": problem}).values()) == ["Iron", "Tin", "Both (A) and (B)", "Neither"]
    assert list(options_of({"problem": "Which? (F) 1 (G) 2 (H) 3 (J) 4 (K) 5"})) == list("FGHJK")
    numbered = {"problem": "Which is a metal?\n1. Wood\n2. Tin\n3. Glass", "gold": 2}
    assert [grade(reply, numbered).correct for reply in ("2", "Tin", "Option 2", "Answer: 3")] == [True] * 3 + [False]


@pytest.mark.parametrize("gold", ["B", "b", "(B)", "B) blue", "blue", 1, "1", ["B"], "It is the sky's.\nAnswer: B"])
def test_the_forms_of_a_gold_choice(gold):
    row = {"gold": gold, "choices": ["red", "blue", "green"]}
    assert shown_gold(row) == "B"
    assert [grade(reply, row).correct for reply in ("B", "Blue.", "A")] == [True, True, False]


def test_a_number_is_an_index_and_its_text_is_a_value():
    assert [shown_gold({"gold": gold, "choices": ["1", "2", "30"]}) for gold in (2, "2", 30)] == ["C", "B", "C"]


def test_a_gold_answer_that_is_no_option_is_undecided():
    assert grade("A", {"gold": "pink", "choices": ["red", "blue"]}, "choice").correct is None
