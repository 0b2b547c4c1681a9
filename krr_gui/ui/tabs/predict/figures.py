"""The profiler's curves, an input's average effect, and the waterfall of an explanation."""

import numpy as np

from krr_gui.core.asking.profile import Profile
from krr_gui.core.asking.shapley import Explanation
from krr_gui.core.scaling.preparation import Input
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Floats
from krr_gui.study.descriptions import value_text
from krr_gui.ui.plotting.figure import Axis, Band, Figure, Layer, Line, Note, Points, Range, padded
from krr_gui.wording import brief, counted, number, shortened

MOST_STEPS = 10


def _axis(item: Input, x: Floats) -> Axis:
    if item.levels:
        return Axis(range=(-0.5, len(x) - 0.5), names=[shortened(level or "(missing)", 9) for level in item.levels])
    return Axis(range=padded(float(x[0]), float(x[-1]), 0.04), dates=item.kind == "date")


def profile_range(found: Profile, before: Range | None) -> Range:
    """Shared by the curves. It stays as it was while they fit, so that the eye can see what moves."""
    if found.model.target.is_binary:
        return -0.04, 1.04
    parts = [found.at_row, *(curve.forecast for curve in found.curves)]
    values = np.concatenate([found.at_row.low, found.at_row.high, *(part.prediction for part in parts)])
    low = float(values.min())
    high = float(values.max())
    fits = before and before[0] <= low and high <= before[1] and high - low > 0.25 * (before[1] - before[0])
    return before if before and fits else padded(low, high, 0.2)


def profile_figures(found: Profile, span: Range) -> list[Figure]:
    figures = []
    height = found.at_row.prediction if found.chance is None else np.array([found.chance])
    for curve in found.curves:
        item = found.model.inputs[curve.place]
        value = found.row[curve.place]
        x = curve.x
        along = curve.forecast
        layers: list[Layer]
        if item.levels:
            ends = np.column_stack([along.low, along.high, np.full(len(x), np.nan)]).ravel()
            layers = [Line(x.repeat(3), ends, "faint", width=3)]
            layers += [
                Points(x[rows], along.prediction[rows], colour)
                for rows, colour in ((along.outside, "faint"), (~along.outside, "text"))
            ]
        else:
            layers = [
                Band(x, along.low, along.high, "muted"),
                Line(x, along.prediction if along.outside.any() else x * np.nan, "aside", width=1.3, dash=2),
                Line(x, np.where(along.outside, np.nan, along.prediction), "text"),
            ]
        layers.append(Points(np.array([value]), height, "wave", style="diamond"))
        text = value_text(item, value, 4) or "missing"
        figures.append(
            Figure(f"{brief(item.name, 14)} = {shortened(text, 10)}", _axis(item, x), Axis(range=span), layers)
        )
    return figures


def effect_figures(model: TrainedModel, effects: dict[int, tuple[Floats, Floats]]) -> list[Figure]:
    """On one scale, so that they can be compared."""
    heights = np.concatenate([values for _, values in effects.values()])
    up = Axis(model.target.response_name, range=padded(float(heights.min()), float(heights.max())))
    figures = []
    for place, (x, values) in effects.items():
        item = model.inputs[place]
        layer = Points(x, values, "text") if item.levels or len(x) < 3 else Line(x, values, "text")
        figures.append(Figure(f"Effect of {item.name}", _axis(item, x), up, [layer]))
    return figures


def waterfall(found: Explanation) -> Figure:
    model = found.model
    order = np.argsort(-np.abs(found.parts), kind="stable").tolist()
    named = order if len(order) <= MOST_STEPS else order[: MOST_STEPS - 1]
    names = [
        f"{brief(model.inputs[place].name, 12)} = {value_text(model.inputs[place], found.row[place], 4) or 'missing'}"
        for place in named
    ]
    steps = found.parts[named].tolist()
    if rest := order[len(named) :]:
        names = [*names, counted(len(rest), "other input")]
        steps = [*steps, float(found.parts[rest].sum())]
    levels = found.baseline + np.cumsum([0, *steps])
    top = len(steps) + 1
    layers = list[Layer]()
    for place, step in enumerate(steps):
        ends = levels[place : place + 2]
        height = np.full(2, top - 1.0 - place)
        layers += [
            Line(ends[[0, 0]], height + np.array([1, 0]), "faint", width=1),
            Band(ends, height - 0.33, height + 0.33, "exact" if step > 0 else "wave", opacity=0.85),
            Note(("+" if step > 0 else "") + number(step, 3), float(ends.max()), float(height[0]), colour="text"),
        ]
    layers.append(Line(levels[[-1, -1]], np.array([1.0, 0]), "faint", width=1))
    for level, height_of_end in ((levels[0], top), (levels[-1], 0)):
        layers.append(Points(np.array([level]), np.array([float(height_of_end)]), "text"))
        layers.append(Note(f" {number(level)}", level, height_of_end, colour="text"))
    low, high = padded(float(levels.min()), float(levels.max()))
    across = Axis(model.target.response_name, range=(low, high + 0.14 * (high - low)))
    up = Axis(range=(-0.6, top + 0.6), names=["This row", *names[::-1], "The average"])
    return Figure("From the average to this row", across, up, layers)
