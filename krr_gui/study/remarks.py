"""What is worth saying about a dataset: what was filled or coded, and inputs that may give the answer away."""

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.metrics import correlations
from krr_gui.core.scaling.preparation import UNSEEN
from krr_gui.core.types import Floats
from krr_gui.tables.notes import Note
from krr_gui.wording import counted

LEAK_CORRELATION = 0.995
LEAK_SAMPLE_ROWS = 5000


def counts_in(dataset: Dataset) -> tuple[str, ...]:
    categories = [column for column, item in enumerate(dataset.inputs) if item.kind == "category"]
    blank = sum(
        int(np.count_nonzero(X[:, column] == 0))
        for X in (dataset.X, dataset.X_test)
        for column in categories
        if dataset.inputs[column].levels[0] == ""
    )
    missing = int(np.isnan(dataset.X).sum() + np.isnan(dataset.X_test).sum())
    unseen = int((dataset.X_test[:, categories] == UNSEEN).sum())
    varies = np.fmin.reduce(dataset.X) < np.fmax.reduce(dataset.X)
    counts = {
        ("missing number", "filled with the training mean"): missing,
        ("text column", "one-hot coded"): len(categories),
        ("missing text cell", "kept as a category"): blank,
        ("test cell", "with a category that no training row has"): unseen,
        ("constant input", "with nothing to teach"): int((~varies).sum()),
    }
    return tuple(f"{counted(count, noun)} {what}" for (noun, what), count in counts.items() if count)


def suspicions(dataset: Dataset) -> list[Note]:
    """Return warnings of a constant target, or of target leakage."""
    if np.ptp(dataset.y) == 0:
        text = f"“{dataset.target.name}” is {dataset.y[0]:g} in every training row, so there is nothing to learn."
        return [Note("suspicious", text)]
    step = max(1, len(dataset.y) // LEAK_SAMPLE_ROWS)
    X = dataset.X[::step]
    y = dataset.y[::step]
    if len(y) < 10 or X.shape[1] < 2:
        return []
    correlation = correlations(X, y)
    notes = []
    is_time = np.arange(X.shape[1]) == dataset.time  # A trend is no leak.
    can_leak = ~is_time & ((~np.isnan(X)).sum(axis=0) >= 10)
    for column in sorted(np.flatnonzero(can_leak), key=lambda each: -abs(correlation[each]))[:3]:
        if abs(correlation[column]) > LEAK_CORRELATION:
            text = f"all but equals the target (correlation {correlation[column]:.4f})"
        elif _is_monotonic(X[:, column], y):
            text = "may be the target on another scale"
        else:
            continue
        name = dataset.inputs[column].name
        notes.append(Note("suspicious", f"“{name}” {text}. If it would not be known when predicting, ignore it.", name))
    return notes


def _is_monotonic(x: Floats, y: Floats) -> bool:
    """Return whether y only ever rises with x, or only ever falls, as its log or its inverse would."""
    known = ~np.isnan(x)
    x = x[known]
    y = y[known]
    in_order = any((np.diff(each[np.lexsort((each, x))]) >= 0).all() for each in (y, -y))
    return in_order and min(len(np.unique(x)), len(np.unique(y))) >= 20
