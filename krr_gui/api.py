"""Kernel ridge regression from Python."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from krr_gui.core import pipeline
from krr_gui.core.analysis.coefficients import coefficients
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
    """A trained model.

    Wherever a method takes `X`, that is an array, a list of rows or a dataframe, of shape (rows, inputs). A
    dataframe's columns are matched by name. A gap is NaN, and a category is a string.

    Attributes:
        settings: Those that would train it again, with every automatic choice filled in.
        inputs: The names of the inputs, in order.
        weights: Shape (training rows,), or for Nystrom (centres,).
        bias: The constant that is added to the weighted sum of kernels.
        slopes: For the linear kernel, shape (prepared inputs,). Otherwise None.
        classes: The two classes in sorted order, or an empty list for a target of numbers.
        test: The errors on the test rows, if `train` held any back. Otherwise None.
    """

    def __init__(self, trained: TrainedModel, test: Scores | None = None) -> None:
        self._trained = trained
        self.test = test
        self.settings: Settings = trained.settings
        self.inputs = [item.name for item in trained.inputs]
        self.weights: Floats = trained.weights
        self.bias = trained.bias
        self.slopes = trained.slopes
        self.classes = list(trained.target.classes)

    @property
    def coefficients(self) -> dict[str, float] | None:
        """For a linear or quadratic model, the coefficient of each term in the inputs' own units. Otherwise None."""
        return coefficients(self._trained)

    @property
    def validation(self) -> Validation:
        """The `rmse` to expect on new rows, with its `uncertainty` and `method`."""
        return self._trained.calibration(UNWATCHED).validation

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the predictions, of shape (rows,). For named classes they are the labels."""
        values = self._trained.predict(as_rows(self._trained, X))
        return self._trained.target.labels(values) if self._trained.target.is_labelled else values

    def probability(self, X: ArrayLike) -> Floats:
        """Return the probability of the second class, of shape (rows,)."""
        if not self.classes:
            raise KrrError("Only a model of two classes gives probabilities. This one gives intervals.")
        return self._trained.target.probability(self._trained.predict(as_rows(self._trained, X)))

    def explain(self, X: ArrayLike) -> tuple[Floats, float]:
        """Return Shapley values of shape (rows, inputs), and the average prediction that they start from.

        A row's values and that average add up to its prediction, or for named classes to its probability.
        """
        return shapley_values(self._trained, as_rows(self._trained, X), UNWATCHED)

    def optimize(self, goal: Goal, bounds: Mapping[Any, Any] | None = None, near_data: bool = True) -> Any:
        """Return the best row of inputs, of shape (inputs,), in a form that `predict` takes.

        Args:
            goal: "max", "min", or a value for the prediction to hit.
            bounds: Maps an input's name or position to (least, greatest), to one fixed value, or to some categories.
                Other inputs keep to their training range.
            near_data: Whether to stay where the training rows support the prediction.
        """
        return self._proposed(goal, bounds, None, near_data)[0]

    def suggest(
        self, goal: Goal, bounds: Mapping[Any, Any] | None = None, count: int = 5, near_data: bool = True
    ) -> Any:
        """Return `count` varied rows that are worth measuring next, for being promising or uncertain.

        Their shape is (count, inputs). The other arguments are as for `optimize`.
        """
        return self._proposed(goal, bounds, count, near_data)

    def _proposed(self, goal: Goal, bounds: Mapping[Any, Any] | None, count: int | None, near_data: bool) -> Any:
        model = self._trained
        found = propose(model, goal, limits_of(model, bounds), UNWATCHED, count=count, near_data=near_data)
        return as_given(model, found.rows)

    def interval(self, X: ArrayLike, level: float = 0.9) -> tuple[Floats, Floats]:
        """Return the low and the high ends, each of shape (rows,), that should hold the share `level` of new rows."""
        if self._trained.target.is_labelled:
            raise KrrError("A model of named classes has no intervals. It gives probabilities.")
        forecast = self._trained.forecast(as_rows(self._trained, X), level)
        return forecast.low, forecast.high

    def save(self, path: str | Path) -> None:
        """Save the model in the format that the name ends in: .krr, .py or .onnx."""
        export_model(self._trained, path)


def fit(X: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None, time: Time = None, **settings: Any) -> Model:
    """Train a model on every row.

    Args:
        X: An array, a list of rows or a dataframe, of shape (rows, inputs). A gap is NaN, and a category is a string.
        y: Shape (rows,): numbers, or two classes. Rows where it is NaN are left out.
        groups: Shape (rows,). In validation, rows with one label stay together.
        time: The name or position of an input along which rows are predicted only from earlier ones. By default it is
            a date that has one row for each time, if there is one. False means none.
        **settings: Any field of `Settings`, such as `gamma=0.3`.

    Raises:
        KrrError: If the data or a setting cannot be used. The message names the cause.
    """
    return Model(pipeline.fit(as_dataset(X, y, groups, time), Settings().but(**settings)))


def tune(X: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None, time: Time = None, **settings: Any) -> Model:
    """Find the best kernel, parts, transforms and ridge, and train a model on every row.

    The arguments are as for `fit`. Settings that are given stay fixed.
    """
    dataset = as_dataset(X, y, groups, time)
    fixed = [name for name, value in settings.items() if value is not None]
    return Model(pipeline.fit(dataset, search.tune(dataset, Settings().but(**settings), fixed=fixed)))


def train(
    file: str | Path,
    *,
    split: str = "auto",
    shuffle: int = 0,
    reading: Mapping[str, Any] | None = None,
    **choices: Any,
) -> Model:
    """Read a file, hold back test rows and train, as the window and the command line do.

    Args:
        file: A table in any format that krr-gui reads.
        split: "none", "first:100" or "random:0.2". A `test` file takes its place. "auto" is none for a table that
            has a time or under 100 rows, and otherwise a random fifth.
        shuffle: The seed of a random split.
        reading: How to read the file, as in {"separator": "semicolon"}.
        **choices: Any field of `Settings`, and these:
            target, group, time: A column's name, or its number from 1. False means no group or no time.
            inputs: A list of names, numbers from 1, or ranges such as "3-527".
            test: A separate file of test rows.
            exclude, exclude_test: The numbers, from 1, of rows to leave out of the two files.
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
    """Return the exact held-out mean squared error of the closed form, of shape (gammas, ridges).

    `gammas` and `ridges` are lists of positive numbers. The other arguments are as for `fit`.
    """
    grid = np.array(gammas, float).ravel(), np.array(ridges, float).ravel()
    return ridge_map(as_dataset(X, y, groups, time), Settings().but(**settings), *grid).errors


def load_model(path: str | Path) -> Model:
    """Open a model that was saved as .krr."""
    return Model(model_file.load_model(path))
