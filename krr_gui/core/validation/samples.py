"""Samples of the training rows, for choices and checks that would take too long on all of them."""

from dataclasses import dataclass

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.scaling.preparation import without_wild_cells
from krr_gui.core.types import Floats, Indices, KrrError

MOST_LEFT_OUT_ROWS = 3000  # Up to here, every row can be left out in turn. Beyond, some are held back together.
MOST_HELD_ROWS = 2000
MANY_GROUPS = 60  # With fewer, one held-back share of them says too little.
PATCH_ROWS = 25
MOST_SEARCHED_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class FittingOrder:
    """A large closed form takes its rows in this order. Its model of the first `seen` is validated on `held`."""

    rows: Indices
    seen: int
    held: Indices
    method: str = ""


def fitting_order(dataset: Dataset, seed: int) -> FittingOrder:
    count = len(dataset.y)
    scheme = dataset.scheme
    order = np.random.default_rng(seed).permutation(count)
    nothing_held = FittingOrder(order, count, order[:0])
    has_few_groups = dataset.groups is not None and len(np.unique(dataset.groups)) < MANY_GROUPS
    if count <= MOST_LEFT_OUT_ROWS or has_few_groups:
        return nothing_held
    share = min(1 / 6, MOST_HELD_ROWS / count) if scheme.is_independent else 1 / 6
    train, held = scheme.hold_out(dataset.copies, share, seed)
    if len(train) < count / 2 or not len(held):  # This happens when one row and its copies are most of the table.
        return nothing_held
    is_seen = np.isin(order, train)
    return FittingOrder(
        rows=np.concatenate([order[is_seen], order[~is_seen]]),
        seen=len(train),
        held=held[:: 1 + len(held) // (2 * MOST_HELD_ROWS)],
        method=scheme.named(scheme.hold_out_method),
    )


def distinct_sample(dataset: Dataset, most: int, seed: int) -> Indices:
    """Return up to `most` training rows in random order, none of which is a copy of another."""
    rows = dataset.scheme.sampling_order(len(dataset.y), most, np.random.default_rng(seed))[: 4 * most]
    _, firsts = np.unique(dataset.copies[rows], return_index=True)
    distinct = rows[np.sort(firsts)]
    return (distinct if len(distinct) >= 3 else rows)[:most]


def sample_to_choose_by(dataset: Dataset, most: int, seed: int) -> Indices:
    """Return a distinct sample without the odd row that has a wild cell, whose error would decide for all the rest."""
    rows = distinct_sample(dataset, most, seed)
    X = dataset.X[rows]
    is_category = np.array([item.kind == "category" for item in dataset.inputs])
    tame = without_wild_cells(X, np.fmin.reduce(X), np.fmax.reduce(X), spared=is_category)
    is_wild = (np.isnan(tame) & ~np.isnan(X)).any(axis=1)
    return rows[~is_wild] if is_wild.sum() <= max(3, len(rows) / 200) else rows


def dense_sample(dataset: Dataset, features: Floats, scales: Floats | None, most: int, seed: int) -> Indices:
    """Return random rows with their nearest neighbours, so that they lie as close together as those of the table.

    In a thin random sample no row has near neighbours, so the settings that suit it are too smooth for the table.
    They come a patch at a time. A smaller table, or one with groups or a time, is sampled as usual.
    """
    if not dataset.scheme.is_independent or len(dataset.y) <= 3 * most:
        return sample_to_choose_by(dataset, most, seed)
    rows = sample_to_choose_by(dataset, MOST_SEARCHED_ROWS, seed)
    points = (features[rows] - features[rows[:1000]].mean(axis=0)) * (1 if scales is None else scales)
    norms = np.einsum("ij,ij->i", points, points)
    is_taken = np.zeros(len(rows), bool)
    patches = []
    for anchor in points[: min(most, len(rows)) // PATCH_ROWS]:
        distances = np.where(is_taken, np.inf, norms - 2 * points @ anchor)
        patches.append(np.argpartition(distances, PATCH_ROWS - 1)[:PATCH_ROWS])
        is_taken[patches[-1]] = True
    return rows[np.concatenate(patches)] if patches else rows


def with_validation(dataset: Dataset, most: int, seed: int) -> Dataset:
    """Return a dataset of at most `most` distinct training rows, with a fifth of them as its test rows."""
    rows = distinct_sample(dataset, most, seed)
    train, held = dataset.scheme.of_rows(rows).hold_out(np.arange(len(rows)), 0.2, seed)
    if len(rows) < 5 or not len(held):
        raise KrrError("Validation needs 5 different training rows or more, in at least 3 groups if they have any.")
    return dataset.divided(rows[train], rows[held])
