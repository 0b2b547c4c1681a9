"""A fitted model: everything that a prediction needs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

import numpy as np

from krr_gui.core.kernels.kernel import Kernel
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.numerics.parallel import spans
from krr_gui.core.scaling.preparation import Input, Preparation
from krr_gui.core.scaling.spelling import Spelling
from krr_gui.core.settings import Settings
from krr_gui.core.target import Target
from krr_gui.core.types import Flags, Floats, Indices


@dataclass(frozen=True, eq=False, kw_only=True)
class KernelModel:
    """f(x) = Σ weights[i] k(x, centers[i]) + bias on prepared inputs, which the target decodes into a prediction.

    Rows come coded as `Input` describes.
    """

    settings: Settings  # These would train it again, with nothing left automatic.
    preparation: Preparation
    target: Target
    columns: tuple[str, ...]  # These name the columns of the table that it was trained on.
    spelling: Spelling
    centers: Floats
    weights: Floats
    bias: float
    slopes: Floats | None  # For the linear kernel, f(x) = x · slopes + bias.

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.preparation.inputs

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.inputs)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The identity of each input, which a rename leaves as it is."""
        return self.spelling.keys_of(self.names)

    @cached_property
    def by_influence(self) -> Indices:
        """The inputs, by how much they count in the kernel. With one gamma for all, they stay in their order."""
        factors = self.kernel.scales if self.slopes is None else self.slopes
        if factors is None:
            return np.arange(len(self.inputs))
        influences = factors * self.centers[:: 1 + self.centers.size // 200_000].std(axis=0)
        return np.argsort(-np.bincount(self.preparation.owner, influences**2), kind="stable")

    def some_rows(self, most: int) -> Floats:
        """Return random training rows, or Nystrom centres. They come from the model, so a saved one has them too."""
        count = len(self.centers)
        return self.preparation.rows(
            self.centers[np.random.default_rng(0).choice(count, min(most, count), replace=False)]
        )

    @cached_property
    def is_whole(self) -> Flags:
        """The inputs that only ever hold whole numbers, as far as the centres can tell."""
        X = self.some_rows(int(np.clip(500_000 / self.centers.shape[1], 25, 1000)))
        preparation = self.preparation
        was_filled = np.isnan(X) | np.isclose(X, preparation.fill, rtol=1e-9, atol=0)
        return np.asarray(((X % 1 == 0) | was_filled).all(axis=0) & (preparation.low % 1 == 0))

    @cached_property
    def kernel(self) -> Kernel:
        return self.settings.make_kernel(self.preparation)

    @cached_property
    def missing_numbers(self) -> Floats:
        """The numbers that mean missing, with a column for each input, padded with NaN."""
        codes = [self.spelling.missing_numbers(item.name) if item.kind == "number" else [] for item in self.inputs]
        return np.array(list(zip_longest(*codes, fillvalue=np.nan))).reshape(-1, len(codes))

    @cached_property
    def terms(self) -> tuple[Floats, Floats, Kernel]:
        """The shortest sum that gives f − bias: its centres, its weights, and its kernel."""
        if self.slopes is not None:
            return self.slopes[None], np.ones(1), replace(self.kernel, scales=None)
        # A stopped or very large run leaves some weights at zero.
        if 0 < np.count_nonzero(self.weights) < len(self.weights):
            return self.centers[self.weights != 0], self.weights[self.weights != 0], self.kernel
        return self.centers, self.weights, self.kernel

    def batches(self, X: Floats) -> list[slice]:
        """Divide rows into stretches whose features fit in a few megabytes."""
        return spans(len(X), max(1024, 2_000_000 // self.centers.shape[1]))

    def function(self, rows: int, monitor: Monitor) -> Callable[[Floats], Floats]:
        """Return f as a function of prepared rows. `rows` is about how many it will be given."""
        centers, weights, kernel = self.terms
        basis = kernel.basis(centers, rows)
        return lambda features: basis.combine(features, weights, monitor) + self.bias

    def predict(self, X: Floats, monitor: Monitor = UNWATCHED) -> Floats:
        function = self.function(len(X), monitor)
        out = np.empty(len(X))
        for part in self.batches(X):
            out[part] = self.target.decode(function(self.preparation.apply(X[part])))
        return out

    def response(self, X: Floats, monitor: Monitor = UNWATCHED) -> Floats:
        return self.target.as_response(self.predict(X))

    def distance_scales(self, time: int | None) -> Floats:
        """Return each feature's scale in the distance from the training rows. A time has its own rule, and gets 0."""
        return self.kernel.scaled((self.preparation.owner != time).astype(float))
