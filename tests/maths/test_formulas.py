import pytest

from thoughtdag.analysis.maths.formulas import formula_spans


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (r"If \(x = 1\), then \[y = 2\] and $$z = 3$$.", [r"\(x = 1\)", r"\[y = 2\]", "$$z = 3$$"]),
        ("Let $a$ and $ b + 1 $ be given.", ["$a$", "$ b + 1 $"]),
        ("Take $ 2 x $ and $ 3 $ of them.", ["$ 2 x $", "$ 3 $"]),
        ("It costs $5, or $6 with tax.", []),
        ("It costs $ 5. Then he pays $ 6.", []),
        ("She has 5$ and he has 6$.", []),
        ("She has 5 $ and he has 6 $ too.", []),
        (r"It costs \$5 and $x$ more.", ["$x$"]),
        ("One $a\n\nand b$ two.", []),
        (r"An open \( bracket. Then \(x\).", [r"\(x\)"]),
        (r"\[a \\[2pt] b\]", [r"\[a \\[2pt] b\]"]),
        (r"\begin{a}\begin{a}1\end{a}2\end{a} 3", [r"\begin{a}\begin{a}1\end{a}2\end{a}"]),
        ("A stray $$ here.\n\nThen we get $$x$$ and $$y$$.", ["$$x$$", "$$y$$"]),
        ("Run `echo $a. $b` now.", ["`echo $a. $b`"]),
        ("```py\nx = '$'\n\ny = 2\n```\nSo $y$.", ["```py\nx = '$'\n\ny = 2\n```", "$y$"]),
        ("````\n```\n````\n", ["````\n```\n````"]),
        ("See:\n~~~\ncut off. Here", ["~~~\ncut off. Here"]),
    ],
)
def test_formulas_and_code_are_found_whole(text, found):
    assert [text[start:end] for start, end in formula_spans(text)] == found
