"""The four plots of a run."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from krr_gui.core.analysis.slices import Cut
from krr_gui.core.pipeline import TrainingResult
from krr_gui.study.descriptions import accuracy_name
from krr_gui.study.run import Run
from krr_gui.study.selection import Study
from krr_gui.ui.plotting.figure import Axis, Band, Figure, Layer, Line, Note, Points, padded
from krr_gui.ui.tabs.figure_parts import Rows, named_bars, outcome
from krr_gui.ui.tabs.training.class_figures import confusion, roc
from krr_gui.wording import number

MOST_OVERLAID = 8
LEAST_RATIO_FOR_A_LOG = 30  # It is that of the last epoch to the first point.


def curves(
    run: Run, others: Sequence[Run], measure: str, last_epoch: int = 0, exact: TrainingResult | None = None
) -> Figure:
    """`measure` is "mse" or "accuracy". `others` are overlaid, and must share the run's data and kind of step."""
    assert run.result
    settings = run.model.settings
    history = run.result.history
    factor = 100 if measure == "accuracy" else 1
    layers: list[Layer] = []
    ends = [last_epoch if settings.method.by_epoch else len(run.result.dataset.y)]
    for dash, each in enumerate([run, *others]):
        assert each.result
        steps = each.result.history.steps
        for part in ("train", "test"):
            values = each.result.history.curve(f"{part}_{measure}") * factor
            if len(values) and not np.isnan(values[-1]):
                layers.append(Line(steps, values, part, "" if dash else part, width=1.4 if dash else 2.0, dash=dash))
                if len(values) == 1:
                    layers.append(Points(steps, values, part))
                ends.append(math.ceil(steps[-1]))
        if others:
            layers.append(Line(steps[:0], steps[:0], "muted", f"#{each.number}", dash=dash))
    end = max(*ends, 2)
    # Most of what SGD does happens in its first few epochs, so a log axis gives those their share of the room.
    first = min(
        (each.result.history.steps[0] for each in (run, *others) if each.result and len(each.result.history.steps)),
        default=1,
    )
    is_log = settings.method.by_epoch and end > LEAST_RATIO_FOR_A_LOG * first
    start = float(first) if is_log else 0.0
    if exact:
        for scores in filter(None, (exact.train, exact.test)):
            level = np.full(2, getattr(scores, measure) * factor)
            layers.append(Line(np.array([start, end]), level, "exact", "closed form", width=1.4, dash=1))
    # A drag leaves many marks close together, and only the last of them needs a line.
    marks = history.marks
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        reach = mark.epoch * (end / start) ** (1 / 15) if is_log else mark.epoch + end / 15
        if following is None or following.epoch > reach or following.name != mark.name:
            text = f"{mark.name.removeprefix('learning_')} {number(mark.new, 2)}"
            layers.append(Note(text if measure == "mse" else "", mark.epoch))
    x = Axis("Epoch" if settings.method.by_epoch else "Rows used", log=is_log, range=(start, end), whole=not is_log)
    if measure == "mse":
        return Figure("Mean squared error", x, Axis("MSE", log=True), layers)
    if (judged := run.result.test or run.result.train) and judged.accuracy_is_hollow:
        layers.append(
            Line(
                np.array([start, end]),
                np.full(2, 100 * judged.accuracy_of_mean),
                "muted",
                "the mean",
                width=1.4,
                dash=2,
            )
        )
    return Figure(f"Accuracy, {accuracy_name(run.model.target).lower()}", x, Axis("Rows (%)", range=(-3, 104)), layers)


def row_weights(run: Run, rows: Rows | None, exact: TrainingResult | None = None) -> Figure:
    weights = run.model.weights
    x = np.arange(1.0, len(weights) + 1)
    per_centre = run.model.settings.method.approximate

    def detail(index: int) -> str:
        return f"weight {number(weights[index])}"

    if rows is None or per_centre:
        layers: list[Layer] = [
            Points(x, weights, "train", describe=lambda i: f"Centre {i + 1}\n{detail(i)}", style="stem")
        ]
    else:
        layers = rows.points(x, weights, False, detail, style="stem")
    if exact:
        layers.append(Points(x, exact.model.weights, "exact", "closed form", style="mark"))
    across = Axis("Centre" if per_centre else "Training row", range=padded(0.5, len(x) + 0.5, 0.01), whole=True)
    return Figure("Weights", across, Axis("Weight"), layers)


def input_weights(run: Run) -> Figure:
    assert run.model.slopes is not None
    standardised = run.model.settings.preprocess == "standardize"
    return named_bars(
        "Weights per input",
        run.model.preparation.feature_names,
        run.model.slopes,
        "Weight per SD" if standardised else "Weight",
    )


def predicted_against_actual(result: TrainingResult, rows: Rows) -> Figure:
    dataset = result.dataset
    target = result.model.target
    span = padded(dataset.y_test.min(initial=dataset.y.min()), dataset.y_test.max(initial=dataset.y.max()))
    line = np.unique([*span, np.clip(0, *span)])
    room = target.allowance(line)
    layers: list[Layer] = [
        Band(line, line - room, line + room, "muted"),
        Note(f"Shaded: {accuracy_name(target).lower()}"),
        Line(line, line, "muted", width=1, frames=False),
    ]
    for test, actual, predicted in ((False, dataset.y, result.fitted), (True, dataset.y_test, result.predicted)):
        layers += rows.points(actual, predicted, test, partial(outcome, actual, predicted))
    return Figure(
        "Predicted against actual",
        Axis(f"Actual {dataset.target.name}", range=span),
        Axis("Predicted"),
        layers,
        square=True,
    )


def outcomes(result: TrainingResult, rows: Rows) -> list[Figure]:
    return (
        [roc(result), confusion(result)]
        if result.dataset.target.is_binary
        else [predicted_against_actual(result, rows)]
    )


def comparable(run: Run, others: Sequence[Run]) -> list[Run]:
    """Those whose curves can share this run's axes."""
    by_epoch = run.model.settings.method.by_epoch
    fitting = [
        other
        for other in others
        if other is not run and other.is_on(run.study) and (other.model.settings.method.by_epoch) == by_epoch
    ]
    return fitting[: MOST_OVERLAID - 1]


def empty(message: str, by_epoch: bool) -> list[Figure]:
    steps = Axis("Epoch" if by_epoch else "Rows used")
    return [
        Figure("Mean squared error", steps, Axis("MSE"), message=message),
        Figure("Accuracy", steps, Axis("Rows (%)"), message="The share of predictions that come close."),
        Figure("Weights", Axis("Training row"), Axis("Weight"), message="How much each training row counts."),
        Figure(
            "Predicted against actual",
            Axis("Actual"),
            Axis("Predicted"),
            message="A perfect model lies on the diagonal.",
        ),
    ]


def fit_cut(study: Study) -> Cut | None:
    """Return the cut that shows the whole model, if it has only one or two inputs and any of them is a number."""
    dataset = study.dataset
    places = tuple(place for place, item in enumerate(dataset.inputs) if not item.levels)
    if len(dataset.inputs) > 2 or not places:
        return None
    X = np.vstack([dataset.X, dataset.X_test])[:, places]
    ends = np.nan_to_num([np.fmin.reduce(X), np.fmax.reduce(X)])
    spans = tuple(padded(low, high, 0.03) for low, high in ends.T.tolist())
    return Cut(places, spans, averaged=len(places) < len(dataset.inputs))
