"""The named parts that can be added to a model's kernel."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from krr_gui.core.kernels.families import Additive, Linear, Matern
from krr_gui.core.kernels.kernel import Kernel
from krr_gui.core.types import KrrError

SMOOTH = "smooth"
LINEAR = "linear"
ADDITIVE = "additive"
PERIODIC = "periodic"
KINDS: dict[str, Kernel] = {SMOOTH: Matern(), LINEAR: Linear(), ADDITIVE: Additive(), PERIODIC: Matern(nu=0.5)}
MOST_PARTS = 12
_NUMBERS = ("weight", "period", "fade")


@dataclass(frozen=True)
class Part:
    """One more kernel in the sum. It shares the model's gamma."""

    kind: str
    inputs: tuple[str | int, ...] = ()  # These are names, or positions from 0. Empty means all of them.
    weight: float = 1.0  # The model's own kernel has a weight of 1.
    scales: tuple[float, ...] | None = None  # There is one for each of its inputs.
    period: float = 0.0  # This is in the input's own units, which for a date are days.
    fade: float = 0.0  # A periodic pattern changes along its input at this scale. With 0 it repeats exactly.

    def __post_init__(self) -> None:
        inputs = [self.inputs] if isinstance(self.inputs, str | Integral) else self.inputs
        _require(self.kind in list(KINDS), f"A part must be {', '.join(KINDS)}, not {self.kind!r}.")
        _require(all(isinstance(each, str | Integral) for each in inputs), "A part's inputs are names or positions.")
        for name in _NUMBERS:
            object.__setattr__(self, name, _non_negative(name, getattr(self, name)))
        object.__setattr__(self, "inputs", tuple(each if isinstance(each, str) else int(each) for each in inputs))
        if self.scales is not None:
            object.__setattr__(self, "scales", tuple(_non_negative("scales", each) for each in self.scales))
        if self.kind == PERIODIC:
            _require(len(self.inputs) == 1 and self.period > 0, "A periodic part needs one input, and a period.")

    @classmethod
    def of(cls, value: Any) -> "Part":
        """Return a part from itself, its kind, its fields, or words such as ["periodic", "date", "period=7"]."""
        try:
            if isinstance(value, Part):
                return value
            if isinstance(value, Mapping):
                return cls(**value)
            kind, *words = [value] if isinstance(value, str) else value
            numbers = [word for word in words if word.startswith(tuple(f"{name}=" for name in _NUMBERS))]
            given: dict[str, Any] = {name: float(text) for name, text in (word.split("=") for word in numbers)}
            return cls(kind, tuple(word for word in words if word not in numbers), **given)
        except KrrError:
            raise
        except (TypeError, ValueError, AttributeError):
            raise KrrError(f"{value!r} does not describe a part of a kernel.", "parts") from None

    def named_among(self, names: Sequence[str]) -> list[int]:
        """Return the places of the inputs that it names. Unlike `places`, this passes over any that are gone."""
        return [place for place, name in enumerate(names) if {place, name} & set(self.inputs)]

    def places(self, names: Sequence[str]) -> list[int]:
        """Return the places of its inputs among `names`, or raise an error if they do not match."""
        positions: dict[str | int, int] = {key: place for place, name in enumerate(names) for key in (name, place)}
        for each in self.inputs:
            _require(each in positions, f"The {self.kind} part is over {each!r}, which is not an input.")
        places = [positions[each] for each in self.inputs] or list(range(len(names)))
        _require(len(set(places)) == len(places), f"The {self.kind} part names an input twice.")
        fits = self.scales is None or len(self.scales) == len(places)
        _require(fits, f"The {self.kind} part needs a scale for each of its {len(places)} inputs.")
        return places


def checked_parts(values: Any) -> tuple[Part, ...]:
    listed = values if isinstance(values, list | tuple) else [values]
    parts = tuple(Part.of(value) for value in listed if value not in ("none", ["none"]))
    _require(len(parts) <= MOST_PARTS, f"A kernel can have at most {MOST_PARTS} added parts.")
    return parts


def _non_negative(name: str, value: Any) -> float:
    fine = isinstance(value, Real) and 0 <= float(value) < math.inf
    _require(fine, f"A part's {name} must be a number of at least 0, not {value!r}.")
    return float(value)


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise KrrError(problem, "parts")
