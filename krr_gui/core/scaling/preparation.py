"""From a table's values to the features that a kernel sees: fill, pretreat, reshape, shift, scale and one-hot code."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from krr_gui.core.numerics.parallel import spans
from krr_gui.core.scaling.reshaping import anchor_and_knee, reshaped, unreshaped
from krr_gui.core.scaling.spectra import LEAST_CHANNELS, Pretreatment, channels_among
from krr_gui.core.types import Flags, Floats, Indices, KrrError

UNSEEN = -1  # This is the code of a category that no training row had.
WILD = 5  # A cell is wild if it lies this many times the width of the middle 98% beyond it.
LEAST_MARKED_GAPS = 3
LARGEST_VALUE = 1e100  # Its square, summed over a table, must stay finite.


@dataclass(frozen=True)
class Input:
    """One input column. In arrays a date is days since 1970, and a category is its position in `levels`."""

    name: str
    kind: str = "number"  # The other kinds are "date" and "category".
    levels: tuple[str, ...] = ()  # A missing category is "".

    @property
    def width(self) -> int:
        """How many features it becomes."""
        return len(self.levels) or 1


class Preparing(NamedTuple):
    """The settings that decide the features."""

    preprocess: str = "standardize"
    reshape: bool = False
    mark_gaps: bool = False
    spared: tuple[str | int, ...] = ()  # These inputs, given by name or position, are not reshaped.
    derivative: int = 0
    snv: bool = False

    def pretreatment(self, inputs: tuple[Input, ...]) -> Pretreatment | None:
        if not (self.derivative or self.snv):
            return None
        if not (channels := spectrum_channels(inputs)):
            raise KrrError(
                f"No spectrum was found: that takes {LEAST_CHANNELS} inputs whose names differ only in a number.",
                "derivative" if self.derivative else "snv",
            )
        return Pretreatment(tuple(channels), self.derivative, self.snv)


def spectrum_channels(inputs: tuple[Input, ...]) -> list[int]:
    return channels_among({place: item.name for place, item in enumerate(inputs) if item.kind == "number"})


@dataclass(frozen=True, eq=False)
class Preparation:
    """What was learned from the training rows. `shift` and `scale` are per feature, the other arrays per input."""

    inputs: tuple[Input, ...]
    fill: Floats  # A gap takes the mean, or the commonest category.
    low: Floats
    high: Floats
    shift: Floats
    scale: Floats
    constant: Flags  # An input that never varied keeps its training value, since nothing is known of any other.
    anchor: Floats
    knee: Floats  # This is 0 for an input that is not reshaped.
    marked: Flags  # A marked number has a second feature, which is 1 where it is missing.
    pretreatment: Pretreatment | None = None

    @classmethod
    def learn(cls, inputs: tuple[Input, ...], X: Floats, how: Preparing) -> "Preparation":
        if pretreatment := how.pretreatment(inputs):
            return cls._learn_with_spectrum(inputs, X, how._replace(derivative=0, snv=False), pretreatment)
        low = np.nan_to_num(np.fmin.reduce(X, axis=0))
        high = np.nan_to_num(np.fmax.reduce(X, axis=0))
        huge = np.maximum(-low, high) > LARGEST_VALUE
        if huge.any():
            raise KrrError(f"“{inputs[huge.argmax()].name}” holds numbers beyond {LARGEST_VALUE:g}. Rescale it.")
        constant = _are_constant(X, low, high)
        is_category = np.array([item.kind == "category" for item in inputs])
        gaps = np.isnan(X).sum(axis=0) if how.mark_gaps else np.zeros(len(inputs))
        marked = (gaps >= LEAST_MARKED_GAPS) & ~constant
        anchor, knee = np.zeros((2, len(inputs)))
        for column, item in enumerate(inputs if how.reshape else ()):
            if item.kind == "number" and not constant[column] and not {column, item.name} & set(how.spared):
                anchor[column], knee[column] = anchor_and_knee(X[:, column])
        whole, least, most = (_reshaped_columns(each, anchor, knee) for each in (X, low, high))
        X = without_wild_cells(whole, least, most, spared=is_category)
        fill = np.where(constant, low, X.mean(axis=0))
        gappy = np.flatnonzero(np.isnan(fill))
        if len(gappy):
            fill[gappy] = np.nanmean(X[:, gappy], axis=0)
        spread = np.ones(len(inputs))
        if how.preprocess == "standardize":
            squares = np.zeros_like(fill)
            for rows in spans(len(X), 50_000 // len(inputs)):
                squares += np.nansum((X[rows] - fill) ** 2, axis=0)
            spread = np.sqrt(squares / len(X))
        owner = owners(inputs, marked)
        shift = fill[owner]
        scale = np.where(constant | (spread == 0), 1, spread)[owner]
        # Only scaling can flatten an input, so wild cells count here.
        if how.preprocess == "center" and X is not whole:
            shift = np.where(np.isnan(whole), fill, whole).mean(axis=0)[owner]
        # Marks and categories are left unscaled: dividing by its spread would put a rare one far from every other row.
        marks = np.searchsorted(owner, np.flatnonzero(marked)) + 1
        shift[marks] = gaps[marked] / len(X)
        scale[marks] = 1
        for column in np.flatnonzero(is_category).tolist():
            shares = np.bincount(X[:, column].astype(int), minlength=inputs[column].width) / len(X)
            fill[column] = shares.argmax()
            shift[owner == column] = shares
            scale[owner == column] = 1
        fill[knee > 0] = unreshaped(fill[knee > 0], anchor[knee > 0], knee[knee > 0])
        if how.preprocess == "none":
            shift = np.zeros(len(owner))
        return cls(inputs, fill, low, high, shift, scale, constant, anchor, knee, marked)

    @classmethod
    def _learn_with_spectrum(
        cls, inputs: tuple[Input, ...], X: Floats, how: Preparing, pretreatment: Pretreatment
    ) -> "Preparation":
        """Gaps and ranges are those of the raw channels, but the shifts and scales are those of the treated ones."""
        channels = list(pretreatment.channels)
        how = how._replace(spared=(*how.spared, *channels))
        raw = cls.learn(inputs, X, how)
        X = X.copy()
        X[:, channels] = pretreatment.apply(raw.filled(X)[:, channels])
        return replace(
            cls.learn(inputs, X, how),
            fill=raw.fill,
            low=raw.low,
            high=raw.high,
            constant=raw.constant,
            pretreatment=pretreatment,
        )

    @cached_property
    def channels(self) -> list[int]:
        """The inputs that are pretreated as a spectrum."""
        return list(self.pretreatment.channels) if self.pretreatment else []

    @cached_property
    def owner(self) -> Indices:
        """The input that each feature comes from."""
        return owners(self.inputs, self.marked)

    @cached_property
    def is_category(self) -> Flags:
        return np.array([described.kind == "category" for described in self.inputs])

    @cached_property
    def level(self) -> Indices:
        """Each feature's position among the features of its input."""
        return np.arange(len(self.owner)) - np.searchsorted(self.owner, self.owner)

    @cached_property
    def is_value(self) -> Flags:
        """For each feature, whether it is the value of a number or a date, and not a 0 or 1 that we made."""
        return np.asarray(~self.is_category[self.owner] & (self.level == 0))

    @cached_property
    def feature_names(self) -> list[str]:
        names = []
        channels = set(self.channels)
        for place, (item, knee, marked) in enumerate(zip(self.inputs, self.knee, self.marked, strict=True)):
            if item.levels:
                names += [f"{item.name} = {level or '(missing)'}" for level in item.levels]
                continue
            change = " (pretreated)" if place in channels else " (reshaped)" if knee else ""
            names.append(item.name + change)
            if marked:
                names.append(f"{item.name} is missing")
        return names

    def filled(self, X: Floats) -> Floats:
        return np.where(np.isnan(X) | self.constant, self.fill, X)

    def apply(self, X: Floats) -> Floats:
        """Return the features, which are X itself if nothing needs doing."""
        is_indicator = ~self.is_value
        has_gaps = np.isnan(X.sum()) or self.constant.any()
        values = _reshaped_columns(self.filled(X) if has_gaps or self.pretreatment else X, self.anchor, self.knee)
        if values is X and not (is_indicator.any() or self.shift.any() or (self.scale != 1).any()):
            return X
        if self.pretreatment:
            values[:, self.channels] = self.pretreatment.apply(values[:, self.channels])
        if is_indicator.any():
            features = np.take(values, self.owner, axis=1)
            features[:, is_indicator] = features[:, is_indicator] == self.level[is_indicator]
            features[:, is_indicator & self.marked[self.owner]] = np.isnan(X[:, self.marked])
        else:
            features = X.copy() if values is X else values
        features -= self.shift
        features /= self.scale
        return features

    def rows(self, features: Floats) -> Floats:
        """Return the rows that gave these features. A blend of categories becomes the commonest of them."""
        plain = features * self.scale + self.shift
        firsts = np.flatnonzero(self.level == 0)
        X = plain[:, firsts]
        bent = self.knee > 0
        X[:, bent] = unreshaped(X[:, bent], self.anchor[bent], self.knee[bent])
        X = np.where(np.abs(X - X.round()) <= 1e-9 * (self.high - self.low), X.round(), X).clip(self.low, self.high)
        if self.pretreatment:  # The spectra themselves are lost, but these give the same features.
            treated = plain[:, firsts[self.channels]]
            X[:, self.channels] = self.pretreatment.spectra_giving(treated, self.fill[self.channels])
        X[:, self.marked] = np.where(plain[:, firsts[self.marked] + 1] > 0.5, np.nan, X[:, self.marked])
        for column in np.flatnonzero(self.is_category).tolist():
            X[:, column] = plain[:, self.owner == column].argmax(axis=1)
        return X

    def feature_scales(self, scales: tuple[float, ...] | None) -> Floats | None:
        if scales is None:
            return None
        if len(scales) != len(self.inputs):
            raise KrrError(f"There are {len(scales)} scales for {len(self.inputs)} inputs.", "scales")
        return np.array(scales)[self.owner]


