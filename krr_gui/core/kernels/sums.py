"""A sum of kernels, each over features of its own, is a kernel."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from krr_gui.core.kernels.functions import Functions
from krr_gui.core.kernels.kernel import Kernel, plain_source
from krr_gui.core.kernels.parts import Part
from krr_gui.core.kernels.summands import Summand
from krr_gui.core.scaling.preparation import Preparation
from krr_gui.core.types import Flags, Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Sum(Kernel):
    """A kernel whose first term is the model's own. `scales` says only how much each feature counts in a distance."""

    terms: tuple[Summand, ...]

    @classmethod
    def of(cls, own: Kernel, parts: Sequence[Part], gamma: float, preparation: Preparation) -> "Sum":
        features = len(preparation.owner)
        terms = Summand.whole(own, preparation), *(Summand.of(part, gamma, preparation) for part in parts)
        squares = np.zeros(features)
        for term in terms:
            squares[term.columns] += term.relevances() / gamma
        return cls(gamma, np.sqrt(squares), terms=terms)

    @classmethod
    def is_stationary(cls) -> bool:
        return False

    def length(self) -> float:
        return 1 / math.sqrt(2 * self.gamma)

    def without(self, features: Flags) -> "Sum":
        return replace(self, terms=tuple(term.without(features) for term in self.terms))

    def basis(self, centers: Floats, rows: int = 0) -> Functions:
        return _SummedFunctions(self.terms, centers, rows)

    def diagonal(self, rows: Floats) -> Floats:
        return np.asarray(sum(term.weight * term.kernel.diagonal(term.embedded(rows)) for term in self.terms))

    def exported(self, rows: Floats) -> Floats:
        return rows

    def trace(self, points: Any, row: Any) -> Any:
        return sum(term.kernel.trace(term.embedded(points), term.embedded(row)) * term.weight for term in self.terms)

    def source(self) -> str:
        helpers = [function for term in self.terms for function in term.helpers()]
        names = ["own_kernel", *(f"part_{place}" for place in range(1, len(self.terms)))]
        total = f"def kernel(A, B):\n    return {' + '.join(f'{name}(A, B)' for name in names)}\n"
        return "\n\n".join([*map(plain_source, dict.fromkeys(helpers)), *map(Summand.source, self.terms, names), total])


class _SummedFunctions(Functions):
    def __init__(self, terms: Sequence[Summand], centers: Floats, rows: int) -> None:
        self.size = len(centers)
        self._bases = [(term, term.kernel.basis(term.embedded(centers), rows)) for term in terms]
        self.is_fused = all(basis.is_fused for _, basis in self._bases)

    def _each(self, rows: Floats | slice) -> Iterator[tuple[float, Functions, Floats | slice]]:
        for term, basis in self._bases:
            yield term.weight, basis, rows if isinstance(rows, slice) else term.embedded(rows)

    def fill(self, out: Floats, rows: Floats | slice, added: float | None = None) -> Floats:
        for place, (weight, basis, own) in enumerate(self._each(rows)):
            basis.fill(out, own, weight * (added or 1) if place else added)  # The first weight is 1.
        return out

    def products(self, rows: Floats | slice, weights: Floats, single: bool = False) -> Floats:
        return np.asarray(sum(weight * basis.products(own, weights, single) for weight, basis, own in self._each(rows)))

    def strip(self, rows: slice, weights: Floats, single: bool) -> Floats:
        return np.asarray(sum(term.weight * basis.strip(rows, weights, single) for term, basis in self._bases))
