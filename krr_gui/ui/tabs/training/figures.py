"""The four plots of a run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from krr_gui.core.metrics import allowance
from krr_gui.core.pipeline import TrainingResult
from krr_gui.core.types import Floats
from krr_gui.session.session import RowChoice, Session
from krr_gui.study.descriptions import accuracy_name
from krr_gui.study.run import Run
from krr_gui.study.selection import Study
from krr_gui.ui.plotting.figure import Axis, Band, Figure, Layer, Line, Note, Points, Range
from krr_gui.wording import number

MOST_OVERLAID = 8
MOST_NAMED_BARS = 12


@dataclass(frozen=True)
class Rows:
    """How a plot's points name their rows, and which row is highlighted."""

    study: Study
    chosen: RowChoice | None = None
    choose: Callable[[RowChoice | None], object] = lambda _: None

    @classmethod
    def of(cls, session: Session, study: Study) -> "Rows":
        is_open = session.workspace.study and session.workspace.study.fingerprint == study.fingerprint
        return cls(study, session.chosen_row, session.choose_row) if is_open else cls(study)

    def points(
        self,
        x: Floats,
        y: Floats,
        test: bool,
        detail: Callable[[int], str],
        style: str = "dot",
        values: Floats | None = None,
        legend: str = "",
    ) -> list[Layer]:
        def describe(index: int) -> str:
            return f"{self.study.row_name(index, test)}\n{detail(index)}"

        def choose(index: int) -> None:
            self.choose(None if self.chosen == (index, test) else RowChoice(index, test))

        part = "test" if test else "train"
        layers: list[Layer] = (
            [Points(x, y, part, (legend or part) if style == "dot" else "", describe, choose, style, values)]
            if len(x)
            else []
        )
        if self.chosen and self.chosen.test == test:
            place = slice(self.chosen.place, self.chosen.place + 1)
            layers.append(Points(x[place], y[place], "text", style="ring"))
        return layers


def padded(low: float, high: float, share: float = 0.06) -> Range:
    margin = share * (high - low) or 0.1 * abs(high) or 1.0
    return low - margin, high + margin


def curves(
    run: Run, others: Sequence[Run], measure: str, last_epoch: int = 0, exact: TrainingResult | None = None
) -> Figure:
    """`measure` is "mse" or "accuracy". `others` are overlaid, and must share the run's data and kind of step."""
    assert run.result
    settings, history = run.model.settings, run.result.history
    factor = 100 if measure == "accuracy" else 1
    layers: list[Layer] = []
    ends = [last_epoch if settings.solver == "sgd" else len(run.result.dataset.y)]
    for dash, each in enumerate([run, *others]):
        assert each.result
        steps = each.result.history.steps
        for part in ("train", "test"):
            values = each.result.history.curve(f"{part}_{measure}") * factor
            if len(values) and not np.isnan(values[-1]):
                layers.append(Line(steps, values, part, "" if dash else part, 1.4 if dash else 2.0, dash))
                if len(values) == 1:
                    layers.append(Points(steps, values, part))
                ends.append(int(steps[-1]))
        if others:
            layers.append(Line(steps[:0], steps[:0], "muted", f"#{each.number}", dash=dash))
    end = max(*ends, 2)
    for scores in (exact.train, exact.test) if exact else ():
        if scores:
            layers.append(
                Line(
                    np.array([0.0, end]), np.full(2, getattr(scores, measure) * factor), "exact", "closed form", 1.4, 1
                )
            )
    # A drag leaves many marks close together, and only the last of them needs a line.
    marks = history.marks
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        if following is None or following.epoch - mark.epoch > end / 15 or following.name != mark.name:
            text = f"{mark.name.removeprefix('learning_')} {number(mark.new, 2)}"
            layers.append(Note(text if measure == "mse" else "", mark.epoch))
    x = Axis("Epoch" if settings.solver == "sgd" else "Rows used", range=(0, end), whole=True)
    if measure == "mse":
        return Figure("Mean squared error", x, Axis("MSE", log=True), layers)
    return Figure(f"Accuracy, {accuracy_name(settings).lower()}", x, Axis("Rows (%)", range=(-3, 104)), layers)


def row_weights(run: Run, rows: Rows | None, exact: TrainingResult | None = None) -> Figure:
    weights = run.model.weights
    x = np.arange(1.0, len(weights) + 1)
    per_centre = run.model.settings.solver == "nystrom"

    def detail(index: int) -> str:
        return f"weight {number(weights[index])}"

    if rows is None or per_centre:
        layers: list[Layer] = [
            Points(x, weights, "train", describe=lambda i: f"Centre {i + 1}\n{detail(i)}", style="stem")
        ]
    else:
        layers = rows.points(x, weights, False, detail, "stem")
    if exact:
        layers.append(Points(x, exact.model.weights, "exact", "closed form", style="mark"))
    across = Axis("Centre" if per_centre else "Training row", range=padded(0.5, len(x) + 0.5, 0.01), whole=True)
    return Figure("Weights", across, Axis("Weight"), layers)


def named_bars(title: str, names: Sequence[str], values: Floats, measure: str) -> Figure:
    """One bar for each name: labelled if there are few, and named on hover in any case."""

    def describe(index: int) -> str:
        return f"{names[index]}\n{number(values[index])}"

    places = np.arange(float(len(names)))
    if len(names) <= MOST_NAMED_BARS:
        up = Axis(range=(-0.6, len(names) - 0.4), names=list(names)[::-1])
        return Figure(title, Axis(measure), up, [Points(values, places[::-1], "train", describe=describe, style="bar")])
    across = Axis("Input (point at one for its name)", range=padded(0.5, len(names) + 0.5, 0.01), whole=True)
    return Figure(title, across, Axis(measure), [Points(places + 1, values, "train", describe=describe, style="stem")])


def input_weights(run: Run) -> Figure:
    assert run.model.slopes is not None
    standardised = run.model.settings.preprocess == "standardize"
    return named_bars(
        "Weights per input",
        run.model.preparation.feature_names,
        run.model.slopes,
        "Weight per SD" if standardised else "Weight",
    )


def outcome(actual: Floats, predicted: Floats, index: int) -> str:
    return f"actual {number(actual[index])}, predicted {number(predicted[index])}"


def predicted_against_actual(result: TrainingResult, rows: Rows) -> Figure:
    dataset, settings = result.dataset, result.model.settings
    span = padded(dataset.y_test.min(initial=dataset.y.min()), dataset.y_test.max(initial=dataset.y.max()))
    line = np.unique([*span, np.clip(0, *span)])
    room = allowance(line, settings)
    layers: list[Layer] = [
        Band(line, line - room, line + room, "muted", accuracy_name(settings).lower()),
        Line(line, line, "muted", width=1),
    ]
    for test, actual, predicted in ((False, dataset.y, result.fitted), (True, dataset.y_test, result.predicted)):
        layers += rows.points(actual, predicted, test, partial(outcome, actual, predicted))
    return Figure("Predicted against actual", Axis(f"Actual {dataset.target}", range=span), Axis("Predicted"), layers)


def comparable(run: Run, others: Sequence[Run]) -> list[Run]:
    """Those whose curves can share this run's axes."""
    by_epoch = run.model.settings.solver == "sgd"
    fitting = [
        other
        for other in others
        if other is not run and other.is_on(run.study) and (other.model.settings.solver == "sgd") == by_epoch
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
