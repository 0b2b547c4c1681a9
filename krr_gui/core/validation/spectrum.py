"""One eigendecomposition of the kernel, which then serves every ridge."""

import numpy as np

from krr_gui.core.kernels.kernel import Kernel
from krr_gui.core.types import Floats


class Spectrum:
    """K = V diag(values) Vᵀ. V may have fewer columns than rows, if K is zero on all that they leave out."""

    def __init__(self, values: Floats, vectors: Floats, largest: float, y: Floats, intercept: bool) -> None:
        self.values, self.vectors, self.largest = values.clip(0), vectors, largest
        self._intercept = intercept
        self._mean = float(y.mean()) if intercept else 0.0
        self._targets, self._ones = (y - self._mean) @ self.vectors, self.vectors.sum(axis=0)

    @classmethod
    def of_kernel(cls, kernel: Floats, y: Floats, intercept: bool) -> "Spectrum":
        largest = float(kernel.diagonal().max())
        values, vectors = np.linalg.eigh(kernel)
        return cls(values, vectors, largest, y, intercept)

    @classmethod
    def of(cls, kernel: Kernel, X: Floats, y: Floats, intercept: bool) -> "Spectrum":
        if (origin := kernel.origin(X, intercept)) is not None:
            X = X - origin
        largest = float(kernel.diagonal(X).max())
        if kernel.has_primal and X.shape[1] < len(X) / 2:
            # With y and 1 among the columns of V, whatever V leaves out matters only to the diagonal of G.
            span, triangle = np.linalg.qr(np.column_stack([kernel.scaled(X), np.ones(len(X)), y]))
            turn, singular, _ = np.linalg.svd(triangle[:, :-2])
            return cls(np.pad(singular**2, (0, 2)), span @ turn, largest, y, intercept)
        return cls.of_kernel(kernel.basis(X).matrix(X), y, intercept)

    def solve(self, ridges: Floats) -> tuple[Floats, Floats]:
        """Weights (ridges × rows) and biases."""
        inverse = 1 / (self.values + ridges[:, None])
        biases = np.zeros(len(ridges))
        if self._intercept:
            biases = (inverse @ (self._ones * self._targets)) / (inverse @ self._ones**2)
        return (inverse * (self._targets - biases[:, None] * self._ones)) @ self.vectors.T, biases + self._mean

    def leave_one_out(self, ridges: Floats) -> Floats:
        """Exact residuals, ridges × rows: w_i / P_ii, where P = G − u uᵀ / Σu, G = (K + ridge I)⁻¹ and u = G 1."""
        inverse = 1 / (self.values + ridges[:, None])
        squares = self.vectors**2
        diagonal = inverse @ squares.T
        if squares.shape[1] < len(squares):
            diagonal += (1 - squares.sum(axis=1)).clip(0) / ridges[:, None]
        if self._intercept:
            u = (inverse * self._ones) @ self.vectors.T
            diagonal -= u**2 / u.sum(axis=1, keepdims=True)
        return np.asarray(self.solve(ridges)[0] / diagonal)

    def best_ridge(self, given: float | None = None) -> tuple[float, Floats]:
        """The ridge with the least leave-one-out error, to two figures, or else the one given; and its residuals."""
        if given is not None:
            return given, self.leave_one_out(np.array([max(given, 1e-12 * self.largest)]))[0]
        ridges = np.array([float(f"{ridge:.2g}") for ridge in (self.largest or 1) * np.logspace(3, -9, 97)])
        residuals = self.leave_one_out(ridges)
        errors = (residuals**2).mean(axis=1)
        best = int(np.argmax(errors <= errors.min() * 1.0005))  # of those that tie, the largest is the safest
        return float(ridges[best]), residuals[best]