def _are_constant(X: Floats, low: Floats, high: Floats) -> Flags:
    """Return which columns are constant but for rounding: that of float64, or a few adjacent values of float32."""
    size = np.maximum(-low, high)
    constant = high - low <= 1e-14 * size
    for column in np.flatnonzero(~constant & (high - low <= 2e-7 * size)).tolist():
        constant[column] = len(np.unique(X[:, column])) <= 3
    return constant


def without_wild_cells(X: Floats, low: Floats, high: Floats, spared: Flags | bool = False) -> Floats:
    """Return X itself, or a copy with NaN for each outlier that would flatten its column for all the other rows."""
    if len(X) < 20:
        return X
    few_rows = np.sort(X[:: len(X) // 20][:20], axis=0)  # A few rows tell which columns are worth sorting.
    suspects = np.flatnonzero(~(high - low <= WILD * (few_rows[-3] - few_rows[2])) & (low < high) & ~np.asarray(spared))
    sample = np.sort(X[:: 1 + len(X) // 5000, suspects], axis=0)
    known = (~np.isnan(sample)).sum(axis=0)
    inset = np.maximum(np.clip(known // 30, 1, 3), known // 100)
    least = sample[inset, np.arange(len(suspects))]
    most = sample[known - 1 - inset, np.arange(len(suspects))]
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
    """Return the variance of each column, without its wild cells."""
    low = features.min(axis=0)
    tame = without_wild_cells(features, low, features.max(axis=0))
    shifted = tame - np.median(features[:9], axis=0)  # The shift makes a constant column exactly zero.
    return np.asarray(shifted.var(axis=0) if tame is features else np.nanvar(shifted, axis=0))


def _reshaped_columns(X: Floats, anchor: Floats, knee: Floats) -> Floats:
    if (bent := knee > 0).any():
        X = X.copy()
        X[..., bent] = reshaped(X[..., bent], anchor[bent], knee[bent])
    return X


def owners(inputs: tuple[Input, ...], marked: Flags) -> Indices:
    """Return the input that each feature comes from."""
    return np.repeat(np.arange(len(inputs)), np.add(marked, [described.width for described in inputs]))
