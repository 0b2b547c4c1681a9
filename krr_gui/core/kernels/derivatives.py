"""A kernel's matrix, and how it changes with the log of each feature's own gamma."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from krr_gui.core.kernels.basis import Basis
from krr_gui.core.kernels.kernel import Kernel
from krr_gui.core.kernels.measures import DOT, MANHATTAN, OVERLAP
from krr_gui.core.numerics import lapack
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.types import Floats


@dataclass(frozen=True, eq=False)
class Derivatives:
    """Two products with D = ∂K / ∂ log(a feature's gamma). Each has an entry for every feature."""

    times: Callable[[Floats], Floats]  # This returns D w, as rows × features.
    traces: Callable[[Floats], Floats]  # This returns tr(P D), for a symmetric P.


def add_kernel(system: Floats, kernel: Kernel, points: Floats, weight: float | None) -> Derivatives:
    """Add the kernel, whose gamma is 1, to the lower triangle of `system`, and return its derivatives.

    With a weight, they have one more entry at the end, for the log of the weight.
    """
    if kernel.has_primal:
        lapack.add_gram(system, points)
        return Derivatives(lambda w: points * (w @ points), lambda P: np.einsum("ij,ij->j", points, P @ points))
    if kernel.measure is DOT:
        return _of_dot_product(system, kernel, points)
    if kernel.measure is OVERLAP:
        return _additive(system, kernel, points)
    return _stationary(system, kernel, points, weight)


def _strips(count: int) -> list[slice]:
    """Return strips of rows. Comparing each with the rows up to its own end covers the lower triangle."""
    return spans(count, max(100, count // 12))


def _of_dot_product(system: Floats, kernel: Kernel, points: Floats) -> Derivatives:
    s = points @ points.T
    values = kernel.profile(s)
    slope = kernel.profile(s + 1e-20j).imag * 1e20  # A complex step differentiates a polynomial exactly.
    system += values
    return Derivatives(
        times=lambda w: points * (slope @ (w[:, None] * points)),
        traces=lambda P: np.einsum("ij,ij->j", points, (slope * P) @ points),
    )


def _additive(system: Floats, kernel: Kernel, points: Floats) -> Derivatives:
    from krr_gui.core.numerics.compiled import traced_gaps

    columns = np.ascontiguousarray(points.T)
    sizes = np.abs(points)
    basis = kernel.basis(points)
    for rows in _strips(len(points)):
        basis.fill(system[rows, : rows.stop], rows, added=1)

    def times(w: Floats) -> Floats:
        """Return D w. In sorted order, the sum of w · |x − z| needs only running totals."""
        order = np.argsort(columns, axis=1)
        x = np.take_along_axis(columns, order, 1)
        weights = w[order]
        gaps = np.empty_like(columns)
        below = weights.cumsum(axis=1)
        moments = (weights * x).cumsum(axis=1)
        np.put_along_axis(gaps, order, x * (2 * below - below[:, -1:]) - 2 * moments + moments[:, -1:], 1)
        return np.asarray((sizes * w.sum() + w @ sizes - gaps.T) / 2)

    return Derivatives(times, lambda P: P.sum(axis=0) @ sizes - traced_gaps(P, columns) / 2)


def _stationary(system: Floats, kernel: Kernel, points: Floats, weight: float | None) -> Derivatives:
    """Add a stationary kernel. Its slope ∂k / ∂s is a finite difference, so no kernel needs a written derivative."""
    from krr_gui.core.numerics.compiled import exp_in_place, traced_gaps, weighted_gaps

    count = len(points)
    factor = 1.0 if weight is None else weight
    points = points - points.mean(axis=0)
    slope = np.empty((count, count))
    matrix = np.empty((0, 0) if weight is None else (count, count))
    basis = Basis(points, kernel.measure, np.ones(points.shape[1]), by_differences=kernel.is_rough())
    for rows in _strips(count):
        for down, across, s in basis.measures(rows, rows.stop):
            s.clip(1e-30, kernel.farthest, out=s)
            values = kernel.profile(s, exp=exp_in_place)
            step = s * 1e-5
            change = kernel.profile(s + step, exp=exp_in_place)
            change -= values
            change /= step
            slope[rows][down, across] = change
            if weight is not None:
                values *= weight
                matrix[rows][down, across] = values
            system[rows][down, across] += values
        for whole in [slope] if weight is None else [slope, matrix]:
            whole[: rows.start, rows] = whole[rows, : rows.start].T
    columns = np.ascontiguousarray(points.T)
    squares = points**2

    def times(w: Floats) -> Floats:
        if kernel.measure is MANHATTAN:
            each = weighted_gaps(slope * w, columns)
        else:
            sums = slope @ (w[:, None] * np.column_stack([points, squares, np.ones(count)]))
            each = squares * sums[:, -1:] - 2 * points * sums[:, : len(columns)] + sums[:, len(columns) : -1]
        return each if weight is None else np.column_stack([factor * each, matrix @ w])

    def traces(P: Floats) -> Floats:
        """Return tr(P D). This overwrites the slope, so call it only once, and after `times`."""
        weighted = np.multiply(slope, P, out=slope)
        if kernel.measure is MANHATTAN:
            each = traced_gaps(weighted, columns)
        else:
            each = 2 * (weighted.sum(axis=0) @ squares - np.einsum("ij,ij->j", points, weighted @ points))
        return each if weight is None else np.append(factor * each, np.vdot(matrix, P))

    return Derivatives(times, traces)
