"""The model drawn along its inputs, and its errors drawn along its settings."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from krr_gui.core.analysis.slices import Cut, Slice, boundary
from krr_gui.core.analysis.sweeps import ErrorMap, Sweep
from krr_gui.core.dataset import Dataset
from krr_gui.core.scaling.preparation import Input
from krr_gui.core.types import Floats
from krr_gui.study.descriptions import setting_title, target_text
from krr_gui.study.display import Pinned
from krr_gui.tables.table import cell_text
from krr_gui.ui.plotting.figure import Axis, Band, Field, Figure, Layer, Line, Note, Points, padded
from krr_gui.ui.tabs.figure_parts import Rows
from krr_gui.wording import number

ENDS = {
    "gamma": ("← underfits", "overfits →"),
    "ridge": ("← overfits", "underfits →"),
    "decay": ("← overfits", "underfits →"),
    "learning_rate": ("← underfits", "overfits, diverges →"),
}


def _input_axis(item: Input, span: tuple[float, float]) -> Axis:
    return Axis(item.name, range=span, dates=item.kind == "date")


def _values_text(dataset: Dataset, cut: Cut, X: Floats, y: Floats, index: int) -> str:
    inputs = [f"{dataset.inputs[i].name} = {cell_text(X[index, i], dataset.inputs[i].kind)}" for i in cut.inputs]
    return ", ".join([*inputs, f"{dataset.target.name} = {target_text(dataset.target, y[index])}"])


def _row_points(rows: Rows, cut: Cut, shaded: bool = False) -> list[Layer]:
    """Against the target along one input, or on the plane of two."""
    dataset = rows.study.dataset
    layers: list[Layer] = []
    for test, X, y in ((False, dataset.X, dataset.y), (True, dataset.X_test, dataset.y_test)):
        up = X[:, cut.inputs[1]] if len(cut.inputs) == 2 else y
        shades = y if shaded and len(y) <= 600 else None
        layers += rows.points(X[:, cut.inputs[0]], up, test, partial(_values_text, dataset, cut, X, y), values=shades)
    return layers


def model_figure(
    inputs: Sequence[Input],
    target: str,
    cut: Cut,
    *,
    rows: Rows | None,
    found: Slice | None,
    pinned: Sequence[Pinned],
    over: Sequence[Layer],
) -> Figure:
    others = len(inputs) > len(cut.inputs)
    held = "as in the profiler's row" if cut.row else "typical"
    title = (
        "The average effect" if cut.averaged else f"The model, with the other inputs {held}" if others else "The model"
    )
    if found is None:
        title = "Press Train to fit these points"
    across = _input_axis(inputs[cut.inputs[0]], cut.spans[0])
    dataset = rows.study.dataset if rows else None
    known = dataset.y if dataset else found.values if found else np.zeros(1)
    if dataset and dataset.target.is_labelled:
        target = f"{target}: 0 is {dataset.target.classes[0]}, 1 is {dataset.target.classes[1]}"
    layers: list[Layer] = []
    if len(cut.inputs) == 2:
        if found:
            scale = Axis(target, range=padded(float(known.min()), float(known.max()), 0))
            layers.append(
                Field(
                    found.axes[0],
                    found.axes[1],
                    found.values,
                    scale,
                    describe=lambda i, j: f"predicted {number(found.values[i, j])}",
                )
            )
            if found.model.target.is_binary:
                layers.append(Line(*boundary(found), "wave", "boundary", width=2.2))
        if rows:
            layers += _row_points(rows, cut, shaded=found is not None)
        return Figure(title, across, _input_axis(inputs[cut.inputs[1]], cut.spans[1]), [*layers, *over])

    if found and found.forecast:
        name = f"{found.cut.level:.0%} interval"
        layers.append(Band(found.axes[0], found.forecast.low, found.forecast.high, "muted", name, opacity=0.25))
    if found and found.bumps is not None:
        x = np.append(found.axes[0][::2], np.nan)
        bumps = np.pad(found.bumps[:, ::2], ((0, 0), (0, 1)), constant_values=np.nan)
        name = "bumps" if len(bumps) == len(found.model.weights) else f"{len(bumps)} largest bumps"
        layers.append(Line(np.tile(x, len(bumps)), bumps.ravel(), "train", name, width=1.6, opacity=0.5))
    if rows:
        layers += _row_points(rows, cut)
    layers += [
        Line(np.array(each.x), np.array(each.y), "muted", each.name, width=1.6, dash=2 + place)
        for place, each in enumerate(pinned)
    ]
    layers += over
    if found and found.series is not None:
        x = np.tile(np.append(found.axes[0], np.nan), len(found.series))
        curves = np.pad(found.series, ((0, 0), (0, 1)), constant_values=np.nan)
        layers.append(Line(x, curves.ravel(), "muted", f"{len(curves)} series", width=1.2))
    if found:
        layers.append(Line(found.axes[0], found.values, "text", "model", width=1.2 if len(found.values) > 400 else 2.4))
        if found.exact is not None:
            layers.append(Line(found.axes[0], found.exact, "exact", "closed form", width=2.4, dash=1))
    # The range follows the rows, not the curve, so that a wild fit is seen to leave it.
    tested = dataset.y_test if dataset else known
    low = float(tested.min(initial=known.min()))
    high = float(tested.max(initial=known.max()))
    if found and dataset and dataset.times is not None and cut.inputs == (dataset.time,):
        reach = [found.forecast.low, found.forecast.high] if found.forecast else [found.values]
        reach += [] if found.series is None else list(found.series)
        seen = np.concatenate([*reach, known[dataset.times >= cut.spans[0][0]], tested])
        low, high = np.clip([seen.min(), seen.max()], 2 * low - high, 2 * high - low)
        layers.append(Note("forecast", float(dataset.times.max())))
        return Figure(title.replace("model", "forecast"), across, Axis(target, range=padded(low, high)), layers)
    return Figure(title, across, Axis(target, range=padded(low, high, 0.1 if others else 0.3)), layers)


def sweep_figures(found: Sweep, current: float | None) -> list[Figure]:
    x = found.values
    train, validation, size = found.outcomes.T
    across = Axis(setting_title(found.name), log=True, range=(x[0], x[-1]))
    now: list[Layer] = [Note("", current, colour="text")] if current else []
    errors: list[Layer] = [
        Line(x, train, "train", "train", frames=False),
        Line(x, validation, "validation", "validation"),
    ]
    left, right = ENDS[found.name]
    known = validation[validation > 0]
    # The training error can fall without end, and room at the top keeps the names of the ends off the curves.
    up = Axis("MSE", log=True)
    if len(known):
        low = max(np.nanmin(train), known.min() / 300) / 1.5
        high = min(known.max(), known.min() * 1e4)
        up = Axis("MSE", log=True, range=(min(low, known.min() / 1.5), high * 1.3 * max(high / low, 2) ** 0.22))
    return [
        Figure(
            f"Error on {found.rows:,} training rows", across, up, [*errors, *now, Note(left), Note(right, right=True)]
        ),
        Figure("Size of the weights", across, Axis("‖w‖", log=True), [Line(x, size, "train"), *now]),
    ]


def epochs_figure(found: Sweep, epoch: int | None, is_training: bool) -> Figure:
    """Drawn as far as the epoch on show, so that a run can be stopped by it."""
    x = found.values
    train, validation, _ = found.outcomes.T
    seen = x <= (epoch or np.inf)
    layers: list[Layer] = [
        Line(x[seen], train[seen], "train", "train"),
        Line(x[seen], validation[seen], "validation", "validation", width=2.6),
    ]
    if not is_training and seen[best := int(validation.argmin())]:
        layers.append(Points(x[[best]], validation[[best]], "validation", f"least at {x[best]:,.0f}", style="star"))
    if epoch:
        layers.append(Note("", epoch, colour="text"))
    up = Axis("MSE", range=(0, 1.1 * float(max(train[0], min(validation.max(), 3 * validation[0]))) or 1))
    return Figure(f"Error on {found.rows:,} training rows", Axis("Epoch", True, (1, max(2, x[-1]))), up, layers)


def map_figure(found: ErrorMap, current: tuple[float | None, ...], choose: Callable[[float, float], object]) -> Figure:
    title = f"{found.method.capitalize()} error, {found.rows:,} rows"
    axes = Axis("Gamma", log=True), Axis(setting_title(found.name), log=True)
    known = found.errors[found.errors > 0]
    if not len(known):
        return Figure(title, *axes, message="No setting here has an error to show.")

    def describe(i: int, j: int) -> str:
        return (
            f"gamma {number(found.gammas[i])}, {found.name} {number(found.values[j])}\nMSE "
            f"{number(found.errors[i, j])}. Click to use."
        )

    scale = Axis("MSE", log=True, range=(known.min(), max(float(np.quantile(known, 0.85)), float(known.min()) * 1.1)))
    i, j = divmod(int(np.nanargmin(found.errors)), len(found.values))

    def chosen(i: int, j: int) -> None:
        choose(found.gammas[i], found.values[j])

    layers: list[Layer] = [
        Field(found.gammas, found.values, found.errors, scale, describe=describe, choose=chosen),
        Points(found.gammas[[i]], found.values[[j]], "text", "best", style="star"),
    ]
    if None not in current:
        layers.append(Points(np.array(current[:1]), np.array(current[1:]), "error", "now", style="diamond"))
    return Figure(title, *axes, layers)
