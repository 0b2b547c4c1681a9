"""The plots of the Diagnose tab."""

from functools import partial

import numpy as np

from krr_gui.core.analysis.diagnosis import Diagnosis
from krr_gui.core.types import Floats
from krr_gui.ui.plotting.figure import Axis, Figure, Layer, Line, Note, Points, padded
from krr_gui.ui.tabs.figure_parts import Rows, named_bars, outcome
from krr_gui.wording import number

TITLES = ("Residuals", "Spread of the residuals", "Against baselines", "Inputs that matter")
MOST_INPUTS = 6
RESIDUAL = "Actual − predicted"


def _parts(found: Diagnosis) -> list[tuple[bool, Floats, Floats]]:
    """Whether they are test rows, their targets, and their residuals when the model had not seen them."""
    dataset = found.result.dataset
    return [(False, dataset.y, found.left_out), (True, dataset.y_test, dataset.y_test - found.result.predicted)]


def left_out_name(found: Diagnosis) -> str:
    return "held back" if found.held_back else "leave-one-out"


def residuals(found: Diagnosis, rows: Rows) -> Figure:
    y = found.result.dataset.y
    layers: list[Layer] = [Line(np.array(padded(y.min(), y.max(), 5)), np.zeros(2), "muted", width=1, frames=False)]
    for test, actual, errors in _parts(found):
        predicted = actual - errors
        name = "test" if test else left_out_name(found)
        layers += rows.points(predicted, errors, test, partial(outcome, actual, predicted), legend=name)
    return Figure(TITLES[0], Axis(f"Predicted {found.result.dataset.target}"), Axis(RESIDUAL), layers)


def histogram(found: Diagnosis) -> Figure:
    known = [(test, kept) for test, _, errors in _parts(found) if len(kept := errors[np.isfinite(errors)])]
    reach = max(float(np.abs(errors).max()) for _, errors in known) or 1.0
    bars = int(np.clip(2 * min(len(errors) for _, errors in known) ** 0.5, 9, 41)) | 1
    layers: list[Layer] = []
    for test, errors in known:
        counts, edges = np.histogram(errors, bars, (-reach, reach))
        shares = np.pad(100 * counts / len(errors), 1)
        part, name = ("test", "test") if test else ("train", left_out_name(found))
        layers.append(Line(edges.repeat(2), shares.repeat(2)[1:-1], part, name, width=1.6))
    return Figure(TITLES[1], Axis(RESIDUAL, range=padded(-reach, reach)), Axis("Rows (%)"), layers)


def baselines(found: Diagnosis) -> Figure:
    test = found.result.test
    judged = "test" if test else "train"
    bars = [("Model, test", test.rmse, "test")] if test else []
    bars += [(f"Model, {left_out_name(found)}", found.left_out_rmse, "train")]
    bars += [
        (name, rmse, judged)
        for name, rmse in (("Linear ridge", found.linear_rmse), ("The mean", found.mean_rmse))
        if rmse is not None
    ]
    layers: list[Layer] = []
    for place, (_, rmse, colour) in enumerate(reversed(bars)):
        layers += [
            Points(np.array([rmse]), np.array([float(place)]), colour, style="bar"),
            Note(number(rmse), rmse, place),
        ]
    up = Axis(range=(-0.6, len(bars) - 0.4), names=[name for name, _, _ in reversed(bars)])
    return Figure(TITLES[2], Axis("RMSE", range=(0, 1.35 * max(rmse for _, rmse, _ in bars) or 1)), up, layers)


def importance(found: Diagnosis) -> Figure:
    if found.importance is None:
        return Figure(TITLES[3], message="Shuffling each input in turn…")
    inputs = found.result.dataset.inputs
    best = np.argsort(-np.nan_to_num(found.importance, nan=-np.inf))[:MOST_INPUTS]
    title = TITLES[3] + (f" (top {len(best)} of {len(inputs):,})" if len(inputs) > len(best) else "")
    return named_bars(
        title, [inputs[place].name for place in best], found.importance[best], "Rise in RMSE when shuffled"
    )


def all_figures(found: Diagnosis, rows: Rows) -> list[Figure]:
    return [residuals(found, rows), histogram(found), baselines(found), importance(found)]
