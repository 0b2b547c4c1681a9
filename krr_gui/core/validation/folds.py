"""Which rows are held out from which. The test split, the ridge, Auto-tune, sweeps and intervals all ask here.

Identical rows always stay on one side, since they would give each other's target away.
"""

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.types import Flags, Indices, KrrError

MOST_LEFT_OUT_ROWS = 3000  # up to here, every row can be left out in turn; beyond, some are held back together
MOST_HELD_ROWS = 2000


def held_out(units: Indices, share: float, seed: int) -> Flags:
    """A random share of the rows that leaves at least two. Rows with the same number in `units` go together."""
    sizes = np.bincount(units)
    drawn = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
    totals = np.cumsum(sizes[drawn])
    taken = int(np.abs(totals - share * len(units)).argmin()) + 1
    return np.isin(units, drawn[: min(taken, int(np.searchsorted(totals, len(units) - 2, "right")))])


def fitting_order(dataset: Dataset, seed: int) -> tuple[Indices, int]:
    """The rows shuffled, and how many of them, at the end, are held back from the rest to judge a large fit."""
    count = len(dataset.y)
    order = np.random.default_rng(seed).permutation(count)
    if count <= MOST_LEFT_OUT_ROWS:
        return order, 0
    held = held_out(dataset.copies, min(1 / 6, MOST_HELD_ROWS / count), seed)[order]
    if held.mean() > 0.5:  # one row and its copies are most of the table
        return order, 0
    return np.concatenate([order[~held], order[held]]), int(held.sum())


def distinct_sample(dataset: Dataset, most: int, seed: int) -> Indices:
    """Training rows in random order, without repeats."""
    rows = np.random.default_rng(seed).permutation(len(dataset.y))[: 4 * most]
    distinct = rows[np.sort(np.unique(dataset.copies[rows], return_index=True)[1])]
    return (distinct if len(distinct) >= 3 else rows)[:most]


def k_folds(rows: Indices, count: int) -> list[tuple[Indices, Indices]]:
    """The training and held rows of each fold of a distinct sample."""
    return [(np.setdiff1d(rows, held), held) for held in np.array_split(rows, min(count, len(rows)))]


def with_validation(dataset: Dataset, most: int, seed: int) -> Dataset:
    """At most `most` distinct training rows, with a fifth of them as the test rows."""
    rows = distinct_sample(dataset, most, seed)
    if len(rows) < 5:
        raise KrrError("Validation needs at least 5 training rows.")
    return dataset.divided(rows[len(rows) // 5 :], rows[: len(rows) // 5])
