"""Saving a model in the format that a file name asks for."""

from pathlib import Path

from krr_gui.core.model import TrainedModel
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.types import KrrError
from krr_gui.io.model_file import save_model

MODEL_SUFFIXES = (".krr",)


def check_model_path(path: str | Path) -> str:
    if (suffix := Path(path).suffix.lower()) not in MODEL_SUFFIXES:
        raise KrrError(
            f"Cannot save a model as “{Path(path).name}”: the name must end in {' or '.join(MODEL_SUFFIXES)}."
        )
    if not Path(path).parent.is_dir():
        raise KrrError(f"Cannot save {Path(path).name}: there is no folder {Path(path).parent}.")
    return suffix


def export_model(model: TrainedModel, path: str | Path, monitor: Monitor = UNWATCHED) -> None:
    check_model_path(path)
    save_model(model, path, monitor)
