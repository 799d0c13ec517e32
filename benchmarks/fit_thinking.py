"""Fit the models of kinds and parents, and write their coefficients into the package.

    python benchmarks/fit_thinking.py DATA [--cross-validate]

DATA holds thinking/graphs-*-labelled.jsonl (ReasoningFlow) and dag-math/parc.jsonl. With --cross-validate nothing is
written: each fifth of the problems is predicted by a fit to the rest. Needs scikit-learn 1.7 or later.
"""

import argparse
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from labelled_graphs import Labelled, Predicted, labelled_graphs, report
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from thoughtdag.analysis.thinking.fitted.arrays import Array
from thoughtdag.analysis.thinking.fitted.coefficients import (
    SHIPPED,
    Coefficients,
    read_coefficients,
    write_coefficients,
)
from thoughtdag.analysis.thinking.fitted.features import features_of, phrases_of
from thoughtdag.analysis.thinking.fitted.kind_model import contexts_of, known_phrases, predict_kinds
from thoughtdag.analysis.thinking.fitted.parent_model import link_chances, predict_parents, use_rows
from thoughtdag.analysis.thinking.fitted.step_pairs import Pairs, pairs_of
from thoughtdag.analysis.thinking.kinds import KINDS

UNFITTED = Coefficients(*[np.empty(0)] * len(Coefficients._fields))
HUMAN_WEIGHT = 4
HUMAN_SCALE = 0.7


def fit(graphs: Sequence[Labelled]) -> Coefficients:
    with_kinds = [graph for graph in graphs if graph.kinds]
    coefficients = fit_kinds(with_kinds)
    # Parents are learnt from kinds that were predicted unseen, which are as often wrong as they will be in use.
    unseen = {fold: fit_kinds([g for g in with_kinds if g.fold != fold]) for fold in {g.fold for g in graphs}}
    pairs = [pairs_of(features_of(g.steps), np.array(predict_kinds(unseen[g.fold], g.steps))) for g in graphs]
    return fit_use(fit_links(coefficients, graphs, pairs), graphs, pairs)


def fit_kinds(graphs: Sequence[Labelled]) -> Coefficients:
    phrases = common_phrases(graphs)
    blocks = []
    for graph in graphs:
        features, count = features_of(graph.steps), len(graph.steps)
        holders, places, weights = known_phrases(features, phrases)
        words = sparse.csr_matrix((weights, (holders, places)), (count, len(phrases)))
        blocks.append(sparse.hstack([words, contexts_of(features), np.ones((count, 1))]))
    rows = sparse.vstack(blocks, "csr")
    human = np.array([graph.source == "human-labelled" for graph in graphs for _ in graph.steps])
    # A second copy of the features, for human labels alone, learns where people and the labelling model differ.
    both = sparse.hstack([rows, rows.multiply(HUMAN_SCALE * human[:, None])], "csr")
    model = LinearSVC(C=0.06, dual=True, tol=0.1, fit_intercept=False, random_state=0)
    model.fit(both, [KINDS.index(kind) for g in graphs for kind in g.kinds], np.where(human, HUMAN_WEIGHT, 1))
    common, particular = np.split(model.coef_.T, 2)
    # Half of that difference is kept: it is learnt from few traces of one model.
    phrase_kinds, context_kinds = np.split(common + HUMAN_SCALE * particular / 2, [len(phrases)])
    return UNFITTED._replace(phrases=phrases, phrase_kinds=phrase_kinds, context_kinds=context_kinds)


def common_phrases(graphs: Sequence[Labelled]) -> Array:
    """Those in five steps and three problems at least, so that none belongs to one problem's text."""
    uses = [(hash, g.problem) for g in graphs for hash in phrases_of(features_of(g.steps).tokens)[0].tolist()]
    steps, problems = Counter(hash for hash, _ in uses), Counter(hash for hash, _ in set(uses))
    return np.array(sorted(hash for hash in steps if steps[hash] >= 5 and problems[hash] >= 3))


def fit_links(coefficients: Coefficients, graphs: Sequence[Labelled], pairs: Sequence[Pairs]) -> Coefficients:
    """Small networks differ much by their seed, so two are averaged into one wider network."""
    rows = np.vstack([np.hstack([p.rows, p.step_rows[p.children], p.step_rows[p.parents]]) for p in pairs])
    linked, weights = [], []
    for graph, each in zip(graphs, pairs, strict=True):
        edges = graph.edges
        linked += [pair in edges for pair in zip(each.parents.tolist(), each.children.tolist(), strict=True)]
        weights += [1 if graph.source == "model-labelled" else 2] * len(each.rows)
    mean, scale = rows.mean(axis=0), np.sqrt(rows.std(axis=0)) + 0.05
    rows = (rows - mean) / scale
    networks = [fit_network(rows, np.array(linked), np.array(weights, np.float32), seed) for seed in range(2)]
    first = np.hstack([network.coefs_[0] for network in networks]) / scale[:, None]
    bias = np.hstack([network.intercepts_[0] for network in networks]) - mean @ first
    second = np.vstack([*(network.coefs_[1] for network in networks), sum(n.intercepts_[1] for n in networks)])
    return coefficients._replace(pair_hidden=np.vstack([first, bias]), hidden_link=second / len(networks))


def fit_network(rows: Array, linked: Array, weights: Array, seed: int) -> MLPClassifier:
    network = MLPClassifier((32,), alpha=0.1, batch_size=512, warm_start=True)
    network.set_params(random_state=np.random.RandomState(seed))
    for rate, rounds in ((0.003, 4), (0.0005, 2)):
        network.set_params(learning_rate_init=rate, max_iter=rounds).fit(rows, linked, weights)
    return network


def fit_use(coefficients: Coefficients, graphs: Sequence[Labelled], pairs: Sequence[Pairs]) -> Coefficients:
    rows = np.vstack([use_rows(each, link_chances(coefficients, each)) for each in pairs])
    used = np.concatenate([np.isin(range(len(g.steps) - 1), [parent for parent, _ in g.edges]) for g in graphs])
    model = LogisticRegression(C=0.02, max_iter=300).fit(rows, used)
    return coefficients._replace(use=np.vstack([model.coef_.T, model.intercept_]))


def cross_validate(graphs: Sequence[Labelled]) -> None:
    predictions = []
    for fold in range(5):
        stored = read_coefficients(write_coefficients(fit([graph for graph in graphs if graph.fold != fold])))
        for graph in (graph for graph in graphs if graph.fold == fold):
            kinds = predict_kinds(stored, graph.steps)
            parents = predict_parents(stored, graph.steps, kinds)
            predictions.append(Predicted(graph, [KINDS[kind] for kind in kinds], parents))
    report("Cross-validated by problem", predictions)
    report("The fifth that was put aside", [each for each in predictions if each.graph.fold == 0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cross-validate", action="store_true")
    arguments = parser.parse_args()
    # The networks are stopped early on purpose.
    warnings.simplefilter("ignore", ConvergenceWarning)
    if arguments.cross_validate:
        cross_validate(labelled_graphs(arguments.data))
    else:
        SHIPPED.write_text(write_coefficients(fit(labelled_graphs(arguments.data))), encoding="utf-8")
        print(f"Wrote {SHIPPED}: {SHIPPED.stat().st_size:,} bytes")
