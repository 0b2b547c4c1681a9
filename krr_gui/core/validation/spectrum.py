"""One eigendecomposition of the kernel, which then serves every ridge (Rifkin and Lippert, 2007).

With K = V diag(λ) Vᵀ, the inverse G = (K + ridge I)⁻¹ is V diag(1 / (λ + ridge)) Vᵀ.
"""

import math

import numpy as np

from krr_gui.core.kernels.kernel import Kernel
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.schemes import Folds
from krr_gui.core.target import Target
from krr_gui.core.types import Floats, Indices

FEW_FOLDS = 8  # This many folds or fewer are quicker to solve one by one than by the formula.


class Spectrum:
    """K = V diag(values) Vᵀ. V may have fewer columns than rows, if K is zero on all that they leave out."""

    def __init__(self, values: Floats, vectors: Floats, largest: float, y: Floats, intercept: bool) -> None:
        self.values = values.clip(0)
        self.vectors = vectors
        self.largest = largest
        self._intercept = intercept
        self._mean = float(y.mean()) if intercept else 0.0
        self._targets = (y - self._mean) @ self.vectors  # This is Vᵀ y.
        self._ones = self.vectors.sum(axis=0)  # This is Vᵀ 1.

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
            rotation, singular, _ = np.linalg.svd(triangle[:, :-2])
            return cls(np.pad(singular**2, (0, 2)), span @ rotation, largest, y, intercept)
        return cls.of_kernel(kernel.basis(X).matrix(X), y, intercept)

    def solve(self, ridges: Floats) -> tuple[Floats, Floats]:
        """Return the weights (ridges × rows) and the biases."""
        inverse = 1 / (self.values + ridges[:, None])
        biases = np.zeros(len(ridges))
        if self._intercept:
            biases = (inverse @ (self._ones * self._targets)) / (inverse @ self._ones**2)
        return (inverse * (self._targets - biases[:, None] * self._ones)) @ self.vectors.T, biases + self._mean

    def predict(self, across: Floats, ridges: Floats) -> Floats:
        """Return predictions (ridges × new rows), given the kernel `across` (new rows × training rows)."""
        # A tiny ridge would magnify the eigenvalues that are only rounding error.
        kept = self.values > 1e-15 * self.values.max()
        weights, biases = self.solve(ridges)
        return np.asarray(weights @ self.vectors[:, kept] @ (across @ self.vectors[:, kept]).T + biases[:, None])

    def left_out(self, ridges: Floats, blocks: list[Indices] | None = None) -> Floats:
        """Return exact residuals (ridges × rows), with each row or block left out in turn. See `exact.py`."""
        inverse = 1 / (self.values + ridges[:, None])
        weights = self.solve(ridges)[0]
        is_thin = self.vectors.shape[1] < len(self.vectors)
        u = (inverse * self._ones) @ self.vectors.T
        shares = u / u.sum(axis=1, keepdims=True) if self._intercept else np.zeros_like(u)
        squares = self.vectors**2
        diagonal = inverse @ squares.T - u * shares
        if is_thin:
            diagonal += (1 - squares.sum(axis=1)).clip(0) / ridges[:, None]
        residuals = weights / diagonal
        for held in (block for block in blocks or () if len(block) > 1):
            vectors = self.vectors[held]
            complement = np.eye(len(held)) - vectors @ vectors.T if is_thin else 0
            for at in spans(len(ridges), 2_000_000 // (len(held) * max(vectors.shape))):
                held_blocks = (vectors * inverse[at, None]) @ vectors.T + complement / ridges[at, None, None]
                held_blocks -= u[at, held, None] * shares[at, None, held]
                residuals[at, held] = np.linalg.solve(held_blocks, weights[at, held, None])[..., 0]
        return np.asarray(residuals)


class RidgeValidation:
    """The held-out residuals of the closed form, for any ridge. They and `y` are in the target's units."""

    def __init__(self, kernel: Kernel, X: Floats, y: Floats, intercept: bool, folds: Folds, target: Target) -> None:
        self._target = target
        self._actual = y[folds.rows]
        y = target.encode(y)
        if (origin := kernel.origin(X, intercept)) is not None:
            X = X - origin
        self._folds = folds
        self._largest = float(kernel.diagonal(X).max())
        self._whole: Spectrum | None = None
        # Each fold has the spectrum of its training rows, and the kernel from its held rows to them.
        self._parts: list[tuple[Spectrum, Floats]] = []
        if folds.trained is None and (len(folds.held) > FEW_FOLDS or len(folds.held) == len(y)):
            self._whole = Spectrum.of(kernel, X, y, intercept)
            return
        for train, held in folds.splits():
            origin = kernel.origin(X[train], intercept)
            moved = X if origin is None else X - origin
            spectrum = Spectrum.of(kernel, moved[train], y[train], intercept)
            self._parts.append((spectrum, kernel.basis(moved[train]).matrix(moved[held])))

    def residuals(self, ridges: Floats) -> Floats:
        """Return the residuals, as ridges × the rows of the folds."""
        if self._whole:
            left_out = self._whole.left_out(ridges, self._folds.held)[:, self._folds.rows]
            return self._target.residuals(self._actual, left_out)
        forecasts = [spectrum.predict(across, ridges) for spectrum, across in self._parts]
        return np.asarray(self._actual - self._target.decode(np.hstack(forecasts)))

    def best_ridge(self, least: float = 0.0, most: float = math.inf) -> tuple[float, Floats]:
        """Return the ridge within these limits that has the least error, to two figures, and its residuals."""
        if least == most:
            return least, self.residuals(np.array([max(least, 1e-12 * self._largest, 1e-300)]))[0]
        ridges = np.array([float(f"{ridge:.2g}") for ridge in (self._largest or 1) * np.logspace(3, -9, 97)])
        ridges = np.unique(ridges.clip(least, most))[::-1]
        residuals = self.residuals(ridges)
        errors = (residuals**2).mean(axis=1)
        if self._folds.trained is not None:  # A forecast can be right by luck, so its neighbours must be good too.
            errors = np.lib.stride_tricks.sliding_window_view(np.pad(errors, 4, "edge"), 9).mean(axis=1)
        best = int(np.argmax(errors <= errors.min() * 1.0005))  # Of those that tie, the largest is the safest.
        return float(ridges[best]), residuals[best]
