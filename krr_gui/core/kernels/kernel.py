"""What every kernel can do. The solvers, the tuner, the exports and the window ask nothing else of one."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from krr_gui.core.kernels.basis import Basis
from krr_gui.core.kernels.measures import DOT, MANHATTAN, SQUARED, Measure
from krr_gui.core.types import Floats, Indices, KrrError

Formula = tuple[Callable[..., Any], dict[str, float]]  # a function of s, and its other arguments
WORTH_COMPILED_EXP = 2e7  # kernel entries; smaller jobs should not wait for numba to load


@dataclass(frozen=True, eq=False)
class Kernel:
    """A formula applied to s, which is gamma times a measure of two prepared rows."""

    title: ClassVar[str]
    notation: ClassVar[str]  # k(x, z) for people, with parameters in braces
    measure: ClassVar[Measure] = SQUARED
    parameters: ClassVar[tuple[str, ...]] = ("gamma",)  # the fields that are settings
    farthest: ClassVar[float] = 300.0  # s is capped here, where the values would begin to underflow, which is slow
    tuned: ClassVar[bool] = True  # whether Auto-tune tries it unasked
    has_primal: ClassVar[bool] = False  # whether it is the dot product of the scaled rows themselves

    gamma: float = 1.0
    scales: Floats | None = None  # one factor for each feature

    def formula(self) -> Formula:
        """It may use only arithmetic, `exp` and `np.sqrt`, because the exports copy and trace it."""
        raise NotImplementedError

    @classmethod
    def is_stationary(cls) -> bool:
        """Whether it depends only on the distance between the rows."""
        return cls.measure is not DOT

    @classmethod
    def default_gamma(cls, variances: Floats) -> float:
        """The gamma that makes s about 1, from the variance of each prepared input."""
        return 1 / (float((variances ** (cls.measure.degree / 2)).sum()) or 1)

    def is_rough(self) -> bool:
        """Whether the formula magnifies the rounding of an s near zero."""
        return False

    def scaled(self, rows: Floats) -> Floats:
        return rows if self.scales is None else rows * self.scales

    def profile(self, s: Any, **faster: Any) -> Any:
        function, arguments = self.formula()
        return function(s, **arguments, **faster)

    def basis(self, centers: Floats, rows: int = 0, order: Indices | None = None) -> Basis:
        """The functions k(·, centre), to be asked about some `rows`."""
        faster = {}
        if self.is_stationary() and rows * len(centers) >= WORTH_COMPILED_EXP:
            from krr_gui.core.numerics.compiled import exp_in_place

            faster = {"exp": exp_in_place}

        def values(tile: Floats) -> Any:
            if self.is_stationary():
                tile.clip(0, self.farthest, out=tile)
            with np.errstate(over="ignore"):
                return self.profile(tile, **faster)

        stretch = self.scaled(np.full(centers.shape[1], self.gamma ** (1 / self.measure.degree)))
        return Basis(centers, self.measure, stretch, values, order=order, by_differences=self.is_rough())

    def diagonal(self, rows: Floats) -> Floats:
        """k(x, x) for each row."""
        with np.errstate(over="ignore"):
            s = np.zeros(len(rows)) if self.is_stationary() else self.gamma * (self.scaled(rows) ** 2).sum(axis=1)
            values = np.asarray(self.profile(s))
        if not values.max() < 1e150:
            raise KrrError(
                "The kernel's values overflow. Lower gamma or the degree, or standardise the inputs.", "gamma"
            )
        return values

    def gradient(self, X: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        """K, and a function from W to out[i, f] = Σ_k W[i, k] · ∂K[i, k] / ∂ log(feature f's own gamma).

        For stationary kernels. The slope is a finite difference, so that a kernel needs no derivative written for it.
        """
        basis = self.basis(X)
        matrix, slope, points = np.empty((len(X), len(X))), np.empty((len(X), len(X))), basis.place(X)
        for down, across, s in basis.measures(X):
            s.clip(1e-30, self.farthest, out=s)
            matrix[down, across] = values = self.profile(s)
            slope[down, across] = (self.profile(s * (1 + 1e-5)) - values) / (s * 1e-5)

        def contract(weights: Floats) -> Floats:
            weighted = slope * weights
            if self.measure is MANHATTAN:
                from krr_gui.core.numerics.compiled import weighted_gaps

                return weighted_gaps(weighted, np.ascontiguousarray(points.T))
            squares, totals = points**2, weighted.sum(axis=1, keepdims=True)
            return np.asarray(squares * totals - 2 * points * (weighted @ points) + weighted @ squares)

        return matrix, contract

    def origin(self, X: Floats, intercept: bool) -> Floats | None:
        """A point that the rows may be measured from, without changing the fit, so that large offsets do not cancel."""
        return None

    def slopes(self, centers: Floats, weights: Floats) -> Floats | None:
        """The same sum as one weight for each feature, if it can be written so."""
        return None

    def trace(self, points: Any, row: Any) -> Any:
        """k between scaled points and one scaled row, in steps that the ONNX export can record."""
        return self.profile(self.measure.between(points, row) * self.gamma)

    def source(self) -> str:
        """Python that defines kernel(A, B), the matrix of k between the scaled rows of A and those of B."""
        (function, arguments), measure = self.formula(), self.measure.between
        helpers = "\n\n".join(map(inspect.getsource, (measure, function)))
        helpers = helpers.replace(": Any = ", "=").replace(": Any", "").replace(" -> Any", "")
        passed = "".join(f", {name}={value!r}" for name, value in arguments.items())
        s = f"{self.gamma!r} * np.array([{measure.__name__}(B, row) for row in A])"
        return f"{helpers}\n\ndef kernel(A, B):\n    return {function.__name__}({s}{passed})\n"
