"""One kernel in a sum. It owns its coordinates, its parameters and its gradient.

A summand is weight · k(u(x), u(z)), where k has a gamma of 1 and u picks some features and stretches each of them.
Auto-tune fits its parameters, which are logs. In order, they are those of its gamma, of any weight, and of what each
input's own gamma is relative to the shared one (automatic relevance determination; Neal, 1996).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from krr_gui.core.kernels.derivatives import Derivatives, add_kernel
from krr_gui.core.kernels.kernel import Kernel
from krr_gui.core.kernels.measures import TANIMOTO
from krr_gui.core.kernels.parts import KINDS, PERIODIC, Part
from krr_gui.core.scaling.preparation import Preparation, tame_variances
from krr_gui.core.types import Flags, Floats, Indices, KrrError


def rounded(value: float) -> float:
    """Round a chosen setting to three figures, so that it can be read and typed exactly."""
    return float(f"{value:.3g}")


def on_circle(x: Any, frequency: float) -> Any:
    """Turn a column into points on a helix, where values a period apart lie side by side."""
    return np.sin(x * frequency + np.array([0, np.pi / 2, 0])) * [1.0, 1.0, 0.0] + x * [0.0, 0.0, 1.0]


@dataclass(frozen=True, eq=False, kw_only=True)
class Summand:
    part: Part | None  # This is None for the model's own kernel, whose weight is 1.
    kernel: Kernel
    weight: float = 1.0
    columns: Indices  # These are places among the features.
    owners: Indices  # Each column comes from this input.
    stretch: Floats  # There is a factor for each coordinate.
    fits_scales: bool = False  # Whether its parameters include an offset for each input.

    @classmethod
    def whole(cls, kernel: Kernel, preparation: Preparation) -> "Summand":
        """Return the model's own kernel as a summand over every feature."""
        features = len(preparation.owner)
        return cls(
            part=None,
            kernel=replace(kernel, gamma=1.0, scales=None),
            columns=np.arange(features),
            owners=preparation.owner,
            stretch=kernel.stretch(features),
        )

    @classmethod
    def of(cls, part: Part, gamma: float, preparation: Preparation) -> "Summand":
        kernel = KINDS[part.kind]
        places = part.places([item.name for item in preparation.inputs])
        scales = np.zeros(len(preparation.inputs))
        scales[places] = part.scales or 1
        columns = np.flatnonzero(np.isin(preparation.owner, places))
        owners = preparation.owner[columns]
        stretch = gamma ** (1 / kernel.measure.degree) * scales[owners]
        plain = cls(part=part, kernel=kernel, weight=part.weight, columns=columns, owners=owners, stretch=stretch)
        return Periodic.wrapping(plain, part, gamma, preparation) if part.kind == PERIODIC else plain

    # Its values

    @property
    def is_separable(self) -> bool:
        """Whether each coordinate is one feature, and the kernel's measure is a sum over them."""
        return self.kernel.measure is not TANIMOTO

    def coordinates(self, rows: Any) -> Any:
        return rows.take(self.columns, axis=-1)

    def embedded(self, rows: Any) -> Any:
        """Return u(x) for prepared rows."""
        return self.coordinates(rows) * self.stretch

    def relevances(self) -> Floats:
        """Return how much each of its columns counts in the distance between two rows."""
        return np.asarray(self.weight * self.stretch**self.kernel.measure.degree)

    def without(self, features: Flags) -> "Summand":
        return replace(self, stretch=self.stretch * ~features[self.columns])

    def over(self, inputs: tuple[int, ...]) -> "Summand":
        """Return it without the columns of any other input."""
        kept = np.isin(self.owners, inputs)
        return replace(self, columns=self.columns[kept], owners=self.owners[kept], stretch=self.stretch[kept])

    # Its source, for the exports

    def helpers(self) -> list[Callable[..., Any]]:
        return self.kernel.helpers()

    def coordinates_source(self) -> str:
        return f"X[:, {self.columns.tolist()}]"

    def source(self, name: str) -> str:
        return (
            f"def {name}(A, B):\n    A, B = ({self.coordinates_source()} * {self.stretch.tolist()} for X in (A, B))\n"
            f"    return {self.weight!r} * {self.kernel.expression()}\n"
        )

    # Its parameters

    @property
    def has_weight(self) -> bool:
        """Whether its weight is a parameter. A kernel that grows in proportion to gamma needs none."""
        return self.part is not None and self.kernel.is_stationary()

    @cached_property
    def _input_of_column(self) -> Indices:
        return np.asarray(np.unique(self.owners, return_inverse=True)[1])

    @property
    def input_count(self) -> int:
        return int(self._input_of_column.max()) + 1

    @property
    def offset_count(self) -> int:
        return self.input_count if self.fits_scales and self.input_count > 1 else 0

    @cached_property
    def design(self) -> Floats:
        """The matrix that takes the parameters to the log gamma of each coordinate."""
        shared = np.zeros((len(self.columns), 2 if self.has_weight else 1))
        shared[:, 0] = 1
        return np.hstack([shared, np.eye(self.input_count, self.offset_count)[self._input_of_column]])

    def typical_parameters(self, X: Floats) -> Floats:
        """Return those that suit the spread of these prepared rows. Auto-tune measures its own from them."""
        variances = np.bincount(self._input_of_column, tame_variances(X.take(self.columns, axis=1))).astype(float)
        parameters = np.zeros(self.design.shape[1])
        parameters[0] = math.log(self.kernel.default_gamma(variances))
        return parameters

    def shared_values(self) -> list[float]:
        """Return what its part says of the parameters that come before the offsets, as values and not logs."""
        assert self.part
        if not self.has_weight:
            return [self.part.weight]
        return [(self.part.scales or (1,))[0] ** 2, self.part.weight]

    def add_to(self, system: Floats, X: Floats, parameters: Floats) -> Derivatives:
        """Add its matrix on the rows X to the lower triangle of `system`, and return its derivatives by parameter."""
        stretch = np.exp(self.design @ parameters / self.kernel.measure.degree)
        weight = math.exp(parameters[1]) if self.has_weight else None
        by_coordinate = add_kernel(system, self.kernel, self.coordinates(X) * stretch, weight)

        def by_parameter(values: Floats) -> Floats:
            found = values[..., : len(self.design)] @ self.design
            if self.has_weight:
                found[..., 1] = values[..., -1]
            return found

        return Derivatives(
            times=lambda w: by_parameter(by_coordinate.times(w)), traces=lambda P: by_parameter(by_coordinate.traces(P))
        )

    def scales_at(self, parameters: Floats, factor: float = 1) -> tuple[float, ...] | None:
        """Return the scale of each input, where its gamma is `factor` times the model's before its offset."""
        if not self.offset_count and factor == 1:
            return None
        offsets = parameters[-self.offset_count :] if self.offset_count else np.zeros(self.input_count)
        return tuple(map(rounded, (factor * np.exp(offsets)) ** (1 / self.kernel.measure.degree)))

    def part_at(self, parameters: Floats, gamma: float) -> Part:
        """Return the part that has these parameters in a model with this gamma."""
        assert self.part
        relative = math.exp(parameters[0]) / gamma
        if not self.has_weight:
            return replace(self.part, weight=rounded(relative), scales=self.scales_at(parameters))
        return replace(self.part, weight=rounded(math.exp(parameters[1])), scales=self.scales_at(parameters, relative))


