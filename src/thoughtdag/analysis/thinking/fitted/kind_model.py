"""The linear classifier that predicts a step's kind from its phrases and its context."""

import re
from collections.abc import Sequence

import numpy as np

from thoughtdag.analysis.thinking.fitted.arrays import Array, affine, changes, shifted, tally
from thoughtdag.analysis.thinking.fitted.coefficients import Coefficients
from thoughtdag.analysis.thinking.fitted.features import CHANNELS, Features, features_of, phrases_of
from thoughtdag.analysis.thinking.fitted.tokens import ANSWER_CUE, shortened
from thoughtdag.analysis.thinking.kinds import KINDS

_CALCULATION = re.compile(
    r"\d[^=\n\d]{0,16}?(?:[-+*/×÷^]| x |\\times|\\cdot|\\div|\}\{)[^=\n\d]{0,8}\d[^=\n]{0,40}(?:=|≈"
    r"|\\approx)[ \\$<]{0,4}-?\d"
)
_ANSWER_LINE = re.compile(r"#### ?[-$]?[\d,.]+\s*\Z|\\boxed\{[^}]|^A: ", re.MULTILINE)
_REASONING, _CONCLUSION = KINDS.index("reasoning"), KINDS.index("conclusion")
_WITHOUT_WORK = [KINDS.index(kind) for kind in ("planning", "fact", "restatement", "reflection")]


def predict_kinds(coefficients: Coefficients, steps: Sequence[str]) -> list[int]:
    """For each step, the index of its kind in KINDS."""
    features = features_of(tuple(steps))
    scores = affine(contexts_of(features), coefficients.context_kinds)
    holders, phrases, weights = known_phrases(features, coefficients.phrases)
    for kind, column in enumerate(coefficients.phrase_kinds.T):
        scores[:, kind] += np.bincount(holders, column[phrases] * weights, len(steps))
    kinds = scores.argmax(axis=1)
    # A solution's step often plans and calculates at once, as no labelled step does. It counts by its result.
    terms = features.terms
    new_results = terms.steps[changes(terms.firsts) & terms.results & (terms.channels == CHANNELS.index("numbers"))]
    for step in new_results[np.isin(kinds[new_results], _WITHOUT_WORK)].tolist():
        if _CALCULATION.search(shortened(steps[step])):
            kinds[step] = _REASONING
    if _ANSWER_LINE.search(shortened(steps[-1])):
        kinds[-1] = _CONCLUSION
    return [*map(int, kinds)]


def known_phrases(features: Features, known: Array) -> tuple[Array, Array, Array]:
    """For each use of a known phrase: the step, the phrase's place in `known`, and a weight that falls with length."""
    hashes, holders = phrases_of(features.tokens)
    places = np.searchsorted(known, hashes).clip(max=len(known) - 1)
    found = known[places] == hashes
    holders = holders[found]
    return holders, places[found], np.bincount(holders)[holders] ** -0.25


def contexts_of(features: Features) -> Array:
    """A row for each step: its form and its neighbours', its place, and where else its terms occur."""
    tokens, terms, forms = features
    count = len(forms)
    places = np.arange(count)
    answers = np.bincount(tokens.steps[tokens.cues == ANSWER_CUE], minlength=count) > 0
    answers[-1] = True
    in_answer = answers[terms.steps] & terms.results
    new = changes(terms.firsts)
    holders = np.bincount(terms.firsts)[terms.firsts]
    last = terms.steps[terms.firsts + holders - 1]

    def counted(chosen: Array | None) -> Array:
        return tally(terms.steps, terms.channels, (count, len(CHANNELS)), chosen).astype(np.float32)

    of_terms = (
        ~new & (terms.steps[terms.firsts] < 4),
        ~new & (terms.steps - shifted(terms.steps, -1) <= 2),
        (last >= count - 3) & (last > terms.steps),
        holders == 1,
    )
    of_results = (new, np.bincount(terms.firsts, in_answer)[terms.firsts] > in_answer)
    sizes, result_sizes = counted(None) + 0.5, counted(terms.results) + 0.5
    position = (
        places / count,
        1 / (1 + places),
        1 / (count - places),
        np.exp(-places / 8),
        np.exp((places - count) / 8),
        np.full(count, np.log(min(count, 500)) / 5),
        np.cumsum(answers) > answers,
    )
    # The factors set how freely the fit may use each group.
    columns = [
        0.3 * forms,
        0.15 * shifted(forms, -1),
        0.15 * shifted(forms, 1),
        0.3 * np.array(position).T,
        *(0.6 * counted(chosen) / sizes for chosen in of_terms),
        *(0.6 * counted(chosen & terms.results) / result_sizes for chosen in of_results),
    ]
    return np.hstack(columns, dtype=np.float32)
