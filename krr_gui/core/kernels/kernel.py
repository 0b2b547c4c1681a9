"""What every kernel can do. The solvers, the tuner, the exports and the window ask nothing else of one."""

import inspect
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from krr_gui.core.cost import can_fuse
from krr_gui.core.kernels.basis import Basis
from krr_gui.core.kernels.functions import Functions
from krr_gui.core.kernels.measures import DOT, MANHATTAN, SQUARED, TANIMOTO, Measure
from krr_gui.core.kernels.tracing import Symbol
from krr_gui.core.types import Flags, Floats, KrrError

Formula = tuple[Callable[..., Any], dict[str, float]]  # This is a function of s, and its other arguments.
WORTH_COMPILING = 2e7  # A job with fewer kernel entries should not wait for numba to load.


@dataclass(frozen=True, eq=False)
class Kernel:
    """A formula applied to s, which is gamma times a measure of two prepared rows."""

    title: ClassVar[str]
    notation: ClassVar[str]  # This is k(x, z) as it is shown, with parameters in braces.
    measure: ClassVar[Measure] = SQUARED
    parameters: ClassVar[tuple[str, ...]] = ("gamma",)  # These fields are settings.
    farthest: ClassVar[float] = 300.0  # Capping s here avoids underflow, which is slow.
    has_primal: ClassVar[bool] = False  # If so, it is the dot product of the scaled rows themselves.
    takes_raw_inputs: ClassVar[bool] = False

    gamma: float = 1.0
    scales: Floats | None = None  # There is one factor for each feature.

    def formula(self) -> Formula:
        """Return the formula.

        It may use only arithmetic, `exp` and `np.sqrt`, because the exports copy and trace it.
        """
        raise NotImplementedError

    @classmethod
    def is_stationary(cls) -> bool:
        """Return whether it depends only on the distance between the rows."""
        return cls.measure in (SQUARED, MANHATTAN)

    @classmethod
    def default_gamma(cls, variances: Floats) -> float:
        """Return the gamma that makes s about 1, from the variance of each prepared input."""
        return 1 / (float((variances ** (cls.measure.degree / 2)).sum()) or 1)

    def is_rough(self) -> bool:
        """Return whether the formula magnifies the rounding of an s near zero."""
        return False

    def scaled(self, rows: Floats) -> Floats:
        return rows if self.scales is None else rows * self.scales

    def stretch(self, features: int) -> Floats:
        """Return, for each feature, the factor that stands for gamma and its scale together."""
        return self.scaled(np.full(features, self.gamma ** (1 / self.measure.degree)))

    def length(self) -> float:
        """Return the length scale: about how far apart two scaled rows can be and still be alike."""
        return (2 * self.gamma) ** (-1 / self.measure.degree) if self.is_stationary() else math.inf

    def without(self, features: Flags) -> "Kernel":
        return replace(self, scales=self.scaled(np.where(features, 0.0, 1.0)))

    def profile(self, s: Any, **faster: Any) -> Any:
        """Return the formula's value at s. `faster` may give it another `exp`."""
        function, arguments = self.formula()
        return function(s, **arguments, **faster)

    def basis(self, centers: Floats, rows: int = 0) -> Functions:
        """Return the functions k(·, centre). `rows` is about how many rows they will be given."""
        stretch = self.stretch(centers.shape[1])
        is_large = rows * len(centers) >= WORTH_COMPILING
        # Tanimoto is not a sum over features.
        if is_large and can_fuse(centers.shape[1]) and self.measure is not TANIMOTO:
            from krr_gui.core.kernels.fused import FusedFunctions

            a: Any = Symbol("a")
            s = np.minimum(a, min(self.farthest, 1e30)) if self.is_stationary() else a
            expressions = self.measure.between(a, Symbol("b")).text, self.profile(s).text
            return FusedFunctions(centers, self.measure.origin(centers), stretch, expressions)
        faster = {}
        if is_large and self.is_stationary():
            from krr_gui.core.numerics.compiled import exp_in_place

            faster = {"exp": exp_in_place}

        def values(tile: Floats) -> Any:
            if self.is_stationary():
                tile.clip(0, self.farthest, out=tile)
            with np.errstate(over="ignore"):
                return self.profile(tile, **faster)

        return Basis(centers, self.measure, stretch, values, by_differences=self.is_rough())

    def diagonal(self, rows: Floats) -> Floats:
        """Return k(x, x) for each row, or raise an error if it overflows."""
        with np.errstate(over="ignore"):
            measure = self.measure
            s = np.zeros(len(rows))
            if not self.is_stationary():
                sizes = self.gamma * measure.sizes(self.scaled(rows))
                s = measure.from_base(sizes if (measure.base or measure) is DOT else s, sizes, sizes)
            values = np.asarray(self.profile(s))
        if not values.max() < 1e150:
            raise KrrError(
                "The kernel's values overflow. Lower gamma or the degree, or standardise the inputs.", "gamma"
            )
        return values

    def origin(self, X: Floats, intercept: bool) -> Floats | None:
        """Return a point to measure rows from, if that avoids cancellation and leaves the fit unchanged."""
        return None

    def slopes(self, centers: Floats, weights: Floats) -> Floats | None:
        """Return Σ weights[i] k(x, centers[i]) as one slope for each feature, if it can be written so."""
        return None

    def exported(self, rows: Floats) -> Floats:
        """Return prepared rows as `trace` and `source` take them."""
        return self.scaled(rows)

    def trace(self, points: Any, row: Any) -> Any:
        """Return k between some points and one row, in steps that the ONNX export can record."""
        return self.profile(self.measure.between(points, row) * self.gamma)

    def helpers(self) -> list[Callable[..., Any]]:
        """Return the functions that `expression` calls."""
        return [self.measure.between, self.formula()[0]]

    def expression(self) -> str:
        """Return Python source for the matrix of k between the rows of A and those of B."""
        function, arguments = self.formula()
        passed = "".join(f", {name}={value!r}" for name, value in arguments.items())
        s = f"np.array([{self.measure.between.__name__}(B, row) for row in A])"
        return f"{function.__name__}({s if self.gamma == 1 else f'{self.gamma!r} * {s}'}{passed})"

    def source(self) -> str:
        """Return Python source that defines kernel(A, B)."""
        return "\n\n".join([*map(plain_source, self.helpers()), f"def kernel(A, B):\n    return {self.expression()}\n"])


def plain_source(function: Callable[..., Any]) -> str:
    """Return a function's source without its type annotations."""
    return re.sub(
        r": (Any|float|int|bool|list\[float])(?=[,)])| -> Any", "", inspect.getsource(function).replace(": Any = ", "=")
    )
