"""Settings, errors and costs in plain words."""

from collections.abc import Sequence

from krr_gui.core.analysis.coefficients import CONSTANT, coefficients
from krr_gui.core.cost import Cost
from krr_gui.core.dataset import Dataset
from krr_gui.core.evidence.periods import CALENDAR
from krr_gui.core.kernels.parts import SMOOTH, Part
from krr_gui.core.metrics import Scores
from krr_gui.core.model import KernelModel
from krr_gui.core.planning import weighted_rows
from krr_gui.core.scaling.preparation import Input, Preparation
from krr_gui.core.scaling.spectra import DERIVATIVES
from krr_gui.core.scaling.transform import POWERS
from krr_gui.core.settings import Settings
from krr_gui.core.target import Target
from krr_gui.core.uncertainty.intervals import Validation
from krr_gui.tables.table import cell_text
from krr_gui.wording import brief, counted, duration, number, shortened

MOST_LISTED_SCALES = 30
MOST_LISTED_TERMS = 40
_TITLES = {
    "parts": "Added parts",
    "reshape": "Reshape skewed inputs",
    "mark_gaps": "Mark missing numbers",
    "derivative": "Derivative",
    "snv": "Standard normal variate",
    "power": "Transform y",
    "non_negative": "Never predict below zero",
    "threshold": "Threshold of the chance",
    "nu": "Smoothness",
    "coef0": "Constant (coef0)",
    "centers": "Centres",
    "folds": "Validation folds",
    "preprocess": "Preprocess",
    "intercept": "Intercept (bias)",
    "absolute_tolerance": "Tolerance in the target's units",
}


def method_name(settings: Settings) -> str:
    if settings.is_linear:
        name = {"primal": "Ridge", "dual": "Dual ridge", None: "Linear ridge"}[settings.form]
    else:
        name = f"{settings.family.title}{' + parts' if settings.parts else ''} kernel ridge"
    return name + (" with bias" if settings.intercept else "") + settings.method.suffix


def settings_text(settings: Settings) -> str:
    names = ("ridge", "gamma", "degree", "coef0", "nu", "decay", "learning_rate", "epochs", "centers")
    labels = {"learning_rate": "rate", "centers": "centres"}
    parts = [
        f"{labels.get(name, name)} {number(getattr(settings, name), 3)}" for name in names if settings.applies(name)
    ]
    if settings.applies("batch") and settings.batch != 1:
        parts.append(f"batch {settings.batch}")
    parts += extras_of(settings)
    if settings.threshold != Settings.threshold:
        parts.append(f"threshold {number(settings.threshold, 3)}")
    if settings.folds:
        parts.append(f"{settings.folds} folds")
    if settings.seed:
        parts.append(f"seed {settings.seed}")
    return ", ".join(
        [
            *parts,
            {"none": "raw inputs", "center": "centred", "standardize": "standardised"}[settings.preparing.preprocess],
        ]
    )


def extras_of(settings: Settings) -> list[str]:
    """Whatever goes beyond one kernel with one gamma."""
    extras = {
        "a scale per input": settings.scales,
        counted(len(settings.parts), "added part"): settings.parts,
        f"the {POWERS[settings.power].lower()} of y": settings.power != 1,
        "reshaped inputs": settings.preparing.reshape,
        "marked gaps": settings.preparing.mark_gaps,
        pretreatment_text(settings): pretreatment_text(settings),
        "nothing below zero": settings.non_negative,
    }
    return [text for text, is_there in extras.items() if is_there]


def equation_text(model: KernelModel) -> str:
    """Return a linear or quadratic model's f(x), or nothing for any other."""
    if not (terms := coefficients(model)):
        return ""
    text = f"f(x) = {number(terms.pop(CONSTANT), 6)}"
    for name, value in list(terms.items())[:MOST_LISTED_TERMS]:
        text += f" {'−' if value < 0 else '+'} {number(abs(value), 6)} · {brief(name, 60)}"
    return text + (f" and {len(terms) - MOST_LISTED_TERMS:,} more terms" if len(terms) > MOST_LISTED_TERMS else "")


def pretreatment_text(settings: Settings) -> str:
    """Return nothing if there is none."""
    how = settings.preparing
    steps = [f"{DERIVATIVES[how.derivative].lower()} derivative"] * bool(how.derivative) + ["SNV"] * how.snv
    return f"the {' and '.join(steps)} of the spectrum" if steps else ""


def form_text(settings: Settings) -> str:
    """In few letters, what sets one of Auto-tune's attempts apart from the others."""
    own = settings.family.title + ({0.5: " ½", 1.5: " 3/2", 2.5: " 5/2"}[settings.nu] if settings.applies("nu") else "")
    own = "Quadratic" if settings.is_quadratic else own
    seasons = sum(bool(part.period) for part in settings.parts)
    added = [counted(seasons, "season")] if seasons else [counted(len(settings.parts), "part")] * bool(settings.parts)
    root = {1.0: [], 0.5: ["√y"], 0.25: ["∜y"], 0.0: ["log y"]}[settings.power]
    marks = [*root, *["scales"] * bool(settings.scales), *["reshaped"] * settings.preparing.reshape]
    marks += {0: [], 1: ["1st derivative"], 2: ["2nd derivative"]}[settings.derivative] + ["SNV"] * settings.snv
    return ", ".join([" + ".join([own, *added]), *marks])


