"""Runs and numbers in plain words."""

import math
import re

from krr_gui.core.cost import Cost
from krr_gui.core.kernels import KERNELS
from krr_gui.core.metrics import Scores
from krr_gui.core.settings import Settings
from krr_gui.core.types import KrrError

_TITLES = {
    "nu": "Smoothness",
    "coef0": "Constant (coef0)",
    "centers": "Centres",
    "preprocess": "Preprocess",
    "intercept": "Intercept (bias)",
    "absolute_tolerance": "Tolerance in the target's units",
}


def number(value: float | None, figures: int = 4) -> str:
    if value is None or math.isnan(value):
        return "–"
    if 10**figures <= abs(value) < 1e7:
        return f"{value:.0f}"
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.{figures}g}")


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"
    if seconds < 90:
        return f"{seconds:.{0 if seconds >= 10 else 1}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def method_name(settings: Settings) -> str:
    if settings.kernel == "linear":
        name = {"primal": "Ridge", "dual": "Dual ridge", None: "Linear ridge"}[settings.form]
    else:
        name = f"{KERNELS[settings.kernel].title} kernel ridge"
    how = {"sgd": ", by SGD", "nystrom": ", Nystrom (approximate)"}.get(settings.solver or "", "")
    return name + (" with bias" if settings.intercept else "") + how


def settings_text(settings: Settings) -> str:
    names = ("ridge", "gamma", "degree", "coef0", "nu", "decay", "learning_rate", "epochs", "centers")
    labels = {"learning_rate": "rate", "centers": "centres"}
    parts = [
        f"{labels.get(name, name)} {number(getattr(settings, name), 3)}" for name in names if settings.applies(name)
    ]
    if settings.scales:
        parts.append("a scale per input")
    if settings.seed:
        parts.append(f"seed {settings.seed}")
    return ", ".join(
        [*parts, {"none": "raw inputs", "center": "centred", "standardize": "standardised"}[settings.preprocess]]
    )


def accuracy_name(settings: Settings) -> str:
    return (
        f"Within ±{number(settings.tolerance)}"
        if settings.absolute_tolerance
        else f"Within {number(settings.tolerance * 100)}%"
    )


def parse_number(text: str, whole: bool = False) -> float | None:
    """A number that was typed into a box, or None if it is empty or "auto"."""
    text = text.strip().replace("−", "-")
    if text.lower() in ("", "auto"):
        return None
    if whole and re.fullmatch(r"\d{1,3}([., ]\d{3})+", text):
        text = re.sub(r"\D", "", text)
    elif re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise KrrError(f"“{text}” is ambiguous. Type {text.replace(',', '')} or {text.replace(',', '.')}.")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise KrrError(f"“{text}” is not a number. Type one like 0.05 or 1e-9.") from None


def score_texts(scores: Scores | None, settings: Settings) -> dict[str, str]:
    names = ("MSE", "RMSE", "MAE", "R²", accuracy_name(settings))
    if scores is None:
        return dict.fromkeys(names, "–")
    r2 = f"{scores.r2:.4f}" if scores.r2 > -10 else number(scores.r2, 3)
    return dict(
        zip(names, (*map(number, (scores.mse, scores.rmse, scores.mae)), r2, f"{scores.accuracy:.1%}"), strict=True)
    )


def setting_title(name: str) -> str:
    return _TITLES.get(name, name.replace("_", " ").capitalize())


def cost_text(expected: Cost) -> str:
    time = f"{'up to' if expected.often_sooner else 'about'} {duration(expected.seconds)}"
    return f"Expect {time} and {max(expected.memory / 1e9, 0.1):,.1f} GB of memory."
