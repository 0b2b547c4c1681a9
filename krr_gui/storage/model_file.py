"""The .krr model file, as docs/formats.md describes it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from krr_gui.core.model import TrainedModel
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.preparation import Input, Preparation
from krr_gui.core.settings import Settings
from krr_gui.core.types import KrrError
from krr_gui.core.validation.intervals import Calibration
from krr_gui.storage import archive

_PER_INPUT, _PER_FEATURE = ("fill", "low", "high"), ("shift", "scale")
_INTERVAL_NUMBERS = ("growth", "reach", "steepness", "far", "rmse")


def save_model(model: TrainedModel, path: str | Path, monitor: Monitor = UNWATCHED) -> None:
    calibration = model.calibration(monitor)
    with archive.writing(path, "model") as writer:
        writer.manifest = describe_model(model, writer, calibration)


def load_model(path: str | Path) -> TrainedModel:
    with archive.reading(path, "model") as reader:
        if not reader.manifest["intervals"]:
            raise KrrError("It is damaged: its intervals are missing.")
        return restore_model(reader.manifest, reader)


def describe_model(model: TrainedModel, writer: archive.Writer, calibration: Calibration | None) -> dict[str, Any]:
    return {
        "settings": asdict(model.settings),
        "target": model.target,
        "columns": model.columns,
        "missing": model.missing,
        "inputs": [vars(item) for item in model.inputs],
        "preparation": {name: writer.array(getattr(model.preparation, name)) for name in _PER_INPUT + _PER_FEATURE},
        "centers": writer.array(model.centers),
        "weights": writer.array(model.weights),
        "bias": model.bias,
        "slopes": writer.array(model.slopes),
        "intervals": calibration
        and {
            "landmarks": writer.array(calibration.landmarks),
            "scores": writer.array(calibration.scores),
            **{name: getattr(calibration, name) for name in _INTERVAL_NUMBERS},
        },
    }


def restore_model(entry: dict[str, Any], reader: archive.Reader) -> TrainedModel:
    inputs = tuple(Input(str(item["name"]), item["kind"], tuple(map(str, item["levels"]))) for item in entry["inputs"])
    features = sum(item.width for item in inputs)
    stored = entry["preparation"]
    preparation = Preparation(
        inputs,
        *(reader.array(stored[name], (len(inputs),)) for name in _PER_INPUT),
        *(reader.array(stored[name], (features,)) for name in _PER_FEATURE),
    )
    settings = Settings(**entry["settings"])
    centers = reader.array(entry["centers"], (None, features))
    weights = reader.array(entry["weights"], (len(centers),))
    slopes = reader.array(entry["slopes"], (features,)) if settings.kernel == "linear" else None
    preparation.feature_scales(settings.scales)
    sound: object = len(centers) and features and preparation.scale.all() and settings.solver
    sound = sound and all(
        (item.kind == "category") == bool(item.levels) and item.kind in ("number", "date", "category")
        for item in inputs
    )
    calibration = None
    if intervals := entry["intervals"]:
        landmarks, scores = (
            reader.array(intervals["landmarks"], (None,), "iu"),
            reader.array(intervals["scores"], (None,)),
        )
        calibration = Calibration(landmarks, scores, *(float(intervals[name]) for name in _INTERVAL_NUMBERS))
        sound = sound and len(scores) and landmarks.min() >= 0 and landmarks.max() < len(centers)
    archive.require(sound)
    archive.require(all(getattr(settings, name) is not None for name in filter(settings.applies, ("gamma", "ridge"))))

    def stored_calibration(_: Monitor) -> Calibration:
        if calibration is None:
            raise KrrError("This model was saved without its intervals.")
        return calibration

    columns, missing = (tuple(map(str, entry[name])) for name in ("columns", "missing"))
    return TrainedModel(
        settings,
        preparation,
        str(entry["target"]),
        columns,
        missing,
        centers,
        weights,
        float(entry["bias"]),
        slopes,
        stored_calibration,
    )
