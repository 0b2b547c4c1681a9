"""Why a prediction differs from the average: Shapley values by permutation sampling (Štrumbelj and Kononenko, 2014).

A training row is turned into the row in question one input at a time, in some order and then in the reverse order, and
each input is credited with its step. The steps add up exactly. Each pair of orders is also exact for the effects of
single inputs and of pairs, so only higher interactions are sampled.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from krr_gui.core.kernels.summands import Summand
from krr_gui.core.kernels.sums import Sum
from krr_gui.core.monitor import Monitor, Quiet
from krr_gui.core.numerics.parallel import in_order, spans
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Floats, Indices

LEAST_BACKGROUND = 30
MOST_BACKGROUND = 1000
LEAST_ORDERS = 256
SIMILAR_ROWS = 5
FEW_INPUTS = 50  # Up to here it is quicker to predict every mixed row.
WORK = 8e9  # Very wide tables take fewer orders, to keep to this many multiplications for each row.


@dataclass(frozen=True, eq=False)
class Explanation:
    model: TrainedModel
    row: Floats
    parts: Floats
    baseline: float
    similar: Indices  # These are places among the model's centres, nearest first.


def shapley_values(model: TrainedModel, X: Floats, monitor: Monitor) -> tuple[Floats, float]:
    """Return the Shapley values (rows × inputs), and the average prediction that they start from."""
    target = model.target
    if model.slopes is not None and not target.is_transformed and not target.is_labelled:
        parts, baseline = _of_linear_model(model, model.slopes, X)
        if not target.transform.non_negative or min(baseline, *(baseline + parts.sum(axis=1))) >= 0:
            return parts, baseline
    inputs = X.shape[1]
    centers, _, kernel = model.terms
    terms = kernel.terms if isinstance(kernel, Sum) else (Summand.whole(kernel, model.preparation),)
    adds_up = inputs > FEW_INPUTS and all(term.is_separable for term in terms)
    work = 2 * (len(centers) + 10) * (centers.shape[1] + 20) * len(terms) * (FEW_INPUTS if adds_up else inputs)
    affordable = max(LEAST_BACKGROUND, int(WORK / work))
    background = model.some_rows(min(MOST_BACKGROUND, affordable))
    starts = np.tile(background, (max(1, min(affordable, LEAST_ORDERS) // len(background)), 1))
    # turns[i, j] is the step at which input j changes on the way from start i.
    turns = np.random.default_rng(0).permuted(np.tile(np.arange(inputs), (len(starts), 1)), axis=1)
    starts = np.vstack([starts, starts])
    turns = np.vstack([turns, inputs - 1 - turns])  # The reversed orders are antithetic samples.
    quiet = Quiet(monitor)
    parts = np.zeros(X.shape)
    at_starts = model.response(starts, quiet)
    at_rows = model.response(X, quiet)
    for place, row in enumerate(X):
        path = np.empty((len(starts), inputs + 1))
        for some in spans(len(starts), 4 if adds_up else 1_000_000 // inputs**2):
            monitor.progress((place + some.start / len(starts)) / len(X), "Explaining the prediction")
            if adds_up:
                walks = list(zip(starts[some], turns[some], strict=True))
                fitted = np.array(list(in_order(partial(_by_totals, model, terms, row), walks)))
                path[some, 1:] = model.target.as_response(model.target.decode(fitted))
            else:
                path[some, 1:-1] = _by_predicting(model, row, starts[some], turns[some], quiet)
        path[:, 0] = at_starts
        path[:, -1] = at_rows[place]
        parts[place] = np.take_along_axis(np.diff(path), turns, axis=1).mean(axis=0)
    return parts, float(at_starts.mean())


def _by_predicting(model: TrainedModel, row: Floats, starts: Floats, turns: Indices, monitor: Monitor) -> Floats:
    """Return the response after each step but the last, for each start."""
    mixed = np.where(turns[:, None] <= np.arange(len(row) - 1)[:, None], row, starts[:, None])
    return model.response(mixed.reshape(-1, len(row)), monitor).reshape(len(starts), -1)


def _by_totals(model: TrainedModel, terms: Sequence[Summand], row: Floats, start: tuple[Floats, Indices]) -> Floats:
    """Return f after each step from one start. A measure sums over features, so a step changes only its own term."""
    centers, weights, _ = model.terms
    ends = model.preparation.apply(np.array([start[0], row]))
    fitted = np.full(len(row), model.bias)
    for term in terms:
        turns = start[1][model.preparation.owner[term.columns]]
        measure = term.kernel.measure
        order = np.argsort(turns)
        # This many features have changed after each step.
        done = np.searchsorted(turns[order], np.arange(len(row)), "right")
        for some in spans(len(centers), 100_000 // len(order)):
            points = term.embedded(centers[some])[:, order]
            before, after = (measure.shares(points, end[order]) for end in term.embedded(ends))
            totals = np.cumsum(np.column_stack([before.sum(axis=1), after - before]), axis=1)[:, done]
            totals = totals.clip(0, term.kernel.farthest) if term.kernel.is_stationary() else totals
            fitted += term.weight * weights[some] @ term.kernel.profile(totals)
    return fitted


def _of_linear_model(model: TrainedModel, slopes: Floats, X: Floats) -> tuple[Floats, float]:
    """Return the exact Shapley values, slope · (x − mean) summed over each input's features, and their baseline."""
    preparation = model.preparation
    mean = model.centers.mean(axis=0)
    firsts = np.flatnonzero(preparation.level == 0)
    return np.add.reduceat((preparation.apply(X) - mean) * slopes, firsts, axis=1), float(mean @ slopes + model.bias)


def explain(model: TrainedModel, row: Floats, monitor: Monitor) -> Explanation:
    (parts,), baseline = shapley_values(model, row[None], monitor)
    gaps = model.kernel.scaled(model.centers - model.preparation.apply(row[None]))
    similar = np.argsort(np.einsum("ij,ij->i", gaps, gaps), kind="stable")[:SIMILAR_ROWS]
    return Explanation(model, row, parts, baseline, similar)
