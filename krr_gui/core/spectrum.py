"""One eigendecomposition of the kernel, which then serves every ridge."""

import numpy as np

from krr_gui.core.basis import Basis
from krr_gui.core.settings import Settings
from krr_gui.core.solvers.problem import largest_diagonal
from krr_gui.core.types import Floats


class Spectrum:
    def __init__(self, kernel: Floats, y: Floats, intercept: bool) -> None:
        self.largest = largest_diagonal(kernel.diagonal())
        values, self.vectors = np.linalg.eigh(kernel)
        self.values = values.clip(0)
        self._intercept = intercept
        self._mean = float(y.mean()) * intercept
        self._targets, self._ones = (y - self._mean) @ self.vectors, self.vectors.sum(axis=0)

    @classmethod
    def of(cls, settings: Settings, X: Floats, y: Floats, scales: Floats | None) -> "Spectrum":
        if settings.kernel == "linear" and settings.intercept:
            X = X - X.mean(axis=0)
        return cls(Basis(settings, X, scales).matrix(X), y, settings.intercept)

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
        diagonal = inverse @ (self.vectors**2).T
        if self._intercept:
            u = (inverse * self._ones) @ self.vectors.T
            diagonal -= u**2 / u.sum(axis=1, keepdims=True)
        return np.asarray(self.solve(ridges)[0] / diagonal)

    def best_ridge(self) -> tuple[float, Floats]:
        """The ridge with the least leave-one-out error, to two figures, and its residuals."""
        ridges = np.array([float(f"{ridge:.2g}") for ridge in (self.largest or 1) * np.logspace(3, -9, 97)])
        residuals = self.leave_one_out(ridges)
        errors = (residuals**2).mean(axis=1)
        best = int(np.argmax(errors <= errors.min() * 1.0005))  # of those that tie, the largest is the safest
        return float(ridges[best]), residuals[best]
