"""Kernel ridge regression from Python."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from krr_gui.core import pipeline
from krr_gui.core.analysis.sweeps import ridge_map
from krr_gui.core.asking.optimum import Goal, propose
from krr_gui.core.asking.shapley import shapley_values
from krr_gui.core.metrics import Scores
from krr_gui.core.monitor import UNWATCHED
from krr_gui.core.settings import Settings
from krr_gui.core.trained import TrainedModel
from krr_gui.core.tuning import search
from krr_gui.core.types import Floats, KrrError
from krr_gui.core.uncertainty.intervals import Validation
from krr_gui.export.models import export_model
from krr_gui.storage import model_file
from krr_gui.study.arrays import Time, as_dataset, as_rows
from krr_gui.study.predicting.proposals import as_given, limits_of
from krr_gui.study.request import Request, selection_for
from krr_gui.study.selection import Split, build_study
from krr_gui.tables.table import Reading


class Model:
    """A trained model. It takes rows as they were given for training: arrays, lists or a dataframe."""

    def __init__(self, trained: TrainedModel, test: Scores | None = None) -> None:
        self._trained = trained
        self.test = test  # the errors on the test rows, if `train` held any back
        self.settings: Settings = trained.settings
        self.inputs = [item.name for item in trained.inputs]
        self.weights: Floats = trained.weights  # one per training row, or per centre for Nystrom
        self.bias = trained.bias
        self.slopes = trained.slopes  # one per prepared input, for the linear kernel
        self.classes = list(trained.target.classes)  # sorted; empty unless the target has two

    @property
    def validation(self) -> Validation:
        """The `rmse` to expect on new rows, with its `uncertainty` and `method`."""
        return self._trained.calibration(UNWATCHED).validation

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Numbers, or the labels of named classes."""
        values = self._trained.predict(as_rows(self._trained, X))
        return self._trained.target.labels(values) if self._trained.target.is_labelled else values

    def probability(self, X: ArrayLike) -> Floats:
        """The chance of the second class."""
        if not self.classes:
            raise KrrError("Only a model of two classes gives probabilities. This one gives intervals.")
        return self._trained.probability(self._trained.predict(as_rows(self._trained, X)))

    def explain(self, X: ArrayLike) -> tuple[Floats, float]:
        """Shapley values with a column for each input, and the average that they add to.

        Together they give the prediction, or for named classes the probability.
        """
        return shapley_values(self._trained, as_rows(self._trained, X), UNWATCHED)

    def optimize(self, goal: Goal, bounds: Mapping[Any, Any] | None = None, near_data: bool = True) -> Any:
        """The row whose prediction is the "max", the "min", or nearest to a value.

        `bounds` maps an input's name or position to (least, greatest), to one fixed value, or to some categories.
        """
        return self._proposed(goal, bounds, None, near_data)[0]

    def suggest(
        self, goal: Goal, bounds: Mapping[Any, Any] | None = None, count: int = 5, near_data: bool = True
    ) -> Any:
        """Varied rows that are worth measuring next, for being promising or uncertain."""
        return self._proposed(goal, bounds, count, near_data)

    def _proposed(self, goal: Goal, bounds: Mapping[Any, Any] | None, count: int | None, near_data: bool) -> Any:
        model = self._trained
        found = propose(model, goal, limits_of(model, bounds), UNWATCHED, count=count, near_data=near_data)
        return as_given(model, found.rows)

    def interval(self, X: ArrayLike, level: float = 0.9) -> tuple[Floats, Floats]:
        """The low and high ends of intervals that should hold this share of new rows."""
        if self._trained.target.is_labelled:
            raise KrrError("A model of named classes has no intervals. It gives probabilities.")
        forecast = self._trained.forecast(as_rows(self._trained, X), level)
        return forecast.low, forecast.high

    def save(self, path: str | Path) -> None:
        """Save as .krr, .py or .onnx."""
        export_model(self._trained, path)


def fit(X: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None, time: Time = None, **settings: Any) -> Model:
    """Train on every row. Any field of `Settings` may be given by keyword.

    In validation, rows with one label in `groups` stay together, and rows are predicted only from those earlier in the
    input `time`. A date input with one row for each time is taken for it, unless `time` is False.
    """
    return Model(pipeline.fit(as_dataset(X, y, groups, time), Settings().but(**settings)))


def tune(X: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None, time: Time = None, **settings: Any) -> Model:
    """Find the best kernel, parts, transforms and ridge, and train on every row. Settings that are given stay fixed."""
    dataset = as_dataset(X, y, groups, time)
    fixed = [name for name, value in settings.items() if value is not None]
    return Model(pipeline.fit(dataset, search.tune(dataset, Settings().but(**settings), fixed=fixed)))


def train(
    file: str | Path,
    *,
    split: str = "random:0.2",
    shuffle: int = 0,
    reading: Mapping[str, Any] | None = None,
    **choices: Any,
) -> Model:
    """Read a file, hold back test rows and train, as the window and the command line do.

    `choices` are any settings, and `target`, `inputs`, `group`, `time`, `test`, `exclude` and `exclude_test`.
    `shuffle` draws other test rows, and `reading` says how to read the file, as in {"separator": "semicolon"}.
    """
    named = {each.name: choices.pop(each.name) for each in fields(Request) if each.name in choices}
    how = Split("file") if named.get("test") else Split.parse(split, shuffle)
    if unknown := dict(reading or {}).keys() - {each.name for each in fields(Reading)}:
        raise KrrError(f"There is no choice “{min(unknown)}” in reading a file.")
    settings = Settings().but(**choices)
    selection = selection_for(Request(file, Reading(**reading or {}), how, **named))
    result = pipeline.train(build_study(selection).dataset, settings)
    return Model(result.model, result.test)


def error_map(
    X: ArrayLike,
    y: ArrayLike,
    gammas: ArrayLike,
    ridges: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    time: Time = None,
    **settings: Any,
) -> Floats:
    """The exact held-out mean squared error, with a row for each gamma and a column for each ridge."""
    grid = np.array(gammas, float).ravel(), np.array(ridges, float).ravel()
    return ridge_map(as_dataset(X, y, groups, time), Settings().but(**settings), *grid).errors


def load_model(path: str | Path) -> Model:
    return Model(model_file.load_model(path))
