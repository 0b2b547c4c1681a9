"""Validation schemes: which rows are held out from which.

The test split, the automatic settings, Auto-tune, sweeps and intervals all ask a dataset's scheme, so that every error
answers the same question: that of a new row, a new group, or a later time (Roberts and others, 2017).
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np

from krr_gui.core.types import Floats, Indices, KrrError

FORECAST_ORIGINS = np.linspace(0.45, 0.94, 8)  # These are shares of the distinct times.
FORECAST_HORIZON = 0.2  # Each forecast covers this share of them.
STRETCHES_OF_TIME = 6  # Forecast errors within one such stretch are taken to move together.
LEAVE_ONE_OUT = "leave-one-out"

RowSplit = tuple[Indices, Indices]  # These are the rows that are trained on, and those that are held out.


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

    def splits(self) -> list[RowSplit]:
        if self.trained is None:
            return [(np.setdiff1d(self.rows, held), held) for held in self.held]
        return list(zip(self.trained, self.held, strict=True))


@dataclass(frozen=True, eq=False)
class Scheme:
    """Independent rows: any row may be held out from any other, as long as its copies go with it.

    Where a method takes `copies`, that holds for each row the first row that is a copy of it.
    """

    is_independent: ClassVar[bool] = True
    leave_out_method: ClassVar[str] = LEAVE_ONE_OUT
    hold_out_method: ClassVar[str] = "held back"
    least_units_left: ClassVar[int] = 0  # Holding out leaves this many units, and in any case two rows.

    def of_rows(self, rows: Indices) -> "Scheme":
        """Return the scheme of a table that has only these rows."""
        return self

    def units(self, copies: Indices) -> Indices:
        """Label the rows so that those which must stay on one side of a split share a label."""
        return copies

    def named(self, method: str) -> str:
        return method

    def folds(self, rows: Indices, count: int | None = None, seed: int = 0) -> Folds:
        """Divide rows that are no copies of each other into `count` folds, or else into as many as there can be."""
        _, labels = np.unique(self.of_rows(rows).units(np.arange(len(rows))), return_inverse=True)
        method = self.leave_out_method
        if count and count <= labels.max():
            labels = np.random.default_rng(seed).permutation(labels.max() + 1)[labels] % count
            method = self.named(f"{count}-fold")
        return Folds(method, np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1]))

    def hold_out(self, copies: Indices, share: float, seed: int) -> RowSplit:
        """Hold out about this share of all the rows, in whole units."""
        units = self.units(copies)
        sizes = np.bincount(units)
        drawn = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
        totals = np.cumsum(sizes[drawn])
        nearest_to_share = int(np.abs(totals - share * len(units)).argmin()) + 1
        leaving_two_rows = int(np.searchsorted(totals, len(units) - 2, "right"))
        count = min(nearest_to_share, leaving_two_rows, max(0, len(drawn) - self.least_units_left))
        is_held = np.isin(units, drawn[:count])
        return np.flatnonzero(~is_held), np.flatnonzero(is_held)

    def sampling_order(self, count: int, sample_size: int, random: np.random.Generator) -> Indices:
        """Order the `count` rows so that the first `sample_size` of them are a fair sample."""
        return random.permutation(count)

    def clusters(self, copies: Indices, rows: Indices) -> Indices:
        """Label these held-out rows so that those whose residuals tend to move together share a label."""
        return np.asarray(self.units(copies)[rows])

    def distances_ahead(self, splits: list[RowSplit]) -> Floats | None:
        """Return how far in time each held-out row lay past the rows that predicted it, if there is a time."""
        return None


@dataclass(frozen=True, eq=False)
class Grouped(Scheme):
    """Rows of one group, such as a subject or a batch, stay together. Errors are those for a new group."""

    is_independent = False
    leave_out_method = "leave-one-group-out"
    least_units_left = 2

    groups: Indices  # Each row has a number from 0.

    def of_rows(self, rows: Indices) -> "Grouped":
        return Grouped(self.groups[rows])

    def units(self, copies: Indices) -> Indices:
        return self.groups

    def named(self, method: str) -> str:
        return f"{method}, by group"

    def sampling_order(self, count: int, sample_size: int, random: np.random.Generator) -> Indices:
        """Groups come whole, as far as that leaves room for thirty of them in the sample."""
        rows = random.permutation(count)
        ranks = random.permutation(self.groups.max() + 1)[self.groups[rows]]
        rows = rows[np.argsort(ranks, kind="stable")]
        ranks = np.sort(ranks)
        places_in_group = np.arange(count) - np.searchsorted(ranks, ranks)
        return rows[np.argsort(places_in_group // max(1, sample_size // 30), kind="stable")]


@dataclass(frozen=True, eq=False)
class Forward(Scheme):
    """Rows are predicted only from earlier ones, which is evaluation on a rolling origin (Tashman, 2000).

    `within` says whether there are groups too. The held-out rows then belong to groups that are not learned from.
    """

    is_independent = False
    hold_out_method = "forward in time"

    times: Floats  # A row with no time has −∞, and so counts as earlier than all the others.
    within: Scheme

    def of_rows(self, rows: Indices) -> "Forward":
        return Forward(self.times[rows], self.within.of_rows(rows))

    def units(self, copies: Indices) -> Indices:
        return self.within.units(copies)

    def named(self, method: str) -> str:
        return self.within.named(method)

    def folds(self, rows: Indices, count: int | None = None, seed: int = 0) -> Folds:
        sample = self.of_rows(rows)
        moments = np.unique(sample.times)
        if count:
            shares = np.array(list(pairwise(np.linspace(0, 1, count + 2)[1:])))
        else:
            shares = FORECAST_ORIGINS[:, None] + [0, FORECAST_HORIZON]
        places = (shares * len(moments) - 1 + 1e-9).astype(int).clip(0, len(moments) - 1)
        windows = sorted(set(map(tuple, moments[places])))
        splits = [sample._window(start, end, seed + turn) for turn, (start, end) in enumerate(windows)]
        splits = [(train, held) for train, held in splits if len(train) > 1 and len(held)]
        if not splits:
            raise KrrError("There are too few different times to predict later rows from earlier ones.", "data")
        return Folds(self.named(self.hold_out_method), [held for _, held in splits], [train for train, _ in splits])

    def hold_out(self, copies: Indices, share: float, seed: int) -> RowSplit:
        """Hold out the latest rows. With groups too, some rows are on neither side."""
        known = self.times[np.isfinite(self.times)]
        if not len(known):
            return self.within.hold_out(copies, share, seed)
        second_last = np.unique(self.times)[-2:][0]
        origin = float(min(np.quantile(known, 1 - share, method="lower"), second_last))
        train, held = Forward(self.times[copies], self.within)._window(origin, np.inf, seed)
        return (train, held) if len(train) > 1 else (np.arange(len(copies)), held[:0])

    def _window(self, start: float, end: float, seed: int) -> RowSplit:
        """Return the rows up to `start`, and those after it up to `end`."""
        earlier = self.times <= start
        later = ~earlier & (self.times <= end)
        if isinstance(self.within, Grouped) and later.any():
            # Holding out a group costs its earlier rows, so the cheapest go first, up to a quarter of those rows.
            groups = self.within.groups
            costs = np.bincount(groups[earlier], minlength=groups.max() + 1)
            present = np.unique(groups[later])
            present = present[np.argsort(costs[present] * np.random.default_rng(seed).uniform(0.5, 1.5, len(present)))]
            count = max(1, int(np.searchsorted(np.cumsum(costs[present]), earlier.sum() / 4, "right")))
            is_held = np.isin(groups, present[:count])
            earlier &= ~is_held
            later &= is_held
        return np.flatnonzero(earlier), np.flatnonzero(later)

    def sampling_order(self, count: int, sample_size: int, random: np.random.Generator) -> Indices:
        return self.within.sampling_order(count, sample_size, random)

    def clusters(self, copies: Indices, rows: Indices) -> Indices:
        edges = np.quantile(self.times[rows], np.linspace(0, 1, STRETCHES_OF_TIME + 1)[1:-1])
        return np.searchsorted(edges, self.times[rows])

    def distances_ahead(self, splits: list[RowSplit]) -> Floats:
        distances = np.concatenate([self.times[held] - self.times[train].max() for train, held in splits])
        return np.asarray(np.nan_to_num(distances, posinf=0))


def scheme_for(groups: Indices | None, times: Floats | None) -> Scheme:
    """Each argument has an entry for every row, or is None. A missing time is NaN."""
    within = Scheme() if groups is None else Grouped(groups)
    return within if times is None else Forward(np.nan_to_num(times, nan=-np.inf), within)