@dataclass(frozen=True, eq=False, kw_only=True)
class Periodic(Summand):
    """A locally periodic kernel (MacKay, 1998): one input is wound round a helix, whose pitch lets the pattern fade.

    Its parameters are the logs of the gamma across the helix, of its weight, and of the gamma along the helix.
    """

    frequency: float  # This is in radians for each unit of the prepared input.

    @classmethod
    def wrapping(cls, plain: Summand, part: Part, gamma: float, preparation: Preparation) -> "Periodic":
        if (item := preparation.inputs[plain.owners[0]]).levels:
            raise KrrError(f"“{item.name}” holds text, so it has no period.", "parts")
        frequency = 2 * math.pi * float(preparation.scale[plain.columns[0]]) / part.period
        if not frequency < 1e100:
            raise KrrError(f"A period of {part.period:g} is too short to compute with.", "parts")
        radius = plain.stretch[0]
        return cls(
            part=part,
            kernel=plain.kernel,
            weight=part.weight,
            columns=plain.columns[:1],
            owners=plain.owners[:1],
            stretch=np.array([radius, radius, math.sqrt(gamma) * part.fade]),
            frequency=frequency,
        )

    @property
    def is_separable(self) -> bool:
        return False

    def coordinates(self, rows: Any) -> Any:
        return on_circle(super().coordinates(rows), self.frequency)

    def relevances(self) -> Floats:
        return np.zeros(1)

    def helpers(self) -> list[Callable[..., Any]]:
        return [*super().helpers(), on_circle]

    def coordinates_source(self) -> str:
        return f"on_circle({super().coordinates_source()}, {self.frequency!r})"

    @cached_property
    def design(self) -> Floats:
        return np.array([[1.0, 0, 0], [1, 0, 0], [0, 0, 1]])

    def typical_parameters(self, X: Floats) -> Floats:
        return np.roll(super().typical_parameters(X), 2)  # Only the gamma along the helix depends on the rows' spread.

    def shared_values(self) -> list[float]:
        assert self.part
        return [*super().shared_values(), self.part.fade**2]

    def part_at(self, parameters: Floats, gamma: float) -> Part:
        return replace(super().part_at(parameters, gamma), fade=rounded(math.sqrt(math.exp(parameters[2]) / gamma)))
