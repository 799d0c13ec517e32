import asyncio
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given, strategies as st

import thoughtdag
from thoughtdag.graph.records import Record
from thoughtdag.views.scenes.layout import ARROW, lay_out
from thoughtdag.views.scenes.limits import MOST_CARDS, MOST_LINKS, within_limits
from thoughtdag.views.scenes.scene import Arrow, Card, Scene
from thoughtdag.views.scenes.timeline import timeline_of
from thoughtdag.views.typesetting.mathml import linear, mathml
from thoughtdag.views.typesetting.spans import spans_of


def scene_of(size, pairs, start=None, **card):
    cards = {str(n): Card(str(n), f"Step {n}", "", **card) for n in range(size)}
    return Scene("", cards, [Arrow(str(a), str(b), "plain", *label) for a, b, *label in pairs], start)


def laid_out(scene):
    return lay_out(scene, dict.fromkeys(scene.cards, (120, 50)), lambda label: (40, 20))


@given(st.sets(st.tuples(st.integers(0, 9), st.integers(0, 9)).filter(lambda pair: pair[0] < pair[1])), st.booleans())
def test_cards_never_overlap_and_every_link_reaches_its_child(pairs, labelled):
    links = [(a, b, "if" * (labelled and a % 2)) for a, b in sorted(pairs, key=lambda pair: pair[::-1])]
    layout = laid_out(scene_of(10, links))
    for one, other in combinations(layout.boxes.values(), 2):
        assert abs(one.x - other.x) >= 120 or abs(one.y - other.y) >= 50
    assert len(layout.routes) == len(pairs)
    for route in layout.routes:
        parent, child, (x, y) = layout.boxes[route.link.parent], layout.boxes[route.link.child], route.points[-1]
        assert parent.y < child.y
        assert abs(x - child.x - 60) <= 64 + ARROW and abs(y - child.y - 25) <= 29 + ARROW


def test_a_very_long_chain_is_cut_to_the_part_around_its_start():
    size = 100_000
    scene = within_limits(scene_of(size, [(n, n + 1) for n in range(size - 1)], "50000", in_derivation=True))
    assert len(scene.cards) == MOST_CARDS and {"49700", "50300"} <= scene.cards.keys()
    assert "nearest to Step 50000" in scene.notices[0]


def test_a_dense_graph_keeps_its_layers_and_says_what_it_drops():
    scene = within_limits(scene_of(120, [(a, b) for b in range(120) for a in range(b)]))
    layout = laid_out(scene)
    assert len(layout.routes) == MOST_LINKS and "7,140 edges" in scene.notices[0]
    assert len({box.y for box in layout.boxes.values()}) == 120


def test_a_pause_is_cut_out_of_the_timeline(contest):
    last = contest.graph[contest.outputs[0]].content.sample
    samples = contest.samples | {last: replace(contest.samples[last], started=contest.samples[last].started + 86_400)}
    timeline = timeline_of(Record(contest.graph, contest.outputs, samples))
    assert timeline.paused == pytest.approx(86_400, abs=10) and timeline.calls[-1].end < 10
    assert [call.prompt for call in timeline.calls if call.critical] == ["slow", "join"]


def test_a_refinement_that_lost_was_still_waited_for():
    async def model(text):
        await asyncio.sleep(0.02)
        return "-" if text == "improve" else text

    def asking(name):
        def ask(*inputs):
            return name

        ask.__name__ = name
        return thoughtdag.prompt(str)(ask)

    draft = thoughtdag.generate(asking("draft"), thoughtdag.given("x")).first()
    best = thoughtdag.gather(draft, thoughtdag.refine(asking("improve"), draft)).score(len).keep_best()
    result = thoughtdag.generate(asking("use"), best).first().run(model=model)
    calls = timeline_of(Record(result.graph, result.outputs, result.samples)).calls
    assert [call.prompt for call in calls if call.critical] == ["draft", "improve", "use"]


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("It costs $5 and then $6.", []),
        ("$5,000 x 1.025 = $5,125", []),
        ("From $3-$4, or 5$ and 6$.", []),
        ("She pays $ 5 for one and $ 10 for two.", []),
        ("Let $x = 2$ and $ y^2 $ be", ["x = 2", "y^2"]),
        (r"so \(a\), $$b$$ and \[c\]", ["a", "b", "c"]),
        (r"That is $\$5$ or \$6", [r"\$5"]),
        (r"Thus \boxed{\frac{1}{2}}.", [r"\boxed{\frac{1}{2}}"]),
    ],
)
def test_formulas_are_told_from_prices(text, formulas):
    assert [run.text for run in spans_of(text) if run.kind == "formula"] == formulas


def test_bold_text_may_hold_a_formula():
    assert spans_of(r"**Find \(x\):** now") == [("bold", "Find "), ("formula", "x"), ("bold", ":"), ("prose", " now")]


def test_a_long_formula_breaks_without_losing_anything():
    latex = r"\left(a + b = c\right) + \frac{1 + 2}{3} = 10 + 20 + 30 + 40 + 50 + 60 \le x^{n + 1}"
    pieces = spans_of(f"${latex}$")
    assert len(pieces) > 2
    assert "".join(linear(mathml(piece.text)) for piece in pieces) == linear(mathml(latex))


@pytest.mark.parametrize("latex", [r"\def\a{\a\a}\a", r"\sqrt{" * 500 + "x" + "}" * 500, r"\left(", "x^"])
def test_a_formula_that_cannot_be_read_is_refused(latex):
    assert mathml(latex) is None


@given(st.lists(st.sampled_from([*"${}^_&x1 \n", r"\frac", r"\(", r"\)", r"\\", r"\text", r"\sqrt", "**"])))
def test_any_text_can_be_typeset(parts):
    for run in spans_of("".join(parts)):
        assert run.text
        if run.kind == "formula" and (tree := mathml(run.text)):
            assert isinstance(linear(tree), str)
