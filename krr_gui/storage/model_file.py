"""The .krr model file, as docs/formats.md describes it."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from krr_gui.core.chances import USUAL_ODDS, Odds
from krr_gui.core.model import KernelModel
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.scaling.preparation import Input, Preparation, owners
from krr_gui.core.scaling.spectra import LEAST_CHANNELS, Pretreatment
from krr_gui.core.scaling.spelling import Spelling
from krr_gui.core.scaling.transform import Transform
from krr_gui.core.settings import Settings
from krr_gui.core.target import Target
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import KrrError, Label
from krr_gui.core.uncertainty.intervals import Calibration, Horizon, Validation
from krr_gui.core.uncertainty.noise import PREDICTION, Trend
from krr_gui.storage import archive
from krr_gui.storage.archive import Member

_ALWAYS_CHOSEN = ("kernel", "gamma", "ridge", "decay", "learning_rate", "epochs", "batch")
_PER_INPUT = ("fill", "low", "high")
_PER_FEATURE = ("shift", "scale")
_INTERVAL_VALUES = (
    "validation",
    "growth",
    "reach",
    "steepness",
    "far",
    "horizon",
    "gap_weight",
    "never_negative",
)


class TrendEntry(Struct):
    source: int
    knots: Member
    logs: Member


class IntervalsEntry(Struct):
    landmarks: Member
    scores: Member
    validation: Validation
    growth: float
    reach: float
    steepness: float
    far: float
    margins: Member | None = None  # a tenth of each range, if they are not given
    trends: tuple[TrendEntry, ...] = ()
    horizon: Horizon | None = None
    gap_weight: float = 0.0
    never_negative: bool = False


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
    constant: tuple[int, ...] = ()
    classes: tuple[Label, ...] = ()
    marked: tuple[int, ...] = ()
    reshaping: Member | None = None
    transform: Transform = Transform()
    odds: Odds = USUAL_ODDS
    channels: tuple[int, ...] = ()


def save_model(model: TrainedModel, path: str | Path, monitor: Monitor = UNWATCHED) -> None:
    calibration = model.calibration(monitor)
    with archive.writing(path, "model") as writer:
        writer.manifest = describe_model(model, writer, calibration)


def load_model(path: str | Path) -> TrainedModel:
    with archive.reading(path, "model") as reader:
        return restore_model(reader.manifest(ModelEntry), reader)


def describe_model(model: TrainedModel, writer: archive.Writer, calibration: Calibration | None) -> ModelEntry:
    preparation = model.preparation
    return ModelEntry(
        settings=asdict(model.settings),
        target=model.target.name,
        classes=model.target.classes,
        columns=model.columns,
        spelling=model.spelling,
        inputs=model.inputs,
        preparation={name: writer.array(getattr(preparation, name)) for name in _PER_INPUT + _PER_FEATURE},
        centers=writer.array(model.centers),
        weights=writer.array(model.weights),
        bias=model.bias,
        slopes=None if model.slopes is None else writer.array(model.slopes),
        intervals=_describe_intervals(calibration, writer) if calibration else None,
        constant=tuple(np.flatnonzero(preparation.constant).tolist()),
        marked=tuple(np.flatnonzero(preparation.marked).tolist()),
        reshaping=writer.array(np.array([preparation.anchor, preparation.knee])) if preparation.knee.any() else None,
        transform=model.target.transform,
        odds=model.target.odds,
        channels=tuple(preparation.channels),
    )


def restore_fit(entry: ModelEntry, reader: archive.Reader) -> KernelModel:
    inputs = entry.inputs
    settings = Settings().but(**entry.settings)
    marked = np.isin(np.arange(len(inputs)), entry.marked)
    features = len(owners(inputs, marked))
    anchor, knee = reader.array(entry.reshaping, (2, len(inputs))) if entry.reshaping else np.zeros((2, len(inputs)))
    how = settings.preparing
    preparation = Preparation(
        inputs,
        **{name: reader.array(entry.preparation.get(name), (len(inputs),)) for name in _PER_INPUT},
        **{name: reader.array(entry.preparation.get(name), (features,)) for name in _PER_FEATURE},
        constant=np.isin(np.arange(len(inputs)), entry.constant),
        anchor=anchor,
        knee=knee,
        marked=marked,
        pretreatment=Pretreatment(entry.channels, how.derivative, how.snv) if entry.channels else None,
    )
    centers = reader.array(entry.centers, (None, features))
    archive.require(knee.min(initial=0) >= 0 and not (preparation.is_category & (marked | (knee > 0))).any())
    archive.require(entry.transform.power == settings.power and (entry.transform.top > 0 or not settings.power))
    archive.require(len(centers) and features and preparation.scale.all() and settings.solver)
    archive.require(len(entry.classes) in (0, 2) and min(entry.odds[0:4:2]) > 0 and min(entry.odds[1:4:2]) >= 0)
    archive.require(len(entry.channels) >= LEAST_CHANNELS if how.derivative or how.snv else not entry.channels)
    archive.require(all(0 <= place < len(inputs) and inputs[place].kind == "number" for place in entry.channels))
    archive.require(all((item.kind == "category") == bool(item.levels) for item in inputs))
    archive.require(all(item.kind in ("number", "date", "category") for item in inputs))
    archive.require(all(getattr(settings, name) is not None for name in filter(settings.applies, _ALWAYS_CHOSEN)))
    settings.make_kernel(preparation)  # refuses scales and parts that do not fit the inputs
    return KernelModel(
        settings=settings,
        preparation=preparation,
        target=settings.target_with(Target(entry.target, entry.classes, odds=entry.odds), entry.transform),
        columns=entry.columns,
        spelling=entry.spelling,
        centers=centers,
        weights=reader.array(entry.weights, (len(centers),)),
        bias=entry.bias,
        slopes=reader.array(entry.slopes, (features,)) if settings.is_linear else None,
    )


def restore_model(entry: ModelEntry, reader: archive.Reader) -> TrainedModel:
    if not entry.intervals:
        raise KrrError("It is damaged: its intervals are missing.")
    model = restore_fit(entry, reader)
    return TrainedModel.of(model, partial(_stored, _restore_intervals(entry.intervals, model, reader)))


def _describe_intervals(calibration: Calibration, writer: archive.Writer) -> IntervalsEntry:
    trends = (TrendEntry(each.source, writer.array(each.knots), writer.array(each.logs)) for each in calibration.trends)
    return IntervalsEntry(
        trends=tuple(trends),
        landmarks=writer.array(calibration.landmarks),
        scores=writer.array(calibration.scores),
        margins=writer.array(calibration.margins),
        **{name: getattr(calibration, name) for name in _INTERVAL_VALUES},
    )


def _restore_intervals(entry: IntervalsEntry, model: KernelModel, reader: archive.Reader) -> Calibration:
    landmarks = reader.indices(entry.landmarks, len(model.centers))
    scores = reader.array(entry.scores, (None,))
    inputs = len(model.inputs)
    trends = []
    for trend in entry.trends:
        knots = reader.array(trend.knots, (None,))
        archive.require(len(knots) and PREDICTION <= trend.source < inputs)
        trends.append(Trend(trend.source, knots, reader.array(trend.logs, (2, len(knots)))))
    archive.require(len(landmarks) and len(scores))
    archive.require(entry.horizon is None or (0 <= entry.horizon.input < inputs and entry.horizon.span > 0))
    tenths = np.tile(0.1 * (model.preparation.high - model.preparation.low), (2, 1))
    return Calibration(
        landmarks=landmarks,
        scores=scores,
        margins=reader.array(entry.margins, (2, inputs)) if entry.margins else tenths,
        trends=tuple(trends),
        **{name: getattr(entry, name) for name in _INTERVAL_VALUES},
    )


def _stored(calibration: Calibration, _: Monitor) -> Calibration:
    return calibration
