"""Bounds as people give them, and proposed rows as people read them."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from krr_gui.core.asking.optimum import Proposals
from krr_gui.core.asking.region import Limit
from krr_gui.core.scaling.preparation import Input
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import Floats, KrrError
from krr_gui.study.descriptions import value_text
from krr_gui.tables.names import find_levels, find_names
from krr_gui.wording import brief, number, shortened

MICROSECONDS_A_DAY = 86_400e6


def limits_of(model: TrainedModel, bounds: Mapping[Any, Any] | None) -> dict[int, Limit]:
    """Return the limits of each input, from bounds whose keys are names or positions.

    A number takes a pair for its ends, or one value that fixes it. A category takes its allowed levels.
    """
    names = [item.name for item in model.inputs]
    limits = {}
    if not isinstance(bounds or {}, Mapping):
        raise KrrError('bounds must be a dictionary, such as {"cement": (100, 300), "age": 28}.')
    for key, given in (bounds or {}).items():
        is_position = isinstance(key, Integral) and 0 <= int(key) < len(names)
        place = int(key) if is_position else find_names(names, [str(key)])[0]
        if place is None:
            raise KrrError(f"There is no input {key!r}. The inputs are {shortened(', '.join(names), 200)}.")
        item = model.inputs[place]
        values = list(given) if np.ndim(given) else [given]
        if item.levels:
            codes = find_levels(item.levels, list(map(str, values)))
            if None in codes or not codes:
                raise KrrError(f"“{item.name}” can be {shortened(', '.join(item.levels), 200)}, not {given!r}.")
            limits[place] = Limit(codes=tuple(code for code in codes if code is not None))
        elif len(values) in (1, 2):
            limits[place] = Limit(_end(item, values[0]), _end(item, values[-1]))
        else:
            raise KrrError(f"“{item.name}” takes one value, or a pair of its least and its greatest.")
    return limits


def _end(item: Input, value: Any) -> float | None:
    try:
        if item.kind == "date" and value is not None and not isinstance(value, Real):
            return float(np.datetime64(value, "us").astype(float) / MICROSECONDS_A_DAY)
        return None if value is None else float(value)
    except (TypeError, ValueError):
        example = "a date like 2026-04-03" if item.kind == "date" else "a number"
        raise KrrError(f"A bound of “{item.name}” must be {example}, not {value!r}.") from None


def as_given(model: TrainedModel, X: Floats) -> Any:
    """Return rows in a form that `predict` takes, with dates and categories as text."""
    if all(item.kind == "number" for item in model.inputs):
        return X
    rows = X.astype(object)
    for place, item in enumerate(model.inputs):
        if item.kind != "number":
            rows[:, place] = [value_text(item, value) for value in X[:, place]]
    return rows


def request_text(found: Proposals) -> str:
    """Return the goal and the limits of a search as a sentence."""
    model = found.model
    conditions = []
    aim = {"max": "the highest", "min": "the lowest"}.get(str(found.goal)) or f"{number(float(found.goal))} as the"
    for place, limit in found.limits.items():
        item = model.inputs[place]
        conditions.append(f"{brief(item.name, 30)} {_limit_text(item, limit)}")
    return "; ".join([f"For {aim} {model.target.response_name}", *conditions, *found.totals]) + "."


def _limit_text(item: Input, limit: Limit) -> str | None:
    if levels := " or ".join(item.levels[code] for code in limit.codes):
        return levels
    low, high = (None if end is None else value_text(item, end) for end in (limit.low, limit.high))
    if low == high:
        return low
    if low and high:
        return f"from {low} to {high}"
    return f"at least {low}" if low else f"at most {high}"


def as_table(found: Proposals) -> tuple[list[str], Callable[[int, int], str]]:
    """Return the headings, and a function that gives the cell in a row and a column."""
    model = found.model
    forecast = found.forecast
    results = {"Predicted": forecast.prediction, f"{found.level:.0%} low": forecast.low, "high": forecast.high}
    if model.target.is_binary:
        results = {f"Chance of {model.target.classes[1]}": model.target.probability(forecast.prediction)}

    def cell(row: int, column: int) -> str:
        if column < len(results):
            return number(float(list(results.values())[column][row]))
        place = column - len(results)
        if place < len(model.inputs):
            return value_text(model.inputs[place], float(found.rows[row, place]))
        return "outside the data" if forecast.outside[row] else ""

    return [*results, *(brief(item.name, 22) for item in model.inputs), ""], cell
