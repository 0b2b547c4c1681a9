"""Which rows are held out from which. The test split, the ridge, Auto-tune, sweeps and intervals all ask here.

Copies of a row stay together, and so do the rows of a group. With a time, rows are predicted only from earlier ones.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.scaling.preparation import without_wild_cells
from krr_gui.core.types import Floats, Indices, KrrError

MOST_LEFT_OUT_ROWS = 3000  # up to here, every row can be left out in turn; beyond, some are held back together
MOST_HELD_ROWS = 2000
MANY_GROUPS = 60  # with fewer, one held-back share of them says too little
ORIGINS = np.linspace(0.45, 0.94, 8)  # the shares of the times that forecasts are made from
HORIZON = 0.2  # the share that each of them covers
LEAVE_ONE_OUT = "leave-one-out"
Split = tuple[Indices, Indices]  # the rows that are trained on, and those that are held out


@dataclass(frozen=True, eq=False)
class Folds:
    """Places in a sample of rows. Without `trained`, each held set is predicted from all the other rows."""

    method: str
    held: list[Indices]
    trained: list[Indices] | None = None

    @property
    def rows(self) -> Indices:
        """The place of each residual. With a time, a row is forecast from more than one origin."""
        return np.concatenate(self.held)

    def splits(self) -> list[Split]:
        if self.trained is None:
            return [(np.setdiff1d(self.rows, held), held) for held in self.held]
        return list(zip(self.trained, self.held, strict=True))


def folds_of(dataset: Dataset, rows: Indices, count: int | None = None, seed: int = 0) -> Folds:
    """For rows that are no copies of each other: `count` folds, or else as many as there can be."""
    groups, times = _structure(dataset, rows)
    if times is not None:
        moments = np.unique(times)
        shares = (
            np.array(list(pairwise(np.linspace(0, 1, count + 2)[1:]))) if count else ORIGINS[:, None] + [0, HORIZON]
        )
        cuts = set(map(tuple, moments[(shares * len(moments) - 1 + 1e-9).astype(int).clip(0, len(moments) - 1)]))
        splits = [_later(times, groups, cut, seed + turn) for turn, cut in enumerate(sorted(cuts))]
        splits = [(train, held) for train, held in splits if len(train) > 1 and len(held)]
        if not splits:
            raise KrrError("There are too few different times to predict later rows from earlier ones.", "data")
        return Folds(_name(dataset, "forward in time"), [held for _, held in splits], [train for train, _ in splits])
    _, units = np.unique(np.arange(len(rows)) if groups is None else groups, return_inverse=True)
    method = LEAVE_ONE_OUT if groups is None else "leave-one-group-out"
    if count and count <= units.max():
        units, method = np.random.default_rng(seed).permutation(units.max() + 1)[units] % count, f"{count}-fold"
        method = _name(dataset, method)
    return Folds(method, np.split(np.argsort(units, kind="stable"), np.cumsum(np.bincount(units))[:-1]))


def _structure(dataset: Dataset, rows: Indices) -> tuple[Indices | None, Floats | None]:
    groups, times = dataset.groups, dataset.times
    return None if groups is None else groups[rows], None if times is None else times[rows]


def _name(dataset: Dataset, method: str) -> str:
    return method if dataset.groups is None else f"{method}, by group"


def hold_out(copies: Indices, groups: Indices | None, times: Floats | None, share: float, seed: int) -> Split:
    """Leaves at least two rows to train on. With both groups and times, some rows are on neither side."""
    if times is not None and np.isfinite(times).any():
        cut = np.quantile(times[np.isfinite(times)], 1 - share, method="lower")
        moments = np.unique(times)
        train, held = _later(times[copies], groups, (float(min(cut, moments[-2:][0])), np.inf), seed)
        return (train, held) if len(train) > 1 else (np.arange(len(times)), held[:0])
    units = copies if groups is None else groups
    sizes = np.bincount(units)
    drawn = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
    totals = np.cumsum(sizes[drawn])
    taken = min(
        int(np.abs(totals - share * len(units)).argmin()) + 1, int(np.searchsorted(totals, len(units) - 2, "right"))
    )
    is_held = np.isin(units, drawn[: taken if groups is None else min(taken, max(0, len(drawn) - 2))])
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def _later(times: Floats, groups: Indices | None, window: tuple[float, ...], seed: int) -> Split:
    """The rows within a window of time, against those before it."""
    earlier, later = times <= window[0], (window[0] < times) & (times <= window[1])
    if groups is not None and later.any():
        # Holding out a group costs its earlier rows, so the cheapest go first, up to a quarter of those rows.
        present, costs = np.unique(groups[later]), np.bincount(groups[earlier], minlength=groups.max() + 1)
        present = present[np.argsort(costs[present] * np.random.default_rng(seed).uniform(0.5, 1.5, len(present)))]
        taken = max(1, int(np.searchsorted(np.cumsum(costs[present]), earlier.sum() / 4, "right")))
        is_held = np.isin(groups, present[:taken])
        earlier, later = earlier & ~is_held, later & is_held
    return np.flatnonzero(earlier), np.flatnonzero(later)


@dataclass(frozen=True, eq=False)
class FittingOrder:
    """A large closed form takes its rows in this order, and is judged by its model of the first `seen` of them."""

    rows: Indices
    seen: int
    held: Indices
    method: str = ""


def fitting_order(dataset: Dataset, seed: int) -> FittingOrder:
    count, groups, times = len(dataset.y), dataset.groups, dataset.times
    order = np.random.default_rng(seed).permutation(count)
    whole = FittingOrder(order, count, order[:0])
    if count <= MOST_LEFT_OUT_ROWS or (groups is not None and len(np.unique(groups)) < MANY_GROUPS):
        return whole
    share = 1 / 6 if dataset.is_structured else min(1 / 6, MOST_HELD_ROWS / count)
    train, held = hold_out(dataset.copies, groups, times, share, seed)
    if len(train) < count / 2 or not len(held):  # as when one row and its copies are most of the table
        return whole
    is_seen = np.isin(order, train)
    method = _name(dataset, "held back" if times is None else "forward in time")
    some = held[:: 1 + len(held) // (2 * MOST_HELD_ROWS)]
    return FittingOrder(np.concatenate([order[is_seen], order[~is_seen]]), len(train), some, method)


def distinct_sample(dataset: Dataset, most: int, seed: int) -> Indices:
    """Training rows in random order, without copies. Groups come whole, as far as that leaves room for thirty."""
    random = np.random.default_rng(seed)
    rows = random.permutation(len(dataset.y))
    if dataset.groups is not None:
        ranks = random.permutation(dataset.groups.max() + 1)[dataset.groups[rows]]
        rows, ranks = rows[np.argsort(ranks, kind="stable")], np.sort(ranks)
        places = np.arange(len(rows)) - np.searchsorted(ranks, ranks)
        rows = rows[np.argsort(places // max(1, most // 30), kind="stable")]
    rows = rows[: 4 * most]
    distinct = rows[np.sort(np.unique(dataset.copies[rows], return_index=True)[1])]
    return (distinct if len(distinct) >= 3 else rows)[:most]


def sample_to_choose_by(dataset: Dataset, most: int, seed: int) -> Indices:
    """A distinct sample without the odd row that has a wild cell. Its error would decide for all the others."""
    rows = distinct_sample(dataset, most, seed)
    X = dataset.X[rows]
    is_category = np.array([item.kind == "category" for item in dataset.inputs])
    tame = without_wild_cells(X, np.fmin.reduce(X), np.fmax.reduce(X), spared=is_category)
    is_wild = (np.isnan(tame) & ~np.isnan(X)).any(axis=1)
    return rows[~is_wild] if is_wild.sum() <= max(3, len(rows) / 200) else rows


def with_validation(dataset: Dataset, most: int, seed: int) -> Dataset:
    """At most `most` distinct training rows, with a fifth of them as the test rows."""
    rows = distinct_sample(dataset, most, seed)
    groups, times = _structure(dataset, rows)
    train, held = hold_out(np.arange(len(rows)), groups, times, 0.2, seed)
    if len(rows) < 5 or not len(held):
        raise KrrError("Validation needs 5 different training rows or more, in at least 3 groups if they have any.")
    return dataset.divided(rows[train], rows[held])
