"""Text that is made to be expensive. How long it takes is measured in benchmarks/step_limits.py."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from thoughtdag.analysis.graders import compare_answers
from thoughtdag.analysis.maths import check_step

EXPENSIVE = [
    "9^{9^{9^9}}",
    "(10^9)!",
    "(x+y+z+1)^{900}",
    "(" * 5000 + "1 + 1" + ")" * 5000,
    "(" * 500 + "1 + 1" + ")" * 500,
    "-" * 3000 + "1",
    "2^" * 1500 + "2",
    r"\sqrt" * 3000 + "2",
    "7" * 100_000,
    "2^{15000} + 1",
    r"\sum_{a=1}^{1999}\sum_{b=1}^{1999}\sum_{c=1}^{1999} abc",
]


@pytest.mark.parametrize("expression", EXPENSIVE, ids=lambda text: text[:16])
def test_a_false_equation_comes_back_in_a_thread_and_is_not_accepted(expression):
    with ThreadPoolExecutor(1) as thread:
        check = thread.submit(check_step, f"${expression} = 5$").result()
        assert check.status != "verified"
        assert len(check.witness) < 500
        assert not thread.submit(compare_answers, "5", expression).result()


def test_text_is_never_run_as_code(tmp_path):
    code = f"__import__('pathlib').Path({str(tmp_path / 'ran')!r}).touch()"
    assert check_step(f"{code} = 1").status == "unchecked"
    assert not compare_answers("1", code)
    assert not (tmp_path / "ran").exists()


def test_threads_do_not_disturb_each_other():
    texts = [rf"$(\sin {n}^\circ)^2 + \sqrt{{{n}}} = \sqrt{{{n + n % 2}}} + \sin^2 {n}^\circ$" for n in range(1, 60)]
    with ThreadPoolExecutor(8) as threads:
        statuses = [check.status for check in threads.map(check_step, texts)]
    assert statuses == ["refuted" if n % 2 else "verified" for n in range(1, 60)]
