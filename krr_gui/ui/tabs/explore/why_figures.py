"""The figures that show why: the spectrum, the kernel matrix, bias and variance, and one update."""

import numpy as np

from krr_gui.core.analysis.slices import Cut, Slice
from krr_gui.core.teaching.bias_variance import Fits, Tradeoff
from krr_gui.core.teaching.directions import Filter
from krr_gui.core.teaching.similarity import KernelMatrix
from krr_gui.core.teaching.updates import Update
from krr_gui.core.types import Floats, Indices
from krr_gui.study.descriptions import setting_title
from krr_gui.study.selection import Study
from krr_gui.ui.plotting.figure import Axis, Band, Field, Figure, Layer, Line, Note, Points, padded
from krr_gui.wording import number

DECADES = 8  # of eigenvalues that are in view, at least


def _sampled(shown: int, rows: int) -> str:
    return f", from {shown:,} of {rows:,} rows" if shown < rows else ""


def spectrum(found: Filter, pointed: int | None) -> list[Figure]:
    settings = found.result.model.settings
    values = found.directions.values
    x = np.arange(1.0, len(values) + 1)
    ridge = settings.ridge or 0
    is_long = len(x) > 80  # on a plain axis, its few strong directions would be lost
    ends = np.array([0.85, 1.1 * len(x)] if is_long else [0, len(x) + 1])
    across = Axis("Direction, from smooth to fast", log=is_long, range=(ends[0], ends[1]), whole=True)
    # The sum of the eigenvalues hardly depends on gamma, so the axis holds still.
    top = 10 ** np.ceil(np.log10(max(values.sum(), len(found.result.dataset.y))) + 0.15)
    bottom = min(top / 10**DECADES, 10 ** np.floor(np.log10(max(ridge, top * 1e-14)) - 0.5))
    mark: list[Layer] = [] if pointed is None else [Note("", x[pointed], colour="wave")]

    def describe(place: int) -> str:
        return f"Direction {place + 1}\neigenvalue {number(values[place], 3)}, {found.expected[place]:.0%} kept"

    dotted = slice(20 if is_long else None)
    eigenvalues: list[Layer] = [
        Line(x, values.clip(bottom / 100), "text", width=1.6),
        Points(x[dotted], values[dotted].clip(bottom / 100), "text", describe=describe, style="mark"),
    ]
    shares: list[Layer] = [Band(x, 0 * x, found.expected, "train", opacity=0.18)]
    if ridge:
        name = "decay / step" if settings.method.by_epoch else "ridge"
        eigenvalues.append(Line(ends, np.full(2, ridge), "exact", name, dash=1))
    if settings.method.by_epoch:
        reached = found.result.kernel_scale / settings.rates.learning_rate / found.result.epochs
        eigenvalues.append(Line(ends, np.full(2, reached), "train", "learned so far"))
        shares.append(Line(x, found.settled, "exact", "closed form", dash=1))
    shares.append(Line(x, found.expected, "train", "formula"))
    if not found.is_sampled:
        shares.append(Points(x, found.measured, "text", "measured", describe=describe, style="mark"))
    about = "about " if found.is_sampled else ""
    shares.append(Note(f"{about}{found.parameters:.1f} effective parameters", right=True, colour="text"))
    title = "Eigenvalues" + _sampled(len(x), len(found.result.dataset.y))
    return [
        Figure(
            title, Axis("", across.log, across.range, whole=True), Axis("λ", True, (bottom, top)), eigenvalues + mark
        ),
        Figure("Share kept", across, Axis("Share", range=(-0.08, 1.32)), shares + mark),
    ]


def wave(found: Slice, direction: int) -> tuple[Layer, ...]:
    return (Line(found.axes[0], found.values, "wave", f"direction {direction + 1}", width=2.6, frames=False),)


def kernel_matrix(found: KernelMatrix, study: Study, pointed: int | None) -> list[Figure]:
    count = len(found.rows)
    values = found.values
    places = np.arange(float(count))

    def describe(i: int, j: int) -> str:
        j = count - 1 - j
        return f"{study.row_name(int(found.rows[j]))} and {study.row_name(int(found.rows[i]))}\n{number(values[i, j])}"

    span = (0.0, 1.0) if found.model.kernel.is_stationary() else padded(float(values.min()), float(values.max()), 0)
    layers: list[Layer] = [Field(places, places, values[:, ::-1], Axis(range=span), describe=describe)]
    if pointed is not None:
        layers.append(Line(np.array([-0.5, count - 0.5]), np.full(2, count - 1.0 - pointed), "wave", width=1.6))
    order = f"by {study.dataset.inputs[0].name}" if study.dataset.shape[1] == 1 else "with alike ones together"
    title = "Kernel matrix" + _sampled(count, len(found.dataset.y))
    return [Figure(title, Axis(f"Training rows, {order}", names=()), Axis(names=()), layers, square=True)]


