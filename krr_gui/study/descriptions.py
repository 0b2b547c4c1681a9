"""Settings, errors and costs in plain words."""

from krr_gui.core.cost import Cost
from krr_gui.core.metrics import Scores
from krr_gui.core.settings import Settings
from krr_gui.core.validation.intervals import Validation
from krr_gui.wording import duration, number

_TITLES = {
    "nu": "Smoothness",
    "coef0": "Constant (coef0)",
    "centers": "Centres",
    "folds": "Validation folds",
    "preprocess": "Preprocess",
    "intercept": "Intercept (bias)",
    "absolute_tolerance": "Tolerance in the target's units",
}


def method_name(settings: Settings) -> str:
    if settings.family.has_primal:
        name = {"primal": "Ridge", "dual": "Dual ridge", None: "Linear ridge"}[settings.form]
    else:
        name = f"{settings.family.title} kernel ridge"
    return name + (" with bias" if settings.intercept else "") + settings.method.suffix


def settings_text(settings: Settings) -> str:
    names = ("ridge", "gamma", "degree", "coef0", "nu", "decay", "learning_rate", "epochs", "centers")
    labels = {"learning_rate": "rate", "centers": "centres"}
    parts = [
        f"{labels.get(name, name)} {number(getattr(settings, name), 3)}" for name in names if settings.applies(name)
    ]
    if settings.scales:
        parts.append("a scale per input")
    if settings.folds:
        parts.append(f"{settings.folds} folds")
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


def score_texts(scores: Scores | None, settings: Settings) -> dict[str, str]:
    names = ("MSE", "RMSE", "MAE", "R²", accuracy_name(settings))
    if scores is None:
        return dict.fromkeys(names, "–")
    accuracy = f"{scores.accuracy:.1%}" + (f", mean {scores.accuracy_of_mean:.0%}" if scores.accuracy_is_hollow else "")
    r2 = f"{scores.r2:.4f}" if scores.r2 > -10 else number(scores.r2, 3)
    return dict(zip(names, (*map(number, (scores.mse, scores.rmse, scores.mae)), r2, accuracy), strict=True))


def validation_text(validation: Validation | None) -> str:
    """The RMSE with its standard error."""
    if validation is None:
        return "–"
    return number(validation.rmse, 3) + (
        "" if validation.uncertainty is None else f" ± {number(validation.uncertainty, 2)}"
    )


def setting_title(name: str) -> str:
    return _TITLES.get(name, name.replace("_", " ").capitalize())


def cost_text(expected: Cost) -> str:
    time = f"{'up to' if expected.often_sooner else 'about'} {duration(expected.seconds)}"
    return f"Expect {time} and {max(expected.memory / 1e9, 0.1):,.1f} GB of memory."
