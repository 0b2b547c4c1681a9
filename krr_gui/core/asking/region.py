"""The rows that may be proposed: within bounds, with categories and whole numbers, and with fixed totals kept."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Flags, Floats, KrrError
from krr_gui.wording import number, shortened

MOST_MIXED_INPUTS = 60
MOST_ROWS = 2000
STEADY = 0.06  # A total is fixed if it varies by less than this share of what its typical member does.


@dataclass(frozen=True)
class Limit:
    """A number's bounds, where None keeps that of the data, or the codes that a category may take."""

    low: float | None = None
    high: float | None = None
    codes: tuple[int, ...] = ()


def fixed_totals(X: Floats, is_number: Flags) -> tuple[Floats, Floats]:
    """Return the sums and differences of inputs that are nearly constant, and the total of each.

    Each is a row of factors 0, 1 or −1. They come from the near-null space of the standardised inputs, in reduced row
    echelon form.
    """
    from scipy.linalg import qr  # The matrix is tiny, so the GIL is not held for long.

    X = X[~np.isnan(X[:, is_number]).any(axis=1)]
    varied = np.flatnonzero(is_number & (np.nanmax(X, axis=0, initial=-np.inf) > np.nanmin(X, axis=0, initial=np.inf)))
    if not 2 <= len(varied) <= min(MOST_MIXED_INPUTS, len(X) - 2):
        return np.empty((0, X.shape[1])), np.empty(0)
    values = X[:, varied]
    spreads = X[:, varied].std(axis=0)
    standardised = (values - values.mean(axis=0)) / spreads
    _, singular, directions = np.linalg.svd(standardised / len(X) ** 0.5, full_matrices=False)
    null = directions[singular < STEADY]
    found = []
    if len(null):
        pivots = qr(null, mode="r", pivoting=True)[1][: len(null)]
        for factors in np.rint(np.linalg.solve(null[:, pivots], null) / spreads * spreads[pivots, None]):
            is_plain = np.abs(factors).max() == 1 and np.count_nonzero(factors) > 1
            if is_plain and (values @ factors).std() < STEADY * np.median(spreads[factors != 0]):
                found.append(np.bincount(varied, factors, X.shape[1]))
    matrix = np.array(found, float).reshape(-1, X.shape[1])
    return matrix, np.array([float(f"{total:.9g}") for total in np.median(np.nan_to_num(X) @ matrix.T, axis=0)])


class Region:
    def __init__(self, model: TrainedModel, limits: Mapping[int, Limit]) -> None:
        preparation = model.preparation
        self.inputs = model.inputs
        self.is_category = preparation.is_category
        self.is_whole = model.is_whole
        self.low = preparation.low.copy()
        self.high = preparation.high.copy()
        self.codes = {place: np.arange(len(item.levels)) for place, item in enumerate(self.inputs) if item.levels}
        for place, codes in self.codes.items():  # A missing category cannot be chosen.
            self.codes[place] = codes[1:] if self.inputs[place].levels[0] == "" and len(codes) > 1 else codes
        for place, limit in limits.items():
            self._narrow(place, limit)
        known = model.some_rows(MOST_ROWS)
        self.known = preparation.filled(known)
        self.factors, self.totals = fixed_totals(known, ~self.is_category)
        self.widths = np.where(self.is_category, 1.0, self.high - self.low)

    def _narrow(self, place: int, limit: Limit) -> None:
        if limit.codes:
            self.codes[place] = np.array(limit.codes)
            return
        low = min(self.low[place], np.inf if limit.high is None else limit.high) if limit.low is None else limit.low
        high = max(self.high[place], low) if limit.high is None else limit.high
        if not -np.inf < low <= high < np.inf:
            raise KrrError(f"The bounds of “{self.inputs[place].name}” must be numbers, with the lower one first.")
        if self.is_whole[place] and np.ceil(low) <= np.floor(high):
            low = np.ceil(low)
            high = np.floor(high)
        else:
            self.is_whole = self.is_whole & (np.arange(len(self.inputs)) != place)
        self.low[place] = low
        self.high[place] = high

    def anywhere(self, count: int, random: np.random.Generator) -> Floats:
        """Return rows drawn uniformly within the bounds, which may not keep the totals."""
        X = random.uniform(self.low, self.high, (count, len(self.low)))
        for place, codes in self.codes.items():
            X[:, place] = random.choice(codes, count)
        return X

    def allowed(self, X: Floats, random: np.random.Generator) -> Floats:
        """Return an allowed row near each of these, leaving out any for which none was found."""
        unit = 10 ** np.floor(np.log10(self.widths.clip(1e-200)) - 2.5)  # This is finer than anyone can set an input.
        X = np.where(self.is_category, X, (np.round(X / unit) / (1 / unit)).clip(self.low, self.high))
        for place, codes in self.codes.items():
            X[:, place] = np.where(np.isin(X[:, place], codes), X[:, place], random.choice(codes, len(X)))
        X = self._balanced(X, self.widths)
        X = np.where(self.is_whole, X.round(), X)
        if not len(self.totals):
            return X
        X = self._balanced(X, self.widths * ~self.is_whole)
        for factors, total in zip(self.factors, self.totals, strict=True):
            if self.is_whole[factors != 0].all():  # One member of each row takes up what rounding has left.
                takers = random.choice(np.flatnonzero(factors), len(X))
                X[np.arange(len(X)), takers] += np.round(total - X @ factors) * factors[takers]
        slack = 1e-6 * np.abs(self.factors) @ np.maximum(self.widths, np.abs(self.high) * 1e-2)
        is_inside = (self.is_category | ((self.low <= X) & (self.high >= X))).all(axis=1)
        return X[is_inside & (np.abs(X @ self.factors.T - self.totals) <= slack).all(axis=1)]

    def _balanced(self, X: Floats, mobility: Floats) -> Floats:
        """Return rows that keep the totals. Each error is shared, by `mobility`, among the members that can move."""
        for _ in range(12 * min(len(self.totals), 3)):
            if (np.abs(X @ self.factors.T - self.totals) <= 1e-12 * np.abs(self.factors) @ self.widths).all():
                break
            for factors, total in zip(self.factors, self.totals, strict=True):
                errors = (total - X @ factors)[:, None]
                shares = mobility * np.abs(factors) * np.where(errors * factors > 0, self.high > X, self.low < X)
                moves = errors * factors * shares / shares.sum(axis=1, keepdims=True).clip(1e-300)
                X = np.where(factors != 0, (X + moves).clip(self.low, self.high), X)
        return X

    def totals_text(self) -> list[str]:
        def formula(factors: Floats) -> str:
            places = sorted(np.flatnonzero(factors), key=lambda place: -factors[place])
            terms = (f"{'+' if factors[each] > 0 else '−'} {shortened(self.inputs[each].name, 20)}" for each in places)
            return shortened(" ".join(terms)[2:], 120)

        return [f"{formula(row)} = {number(total)}" for row, total in zip(self.factors, self.totals, strict=True)]