def _rows_at(study: Study, cut: Cut, rows: Indices) -> tuple[Floats, Floats]:
    X = study.dataset.X[rows]
    y = study.dataset.y[rows]
    return X[:, cut.inputs[0]], X[:, cut.inputs[1]] if len(cut.inputs) == 2 else y


def neighbours(found: KernelMatrix, study: Study, cut: Cut, pointed: int) -> tuple[Layer, ...]:
    return (
        Points(*_rows_at(study, cut, found.neighbours(pointed)), "wave", "its neighbours", style="ring"),
        Points(*_rows_at(study, cut, found.rows[[pointed]]), "wave", style="diamond"),
    )


def other_fits(found: Fits) -> tuple[Layer, ...]:
    x = found.world.X[:, 0]
    count = len(found.values)
    broken = np.pad(found.values, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
    return (
        Line(np.tile(np.append(x, np.nan), count), broken, "variance", f"{count} other fits", width=1, opacity=0.4),
        Line(x, found.values.mean(axis=0), "wave", "their average", width=2.4),
        Line(x, found.world.truth, "exact", "truth", width=2.4, dash=1),
    )


def tradeoff(found: Tradeoff, fits: Fits | None, now: float | None) -> list[Figure]:
    x = found.values
    bias, variance = found.parts.T
    noise = found.world.noise
    layers: list[Layer] = [
        Line(x, np.full(len(x), noise), "muted", "noise", width=1.6, dash=2),
        Line(x, bias, "wave", "bias²"),
        Line(x, variance, "variance", "variance"),
        Line(x, bias + variance + noise, "text", "total", width=2.6),
    ]
    most = float(found.world.truth.var()) + noise  # the error of guessing the mean
    if now:
        layers.append(Line(np.full(2, now), np.array([most / 2000, most * 2]), "text", width=1, dash=1))
    if fits:
        parts = f"bias² {fits.squared_bias:.3f} + variance {fits.variance:.3f} + noise {noise:.3f}"
        layers.append(Note(f"{parts} = {fits.squared_bias + fits.variance + noise:.3f}", colour="text"))
    across = Axis(setting_title(found.name), log=True, range=(x[0], x[-1]))
    title = f"Error from {len(found.world.samples[0].y):,} points"
    return [Figure(title, across, Axis("MSE", log=True, range=(most / 2000, most * 5)), layers)]


def weights_updated(found: Update) -> list[Figure]:
    old = found.old_weights
    new = found.new_weights
    x = np.arange(1.0, len(new) + 1)
    changed = slice(None) if found.row is None else [found.row]
    layers: list[Layer] = [
        Points(x, new, "train", describe=lambda place: f"w{place + 1} = {number(new[place])}", style="stem"),
        Points(x[changed], new[changed], "wave", "changed", style="stem"),
        Points(x[changed], old[changed], "text", "before", style="diamond" if len(x[changed]) < 30 else "mark"),
    ]
    when = "decay" if found.row is None else f"visit {found.visit:,} of {len(x):,}"
    title = f"Epoch {found.epoch:,}, {when}"
    return [
        Figure(title, Axis("Training row", range=padded(0.5, len(x) + 0.5, 0.01), whole=True), Axis("Weight"), layers)
    ]


def one_error(found: Update, before: Slice, study: Study) -> tuple[Layer, ...]:
    is_curve = len(before.axes) == 1
    layers = list[Layer]()
    if is_curve:
        layers.append(Line(before.axes[0], before.values, "muted", "before", width=1.8, dash=1))
    if found.row is not None:
        x, y = _rows_at(study, before.cut, np.array([found.row]))
        if is_curve:
            predicted = found.before.target.decode(found.prediction)
            layers.append(Line(x.repeat(2), np.array([y[0], predicted]), "wave", "error", width=3))
        layers.append(Points(x, y, "wave", style="ring"))
    return tuple(layers)


def update_text(found: Update) -> str:
    def shown(value: float) -> str:
        text = number(value, 3).replace("-", "−")
        return f"({text})" if value < 0 else text

    if found.row is None:
        decay = found.after.settings.rates.decay
        return f"The epoch ends.\nEvery w ← w × (1 − decay) = w × {1 - decay:.10g}"
    y = found.before.target.encode(found.result.dataset.y)
    row = found.row
    error = found.prediction - y[row]
    w = "w" + str(row + 1).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))
    return (
        "error = prediction − y = "
        f"{shown(found.prediction).strip('()')} − {shown(y[row])} = {shown(error).strip('()')}\n"
        f"{w} ← {w} − step × error = {shown(found.old_weights[row]).strip('()')} − {shown(found.step)} × "
        f"{shown(error)} = {shown(found.new_weights[row]).strip('()')}"
    )
