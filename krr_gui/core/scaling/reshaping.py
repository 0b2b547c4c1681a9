"""Pulling in the long tail of a skewed input: asinh((x − anchor) / knee) is straight near the anchor, then a log.

This is the inverse hyperbolic sine transformation (Johnson, 1949).
"""

from typing import Any

import numpy as np

from krr_gui.core.types import Floats

SKEWED = 0.5
MOST_ROWS = 4000


def reshaped(x: Any, anchor: Any, knee: Any) -> Any:
    return np.arcsinh((x - anchor) / knee)


def unreshaped(shaped: Floats, anchor: Floats, knee: Floats) -> Floats:
    return np.asarray(np.sinh(shaped) * knee + anchor)


def _skewness(values: Floats) -> Floats:
    deviations = values - values.mean(axis=0)
    deviations /= np.abs(deviations).max(axis=0)
    squares = deviations * deviations
    return np.asarray((squares * deviations).mean(axis=0) / squares.mean(axis=0) ** 1.5)


def anchor_and_knee(column: Floats) -> tuple[float, float]:
    """Return the anchor and the knee that leave the least skew. The knee is 0 if the column needs no reshaping."""
    values = column[:: 1 + len(column) // MOST_ROWS]
    values = values[~np.isnan(values)]
    skew = float(_skewness(values)) if len(np.unique(values)) >= 4 else 0.0
    if abs(skew) < SKEWED:
        return 0.0, 0.0
    anchor = float(values.min() if skew > 0 else values.max())
    lengths = np.abs(values - anchor)
    knees = np.geomspace(max(np.quantile(lengths[lengths > 0], 0.15), 1e-100 * lengths.max()), lengths.max(), 12)
    return anchor, float(knees[np.abs(_skewness(reshaped(values[:, None], anchor, knees))).argmin()])
