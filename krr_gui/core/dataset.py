"""Training and test rows, ready for the pipeline."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from krr_gui.core.kernels.neighbours import first_copies
from krr_gui.core.preparation import LARGEST_VALUE, Input, Preparation
from krr_gui.core.spelling import Spelling
from krr_gui.core.types import Floats, Indices, KrrError


@dataclass(frozen=True, eq=False)
class Dataset:
    inputs: tuple[Input, ...]
    target: str
    X: Floats
    y: Floats
    X_test: Floats
    y_test: Floats
    columns: tuple[str, ...] = ()  # of the table it came from, for matching a file that has no header
    spelling: Spelling = field(default_factory=Spelling)
    _prepared: dict[str, tuple[Preparation, Floats]] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if len(self.y) < 2:
            raise KrrError(f"Training needs at least 2 rows with a target; there are {len(self.y)}.")
        if not self.inputs:
            raise KrrError("There are no inputs to learn from. Give at least one column the role of input.")
        if np.abs(self.y).max() > LARGEST_VALUE:
            raise KrrError(f"“{self.target}” holds numbers beyond {LARGEST_VALUE:g}. Rescale it.")

    @cached_property
    def shape(self) -> tuple[int, int]:
        """Training rows, and features after one-hot coding."""
        return len(self.y), sum(item.width for item in self.inputs)

    @cached_property
    def copies(self) -> Indices:
        """For each training row, the first that is identical to it."""
        return first_copies(self.X, self.y)

    @cached_property
    def _rough_variances(self) -> Floats:
        sample = self.X[:: 1 + self.X.size // 200_000]
        learned = Preparation.learn(self.inputs, sample.clip(-LARGEST_VALUE, LARGEST_VALUE), "standardize")
        return np.where(learned.low < learned.high, learned.scale[learned.level == 0] ** 2, 0)

    def rough_variances(self, preprocess: str) -> Floats:
        """About the variance of each prepared input. Quick enough for the GUI thread at any size."""
        return np.ones(len(self.inputs)) if preprocess == "standardize" else self._rough_variances

    def prepared(self, preprocess: str) -> tuple[Preparation, Floats]:
        """The preparation and the training features. Kept, so that every run on this data shares one copy."""
        if preprocess not in self._prepared:
            preparation = Preparation.learn(self.inputs, self.X, preprocess)
            self._prepared[preprocess] = preparation, preparation.apply(self.X)
        return self._prepared[preprocess]

    def divided(self, train: Indices, test: Indices) -> "Dataset":
        """A dataset made of training rows alone."""
        return replace(self, X=self.X[train], y=self.y[train], X_test=self.X[test], y_test=self.y[test])
