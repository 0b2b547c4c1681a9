"""The .krr model file, as docs/formats.md describes it."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from krr_gui.core.model import TrainedModel
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.preparation import Input, Preparation
from krr_gui.core.settings import Settings
from krr_gui.core.spelling import Spelling
from krr_gui.core.types import KrrError
from krr_gui.core.validation.intervals import Calibration
from krr_gui.storage import archive
from krr_gui.storage.archive import Member

_PER_INPUT, _PER_FEATURE = ("fill", "low", "high"), ("shift", "scale")
_INTERVAL_NUMBERS = ("growth", "reach", "steepness", "far", "rmse")


class IntervalsEntry(Struct):
    landmarks: Member
    scores: Member
    growth: float
    reach: float
    steepness: float
    far: float
    rmse: float


class ModelEntry(Struct):
    settings: dict[str, Any]
    target: str
    columns: tuple[str, ...]
    inputs: tuple[Input, ...]
    preparation: dict[str, Member]
    centers: Member
    weights: Member
    bias: float
    slopes: Member | None
    intervals: IntervalsEntry | None
    spelling: Spelling


def save_model(model: TrainedModel, path: str | Path, monitor: Monitor = UNWATCHED) -> None:
    calibration = model.calibration(monitor)
    with archive.writing(path, "model") as writer:
        writer.manifest = describe_model(model, writer, calibration)


def load_model(path: str | Path) -> TrainedModel:
    with archive.reading(path, "model") as reader:
        entry = reader.manifest(ModelEntry)
        if not entry.intervals:
            raise KrrError("It is damaged: its intervals are missing.")
        return restore_model(entry, reader)


def describe_model(model: TrainedModel, writer: archive.Writer, calibration: Calibration | None) -> ModelEntry:
    intervals = None
    if calibration:
        numbers = {name: getattr(calibration, name) for name in _INTERVAL_NUMBERS}
        intervals = IntervalsEntry(writer.array(calibration.landmarks), writer.array(calibration.scores), **numbers)
    return ModelEntry(
        settings=asdict(model.settings),
        target=model.target,
        columns=model.columns,
        spelling=model.spelling,
        inputs=model.inputs,
        preparation={name: writer.array(getattr(model.preparation, name)) for name in _PER_INPUT + _PER_FEATURE},
        centers=writer.array(model.centers),
        weights=writer.array(model.weights),
        bias=model.bias,
        slopes=None if model.slopes is None else writer.array(model.slopes),
        intervals=intervals,
    )


def restore_model(entry: ModelEntry, reader: archive.Reader) -> TrainedModel:
    inputs, settings = entry.inputs, Settings().but(**entry.settings)
    features = sum(item.width for item in inputs)
    preparation = Preparation(
        inputs,
        *(reader.array(entry.preparation.get(name), (len(inputs),)) for name in _PER_INPUT),
        *(reader.array(entry.preparation.get(name), (features,)) for name in _PER_FEATURE),
    )
    centers = reader.array(entry.centers, (None, features))
    preparation.feature_scales(settings.scales)
    archive.require(len(centers) and features and preparation.scale.all() and settings.solver)
    archive.require(all((item.kind == "category") == bool(item.levels) for item in inputs))
    archive.require(all(item.kind in ("number", "date", "category") for item in inputs))
    archive.require(all(getattr(settings, name) is not None for name in filter(settings.applies, ("gamma", "ridge"))))
    model = TrainedModel(
        settings=settings,
        preparation=preparation,
        target=entry.target,
        columns=entry.columns,
        spelling=entry.spelling,
        centers=centers,
        weights=reader.array(entry.weights, (len(centers),)),
        bias=entry.bias,
        slopes=reader.array(entry.slopes, (features,)) if settings.family.has_primal else None,
    )
    if not (stored := entry.intervals):
        return model
    landmarks, scores = reader.indices(stored.landmarks, len(centers)), reader.array(stored.scores, (None,))
    archive.require(len(landmarks) and len(scores))
    calibration = Calibration(landmarks, scores, *(getattr(stored, name) for name in _INTERVAL_NUMBERS))
    return replace(model, calibration=partial(_stored, calibration))


def _stored(calibration: Calibration, _: Monitor) -> Calibration:
    return calibration
