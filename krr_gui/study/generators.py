"""Small made-up data sets whose true shape is known."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from krr_gui.core.dataset import Dataset
from krr_gui.core.scaling.preparation import Input
from krr_gui.core.target import Target
from krr_gui.core.teaching.bias_variance import World
from krr_gui.core.types import Floats, KrrError

REACH = 3.0  # Inputs lie within ±REACH.
MOST_POINTS = 5000
OTHER_SAMPLES = 20
MOST_POINTS_IN_EACH = 200


@dataclass(frozen=True)
class Shape:
    truth: Callable[[Floats], Floats]
    inputs: int = 1
    outlier_share: float = 0.0


@dataclass(frozen=True)
class TwoClasses:
    """Points along a curve, and the other class along the same curve turned half way round."""

    curve: Callable[[Floats], Floats]  # It maps [0, 1] to points in the complex plane.
    inputs: int = 2


SHAPES: dict[str, Shape | TwoClasses] = {
    "Noisy sine": Shape(lambda X: np.sin(2 * X[:, 0])),
    "Step": Shape(lambda X: np.sign(X[:, 0])),
    "Outliers": Shape(lambda X: np.sin(X[:, 0]), outlier_share=0.1),
    "2-D surface": Shape(lambda X: np.sin(X[:, 0]) * np.cos(X[:, 1]) * 1.5, inputs=2),
    "Moons": TwoClasses(lambda t: 1.7 * np.exp(1j * np.pi * t) - 0.85 - 0.45j),
    "Spirals": TwoClasses(lambda t: (0.4 + 2.3 * t**0.6) * np.exp(2.6j * np.pi * t**0.6)),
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
        """Return rows of inputs and a target. Test rows are a fresh draw from the same truth, with no outliers."""
        shape = SHAPES[self.shape]
        random = np.random.default_rng([self.seed, test])
        count = max(20, self.size // 2) if test else self.size
        if isinstance(shape, TwoClasses):
            labels = np.arange(count) % 2
            points = shape.curve((np.arange(count) + random.random(count)) / count) * (1 - 2 * labels)
            X = np.column_stack([points.real, points.imag]) + self.noise * random.normal(size=(count, 2))
            return np.asarray(np.column_stack([X, labels]).round(4))
        # Latin hypercube sampling leaves no large gaps in a small sample.
        strata = np.column_stack([random.permutation(count) for _ in range(shape.inputs)])
        X = ((strata + random.random(strata.shape)) / count * 2 - 1) * REACH
        y = shape.truth(X) + self.noise * random.normal(size=count)
        if shape.outlier_share and not test:
            outliers = max(1, round(shape.outlier_share * count))
            y[:outliers] += random.choice([-1, 1], outliers) * random.uniform(1.5, 2.2, outliers)
        return np.asarray(np.column_stack([X, y])[np.argsort(X[:, 0])].round(4))


@lru_cache(maxsize=2)
def world_of(recipe: Recipe) -> World:
    """Return other samples from the same recipe, and the truth on a grid, to measure bias and variance."""
    shape = SHAPES[recipe.shape]
    size = min(recipe.size, MOST_POINTS_IN_EACH)
    assert isinstance(shape, Shape)
    inputs = tuple(Input(f"x{place + 1}") for place in range(shape.inputs))
    drawn = (replace(recipe, size=size, seed=recipe.seed + 1000 + turn).draw() for turn in range(OTHER_SAMPLES))
    samples = tuple(
        Dataset(inputs, Target("y"), rows[:, :-1], rows[:, -1], rows[:0, :-1], rows[:0, -1]) for rows in drawn
    )
    steps = np.linspace(-REACH, REACH, 120 if shape.inputs == 1 else 16)
    X = np.column_stack([each.ravel() for each in np.meshgrid(*[steps] * shape.inputs)])
    return World(samples, X, shape.truth(X), recipe.noise**2)
