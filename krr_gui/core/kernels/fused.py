"""A kernel's functions through the compiled loop, for large jobs on few features."""

from functools import cached_property
from typing import Any

import numpy as np

from krr_gui.core.kernels.functions import Functions
from krr_gui.core.numerics.fused import ADD, FILL, MIRROR, TIMES, loop_for
from krr_gui.core.types import Floats

CACHE_LINE_BYTES = 64


def _rounded_up(count: int, multiple: int) -> int:
    return (count + multiple - 1) // multiple * multiple


def _odd_multiple_of_16(count: int) -> int:
    """Round a row's length up. Rows that lie a large power of two apart would push each other out of the cache."""
    width = _rounded_up(count, 16)
    return width if width % 32 else width + 16


def _aligned(columns: Floats, real: Any) -> Floats:
    """Return a copy whose rows start on cache lines, so that no vector load straddles two. Padding is never read."""
    height = len(columns)
    width = _odd_multiple_of_16(columns.shape[1])
    room = np.empty(height * width + 16, real)
    start = -room.ctypes.data % CACHE_LINE_BYTES // room.itemsize
    out = room[start : start + height * width].reshape(height, width)
    out[:, : columns.shape[1]] = columns
    return out


class FusedFunctions(Functions):
    is_fused = True

    def __init__(self, centers: Floats, origin: Floats, stretch: Floats, expressions: tuple[str, str]) -> None:
        self.size = len(centers)
        self._origin = origin
        self._stretch = stretch
        self._loop = loop_for(*expressions)
        self._points = self._placed(centers, np.float64)

    def _placed(self, rows: Floats, real: Any) -> Floats:
        """Return the rows in the space where gamma is 1, padded with zeros to a multiple of four features."""
        placed = np.zeros((len(rows), _rounded_up(rows.shape[1], 4)), real)
        placed[:, : rows.shape[1]] = (rows - self._origin) * self._stretch
        return placed

    @cached_property
    def _double(self) -> Floats:
        return _aligned(self._points.T, np.float64)

    @cached_property
    def _single(self) -> Floats:
        return _aligned(self._points.T, np.float32)

    def _operands(self, rows: Floats | slice, real: Any) -> tuple[Floats, Floats]:
        placed = self._points[rows].astype(real) if isinstance(rows, slice) else self._placed(rows, real)
        return placed, self._single if real == np.float32 else self._double

    def fill(self, out: Floats, rows: Floats | slice, added: float | None = None) -> Floats:
        task, factor = (FILL, 1.0) if added is None else (ADD, added)
        whole = out if out.flags.c_contiguous else out.copy()
        self._loop(task, *self._operands(rows, out.dtype), out.shape[1], whole, whole[0], np.empty(0), factor)
        if whole is not out:
            out[:] = whole
        return out

    def _sums(self, task: int, rows: Floats | slice, count: int, weights: Floats, sums: Floats) -> Floats:
        self._loop(task, *self._operands(rows, weights.dtype), count, weights[None], weights, sums, 1.0)
        return sums

    def products(self, rows: Floats | slice, weights: Floats, single: bool = False) -> Floats:
        count = len(self._points[rows] if isinstance(rows, slice) else rows)
        return self._sums(TIMES, rows, len(weights), weights.astype(np.float32 if single else float), np.zeros(count))

    def strip(self, rows: slice, weights: Floats, single: bool) -> Floats:
        weights = weights[: rows.stop].astype(np.float32 if single else float)
        sums = self._sums(MIRROR, rows, rows.start, weights, np.zeros(rows.stop))
        placed, _ = self._operands(rows, weights.dtype)
        square = np.ascontiguousarray(placed.T)
        self._loop(TIMES, placed, square, len(placed), weights[None], weights[rows], sums, 1.0)
        return sums
