"""Small made-up data sets whose true shape is known."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.preparation import Input
from krr_gui.core.teaching.bias_variance import World
from krr_gui.core.types import Floats, KrrError

REACH = 3.0  # inputs lie within ±REACH
MOST_POINTS = 5000
OTHER_SAMPLES, MOST_POINTS_IN_EACH = 20, 200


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

    def __post_init__(self) -> None:
        if self.shape not in SHAPES or self.seed < 0 or not (2 <= self.size <= MOST_POINTS and 0 <= self.noise <= 100):
            raise KrrError(f"Use 2 to {MOST_POINTS:,} points, and noise from 0 to 100.")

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


@lru_cache(maxsize=2)
def world_of(recipe: Recipe) -> World:
    """Other samples from the same recipe."""
    shape, size = SHAPES[recipe.shape], min(recipe.size, MOST_POINTS_IN_EACH)
    inputs = tuple(Input(f"x{place + 1}") for place in range(shape.inputs))
    drawn = (replace(recipe, size=size, seed=recipe.seed + 1000 + turn).draw() for turn in range(OTHER_SAMPLES))
    samples = tuple(Dataset(inputs, "y", rows[:, :-1], rows[:, -1], rows[:0, :-1], rows[:0, -1]) for rows in drawn)
    steps = np.linspace(-REACH, REACH, 120 if shape.inputs == 1 else 16)
    X = np.column_stack([each.ravel() for each in np.meshgrid(*[steps] * shape.inputs)])
    return World(samples, X, shape.truth(X), recipe.noise**2)
