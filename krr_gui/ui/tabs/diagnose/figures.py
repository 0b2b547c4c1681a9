"""The plots of the Diagnose tab."""

from functools import partial

import numpy as np

from krr_gui.core.analysis.diagnosis import Diagnosis
from krr_gui.core.dataset import Dataset
from krr_gui.core.types import Floats
from krr_gui.study.descriptions import extras_of
from krr_gui.ui.plotting.figure import Axis, Figure, Layer, Line, Note, Points, padded
from krr_gui.ui.tabs.figure_parts import Rows, named_bars, outcome
from krr_gui.wording import number, shortened

TITLES = ("Residuals", "Their spread", "Against baselines")
RESIDUAL = "Actual − predicted"


def _parts(found: Diagnosis) -> list[tuple[bool, Floats, Floats]]:
    """Whether they are test rows, their targets, and their residuals when the model had not seen them."""
    dataset = found.result.dataset
    return [(False, dataset.y, found.left_out), (True, dataset.y_test, dataset.y_test - found.result.predicted)]


def residuals(found: Diagnosis, rows: Rows) -> Figure:
    y = found.result.dataset.y
    layers: list[Layer] = [Line(np.array(padded(y.min(), y.max(), 5)), np.zeros(2), "muted", width=1, frames=False)]
    for test, actual, errors in _parts(found):
        predicted = actual - errors
        layers += rows.points(predicted, errors, test, partial(outcome, actual, predicted), validated=True)
    return Figure(TITLES[0], Axis(f"Predicted {found.result.dataset.target.name}"), Axis(RESIDUAL), layers)


def _outline(edges: Floats, heights: Floats, colour: str, legend: str) -> Line:
    return Line(edges.repeat(2), np.pad(heights, 1).repeat(2)[1:-1], colour, legend, width=1.6)


def histogram(found: Diagnosis) -> Figure:
    known = [(test, kept) for test, _, errors in _parts(found) if len(kept := errors[np.isfinite(errors)])]
    reach = max(float(np.abs(errors).max()) for _, errors in known) or 1.0
    bars = int(np.clip(2 * min(len(errors) for _, errors in known) ** 0.5, 9, 41)) | 1
    layers: list[Layer] = []
    for test, errors in known:
        counts, edges = np.histogram(errors, bars, (-reach, reach))
        part = "test" if test else "validation"
        layers.append(_outline(edges, 100 * counts / len(errors), part, part))
    return Figure(TITLES[1], Axis(RESIDUAL, range=padded(-reach, reach)), Axis("Rows (%)"), layers)


def _chances(found: Diagnosis) -> list[tuple[str, Floats, Floats]]:
    """For the validation and the test rows: their classes, and the chance of the second that each was given."""
    probability = found.result.model.target.probability
    return [
        ("test" if test else "validation", actual[known], 100 * probability((actual - errors)[known]))
        for test, actual, errors in _parts(found)
        if (known := np.isfinite(errors)).any()
    ]


def _chance_axis(found: Diagnosis) -> Axis:
    return Axis(f"Chance of {shortened(str(found.result.dataset.target.classes[1]), 14)} (%)", range=(-3, 103))


def reliability(found: Diagnosis) -> Figure:
    """Rows of like chances are taken together. Fair chances lie on the diagonal."""
    layers: list[Layer] = [Line(np.array([0.0, 100]), np.array([0.0, 100]), "muted", width=1)]
    for part, actual, given in _chances(found):
        bins = np.array_split(np.argsort(given), np.clip(len(given) // 15, 1, 10))
        x, y = np.array([(given[each].mean(), 100 * actual[each].mean()) for each in bins]).T
        layers += [Line(x, y, part, part, width=1.4), Points(x, y, part)]
    return Figure("Do the chances hold?", _chance_axis(found), Axis("How often it was (%)", range=(-3, 103)), layers)


def chances(found: Diagnosis) -> Figure:
    part, actual, given = _chances(found)[0]
    layers: list[Layer] = []
    for code, name in enumerate(found.result.dataset.target.classes):
        counts, edges = np.histogram(given[actual == code], 10, (0, 100))
        layers.append(_outline(edges, counts.astype(float), part if code else "muted", shortened(str(name), 10)))
    return Figure("By actual class", _chance_axis(found), Axis("Rows, in validation"), layers)


def baselines(found: Diagnosis) -> Figure:
    bars = [
        ("The mean", found.mean_rmse, "muted"),
        ("A line", found.linear_rmse, "muted"),
        ("Model", found.validation.rmse, "validation"),
    ]
    if found.result.model.settings.is_linear and not extras_of(found.result.model.settings):
        del bars[1]  # the model is that line
    if test := found.result.test:
        bars.append(("On test", test.rmse, "test"))
    layers: list[Layer] = []
    for place, (_, rmse, colour) in enumerate(reversed(bars)):
        layers += [
            Points(np.array([rmse]), np.array([float(place)]), colour, style="bar"),
            Note(number(rmse, 3), rmse, place),
        ]
    up = Axis(range=(-0.6, len(bars) - 0.4), names=[name for name, _, _ in reversed(bars)])
    return Figure(
        TITLES[2], Axis("Validation RMSE", range=(0, 1.5 * max(rmse for _, rmse, _ in bars) or 1)), up, layers
    )


def inputs_name(dataset: Dataset, inputs: tuple[int, ...], most: int) -> str:
    names = ", ".join(dataset.inputs[place].name for place in inputs[:most])
    return f"{len(inputs):,} together: {names}" if len(inputs) > 3 else names


def importance(found: Diagnosis) -> Figure:
    names = [inputs_name(found.result.dataset, each.inputs, 5) for each in found.importance or ()]
    rises = np.array([each.rise for each in found.importance or ()])
    return named_bars("Inputs that matter", names, rises, "Rise in RMSE without them")


def all_figures(found: Diagnosis, rows: Rows) -> list[Figure]:
    if found.result.dataset.target.is_binary:
        return [reliability(found), chances(found), baselines(found)]
    return [residuals(found, rows), histogram(found), baselines(found)]
