"""What the user asks for, through the window, the command line or Python."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any

from krr_gui.core.dataset import Dataset
from krr_gui.core.history import Rates
from krr_gui.core.kernels.families import KERNELS, MATERN
from krr_gui.core.kernels.kernel import Kernel
from krr_gui.core.kernels.parts import PERIODIC, Part, checked_parts
from krr_gui.core.kernels.sums import Sum
from krr_gui.core.scaling.preparation import Preparation, Preparing
from krr_gui.core.scaling.spectra import DERIVATIVES
from krr_gui.core.scaling.transform import POWERS, Transform
from krr_gui.core.solvers.table import CLOSED_FORM, SOLVERS, Solver
from krr_gui.core.target import Target
from krr_gui.core.types import KrrError

PREPROCESSING = {"none": "None", "center": "Centre", "standardize": "Standardise"}
MOST_EPOCHS = 1_000_000
USUAL_KERNEL = "rbf"


@dataclass(frozen=True)
class Rule:
    """What a setting means and which values it takes."""

    help: str
    type: type = float
    choices: Collection[Any] = ()
    low: float = 0
    high: float = math.inf
    open_low: bool = False

    def checked(self, name: str, value: Any) -> Any:
        if self.choices:
            if value not in list(self.choices):
                raise KrrError(f"{name} must be one of {', '.join(map(str, self.choices))}, not {value!r}.", name)
            return self.type(value)
        if self.type is Part:
            return checked_parts(value)
        if self.type is tuple:
            if not isinstance(value, Iterable):
                raise KrrError(f"{name} must be a list of numbers, not {value!r}.", name)
            return tuple(Rule("").checked(name, item) for item in value)
        number = isinstance(value, Real) and abs(float(value)) < math.inf and self.type(value) == value
        if not number or not self.low <= value <= self.high or (self.open_low and value == self.low):
            kind = "a whole number" if self.type is int else "a number"
            lower = f"above {self.low:g}" if self.open_low else f"of at least {self.low:g}"
            upper = f" and at most {self.high:,.10g}" if self.high < math.inf else ""
            raise KrrError(f"{name.replace('_', ' ')} must be {kind} {lower}{upper}, not {value!r}.", name)
        return self.type(value)


def _setting(default: Any, help: str, type: type = float, **rule: Any) -> Any:
    return field(default=default, metadata={"rule": Rule(help, type, **rule)})


def _switch(default: bool, help: str) -> Any:
    return _setting(default, help, bool, choices=(True, False))


@dataclass(frozen=True, kw_only=True)
class KernelSettings:
    kernel: str | None = _setting(
        None,
        "How the likeness of two rows is measured: RBF, or along a time a trend with seasons.",
        str,
        choices=KERNELS.keys(),
    )
    gamma: float | None = _setting(
        None, "How quickly a row's influence fades with distance: small is smooth, large is wiggly.", open_low=True
    )
    degree: int = _setting(3, "The highest power of the inputs in the polynomial.", int, low=1, high=20)
    coef0: float = _setting(1.0, "The constant in the polynomial kernel; larger favours the lower powers.")
    nu: float = _setting(1.5, "How smooth the Matérn kernel is, from rough (0.5) to smooth.", choices=tuple(MATERN))
    scales: tuple[float, ...] | None = _setting(
        None, "One factor per input, applied before the kernel: a larger one makes that input matter more.", tuple
    )
    parts: tuple[Part, ...] = _setting((), "Kernels that are added to it: smooth, linear, additive or periodic.", Part)

    @property
    def family(self) -> type[Kernel]:
        return KERNELS[self.kernel or USUAL_KERNEL]

    @property
    def is_linear(self) -> bool:
        """Whether the model can be written with one weight for each feature."""
        return self.family.has_primal and not self.parts

    @property
    def is_quadratic(self) -> bool:
        return self.kernel == "poly" and self.degree == 2 and not self.parts

    def make_kernel(self, preparation: Preparation) -> Kernel:
        """Gamma must have been chosen."""
        parameters = {name: getattr(self, name) for name in self.family.parameters}
        own = self.family(scales=preparation.feature_scales(self.scales), **parameters)
        return Sum.of(own, self.parts, self.gamma or 1, preparation) if self.parts else own


@dataclass(frozen=True, kw_only=True)
class SolverSettings:
    solver: str | None = _setting(
        None,
        "Solve the equations, descend step by step, or approximate on a set of centres.",
        str,
        choices=tuple(SOLVERS),
    )
    form: str | None = _setting(
        None, "Solve for one weight per input (primal) or one per row (dual).", str, choices=("primal", "dual")
    )
    ridge: float | None = _setting(None, "The penalty on large weights: more gives a smoother, more cautious model.")
    decay: float | None = _setting(None, "The share by which every weight shrinks after each epoch.", high=1)
    learning_rate: float | None = _setting(None, "The share of a row's error that one visit corrects.", open_low=True)
    epochs: int | None = _setting(None, "How many times SGD visits every training row.", int, low=1, high=MOST_EPOCHS)
    batch: int | None = _setting(
        None, "How many rows SGD corrects together. With 1, it follows the published rule.", int, low=1
    )
    centers: int | None = _setting(None, "How many centres stand in for the rows: more is closer to exact.", int, low=1)
    intercept: bool = _switch(True, "Add a constant (a bias) that is not penalised.")
    seed: int = _setting(0, "The same seed gives the same random choices.", int, high=2**31 - 1)

    @property
    def method(self) -> Solver:
        return SOLVERS[self.solver or CLOSED_FORM]

    @property
    def rates(self) -> Rates:
        """Those that are left open, or do not apply, count as zero."""
        return Rates(self.decay or 0.0, self.learning_rate or 0.0)

    @property
    def given_rates(self) -> dict[str, float]:
        return {name: value for name in Rates._fields if (value := getattr(self, name)) is not None}


@dataclass(frozen=True, kw_only=True)
class InputSettings:
    preprocess: str = _setting(
        "standardize",
        "How inputs are shifted and scaled, judged by the training rows.",
        str,
        choices=tuple(PREPROCESSING),
    )
    reshape: bool = _switch(False, "Pull in the long tail of each skewed input.")
    mark_gaps: bool = _switch(False, "Let the model see that a number is missing, and not only its stand-in.")
    derivative: int = _setting(
        0,
        "Take this Savitzky-Golay derivative of a spectrum, which removes its baseline.",
        int,
        choices=tuple(DERIVATIVES),
    )
    snv: bool = _switch(False, "Give each spectrum a mean of 0 and a deviation of 1: the standard normal variate.")


@dataclass(frozen=True, kw_only=True)
class TargetSettings:
    power: float = _setting(
        1.0, "Fit this power of the target, or with 0 its log. Results stay in its own units.", choices=tuple(POWERS)
    )
    gain: float = _setting(1.0, "Multiplies the predictions of a transformed target.", open_low=True)
    non_negative: bool = _switch(False, "Raise negative predictions to zero, as suits counts and amounts.")
    threshold: float = _setting(
        0.5, "Of two classes, say the second when its chance is above this.", low=0.0001, high=0.9999
    )
    tolerance: float = _setting(0.10, "How close a prediction must be to count as accurate.", open_low=True)
    absolute_tolerance: bool = _switch(False, "Read the tolerance in the target's units, not as a share of each value.")

    def make_target(self, dataset: Dataset) -> Target:
        return self.target_with(dataset.target, Transform.learn(dataset.y, self.power, self.gain, self.non_negative))

    def target_with(self, target: Target, transform: Transform) -> Target:
        return replace(
            target,
            transform=transform,
            threshold=self.threshold,
            tolerance=self.tolerance,
            absolute_tolerance=self.absolute_tolerance,
        )


@dataclass(frozen=True, kw_only=True)
class ValidationSettings:
    folds: int | None = _setting(
        None, "Report the validation error of this many folds. The model stays the same.", int, low=2, high=100
    )
    optimism: float = _setting(
        1.0,
        "By how much Auto-tune's search flatters the validation error and the intervals, which are widened by it.",
        low=1,
    )


@dataclass(frozen=True, kw_only=True)
class Settings(ValidationSettings, TargetSettings, InputSettings, SolverSettings, KernelSettings):
    """How to train: the settings of every job, under one set of names.

    None means "choose from the data". A trained model's settings leave nothing open, and would train it again.
    """

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if value is not setting.default:
                object.__setattr__(self, setting.name, RULES[setting.name].checked(setting.name, value))

    def but(self, **changes: Any) -> "Settings":
        """Return a copy with settings changed by name."""
        if unknown := changes.keys() - RULES.keys():
            raise KrrError(f"There is no setting “{min(unknown)}”. The settings are {', '.join(RULES)}.")
        return replace(self, **changes) if changes else self

    def with_defaults(self, names: Iterable[str]) -> "Settings":
        return self.but(**{name: getattr(Settings, name) for name in names})

    @property
    def of_kernel(self) -> tuple[object, ...]:
        """The values that decide the kernel matrix of a dataset."""
        return (*(getattr(self, each.name) for each in fields(KernelSettings)), self.preparing)

    @property
    def preparing(self) -> Preparing:
        if self.family.takes_raw_inputs:
            return Preparing("none")
        periodic = tuple(part.inputs[0] for part in self.parts if part.kind == PERIODIC)
        return Preparing(self.preprocess, self.reshape, self.mark_gaps, periodic, self.derivative, self.snv)

    def applies(self, name: str) -> bool:
        """Return whether a setting has any effect, given the kernel and the solver."""
        if any(name in family.parameters for family in KERNELS.values()):
            return name in self.family.parameters or (name == "gamma" and bool(self.parts))
        if name in ("preprocess", "reshape", "mark_gaps", "derivative", "snv"):
            return not self.family.takes_raw_inputs
        if any(name in solver.parameters for solver in SOLVERS.values()):
            return name in self.method.parameters and (name != "form" or self.is_linear)
        return name != "gain" or self.power != 1


RULES: dict[str, Rule] = {setting.name: setting.metadata["rule"] for setting in fields(Settings)}
