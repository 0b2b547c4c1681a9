"""Why a prediction differs from the average: Shapley values, by sampling orders of the inputs.

A training row is turned into the row in question one input at a time, in some order and then in the reverse order, and
each input is credited with its step. The steps add up exactly. Each pair of orders is also exact for the effects of
single inputs and of pairs, so only higher interactions are sampled.
"""

from dataclasses import dataclass

import numpy as np

from krr_gui.core.model import TrainedModel
from krr_gui.core.monitor import Monitor, Quiet
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.types import Floats, Indices

MOST_BACKGROUND, LEAST_ORDERS, SIMILAR_ROWS = 1000, 256, 5
WORK = 2e9  # multiplications for one row, which very wide tables keep to by taking fewer orders


@dataclass(frozen=True, eq=False)
class Explanation:
    model: TrainedModel
    row: Floats
    parts: Floats
    baseline: float
    similar: Indices  # among the model's centres, nearest first


def shapley_values(model: TrainedModel, X: Floats, monitor: Monitor) -> tuple[Floats, float]:
    """A row of parts for each row, and the average prediction that they start from."""
    inputs, (centers, _, _) = X.shape[1], model.terms
    affordable = max(4, int(WORK / (2 * inputs * (len(centers) + 10) * (centers.shape[1] + 20))))
    if model.slopes is not None and model.transform.power == 1 and not model.is_labelled:
        return _of_a_line(model, model.slopes, X)
    background = model.some_rows(min(MOST_BACKGROUND, affordable))
    starts = np.tile(background, (max(1, min(affordable, LEAST_ORDERS) // len(background)), 1))
    turns = np.random.default_rng(0).permuted(np.tile(np.arange(inputs), (len(starts), 1)), axis=1)
    starts, turns = np.vstack([starts, starts]), np.vstack([turns, inputs - 1 - turns])  # when each input changes
    quiet, parts = Quiet(monitor), np.zeros(X.shape)
    at_starts, at_rows = model.response(starts, quiet), model.response(X, quiet)
    for place, row in enumerate(X):
        path = np.empty((len(starts), inputs + 1))
        path[:, 0], path[:, -1] = at_starts, at_rows[place]
        for piece in spans(len(starts) * (inputs - 1), 1_000_000 // inputs):
            monitor.progress((place + piece.start / (len(starts) * inputs)) / len(X), "Explaining the prediction")
            which, steps = np.divmod(np.arange(piece.start, piece.stop), inputs - 1)
            mixed = np.where(turns[which] <= steps[:, None], row, starts[which])
            path[which, steps + 1] = model.response(mixed, quiet)
        parts[place] = np.take_along_axis(np.diff(path), turns, axis=1).mean(axis=0)
    return parts, float(at_starts.mean())


def _of_a_line(model: TrainedModel, slopes: Floats, X: Floats) -> tuple[Floats, float]:
    preparation, mean = model.preparation, model.centers.mean(axis=0)
    firsts = np.flatnonzero(preparation.level == 0)
    return np.add.reduceat((preparation.apply(X) - mean) * slopes, firsts, axis=1), float(mean @ slopes + model.bias)


def explain(model: TrainedModel, row: Floats, monitor: Monitor) -> Explanation:
    (parts,), baseline = shapley_values(model, row[None], monitor)
    gaps = model.kernel.scaled(model.centers - model.preparation.apply(row[None]))
    similar = np.argsort(np.einsum("ij,ij->i", gaps, gaps), kind="stable")[:SIMILAR_ROWS]
    return Explanation(model, row, parts, baseline, similar)
