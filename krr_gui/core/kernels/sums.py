"""A sum of kernels, each over features of its own, is a kernel."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from krr_gui.core.kernels.functions import Functions
from krr_gui.core.kernels.kernel import Kernel, plain_source
from krr_gui.core.kernels.parts import KINDS, PERIODIC, Part
from krr_gui.core.scaling.preparation import Preparation
from krr_gui.core.types import Flags, Floats, Indices, KrrError


def on_circle(x: Any, frequency: float, radius: float, fade: float) -> Any:
    """A column as points on a helix, where values a period apart lie side by side."""
    return np.sin(x * frequency + np.array([0, np.pi / 2, 0])) * [radius, radius, 0.0] + x * [0.0, 0.0, fade]


@dataclass(frozen=True, eq=False)
class Term:
    """`kernel` has a gamma of 1 and no scales, because `stretch` holds them."""

    kernel: Kernel
    weight: float
    columns: Indices  # among the features
    stretch: Floats  # for each of them; for a periodic term, its radius and its fade
    frequency: float = 0.0  # radians for each unit of the prepared input

    @classmethod
    def whole(cls, kernel: Kernel, features: int) -> "Term":
        return cls(replace(kernel, gamma=1.0, scales=None), 1.0, np.arange(features), kernel.stretch(features))

    @classmethod
    def of(cls, part: Part, gamma: float, preparation: Preparation) -> "Term":
        kernel, inputs = KINDS[part.kind], preparation.inputs
        places, by_input = part.places([item.name for item in inputs]), np.zeros(len(inputs))
        by_input[places] = part.scales or 1
        unit, columns = gamma ** (1 / kernel.measure.degree), np.flatnonzero(np.isin(preparation.owner, places))
        stretch = unit * by_input[preparation.owner[columns]]
        if part.kind != PERIODIC:
            return cls(kernel, part.weight, columns, stretch)
        if inputs[places[0]].levels:
            raise KrrError(f"“{inputs[places[0]].name}” holds text, so it has no period.", "parts")
        frequency = 2 * math.pi * float(preparation.scale[columns[0]]) / part.period
        if not frequency < 1e100:
            raise KrrError(f"A period of {part.period:g} is too short to compute with.", "parts")
        return cls(kernel, part.weight, columns[:1], np.array([stretch[0], unit * part.fade]), frequency)

    def embedded(self, rows: Any) -> Any:
        picked = rows.take(self.columns, axis=-1)
        return on_circle(picked, self.frequency, *self.stretch.tolist()) if self.frequency else picked * self.stretch

    def source(self, name: str) -> str:
        picked = f"X[:, {self.columns.tolist()}]"
        if self.frequency:
            view = f"on_circle({picked}, {', '.join(map(repr, [self.frequency, *self.stretch.tolist()]))})"
        else:
            view = f"{picked} * {self.stretch.tolist()}"
        return (
            f"def {name}(A, B):\n    A, B = ({view} for X in (A, B))\n"
            f"    return {self.weight!r} * {self.kernel.expression()}\n"
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Sum(Kernel):
    """The first term is the model's own kernel. `scales` says only how much each feature counts in a distance."""

    terms: tuple[Term, ...]

    @classmethod
    def of(cls, own: Kernel, parts: Sequence[Part], gamma: float, preparation: Preparation) -> "Sum":
        features = len(preparation.owner)
        terms = Term.whole(own, features), *(Term.of(part, gamma, preparation) for part in parts)
        squares = np.zeros(features)
        for term in terms:
            if not term.frequency:
                squares[term.columns] += term.weight * term.stretch**term.kernel.measure.degree / gamma
        return cls(gamma, np.sqrt(squares), terms=terms)

    @classmethod
    def is_stationary(cls) -> bool:
        return False

    def length(self) -> float:
        return 1 / math.sqrt(2 * self.gamma)

    def without(self, features: Flags) -> "Sum":
        terms = (replace(term, stretch=term.stretch * ~features[term.columns]) for term in self.terms)
        return replace(self, terms=tuple(terms))

    def basis(self, centers: Floats, rows: int = 0) -> Functions:
        return _SummedFunctions(self.terms, centers, rows)

    def diagonal(self, rows: Floats) -> Floats:
        return np.asarray(sum(term.weight * term.kernel.diagonal(term.embedded(rows)) for term in self.terms))

    def exported(self, rows: Floats) -> Floats:
        return rows

    def trace(self, points: Any, row: Any) -> Any:
        return sum(term.kernel.trace(term.embedded(points), term.embedded(row)) * term.weight for term in self.terms)

    def source(self) -> str:
        helpers = [function for term in self.terms for function in term.kernel.helpers()]
        helpers += [on_circle] if any(term.frequency for term in self.terms) else []
        names = ["own_kernel", *(f"part_{place}" for place in range(1, len(self.terms)))]
        total = f"def kernel(A, B):\n    return {' + '.join(f'{name}(A, B)' for name in names)}\n"
        return "\n\n".join([*map(plain_source, dict.fromkeys(helpers)), *map(Term.source, self.terms, names), total])


class _SummedFunctions(Functions):
    def __init__(self, terms: Sequence[Term], centers: Floats, rows: int) -> None:
        self.size = len(centers)
        self._bases = [(term, term.kernel.basis(term.embedded(centers), rows)) for term in terms]
        self.is_fused = all(basis.is_fused for _, basis in self._bases)

    def _each(self, rows: Floats | slice) -> Iterator[tuple[float, Functions, Floats | slice]]:
        for term, basis in self._bases:
            yield term.weight, basis, rows if isinstance(rows, slice) else term.embedded(rows)

    def fill(self, out: Floats, rows: Floats | slice, added: float | None = None) -> Floats:
        for place, (weight, basis, own) in enumerate(self._each(rows)):
            basis.fill(out, own, weight * (added or 1) if place else added)  # the first weight is 1
        return out

    def products(self, rows: Floats | slice, weights: Floats, single: bool = False) -> Floats:
        return np.asarray(sum(weight * basis.products(own, weights, single) for weight, basis, own in self._each(rows)))

    def strip(self, rows: slice, weights: Floats, single: bool) -> Floats:
        return np.asarray(sum(term.weight * basis.strip(rows, weights, single) for term, basis in self._bases))
