"""What lies under the mouse. Places are positions along the axes."""

import numpy as np

from krr_gui.ui.plotting.axes import placed
from krr_gui.ui.plotting.figure import Field, Figure, Points

REACH_PIXELS = 12
Pair = tuple[float, float]


def nearest_point(figure: Figure, place: Pair, pixel: Pair, colour: str | None) -> tuple[Points, int] | None:
    x, y = place
    wide, high = pixel
    best = float(REACH_PIXELS**2)
    found = None
    for layer in figure.layers:
        if not isinstance(layer, Points) or not layer.describe or colour not in (None, layer.colour):
            continue
        across = placed(layer.x, figure.x)
        up = placed(layer.y, figure.y)
        if layer.style == "bar":  # anywhere beside it
            across = np.full(len(up), x)
        near = np.flatnonzero(np.abs(across - x) < REACH_PIXELS * wide)
        across = across[near]
        up = up[near]
        if layer.style == "stem":  # anywhere along it
            up = np.clip(y, np.minimum(up, 0), np.maximum(up, 0))
        gaps = np.nan_to_num(((across - x) / wide) ** 2 + ((up - y) / high) ** 2, nan=np.inf)
        if len(near) and gaps.min() < best:
            best = gaps.min()
            found = (layer, int(near[gaps.argmin()]))
    return found


def cell_at(figure: Figure, place: Pair) -> tuple[Field, int, int] | None:
    for layer in figure.layers:
        if isinstance(layer, Field):
            across = np.abs(placed(layer.x, figure.x) - place[0])
            up = np.abs(placed(layer.y, figure.y) - place[1])
            return layer, int(across.argmin()), int(up.argmin())
    return None


def points_within(figure: Figure, corner: Pair, opposite: Pair) -> list[tuple[Points, list[int]]]:
    (left, right), (bottom, top) = (sorted(ends) for ends in zip(corner, opposite, strict=True))
    found = []
    for layer in figure.layers:
        if isinstance(layer, Points):
            across = placed(layer.x, figure.x)
            up = placed(layer.y, figure.y)
            if len(inside := np.flatnonzero((left < across) & (across < right) & (bottom < up) & (up < top))):
                found.append((layer, inside.tolist()))
    return found
