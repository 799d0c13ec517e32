"""What has been released keeps working: no name, argument or flag disappears, moves or becomes required."""

import pytest
from support import compatibility, reference, surface

RENEW = "run `uv run tests/renew.py`"


def test_all_that_was_released_is_still_there():
    now, faults = surface.surface(), []
    for name, taken in compatibility.released():
        if name not in now or (taken is None) != (now[name] is None):
            faults.append(f"{name} is gone")
        elif taken is not None and (why := compatibility.broken(taken, now[name])):
            faults.append(f"{name}: {why}")
    assert faults == []


def test_all_that_is_public_is_on_record():
    recorded = list(compatibility.released())
    assert [each for each in surface.surface().items() if each not in recorded] == [], RENEW


def test_the_reference_page_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), RENEW


@pytest.mark.parametrize(
    ("new", "why"),
    [
        (lambda x, /, a, b=1, *more, c=2: 0, ""),
        (lambda y, /, a=0, b=1, d=3, *rest, c=2, e=4: 0, ""),
        (lambda x, /, a, b=1, *more: 0, "c is gone"),
        (lambda x, /, a, b=1, *, c=2: 0, "* is gone"),
        (lambda x, a, /, b=1, *more, c=2: 0, "a is gone"),
        (lambda x, /, a, d=3, b=1, *more, c=2: 0, "b has moved"),
        (lambda x, /, a, *more, b=1, c=2: 0, "b has moved"),
        (lambda x, /, a, b, *more, c=2: 0, "more is required"),
        (lambda x, /, a, b=1, *more, c: 0, "more is required"),
        (lambda x, /, a, b=1, *more, c=2, d: 0, "more is required"),
    ],
)
def test_a_break_is_told_from_an_addition(new, why):
    old = surface.parameters(lambda x, /, a, b=1, *more, c=2: 0)
    assert compatibility.broken(old, surface.parameters(new)) == why
