"""Training and test rows, ready for the pipeline."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from krr_gui.core.numerics.copies import first_near_copies
from krr_gui.core.scaling.preparation import (
    LARGEST_VALUE,
    Input,
    Preparation,
    Preparing,
    spectrum_channels,
    tame_variances,
)
from krr_gui.core.scaling.spelling import Spelling
from krr_gui.core.schemes import Forward, Scheme, scheme_for
from krr_gui.core.target import Target
from krr_gui.core.types import Floats, Indices, KrrError

MOST_SERIES = 200


@dataclass(frozen=True, eq=False)
class Dataset:
    inputs: tuple[Input, ...]
    target: Target
    X: Floats
    y: Floats
    X_test: Floats
    y_test: Floats
    columns: tuple[str, ...] = ()  # These name the source table's columns, for matching a file that has no header.
    spelling: Spelling = field(default_factory=Spelling)
    groups: Indices | None = None  # Each training row has a group number from 0. A group is held out whole.
    time: int | None = None  # Rows are predicted ahead along this input.
    _prepared: dict[Preparing, tuple[Preparation, Floats]] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if len(self.y) < 2:
            raise KrrError(f"Training needs at least 2 rows with a target; there are {len(self.y)}.")
        if not self.inputs:
            raise KrrError("There are no inputs to learn from. Give at least one column the role of input.")
        if np.abs(self.y).max() > LARGEST_VALUE:
            raise KrrError(f"“{self.target.name}” holds numbers beyond {LARGEST_VALUE:g}. Rescale it.")

    @cached_property
    def shape(self) -> tuple[int, int]:
        """The number of training rows, and of features after one-hot coding."""
        return len(self.y), sum(item.width for item in self.inputs)

    @cached_property
    def copies(self) -> Indices:
        """For each training row, the first that is a copy of it."""
        return copies_among(self.inputs, self.X, self.y, self.groups)

    @cached_property
    def scheme(self) -> Scheme:
        return scheme_for(self.groups, None if self.time is None else self.X[:, self.time])

    @property
    def times(self) -> Floats | None:
        return self.scheme.times if isinstance(self.scheme, Forward) else None

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.inputs)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The identity of each input, which a rename leaves as it is."""
        return self.spelling.keys_of(self.names)

    @cached_property
    def series(self) -> tuple[int, tuple[float, ...]] | None:
        """If several series run side by side, the place of the input that tells them apart, and its values."""
        if self.time is None or len(np.unique(self.X[:, self.time])) > len(self.y) / 2:
            return None
        for place, column in enumerate(self.X.T[:MOST_SERIES]):
            if place == self.time or len(np.unique(column[:: 1 + len(column) // 2000])) > MOST_SERIES:
                continue  # A few rows rule most inputs out, and the window asks for this.
            labels = np.unique(column)
            if len(labels) <= min(MOST_SERIES, len(self.y) / 3) and not np.isnan(labels[-1]):
                pairs = np.unique(column + 1j * self.X[:, self.time])
                if len(pairs) >= 0.97 * len(self.y):
                    return place, tuple(labels.tolist())
        return None

    @cached_property
    def channels(self) -> list[int]:
        """The inputs that are named like the channels of a spectrum."""
        return spectrum_channels(self.inputs)

    def checked_structure(self) -> "Dataset":
        """Return the dataset, or raise an error if its groups or its time leave nothing to validate on."""
        if self.groups is not None and len(np.unique(self.groups)) < 2:
            raise KrrError("All the training rows are of one group, so none can be held out. Choose no group.")
        if self.time is not None and self.times is not None:
            name = self.inputs[self.time].name
            if self.inputs[self.time].levels:
                raise KrrError(f"“{name}” holds text, so it cannot be the time.")
            if len(np.unique(self.times[np.isfinite(self.times)])) < 5:
                raise KrrError(f"“{name}” has fewer than 5 different values in the training rows, too few for a time.")
        return self

    def variances(self, how: Preparing, stretch: Floats | None = None) -> Floats:
        """Return the variance of each prepared input, without wild cells. `stretch` has a factor for each feature."""
        preparation, features = self.prepared(how)
        each = tame_variances(features)
        return np.bincount(preparation.owner, each if stretch is None else each * stretch**2).astype(float)

    @cached_property
    def _rough_variances(self) -> Floats:
        sample = self.X[:: 1 + self.X.size // 200_000]
        learned = Preparation.learn(self.inputs, sample.clip(-LARGEST_VALUE, LARGEST_VALUE), Preparing())
        return np.where(learned.low < learned.high, learned.scale[learned.level == 0] ** 2, 0)

    def rough_variances(self, preprocess: str) -> Floats:
        """Return roughly the variance of each prepared input, quickly enough for the GUI thread at any size."""
        return np.ones(len(self.inputs)) if preprocess == "standardize" else self._rough_variances

    def prepared(self, how: Preparing) -> tuple[Preparation, Floats]:
        """Return the preparation and the training features. They are cached, so that every run shares one copy."""
        if not how.reshape:
            how = how._replace(spared=())
        elif self.time is not None:
            how = how._replace(spared=(*how.spared, self.time))
        if how not in self._prepared:
            preparation = Preparation.learn(self.inputs, self.X, how)
            self._prepared[how] = preparation, preparation.apply(self.X)
        return self._prepared[how]

    def divided(self, train: Indices, test: Indices) -> "Dataset":
        """Return a dataset whose training and test rows both come from these training rows."""
        groups = None if self.groups is None else self.groups[train]
        return replace(self, X=self.X[train], y=self.y[train], X_test=self.X[test], y_test=self.y[test], groups=groups)


def copies_among(inputs: tuple[Input, ...], X: Floats, y: Floats, groups: Indices | None = None) -> Indices:
    """Return, for each row, the first row that is a copy of it. Rows of different groups are never copies."""
    is_category = np.array([item.kind == "category" for item in inputs], bool)
    if groups is not None:
        X = np.column_stack([X, groups])
        is_category = np.append(is_category, True)
    return first_near_copies(X, y, is_category)
