"""Every kernel's formula, once. The solvers, the tuner, the exports and the window all read this table.

A kernel is a formula applied to one measure `s` of two prepared rows. Formulas use only arithmetic, `exp` and
`np.sqrt`, because the Python export copies their source and the ONNX export traces them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

if TYPE_CHECKING:
    from krr_gui.core.settings import Settings

Formula = Callable[..., Any]
Measure = Literal["squared", "manhattan", "dot"]  # gamma ‖x − z‖², gamma ‖x − z‖₁ or gamma x·z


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
    for _ in range(degree - 1):  # many times faster than **
        power = power * base
    return power


def identity(s: Any) -> Any:
    return s


MATERN: dict[float, Formula] = {0.5: matern_1_2, 1.5: matern_3_2, 2.5: matern_5_2}


@dataclass(frozen=True)
class Kernel:
    title: str
    notation: str  # k(x, z) for people, with settings in braces
    measure: Measure
    formula: Callable[["Settings"], tuple[Formula, dict[str, float]]]  # the function, and its arguments after s
    parameters: tuple[str, ...] = ("gamma",)
    farthest: float = 300.0  # distances are capped here, where the values would begin to underflow, which is slow
    tuned: bool = True  # whether Auto-tune tries it unasked


KERNELS = {
    "rbf": Kernel("RBF", "exp(−{gamma:g} ‖x − z‖²)", "squared", lambda _: (exponential, {})),
    "laplacian": Kernel("Laplacian", "exp(−{gamma:g} ‖x − z‖₁)", "manhattan", lambda _: (exponential, {})),
    "matern": Kernel(
        "Matérn",
        "Matérn(ν = {nu:g}) of √(2 · {gamma:g}) ‖x − z‖",
        "squared",
        lambda settings: (MATERN[settings.nu], {}),
        ("gamma", "nu"),
        farthest=1e4,
    ),
    "poly": Kernel(
        "Polynomial",
        "({gamma:g} x·z + {coef0:g})^{degree}",
        "dot",
        lambda settings: (polynomial, {"coef0": settings.coef0, "degree": settings.degree}),
        ("gamma", "degree", "coef0"),
        tuned=False,
    ),
    "linear": Kernel("Linear", "x·z", "dot", lambda _: (identity, {}), ()),
}


def apply_formula(settings: "Settings", s: Any, **faster: Any) -> Any:
    function, arguments = KERNELS[settings.kernel].formula(settings)
    return function(s, **arguments, **faster)


def effective_gamma(settings: "Settings") -> float:
    return settings.number("gamma") if settings.applies("gamma") else 1.0
