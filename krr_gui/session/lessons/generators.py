"""Small made-up data sets whose true shape is known."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from krr_gui.core.types import Floats

REACH = 3.0  # inputs lie within ±REACH


@dataclass(frozen=True)
class Shape:
    truth: Callable[[Floats], Floats]
    inputs: int = 1
    outlier_share: float = 0.0


SHAPES = {
    "Noisy sine": Shape(lambda X: np.sin(2 * X[:, 0])),
    "Step": Shape(lambda X: np.sign(X[:, 0])),
    "Outliers": Shape(lambda X: np.sin(X[:, 0]), outlier_share=0.1),
    "2-D surface": Shape(lambda X: np.sin(X[:, 0]) * np.cos(X[:, 1]) * 1.5, inputs=2),
}


@dataclass(frozen=True)
class Recipe:
    shape: str = "Noisy sine"
    size: int = 30
    noise: float = 0.25
    seed: int = 0

    def draw(self, test: bool = False) -> Floats:
        """Rows of inputs and a target. Test rows are a fresh draw from the same truth, with no outliers."""
        shape, random = SHAPES[self.shape], np.random.default_rng([self.seed, test])
        count = max(20, self.size // 2) if test else self.size
        # One value from each stretch of every input, so that a small sample has no large gaps
        strata = np.column_stack([random.permutation(count) for _ in range(shape.inputs)])
        X = ((strata + random.random(strata.shape)) / count * 2 - 1) * REACH
        y = shape.truth(X) + self.noise * random.normal(size=count)
        if shape.outlier_share and not test:
            wild = max(1, round(shape.outlier_share * count))
            y[:wild] += random.choice([-1, 1], wild) * random.uniform(1.5, 2.2, wild)
        return np.asarray(np.column_stack([X, y])[np.argsort(X[:, 0])].round(4))
