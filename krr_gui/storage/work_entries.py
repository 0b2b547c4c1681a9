"""The settings, Auto-tune's list, pasted rows and proposed rows inside a project file."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
from msgspec import Struct

from krr_gui.core.asking.optimum import Proposals
from krr_gui.core.asking.region import Limit
from krr_gui.core.settings import Settings
from krr_gui.core.trained import Forecast
from krr_gui.core.tuning.trials import Attempt, Standing
from krr_gui.storage import archive
from krr_gui.storage.archive import Member
from krr_gui.storage.table_entry import check_reading
from krr_gui.study.choices import Choices, Search, Tuning
from krr_gui.study.predicting.predictions import PastedRows
from krr_gui.study.run import Run
from krr_gui.study.selection import Study
from krr_gui.tables.table import Reading

PlaceOfStudy = Callable[[Study], int]


class TuningEntry(Struct):
    data: int
    found: dict[str, Any]
    edited: dict[str, Any]


class ChoicesEntry(Struct):
    asked: dict[str, Any]
    tuning: TuningEntry | None = None


class AttemptEntry(Struct):
    settings: dict[str, Any]
    rmse: float
    rows: int


class SearchEntry(Struct):
    data: int
    attempts: list[AttemptEntry]
    best: int


class PastedRowsEntry(Struct):
    name: str
    text: Member
    reading: Reading
    opened_for: tuple[str, tuple[str, ...]] | None


class ProposalsEntry(Struct):
    run: int
    goal: str | float
    limits: list[tuple[int, Limit]]
    rows: Member
    forecast: Member  # Its rows are the prediction, the two ends of the interval, and 1 for outside the data.
    level: float
    totals: list[str]
    are_experiments: bool


def describe_choices(choices: Choices, place_of: PlaceOfStudy) -> ChoicesEntry:
    tuning = choices.tuning
    learned = TuningEntry(place_of(tuning.study), asdict(tuning.found), asdict(tuning.edited)) if tuning else None
    return ChoicesEntry(asdict(choices.asked), learned)


def restore_choices(entry: ChoicesEntry, studies: list[Study]) -> Choices:
    asked = Settings().but(**entry.asked)
    if entry.tuning is None:
        return Choices(asked)
    found = Settings().but(**entry.tuning.found)
    edited = Settings().but(**entry.tuning.edited)
    return Choices(asked, Tuning(archive.item(studies, entry.tuning.data), found, edited))


def describe_search(search: Search, place_of: PlaceOfStudy) -> SearchEntry:
    standing = search.standing
    attempts = [AttemptEntry(asdict(each.settings), each.rmse, each.rows) for each in standing.attempts]
    return SearchEntry(place_of(search.study), attempts, standing.attempts.index(standing.best))


def restore_search(entry: SearchEntry, studies: list[Study]) -> Search:
    attempts = [Attempt(Settings().but(**each.settings), each.rmse, each.rows) for each in entry.attempts]
    return Search(archive.item(studies, entry.data), Standing(archive.item(attempts, entry.best), tuple(attempts)))


def describe_pasted_rows(rows: PastedRows, writer: archive.Writer) -> PastedRowsEntry:
    return PastedRowsEntry(rows.name, writer.content(rows.text, "txt"), rows.reading, rows.opened_for)


def restore_pasted_rows(entry: PastedRowsEntry, reader: archive.Reader) -> PastedRows:
    check_reading(entry.reading)
    return PastedRows(entry.name, reader.content(entry.text), entry.reading, entry.opened_for)


def describe_proposals(found: Proposals, runs: tuple[Run, ...], writer: archive.Writer) -> ProposalsEntry:
    forecast = found.forecast
    return ProposalsEntry(
        run=next(place for place, run in enumerate(runs) if run.model is found.model),
        goal=found.goal,
        limits=list(found.limits.items()),
        rows=writer.array(found.rows),
        forecast=writer.array(np.array([forecast.prediction, forecast.low, forecast.high, forecast.outside])),
        level=found.level,
        totals=found.totals,
        are_experiments=found.are_experiments,
    )


def restore_proposals(entry: ProposalsEntry, runs: tuple[Run, ...], reader: archive.Reader) -> Proposals:
    model = archive.item(runs, entry.run).model
    rows = reader.array(entry.rows, (None, len(model.inputs)))
    prediction, low, high, outside = reader.array(entry.forecast, (4, len(rows)), finite=False)
    archive.require(entry.goal in ("max", "min") or not isinstance(entry.goal, str))
    for place, item in enumerate(model.inputs):
        archive.require(not item.levels or np.isin(rows[:, place], range(len(item.levels))).all())
    for place, limit in entry.limits:
        archive.require(set(limit.codes) <= set(range(len(archive.item(model.inputs, place).levels))))
    forecast = Forecast(prediction, low, high, outside > 0)
    return Proposals(
        model, entry.goal, dict(entry.limits), rows, forecast, entry.level, entry.totals, entry.are_experiments
    )
