import re

import pytest

from thoughtdag.processes.durations import seconds
from thoughtdag.processes.expressions import ExpressionError, holds, reads_of
from thoughtdag.processes.templates import fill

NAMES = {"n": 3, "x": 2.5, "text": "60", "none": None, "items": [1, 2.0], "steps": {"look-up": {"paid": 3.0}}}


@pytest.mark.parametrize(
    "expression",
    [
        "n > x && x < 3 && n == 3.0 && n != 2.5",
        "n * 1.5 == 4.5 && x + 1 > 3",
        'steps["look-up"].paid >= n',
        "2 in items && !(true in items) && items.all(item, item > 0.5)",
        "none == null && n != null",
        '!has(steps.other) && text.startsWith("6")',
    ],
)
def test_holds(expression):
    assert holds(expression, NAMES)
    assert not holds(f"!({expression})", NAMES)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("absent == 1", "the name absent is not defined"),
        ("false && absent", "the name absent is not defined"),
        ('steps["other"].paid == 1', "no such key other"),
        ('steps["look-up"].owed != 1', "owed"),
        ("text == 60", "cannot compare text with a number"),
        ("n", "must be true or false"),
        ("n / 0 > 1", "divide by zero"),
    ],
)
def test_has_no_value(expression, message):
    with pytest.raises(ExpressionError, match=re.escape(message)):
        holds(expression, NAMES)


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{{ items }}", [1, 2.0]),
        ("{{n}}{{text}}", "360"),
        ('{{steps.look-up.paid}} and {{steps["look-up"]}}', '3.0 and {"paid": 3.0}'),
        ({"deep": ["{{items[1]}}", 7]}, {"deep": [2.0, 7]}),
        ("{{n * 2}}", 6),
        ('{{"{{"}}n}}', "{{n}}"),
        ('{"a":{"b":{{n}}}}', '{"a":{"b":3}}'),
        ("{{{n}}}", "{3}"),
    ],
)
def test_templates(template, value):
    assert fill(template, NAMES) == value


def test_durations():
    assert [seconds(text) for text in ("500ms", "30s", "5m", "48H", "7d", "1h30m", "1.5 h")] == [
        *(0.5, 30, 300, 172800, 604800, 5400, 5400)
    ]


@pytest.mark.parametrize(
    ("expression", "tested"),
    [
        ('!("freeze" in steps)', {"freeze"}),
        ("('a') in (steps) || 'b'in steps", {"a", "b"}),
        ("""text == "'a' in steps" """, set()),
        ('"a" in steps.listing', set()),
    ],
)
def test_the_steps_that_an_expression_tests_for_come_from_its_parse(expression, tested):
    assert reads_of(expression).tested == tested
