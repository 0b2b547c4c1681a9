"""Every kernel's formula, as a function of s, which is gamma times the kernel's measure of two rows.

The Matérn formulas are those of Rasmussen and Williams (2006, section 4.2), with a length scale of 1 / √(2 gamma).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from krr_gui.core.kernels.kernel import Formula, Kernel
from krr_gui.core.kernels.measures import DOT, MANHATTAN, OVERLAP, TANIMOTO
from krr_gui.core.types import Floats


def exponential(s: Any, exp: Any = np.exp) -> Any:
    return exp(-s)


def matern_1_2(s: Any, exp: Any = np.exp) -> Any:
    return exp(-np.sqrt(2 * s))


def matern_3_2(s: Any, exp: Any = np.exp) -> Any:
    r = np.sqrt(6 * s)
    return (1 + r) * exp(-r)


def matern_5_2(s: Any, exp: Any = np.exp) -> Any:
    r = np.sqrt(10 * s)
    return (1 + r + s * (10 / 3)) * exp(-r)


def polynomial(s: Any, coef0: float, degree: int) -> Any:
    power = base = s + coef0
    for _ in range(degree - 1):  # This is many times faster than **.
        power = power * base
    return power


def identity(s: Any) -> Any:
    return s


MATERN: dict[float, Callable[..., Any]] = {0.5: matern_1_2, 1.5: matern_3_2, 2.5: matern_5_2}


class RBF(Kernel):
    title = "RBF"
    notation = "exp(−{gamma:g} ‖x − z‖²)"

    def formula(self) -> Formula:
        return exponential, {}


class Laplacian(Kernel):
    title = "Laplacian"
    notation = "exp(−{gamma:g} ‖x − z‖₁)"
    measure = MANHATTAN

    def formula(self) -> Formula:
        return exponential, {}


@dataclass(frozen=True, eq=False)
class Matern(Kernel):
    title = "Matérn"
    notation = "Matérn(ν = {nu:g}) of √(2 · {gamma:g}) ‖x − z‖"
    parameters = ("gamma", "nu")
    farthest = 1e4
    nu: float = 1.5

    def formula(self) -> Formula:
        return MATERN[self.nu], {}

    def is_rough(self) -> bool:
        return self.nu < 1


@dataclass(frozen=True, eq=False)
class Polynomial(Kernel):
    title = "Polynomial"
    notation = "({gamma:g} x·z + {coef0:g})^{degree}"
    measure = DOT
    parameters = ("gamma", "degree", "coef0")
    degree: int = 3
    coef0: float = 1.0

    def formula(self) -> Formula:
        return polynomial, {"coef0": self.coef0, "degree": self.degree}


class Linear(Kernel):
    title = "Linear"
    notation = "x·z"
    measure = DOT
    parameters = ()
    has_primal = True

    def formula(self) -> Formula:
        return identity, {}

    def origin(self, X: Floats, intercept: bool) -> Floats | None:
        return X.mean(axis=0) if intercept else None

    def slopes(self, centers: Floats, weights: Floats) -> Floats:
        return self.scaled(self.scaled(weights @ centers))

    def helpers(self) -> list[Callable[..., Any]]:
        return []

    def expression(self) -> str:
        return "A @ B.T"


class Tanimoto(Kernel):
    title = "Tanimoto"
    notation = "x·z / (x·x + z·z − x·z)"
    measure = TANIMOTO
    parameters = ()
    takes_raw_inputs = True

    def formula(self) -> Formula:
        return identity, {}


class Additive(Kernel):
    """A sum of one broken line for each feature: the kernel of Brownian motion. It is level beyond the data."""

    title = "Additive"
    notation = "Σ (|x| + |z| − |x − z|) / 2"
    measure = OVERLAP

    def formula(self) -> Formula:
        return identity, {}


KERNELS: dict[str, type[Kernel]] = {
    "rbf": RBF,
    "laplacian": Laplacian,
    "matern": Matern,
    "poly": Polynomial,
    "linear": Linear,
    "tanimoto": Tanimoto,
}
