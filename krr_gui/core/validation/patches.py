"""A sample whose rows lie as close together as those of the whole table.

In a thin random sample no row has near neighbours, so the ridge and gamma that suit it are too smooth for the table.
"""

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.types import Floats, Indices
from krr_gui.core.validation import folds

PATCH_ROWS = 25
MOST_SEARCHED_ROWS = 200_000


def dense_sample(dataset: Dataset, features: Floats, scales: Floats | None, most: int, seed: int) -> Indices:
    """Random rows with their nearest neighbours. A smaller table, or one with groups or a time, is sampled as usual."""
    if dataset.is_structured or len(dataset.y) <= 3 * most:
        return folds.sample_to_choose_by(dataset, most, seed)
    rows = folds.sample_to_choose_by(dataset, MOST_SEARCHED_ROWS, seed)
    points = (features[rows] - features[rows[:1000]].mean(axis=0)) * (1 if scales is None else scales)
    norms, is_taken = np.einsum("ij,ij->i", points, points), np.zeros(len(rows), bool)
    for anchor in points[: min(most, len(rows)) // PATCH_ROWS]:
        distances = np.where(is_taken, np.inf, norms - 2 * points @ anchor)
        is_taken[np.argpartition(distances, PATCH_ROWS - 1)[:PATCH_ROWS]] = True
    return rows[is_taken] if is_taken.any() else rows
