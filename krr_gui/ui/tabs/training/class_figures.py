"""What stands in for predicted against actual when there are two classes."""

import numpy as np

from krr_gui.core.metrics import roc_curve
from krr_gui.core.pipeline import TrainingResult
from krr_gui.ui.plotting.figure import Axis, Band, Figure, Layer, Line, Note
from krr_gui.wording import shortened


def roc(result: TrainingResult) -> Figure:
    dataset = result.dataset
    first, second = (shortened(str(each), 14) for each in result.dataset.target.classes)
    layers: list[Layer] = [Line(np.array([0.0, 100]), np.array([0.0, 100]), "muted", width=1)]
    for part, actual, scores in (("train", dataset.y, result.fitted), ("test", dataset.y_test, result.predicted)):
        if len(np.unique(actual[known := ~np.isnan(scores)])) == 2:
            false, true = roc_curve(scores[known], actual[known])
            layers.append(Line(100 * false, 100 * true, part, part))
    axes = Axis(f"{first} taken for {second} (%)", range=(-3, 103)), Axis(f"{second} found (%)", range=(-3, 103))
    return Figure("ROC curve", *axes, layers, square=True)


def confusion(result: TrainingResult) -> Figure:
    dataset = result.dataset
    names = [shortened(str(each), 12) for each in result.dataset.target.classes]
    part, actual, scores = (
        ("test", dataset.y_test, result.predicted) if result.test else ("train", dataset.y, result.fitted)
    )
    known = ~np.isnan(scores)
    is_second = result.model.target.is_second_class(scores[known])
    counts = np.bincount(2 * actual[known].astype(int) + is_second, minlength=4).reshape(2, 2)
    layers: list[Layer] = []
    for (truth, said), count in np.ndenumerate(counts):
        share = count / max(counts[truth].sum(), 1)
        height = np.full(2, 1.0 - truth)
        layers += [
            Band(said + np.array([-0.49, 0.49]), height - 0.48, height + 0.48, part, opacity=0.06 + 0.5 * share),
            Note(f"{count:,} ({share:.0%})", said, 1.0 - truth, centred=True, colour="text"),
        ]
    axes = Axis("Predicted", range=(-0.5, 1.5), names=names), Axis("Actual", range=(-0.5, 1.5), names=names[::-1])
    return Figure(f"Confusion table, {'test' if result.test else 'training'} rows", *axes, layers)
