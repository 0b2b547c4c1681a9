"""Heteroscedasticity: how the size of a model's errors follows its prediction and its inputs.

The mean of |residual| is a product of trends, each piecewise log-linear in one variable. They are fitted by gamma
regression with a log link (McCullagh and Nelder, 1989), and chosen by forward selection.
"""

import math
from dataclasses import dataclass

import numpy as np

from krr_gui.core.metrics import correlations
from krr_gui.core.types import Flags, Floats, Indices

PREDICTION = -1
MOST_TRENDS = 4
MOST_TRIED_INPUTS = 40
PRIOR_ROWS = 3  # Each knot is shrunk towards no change, as if by this many rows.


@dataclass(frozen=True, eq=False)
class Trend:
    """Factors on the two sides of an interval, straight between the knots in their logs, and level beyond them."""

    source: int  # This is the place of an input, or PREDICTION.
    knots: Floats
    logs: Floats  # There is a row for the lower side, and one for the upper.

    def at(self, prediction: Floats, X: Floats) -> Floats:
        values = prediction if self.source == PREDICTION else X[:, self.source]
        return np.exp([np.interp(values, self.knots, side) for side in self.logs])


class _HatBasis:
    """Linear B-splines, or hat functions: each row is shared between the two knots beside it."""

    def __init__(self, values: Floats, knots: Floats) -> None:
        self.knots = knots
        position = np.interp(values, knots, np.arange(len(knots)))
        self._below: Indices = position.astype(int)
        self._share = position - self._below

    def total(self, weights: Floats | float) -> Floats:
        """Return, for each knot, the sum of the rows' weights times their shares in it."""
        size = len(self.knots) + 1
        low = (self._below, weights * (1 - self._share))
        high = (self._below + 1, weights * self._share)
        return np.asarray(np.bincount(*low, size) + np.bincount(*high, size), float)[:-1]

    def at_rows(self, logs: Floats) -> Floats:
        """Return the factor at each row, given its logs at the knots."""
        return np.exp(np.interp(self._below + self._share, np.arange(len(logs)), logs))


def _knots(values: Floats, count: int) -> Floats:
    return np.unique(np.quantile(values, np.linspace(0.02, 0.98, count)))


def fit_trends(residuals: Floats, prediction: Floats, X: Floats, is_category: Flags, clustering: float) -> list[Trend]:
    """Return the trends, added one at a time while the gain in log likelihood exceeds a penalty on their knots.

    `clustering` is the design effect: that many rows are worth one independent row.
    """
    rows = len(residuals) / clustering
    sizes = np.abs(residuals)
    if rows < 30 or not np.quantile(sizes, 0.75) > 0:
        return []
    sizes = sizes / sizes.mean()
    count = int(np.clip(1.2 * rows**0.3, 2, 9))
    tried = np.argsort(-np.abs(correlations(X, np.log(sizes + 0.1))))[:MOST_TRIED_INPUTS].tolist()
    options = {PREDICTION: _HatBasis(prediction, _knots(prediction, count))}
    options |= {
        each: _HatBasis(X[:, each], np.unique(X[:, each]) if is_category[each] else _knots(X[:, each], count))
        for each in tried
    }
    trends: list[Trend] = []
    while options and len(trends) < MOST_TRENDS:
        winsorised = np.minimum(sizes, np.quantile(sizes, 0.995))
        winsorised /= winsorised.mean()
        fits = {
            source: _gamma_regression(hats, winsorised, PRIOR_ROWS * clustering) for source, hats in options.items()
        }
        # The prediction is the likeliest source. An input also pays for being the best of all that were tried.
        net_gains = {
            source: gain / clustering
            - (len(logs) - 1) * 0.75
            - (0 if source == PREDICTION else 2 + math.log(len(tried)) + len(logs) / 2)
            for source, (logs, gain) in fits.items()
        }
        best = max(net_gains, key=net_gains.__getitem__)
        if net_gains[best] <= 0:
            break
        hats = options.pop(best)
        logs = fits[best][0]
        trends.append(Trend(best, hats.knots, np.array([logs, logs])))
        sizes = sizes / hats.at_rows(logs)
    if rows >= 100:
        trends.append(_asymmetry(np.sign(residuals) * sizes, prediction, max(1, count - 3), clustering))
    return trends


def _gamma_regression(hats: _HatBasis, sizes: Floats, prior: float) -> tuple[Floats, float]:
    """Return the logs of the mean size at the knots, and the gain in log likelihood over a constant."""
    logs = np.zeros(len(hats.knots))
    weights = hats.total(1.0)
    for _ in range(6):
        logs += np.log(
            (hats.total(sizes / hats.at_rows(logs)) + prior * np.exp(-(logs - logs.mean()) / 4)) / (weights + prior)
        )
    scale = hats.at_rows(logs)
    relative = sizes / scale
    return logs, float((sizes - relative - np.log(scale)).sum() / max(relative.var(), 0.5))


def _asymmetry(standardised: Floats, prediction: Floats, count: int, clustering: float) -> Trend:
    """Return a trend in the prediction that lets each side of an interval follow its own root mean square."""
    limit = np.quantile(np.abs(standardised), 0.98)
    winsorised = standardised.clip(-limit, limit)
    winsorised /= np.sqrt(np.mean(winsorised**2) / 2)
    hats = _HatBasis(prediction, _knots(prediction, count))
    prior = 10 * PRIOR_ROWS * clustering
    sides = np.array(
        [(hats.total((sign * winsorised).clip(0) ** 2) + prior) / (hats.total(1.0) + prior) for sign in (-1, 1)]
    )
    return Trend(PREDICTION, hats.knots, np.log(sides / sides.mean(axis=0)) / 2)
