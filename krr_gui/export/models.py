"""Saving a model, its weights and its history."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from krr_gui.core.analysis.coefficients import CONSTANT, coefficients
from krr_gui.core.history import COLUMNS
from krr_gui.core.monitor import UNWATCHED, Monitor
from krr_gui.core.trained import TrainedModel
from krr_gui.core.types import KrrError
from krr_gui.export.spreadsheets import save_table
from krr_gui.storage.atomic import scratch_folder, write_bytes, write_text
from krr_gui.storage.model_file import save_model
from krr_gui.study.run import Run
from krr_gui.tables import limits

MODEL_FORMATS = {"krr": "krr-gui model", "py": "Python script that needs only numpy", "onnx": "ONNX"}
PRIVACY_NOTE = "A kernel model contains its training inputs, so share it only where you would share them."


def model_format(path: str | Path) -> str:
    if (kind := Path(path).suffix[1:].lower()) not in MODEL_FORMATS:
        raise KrrError(f"Cannot save a model as “{Path(path).name}”: the name must end in .krr, .py or .onnx.")
    if not Path(path).parent.is_dir():
        raise KrrError(f"Cannot save {Path(path).name}: there is no folder {Path(path).parent}.")
    return kind


def export_model(model: TrainedModel, path: str | Path, monitor: Monitor = UNWATCHED) -> None:
    if (kind := model_format(path)) == "krr":
        return save_model(model, path, monitor)
    if model.terms[0].nbytes > limits.MOST_BYTES / 4:
        raise KrrError(f"This model is too large for a .{kind} file. Save it as .krr, or train it with Nystrom.")
    if kind == "py":
        from krr_gui.export.script import model_script

        return write_text(path, model_script(model))
    from krr_gui.export.onnx_graph import model_onnx

    return write_bytes(path, model_onnx(model))


def export_model_apart(model: TrainedModel, path: Path, monitor: Monitor) -> None:
    """For the window. Importing onnx or joining a huge script would hold the GIL, so another process does those."""
    kind = model_format(path)
    if kind == "krr" or (kind == "py" and model.terms[0].size < 1_000_000):
        return export_model(model, path, monitor)
    with scratch_folder(path.name) as folder:
        save_model(model, source := Path(folder, "model.krr"), monitor)
        done = subprocess.run(
            [sys.executable, "-P", "-m", "krr_gui", "export", source, path],
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
    if done.returncode:
        raise KrrError(done.stderr.strip().rpartition("\n")[2].removeprefix("krr-gui: ") or f"Cannot save {path.name}.")
    return None


def export_weights(run: Run, path: Path) -> None:
    """One line for each term of f, with its centre in the inputs' own units, and a last line for the bias."""
    import polars as pl

    model = run.model
    preparation = run.model.preparation
    count = len(model.weights)
    is_row = not model.settings.method.approximate
    rows = run.study.train_rows + 1 if run.study and is_row else np.arange(1, count + 1)
    terms = [("row " if is_row else "centre ") + pl.Series(rows).cast(pl.String), pl.Series(model.weights)]
    terms += map(pl.Series, (model.centers * preparation.scale + preparation.shift).T)
    parts = [terms]
    bias = model.bias
    if equation := coefficients(model):  # This is the same function, with a weight for each term of its equation.
        bias = equation.pop(CONSTANT)
        parts = [[pl.Series(list(equation)), pl.Series(list(equation.values()))]]
    names = ["term", "weight", *preparation.feature_names][: len(parts[0])]
    blanks = [pl.Series([None], dtype=pl.Float64) for _ in names[2:]]
    parts.append([pl.Series(["bias"]), pl.Series([bias]), *blanks])
    save_table(path, names, parts)


def export_history(run: Run, path: Path) -> None:
    import polars as pl

    assert run.result
    history = run.result.history
    columns = [
        pl.Series(history.steps if (history.steps % 1).any() else history.steps.astype(int)),
        *(pl.Series(history.curve(name), nan_to_null=True) for name in COLUMNS),
    ]
    save_table(path, ["epoch" if run.model.settings.method.by_epoch else "rows", *COLUMNS], [columns])