def period_text(period: float, is_date: bool) -> str:
    """An adjective."""
    named = dict(zip(CALENDAR, ("daily", "weekly", "monthly", "quarterly", "yearly"), strict=True))
    if not is_date:
        return f"period-{number(period, 4)}"
    return named.get(period) or (f"{number(period / 365.25, 3)}-year" if period > 730 else f"{number(period, 3)}-day")


def part_text(part: Part, inputs: Sequence[Input]) -> str:
    chosen = [inputs[place] for place in part.named_among([item.name for item in inputs])]
    over = shortened(", ".join(item.name for item in chosen), 40) or "all inputs"
    kind = period_text(part.period, any(item.kind == "date" for item in chosen)) if part.period else part.kind
    return f"{kind.capitalize()} in {over}, weight {number(part.weight, 3)}"


def finding(settings: Settings, dataset: Dataset) -> str:
    """What Auto-tune found, to follow those words."""
    is_date = dataset.time is not None and dataset.inputs[dataset.time].kind == "date"
    if dataset.time is not None and any(part.kind == SMOOTH for part in settings.parts):
        seasons = [period_text(part.period, is_date) for part in settings.parts if part.period]
        text = "a trend with " + (f"a {_listed(seasons)} season" if seasons else "no season")
    elif settings.is_linear:
        text = "that a straight line does as well as any curve"
    elif settings.is_quadratic:
        text = "a quadratic surface"
    else:
        added = f" with {_listed([part.kind for part in settings.parts])} parts" if settings.parts else ""
        added = added.replace("with ", "with a ")[:-1] if len(settings.parts) == 1 else added
        text = f"the {settings.family.title} kernel{added}"
    how = settings.preparing
    changes = []
    if settings.power != 1:
        changes.append(f"the {POWERS[settings.power].lower()} of {brief(dataset.target.name, 30)}")
    changes += ["reshaped inputs"] * how.reshape + ["marked gaps"] * how.mark_gaps
    changes += filter(None, [pretreatment_text(settings)])
    changes += ["a scale for each input"] * bool(settings.scales and settings.applies("gamma"))
    return text + (f", using {_listed(changes)}" if changes else "")


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def accuracy_name(target: Target) -> str:
    if target.is_binary:
        return "Right class"
    return (
        f"Within ±{number(target.tolerance)}"
        if target.absolute_tolerance
        else f"Within {number(target.tolerance * 100)}%"
    )


def value_text(item: Input, value: float, figures: int = 7) -> str:
    """Nothing for a missing value or an unseen category."""
    if item.levels:
        return item.levels[int(value)] if value >= 0 else ""
    return cell_text(value if item.kind == "date" or value % 1 == 0 else float(f"{value:.{figures}g}"), item.kind)


def range_text(preparation: Preparation, place: int) -> str:
    """What an input held in training."""
    item = preparation.inputs[place]
    ends = (preparation.low[place], preparation.high[place])
    texts = (cell_text(end, "date") if item.kind == "date" else number(end) for end in ends)
    return ", ".join(filter(None, item.levels)) or " to ".join(texts)


def target_text(target: Target, value: float) -> str:
    return str(target.labels(value)) if target.is_binary else number(value)


def score_texts(scores: Scores | None, target: Target) -> dict[str, str]:
    names = ("MSE", "RMSE", "MAE", "AUC" if target.is_binary else "R²", accuracy_name(target))
    if scores is None:
        return dict.fromkeys(names, "–")
    accuracy = f"{scores.accuracy:.1%}" + (f", mean {scores.accuracy_of_mean:.0%}" if scores.accuracy_is_hollow else "")
    fit = scores.auc if target.is_binary else scores.r2
    r2 = f"{fit:.4f}" if fit > -10 else number(fit, 3)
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


def approximation_text(settings: Settings, rows: int, features: int) -> str:
    """Return nothing for a fit in which every row has a weight. The solver must have been chosen."""
    if settings.method.approximate:
        return "Nystrom is approximate."
    if (weighted := weighted_rows(settings, rows, features)) == rows:
        return ""
    return f"Too many rows to solve in full: {weighted:,} of them get a weight, and the others only correct those."


def cost_text(expected: Cost) -> str:
    return f"Expect about {duration(expected.seconds)} and {max(expected.memory / 1e9, 0.1):,.1f} GB of memory."


def measured_text(settings: Settings, names: Sequence[str]) -> str:
    """Describe the settings that only Auto-tune sets in the window, a line each."""

    def scales_text(inputs: Sequence[str | int], scales: Sequence[float]) -> str:
        pairs = list(zip(inputs, scales, strict=False))
        listed = ", ".join(f"{brief(str(name), 14)} {number(scale, 3)}" for name, scale in pairs[:MOST_LISTED_SCALES])
        return listed + (f" and {len(pairs) - MOST_LISTED_SCALES:,} more" if len(pairs) > MOST_LISTED_SCALES else "")

    lines = [f"Scales: {scales_text(names, settings.scales)}"] if settings.scales else []
    for part in settings.parts:
        if part.scales:
            fade = f"; fade {number(part.fade, 3)}" if part.fade else ""
            lines.append(f"Scales of the {part.kind} part: {scales_text(part.inputs or names, part.scales)}{fade}")
    if settings.applies("gain") and settings.gain != 1:
        lines.append(f"Gain: {number(settings.gain)}, which multiplies the predictions")
    if settings.optimism != 1:
        lines.append(f"Optimism: {number(settings.optimism)}, which widens the validation error and the intervals")
    return "\n".join(lines)
