"""From a table's values to the features that a kernel sees: fill, shift, scale and one-hot code."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from krr_gui.core.numerics.parallel import spans
from krr_gui.core.types import Flags, Floats, Indices, KrrError

UNSEEN = -1  # the code of a category that no training row had
WILD = 5  # a cell is wild if it lies this many times the width of the middle 98% beyond it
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
    constant: Flags  # an input that never varied keeps its training value, since nothing is known of any other

    @classmethod
    def learn(cls, inputs: tuple[Input, ...], X: Floats, preprocess: str) -> "Preparation":
        low, high = (np.nan_to_num(extreme.reduce(X, axis=0)) for extreme in (np.fmin, np.fmax))
        if (huge := np.maximum(-low, high) > LARGEST_VALUE).any():
            raise KrrError(f"“{inputs[huge.argmax()].name}” holds numbers beyond {LARGEST_VALUE:g}. Rescale it.")
        constant = _are_constant(X, low, high)
        whole, X = X, without_wild_cells(X, low, high, spared=np.array([item.kind == "category" for item in inputs]))
        fill = np.where(constant, low, X.mean(axis=0))
        if len(gappy := np.flatnonzero(np.isnan(fill))):
            fill[gappy] = np.nanmean(X[:, gappy], axis=0)
        spread = np.ones(len(inputs))
        if preprocess == "standardize":
            squares = sum(
                (np.nansum((X[rows] - fill) ** 2, axis=0) for rows in spans(len(X), 50_000 // len(inputs))), 0 * fill
            )
            spread = np.sqrt(squares / len(X))
        owner = _owners(inputs)
        shift, scale = fill[owner], np.where(constant | (spread == 0), 1, spread)[owner]
        if preprocess == "center" and X is not whole:  # only scaling can flatten an input
            shift = np.where(np.isnan(whole), fill, whole).mean(axis=0)[owner]
        for column, described in enumerate(inputs):
            if described.kind == "category":
                shares = np.bincount(X[:, column].astype(int), minlength=len(described.levels)) / len(X)
                # Left unscaled: dividing by its spread would put a rare category far from every other row.
                fill[column], shift[owner == column], scale[owner == column] = shares.argmax(), shares, 1
        return cls(inputs, fill, low, high, shift if preprocess != "none" else np.zeros(len(owner)), scale, constant)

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

    def filled(self, X: Floats) -> Floats:
        return np.where(np.isnan(X) | self.constant, self.fill, X)

    def apply(self, X: Floats) -> Floats:
        """The features, which are X itself if nothing needs doing."""
        coded, has_gaps = self.is_category[self.owner], np.isnan(X.sum()) or self.constant.any()
        if not (has_gaps or coded.any() or self.shift.any() or (self.scale != 1).any()):
            return X
        features = np.take(X, self.owner, axis=1) if coded.any() else X.copy()
        if has_gaps:
            np.copyto(features, self.fill[self.owner], where=np.isnan(features) | self.constant[self.owner])
        if coded.any():
            features[:, coded] = features[:, coded] == self.level[coded]
        features -= self.shift
        features /= self.scale
        return features

    def feature_scales(self, scales: tuple[float, ...] | None) -> Floats | None:
        if scales is None:
            return None
        if len(scales) != len(self.inputs):
            raise KrrError(f"There are {len(scales)} scales for {len(self.inputs)} inputs.", "scales")
        return np.array(scales)[self.owner]


def _are_constant(X: Floats, low: Floats, high: Floats) -> Flags:
    """But for the rounding of float64, or in a few values of float32."""
    size = np.maximum(-low, high)
    constant = high - low <= 1e-14 * size
    for column in np.flatnonzero(~constant & (high - low <= 2e-7 * size)).tolist():
        constant[column] = len(np.unique(X[:, column])) <= 3
    return constant


def without_wild_cells(X: Floats, low: Floats, high: Floats, spared: Flags | bool = False) -> Floats:
    """X itself, or a copy with NaN for each cell that would flatten its column for all the other rows."""
    if len(X) < 20:
        return X
    glance = np.sort(X[:: len(X) // 20][:20], axis=0)  # tells which columns are worth sorting
    suspects = np.flatnonzero(~(high - low <= WILD * (glance[-3] - glance[2])) & (low < high) & ~np.asarray(spared))
    sample = np.sort(X[:: 1 + len(X) // 5000, suspects], axis=0)
    known = (~np.isnan(sample)).sum(axis=0)
    inset = np.maximum(np.clip(known // 30, 1, 3), known // 100)
    least, most = sample[inset, np.arange(len(suspects))], sample[known - 1 - inset, np.arange(len(suspects))]
    width = np.where((known >= 20) & (least < most), WILD * (most - least), np.inf)
    has_wild = (low[suspects] < least - width) | (high[suspects] > most + width)
    if not has_wild.any():
        return X
    tame = X.copy()
    for column, bottom, top in zip(
        suspects[has_wild], (least - width)[has_wild], (most + width)[has_wild], strict=True
    ):
        tame[(X[:, column] < bottom) | (X[:, column] > top), column] = np.nan
    return tame


def tame_variances(features: Floats) -> Floats:
    low = features.min(axis=0)
    tame = without_wild_cells(features, low, features.max(axis=0))
    shifted = tame - np.median(features[:9], axis=0)  # which makes a constant column exactly zero
    return np.asarray(shifted.var(axis=0) if tame is features else np.nanvar(shifted, axis=0))


def _owners(inputs: tuple[Input, ...]) -> Indices:
    return np.repeat(np.arange(len(inputs)), [described.width for described in inputs])
