"""From a table's values to the features that a kernel sees: fill, shift, scale and one-hot code."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from krr_gui.core.numerics.parallel import spans
from krr_gui.core.types import Flags, Floats, Indices, KrrError

UNSEEN = -1  # the code of a category that no training row had
LARGEST_VALUE = 1e100  # its square, summed over a table, must stay finite


@dataclass(frozen=True)
class Input:
    """One input column. In arrays a date is days since 1970, and a category is its position in `levels`."""

    name: str
    kind: str = "number"  # or "date" or "category"
    levels: tuple[str, ...] = ()  # "" stands for a missing category

    @property
    def width(self) -> int:
        """How many features it becomes."""
        return len(self.levels) or 1


@dataclass(frozen=True, eq=False)
class Preparation:
    """What was learned from the training rows. `shift` and `scale` are per feature, the other arrays per input."""

    inputs: tuple[Input, ...]
    fill: Floats  # the mean, or the commonest category
    low: Floats
    high: Floats
    shift: Floats
    scale: Floats

    @classmethod
    def learn(cls, inputs: tuple[Input, ...], X: Floats, preprocess: str) -> "Preparation":
        low, high = (np.nan_to_num(extreme.reduce(X, axis=0)) for extreme in (np.fmin, np.fmax))
        if (huge := np.maximum(-low, high) > LARGEST_VALUE).any():
            raise KrrError(f"“{inputs[huge.argmax()].name}” holds numbers beyond {LARGEST_VALUE:g}. Rescale it.")
        fill = np.where(low < high, X.mean(axis=0), low)  # a constant column keeps its exact value
        if len(gappy := np.flatnonzero(np.isnan(fill))):
            fill[gappy] = np.nanmean(X[:, gappy], axis=0)
        spread = np.ones(len(inputs))
        if preprocess == "standardize":
            squares = sum(
                (np.nansum((X[rows] - fill) ** 2, axis=0) for rows in spans(len(X), 50_000 // len(inputs))), 0 * fill
            )
            spread = np.sqrt(squares / len(X))
        owner = _owners(inputs)
        shift, scale = fill[owner], np.where(spread > 0, spread, 1)[owner]
        for column, described in enumerate(inputs):
            if described.kind == "category":
                shares = np.bincount(X[:, column].astype(int), minlength=len(described.levels)) / len(X)
                # Left unscaled: dividing by its spread would put a rare category far from every other row.
                fill[column], shift[owner == column], scale[owner == column] = shares.argmax(), shares, 1
        return cls(inputs, fill, low, high, shift if preprocess != "none" else np.zeros(len(owner)), scale)

    @cached_property
    def owner(self) -> Indices:
        """The input that each feature comes from."""
        return _owners(self.inputs)

    @cached_property
    def is_category(self) -> Flags:
        return np.array([described.kind == "category" for described in self.inputs])

    @cached_property
    def level(self) -> Indices:
        """Each feature's position among the features of its input."""
        return np.arange(len(self.owner)) - np.searchsorted(self.owner, self.owner)

    @cached_property
    def feature_names(self) -> list[str]:
        return [
            name
            for item in self.inputs
            for name in ([f"{item.name} = {level or '(missing)'}" for level in item.levels] or [item.name])
        ]

    def apply(self, X: Floats) -> Floats:
        """The features, which are X itself if nothing needs doing."""
        coded, has_gaps = self.is_category[self.owner], np.isnan(X.sum())
        if not (has_gaps or coded.any() or self.shift.any() or (self.scale != 1).any()):
            return X
        features = np.take(X, self.owner, axis=1) if coded.any() else X.copy()
        if has_gaps:
            np.copyto(features, self.fill[self.owner], where=np.isnan(features))
        if coded.any():
            features[:, coded] = features[:, coded] == self.level[coded]
        features -= self.shift
        features /= self.scale
        return features

    def variances(self, features: Floats, scales: Floats | None = None) -> Floats:
        """Of each input, from its features and their scales."""
        each = (features - features[0]).var(axis=0)  # the shift makes a constant column exactly zero
        return np.bincount(self.owner, each if scales is None else each * scales**2).astype(float)

    def feature_scales(self, scales: tuple[float, ...] | None) -> Floats | None:
        if scales is None:
            return None
        if len(scales) != len(self.inputs):
            raise KrrError(f"There are {len(scales)} scales for {len(self.inputs)} inputs.", "scales")
        return np.array(scales)[self.owner]


def _owners(inputs: tuple[Input, ...]) -> Indices:
    return np.repeat(np.arange(len(inputs)), [described.width for described in inputs])
