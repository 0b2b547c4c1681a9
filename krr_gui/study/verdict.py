"""A few plain sentences on whether to trust a model, each with its remedy."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from krr_gui.core.analysis.diagnosis import Coverage, Diagnosis
from krr_gui.core.types import Indices
from krr_gui.study.columns.structure import group_numbers
from krr_gui.study.descriptions import target_text
from krr_gui.study.selection import Study
from krr_gui.tables.table import NUMERIC
from krr_gui.wording import counted, number, shortened

MOST_GROUPINGS = 12
MOST_SEARCHED_COLUMNS = 200
Remedy = Literal["", "tune", "linear", "data", "group", "time", "last rows", "exclude", "show"]


@dataclass(frozen=True)
class Finding:
    kind: Literal["sound", "mean", "line", "overfitted", "intervals", "test", "later rows", "shared value", "few rows"]
    text: str
    remedy: Remedy = ""
    button: str = ""
    column: int = 0  # This column would become the group or the time.
    places: tuple[int, ...] = ()  # These are the training rows to exclude, or the test rows to show.


def possible_groups(study: Study) -> dict[str, Indices]:
    """Return the columns whose values each cover several training rows. Inputs are least likely, so come last."""
    selection = study.selection
    found = dict[str, Indices]()
    table = selection.table
    rows = study.train_rows
    sample = rows[:2000]
    columns = [*selection.columns("label"), *selection.columns("ignored"), *selection.columns("input")]
    for column in columns[:MOST_SEARCHED_COLUMNS]:
        if table.kinds[column] in NUMERIC and len(np.unique(table.numbers(column)[sample])) > len(sample) * 0.9:
            continue
        labels = group_numbers(table, column)[rows]
        sizes = np.bincount(labels)
        if 8 <= np.count_nonzero(sizes) <= len(rows) / 2 and sizes.max() < len(rows) / 5:
            found[table.names[column]] = labels
        if len(found) == MOST_GROUPINGS:
            break
    return found


def verdict(study: Study, found: Diagnosis, coverage: Coverage | None, is_tuned: bool) -> list[Finding]:
    """Return the faults, or one finding that there are none. The list is empty until every check has run."""
    if found.jumps is None:
        return []
    faults = [
        *_against_baselines(found, is_tuned),
        *_jumps(study, found),
        *_on_test_rows(found),
        *_intervals(coverage),
        *_few_rows(found),
    ]
    return faults or [Finding("sound", f"No fault was found. {_accuracy_text(found, coverage)}")]


def _accuracy_text(found: Diagnosis, coverage: Coverage | None) -> str:
    dataset = found.result.dataset
    known = ~np.isnan(found.left_out)
    if dataset.target.is_binary:
        actual = dataset.y[known]
        accuracy = np.mean(found.result.model.target.is_second_class(actual - found.left_out[known]) == actual)
        commoner = round(float(actual.mean()))
        majority = np.mean(actual == commoner)
        always = f"always saying {shortened(target_text(dataset.target, commoner), 24)} gets {majority:.0%}"
        return f"In validation it gets {accuracy:.0%} of the classes right, where {always}."
    text = f"The model's error is {found.validation.rmse / (found.mean_rmse or 1):.0%} of that of guessing the mean"
    if coverage and coverage.share < coverage.level - 0.07:
        return f"{text}. Its intervals held only {coverage.share:.0%} of the test rows, which may be chance."
    return text + (", and its intervals held on the test rows." if coverage else ".")


def _against_baselines(found: Diagnosis, is_tuned: bool) -> list[Finding]:
    own = found.validation.rmse
    model = found.result.model
    train = found.result.train
    faults = []

    def to_be_tuned(kind: Literal["overfitted", "mean"], text: str) -> Finding:
        if is_tuned:  # Auto-tune has nothing more to offer a model that it has just made.
            return Finding(kind, text, "data", "Check the inputs")
        return Finding(kind, text, "tune", "Auto-tune")

    if train and train.rmse < 0.6 * own and own > 1.15 * found.usual_rmse:
        text = f"It is overfitted: the RMSE is {number(train.rmse, 3)} on its own rows, and {number(own, 3)} on others."
        faults.append(to_be_tuned("overfitted", text))
    if own >= 0.97 * found.mean_rmse:
        text = f"It is no better than guessing the mean (RMSE {number(own, 3)} against {number(found.mean_rmse, 3)})."
        faults.append(to_be_tuned("mean", text))
    if not model.kernel.has_primal and own >= 0.98 * found.linear_rmse and found.linear_rmse < 0.97 * found.mean_rmse:
        text = f"It is no better than a straight line (RMSE {number(own, 3)} against {number(found.linear_rmse, 3)})."
        faults.append(Finding("line", text, "linear", "Fit the line"))
    return faults


def _jumps(study: Study, found: Diagnosis) -> list[Finding]:
    selection = study.selection
    table = study.selection.table
    faults = []
    for jump in sorted(found.jumps or (), key=lambda jump: -jump.factor):
        grows = f"The error is {jump.factor:.1f} times as large"
        if jump.column is None and jump.factor > 1.5:
            faults.append(_later_rows(study, f"{grows} when later rows are predicted from earlier ones."))
        elif jump.column is not None and not any(fault.kind == "shared value" for fault in faults):
            column = table.names.index(jump.column)
            name = shortened(jump.column, 24)
            if jump.factor > (1.6 if selection.roles[column] == "input" else 1.25):
                text = f"{grows} for a value of “{name}” that the model has not seen."
                faults.append(Finding("shared value", text, "group", f"Group by {name}", column))
    return faults


def _later_rows(study: Study, text: str) -> Finding:
    table = study.selection.table
    for column in study.selection.columns("input")[:MOST_SEARCHED_COLUMNS]:
        if table.kinds[column] in NUMERIC:
            steps = np.diff(table.numbers(column)[study.train_rows])
            if (steps >= 0).all() and np.count_nonzero(steps) >= 10:
                button = f"Use {shortened(table.names[column], 24)} as the time"
                return Finding("later rows", text, "time", button, column)
    return Finding("later rows", text, "last rows", "Test on the last rows")


def _on_test_rows(found: Diagnosis) -> list[Finding]:
    test = found.result.test
    own = found.validation
    if not test or len(found.result.predicted) < 10 or test.rmse <= 1.5 * own.rmse + 2 * (own.uncertainty or 0):
        return []
    errors = f"RMSE {number(test.rmse, 3)} against {number(own.rmse, 3)}"
    text = f"It does far worse on the test rows than in validation ({errors})."
    worst = tuple(miss.place for miss in found.worst if miss.test)
    return [Finding("test", text, "show", "Show the worst", places=worst)]


def _intervals(coverage: Coverage | None) -> list[Finding]:
    if coverage is None:
        return []
    level = coverage.level
    standard_error = math.sqrt(level * (1 - level) / coverage.units)  # The count of rows covered is binomial.
    if coverage.share >= level - max(0.04, 3 * standard_error):
        return []
    text = f"The {level:.0%} intervals failed: they hold {coverage.share:.0%} of the test rows."
    return [Finding("intervals", text, "show", "Show the misses", places=coverage.missed)]


def _few_rows(found: Diagnosis) -> list[Finding]:
    """Report it if a handful of training rows make half of the squared validation error."""
    squares = np.nan_to_num(found.left_out) ** 2
    checked = int(np.sum(~np.isnan(found.left_out)))
    order = np.argsort(-squares)
    shares = np.cumsum(squares[order]) / (squares.sum() or 1)
    count = int(np.searchsorted(shares, 0.5)) + 1
    if checked < 20 or count > min(10, max(1, checked // 50)):
        return []
    text = f"{shares[count - 1]:.0%} of the squared error comes from {counted(count, 'training row')}."
    text += " Exclude only what is known to be wrong."
    worst = tuple(order[:count].tolist())
    return [Finding("few rows", text, "exclude", f"Exclude {counted(count, 'row')}", places=worst)]
